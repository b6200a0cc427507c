import datetime
import itertools
import os
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from fixtures.claims.site import PageServer
from truefact.base import http


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def web():
    with PageServer() as server:
        yield server


def get(url, **options):
    return http.fetch(url, **{"timeout": 30, "max_bytes": 1 << 20, "max_redirects": 3, **options})


def here(host, port):
    return ["127.0.0.1"]


def test_a_password_and_cookies_follow_a_redirect_within_their_host_only(web):
    elsewhere = web.page("/c", "done").replace("127.0.0.1", "localhost")
    web.page("/b", status=302, location=elsewhere)
    start = web.page("/a", status=302, location="/b", set_cookie="seen=1")
    reply = get(start.replace("//", "//me:pw@") + "#part")
    assert (reply.url, reply.body) == (elsewhere + "#part", b"done")
    assert [(path, headers["authorization"], headers["cookie"]) for path, headers in web.requests] == [
        ("/a", "Basic bWU6cHc=", None),
        ("/b", "Basic bWU6cHc=", "seen=1"),
        ("/c", None, None),
    ]


def test_a_url_as_a_person_writes_it_is_encoded(web):
    get(f"http://Straße.example:{web.server_port}/café menu?q=a%20b", addresses=here)
    ((path, headers),) = web.requests
    assert (path, headers["host"]) == (
        "/caf%C3%A9%20menu?q=a%20b",
        f"xn--strae-oqa.example:{web.server_port}",
    )


def test_a_proxy_variable_applies_but_not_to_loopback_or_a_checked_address(web, monkeypatch):
    with PageServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        get("http://shop.example/a")
        get(web.url + "/b")
        get(f"http://shop.example:{web.server_port}/c", addresses=here)
    assert [path for path, _ in proxy.requests] == ["http://shop.example/a"]
    assert [path for path, _ in web.requests] == ["/b", "/c"]


def test_a_reply_that_is_cut_short_is_no_reply(web):
    with pytest.raises(http.FetchError, match="cut short"):
        get(web.page("/", "half", content_length="8"))


def test_a_reply_that_keeps_coming_is_cut_off_at_the_deadline(web):
    with pytest.raises(http.TooSlow):
        get(web.page("/", lambda: itertools.repeat(b"x")), timeout=0.1, max_bytes=1 << 40)


def test_a_certificate_is_held_to_the_name_and_not_to_the_address(tmp_path, monkeypatch):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=shop.example")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = certificate.add_extension(
        x509.SubjectAlternativeName([x509.DNSName("shop.example")]), False
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "shop.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    monkeypatch.setattr(http, "_tls", http._tls.__wrapped__)
    context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), PageServer()
    context.load_cert_chain(file)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.page("/", "done", content_length="4")
    with server:
        assert get(f"https://shop.example:{server.server_port}/", addresses=here).body == b"done"
        with pytest.raises(http.FetchError, match="certificate"):
            get(f"https://other.example:{server.server_port}/", addresses=here)
