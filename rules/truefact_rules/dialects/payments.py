"""A payment that is recorded, and answered 200, has not always been made. Its keys are folded."""

import re
from typing import Any

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import fold
from truefact_rules.dialects.outcomes import doubt, failed
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import vocabulary, words_of
from truefact_rules.web.resources import Asked

PENDING = vocabulary("pending processing inprogress inreview underreview onhold waiting queued")
_PAYS = vocabulary(
    "pay payment payments charge charges capture refund refunds payout payouts transfer transfers purchase"
    " transaction transactions withdraw withdrawals topup donate"
)
_ORDERS = vocabulary("checkout order orders subscribe subscription subscriptions billing")
_STATE_KEYS = (
    "resultcode",
    "paymentstatus",
    "transactionstatus",
    "status",
    "state",
    "result",
    "outcome",
    "decision",
)
_REASON_KEYS = (
    "refusalreason",
    "declinecode",
    "declinereason",
    "failurecode",
    "failurereason",
    "failuremessage",
)
_PAYMENT_KEYS = vocabulary("pspreference refusalreason declinecode paymentid transactionid chargeid")
_REFUSED = re.compile(r"refused|declined?|rejected|denied|insufficientfunds")
_MAY_BE_REFUSED = re.compile(r"fail|error|cancel|void|expired|notauthori")
_FURTHER_STEP = re.compile(
    r"^(?:requires|needs)(?!capture)|(?:action|auth\w*|verification|confirmation|mfa|2fa|otp|3ds|captcha)required$"
    r"|shopper$|^challenge"
)


def asks_for_more(state: str) -> bool:
    return _FURTHER_STEP.search(state) is not None


def states_in(named: dict[str, Any], asked: Asked) -> list[str]:
    """Folded, without those that the request asked for."""
    texts = (value for key in _STATE_KEYS if isinstance(value := named.get(key), str) and len(value) < 40)
    return [fold(text) for text in texts if not asked.mentions(text) and not asked.orders(fold(text))]


def judge_payment(named: dict[str, Any], asked: Asked) -> Evidence | None:
    states = states_in(named, asked)
    if not states and not any(named.get(key) is False for key in ("paid", "approved", "authorized")):
        return None
    action = set(words_of(asked.name))
    route = action | {word for segment in asked.path.split("/")[-3:] for word in words_of(segment)}
    pays = bool(action & _PAYS or _PAYMENT_KEYS & named.keys() or ("confirm" in action and route & _PAYS))
    if not (pays or action & _ORDERS or "resultcode" in named):
        return None
    reason = next(filter(None, map(named.get, _REASON_KEYS)), None) or message_in(named)
    if any(map(_REFUSED.search, states)):
        # Editing an old payment, by its id, also gives back its state.
        is_attempt = pays and (bool(action & _PAYS) or "id" not in named)
        return (failed if is_attempt else doubt)("the payment was refused", reason)
    if any(map(asks_for_more, states)):
        return Evidence(Seen.FURTHER_STEP)
    if any(map(_MAY_BE_REFUSED.search, states)) and not route & {"cancel", "void"}:
        return doubt("its result may mean that the payment failed", reason)
    if not pays:
        return None  # A new order is pending and unpaid as a matter of course.
    if PENDING.intersection(states) or fold(str(named.get("resultcode"))) == "received":
        return Evidence(Seen.PENDING, "the payment is pending")
    return None if states else doubt("it says that the payment was not made", reason)
