"""Every real app's cases, from its recording. `python -m bench.accuracy --recorded` explains a change."""

import pytest

from bench.accuracy import recordings
from bench.accuracy.score import last_words, score, stray_failures
from bench.apps import APPS

# Every other case gets the verdict that its app's storage shows, and every other no-write case gets none.
NOT_RIGHT = {
    "django-admin": {"bulk-delete-confirmation-page": "inconclusive", "delete-already-gone": "inconclusive"},
    "trac": {"wiki-edit-conflict": "inconclusive"},
    "dokuwiki": {"edit-conflict": "inconclusive"},
    "tiddlywiki": {
        "search-and-open": "landed",
        "server-disk-write-fails": "landed",
        "permission-denied": "inconclusive",
    },
    "nextjs": {"login-wrong-password": "inconclusive", "trpc-batch-one-of-two-fails": "inconclusive"},
    "wordpress": {"quick-edit-locked": "inconclusive"},
    "mediawiki": {
        "edit-conflict": "inconclusive",
        "spam-filter": "inconclusive",
    },
    "flask-admin": {"delete-already-gone": "inconclusive"},
    "adminer": {"sql-select": "inconclusive", "sql-update": "inconclusive"},
}


@pytest.mark.parametrize("app", APPS)
def test_each_case_keeps_its_verdict_and_no_good_write_is_accused(replay, app):
    replayed = replay(recordings.capture_path(app))
    cases, writes = recordings.read_cases(app), last_words(replayed.log)
    assert {one.case.case: one.verdict for one in score(cases, writes) if not one.right} == NOT_RIGHT.get(
        app, {}
    )
    assert stray_failures(cases, writes) == []
    assert "a bug in TrueFact" not in replayed.err
