import pytest

from truefact import validate_contract
from truefact_rules.checks.contracts.model import Contract, FileExists, Http, Result
from truefact_rules.checks.contracts.parse import parse_contract


def test_the_truecall_format_is_read():
    post = [
        {"check": "file_exists", "path": "{{args.path}}", "minSize": 1, "contains": "[settings]"},
        {
            "check": "http",
            "url": "https://a.test/{{result.id}}",
            "method": "GET",
            "jsonPath": "s",
            "equals": 1,
        },
        {"check": "result", "path": "error", "equals": None},
    ]
    assert parse_contract({"tool": "save", "post": post, "$schema": "x", "owner": "ops"}) == Contract(
        "save",
        (
            FileExists("{{args.path}}", 1, "[settings]"),
            Http("https://a.test/{{result.id}}", 0, "s", 1),
            Result("error", None, None),
        ),
        timeout_ms=2000,
    )


@pytest.mark.parametrize(
    ("post", "error"),
    [
        (None, "post is required"),
        ([], "post must not be an empty list"),
        (["x"], "post[0] must be an object"),
        ({"check": "dns"}, "post.check 'dns' is unknown"),
        ({"check": ["http"]}, "post.check ['http'] is unknown"),
        ({"check": "file_exists"}, "post.path is required"),
        ({"check": "file_exists", "path": "a", "min_size": 1}, "did you mean minSize?"),
        ({"check": "file_exists", "path": "a", "minSize": "1"}, "post.minSize must be a number"),
        ({"check": "http", "url": "file:///a"}, "post.url must be an http://"),
        ({"check": "http", "url": "http://a.test", "method": "POST"}, "post.method must be GET"),
        ({"check": "http", "url": "http://a.test", "equals": 1}, "post.equals needs a jsonPath"),
        ({"check": "shell", "cmd": "true", "exitCode": True}, "post.exitCode must be a whole number"),
        ({"check": "shell", "cmd": "true", "stdoutMatches": "("}, "valid regular expression"),
        ({"check": "shell", "cmd": "true", "stdoutMatches": "(?a)(?u)a"}, "valid regular expression"),
        ({"check": "schema", "shape": {"id": "integer"}}, "post.shape must be an object"),
        ({"verify": "ctx => true", "describe": "x"}, "post.verify must be a function"),
        ({"verify": bool}, "post.describe is required"),
    ],
)
def test_a_faulty_check_is_named(post, error):
    [found] = validate_contract({"tool": "save", "post": post})
    assert error in found


def test_every_fault_is_listed():
    assert validate_contract({"tool": "", "timeoutMs": 0, "timeout": 5}) == [
        "tool must be text that is not empty",
        "timeoutMs must be above 0, at most 86,400,000",
        "timeout is not a field; did you mean timeoutMs?",
        "post is required",
    ]
    assert validate_contract(None) == ["a contract must be an object with `tool` and `post`"]
