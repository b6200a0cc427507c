"""Whether a reply that nothing objects to is what a success of its request looks like."""

from truefact_rules.network import status
from truefact_rules.network.dialects.interface import Call
from truefact_rules.network.exchange import Exchange
from truefact_rules.verdict import Judgement


def earned(exchange: Exchange, call: Call, told: Judgement | None, shown: Judgement | None) -> Judgement:
    """For a 2xx or a redirect whose body was read. `told` is a dialect's landed, and `shown` the page's word."""
    return shown or told or status.acceptance(call.reply)
