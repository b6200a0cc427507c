"""The choices that a user makes about judging traffic."""

from msgspec import Struct

from truefact_rules.network.scope import OriginPattern
from truefact_rules.network.user_rules import UserRule


class Settings(Struct, frozen=True, kw_only=True):
    api_origins: tuple[OriginPattern, ...] = ()
    read_bodies: bool = True
    only_user_actions: bool = False
    rules: tuple[UserRule, ...] = ()
