"""What a HAR tells of why a request was sent. It records no input, but has timings and stacks."""

import re

from truefact.watch.replay.har_chains import Chain
from truefact.watch.replay.har_format import Entry, Log, Stack, seconds_of
from truefact_rules.network.events import Trigger, Witness

_DRIVERS = re.compile(r"playwright|puppeteer|chrome-har|selenium|browsermob|browserup|cypress", re.IGNORECASE)
_HANDLES_INPUT = re.compile(
    r"(?:^|[._]|on|handle)(?:click|submit|key(?:up|down|press)|drop)(?:handler)?$|discrete(?:event|updates)",
    re.I,
)
_AFTER_LOAD_S = 0.005
_MAX_PARENTS = 8


class Causes:
    def __init__(self, log: Log, chains: list[Chain]) -> None:
        creator = log.creator.name or "" if log.creator else ""
        self.witness = Witness.ROBOT if _DRIVERS.search(creator) else Witness.PERSON
        self._loading: dict[str, tuple[float, float]] = {}
        documents: dict[str, list[Entry]] = {}
        for chain in chains:
            first = chain.hops[0]
            if chain.type == "Document" and first.request.headers.get("sec-fetch-dest") in (None, "document"):
                documents.setdefault(first.pageref or "", []).append(first)
        for page in log.pages or ():
            loads, on_load = documents.get(page.id or ""), page.timings.on_load if page.timings else None
            if not loads or not on_load or on_load < 0 or (started := seconds_of(page.started)) is None:
                continue
            # To Playwright a page is a tab, and its timings are those of its last document.
            began = loads[-1].began if self.witness is Witness.ROBOT else started
            self._loading[page.id or ""] = began, started + on_load / 1000 + _AFTER_LOAD_S

    def trigger_of(self, entry: Entry) -> Trigger:
        stack = entry.initiator.stack if entry.initiator and not isinstance(entry.initiator, str) else None
        if _is_from_handler(stack):
            return Trigger.HANDLER
        if stack and stack.call_frames and stack.call_frames[-1].url == "":
            return Trigger.DRIVER
        began, loaded = self._loading.get(entry.pageref or "", (0.0, 0.0))
        return Trigger.LOADING if began <= entry.began <= loaded else Trigger.UNKNOWN


def _is_from_handler(stack: Stack | None) -> bool:
    """Through promises, but not through a timer, which may be a poll that a click once began."""
    for _ in range(_MAX_PARENTS):
        if stack is None or stack.description in ("setInterval", "setTimeout"):
            break
        if any(_HANDLES_INPUT.search(frame.function_name or "") for frame in stack.call_frames or ()):
            return True
        stack = stack.parent
    return False
