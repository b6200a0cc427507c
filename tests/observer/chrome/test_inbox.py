import pytest

from truefact.chrome.inbox import Urgency


def event(name, request_id, more=""):
    return f'{{"method":"{name}","params":{{"requestId":"{request_id}"{more}}}}}'.encode()


def request(request_id, method, kind="Fetch"):
    return event(
        "Network.requestWillBeSent", request_id, f',"request":{{"method":"{method}"}},"type":"{kind}"'
    )


@pytest.mark.parametrize(
    "data",
    [
        request("7.2", "DELETE"),
        request("7.2", "GET", "Document"),
        event("Network.webSocketFrameSent", "7.2"),
        event("Target.attachedToTarget", ""),
        b'{"id":4,"result":{}}',
    ],
)
def test_only_reads_are_held(data):
    read = request("7.1", "GET") + event("Network.loadingFinished", "7.1")
    assert Urgency().can_wait(read) and not Urgency().can_wait(read + data)


def test_the_end_of_a_write_is_not_held():
    urgency = Urgency()
    urgency.can_wait(request("7.1", "GET") + request("7.2", "POST") + request("7.21", "GET"))
    held = [urgency.can_wait(event("Network.loadingFinished", each)) for each in ("7.1", "7.2", "7.21")]
    assert held == [True, False, True]
