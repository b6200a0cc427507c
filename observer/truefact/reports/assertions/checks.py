"""A user's own check, in Python or JavaScript, called with a view of each write."""

import contextlib
import inspect
import json
import os
import shutil
import subprocess
import sys
import tempfile
import traceback
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from truefact.base.environment import child_environment, forget_signing_key
from truefact.base.errors import TrueFactError
from truefact.base.textfile import read_text
from truefact.log.records import Json, ObservedRecord, PageEvidence
from truefact.log.requests import requests_of

# Takes each view as JSON, and gives for each None if it passed, or why it failed.
UserCheck = Callable[[Iterable[str]], Iterator[str | None]]

NODE_SUFFIXES = (".mjs", ".js", ".cjs")
_NO_PAGE = PageEvidence(url_after=None, expectations=[])


def view_of(record: ObservedRecord) -> Json:
    """Built from a list of what a check may see, so that the agent's claim cannot slip in."""
    network, page = record.evidence.network, record.evidence.page or _NO_PAGE
    return {
        "action": record.action,
        "url": page.url_after or (network.url if network else ""),
        "verdict": record.verdict,
        "network": [{"url": sent.url, "status": sent.http_status} for sent in requests_of(record)],
        "treeAdded": page.tree_added or [],
        "treeRemoved": page.tree_removed or [],
        "forms": page.forms_after or {},
        "record": record.evidence.record and record.json["evidence"]["record"],
    }


def load_check(path: str) -> UserCheck:
    source = read_text(path, "the check file")
    return _node_check(path, source) if path.lower().endswith(NODE_SUFFIXES) else _python_check(path, source)


class _Fields(dict[str, Any]):
    """`view.url` as in JavaScript, or `view["url"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"no field {name!r}; there are: {', '.join(self)}")
        return self[name]


def _python_check(path: str, source: str) -> UserCheck:
    forget_signing_key()
    module = types.ModuleType(f"truefact_check_{len(sys.modules)}")
    module.__file__ = os.path.abspath(path)
    sys.modules[module.__name__] = module
    sys.path.append(os.path.dirname(module.__file__))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            exec(compile(source, path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise TrueFactError(
            f"cannot load {path}: {_described(error, path)}", "Correct it and run again."
        ) from None
    function = getattr(module, "check", None)
    if not callable(function):
        raise TrueFactError(f"{path} has no function named check", "Define `def check(view): ...` in it.")

    def run(views: Iterable[str]) -> Iterator[str | None]:
        for view in views:
            try:
                with contextlib.redirect_stdout(sys.stderr):
                    result = function(json.loads(view, object_hook=_Fields))
                    if inspect.iscoroutine(result):
                        import asyncio

                        result = asyncio.run(result)
            except (Exception, SystemExit) as error:
                yield f"it raised {_described(error, path)}"
            else:
                yield _failure(result)

    return run


def _described(error: BaseException, path: str) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    return f"{type(error).__name__}: {error}".removesuffix(": ") + (f" (line {lines[-1]})" if lines else "")


def _failure(result: object) -> str | None:
    ok, message = (result.get("ok"), result.get("message")) if isinstance(result, Mapping) else (result, None)
    if ok is True:
        return None
    if ok is False:
        return str(message or "it returned false")
    return f"it returned {repr(result)[:80]}, which is neither a bool nor {{ok, message}}"


def _node_check(path: str, source: str) -> UserCheck:
    node = shutil.which("node")
    if node is None:
        raise TrueFactError(
            f"{path} needs node, which is not on PATH", "Install Node.js, or write it in Python."
        )

    def run(views: Iterable[str]) -> Iterator[str | None]:
        with tempfile.TemporaryDirectory(prefix="truefact-") as folder:
            questions, answers = Path(folder, "views"), Path(folder, "answers")
            with questions.open("w", encoding="utf-8") as file:
                asked = sum(bool(file.write(view + "\n")) for view in views)
            answers.touch()
            module = Path(path).absolute()
            if b"\0" in module.read_bytes()[:4]:  # UTF-16, which node cannot read.
                module = Path(folder, module.name)
                module.write_text(source, encoding="utf-8")
            runner = Path(__file__).with_name("run_check.mjs")
            ended = subprocess.run(
                [node, runner, module, questions, answers],
                env=child_environment(),
                stdin=subprocess.DEVNULL,
                stdout=2,
                check=False,
            )
            gone = {"error": f"node exited with {ended.returncode} before it answered"}
            with answers.open(encoding="utf-8") as file:
                replies = map(json.loads, file)
                if problem := next(replies, gone).get("error"):
                    raise TrueFactError(f"cannot load {path}: {problem}", "Correct it and run again.")
                for _ in range(asked):
                    reply = next(replies, gone)
                    yield reply["error"] if "error" in reply else _failure(reply.get("result"))

    return run
