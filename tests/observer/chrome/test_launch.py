import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.commands import wait_until
from truefact.chrome.processes import is_running

PROGRAM = """
import os, signal, sys
from truefact.chrome.launch import launch_chrome
with launch_chrome() as chrome:
    if not (fork := os.fork()):
        sys.stdin.read()
        os._exit(0)
    print(fork, chrome.profile, signal.getsignal(signal.SIGTERM) is signal.SIG_DFL, flush=True)
    sys.stdin.read()
"""


@pytest.mark.browser
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_browser_and_its_folder_end_with_the_program_that_started_it_though_a_fork_lives_on(number):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", PROGRAM], **pipes) as program:
        fork, profile, has_no_handler = program.stdout.readline().split()
        started = [each for each in psutil.Process(program.pid).children(True) if each.pid != int(fork)]
        program.send_signal(number)
        wait_until(lambda: not any(map(is_running, started)))
    assert len(started) > 2 and has_no_handler == "True" and not Path(profile).parent.exists()
