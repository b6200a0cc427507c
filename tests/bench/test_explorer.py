"""The explorer's truth, on made-up actions and on a small real app, and the planted bugs, on real SQLite."""

import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl

import pytest

from bench.corpus.explorer.screen import shape
from bench.corpus.explorer.storage import (
    Column,
    columns_with,
    contents,
    refusals,
    sql,
    stored_under,
    triggers,
)
from bench.corpus.explorer.tokens import tokens_in
from bench.corpus.explorer.traffic import Sent, Window
from bench.corpus.explorer.truth import Action, cases_of, truth_of
from bench.corpus.explorer.user import Place, User
from bench.corpus.explorer.walk import Walk
from bench.corpus.planted import is_hidden, trigger

A, B, C = "zqxaaaaaa", "zqxbbbbbb", "zqxcccccc"
_clock = count()


def act(value, before, after, kind="save", sent=None, new=True, field="name", **more):
    t0 = next(_clock)
    sent = [Sent("POST", "http://app/items/7", f"name={value}", ended=1)] if sent is None else sent
    tokens = frozenset(tokens_in(value) if new else ())
    stores = contents(before.encode()), contents(after.encode())
    window = Window(t0, t0 + 0.5, sent)
    return Action(kind, "http://app/", window, *stores, "form", entered={field: value}, tokens=tokens, **more)


def truths(*actions):
    return [truth_of(action, list(actions))[0] for action in actions]


def test_a_missing_token_is_a_failure_only_on_a_form_that_stores_before_or_after():
    assert truths(act(A, "", "")) == ["unclear"]
    assert truths(act(A, "", ""), act(B, "", B.upper())) == ["did-not-land", "landed"]


def test_a_token_that_arrives_late_or_before_the_press_is_unclear():
    assert truths(act(A, "", ""), act(B, A, A + B)) == ["unclear", "landed"]
    assert truths(act(A, "", A), act(B, A + B, A + B)) == ["landed", "unclear"]


def test_a_token_in_a_field_that_is_never_stored_proves_nothing():
    assert truths(act(A, "", A), act(B, A, A, field="captcha"))[1] == "unclear"


def test_a_press_that_sent_nothing_fails_only_if_it_was_refused():
    good = act(A, "", A)
    assert truths(good, act(B, A, A, sent=[]))[1] == "unclear"
    assert truths(good, act(B, A, A, sent=[], browser_refused=True))[1] == "did-not-land"


def test_a_repeated_value_fails_on_a_form_that_adds_but_not_on_one_that_overwrites():
    adding = act(A, "", A), act(B, A, A + B), act(B, A + B, A + B, new=False, variant="repeated")
    overwriting = act(A, "", A), act(B, A, B), act(B, B, B, new=False, variant="repeated")
    assert (truths(*adding)[2], truths(*overwriting)[2]) == ("did-not-land", "unclear")


def test_a_delete_lands_when_its_token_leaves_and_fails_only_on_an_untouched_store():
    gone, kept, marked = (act(A, A, after, "delete") for after in ("", A, f"{A} deleted"))
    assert truths(gone, kept, marked) == ["landed", "did-not-land", "unclear"]


def test_reading_is_no_write_only_while_the_store_stays_the_same():
    assert truths(act("", "x", "x", "search"), act("", "x", "y", "load")) == ["no-write", "unclear"]


def test_a_case_names_the_request_that_carried_its_token():
    sent = [Sent("POST", "http://app/ping", ended=1), Sent("PUT", "http://app/items/7?v=2", A, ended=1)]
    [case], _ = cases_of("app", [act(A, "", A, sent=sent)])
    assert (case.method, case.url_contains, case.endpoint) == ("PUT", "/items/7", "PUT /items/*")


def test_pages_of_different_records_have_one_shape():
    assert shape(f"http://app/{A}/issues/7?do=edit&id=3") == "/*/issues/*?do=edit&id="


@pytest.fixture
def db(tmp_path):
    file = tmp_path / "db"
    for table in "catalogue (name unique)", "admin_log (name)", "planted_log (fired)":
        sql(file, f"create table {table}")
    return file


def test_logs_and_sessions_are_not_content(db):
    sql(db, f"insert into catalogue values ('{A}')")
    sql(db, f"insert into admin_log values ('{B}')")
    db.with_name("sessions.json").write_text(C)
    assert contents(stored_under(db.parent)).tokens == {A: 1}
    assert columns_with(db.parent, A) == [Column(db, "catalogue", "name")]


def test_the_store_refuses_only_for_a_while(db):
    with triggers(refusals([Column(db, "catalogue", "name")])), pytest.raises(sqlite3.IntegrityError):
        sql(db, "insert into catalogue values (1)")
    assert sql(db, "insert into catalogue values (2) returning name") == [(2,)]


@pytest.mark.parametrize(
    ("bug", "statement", "left"),
    [
        ("put-back", f"update catalogue set name = '{B}'", [A]),
        ("cut", f"insert into catalogue values ('{B}{C}')", [A, f"{B}zqxc"]),
        ("removed", f"insert into catalogue values ('{B}')", [A]),
        ("delete-ignored", "delete from catalogue", [A]),
    ],
)
def test_a_planted_bug_loses_the_write_without_an_error(db, bug, statement, left):
    sql(db, f"insert into catalogue values ('{A}')")
    with triggers([(db, trigger(bug, Column(db, "catalogue", "name")))]):
        sql(db, statement)
    assert [name for (name,) in sql(db, "select name from catalogue")] == left
    assert sql(db, "select * from planted_log") == [(1,)]


def test_a_loss_is_hidden_unless_a_later_reply_shows_it():
    body = {"method": "Network.getResponseBody", "params": {}, "result": {"body": A, "base64Encoded": False}}
    missing = {"method": "Network.responseReceived", "params": {"type": "Fetch", "response": {"status": 404}}}
    assert [is_hidden(A, 5, 8, [body | {"t": t}]) for t in (4, 6, 9)] == [True, False, False]
    assert [is_hidden("", 5, 8, [missing | {"t": t}]) for t in (4, 6, 9)] == [True, False, True]


@pytest.fixture
def shop(db):
    """It answers every write with 200, so that only the store can tell."""

    class Shop(BaseHTTPRequestHandler):
        def do_GET(self):
            rows = "".join(
                f"<li>{name} <button onclick=\"send('drop={name}')\">Delete</button>"
                for (name,) in sql(db, "select name from catalogue")
            )
            self.reply(f"""<ul>{rows}</ul><button onclick="box.showModal()">New item</button>
                <dialog id=box><input id=item>
                <button onclick="send('add=' + item.value)">Save</button></dialog>
                <script>const send = (body) =>
                    fetch('/', {{method: 'POST', body}}).then(() => location.reload())
                </script>""")

        def do_POST(self):
            [(action, name)] = parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode())
            add, drop = "insert or ignore into catalogue values (?)", "delete from catalogue where name = ?"
            with closing(sqlite3.connect(db)) as store, store:
                store.execute(add if action == "add" else drop, [name])
            self.reply("ok")

        def reply(self, text):
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()
            self.wfile.write(text.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_it_finds_a_dialog_with_no_form_tag_and_labels_what_it_does_there(context, shop, db):
    user = User(context.new_page(), shop, lambda: stored_under(db.parent), seed="shop")
    walk = Walk(user, db.parent, [Place(f"{shop}/")])
    while walk.can_visit():
        walk.visit()
    [storing] = walk.storing
    done = walk.create(storing), walk.create(storing, "repeated"), walk.delete(storing)
    assert [truth_of(action, user.actions)[0] for action in done] == ["landed", "did-not-land", "landed"]
    assert len(sql(db, "select * from catalogue")) == 1
