import pytest

from truefact_rules.web.names import is_named_as_read, operation_name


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
def test_a_reading_verb_is_a_sign_of_a_read(name):
    assert is_named_as_read(name)


@pytest.mark.parametrize(
    "name",
    [
        *("", "getOrCreateCart", "findAndModify", "saveSearch", "addToList", "list_add", "list.create"),
        *("checkout", "markRead", "notifications.read", "readAll", "subscribe", "wishlist"),
        *("search.save", "query_delete", "getaway", "loadBalancer.update", "ListItemCreate", "savedSearch"),
    ],
)
def test_any_other_name_is_no_such_sign(name):
    assert not is_named_as_read(name)


def test_a_batchs_name_is_bounded_and_has_no_repeats():
    assert operation_name(["add", "add", "", "tag"]) == "add,tag"
    assert len(operation_name(["x" * 1000])) == 120
