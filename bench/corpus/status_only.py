"""The baseline: every write is judged by the status that its redirects end on, and by nothing else."""

import json
import re
from collections.abc import Iterable

from bench.corpus.score import Write

_READS = {"GET", "HEAD", "OPTIONS"}
_TELLING = re.compile(rb'"Network\.(requestWillBeSent|responseReceived|loadingFailed)"')


def judge_by_status(lines: Iterable[bytes]) -> list[Write]:
    started, verdicts = {}, {}
    for line in (json.loads(each) for each in lines if _TELLING.search(each, 0, 80)):
        method, params = line["method"], line["params"]
        request_id = params.get("requestId")
        if method == "Network.requestWillBeSent" and params["request"]["method"] not in _READS:
            started.setdefault(request_id, params)
        elif method == "Network.responseReceived":
            verdicts[request_id] = "landed" if params["response"]["status"] < 400 else "did-not-land"
        elif method == "Network.loadingFailed" and not params.get("canceled"):
            verdicts.setdefault(request_id, "did-not-land")
    return [
        Write(
            sent["wallTime"],
            sent["request"]["method"],
            sent["request"]["url"],
            verdicts.get(id_, "inconclusive"),
        )
        for id_, sent in started.items()
    ]
