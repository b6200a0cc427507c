"""The installed hooks under the real Claude Code, with a stand-in for its model."""

import os
import subprocess
import time

import pytest

from fixtures.adapters.claude_model import ScriptedClaude
from fixtures.adapters.environments import python_of
from fixtures.log_builder import NOON, record_run, write
from tests.support.commands import truefact
from truefact.log.reader import read_records

pytestmark = pytest.mark.framework


def run_claude(model, project, prompt):
    """In a home of its own, and with none of this machine's variables, so that it knows only the stand-in."""
    (claude,) = (
        python_of("claude-code").parents[1].glob("lib/*/site-packages/claude_agent_sdk/_bundled/claude")
    )
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(project.parent),
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "stand-in",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    }
    command = [claude, "-p", prompt, "--permission-mode", "acceptEdits", "--allowedTools", "Read,Write,Agent"]
    done = subprocess.run(
        command, cwd=project, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=400
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_model_hears_after_a_failed_tool_and_beside_a_subagent_and_is_stopped_once(tmp_path):
    (project := tmp_path / "project").mkdir()
    options = ["--install", "--watch-log", "browser.jsonl", "--jsonl", "tools.jsonl"]
    assert truefact("hook", "claude-code", *options, cwd=project).returncode == 0
    read_nothing = "Read", {"file_path": str(project / "missing.txt")}

    def fail_then_read():
        refused = write(status=422, at=time.time() - NOON, network={"message": "No billing address"})
        record_run(project / "browser.jsonl", refused)
        return read_nothing

    main = [
        ("Write", {"file_path": str(project / "note.txt"), "content": "tea\n"}),
        ("Agent", {"description": "Look", "prompt": "HELPER", "subagent_type": "general-purpose"}),
    ]
    with ScriptedClaude(LEADER=main, HELPER=[fail_then_read]) as model:
        run_claude(model, project, "LEADER")

    _, after_write, after_subagent, at_stop = model.heard["LEADER"]
    assert "did not land" not in after_write
    for heard in (model.heard["HELPER"][1], after_subagent):
        assert "No billing address" in heard and "Next: mend what was refused" in heard
    assert "Before you stop" in at_stop
    written = [each for each in read_records(project / "tools.jsonl") if each["kind"] == "write"]
    assert [each["verdict"] for each in written] == ["landed"]
