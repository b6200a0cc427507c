import pytest

from truefact_rules.base.echoes import without_echoes


@pytest.mark.parametrize(
    ("message", "typed", "stored"),
    [
        ("Ann already exists", "ann", "*** already exists"),
        ("Sorry, Lee: no", "Ann Lee", "Sorry, ***: no"),
        ("ZOE MULLER is taken", "Zoë Müller", "********** is taken"),
        ("No Zo%C3%AB, Zo&euml; or Zo\\u00eb", "Zoë", "No ********, ******** or ********"),
        ("Call 555-010-9999 failed", "(555) 0109999", "Call ************ failed"),
        ("12.50 is too low", "12.50", "***** is too low"),
        ("The tag 'new' exists", "new", "The tag '***' exists"),
        (
            '"Dear diary, tod…" is too long',
            "Dear diary, today I told nobody",
            '"***************…" is too long',
        ),
        ("Blocked: we will not pay you", "We will not pay you", "Blocked: *******************"),
        ("用户张伟已存在", "张伟", "用户**已存在"),
        ("Имя Иван занято", "иван", "Имя **** занято"),
    ],
)
def test_what_was_typed_is_starred_in_any_spelling(message, typed, stored):
    assert without_echoes(message, [typed]) == stored
    assert without_echoes(stored, [typed]) == stored


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("Customer has no billing address", ["customer", "Billing address", "no", "a", "on", "has"]),
        ("Quantity must be at least 1", ["1", "quantity"]),
        ("Cannot plan the annual report", ["Ann", "port"]),
        ("Somebody else edited this page", ["A long page, edited by nobody else, about somebody or other"]),
    ],
)
def test_common_words_and_chance_matches_stay(message, typed):
    assert without_echoes(message, typed) == message


def test_a_value_in_the_url_goes_only_where_it_is_repeated_whole():
    assert without_echoes("No lamp in the attic", [], ["lamp", "attic room"]) == "No **** in the attic"
