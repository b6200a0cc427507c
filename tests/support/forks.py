"""`truefact` as a real process that is spared its imports, which cost more than most tests do.

One server has done them, and forks a process for each command.
"""

import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache


@cache
def _server():
    """It ends when this process does, since its socket then closes."""
    ours, theirs = socket.socketpair()
    with theirs:
        return ours, subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, start_new_session=True)


class Forked:
    """As much of `Popen` as tests use, with no stdin and with stdout and stderr as text pipes."""

    def __init__(self, arguments, cwd=None):
        (out, its_out), (err, its_err) = os.pipe(), os.pipe()
        self.stdout, self.stderr = os.fdopen(out), os.fdopen(err)
        self.returncode = None
        self._line, theirs = socket.socketpair()
        its_ends = [theirs.detach(), its_out, its_err]
        socket.send_fds(_server()[0], [b"!"], its_ends)
        for each in its_ends:
            os.close(each)
        self._line.sendall(json.dumps([arguments, str(cwd or os.getcwd()), dict(os.environ)]).encode())
        self._line.shutdown(socket.SHUT_WR)
        self.pid = self._hear()

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._line], [], [], timeout)[0]:
            self.returncode = self._hear()
            self._line.close()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired("truefact", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _hear(self):
        return int(self._line.recv(8, socket.MSG_WAITALL))


def _serve():
    """Returns only in a command's process."""
    requests = socket.socket(fileno=0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while ends := socket.recv_fds(requests, 1, 3)[1]:
        if os.fork() == 0:
            requests.detach()
            return _become_command(socket.socket(fileno=ends[0]), *ends[1:])
        for each in ends:
            os.close(each)
    sys.exit()


def _become_command(line, out, err):
    """Only a parent can hear how a process ended, so one stays behind to pass that on."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with line, line.makefile("rb") as request:
        arguments, cwd, environment = json.load(request)
        if pid := os.fork():
            with suppress(OSError):
                line.sendall(b"%8d" % pid)
                line.sendall(b"%8d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            os._exit(0)
    os.setsid()
    for number, end in enumerate([os.open(os.devnull, os.O_RDONLY), out, err]):
        os.dup2(end, number)
        os.close(end)
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    sys.argv = ["truefact", *arguments]
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)


if __name__ == "__main__":
    import truefact.watch.watcher  # noqa: F401
    from truefact.cli.main import main

    gc.freeze()
    _serve()
    main()
