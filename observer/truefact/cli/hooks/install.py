"""Adding the hook to a project's settings, and leaving the rest of them as they are."""

import json
import math
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from truefact.base.errors import TrueFactError
from truefact.base.textfile import read_text
from truefact.checks.contracts.load import BUILTIN, contracts_for, load_contracts
from truefact.cli.hooks.payload import EVENTS, STOP
from truefact.log.keys import load_signing_key
from truefact.log.redact import Redactor

SETTINGS = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
# Beyond the checks themselves: starting, and waiting for other hooks to finish with the logs.
_SPARE_S = 20
_MERGE_BY_HAND = "Correct it and install again; it was not changed."


def install_hook(host: str, files: Sequence[str], watch_log: str | None, log: dict[str, Any]) -> Path:
    """Check the set-up while there is someone to tell, and merge it into the settings in this folder."""
    contracts = load_contracts(files)
    Redactor(log["redact_fields"])
    if log["jsonl"] and log["jsonl"] == watch_log:
        raise TrueFactError("--jsonl and --watch-log are one file", "A log has one writer; give two paths.")
    if log["jsonl"] and not os.path.isdir(folder := os.path.dirname(log["jsonl"])):
        raise TrueFactError(f"the log's folder {folder} does not exist", "Make it, or give another path.")
    if log["signing_key"] and not os.path.isfile(log["signing_key"]):
        raise TrueFactError("--signing-key is not a file", "Give a path; a key never goes into the settings.")
    load_signing_key(log["signing_key"])
    arguments: list[str | Path] = []
    for path in files:
        arguments += ["--contracts", path if path == BUILTIN else Path(path)]
    paths = {"--jsonl": log["jsonl"], "--watch-log": watch_log, "--signing-key": log["signing_key"]}
    arguments += [word for flag, path in paths.items() if path for word in (flag, Path(path))]
    arguments += [f"--actor={name}={text}" for name, text in log["actor"].items()]
    arguments += [f"--redact-field={field}" for field in log["redact_fields"]]
    slowest_ms = max(
        sum(each.longest_ms for each in contracts_for(one.tool, contracts) or [one]) for one in contracts
    )
    return _merge(host, _hook_command(host, arguments), timeout_s=_SPARE_S + math.ceil(slowest_ms / 1000))


def _hook_command(host: str, arguments: Sequence[str | Path]) -> str:
    """It must work from any folder, and without the environment that TrueFact was installed in."""
    project, python = Path.cwd(), Path(sys.executable)
    script = python.with_name("truefact")
    program: list[str | Path] = [script] if script.is_file() else [python, "-P", "-m", "truefact"]

    def word(argument: str | Path) -> str:
        if isinstance(argument, str):
            return shlex.quote(argument)
        if host == "claude-code" and argument.is_relative_to(project):  # So the file can be committed.
            return '"$CLAUDE_PROJECT_DIR"/' + shlex.quote(argument.relative_to(project).as_posix())
        return shlex.quote(argument.as_posix())

    return " ".join(map(word, [*program, "hook", host, *arguments]))


def _merge(host: str, command: str, *, timeout_s: int) -> Path:
    """An earlier entry of ours is replaced where it stands."""
    path = Path.cwd() / SETTINGS[host]
    text = read_text(path, "the settings file") if path.exists() else ""
    try:
        settings = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise TrueFactError(f"{path} is not valid JSON: {error}", _MERGE_BY_HAND) from None
    hooks = settings.setdefault("hooks", {}) if isinstance(settings, dict) else None
    for event in EVENTS[host]:
        groups = hooks.setdefault(event, []) if isinstance(hooks, dict) else None
        if not isinstance(groups, list):
            raise TrueFactError(f"{path} does not hold hooks.{event} as a list", _MERGE_BY_HAND)
        entry = {"type": "command", "command": command, "timeout": timeout_s}
        if earlier := _our_entries(groups, host):
            for old in earlier:
                old.update(entry)
        else:
            groups.append(({} if event == STOP else {"matcher": ".*"}) | {"hooks": [entry]})
    indented = re.search(r"^[ \t]+(?=\S)", text, re.MULTILINE)
    _replace(path, json.dumps(settings, indent=indented[0] if indented else 2, ensure_ascii=False) + "\n")
    return path


def _our_entries(groups: list[Any], host: str) -> list[dict[str, Any]]:
    ours = re.compile(rf"truefact(?:\.exe)?['\"]? hook {host}(?: |$)")
    lists = [group.get("hooks") for group in groups if isinstance(group, dict)]
    entries = [entry for listed in lists if isinstance(listed, list) for entry in listed]
    return [entry for entry in entries if isinstance(entry, dict) and ours.search(str(entry.get("command")))]


def _replace(path: Path, text: str) -> None:
    """All at once, through any link, and with the file's own permissions and line endings."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(exist_ok=True)
        existed = target.exists()
        newline = "\r\n" if existed and b"\r\n" in target.read_bytes() else "\n"
        draft.touch()
        if existed:
            shutil.copymode(target, draft)
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline=newline)
        draft.replace(target)
    except OSError as error:
        if draft.exists():
            draft.unlink()
        raise TrueFactError(f"cannot write {path}: {error.strerror}", "Check its permissions.") from None
