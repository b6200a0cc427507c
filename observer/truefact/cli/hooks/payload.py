"""What Claude Code and Codex send a hook, and what both accept back."""

import json
from typing import Any

from msgspec import Struct

from truefact.base.errors import TrueFactError
from truefact_rules.base.text import text_of

MAX_PAYLOAD_BYTES = 64 << 20
AFTER_TOOL, AFTER_FAILURE, STOP = "PostToolUse", "PostToolUseFailure", "Stop"
EVENTS = {"claude-code": (AFTER_TOOL, AFTER_FAILURE, STOP), "codex": (AFTER_TOOL, STOP)}


class Event(Struct, frozen=True):
    """`continuing` is true when the turn goes on only because a Stop hook objected.

    `subagent` is empty for the main agent. A tool that failed has an `error` and no `result`.
    """

    name: str
    session: str
    subagent: str
    cwd: str
    transcript: str
    tool: str
    args: Any
    result: Any
    error: str
    interrupted: bool
    continuing: bool


def parse_event(data: bytes) -> Event:
    fix = "The agent runs this command; set that up with --install."
    if len(data) > MAX_PAYLOAD_BYTES:
        raise TrueFactError(f"the hook's input is over {MAX_PAYLOAD_BYTES >> 20} MiB, and was not checked")
    payload = _json_or(text_of(data), None)
    if not isinstance(payload, dict):
        raise TrueFactError("the hook's input is not a JSON object", fix)
    tool = _text(payload, "tool_name")
    name = _text(payload, "hook_event_name") or (AFTER_TOOL if tool else "")
    if not name or (name in (AFTER_TOOL, AFTER_FAILURE) and not tool):
        raise TrueFactError(f"the hook's input has no {'tool_name' if name else 'hook_event_name'}", fix)
    args = payload.get("tool_input") or {}
    return Event(
        name=name,
        session=_text(payload, "session_id"),
        subagent=_text(payload, "agent_id"),
        cwd=_text(payload, "cwd"),
        transcript=_text(payload, "transcript_path"),
        tool=tool,
        args=_json_or(args, args) if isinstance(args, str) else args,
        result=tool_result(payload.get("tool_response", payload.get("tool_output"))),
        error=_text(payload, "error"),
        interrupted=payload.get("is_interrupt") is True,
        continuing=payload.get("stop_hook_active") is True,
    )


def tool_result(response: Any) -> Any:
    """The hosts wrap an MCP tool's answer differently. Unwrapped, one contract serves both."""
    if isinstance(response, str):
        response = _json_or(response, response) if response.lstrip().startswith(("{", "[")) else response
    wrapper = {"content": response} if isinstance(response, list) else response
    blocks = wrapper.get("content") if isinstance(wrapper, dict) else None
    if not isinstance(blocks, list) or not all(map(_is_block, blocks)) or not (blocks or wrapper is response):
        return response
    text = "\n".join(_text(block, "text") for block in blocks if block["type"] == "text")
    answer = wrapper.get("structuredContent") or _json_or(text, None)
    if isinstance(answer, list):
        return answer
    return {**wrapper, "text": text, **(answer if isinstance(answer, dict) else {})}


def feedback(event: Event, text: str) -> dict[str, Any]:
    """Codex fails a hook for an unknown key or for context at Stop, and lets `block` replace a result."""
    if event.name == STOP:
        return {"decision": "block", "reason": text}
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}


def _text(fields: dict[str, Any], name: str) -> str:
    return value if isinstance(value := fields.get(name), str) else ""


def _is_block(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    return "text" in block if block.get("type") == "text" else block.get("type") in _OTHER_BLOCKS


_OTHER_BLOCKS = ("image", "audio", "resource", "resource_link")


def _json_or(text: str, otherwise: Any) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return otherwise
