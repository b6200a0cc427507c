"""What pytest loads in every project that has TrueFact installed. The rest is imported only by the flag."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from truefact.suites.pytest_fixture import Writes

_MARKERS = (
    "truefact_refused(url='*', **keys): a write must be refused. It takes the keys of an [[expect]].",
    "truefact_off: TrueFact does not judge this test's writes.",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("truefact", "TrueFact (each option implies --truefact)").addoption
    add("--truefact", action="store_true", help="Fail each test during which a browser's write did not land.")
    add("--truefact-strict", action="store_true", help="Also fail on an inconclusive write, or a gap.")
    add("--truefact-jsonl", metavar="DIR", help="Keep a sealed log for each worker in this folder.")
    add("--truefact-with", metavar="FILE", action="append", help="Hold the suite to the rules in this file.")
    add("--truefact-report", action="store_true", help="Fail no test, and say which would have failed.")
    add("--truefact-baseline", metavar="FILE", help="Let the known failures in this file pass.")
    add("--truefact-update-baseline", action="store_true", help="Write this run's failures into that file.")


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    options = "", "_strict", "_jsonl", "_with", "_report", "_baseline", "_update_baseline"
    if any(config.getoption(f"truefact{name}") for name in options):
        from truefact.suites.pytest_run import register

        register(config)


@pytest.fixture(name="truefact")
def truefact_fixture(request: pytest.FixtureRequest) -> "Writes":
    """This test's writes, and what is expected of them: `writes`, `expect`, `forbid` and `ignore`."""
    from truefact.suites.pytest_fixture import WRITES, Writes

    return request.node.stash.get(WRITES, None) or Writes()  # Without the flag, it checks nothing.
