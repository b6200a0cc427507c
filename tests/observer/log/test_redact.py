import random
import re
import string

import pytest

from truefact.base.errors import TrueFactError
from truefact.log.redact import Redactor
from truefact_rules.base.masking import Mask

scrub = Redactor().scrub
HEX = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("https://ann:hunter2@shop.example/a", "https://shop.example/a"),
        ("/a?page=2&access_token=abc#top", "/a?page=2&access_token=[redacted]#top"),
        ("/a#id_token=abc&x=1", "/a#id_token=[redacted]&x=1"),
        (
            "/a?apiKey=abc&authCode=7&X-Amz-Signature=f",
            "/a?apiKey=[redacted]&authCode=[redacted]&X-Amz-Signature=[redacted]",
        ),
        ("/a?user%5Bpassword%5D=abc", "/a?user%5Bpassword%5D=[redacted]"),
        ("/a;jsessionid=A1", "/a;jsessionid=[redacted]"),
        ("/in?next=%2Freset%3Ftoken%3Dabc", "/in?next=[redacted]"),
        ("/u?to=ann%2Bshop%40mail.example", "/u?to=[redacted]"),
        ("sent to ann.lee+x@mail.co.uk.", "sent to [redacted]."),
        ('{"password": "two words"}', '{"password": [redacted]}'),
        ("Authorization was Bearer abc.def.123", "Authorization was [redacted]"),
        ("with Basic YW5uOmh1bnRlcjI=", "with [redacted]"),
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOjF9.c2ln", "[redacted]"),
        ("key sk_" + "live_abcdefghijkl", "key [redacted]"),
        ("key sk-" + "abc123def456", "key [redacted]"),
        ("AKIA" + "IOSFODNN7EXAMPLE", "[redacted]"),
        ("-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY----- ok", "[redacted] ok"),
        (f"/share/Team-Notes-{HEX}", "/share/Team-Notes-[redacted]"),
        ("/invite/0b9e4c1e-7a55-4c0e-9d1b-2f6a8c3d5e7f/accept", "/invite/[redacted]/accept"),
        ("/session/0b9e4c1e-7a55-4c0e-9d1b-2f6a8c3d5e7f/cart", "/session/[redacted]/cart"),
        ("/api/sessions/k3j9x2mq", "/api/sessions/[redacted]"),
        ("/verify-email/k3j9x2mq and /otp/482913", "/verify-email/[redacted] and /otp/[redacted]"),
        ("/share/s/Zx81kqPlm2aa and /2fa/verify/482913", "/share/s/[redacted] and /2fa/verify/[redacted]"),
        ("/accounts/reset/MQ/c7x1ab-0f3c5e9d1b2a/", "/accounts/reset/MQ/[redacted]/"),
        ("/a?k3j9x2mq&wsdl&1767000000000", "/a?[redacted]&wsdl&1767000000000"),
        ("/a?reset_id=Zx81kq&user_id=123-45-6789", "/a?reset_id=[redacted]&user_id=***********"),
        ("/a?next=%2Finvite%2F0b9e4c1e-7a55-4c0e-9d1b-2f6a8c3d5e7f", "/a?next=[redacted]"),
        ("/a?next=%2Fb%3Fq%3Dlamp&x=k3j9/x2mq", "/a?next=[redacted]&x=[redacted]/[redacted]"),
        ("Card 4111 1111 1111 1111 123 failed", f"Card {'*' * 19} 123 failed"),
        ("/cards/378282246310005/5555%205555%205555%204444", f"/cards/{'*' * 15}/{'*' * 25}"),
        ("To DE89 3704 0044 0532 0130 00 or gb82west12345698765432.", f"To {'*' * 27} or {'*' * 22}."),
        ("/password-reset/0b9e4c1e-7a55-4c0e-9d1b-2f6a8c3d5e7f", "/password-reset/[redacted]"),
    ],
)
def test_a_secret_goes_and_the_rest_stays(text, stored):
    assert scrub(text) == stored
    assert scrub(stored) == stored


@pytest.mark.parametrize(
    "text",
    [
        "https://shop.example/api/v2/orders/1234567/items?page=2&sort=price&author_id=4711",
        "/orders/0b9e4c1e-7a55-4c0e-9d1b-2f6a8c3d5e7f",
        "/orders/order_0B9E4C1E-7A55-4C0E-9D1B-2F6A8C3D5E7F/pay",
        "/w?action=edit&title=Main_Page&oldid=120034&_=1767000000000&order_number=100234&x=delete&n=12",
        "/rest/todos?id=eq.1042&select=*&next=%2Forders%3Fpage%3D2&v=[number]&w=[value]",
        "(see /a?page=2), /invitations/1042, /invite/team-members, /orders/confirm/100234, /login/oauth2",
        "4111 1111 1111 1112, 1767000000004, 0.4111111111111111 and DE89 3704 0044 0532 0130 01",
        "/sessions/100234, /sessions/opening-keynote and /session/refresh",
        "/orders/507f1f77bcf86cd799439011",
        "/orders/01ARZ3NDEKTSV4RRFFQ69G5FAV",
        f"/repo/commit/{HEX}3bf4f1b2",
        "/p/iPhone-15-Pro-Max-256GB-Blue-A3106",
        "/wiki/The_Lord_of_the_Rings_2001_film",
        "/news/sk-telecom-2024-annual-report",
        "/blog/2026-09-22-how-to-do-it-in-10-easy-steps",
        "/img/logo@2x.png",
        "/npm/@scope/name@18.2.0",
        "/rpc/getUserByIdAndOrganizationIdOrNull",
        "/rpc/Donaudampfschifffahrtsgesellschaft",
        "ERR_HTTP2_INADEQUATE_TRANSPORT_SECURITY",
        "npm_config_registry_2",
        "Basic information. Bearer instruments. Your password: too short",
        "2026-09-22T12:00:00.000Z",
    ],
)
def test_ordinary_paths_slugs_and_ids_are_kept(text):
    assert scrub(text) == text


@pytest.mark.parametrize(
    "alphabet",
    [string.ascii_letters + string.digits + "-_", string.ascii_lowercase + string.digits, "0123456789abcdef"],
)
def test_nearly_every_random_token_in_a_path_goes(alphabet):
    chance = random.Random(1)
    tokens = ["".join(chance.choices(alphabet, k=32)) for _ in range(1000)]
    assert sum(token in scrub(f"/invite/{token}") for token in tokens) <= 10


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "a.",
        "a@",
        "%40",
        "%40a.",
        "?a",
        "?a=",
        "?a1",
        "://a",
        "token='",
        'token: "',
        "eyJa",
        "Bearer a",
        "Basic A",
        "aB1-",
        "1",
        "sk-",
        "4111 ",
        "DE89 ",
        "/invite/",
        "a,",
    ],
)
def test_hostile_text_is_scrubbed_in_linear_time(unit):
    """At this length, a pattern that took quadratic time would run into the suite's timeout."""
    assert scrub(unit * (200_000 // len(unit)) + " ann@mail.example").endswith("[redacted]")


@pytest.mark.parametrize(
    "pair",
    "card=4242 card_number=4000 cardCvc=123 iban=NO93 userPass=delete newPin=12 totp=123 mfaCode=123 "
    "smsCode=482913 oobCode=aB3 national_id=12345 q=lamp neverHeardOf=482913 author=lee".split(),
)
def test_a_query_value_goes_unless_it_is_known_to_be_harmless(pair):
    assert scrub(f"/a?{pair}&page=2") == f"/a?{pair.partition('=')[0]}=[redacted]&page=2"


def test_named_fields_are_starred_at_any_depth_and_keep_their_length():
    redactor = Redactor(["SSN", "/^card/", re.compile("iban")])
    data = {
        "a": [{"ssn": "12345", "cardNumber": 4242, "my_iban": {"x": "ab"}}],
        "user[ssn]": "1",
        "ssnx": "1",
    }
    assert Mask(redactor.masks).data(data) == {
        "a": [{"ssn": "*****", "cardNumber": "****", "my_iban": {"x": "**"}}],
        "user[ssn]": "*",
        "ssnx": "1",
    }
    assert redactor.scrub("/a?cardNumber=4242&b=1") == "/a?cardNumber=****&b=1"


def test_passwords_are_masked_under_the_names_that_forms_give_them():
    masks = Redactor().masks
    assert all(map(masks, ["password", "user[password]", "password2", "password_confirmation", "apiKey"]))
    assert not any(map(masks, ["password_changed_at", "tokens", "state", "name"]))


@pytest.mark.parametrize(
    "field", ["/(/", "/a{99999999999999999999}/", "/(?a)(?u)a/", f"/{'(' * 999}/"], ids=len
)
def test_a_bad_pattern_is_refused_by_name(field):
    with pytest.raises(TrueFactError, match=f"{re.escape(field)} is not a valid regular expression"):
        Redactor([field])


@pytest.mark.parametrize(
    ("message", "number"),
    [
        ("%s belongs to Bob", "078-05-1120"),
        ("Already used by %s.", "QQ 12 34 56 C"),
        ("Already used by %s.", "123.456.789-09"),
        ("Bob has SSN %s already", "078051120"),
        ("His national id is '%s'", "19850101-1234"),
        ("Passport no. %s has expired", "X1234567"),
    ],
)
def test_a_national_id_that_nobody_typed_goes_by_its_shape_or_its_name(message, number):
    assert scrub(message % number) == message % ("*" * len(number))


def test_other_numbers_stay():
    text = "Order 078051120 of 2026-01-01, call 555-010-9999. A PIN 4 digits long. POST /pin/12345678"
    assert scrub(text) == text
