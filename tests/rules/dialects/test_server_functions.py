"""Functions that a framework runs on the server and answers with 200, whatever became of them."""

import json

import pytest

from tests.rules.dialects.wire import intent, judgement, reply, request, verdict


def flattened(value, *, keys_are_indexes=False):
    table = []

    def place(item):
        at = len(table)
        table.append(item)
        if isinstance(item, list):
            table[at] = [place(each) for each in item]
        elif isinstance(item, dict):
            table[at] = {
                f"_{place(key)}" if keys_are_indexes else key: place(each) for key, each in item.items()
            }
        return at

    place(value)
    return json.dumps(table)


def remote_form(**options):
    head = flattened([{"title": "a"}, options]).encode()
    body = b"\0" + len(head).to_bytes(4, "little") + b"\0\0" + head
    return request(
        "/_app/remote/h4sh/addNote", body, headers={"content-type": "application/x-sveltekit-formdata"}
    )


def remote(value, key="_"):
    return reply({"type": "result", "data": flattened({key: value})})


def seroval(value):
    if isinstance(value, dict):
        return {"t": 10, "p": {"k": list(value), "v": [seroval(each) for each in value.values()]}}
    if value is None or isinstance(value, bool):
        return {"t": 2, "s": {None: 1, True: 2, False: 3}[value]}
    if isinstance(value, Exception):
        return {"t": 25, "c": "$TSR/Error", "s": {"message": seroval(str(value))}}
    return {"t": int(isinstance(value, str)), "s": value}


def framed(*records):
    payloads = [json.dumps(record).encode() for record in records]
    body = b"".join(bytes(5) + len(payload).to_bytes(4) + payload for payload in payloads)
    return reply(body, headers={"content-type": "application/x-tss-framed; v=1"})


def routed(data):
    return reply(flattened({"data": data}, keys_are_indexes=True) + "\n")


def superform(message):
    return routed({"form": {"id": "f1", "valid": True, "posted": True, "errors": {}, "message": message}})


def flight(result, revalidated="", **headers):
    return reply(
        f'0:{{"a":"$@1"}}\n1:{json.dumps(result)}\n', headers={"x-action-revalidated": revalidated, **headers}
    )


def component(errors=(), **more):
    return {"components": [{"snapshot": json.dumps({"memo": {"errors": errors}}), **more}]}


def trpc_stream(*chunks):
    opening = [
        {"0": [[0], [None, 0, 0]]},
        [0, 0, [[{"result": 0}], ["result", 0, 1]]],
        [1, 0, [[{"data": 0}], ["data", 1, 2]]],
    ]
    return reply("".join(json.dumps(line) + "\n" for line in [*opening, *chunks]))


COMMAND = request("/_app/remote/h4sh/loadFunds", {"payload": "WzFd", "refreshes": []})
FUNCTION = request("/_serverFn/77ab01", {"t": seroval({"data": "a"})}, headers={"x-tsr-serverfn": "true"})
ROUTE = request("/notes.data", form={"title": "a"})
ACTION = request("/notes", [{"title": "a"}], headers={"next-action": "40ab"})
TYPED = request("/livewire/update", component(updates={"title": "a"}, calls=[]))
IMPORT = request("/api/trpc/notes.import?batch=1", {"0": {}})
REFUSED_FORM = {"status": "error", "initialValue": {"title": "a"}, "error": {"title": ["Taken"]}}
COOKIE = {"set-cookie": "session=1"}

CASES = {
    "remote form saved": (remote_form(), remote({"submission": True, "result": {"id": 7}}), "landed"),
    "remote form returns nothing": (remote_form(), remote({"submission": True}), "landed"),
    "remote form has issues": (remote_form(), remote({"issues": [{"message": "Taken"}]}), "did-not-land"),
    "remote form refuses": (remote_form(), remote({"result": {"success": False}}), "did-not-land"),
    "remote form redirects": (remote_form(), remote("/notes/7", "redirect"), "landed"),
    "remote form only validates": (remote_form(validate_only=True), remote([]), "read"),
    "remote form is answered as a validation": (remote_form(), remote([{"message": "Short"}]), "read"),
    "remote command done": (COMMAND, remote(7), "landed"),
    "remote command refuses": (COMMAND, remote({"ok": False}), "did-not-land"),
    "remote command bounces": (COMMAND, remote("/login", "redirect"), "did-not-land"),
    "remote command throws": (COMMAND, reply({"type": "error", "error": {"status": 403}}), "did-not-land"),
    "remote command, earlier format": (
        COMMAND,
        reply({"type": "result", "result": flattened({"ok": False})}),
        "did-not-land",
    ),
    "remote queries": (request("/_app/remote/h4sh/notes", {"payloads": ["WzFd"]}), remote([]), "read"),
    "tanstack saved": (FUNCTION, reply(seroval({"result": {"id": 7}, "error": None})), "landed"),
    "tanstack throws": (
        FUNCTION,
        reply(seroval({"result": None, "error": Exception("Taken")})),
        "did-not-land",
    ),
    "tanstack refuses": (FUNCTION, reply(seroval({"result": {"success": False}})), "did-not-land"),
    "tanstack redirects": (FUNCTION, reply({"href": "/notes", "isSerializedRedirect": True}), "landed"),
    "tanstack bounces": (FUNCTION, reply({"href": "/login", "isSerializedRedirect": True}), "did-not-land"),
    "tanstack finds nothing": (FUNCTION, reply({"isNotFound": True}), "did-not-land"),
    "tanstack, plain JSON": (FUNCTION, reply({"result": 7, "error": {"$undefined": 0}}), "landed"),
    "tanstack, framed": (FUNCTION, framed(seroval({"result": 7})), "landed"),
    "tanstack stream breaks": (FUNCTION, framed(seroval({"result": 7}), {"t": 33}), "inconclusive"),
    "conform refuses under a key": (ROUTE, routed({"submission": REFUSED_FORM, "count": 2}), "did-not-land"),
    "conform accepts": (ROUTE, routed({"result": {"status": "success", "initialValue": {}}}), "landed"),
    "conform resets": (ACTION, flight({"initialValue": None}), "landed"),
    "conform adds a row": (ROUTE, routed({"intent": {"type": "insert"}, "initialValue": {}}), "read"),
    "conform reports": (
        ROUTE,
        routed({"result": {"submission": {"payload": {}, "fields": []}, "error": {"formErrors": ["No"]}}}),
        "did-not-land",
    ),
    "conform accepts, and the action fails": (
        ROUTE,
        routed({"result": {"status": "success", "initialValue": {}}, "error": "Disk full"}),
        "did-not-land",
    ),
    "conform refuses in next": (ACTION, flight({"state": REFUSED_FORM}, "1"), "did-not-land"),
    "superforms hands back a new form": (
        ROUTE,
        routed({"form": {"id": "f1", "valid": False, "posted": False, "errors": {}}, "ok": True}),
        "landed",
    ),
    "superforms message is an error": (ROUTE, superform({"type": "error", "text": "Taken"}), "did-not-land"),
    "superforms message speaks of failure": (ROUTE, superform("Could not save the note"), "did-not-land"),
    "superforms message is a success": (ROUTE, superform({"type": "success", "text": "Saved"}), "landed"),
    "next sets only a cookie": (ACTION, flight("$undefined", "[[],0,1]"), "inconclusive"),
    "next 16 may set only a cookie": (ACTION, flight("$undefined", "1", **COOKIE), "inconclusive"),
    "next 16 refreshes": (ACTION, flight("$undefined", "2", **COOKIE), "landed"),
    "next revalidates and refuses": (ACTION, flight({"message": "Failed to add"}, "1"), "did-not-land"),
    "next revalidates and agrees": (ACTION, flight({"message": "Note saved"}, "1"), "landed"),
    "livewire redraws": (TYPED, reply(component(effects={"html": "<p>"})), "read"),
    "livewire hook refuses": (TYPED, reply(component({"title": ["Taken"]})), "inconclusive"),
    "livewire hook tells others": (TYPED, reply(component(effects={"dispatches": [{}]})), "inconclusive"),
    "trpc generator ends": (IMPORT, trpc_stream([2, 1, [[1]]], [2, 0, [[]]]), "landed"),
    "trpc generator throws at once": (IMPORT, trpc_stream([2, 2, {"message": "No"}]), "did-not-land"),
    "trpc generator throws later": (IMPORT, trpc_stream([2, 1, [[1]]], [2, 2, {}]), "inconclusive"),
    "trpc generator is cut off": (IMPORT, trpc_stream([2, 1, [[1]]]), "inconclusive"),
    "trpc generator yields a refusal": (
        IMPORT,
        trpc_stream([2, 1, [[{"ok": False}]]], [2, 0, [[]]]),
        "did-not-land",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_function_goes_by_what_it_returned(name):
    sent, answer, expected = CASES[name]
    assert verdict(sent, answer) == expected


@pytest.mark.parametrize("name", ["remote form has issues", "tanstack throws", "conform refuses under a key"])
def test_a_refusal_has_the_servers_message(name):
    assert judgement(*CASES[name][:2]).message == "Taken"


@pytest.mark.parametrize(
    "sent",
    [
        COMMAND,
        request("/api/trpc/wallet.loadFunds", {}),
        request("/graphql", {"query": "mutation { loadFunds }"}),
        request("/web/dataset/call_kw", {"jsonrpc": "2.0", "method": "call", "params": {"method": "load"}}),
    ],
)
def test_what_the_protocol_calls_a_write_is_one_whatever_its_name(sent):
    assert (intent(sent).is_write, intent(sent).excluded) == (True, None)
