"""python -m bench.readers_speed [WORD]: the CPU time to judge a reply of each kind, at 20 KB and at 200 KB.

With a word, such as `form`, only the kinds that have it in their names.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from truefact.watch.replay.formats import read_captures
from truefact.watch.replay.player import Player
from truefact_rules.traffic.outputs import Write
from truefact_rules.traffic.settings import Settings

SITE = "https://shop.example"
FORM, JSON = "application/x-www-form-urlencoded", "application/json"
FIELD = "<div><input name=f{0}><div class=invalid-feedback>Field {0} is needed</div></div>"
REFUSED = '<div><input name=f{0} id=f{0}><p class="error is-new" id=f{0}-error>Field {0} is needed</p></div>'
ROW = '{{"id":{0},"name":"Item {0}","status":"open"}},'
# What is sent and its type; then the reply's type, its start, the part that repeats, and its end.
KINDS = {
    "A form with feedback boxes": ("f0=a", FORM, "text/html", "<form method=post>", FIELD, "</form>"),
    "A form that is refused in every field": (
        "f0=a",
        FORM,
        "text/html",
        "<form method=post>",
        REFUSED,
        "</form>",
    ),
    "A page of text": ("f0=a", FORM, "text/html", "<main>", "<p>Note {0} is on the list</p>", "</main>"),
    "JSON": ('{"a":1}', JSON, JSON, '{"items":[', ROW, "{}]}"),
    "GraphQL": ('{"query":"mutation{save{id}}"}', JSON, JSON, '{"data":{"save":[', ROW, "{}]}}"),
    "XML": ('{"a":1}', JSON, "text/xml", "<items>", "<item id='{0}'>Item {0}</item>", "</items>"),
    "An event stream": ('{"a":1}', JSON, "text/event-stream", "", 'data: {{"text":"word {0}"}}\n\n', ""),
    "A script": ('{"a":1}', JSON, "text/javascript", "", '$("#row{0}").html("Item {0}");', ""),
}


def entry(method, sent, sent_type, reply, reply_type, second):
    request = {
        "method": method,
        "url": f"{SITE}/save",
        "headers": [{"name": "Referer", "value": f"{SITE}/save"}],
    }
    request["headers"] += [{"name": "Content-Type", "value": sent_type}]
    return {
        "startedDateTime": f"2026-01-01T00:00:{second:02}Z",
        "time": 10,
        "_resourceType": "document" if sent_type == FORM else "fetch",
        "request": request | ({"postData": {"mimeType": sent_type, "text": sent}} if sent else {}),
        "response": {
            "status": 200,
            "headers": [{"name": "Content-Type", "value": reply_type}],
            "content": {"mimeType": reply_type, "text": reply},
        },
    }


def millis(kind, size, folder):
    sent, sent_type, reply_type, start, part, end = kind
    reply = start + "".join(map(part.format, range(size // len(part.format(100))))) + end
    shown = "<p>Shop"
    if reply_type == "text/html":  # No two are the same, so none has been parsed before.
        shown = reply.replace(" is-new", " hidden") + f"<!-- {time.time()} -->"
        reply += f"<!-- {time.time()}. -->"
    entries = [
        entry("GET", "", FORM, shown, "text/html", 0),
        entry("POST", sent, sent_type, reply, reply_type, 30),
    ]
    (path := Path(folder, "capture.har")).write_text(json.dumps({"log": {"entries": entries}}))
    player, began = Player(next(read_captures(str(path))), Settings()), time.process_time()
    player.play()
    assert any(isinstance(each, Write) for each in player.findings), player.findings
    return (time.process_time() - began) * 1000


if __name__ == "__main__":
    print("| Reply | 20 KB | 200 KB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, kind in KINDS.items():
            if " ".join(sys.argv[1:]) not in name:
                continue
            millis(kind, 2000, scratch)  # To load what it needs.
            usual, tenfold = (
                median(millis(kind, size, scratch) for _ in range(3)) for size in (20_000, 200_000)
            )
            print(f"| {name} | {usual:.0f} ms | {tenfold:.0f} ms |")
