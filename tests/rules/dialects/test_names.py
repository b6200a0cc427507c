import pytest

from truefact_rules.base.verdict import Exclusion
from truefact_rules.web.names import exclusion_by_name, operation_name


@pytest.mark.parametrize(
    "name",
    [
        "getNotes",
        "GetBook",
        "notes.list",
        "note:find",
        "eth_getBalance",
        "search_read",
        "ajax-tag-search",
        "ListUsers",
        "ListBookings",
        "searchBook",
        "/tasks/count",
    ],
)
def test_a_reading_verb_makes_a_read(name):
    assert exclusion_by_name(name) is Exclusion.READ


@pytest.mark.parametrize(
    "name",
    [
        *("", "getOrCreateCart", "findAndModify", "saveSearch", "addToList", "list_add", "list.create"),
        *("checkout", "checkIn", "markRead", "notifications.read", "readAll", "subscribe", "wishlist"),
        *("search.save", "query_delete", "getaway", "loadBalancer.update", "ListItemCreate", "savedSearch"),
    ],
)
def test_any_other_name_is_judged(name):
    assert exclusion_by_name(name) is None


def test_a_batchs_name_is_bounded_and_has_no_repeats():
    assert operation_name(["add", "add", "", "tag"]) == "add,tag"
    assert len(operation_name(["x" * 1000])) == 120
