"""CDP commands that PyCDP lacks, or whose newer results its classes reject, in its generator style."""

from collections.abc import Generator
from typing import Any, TypeVar

from truefact_rules.base.payload import MAX_BODY_BYTES

T = TypeVar("T")
Json = dict[str, Any]
Command = Generator[Json, Json, T]

# Chrome fills both stores with every reply, wanted or not, and we ask for a body within milliseconds. Each
# page has its own, in which text can take two bytes a character. All pages share the durable one.
_PAGE_STORE_BYTES = 3 << 20
_DURABLE_STORE_BYTES = 5 << 20
_REPLY_BYTES = 2 * MAX_BODY_BYTES + 1024


def raw(method: str, **params: Any) -> Command[Json]:
    """Any command, with its result as plain JSON."""
    result = yield {"method": method, "params": params}
    return result


def ping_target() -> Command[Json]:
    """Changes nothing. The target's own process answers, so all that it told before has come by then."""
    return raw("Runtime.getIsolateId")


def auto_attach(*skip: str) -> Command[Json]:
    """Pause each new target until we resume it: otherwise a popup's first write is gone before we listen."""
    skipped = [{"type": kind, "exclude": True} for kind in ("browser", "tab", *skip)]
    return raw(
        "Target.setAutoAttach",
        autoAttach=True,
        waitForDebuggerOnStart=True,
        flatten=True,
        filter=[*skipped, {}],
    )


def enable_network(*, is_durable: bool = False) -> Command[Json]:
    """`is_durable` is the older spelling of `keep_bodies`."""
    return raw(
        "Network.enable",
        maxTotalBufferSize=_PAGE_STORE_BYTES,
        maxResourceBufferSize=_REPLY_BYTES,
        maxPostDataSize=64 << 10,
        **({"enableDurableMessages": True} if is_durable else {}),
    )


def keep_bodies() -> Command[Json]:
    """Durable messages keep a reply's body when its page navigates away at once."""
    return raw(
        "Network.configureDurableMessages",
        maxTotalBufferSize=_DURABLE_STORE_BYTES,
        maxResourceBufferSize=_REPLY_BYTES,
    )
