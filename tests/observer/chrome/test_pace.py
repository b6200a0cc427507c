from truefact.chrome.pace import Pace

LONG, SHORT = 0.024, 0.005


def busy():
    pace = Pace()
    pace.nap(10.0)
    pace.messages_heard += 100
    assert pace.nap(10.3) == LONG
    return pace


def test_sparse_traffic_and_traffic_after_a_lull_are_read_at_once():
    pace = Pace()
    pace.nap(10.0)
    pace.messages_heard += 6
    assert pace.nap(10.3) == 0
    pace.messages_heard += 100
    assert pace.nap(15.0) == 0


def test_a_write_waits_for_one_long_nap_and_never_two():
    pace = busy()
    pace.last_command, pace.unanswered = 1, {1}
    assert pace.nap(10.32) == SHORT
    pace.last_command, pace.unanswered = 2, {2}
    assert pace.nap(10.33) == LONG


def test_a_command_that_is_never_answered_does_not_keep_it_awake():
    pace = busy()
    pace.last_command, pace.unanswered = 1, {1}
    assert [pace.nap(10.32) for _ in range(4)] == [SHORT] * 3 + [LONG]


def test_nothing_naps_while_targets_are_attaching():
    pace = busy()
    pace.stay_alert(10.4)
    pace.stay_alert(10.31)
    assert (pace.nap(10.35), pace.nap(10.45)) == (0, LONG)
