"""CDP commands that PyCDP lacks, or whose newer results its classes reject, in its generator style."""

from collections.abc import Generator
from typing import Any, TypeVar

T = TypeVar("T")
Json = dict[str, Any]
Command = Generator[Json, Json, T]


def raw(method: str, **params: Any) -> Command[Json]:
    """Any command, with its result as plain JSON."""
    result = yield {"method": method, "params": params}
    return result


def auto_attach(*, skip: tuple[str, ...] = ()) -> Command[Json]:
    """Pause each new target until we resume it: otherwise a popup's first write is gone before we listen."""
    skipped = [{"type": kind, "exclude": True} for kind in ("browser", "tab", *skip)]
    return raw(
        "Target.setAutoAttach",
        autoAttach=True,
        waitForDebuggerOnStart=True,
        flatten=True,
        filter=[*skipped, {}],
    )


def enable_network(*, keep_bodies: bool) -> Command[Json]:
    """Durable messages keep a reply's body when its page navigates away at once."""
    return raw(
        "Network.enable",
        maxTotalBufferSize=32 << 20,
        maxResourceBufferSize=4 << 20,
        maxPostDataSize=64 << 10,
        enableDurableMessages=keep_bodies,
    )
