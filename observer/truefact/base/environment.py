"""The variables that hold our secrets, which no process that we start may see."""

import os

KEY_VARIABLE = "TRUEFACT_SIGNING_KEY"
WEBHOOK_VARIABLE = "TRUEFACT_WEBHOOK"


def child_environment() -> dict[str, str]:
    """The environment for every process that we start: ours, without the signing key and the webhook."""
    secret = (KEY_VARIABLE, WEBHOOK_VARIABLE)
    return {name: value for name, value in os.environ.items() if name.upper() not in secret}


def forget_signing_key() -> None:
    """For commands that never sign, before they run code that starts child processes by itself."""
    os.environ.pop(KEY_VARIABLE, None)
