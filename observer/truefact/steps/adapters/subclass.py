"""Changing one object's methods in place.

It gets a subclass of its own class, so it still passes its framework's type checks, every earlier reference
to it is wrapped too, and no other instance is touched.
"""

from collections.abc import Callable
from functools import cache, wraps
from inspect import iscoroutinefunction
from operator import attrgetter
from typing import Any

from truefact.base.errors import TrueFactError

Overrides = Callable[[Any], dict[str, Any]]
"""From a class to the attributes that are to replace its own."""


def refuse_unless_it_has(subject: object, framework: str, version: str, *paths: str) -> None:
    """Before anything of it is changed. `version` is the one that is known to have them."""
    for path in paths:
        try:
            attrgetter(path)(subject)
        except Exception:  # A framework may raise an error of its own for a name that it has dropped.
            raise TrueFactError(
                f"with_truefact cannot wrap this version of {framework}, which has no {path}",
                f"Run it unwrapped, under `truefact watch -- COMMAND`, or use {framework} {version}.",
            ) from None


def override(subject: object, overrides: Overrides, **state: object) -> None:
    subject.__class__ = _subclass(vars(type(subject)).get("_truefact_base", type(subject)), overrides)
    vars(subject).update(state)


def handing_out(member: Any, overrides: Overrides) -> Any:
    """A method or property whose results are overridden too, and share their giver's `_truefact`."""
    if isinstance(member, property):
        return property(handing_out(member.fget, overrides))

    def adopt(giver: Any, result: Any) -> Any:
        for each in result if isinstance(result, list) else [result]:
            if each is not None:
                override(each, overrides, _truefact=giver._truefact)
        return result

    @wraps(member)
    def plain(self: Any, *args: Any, **kwargs: Any) -> Any:
        return adopt(self, member(self, *args, **kwargs))

    @wraps(member)
    async def awaited(self: Any, *args: Any, **kwargs: Any) -> Any:
        return adopt(self, await member(self, *args, **kwargs))

    return awaited if iscoroutinefunction(member) else plain


@cache
def _subclass(base: type, overrides: Overrides) -> type:
    return type(
        base.__name__, (base,), {**overrides(base), "_truefact_base": base, "__module__": base.__module__}
    )
