"""From options and truefact.toml to the rules' settings."""

import re
from collections.abc import Iterable

from truefact.base.errors import TrueFactError, suggest
from truefact.log.records import Json
from truefact_rules.base.methods import method_problem
from truefact_rules.traffic.events import READ_METHODS
from truefact_rules.traffic.scope import OriginPattern, parse_origin
from truefact_rules.traffic.settings import Condition, Settings, UserRule, parse_rule


def make_settings(
    *,
    api_origins: str | Iterable[str] = (),
    body_errors: bool = True,
    only_user_actions: bool = False,
    rules: object = (),
    rules_from: str = "the rules",
) -> Settings:
    """`rules` are `[[rule]]` tables, and `rules_from` names their file in errors."""
    lists = [api_origins] if isinstance(api_origins, str) else api_origins
    origins = [name.strip() for names in lists for name in names.split(",") if name.strip()]
    if not isinstance(rules, list | tuple):
        raise TrueFactError(f"rule in {rules_from} is not a list of tables", "Head each one with [[rule]].")
    return Settings(
        api_origins=tuple(map(_origin, origins)),
        read_bodies=body_errors,
        only_user_actions=only_user_actions,
        rules=tuple(_rule(table, number, rules_from) for number, table in enumerate(rules, 1)),
    )


def settings_record(settings: Settings, *, keep_messages: bool | None) -> Json:
    return {
        "apiOrigins": [origin.text for origin in settings.api_origins],
        "bodyErrors": settings.read_bodies,
        "onlyUserActions": settings.only_user_actions,
        "keepMessages": keep_messages is not False,
        "rules": [rule.url for rule in settings.rules],
    }


def _origin(text: str) -> OriginPattern:
    if origin := parse_origin(text):
        return origin
    raise TrueFactError(
        f"{text!r} is not an origin",
        "Give --api-origins a host, host:port, https://host, *.example.com or *, with no path.",
    )


def _rule(table: object, number: int, source: str) -> UserRule:
    try:
        rule = parse_rule(table)
    except ValueError as error:
        problem = str(error).replace("Object contains", "it has an").replace("Object missing", "it lacks the")
        unknown = re.search(r"unknown field `(.*?)`", problem)
        known = Condition.__struct_fields__ if " - at " in problem else UserRule.__struct_fields__
        example = 'For example: url = "*/api/save" with failure = { json = "state", equals = "bad" }'
        raise TrueFactError(
            f"rule {number} in {source} is not valid: {problem.replace('$.', '')}",
            suggest(unknown[1], known) if unknown else example,
        ) from None
    if rule.method and (fix := _method_fix(rule.method)):
        raise TrueFactError(f"rule {number} in {source} can never match the method {rule.method!r}", fix)
    return rule


def _method_fix(method: str) -> str | None:
    if method.upper() in READ_METHODS:
        return "Rules apply to writes and socket calls. Give POST, PUT, PATCH, DELETE or WS, or leave it out."
    return method_problem(method)
