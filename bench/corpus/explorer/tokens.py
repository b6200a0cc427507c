"""Words that nothing else contains, so that finding one in a store shows which action put it there."""

import re
from random import Random

TOKEN = re.compile(r"zqx[a-z]{6}")


def new_token(random: Random) -> str:
    return "zqx" + "".join(random.choices("abcdefghiklmnoprstuvw", k=6))


def tokens_in(text: str) -> list[str]:
    """Servers may change a value's case."""
    return TOKEN.findall(text.lower())
