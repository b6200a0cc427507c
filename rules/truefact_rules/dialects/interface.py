"""What a dialect is: a way to recognise a request, and to read from its reply what became of each item."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.verdict import Exclusion
from truefact_rules.web.http import Reply, Request


class Intent(Struct, frozen=True, kw_only=True):
    """What a request is for, as far as the request alone tells."""

    operation: str | None = None
    excluded: Exclusion | None = None
    """Set only when the protocol says that it is no write. A name is weighed later, with the reply."""
    is_write: bool = False
    """The protocol calls it a write, whatever its name."""
    identity: object = None
    """A JSON value that two attempts at one call share: the body without RPC ids. None means the body."""
    part_of: str | None = None
    """Requests with the same key, such as an upload's parts, are one write."""
    needs_body: bool = False
    """The dialect reports failure under 2xx, so a body that could not be had leaves the write open."""


class Call(Struct, frozen=True, kw_only=True):
    request: Request
    reply: Reply
    """The answer to the write itself, which may be a redirect."""
    landing: Reply
    """The end of the redirect chain; `reply` again when there was none."""
    earlier: Sequence["Call"] = ()
    """The first and the latest few calls with the same `part_of`, without their bodies."""


class Reading(Struct, frozen=True, kw_only=True):
    """What a reply tells."""

    items: Sequence[Evidence] = ()
    """One for each write in the call. UPLOAD_UNFINISHED keeps a `part_of` write open for more parts."""
    excluded: Exclusion | None = None
    """Set when only the reply shows that it was no write."""
    continues_as: str | None = None
    """The `part_of` key of the parts to come, when the reply is what names them."""
    overrides_status: bool = False
    """The protocol uses this 4xx for something other than failure, so the items decide."""


class Dialect(Struct, frozen=True):
    """`read` gives None when it has nothing to say."""

    name: str
    clues: str
    """A request must have one of these, as a header's name, a key of its body, or in its URL or type."""
    recognise: Callable[[Request], Intent | None]
    read: Callable[[Call], Reading | None]
    reads_any_reply: bool = False
    has_one_format: bool = True
    """When a call `needs_body`, a 2xx that `read` makes nothing of is unreadable rather than a success."""


class SocketCall(Struct, frozen=True, kw_only=True):
    """One message that a page sent. Protocol chatter and subscriptions have `excluded` set."""

    id: str | None = None
    """What the answer will be matched by. A write without one can get no answer, so it is not judged."""
    operation: str | None = None
    excluded: Exclusion | None = None
    is_write: bool = False
    identity: object = None


class SocketAnswer(Struct, frozen=True, kw_only=True):
    id: str
    found: Evidence


class SocketDialect(Struct, frozen=True):
    name: str
    messages: Callable[[str], list[object]]
    """Those in one frame."""
    call_in: Callable[[object], SocketCall | None]
    id_of: Callable[[object], str | None]
    judge: Callable[[object, SocketCall], Evidence | None]
    """Gets a received message and the open call with its id."""
    splits_messages: bool = False
    """A long message goes in several frames, of which only the first can be read."""

    def calls(self, frame: str) -> list[SocketCall] | None:
        """None for a frame that is not in this dialect."""
        return [call for message in self.messages(frame) if (call := self.call_in(message))] or None

    def answers(self, frame: str, open_calls: Mapping[str, SocketCall]) -> list[SocketAnswer]:
        """A call is answered once."""
        answers: dict[str, SocketAnswer] = {}
        for message in self.messages(frame):
            call_id = self.id_of(message)
            if call_id and call_id in open_calls and (found := self.judge(message, open_calls[call_id])):
                answers.setdefault(call_id, SocketAnswer(id=call_id, found=found))
        return list(answers.values())
