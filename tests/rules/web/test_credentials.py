import pytest

from truefact_rules.web.credentials import credentials_in

ID = "Zk3j2H4g5f6d7s8a9Qw"


@pytest.mark.parametrize(
    ("name", "text", "credential"),
    [
        ("authorization", "Bearer open-sesame", "open-sesame"),
        ("authorization", f'Token user="ann", token="{ID}"', ID),
        ("authorization", "Basic YW5uOmh1bnRlcjI=", "hunter2"),
        ("x-api-key", "opensesame", "opensesame"),
        ("x-csrftoken", "abc123", "abc123"),
        ("cookie", "lang=en; PHPSESSID=abc12345", "abc12345"),
        ("cookie", f"lang=en\ni_like_tea={ID}", ID),
        ("cookie", f"connect.sid=s%3A{ID}.c2lnbmF0dXJl", ID),
    ],
)
def test_a_credential_is_found_without_what_surrounds_it(name, text, credential):
    assert credential in credentials_in({name: text})


def test_settings_names_and_ids_are_none():
    cookies = (
        "lang=en; theme=midnight; tz=Europe/Amsterdam; session=expired; auth=1; project=my-project-2026-q3;"
        f" back=/orders/{ID}; user_id=12345678; _ga=GA1.1.1234567890.1234567890; view=myOpenPullRequests"
    )
    headers = {"cookie": cookies, "idempotency-key": ID, "x-request-id": ID, "authorization": "Basic é"}
    assert credentials_in(headers) == ()
