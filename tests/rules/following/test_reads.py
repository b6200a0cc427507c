import pytest

from tests.support.traffic import Traffic

ROWS = {"rows": [{"id": 1}]}
CSV = {"content-type": "text/csv"}


@pytest.mark.parametrize(
    ("url", "options", "outcome"),
    [
        ("/api/findOrCreateUser", {"status": 500}, "server-error"),
        ("/api/getOrCreateCart", {"says": {"id": 4}}, "accepted"),
        ("/trpc/wallet.loadFunds", {"status": 500, "says": {"error": {"message": "no"}}}, "server-error"),
        ("/api/loadFunds", {"body": {"amount": 5}, "says": {"ok": True}}, "confirmed"),
        ("/api/getCart", {"status": 500}, "failed-read"),
        ("/api/getCart", {"says": {"success": False}}, "failed-read"),
        ("/api/getCart", {"status": 201, "says": {"id": 4}}, "accepted"),
        ("/api/getCart", {"says": {"total": 4}}, "read"),
        ("/api/orders", {"body": {"draw": 1, "start": 0, "length": 10}, "says": ROWS}, "read"),
        (
            "/api/reports",
            {"body": {"title": "May"}, "says": {"id": 4, "title": "May", "rows": []}},
            "accepted",
        ),
        ("/api/posts/4/report", {"body": {"reason": "spam"}, "says": {"ok": True}}, "confirmed"),
        ("/api/orders/export", {"body": {"month": 3}, "says": "a,b", "reply_headers": CSV}, "read"),
        ("/api/grid", {"body": {"startRow": 0, "endRow": 100, "filterModel": {}}, "says": ROWS}, "read"),
        ("/api/markdown", {"body": {"text": "# Tea"}, "says": {"html": "<h1>Tea</h1>"}}, "read"),
        ("/api/coupons/validate", {"body": {"coupon": "TEA"}, "says": {"valid": False}}, "read"),
        ("/api/db", {"body": {"sql": "SELECT * FROM t"}, "says": ROWS}, "read"),
        ("/classes/Book", {"body": {"_method": "GET", "app": "shop"}, "says": ROWS}, "read"),
        ("/classes/Book/7", {"body": {"_method": "PUT", "title": "Emma"}}, "accepted"),
        ("/api/query", {"body": {"query": "update t set a = 1"}, "says": ROWS}, "accepted"),
        ("/api/searches", {"body": {"name": "Mine", "q": "tea", "page": 1}, "says": ROWS}, "accepted"),
    ],
)
def test_a_read_needs_both_a_request_that_suggests_it_and_a_reply_that_shows_it(url, options, outcome):
    traffic = Traffic()
    traffic.post(url, **options)
    assert traffic.reasons() + traffic.excluded == [outcome]


@pytest.mark.parametrize(
    ("url", "fields", "to", "outcome"),
    [
        ("/checkout/preview/", {"action": "place_order"}, "/checkout/thank-you/", "redirected"),
        ("/checkout/preview/", {}, "/checkout/thank-you/", "redirected"),
        ("/checkout/preview/", {}, None, "read"),
        ("/catalogue", {"q": "tea", "category": "2", "csrf_token": "t"}, None, "read"),
        ("/advsearch", {"title": "tea"}, "/advsearch/stored", "read"),
        ("/research", {"title": "tea"}, "/research/4", "redirected"),
        ("/search", {"words": "tea"}, "/search/results/41", "read"),
    ],
)
def test_a_form_is_a_read_by_where_it_ends(url, fields, to, outcome):
    traffic = Traffic()
    traffic.submit(url, fields, "<h1>Shop</h1>", to=to)
    assert traffic.reasons() + traffic.excluded == [outcome]
