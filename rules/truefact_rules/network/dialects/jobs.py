"""Following a 202 through the page's own polls."""

from collections.abc import Sequence

from truefact_rules.network.dialects.interface import Call
from truefact_rules.network.dialects.messages import message_in
from truefact_rules.network.http import Reply
from truefact_rules.network.payload import fold, folded, object_at, text_at
from truefact_rules.network.urls import resolve
from truefact_rules.verdict import Judgement, Reason

_URL_HEADERS = ("location", "operation-location", "azure-asyncoperation", "content-location")
_URL_KEYS = (
    *("statusurl", "statusuri", "pollurl", "pollingurl", "joburl", "taskurl", "monitorurl", "resulturl"),
    *("statusquerygeturi", "location", "poll", "status", "href", "url", "self", "monitor"),
)
_ID_KEYS = ("jobid", "taskid", "operationid", "jobuuid", "taskuid", "job", "task", "id", "uuid")
_WRAPPERS = ("job", "task", "operation", "data")
_STATE_KEYS = ("status", "state", "jobstatus", "taskstatus", "runtimestatus")
_FAILED = frozenset({"failed", "failure", "fail", "error", "errored", "rejected", "dead", "timedout"})
_STOPPED = frozenset({"canceled", "cancelled", "aborted", "revoked", "terminated"})
_DONE = frozenset({"succeeded", "success", "successful", "completed", "complete", "done", "finished"})


def job_urls(call: Call) -> Sequence[str]:
    """The absolute URLs that the reply offers for polling."""
    references = [call.reply.headers.get(name, "") for name in _URL_HEADERS]
    for layer in _layers(call.reply.json):
        for holder in (layer, folded(object_at(layer, "links"))):
            offered = (text_at(holder, key) or text_at(holder, key, "href") for key in _URL_KEYS)
            references += [url for url in offered if url.startswith(("/", "http://", "https://"))]
    return list(dict.fromkeys(resolve(call.request.url, url) for url in references if url))


def job_id(call: Call) -> str | None:
    """An id that a poll's URL would hold as a path segment or query value."""
    layers = _layers(call.reply.json)
    ids = (layer.get(key) for key in _ID_KEYS for layer in layers)
    return next((str(found) for found in ids if type(found) in (str, int) and found != ""), None)


def read_poll(reply: Reply) -> Judgement | None:
    """None while the job is pending. A poll that itself fails says nothing about the job."""
    if not reply.ok:
        return None
    # Innermost first: in {"status": "success", "data": {"status": "running"}} the outer is the poll's own.
    for job in _layers(reply.json):
        state = next((fold(text) for key in _STATE_KEYS if (text := text_at(job, key))), "")
        if state in _FAILED or state in _STOPPED or (job.get("done") is True and job.get("error")):
            return Judgement(Reason.JOB_FAILED, message=message_in(job) or message_in(job.get("result")))
        if state in _DONE or job.get("done") is True:
            return None if job.get("error") else Judgement(Reason.CONFIRMED, "its queued job finished")
        if state:
            return None
    return None


def _layers(body: object) -> list[dict[str, object]]:
    """The objects that may describe the job, innermost first."""
    top = folded(object_at(body))
    # An object with an id or a job's state of its own is the job, and what it wraps is the job's payload.
    is_job = "id" in top or fold(text_at(top, "status")) not in ("", "ok", "success", "accepted")
    wrapped = [] if is_job else [folded(object_at(top, key)) for key in _WRAPPERS]
    return [layer for layer in (*wrapped, top) if layer]
