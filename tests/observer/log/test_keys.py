import base64
import stat

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from fixtures.log_builder import cli, record_run, write
from truefact.base.environment import KEY_VARIABLE, child_environment
from truefact.base.errors import TrueFactError
from truefact.log.keys import load_signing_key, public_key_text, trusted_key


@pytest.fixture
def key(tmp_path):
    assert cli("keygen", tmp_path / "key").exit_code == 0
    return tmp_path / "key"


def test_keygen_writes_a_matching_pair_and_keeps_the_private_half_private(key):
    assert public_key_text(load_signing_key(key).public_key()) == trusted_key(f"{key}.pub")
    assert stat.S_IMODE(key.stat().st_mode) == 0o600


def test_keygen_never_replaces_a_key(key):
    before = key.read_bytes()
    result = cli("keygen", key)
    assert (result.exit_code, key.read_bytes()) == (2, before)
    assert "exists already" in result.stderr


def test_a_key_is_taken_as_a_path_or_as_text_in_the_forms_that_ci_gives(key, monkeypatch):
    pem = key.read_text()
    key.with_name("wide").write_text(pem.replace("\n", "\r\n"), encoding="utf-16")
    for source in (str(key), pem, pem.replace("\n", "\\n"), str(key.with_name("wide"))):
        monkeypatch.setenv(KEY_VARIABLE, source)
        assert public_key_text(load_signing_key(None).public_key()) == trusted_key(f"{key}.pub")
    assert KEY_VARIABLE not in child_environment()


def test_the_wrong_half_is_named_as_such(key):
    with pytest.raises(TrueFactError, match="That is the public half"):
        load_signing_key(f"{key}.pub")
    with pytest.raises(TrueFactError, match="That is the private half"):
        trusted_key(key)


def test_a_mangled_key_is_not_echoed(key):
    pem = key.read_text()
    for source in (pem[:-40], pem.splitlines()[1], base64.b64encode(pem.encode()).decode()):
        with pytest.raises(TrueFactError) as refusal:
            load_signing_key(source)
        assert source[30:50] not in str(refusal.value)


def test_an_empty_key_is_refused_rather_than_leaving_the_log_unsigned():
    with pytest.raises(TrueFactError, match="empty"):
        load_signing_key("")


@pytest.mark.parametrize("empty", ["", " \n"])
def test_an_empty_variable_is_refused_since_a_missing_ci_secret_looks_so(monkeypatch, empty):
    monkeypatch.setenv("TRUEFACT_SIGNING_KEY", empty)

    with pytest.raises(TrueFactError, match="set but empty"):
        load_signing_key(None)


def test_a_pair_in_ssh_keygens_form_signs_and_verifies(tmp_path):
    pair, private, public = Ed25519PrivateKey.generate(), tmp_path / "id", tmp_path / "id.pub"
    private.write_bytes(pair.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()))
    public.write_bytes(
        pair.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH) + b" ci@build\n"
    )
    log = record_run(tmp_path / "run.jsonl", write(), signing_key=private)

    assert cli("verify", log, "--pubkey", public).exit_code == 0
    with pytest.raises(TrueFactError, match="public half"):
        load_signing_key(public)
