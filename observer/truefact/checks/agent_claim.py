"""What a tool said of itself, for `agent_claim`. It joins the record after the verdict is made."""

from typing import Any

from truefact.base.effects import Answer, describe
from truefact.log.records import AgentClaim
from truefact_rules.base.masking import Mask
from truefact_rules.base.values import Reach, as_data, as_text, shortened

_MAX_MESSAGE = 500


def claimed(answer: Answer) -> Any:
    """The return value as data, without using it up; or the exception in words."""
    if answer.error is not None:
        return describe(answer.error)
    try:
        return as_data(answer.value, Reach.DATA)
    except Exception as error:  # A claim that cannot be read must not cost the write its record.
        return f"<{type(answer.value).__name__}, unreadable: {type(error).__name__}>"


def agent_claim(said: Any, mask: Mask, *, raised: bool) -> AgentClaim:
    message = "" if said is None else shortened(as_text(mask.data(said)), _MAX_MESSAGE)
    return AgentClaim(not raised and not _admits_failure(said), message)


def _admits_failure(said: Any) -> bool:
    if isinstance(said, dict):
        return said.get("ok") is False or said.get("success") is False or said.get("isError") is True
    return said is False
