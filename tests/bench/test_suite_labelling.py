import pytest

from bench.corpus.suites.runner.labelling import label
from bench.corpus.suites.runner.suite import NeverSent, Refused, Suite
from bench.corpus.suites.runner.traffic import Request, Result, requests_in

SITE = "http://localhost:8000"
PAGE = Request(10.5, "GET", f"{SITE}/items/7/", "Document", status=200)


def post(began, path="/items/7/", status=302, reply="", site=SITE):
    return Request(began, "POST", site + path, "Document", status=status, reply=reply)


def labelled(*requests, outcome="passed", **lists):
    suite = Suite(app="shop", install=print, commands=print, sign_ins=("^POST /login",), **lists)
    return label(suite, [Result("test_item", 10, 20, outcome)], [PAGE, *requests])


def truths(labels):
    return [case.truth for case in labels.cases]


def test_each_write_of_a_passing_test_is_good_in_a_window_of_its_own():
    sign_in, save = labelled(post(11, "/login"), post(12)).cases
    assert (sign_in.truth, sign_in.signs_in) == ("landed", True)
    assert (save.case, save.truth, save.signs_in) == ("test_item #2", "landed", False)
    assert (save.endpoint, save.url_contains) == ("POST /items/*/", "/items/7/")
    assert (save.t0, save.t1) == pytest.approx((11.98, 12.02))


def test_a_test_that_only_signs_in_and_reads_is_a_no_write_case_after_the_sign_in():
    sign_in, rest = labelled(post(11, "/login"), post(12, "/search"), reads=("^POST /search",)).cases
    assert (rest.truth, rest.endpoint, rest.t1) == ("no-write", "/search", 20)
    assert sign_in.t1 < rest.t0 < 12


def test_a_negative_test_fails_only_the_write_that_it_means_to():
    negative = {"item$": Refused("^POST /items/", nth=(0,))}
    labels = labelled(post(11, status=200, reply="<form>"), post(12), negative=negative)
    assert truths(labels) == ["did-not-land", "landed"]


def test_a_form_that_is_never_sent_is_a_failure_and_not_a_no_write_case():
    assert truths(labelled(negative={"item": NeverSent()})) == ["did-not-land"]


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"outcome": "failed"}, "test failed here"),
        ({"unclear": ("item",)}, "test with no clear truth"),
        ({"negative": {"item": Refused("/items/", nth=(1,))}}, "negative test whose request was not seen"),
    ],
)
def test_an_unclear_test_is_one_window_and_is_counted(given, why):
    labels = labelled(post(11), **given)
    assert [(case.truth, case.t0, case.t1) for case in labels.cases] == [("unclear", 10, 20)]
    assert labels.left_out == {why: 1}


@pytest.mark.parametrize("write", [post(11, status=422), post(11, status=200, reply="<form>")])
def test_a_write_that_looks_refused_sends_its_test_to_be_read(write):
    labels = labelled(write)
    assert (truths(labels), labels.to_read) == (["unclear"], ["test_item"])


def test_a_healthy_test_may_show_a_form_but_not_an_error_status():
    assert truths(labelled(post(11, status=200, reply="<form>"), healthy=("item",))) == ["landed"]
    assert truths(labelled(post(11, status=500), healthy=("item",))) == ["unclear"]


def test_writes_with_no_reply_for_set_up_to_other_hosts_or_between_tests_are_not_scored():
    writes = post(11, status=0), post(12, "/seed"), post(13, site="http://cdn.example"), post(21)
    labels = labelled(*writes, unscored=("/seed",))
    assert truths(labels) == ["unclear"] * 4
    assert labels.left_out.total() == 4


def test_a_redirected_write_is_one_request_with_its_first_status():
    def sent(method, **more):
        params = {"requestId": "1", "type": "Document", "wallTime": 11.0, **more}
        request = {"method": method, "url": f"{SITE}/items/7/"}
        return {"method": "Network.requestWillBeSent", "params": params | {"request": request}}

    reply = {"method": "Network.responseReceived", "params": {"requestId": "1", "response": {"status": 200}}}
    assert requests_in([sent("POST"), sent("GET", redirectResponse={"status": 302}), reply]) == [post(11.0)]
