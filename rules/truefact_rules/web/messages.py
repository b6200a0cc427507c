"""Finding the server's own short error text."""

from truefact_rules.base.payload import folded
from truefact_rules.web.http import Reply

MAX_MESSAGE_LENGTH = 200
_MAX_DEPTH = 5
_MAX_BRANCHES = 6
_TEXT_KEYS = (
    *("errormessage", "errordescription", "errmsg", "errormsg", "detail", "message", "msg", "errors"),
    *("usererrors", "fielderrors", "formerrors", "error", "err", "info", "reason", "description", "title"),
    *("messages", "json", "data"),
)


def server_message(reply: Reply) -> str | None:
    """The error text of a JSON or plain-text body."""
    if reply.json is not None:
        return message_in(reply.json)
    if reply.media_type in ("text/plain", "") and not reply.text.lstrip().startswith("<"):
        return message_in(reply.text.strip().partition("\n")[0])
    return None


def message_in(error: object, depth: int = _MAX_DEPTH) -> str | None:
    if isinstance(error, str):
        text = " ".join(error[: MAX_MESSAGE_LENGTH * 4].split())
        return text[: MAX_MESSAGE_LENGTH - 1] + "…" if len(text) > MAX_MESSAGE_LENGTH else text or None
    if depth == 0:
        return None
    if isinstance(error, list):
        return next(filter(None, (message_in(item, depth - 1) for item in error[:_MAX_BRANCHES])), None)
    if not isinstance(error, dict):
        return None
    named = folded(error)
    for key in [key for key in _TEXT_KEYS if named.get(key)][:_MAX_BRANCHES]:
        if message := message_in(named[key], depth - 1):
            return message
    # Validation errors come as {field: [text, ...]}.
    for field, texts in error.items():
        if isinstance(texts, list) and texts and isinstance(texts[0], str):
            return message_in(f"{field}: {texts[0]}")
    return None
