"""A save that the server acknowledged, against what the app's own later reads show of it."""

import json

import pytest

from tests.support.traffic import PAGE, SITE, Traffic
from truefact_rules.kept.values import Comparison, compare
from truefact_rules.traffic import events, outputs
from truefact_rules.web.notices import Look

OLD, NEW = "Autumn catalogue", "Winter catalogue, second edition"


@pytest.mark.parametrize(
    ("sent", "got", "old", "wanted"),
    [
        ("  Fish & Chips ", "fish-chips", None, Comparison.SAME),
        ("Fish & Chips", "<p>Fish &amp; Chips</p>", None, Comparison.SAME),
        ("Crème brûlée", "creme-brulee", None, Comparison.SAME),
        ("first line\nsecond line", "first line", None, None),
        ("A long description", "A long…", None, None),
        ("open sesame", "$2b$12$abcdefghijklmnopqrstuv", None, None),
        ("zebra, alpha, zebra", "alpha, zebra", None, None),
        ("0042", "42", "7", None),
        ("1.5", "90", "60", None),
        ("12.504", "12.50", "12.50", None),
        ("2026-03-01", "01/03/2026", None, None),
        (NEW, OLD, OLD, Comparison.OLD),
        ("", OLD, OLD, Comparison.OLD),
        ("", "made-by-the-server", None, None),
        ("30", "12", "12", Comparison.OLD),
        (NEW, "Winter cat", OLD, Comparison.CUT),
        (NEW, "", None, Comparison.EMPTY),
        ("2026-03-01", "2026-02-28", None, Comparison.MOVED),
        ("12,50", "1250.00", None, Comparison.RESIZED),
    ],
)
def test_only_a_difference_that_tidying_does_not_make_counts(sent, got, old, wanted):
    assert compare(sent, got, old) is wanted


class App(Traffic):
    def fields_hold(self, **values):
        self.feed(events.PageLooked("tab", self.now, Look(url=PAGE.page_url, values=tuple(values.items()))))

    def read(self, path, body, status=200, *, began=None, **options):
        self.wait(0.1)
        request_id = f"read{next(self._ids)}"
        self._bodies[request_id] = json.dumps(body).encode()
        began = began or self.now - 0.01
        kind = {"media_type": "application/json", "status": status, "began": began, **options}
        self.feed(events.Fetched(request_id, self.now, SITE + path, PAGE, **kind))

    def save_form(self, page, served, fields, to, after):
        url = SITE + page
        source = events.Source(tab="tab", frame="tab", target="tab", page_url=url, frame_url=url)
        self.visit(page, served)
        headers = {"content-type": "application/x-www-form-urlencoded"}
        saving = self.begin(page, fields, headers=headers, kind="Document", source=source)
        self.redirect(saving, 303, to)
        self.answer(saving, 200, after, media_type="text/html")

    def edit(self, says=b"", title=NEW):
        self.fields_hold(title=OLD)
        self.fields_hold(title=title)
        self.post("/api/books/7", body={"title": title}, method="PATCH", says=says)
        return self


@pytest.mark.parametrize(
    ("path", "body", "wanted"),
    [
        ("/api/books/7", {"id": 7, "title": NEW.lower()}, "kept"),
        ("/api/books", {"results": [{"id": 7, "title": NEW}]}, "kept"),
        ("/api/books/7", {"id": 7, "title": OLD}, "not-kept"),
        ("/api/books", [{"id": 7, "title": OLD}], "maybe-not-kept"),
        ("/api/books/7", {"data": {"id": "7", "attributes": {"title": NEW[:9]}}}, "maybe-not-kept"),
        ("/api/books", [{"id": 8, "title": OLD}], "accepted"),
        ("/api/books", [], "accepted"),
        ("/api/shelves", [{"id": 7, "title": "Top shelf"}], "accepted"),
    ],
)
def test_what_a_later_json_read_does_to_an_edit(path, body, wanted):
    (app := App().edit()).read(path, body)
    assert app.reasons() == [wanted]


def test_a_record_names_the_field_and_the_read_and_never_a_value():
    (app := App().edit()).read("/api/books/7", {"id": 7, "title": OLD})
    (write,) = app.end()
    assert write.judgement.detail == "`title` came back with its old value, in the read of /api/books/7"


@pytest.mark.parametrize(("title", "wanted"), [(NEW, "accepted"), (OLD, "maybe-not-kept")])
def test_the_writes_own_reply_confirms_nothing_and_may_be_the_record_from_before(title, wanted):
    assert App().edit({"id": 7, "title": title}).reasons() == [wanted]


def test_a_later_read_that_shows_the_value_supersedes_the_doubt_and_settles_an_unclear_reply():
    (app := App().edit({"message": "Númer 7"})).read("/api/books", [{"id": 7, "title": OLD}])
    app.read("/api/books/7", {"id": 7, "title": NEW})
    assert app.reasons() == ["kept"]


def test_a_read_that_may_be_stale_counts_for_nothing():
    began = (app := App()).now
    app.edit().read("/api/books/7", {"id": 7, "title": OLD}, began=began)
    app.read("/api/books/7", {"id": 7, "title": OLD}, is_cached=True)
    assert app.reasons() == ["accepted"]


def test_a_later_write_to_the_same_thing_ends_the_comparing():
    app = App().edit().edit(title=OLD + " again")
    app.read("/api/books/7", {"id": 7, "title": OLD + " again"})
    assert app.reasons() == ["accepted", "kept"]


def test_long_after_a_write_only_a_read_that_names_the_thing_is_fetched():
    (app := App().edit()).wait(60)
    asked = len(app.of(outputs.WantReplyBody))
    app.read("/api/feed", [])
    assert len(app.of(outputs.WantReplyBody)) == asked
    app.read("/api/books/7", {"id": 7, "title": NEW})
    assert app.reasons() == ["kept"]


@pytest.mark.parametrize(
    ("title", "wanted"),
    [
        (NEW, "kept"),
        (OLD, "maybe-not-kept"),
        (NEW[:9], "maybe-not-kept"),
        ("Made by the server", "accepted"),
    ],
)
def test_a_text_that_was_sent_before_the_page_could_be_looked_at(title, wanted):
    (app := App()).fields_hold(title=OLD)
    app.post("/api/books/7", body={"title": NEW}, method="PATCH", says=b"")
    app.read("/api/books/7", {"id": 7, "title": title})
    assert app.reasons() == [wanted]


@pytest.mark.parametrize(("due", "wanted"), [("2026-05-20", "kept"), ("2026-05-19", "maybe-not-kept")])
def test_an_unchanged_field_does_not_vouch_for_one_whose_change_was_not_seen(due, wanted):
    (app := App()).fields_hold(title=OLD, due="2026-03-01")
    app.post("/api/books/7", body={"title": OLD, "due": "2026-05-20", "rev": 1}, method="PUT", says=b"")
    app.read("/api/books/7", {"id": 7, "title": OLD, "due": due, "rev": 2})
    assert app.reasons() == [wanted]


def test_what_a_field_shows_after_the_reply_is_not_its_old_value():
    (app := App()).fields_hold(title=NEW)
    app.post("/api/books/7", body={"title": NEW}, method="PATCH", says=b"")
    app.fields_hold(title="0cc175b9c0f1b6a831c399e269772661")
    app.read("/api/books/7", {"id": 7, "title": "0cc175b9c0f1b6a831c399e269772661"})
    assert app.reasons() == ["accepted"]


def test_a_blank_that_the_server_fills_from_another_field_is_no_old_value():
    (app := App()).fields_hold(title=NEW, heading=OLD)
    app.post("/api/books/7", body={"title": NEW, "heading": ""}, method="PUT", says=b"")
    app.read("/api/books/7", {"id": 7, "title": NEW, "heading": NEW})
    assert app.reasons() == ["kept"]


@pytest.mark.parametrize(("row", "wanted"), [(4, "maybe-not-kept"), (5, "accepted")])
def test_a_created_things_id_and_cut_text_tell_it_under_any_key(row, wanted):
    (app := App()).post("/api/books", 201, {"title": NEW}, says=[{"id": 4}])
    app.post("/api/shelves", 201, {"name": "Top shelf"}, says=[{"id": 4}])
    app.read("/api/books", {"rows": [{"id": row, "title": NEW[:9]}]})
    assert app.reasons() == [wanted, "accepted"]


def test_a_created_things_own_address_answers_404():
    (app := App()).post("/api/books", 201, {"title": NEW}, says={"id": 9, "title": NEW})
    app.read("/api/books/9", {}, 404)
    assert app.reasons() == ["maybe-not-kept"]


@pytest.mark.parametrize(
    ("path", "body", "status", "wanted"),
    [
        ("/api/books", [{"id": 7, "title": OLD}], 200, "maybe-not-kept"),
        ("/api/books", [{"id": 7, "deleted_at": "2026-01-01"}], 200, "accepted"),
        ("/api/books", [{"id": 8, "author": {"id": 7}}], 200, "accepted"),
        ("/api/books/7", {}, 404, "kept"),
    ],
)
def test_a_deleted_thing_that_is_still_there(path, body, status, wanted):
    (app := App()).post("/api/books/7", 204, b"", method="DELETE", says=b"")
    app.read(path, body, status)
    assert app.reasons() == [wanted]


def test_a_new_thing_may_take_a_deleted_things_id():
    (app := App()).post("/api/books/7", 204, b"", method="DELETE", says=b"")
    app.post("/api/books", 201, body={"title": NEW}, says=b"")
    app.read("/api/books", [{"id": 7, "title": NEW}])
    assert app.reasons() == ["accepted", "kept"]


def test_graphql_is_read_back_through_its_queries():
    (app := App()).fields_hold(title=NEW)
    mutation = {
        "query": "mutation { renameBook(id: $id, title: $t) { id } }",
        "variables": {"id": 7, "title": NEW},
    }
    app.post("/graphql", body=mutation, says={"data": {"renameBook": {"id": 7}}})
    app.read("/graphql", {"data": {"books": [{"id": 7, "title": NEW[:9]}]}})
    assert app.reasons() == ["maybe-not-kept"]


def form(title, comment=""):
    fields = f"<input name=title value='{title}'><textarea name=comment>{comment}</textarea>"
    return f"<form method=post>{fields}</form>"


SAVED = f"<p class='alert alert-success'>“{NEW}” was saved</p>"


@pytest.mark.parametrize(
    ("page", "to", "after", "wanted"),
    [
        ("/books/7/edit", "/books/7/edit", SAVED + form(NEW), "kept"),
        ("/books/7/edit", "/books/7/edit", SAVED + form(OLD), "not-kept"),
        ("/books/7/edit", "/books/7/edit", form(NEW[:9]), "maybe-not-kept"),
        ("/books/7/edit", "/books/7/edit", f"<li>Title changed to {NEW}</li>{form(OLD)}", "maybe-not-kept"),
        ("/books/7/edit", "/books", f"{SAVED}<li>{NEW}", "kept"),
        ("/books/7/edit", "/books", f"<div class=messages>{SAVED}</div><li>{NEW}", "kept"),
        ("/books/7/edit", "/books", f"{SAVED}<a href=/books/7/edit>{OLD}</a>", "maybe-not-kept"),
        ("/books/7/edit", "/books", f"{SAVED}<a href=/books/8/edit>{OLD}</a>", "confirmed"),
        ("/books/7/edit", "/books", f"<li>{NEW[:9]}", "maybe-not-kept"),
        ("/books/7/edit", "/books", f'<pre>"id": 7, "title": "{NEW[:9]}"</pre>', "maybe-not-kept"),
        ("/books/7/edit", "/books/7", f"{SAVED}<dd>{OLD}", "maybe-not-kept"),
        ("/books/7/edit", "/books/8", f"{SAVED}<dd>{OLD}", "confirmed"),
        ("/books/new", "/books/new", form(OLD), "redirected"),
    ],
)
def test_what_the_page_after_a_form_shows(page, to, after, wanted):
    app = App()
    app.save_form(page, form(OLD), f"title={NEW}&comment=Why+I+did+it", to, after)
    assert app.reasons() == [wanted]


@pytest.mark.parametrize(("title", "wanted"), [(OLD, "maybe-not-kept"), ("", "redirected")])
def test_a_date_alone_is_compared_in_a_filled_form_and_not_in_a_blank_one(title, wanted):
    served = form(title).replace("</form>", "<input name=due value=2026-03-01></form>")
    app, page = App(), "/books/7"
    app.save_form(page, served, f"title={title}&comment=&due=2026-03-02", page, served)
    assert app.reasons() == [wanted]


def test_a_form_is_known_again_though_its_empty_lists_and_boxes_send_nothing():
    unsent = "<select name=tags multiple></select><input type=checkbox name=a><input type=checkbox name=b>"
    served = f"<form method=post><input name=title value='{OLD}'>{unsent}<button name=save></button></form>"
    app, page = App(), "/books/7/edit"
    app.save_form(page, served, f"title={NEW}&save=", page, served)
    assert app.reasons() == ["not-kept"]


def test_the_blank_form_that_made_a_thing_is_not_that_things_form():
    kinds = "<select name=kind><option selected>novel</option><option>atlas</option></select>"
    blank = f"<form method=post><input name=title>{kinds}</form>"
    app, page = App(), "/books?form=book"
    app.save_form(page, blank, f"title={NEW}&kind=atlas", "/books", f"<li>{NEW}")
    app.wait(1)
    app.visit(page, blank)
    assert app.reasons() == ["kept"]


def test_a_list_whose_blank_option_stays_chosen_was_not_changed():
    blank = "<select name=shelf><option value='' selected>None</option></select></form>"
    (app := App()).visit("/cart", form("").replace("</form>", blank))
    after = form(NEW).replace("</form>", blank)
    app.submit("/books", {"title": NEW, "comment": "", "shelf": ""}, after, to="/books/9/edit")
    assert app.reasons() == ["kept"]


def test_the_name_that_a_sign_in_shows_is_no_saved_value():
    (app := App()).visit("/cart", "<form method=post><input name=user><input name=password type=password>")
    app.submit("/login", {"user": "librarian", "password": "secret"}, "<h1>Hello librarian</h1>", to="/books")
    assert app.reasons() == ["redirected"]


def test_another_page_that_quotes_a_lost_value_lifts_no_doubt():
    (app := App()).visit("/cart", form(""))
    app.submit("/books", {"title": NEW, "comment": ""}, form(NEW[:12]), to="/books/9/edit")
    app.visit("/home", f"<h2>Recent actions</h2><li>{NEW}")
    assert app.reasons() == ["maybe-not-kept"]


def test_a_delete_whose_id_is_in_its_query_is_not_undone_by_any_link():
    (app := App()).visit("/cart", form(""))
    app.submit("/db.php?action=delete&id=7", {"sure": "1"}, "<a href=/db.php?id=8>Next</a>", to="/db.php")
    assert app.reasons() == ["redirected"]


@pytest.mark.parametrize(("link", "wanted"), [("/books/7", "maybe-not-kept"), ("/books/70", "redirected")])
def test_the_page_after_a_delete_still_links_to_the_thing(link, wanted):
    (app := App()).visit("/cart", form(""))
    app.submit("/books/7/actions/delete", {"sure": "1"}, f"<a href={link}>A book</a>", to="/books")
    assert app.reasons() == [wanted]


def test_a_record_that_is_reopened_later_is_read_back():
    (app := App()).visit("/cart", form(""))
    app.submit("/books", {"title": NEW, "comment": ""}, "<h1>Books</h1>", to="/books")
    app.wait(120)
    app.visit("/books/9/edit", form(NEW[:12]))
    assert app.reasons() == ["maybe-not-kept"]


def test_a_field_that_shows_a_value_and_is_sent_empty():
    saving = (app := App()).begin("/api/books", {"title": "", "year": "1999"})
    app.fields_hold(title=NEW, year="1999")
    app.answer(saving, 201, {"id": 9})
    assert app.reasons() == ["sent-empty"]


@pytest.mark.parametrize(("filled_in", "wanted"), [("", "sent-empty"), (NEW, "accepted")])
def test_so_after_a_quick_reply_unless_the_server_filled_the_field_in(filled_in, wanted):
    saving = (app := App()).begin("/api/books", {"title": "", "year": "1999"})
    app.answer(saving, 201, {"id": 9, "title": filled_in})
    app.fields_hold(title=NEW, year="1999")
    assert app.reasons() == [wanted]


@pytest.mark.parametrize(("stored", "wanted"), [(False, "maybe-not-kept"), (True, "kept"), (1, "kept")])
def test_a_switch_that_comes_back_the_other_way(stored, wanted):
    (app := App()).fields_hold(title=NEW)
    app.post("/api/books/7", body={"title": NEW, "lent": True}, method="PATCH")
    app.read("/api/books/7", {"id": 7, "title": NEW, "lent": stored})
    assert app.reasons() == [wanted]


@pytest.mark.parametrize(
    ("attributes", "after", "wanted"),
    [("", "", ["submitted-as-get"]), ("method=get", "", []), ("", "<li>A match", [])],
)
def test_a_form_that_went_out_as_a_plain_get_before_its_script_loaded(attributes, after, wanted):
    page = f"<form {attributes}><input name=title><button>Add</button></form>"
    (app := App()).visit("/cart", page)
    app.visit("/cart?title=Buy+milk", page + after)
    assert app.reasons() == wanted
    assert all("milk" not in write.sent.url for write in app.writes)


def test_a_password_in_the_address_shows_a_plain_get_whatever_its_name():
    page = "<form><input name=u><input name=p type=password></form>"
    (app := App()).visit("/cart", page)
    app.visit("/cart?u=marta&p=hunter2", page)
    assert app.reasons() == ["submitted-as-get"]


def test_nothing_is_read_back_without_bodies():
    (app := App(read_bodies=False).edit()).read("/api/books/7", {"id": 7, "title": OLD})
    assert app.reasons() == ["accepted"] and not app.of(outputs.WantReplyBody)
