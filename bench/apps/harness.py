"""Start one app on fresh data, drive one tab through its cases, and read each one's truth from storage."""

import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Page, Request, WebSocket, sync_playwright

from bench.apps import load
from bench.apps.browser import HOST, kill_group
from bench.apps.install import environment, installed
from bench.corpus.case import Case, matches
from bench.corpus.endpoint import endpoint_of, fold_ids
from truefact.base.errors import TrueFactError

_SETTLE_MS = 1500
_ANSWER_SECONDS = 30

Around = Callable[[Page, str], AbstractContextManager[object]]
"""Called with the tab and the case's name; what it returns is entered around the user's action alone."""


def _nothing_around(page: Page, case: str) -> AbstractContextManager[object]:
    return nullcontext()


@contextmanager
def running(name: str, cdp_port: int, around: Around = _nothing_around) -> Iterator["App"]:
    """One app, started on fresh data, with a new tab of the Chromium on `cdp_port`."""
    module = load(name)
    home = installed(module)
    with ExitStack() as cleanup:
        playwright = cleanup.enter_context(sync_playwright())
        context = playwright.chromium.connect_over_cdp(f"http://{HOST}:{cdp_port}").contexts[0]
        context.clear_cookies(domain=HOST)  # ports share one jar
        app = App(name, Path(module.__file__).parent, home, context.new_page(), around, cleanup)
        cleanup.callback(app.page.close)
        module.start(app)
        yield app


def run_cases(name: str, cdp_port: int, around: Around = _nothing_around) -> list[Case]:
    with running(name, cdp_port, around) as app:
        load(name).drive(app, app.page)
        return app.cases


def in_files(folder: Path, needle: bytes) -> bool:
    return any(needle in file.read_bytes() for file in folder.rglob("*") if file.is_file())


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


class App:
    """What an app's package works with. `data` starts as a copy of the `seed` that `install` left."""

    def __init__(
        self, name: str, source: Path, home: Path, page: Page, around: Around, cleanup: ExitStack
    ) -> None:
        self.name, self.source, self.home, self.page = name, source, home, page
        self.data = Path(tempfile.mkdtemp(prefix="run-", dir=home))
        cleanup.callback(shutil.rmtree, self.data, ignore_errors=True)
        shutil.copytree(home / "seed", self.data, symlinks=True, dirs_exist_ok=True)
        self.bin = home / "venv/bin"
        self.db = self.data / "db.sqlite3"
        self.db_port = 0  # Set by an app whose database is a server.
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.state: Callable[[], object] | None = None
        self.cases: list[Case] = []
        self._around, self._cleanup = around, cleanup
        self._sent: list[tuple[str, str, bytes | str | None]] = []
        self._unanswered: set[Request] = set()
        page.set_default_timeout(90_000)
        page.set_viewport_size({"width": 1280, "height": 900})
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("request", self._on_request)
        page.on("requestfinished", lambda request: self._unanswered.discard(request))
        page.on("requestfailed", lambda request: self._unanswered.discard(request))
        page.on("websocket", self._on_socket)

    def start(
        self, *command: object, cwd: Path | None = None, user: str | None = None, port: int = 0, **env: object
    ) -> None:
        """Start a server and wait until it listens, on the app's port unless another is given."""
        with open(self.home / "server.log", "a") as log:
            self._server = subprocess.Popen(
                [str(word) for word in command],
                cwd=cwd or self.data,
                user=user,
                env=environment(**env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._cleanup.callback(kill_group, self._server)
        deadline = time.monotonic() + 600
        while time.monotonic() < deadline and self._server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex((HOST, port or self.port)) == 0:
                    return
            time.sleep(0.1)
        raise TrueFactError(f"{self.name} did not start", f"See {self.home / 'server.log'}.")

    def start_python(self, program: str, *arguments: object) -> None:
        self.start(self.bin / program, *arguments, APP_DATA=self.data, PYTHONPATH=self.source)

    def start_php(self, docroot: Path, *settings: str, **env: object) -> None:
        (self.data / "sessions").mkdir()
        fixed = f"session.save_path={self.data}/sessions", "opcache.enable_cli=1", "display_errors=0"
        flags = [f"-d{setting}" for setting in (*fixed, *settings)]
        self.start("php", *flags, "-S", f"{HOST}:{self.port}", "-t", docroot, PHP_CLI_SERVER_WORKERS=3, **env)

    def stop(self) -> None:
        kill_group(self._server)

    def goto(self, path: str) -> None:
        self.page.goto(self.url + path)

    def drop_cookies(self, name: str | None = None) -> None:
        """What an expired session looks like to the browser."""
        self.page.context.clear_cookies(name=name)

    def sql(self, query: str, *arguments: object) -> list[tuple]:
        with closing(sqlite3.connect(self.db, timeout=10)) as db, db:
            return db.execute(query, arguments).fetchall()

    def tables(self, *names: str) -> Callable[[], object]:
        return lambda: [self.sql(f"select * from {name}") for name in names]

    def changes(self, query: str) -> Callable[[], bool]:
        before = self.sql(query)
        return lambda: self.sql(query) != before

    @contextmanager
    def write(
        self,
        name: str,
        url_contains: str = "",
        landed: Callable[[], bool] | None = None,
        method: str = "POST",
        *,
        sends: bool = True,
        hidden: bool = False,
        signs_in: bool = False,
    ) -> Iterator[None]:
        """An attempted write. Without `landed`, it landed if `state` changed.

        The method "*" with no `url_contains` stands for any write in the window. `sends=False` is for an
        action that may send nothing, and `hidden` for a failure that neither the wire nor the page shows.
        """
        before = (landed or self.state)()
        assert not (landed and before), f"{name}: already true before the action"
        with self._window(name, method, url_contains, sends) as times:
            yield
        stored = landed() if landed else self.state() != before
        assert not (hidden and stored), f"{name}: a hidden failure was stored"
        truth = "landed" if stored else "did-not-land"
        endpoint = self._endpoint(method, url_contains)
        self.cases.append(
            Case(self.name, name, method, url_contains, *times, truth, hidden, endpoint, signs_in)
        )

    def sign_in_cases(
        self,
        log_in: Callable[[Page, str], None],
        password: str,
        url_contains: str,
        landed: Callable[[], bool] | None = None,
    ) -> None:
        """Try a wrong password and then the right one, in the form that the tab shows."""
        for name, attempt in ("login-wrong-password", "nope"), ("login", password):
            with self.write(name, url_contains, landed, signs_in=True):
                log_in(self.page, attempt)

    @contextmanager
    def no_write(
        self,
        name: str,
        url_contains: str = "",
        state: Callable[[], object] | None = None,
        method: str = "POST",
        *,
        sends: bool = True,
    ) -> Iterator[None]:
        """An action that is not meant to change the content. `sends=False` if it may send nothing."""
        state = state or self.state
        before = state()
        with self._window(name, method, url_contains, sends) as times:
            yield
        assert state() == before, f"{name}: a no-write case changed stored content"
        self.cases.append(
            Case(self.name, name, method, url_contains, *times, "no-write", endpoint=self._path())
        )

    def opens(self, name: str, path: str, state: Callable[[], object] | None = None) -> None:
        """A page load, with whatever the page then sends by itself."""
        with self.no_write(name, "", state, sends=False):
            self.page.goto(self.url + path, wait_until="networkidle")

    def idle(self, name: str, seconds: float = 6, state: Callable[[], object] | None = None) -> None:
        with self.no_write(name, "", state, sends=False):
            self.page.wait_for_timeout(seconds * 1000)

    @contextmanager
    def _window(self, name: str, method: str, url_contains: str, sends: bool) -> Iterator[list[float]]:
        self.page.wait_for_timeout(200)  # keeps the preparation out of the window
        self._sent.clear()
        self._unanswered.clear()
        times = [round(time.time(), 3)]
        with self._around(self.page, name):
            yield times
        if sends:  # A click that missed its button must not pass as did-not-land.
            sent = self._wait(lambda: bool(self._matching(method, url_contains)), 60)
            assert sent, f"{name}: no {method} to {url_contains} among {[one[:2] for one in self._sent]}"
        self._wait(lambda: not self._unanswered, _ANSWER_SECONDS)
        self.page.wait_for_timeout(_SETTLE_MS)
        self._wait(lambda: not self._unanswered, _ANSWER_SECONDS / 10)
        times.append(round(time.time(), 3))

    def _matching(self, method: str, url_contains: str) -> list[tuple[str, str, bytes | str | None]]:
        return [one for one in self._sent if matches(method, url_contains, *one[:2])]

    def _endpoint(self, method: str, url_contains: str) -> str:
        """Of the window's first matching request that is not a GET, or else the page's path."""
        writes = [one for one in self._matching(method, url_contains) if one[0] != "GET"]
        return endpoint_of(*writes[0]) if writes else self._path()

    def _path(self) -> str:
        return fold_ids(urlsplit(self.page.url).path)

    def _wait(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            self.page.wait_for_timeout(50)
        return condition()

    def _on_request(self, request: Request) -> None:
        self._sent.append((request.method, request.url, request.post_data_buffer))
        if request.method != "GET" or request.is_navigation_request():
            self._unanswered.add(request)

    def _on_socket(self, web_socket: WebSocket) -> None:
        web_socket.on("framesent", lambda frame: self._sent.append(("WS", web_socket.url, frame)))
