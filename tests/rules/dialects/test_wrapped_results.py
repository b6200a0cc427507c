"""Outcomes that lie inside a reply which its protocol calls a success, or which only looks like a failure."""

import json

import pytest

from tests.rules.dialects.test_rpc import frame, graphql, rpc
from tests.rules.dialects.wire import reply, request, verdict

XML = {"content-type": "text/xml"}
CONNECT = {"content-type": "application/connect+json"}
GRPC = {"content-type": "application/grpc-web+json"}
SAVE = graphql("mutation { save }")
UNARY = request("/notes.Notes/Add", {"title": "a"}, headers={"connect-protocol-version": "1"})
STREAM = request("/notes.Notes/Add", frame(0, b"{}"), headers=CONNECT)
BATCH = request("/$batch", {"requests": [{"id": "1", "method": "POST", "url": "/notes"}]})
POSTBACK = request("/Notes.aspx", form={"title": "a"}, headers={"x-microsoftajax": "Delta=true"})
SAVED = '<div class="alert alert-success">Note saved</div>'
REFUSED = '<div class="alert alert-danger">That title is taken</div>'


def broke(message, path=("save",), **extensions):
    return reply({"data": None, "errors": [{"message": message, "path": path, "extensions": extensions}]})


def persisted(name):
    return request("/graphql", {"operationName": name, "extensions": {"persistedQuery": {"version": 1}}})


def streamed(message, flags=0):
    return reply(frame(flags, json.dumps(message).encode()) + frame(2, b"{}"), headers=CONNECT)


def envelope(content):
    return f'<s:Envelope xmlns:s="urn:s"><s:Body>{content}</s:Body></s:Envelope>'


def soap(content, expected):
    return request("/ws", envelope("<Add/>"), headers=XML), reply(envelope(f"<R>{content}</R>")), expected


def faces(content, expected, **fields):
    form = {"jakarta.faces.source": "f:go", "f:title": "a", **fields}
    sent = request("/notes.xhtml", form=form, headers={"faces-request": "partial/ajax"})
    return sent, reply(f"<partial-response>{content}</partial-response>", headers=XML), expected


def update(markup):
    return f'<changes><update id="f"><![CDATA[{markup}]]></update></changes>'


def delta(*entries):
    return reply("".join(f"{len(text.encode('utf-16-le')) // 2}|{head}|{text}|" for head, text in entries))


def inner(status, body=None):
    return reply({"responses": [{"id": "1", "status": status, "body": body}]})


def locked(method, href, expected):
    member = f"<href>{href}</href><status>HTTP/1.1 423 Locked</status>"
    body = f"<multistatus><response>{member}</response></multistatus>"
    return request("/dav/my%20notes/", method=method), reply(body, 207), expected


def deletion(listed, expected):
    sent = request("/bucket?delete", "<Delete><Quiet>true</Quiet><Object></Object><Object></Object></Delete>")
    return sent, reply(f"<DeleteResult>{listed}</DeleteResult>"), expected


def odoo(method, result, expected, **kwargs):
    sent = request("/web/dataset/call_kw", rpc("call", 1, {"model": "m", "method": method, "kwargs": kwargs}))
    return sent, reply({"jsonrpc": "2.0", "id": 1, "result": result}), expected


INVALID = '<changes><extension ln="primefaces" type="args">{"validationFailed":true}</extension></changes>'
CASES = {
    "graphql-java null": (SAVE, broke("x", classification="NullValueInNonNullableField"), "inconclusive"),
    "gqlgen null": (SAVE, broke("must not be null"), "inconclusive"),
    "graphql-php null": (
        SAVE,
        broke("Internal", debugMessage="Cannot return null for non-nullable"),
        "inconclusive",
    ),
    "graphql enum result": (SAVE, broke('Enum "State" cannot represent value: 3'), "inconclusive"),
    "graphql union result": (SAVE, broke('Abstract type "R" must resolve to an Object type'), "inconclusive"),
    "graphql bad argument": (SAVE, broke("Int cannot represent non-integer value: 1.5", ()), "did-not-land"),
    "graphql resolver throws": (SAVE, broke("Title must not be null"), "did-not-land"),
    "persisted query": (persisted("NotesQuery"), reply({"data": {"__typename": "Query"}}), "read"),
    "persisted query fails": (persisted("NotesQuery"), broke("No", ["notes"]), "inconclusive"),
    "persisted write with a reading name": (
        persisted("ListNote"),
        broke("No", ["noteCreate"]),
        "did-not-land",
    ),
    "connect call done": (UNARY, reply({}), "landed"),
    "connect call refuses": (UNARY, reply({"error": "Taken"}), "did-not-land"),
    "connect call runs late": (UNARY, reply({"code": "deadline_exceeded"}, 504), "inconclusive"),
    "connect stream done": (STREAM, streamed({"id": "7"}), "landed"),
    "connect stream refuses": (STREAM, streamed({"success": False}), "did-not-land"),
    "connect stream is compressed": (STREAM, streamed("x", 1), "inconclusive"),
    "grpc-web refuses": (
        request("/notes.Notes/Add", headers=GRPC),
        reply(frame(0, b'{"ok":false}') + frame(0x80, b"grpc-status: 0"), headers=GRPC),
        "did-not-land",
    ),
    "soap class success": soap('<M ResponseClass="Success"/>', "landed"),
    "soap class error": soap('<Ms><M ResponseClass="Error"/></Ms>', "did-not-land"),
    "soap classes differ": soap('<M ResponseClass="Error"/><M ResponseClass="Success"/>', "inconclusive"),
    "soap ack": soap("<Ack>Failure</Ack><Build>1</Build>", "did-not-land"),
    "soap results differ": soap(
        "<result><success>false</success></result><result><success>true</success></result>", "inconclusive"
    ),
    "soap JSON string": soap('<AddResult>{"success":false}</AddResult>', "did-not-land"),
    "soap XML string": soap("<return>&lt;r>&lt;error>Taken&lt;/error>&lt;/r></return>", "did-not-land"),
    "faces saved": faces(update(SAVED), "landed"),
    "faces shows an error": faces(update(REFUSED), "inconclusive"),
    "faces only redraws": faces(update("<p>Notes</p>"), "inconclusive"),
    "faces growls": faces(
        update("""<script>x({msgs:[{summary:"No",severity:'error'}]})</script>"""), "did-not-land"
    ),
    "faces growls with braces": faces(
        update("""{summary:"No",detail:"{}",severity:'error'}"""), "did-not-land"
    ),
    "faces growls both ways": faces(
        update("""{summary:"Could not save",detail:"",severity:'info'},{summary:"Saved",severity:'info'}"""),
        "inconclusive",
    ),
    "faces is invalid": faces(INVALID, "did-not-land"),
    "faces checks a field": faces(INVALID, "inconclusive", **{"jakarta.faces.behavior.event": "blur"}),
    "faces throws": faces("<error><error-name>ViewExpiredException</error-name></error>", "did-not-land"),
    "faces redirects": faces('<redirect url="/notes/7.xhtml"/>', "landed"),
    "faces bounces": faces('<redirect url="/login.xhtml"/>', "did-not-land"),
    "faces turns a page": faces(update(""), "read", **{"f:go_pagination": "true"}),
    "panel saved": (POSTBACK, delta(("updatePanel|p", SAVED)), "landed"),
    "panel shows an error": (POSTBACK, delta(("updatePanel|p", REFUSED)), "inconclusive"),
    "panel quotes an entry": (POSTBACK, delta(("updatePanel|p", f"{SAVED}|2|error|500|No|")), "landed"),
    "panel throws after an emoji": (
        POSTBACK,
        delta(("pageTitle|", "🙂"), ("error|500", "No")),
        "did-not-land",
    ),
    "panel bounces": (POSTBACK, delta(("pageRedirect|", "%2fLogin.aspx")), "did-not-land"),
    "panel redirects": (POSTBACK, delta(("pageRedirect|", "%2fDone.aspx")), "landed"),
    "batch item made": (BATCH, inner(201, {"id": 1, "status": "failed"}), "landed"),
    "batch item queued": (BATCH, inner(202), "inconclusive"),
    "batch item refuses": (BATCH, inner(200, {"success": False}), "did-not-land"),
    "webdav member locked": locked("MOVE", "/dav/my%20notes/a.txt", "inconclusive"),
    "s3 quietly deletes all": deletion("", "landed"),
    "s3 quietly deletes some": deletion("<Error/>", "inconclusive"),
    "odoo imports": odoo("load", {"ids": [7], "messages": [{"type": "warning"}]}, "landed"),
    "odoo import fails": odoo("load", {"ids": False, "messages": [{"type": "error"}]}, "did-not-land"),
    "odoo tests an import": odoo("execute_import", {"ids": [7], "messages": []}, "read", dryrun=True),
    "odoo asks first": odoo(
        "button_validate", {"type": "ir.actions.act_window", "target": "new"}, "inconclusive"
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_outcome_inside_the_reply_decides(name):
    sent, answer, expected = CASES[name]
    assert verdict(sent, answer) == expected
