"""From options and truefact.toml to the rules' settings."""

import re
from collections.abc import Iterable

from truefact.base.errors import TrueFactError, suggest
from truefact.log.records import Code, Json
from truefact_rules.base.evidence import SEEN_BY_ID, Seen
from truefact_rules.base.methods import method_problem
from truefact_rules.traffic.events import READ_METHODS
from truefact_rules.traffic.scope import OriginPattern, parse_origin
from truefact_rules.traffic.settings import Condition, Settings, UserRule, parse_rule
from truefact_rules.web.notices import is_selector

JUDGING_OPTIONS = (
    "api_origins",
    "body_errors",
    "page_messages",
    "ignore_evidence",
    "ignore_element",
    "only_user_actions",
)
_ATTRIBUTE_OR_ESCAPE = re.compile(r"\[[^]]*\]|\\.")
_NEEDS_OTHER_ELEMENTS = re.compile(r"[+~]|:(?:has|empty|(?:nth|first|last|only)-[\w-]+)", re.IGNORECASE)


def make_settings(
    *,
    api_origins: str | Iterable[str] = (),
    body_errors: bool = True,
    page_messages: bool = True,
    ignore_evidence: str | Iterable[str] = (),
    ignore_element: str | Iterable[str] = (),
    only_user_actions: bool = False,
    rules: object = (),
    rules_from: str = "the rules",
) -> Settings:
    """`rules` are `[[rule]]` tables, and `rules_from` names their file in errors."""
    selectors = [ignore_element] if isinstance(ignore_element, str) else ignore_element
    if not isinstance(rules, list | tuple):
        raise TrueFactError(f"rule in {rules_from} is not a list of tables", "Head each one with [[rule]].")
    return Settings(
        api_origins=tuple(map(_origin, _names(api_origins))),
        read_bodies=body_errors,
        read_page=page_messages,
        switched_off=frozenset(map(_evidence, _names(ignore_evidence))),
        ignored_elements=tuple(map(_selector, selectors)),
        only_user_actions=only_user_actions,
        rules=tuple(_rule(table, number, rules_from) for number, table in enumerate(rules, 1)),
    )


def settings_record(settings: Settings, *, keep_messages: bool | None) -> Json:
    return {
        "apiOrigins": [origin.text for origin in settings.api_origins],
        "bodyErrors": settings.read_bodies,
        "pageMessages": settings.read_page,
        "ignoreEvidence": sorted(Code(seen.id) for seen in settings.switched_off),
        "ignoreElement": list(settings.ignored_elements),
        "onlyUserActions": settings.only_user_actions,
        "keepMessages": keep_messages is not False,
        "rules": [rule.url for rule in settings.rules],
    }


def _names(given: str | Iterable[str]) -> list[str]:
    lists = [given] if isinstance(given, str) else given
    return [name.strip() for names in lists for name in names.split(",") if name.strip()]


def _evidence(name: str) -> Seen:
    if name not in SEEN_BY_ID:
        raise TrueFactError(f"ignore-evidence: no evidence has the id {name!r}", suggest(name, SEEN_BY_ID))
    return SEEN_BY_ID[name]


def _selector(text: str) -> str:
    example = "Name the element or one around it, such as .build-status or #sidebar .alert."
    if not is_selector(text):
        raise TrueFactError(f"ignore-element: {text!r} is not a CSS selector", example)
    if found := _NEEDS_OTHER_ELEMENTS.search(_ATTRIBUTE_OR_ESCAPE.sub("", text)):
        raise TrueFactError(
            f"ignore-element: {text!r} cannot use {found[0]!r}, since only an element and its ancestors "
            "are matched, and not its siblings or children",
            example,
        )
    return text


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
