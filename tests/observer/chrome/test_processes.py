import subprocess

import psutil

from truefact.chrome.processes import BrowserProcess, debuggable_browsers, descendants


def test_a_launcher_scripts_subshell_is_no_second_browser(tmp_path):
    launcher = tmp_path / "chromium"
    launcher.write_text("#!/bin/sh\n(echo forked; read line)\ntrue\n")
    launcher.chmod(0o755)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([launcher, "--remote-debugging-pipe"], **pipes) as script:
        script.stdout.readline()
        process = psutil.Process(script.pid)
        found = debuggable_browsers([process, *descendants(process)])
        assert found == [BrowserProcess(process, pipe_only=True)]
