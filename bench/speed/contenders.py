"""The listeners, as processes."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

HERE = Path(__file__).parent
NODE_HOME = HERE.parents[1] / ".cache" / "speed"
NAMES = ("truefact", "puppeteer", "playwright")


def install_puppeteer():
    NODE_HOME.mkdir(parents=True, exist_ok=True)
    if not (NODE_HOME / "node_modules" / "puppeteer-core").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", NODE_HOME, "puppeteer-core@24"], check=True)
    shutil.copy(HERE / "puppeteer_listener.mjs", NODE_HOME)


class Contender:
    def __init__(self, process, log):
        self.process = psutil.Process(process.pid)
        self.log = log
        self._read = 0
        self._writes = set()

    def family(self):
        """Playwright's Python client drives a Node process, which counts too."""
        return [self.process, *self.process.children(recursive=True)]

    def cpu_s(self):
        return sum(sum(each.cpu_times()[:2]) for each in self.family())

    def memory_mb(self):
        return sum(each.memory_info().rss for each in self.family()) / 1e6

    def peak_mb(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def writes(self):
        """How many it has logged as writes. One that TrueFact takes for the page's own call is missed."""
        with self.log.open("rb") as log:
            log.seek(self._read)
            lines = log.read().split(b"\n")[:-1]
        for line in lines:
            self._read += len(line) + 1
            record = json.loads(line)
            if record.get("kind", "write") == "write":
                self._writes.add(record.get("action") or record["url"])
        return len(self._writes)

    def wait_for(self, writes):
        """Until it has logged that many, or has logged no more for ten seconds."""
        seen, since = -1, 0.0
        while (now := self.writes()) < writes and (now != seen or time.monotonic() - since < 10):
            seen, since = now, since if now == seen else time.monotonic()
            time.sleep(0.2)
        return now


@contextmanager
def attached(name, port, *options):
    with tempfile.TemporaryDirectory() as folder:
        log, said = Path(folder, "log.jsonl"), Path(folder, "said")
        command = {
            "truefact": [sys.executable, "-m", "truefact", "watch", "--port", str(port), "--jsonl", log],
            "puppeteer": ["node", NODE_HOME / "puppeteer_listener.mjs", str(port), log],
            "playwright": [sys.executable, HERE / "playwright_listener.py", str(port), log],
            "floor": [sys.executable, HERE / "floor_listener.py", str(port)],
        }[name]
        with said.open("w") as output:
            process = subprocess.Popen([*command, *options], stdout=output, stderr=output)
        contender = Contender(process, log)
        try:
            while "watching" not in said.read_text():
                if process.poll() is not None:
                    sys.exit(f"{name} did not attach:\n{said.read_text()}")
                time.sleep(0.05)
            yield contender
        finally:
            with suppress(psutil.Error):
                for each in contender.family():
                    each.kill()
            process.wait()
