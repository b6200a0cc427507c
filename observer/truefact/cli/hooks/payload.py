"""What Claude Code and Codex send a hook, and what both accept back."""

import json
from typing import Any

import msgspec
from msgspec import field

from truefact.base.errors import TrueFactError
from truefact_rules.base.text import text_of

MAX_PAYLOAD_BYTES = 64 << 20
AFTER_TOOL, AFTER_FAILURE, STOP = "PostToolUse", "PostToolUseFailure", "Stop"
EVENTS = {"claude-code": (AFTER_TOOL, AFTER_FAILURE, STOP), "codex": (AFTER_TOOL, STOP)}
_OTHER_BLOCKS = ("image", "audio", "resource", "resource_link")


class Event(msgspec.Struct):
    """`continuing` is true when the turn goes on only because a Stop hook objected.

    The main agent has no `subagent`. A tool that failed has an `error` and no `result`.
    """

    name: str = field(default=AFTER_TOOL, name="hook_event_name")
    session: str = field(default="", name="session_id")
    subagent: str = field(default="", name="agent_id")
    cwd: str = ""
    transcript: str = field(default="", name="transcript_path")
    tool: str = field(default="", name="tool_name")
    args: Any = field(default_factory=dict, name="tool_input")
    result: Any = None
    error: Any = ""
    interrupted: bool = field(default=False, name="is_interrupt")
    continuing: bool = field(default=False, name="stop_hook_active")

    @property
    def follows_tool(self) -> bool:
        return self.name in (AFTER_TOOL, AFTER_FAILURE)


def parse_event(data: bytes) -> Event:
    fix = "The agent runs this command; set that up with --install."
    if len(data) > MAX_PAYLOAD_BYTES:
        raise TrueFactError(f"the hook's input is over {MAX_PAYLOAD_BYTES >> 20} MiB, and was not checked")
    if not isinstance(payload := _json_or(text_of(data), None), dict):
        raise TrueFactError("the hook's input is not a JSON object", fix)
    try:
        event = msgspec.convert({name: value for name, value in payload.items() if value is not None}, Event)
    except ValueError as error:
        raise TrueFactError(f"the hook's input is not valid: {error}", fix) from None
    if event.follows_tool and not event.tool:
        raise TrueFactError("the hook's input has no tool_name", fix)
    event.args = _json_or(event.args, event.args) if isinstance(event.args, str) else event.args
    event.result = tool_result(payload.get("tool_response", payload.get("tool_output")))
    return event


def tool_result(response: Any) -> Any:
    """The hosts wrap an MCP tool's answer differently. Unwrapped, one contract serves both."""
    if isinstance(response, str):
        response = _json_or(response, response) if response.lstrip().startswith(("{", "[")) else response
    wrapper = {"content": response} if isinstance(response, list) else response
    blocks = wrapper.get("content") if isinstance(wrapper, dict) else None
    if not isinstance(blocks, list) or not all(map(_is_block, blocks)) or not (blocks or wrapper is response):
        return response
    text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
    answer = wrapper.get("structuredContent") or _json_or(text, None)
    if isinstance(answer, list):
        return answer
    return {**wrapper, "text": text, **(answer if isinstance(answer, dict) else {})}


def feedback(event: Event, text: str) -> dict[str, Any]:
    """Codex fails a hook for an unknown key or for context at Stop, and lets `block` replace a result."""
    if event.name == STOP:
        return {"decision": "block", "reason": text}
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}


def _is_block(block: Any) -> bool:
    kind = block.get("type") if isinstance(block, dict) else None
    return isinstance(block.get("text"), str) if kind == "text" else kind in _OTHER_BLOCKS


def _json_or(text: str, otherwise: Any) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return otherwise
