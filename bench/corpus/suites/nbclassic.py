"""The Playwright tests of the classic Jupyter notebook, from its wheel."""

from pathlib import Path

from bench.apps.install import from_pypi
from bench.corpus.suites.runner.suite import Command, Suite

# Those that save a notebook or control its kernel, and a few that only edit. `save_readonly_as` is left
# out, because no file is read-only for root.
_MODULES = (
    "save",
    "save_as_notebook",
    "trust",
    "kernel_menu",
    "interrupt",
    "shutdown",
    "notifications",
    "dashboard_nav",
    "execute_code",
    "markdown",
    "dualmode_insertcell",
    "find_and_replace",
    "display_image",
    "dualmode_markdown",
    "deletecell",
)


def install(home: Path) -> None:
    jupyter = "nbclassic==1.3.3", "jupyter-server==2.21.3", "ipykernel==7.4.0"
    tools = "pytest==9.2.0", "pytest-playwright==0.10.0", "playwright==1.66.1", "testpath==0.6.0", "requests"
    from_pypi(home, *jupyter, *tools)
    (home / "venv/etc/jupyter/jupyter_server_config.json").write_text('{"ServerApp": {"allow_root": true}}')


def commands(home: Path) -> list[Command]:
    tests = next(home.glob("venv/lib/*/site-packages/nbclassic/tests/end_to_end"))
    options = "-v --tb=short -p corpus_long_waits"
    words = home / "venv/bin/pytest", *options.split(), *(f"test_{name}.py" for name in _MODULES)
    env = {"JUPYTER_TEST_BROWSER": "chrome", "JUPYTER_DATA_DIR": home / "data"}
    return [Command(words, tests, env, timeout_s=1200)]


SUITE = Suite(
    app="nbclassic",
    install=install,
    commands=commands,
    unclear=(
        # Restarting a stopped kernel gets a 500, and the page then starts a new one, as the user wanted.
        "test_menu_items",
        # Its one write looks like the page's own call as a tab closes.
        "test_shutdown",
    ),
    reads=(r'^WS .*"msg_type":"(kernel|comm)_info_request"',),
    # The page keeps its session in step by itself, and running a cell stores nothing.
    unscored=(r"^\w+ \S*/api/sessions", "^WS "),
)
