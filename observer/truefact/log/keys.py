"""Ed25519 keys, in PEM or as ssh-keygen writes them, and signatures over a record's hash."""

import base64
import hashlib
import os
from typing import TYPE_CHECKING

from truefact.base.environment import KEY_VARIABLE
from truefact.base.errors import TrueFactError
from truefact.base.textfile import read_text

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

_MAKE_ONE = "Make a pair with `truefact keygen PATH`."
# PEM's armour, the same in base64, and how each form of key opens. None is ever echoed as a path.
_KEY_MARKS = ("-----", "LS0tLS1", "MC4CAQAw", "b3BlbnNzaC1rZXk", "ssh-ed25519 AAAA")
_SSH_PUBLIC = (b"ssh-", b"ecdsa-", b"sk-")

KeySource = str | os.PathLike[str]


def load_signing_key(source: KeySource | None) -> "Ed25519PrivateKey | None":
    """From PEM text or a path; with neither, from the environment; None if that is unset too."""
    if source is None:
        if (source := os.environ.get(KEY_VARIABLE)) is None:
            return None
        if not source.strip():
            raise TrueFactError(
                f"{KEY_VARIABLE} is set but empty, as it is when a CI secret is missing",
                "Set it to the key or its path. For an unsigned log, unset it.",
            )
    if not os.fspath(source).strip():
        raise TrueFactError("the signing key is empty", "Give PEM text or a path; is a variable unset?")
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_ssh_private_key

    pem, name = _pem(source, "the signing key")
    is_ssh = b"OPENSSH PRIVATE KEY" in pem
    try:
        key = (load_ssh_private_key if is_ssh else load_pem_private_key)(pem, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        fix = "Make one with `ssh-keygen -t ed25519 -N '' -f PATH`." if is_ssh else _MAKE_ONE
        if b"PUBLIC KEY" in pem or pem.startswith(_SSH_PUBLIC):
            fix = "That is the public half; give the file without .pub."
        raise TrueFactError(f"{name} is not an ed25519 private key with no passphrase", fix)
    return key


def load_public_key(source: KeySource) -> "Ed25519PublicKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_pem_public_key, load_ssh_public_key

    pem, name = _pem(source, "the public key")
    try:
        key = load_ssh_public_key(pem) if pem.startswith(_SSH_PUBLIC) else load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        fix = "That is the private half; give the .pub file." if b"PRIVATE KEY" in pem else _MAKE_ONE
        raise TrueFactError(f"{name} is not an ed25519 public key", fix)
    return key


def trusted_key(source: KeySource) -> str:
    """What --pubkey names, in the form that the reader takes."""
    return public_key_text(load_public_key(source))


def signed_line(body: bytes, key: "Ed25519PrivateKey | None") -> tuple[bytes, str, str | None]:
    """The line for a record's canonical bytes, with its hash and any signature."""
    digest = hashlib.sha256(body).hexdigest()
    signature = base64.b64encode(key.sign(digest.encode())).decode() if key else None
    # The line is the hashed bytes with the hash at its end, so a reader can check it without re-sorting.
    ending = f',"hash":"{digest}"' + (f',"sig":"{signature}"' if signature else "") + "}\n"
    return body[:-1] + ending.encode(), digest, signature


def public_key_text(key: "Ed25519PublicKey") -> str:
    """The 32 key bytes in base64, as a `run` record names its key."""
    return base64.b64encode(key.public_bytes_raw()).decode()


def write_key_pair(path: str) -> None:
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key = Ed25519PrivateKey.generate()
    private = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    public = key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)
    halves = ((path, private, 0o600), (f"{path}.pub", public, 0o644))
    for target, _, _ in halves:
        if os.path.lexists(target):
            raise TrueFactError(f"{target} exists already", "Choose another path; a key is never replaced.")
    for target, data, mode in halves:
        try:
            with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                file.write(data)
        except OSError as error:
            raise TrueFactError(
                f"cannot write {target}: {error.strerror}", "Choose a folder that exists and is writable."
            ) from None


def is_key_text(text: str) -> bool:
    """Rather than a path."""
    return any(mark in text for mark in _KEY_MARKS)


def _pem(source: KeySource, what: str) -> tuple[bytes, str]:
    """The PEM, and a name for it that is safe to print."""
    text = os.fspath(source)
    if is_key_text(text):
        return text.replace("\\n", "\n").strip().encode(errors="replace"), what
    return read_text(text, what).strip().encode(errors="replace"), f"{what} {text}"
