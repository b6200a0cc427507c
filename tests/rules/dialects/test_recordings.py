"""The traffic of real frameworks, recorded by `python -m bench.dialects`, through the whole engine."""

import pytest

from bench.dialects import frameworks, recordings, score

CASES = {f"{suite}/{case.name}": case for suite in recordings.suites() for case in recordings.load(suite)}
GRAPHQL = ("apollo", "yoga", "graphql_ws")
# Where the wire does not tell. Every other case must get its truth.
INCONCLUSIVE = {
    *(f"{suite}/null-bubbles-up-after-saving" for suite in GRAPHQL),
    *(f"{suite}/union-error-by-another-name" for suite in GRAPHQL),
    *(f"{suite}/payload-errors-not-asked-for" for suite in GRAPHQL),
    "yoga/union-error-not-asked-for",
    "graphql_ws/union-error-not-asked-for",
    "json_rpc/notification-fails",
    "socket_io/save-duplicate",
    "socket_io/post-duplicate",
    "socket_io/polling-duplicate",
    "react_router/returns-only-a-message",
    "inertia/stale-assets",
    "mediawiki/edit-changes-nothing",
    "webdav/delete-folder-with-locked-file",
    "tus/abandoned",
    "s3/multipart-abandoned",
    "s3/multipart-aborted",
}


@pytest.mark.parametrize("name", CASES)
def test_a_recorded_case_gets_its_truth(name):
    case = CASES[name]
    if case.truth == "partly":
        verdicts = sorted(write.judgement.verdict.value for write in score.writes_of(case))
        assert verdicts in (["inconclusive"], ["did-not-land", "landed"])
    else:
        assert score.verdict_of(case) == ("inconclusive" if name in INCONCLUSIVE else case.truth)


@pytest.mark.parametrize("suite", frameworks.NEEDS)
def test_each_suite_has_both_good_and_failed_writes(suite):
    assert {case.truth for case in recordings.load(suite)} >= {"landed", "did-not-land"}


@pytest.mark.parametrize(
    "name", ["tus/in-chunks", "tus/deferred-length", "s3/multipart", "apollo/persisted-first-use"]
)
def test_several_requests_are_one_write(name):
    assert len(CASES[name].exchanges) > 1
    assert len(score.writes_of(CASES[name])) == 1


@pytest.mark.parametrize(
    ("name", "operation", "message"),
    [
        ("apollo/duplicate", "AddNote", "That title is taken"),
        ("graphql_ws/union-error", "addUnion", "That title is taken"),
        ("json_rpc/socket-duplicate", "notes.add", "That title is taken"),
        ("trpc/stream-superjson-duplicate", "add", "That title is taken"),
        ("connect/grpc-web-duplicate", "Notes/AddNote", "That title is taken"),
        ("soap/1.2-fault", "AddNote", "That title is taken"),
        ("sveltekit/failsWithMessage", "failsWithMessage", "That title is taken"),
        ("react_router/returns-errors", "returns-errors", "A title is required"),
        ("inertia/duplicate", None, "That title is taken"),
        ("socket_io/add-duplicate", "note:add", "Taken"),
    ],
)
def test_a_failure_has_its_operation_and_the_servers_message(name, operation, message):
    [write] = score.writes_of(CASES[name])
    assert (write.sent.operation, write.judgement.message) == (operation, message)
    assert message not in write.judgement.why
