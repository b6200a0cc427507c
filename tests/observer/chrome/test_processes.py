import subprocess

from truefact.chrome.processes import BrowserProcess, browsers_below


def test_a_launcher_scripts_subshell_is_no_second_browser(tmp_path):
    launcher = tmp_path / "chromium"
    launcher.write_text("#!/bin/sh\n(echo forked; read line)\ntrue\n")
    launcher.chmod(0o755)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([launcher, "--remote-debugging-pipe"], **pipes) as script:
        script.stdout.readline()
        assert browsers_below(script.pid) == [BrowserProcess(script.pid, None, pipe_only=True)]
