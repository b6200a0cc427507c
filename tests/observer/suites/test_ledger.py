import json

import msgspec
import pytest

from truefact.log.recorder import Recorder
from truefact.log.records import GapRecord
from truefact.suites.judge import Request
from truefact.suites.ledger import Ledger
from truefact.suites.pytest_run import _parameters


def stored_id(item):
    """This very test's, as the judge would be told of it and store it."""
    line = json.dumps({"op": "begin", "test": item.nodeid, "parameters": _parameters(item)})
    request = msgspec.json.decode(line, type=Request)
    ledger = Ledger(Recorder(redact_fields=["nickname"]), keep_messages=None)
    ledger.begin_test(request.test, request.parameters, is_off=False)
    return ledger.append(GapRecord.of("suspended", "it slept")).test.partition("::")[2]


@pytest.mark.parametrize(("user", "password", "pin", "nickname"), [("ann", "hünter2", 4821, "stored")])
def test_secrets_are_never_stored(request, user, password, pin, nickname):
    assert stored_id(request.node) == "test_secrets_are_never_stored[ann-**********-****-******]"


@pytest.mark.parametrize(
    "account", [{"name": "ann", "password": "hunter2"}], ids=lambda a: ":".join(a.values())
)
def test_nor_within_a_parameter(request, account):
    assert stored_id(request.node) == "test_nor_within_a_parameter[ann:*******]"
