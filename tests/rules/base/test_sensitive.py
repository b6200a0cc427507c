import random

import pytest

from truefact_rules.base.echoes import without_echoes
from truefact_rules.base.sensitive import MAX_SECRETS, KnownSecrets, is_sensitive_name


def masked(text, *values):
    secrets = KnownSecrets()
    secrets.learn(values)
    return secrets.mask(text)


@pytest.mark.parametrize(
    ("value", "echo"),
    [
        ("Hunter two!", "HUNTER TWO!"),
        ("Hunter two!", "Hunter+two%21"),
        ("Hunter two!", "Hunter%2520two%2521"),
        ("Hunter two!", "SHVudGVyIHR3byE"),
        ("<pä&ss>", "&lt;p&auml;&amp;ss&gt;"),
        ('pä"ss1', 'p\\u00e4\\"ss1'),
        ("078051120", "078-05-1120"),
        ("QQ 12 34 56 C", "qq123456c"),
        ("4821", "4 8 2 1"),
        ("4821", "４８２１"),
        ("!@#$%^", "!@#$%^"),
    ],
)
def test_a_secret_is_starred_in_any_spelling(value, echo):
    assert masked(f"Got {echo} at /a/{echo}/b", value) == "Got {0} at /a/{0}/b".format("*" * len(echo))


def test_a_secret_is_found_when_cut_short_or_typed_a_digit_to_a_field():
    assert masked("Not correct horse ba…", "correct horse battery") == "Not ****************…"
    assert masked("Code 482 913", *"482913") == "Code *******"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("admin", "POST /admin/users"),
        ("password", "the password field came back"),
        ("422", "HTTP 422 at /orders/422"),
        ("8080", "http://localhost:8080/a"),
        ("1234", "/orders/912345 /12/34"),
        ("true", "true"),
        ("otp!", "Enter the otp again"),
        ("admin!", "POST /a/admin/users"),
        ("adminer", "POST /adminer.php at https://db.test/adminer/a"),
    ],
)
def test_a_match_by_mere_chance_stays(value, text):
    assert masked(text, value) == text


def test_a_common_word_goes_where_it_is_given_as_the_value():
    assert masked("Your password is admin. CVC 422", "admin", "422") == "Your password is *****. CVC ***"


def test_only_the_latest_secrets_are_remembered():
    values = [f"secret-{number:04}" for number in range(MAX_SECRETS + 1)]
    assert masked(f"{values[0]} {values[1]}", *values) == "secret-0000 ***********"


def test_credentials_that_keep_changing_push_no_password_out():
    secrets = KnownSecrets()
    secrets.learn(["hunter2"])
    secrets.learn([f"token-{number:04}" for number in range(MAX_SECRETS + 1)], are_credentials=True)
    assert secrets.mask("hunter2 token-0000 token-1000") == "******* token-0000 **********"


def test_sensitive_fields_are_known_by_name_or_label():
    named = (
        "user[password] password2 userPass newPin cardCvc card_number cc-num IBAN national_id totp smsCode"
    )
    assert [name for name in named.split() if not is_sensitive_name(name)] == []
    assert all(
        map(is_sensitive_name, ["Social security number *", "Contraseña", "PIN (4 digits)", "パスワード"])
    )
    ordinary = "passenger compass shipping card_id account_id pinned zipCode csrf_token password_hint name"
    assert [name for name in ordinary.split() if is_sensitive_name(name)] == []


def test_no_text_breaks_masking_or_changes_its_length():
    chance = random.Random(1)
    pieces = (
        r"a B 12 7 % %25 %41 %C3 %A9 & &amp; &#x41; &nbsp; \ \n \u0301 \ud83d / … ß ﬁ İ ² 한 ' * _".split()
    )
    pieces += [" ", "\u0301", "\ud800", "\0"]
    for _ in range(1500):
        before, value, after = ("".join(chance.choices(pieces, k=chance.randrange(8))) for _ in range(3))
        text = before + value + after
        assert len(masked(text, value)) == len(without_echoes(text, [value])) == len(text)
