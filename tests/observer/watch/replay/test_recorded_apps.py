"""Every real app's cases, from its recording. `python -m bench.corpus --recorded` explains a change."""

import pytest

from bench.apps import SCORED_APPS
from bench.corpus import recordings
from bench.corpus.score import last_words, score, stray_failures

# Every other case gets the verdict that its app's storage shows, and every other no-write case gets none.
# A recording holds nothing that a page drew, so the live run settles many of these.
NOT_RIGHT = {
    "django-admin": {"bulk-delete-confirmation-page": "inconclusive", "delete-already-gone": "inconclusive"},
    "trac": {"wiki-edit-conflict": "inconclusive"},
    "dokuwiki": {"edit-conflict": "inconclusive"},
    "tiddlywiki": {
        "search-and-open": "landed",
        "server-disk-write-fails": "landed",
        "permission-denied": "inconclusive",
    },
    "nextjs": {"trpc-batch-one-of-two-fails": "inconclusive"},
    "wordpress": {"quick-edit-locked": "inconclusive"},
    "mediawiki": {"edit-conflict": "inconclusive", "spam-filter": "inconclusive"},
    "flask-admin": {"delete-already-gone": "inconclusive"},
    "adminer": {"sql-update": "inconclusive"},
    "oscar": {"quantity-over-stock": "unseen"},
    "gradio": {
        "login": "inconclusive",
        "search-then-idle": "landed",
        "resolve-already-deleted": "inconclusive",
    },
    "roundcube": {
        "flag-message-already-deleted": "landed",
        "create-folder": "inconclusive",
        "create-folder-duplicate": "inconclusive",
    },
    "changedetection": {"pause-watch": "unseen"},
    "ihatemoney": {"add-bill-without-payer": "unseen"},
    "prefect": {"add-variable-not-json": "unseen"},
    "streamlit": {
        "add-without-name": "unseen",
        "add": "unseen",
        "add-duplicate": "unseen",
        "restock": "unseen",
        "tick-for-sale": "unseen",
        "delete": "unseen",
        "restock-database-locked": "unseen",
    },
    "dash": {
        "add-duplicate": "inconclusive",
        "set-stock-negative": "inconclusive",
        "set-stock-row-gone": "inconclusive",
    },
    "marimo": {"run-cell": "landed", "save-server-stopped": "unseen"},
    "pgadmin": {"sql-insert-duplicate": "inconclusive", "edit-cell-duplicate": "inconclusive"},
}


@pytest.mark.parametrize("app", SCORED_APPS)
def test_each_case_keeps_its_verdict_and_no_good_write_is_accused(replay, app):
    replayed = replay(recordings.capture_path(app))
    cases, writes = recordings.read_cases(app), last_words(replayed.log)
    wrong = {one.case.case: one.verdict for one in score(cases, writes) if not one.right}
    assert wrong == NOT_RIGHT.get(app, {})
    assert stray_failures(cases, writes) == []
    assert "a bug in TrueFact" not in replayed.err
