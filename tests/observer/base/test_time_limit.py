import re
import signal
import threading
from contextlib import suppress

import pytest

from truefact.base.time_limit import Overdue, call_within


@pytest.mark.parametrize(
    "function",
    [dict, lambda: 1 / 0, threading.Event().wait, lambda: re.match("(a+)+b", "a" * 60)],
    ids=["returns", "raises", "hangs", "spins"],
)
def test_no_handler_timer_or_thread_is_left_behind(function):
    threads = set(threading.enumerate())
    with suppress(Overdue, ZeroDivisionError):
        call_within(function, 0.02)
    assert signal.getsignal(signal.SIGVTALRM) is signal.SIG_DFL
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)
    assert set(threading.enumerate()) <= threads


def test_a_signal_that_comes_as_the_call_ends_does_not_end_the_process():
    for turns in range(500):
        with suppress(Overdue):
            assert call_within(lambda turns=turns: len([*range(turns * 20)]), 0.0001) == turns * 20


def test_a_users_own_handler_is_left_in_place():
    signal.signal(signal.SIGVTALRM, print)
    try:
        assert call_within(lambda: signal.getsignal(signal.SIGVTALRM), 30) is print
        assert signal.getsignal(signal.SIGVTALRM) is print
    finally:
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
