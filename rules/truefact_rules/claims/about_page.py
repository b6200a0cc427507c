"""Claims about the page itself: what it links to, and which headings and controls it has."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from urllib.parse import unquote

from truefact_rules.base.urls import host_of
from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.tokens import Lexeme, tokenize
from truefact_rules.claims.links import link_terms
from truefact_rules.claims.outcome import Appraisal, ClaimVerdict, joined
from truefact_rules.claims.page import FormControl, Outline, hold_sign_in
from truefact_rules.claims.retrieve import searchable

_PAGE = r"(?:(?:the|this) (?:web ?|home ?)?(?:page|site)|it)"
_NOT = r"(?P<not> does not| doesn't)?"
_THINGS = "link|button|form|field|input|box|bar|checkbox|dropdown|heading|section"
_LINKS_TO = re.compile(rf"{_PAGE}{_NOT} links? (?:out )?to (?P<name>.+)", re.I)
_HAS = re.compile(
    rf"(?:{_PAGE}{_NOT} (?:has|have|contains?|includes?|shows?|offers?|provides?|displays?)"
    r"|there (?:is|are)(?P<not2> not)?)"
    rf" (?:(?P<no>no) |an? |any |the )?(?P<before>.*?) ?\b(?P<thing>{_THINGS})s?\b"
    r"(?: (?:to|for|called|named|labell?ed|titled|about|on|that says|saying|with the text|with)"
    r" (?P<after>.+)| (?P<quoted>[\"'“‘].+))?",
    re.I,
)
_TITLED = re.compile(
    rf"(?:{_PAGE} is (?:titled|called)|(?:{_PAGE}(?:'s)?|its) (?P<what>title|(?:main )?heading) is"
    rf"|the (?P<what2>title|(?:main )?heading) of {_PAGE} is) (?P<name>.+)",
    re.I,
)
_MENTIONS = re.compile(
    rf"{_PAGE}{_NOT} (?:mentions?|contains? the (?:text|words?|phrase)) (?P<name>.+)", re.I
)
_ASKS_FOR = re.compile(rf"{_PAGE}{_NOT} asks? for (?P<name>.+)", re.I)
_IS_ON_THE_PAGE = re.compile(rf"(.+) (?:is|appears) on {_PAGE}", re.I)
_ON_THE_PAGE = re.compile(rf" (?:on|in) {_PAGE}$", re.I)
_SECOND_CLAIM = re.compile(rf"({_PAGE} .+?),? and (?:it )?((?:has|links|contains|includes|shows) .+)", re.I)
_MAX_FITTING = 50
_FILLER = lexicon.terms("page site website")
_TYPED = frozenset("text email password search tel url number date textarea".split())
_ROLES = {"button": {"button"}, "checkbox": {"checkbox"}, "dropdown": {"select"}}

Candidate = tuple[str, set[str]]  # What to quote, and the terms that describe it.


def judge_page_claim(claim: str, page: Outline) -> Appraisal | None:
    """None for a claim that is not about the page itself."""
    text = " ".join(claim.split()).rstrip(". ")
    if found := _SECOND_CLAIM.fullmatch(text):
        parts = judge_page_claim(found[1], page), judge_page_claim(f"It {found[2]}", page)
        return joined([part for part in parts if part]) if all(parts) else None
    if found := _IS_ON_THE_PAGE.fullmatch(text):
        text = f"There is {found[1]}"
    text = _ON_THE_PAGE.sub("", text)
    if found := _ASKS_FOR.fullmatch(text):
        return _presence("field", found["name"], bool(found["not"]), page)
    if found := _TITLED.fullmatch(text):
        return _title(found["name"], (found["what"] or found["what2"] or "title").lower(), page)
    if found := _LINKS_TO.fullmatch(text):
        return _presence("link", found["name"], bool(found["not"]), page)
    if found := _MENTIONS.fullmatch(text):
        return _presence("mention", found["name"], bool(found["not"]), page)
    if found := _HAS.fullmatch(text):
        name = f"{found['before']} {found['after'] or found['quoted'] or ''}"
        return _presence(found["thing"].lower(), name, any(found[n] for n in ("not", "not2", "no")), page)
    return None


def _terms(text: str) -> set[str]:
    return {
        token.term or "not" for token in tokenize(text[:300]) if token.content or token.kind is Lexeme.NEGATOR
    }


def _title(name: str, what: str, page: Outline) -> Appraisal:
    main = [line.text for line in page.lines if line.level == 1][:1]
    titles = [title for title in (main if "heading" in what else [page.title, *main]) if title]
    for title in titles:
        if any(_terms(part) == _terms(name) for part in (title, *re.split(" [-|–—·:] ", title))):
            return Appraisal(
                ClaimVerdict.SUPPORTED, f"that is the page's {what}", False, (title,), ("page-structure",)
            )
    if not titles:
        return Appraisal(ClaimVerdict.INSUFFICIENT, f"the page has no {what}", signals=("page-structure",))
    close = any(_terms(name) <= _terms(title) for title in titles)
    verdict = ClaimVerdict.SUPPORTED if close else ClaimVerdict.CONTRADICTED
    return Appraisal(
        verdict, f'the page\'s {what} is "{titles[0]}"', close, (titles[0],), ("page-structure",)
    )


def _presence(thing: str, name: str, denied: bool, page: Outline) -> Appraisal:
    """ "Terms and conditions" may be one link, and "name and email" two fields."""
    whole = _presence_of_one(thing, name, denied, page)
    if whole.settled or " and " not in name:
        return whole
    return joined([_presence_of_one(thing, part, denied, page) for part in name.split(" and ")])


def _presence_of_one(thing: str, name: str, denied: bool, page: Outline) -> Appraisal:
    wanted = _terms(name) - _FILLER - ({"field"} if thing == "form" else set())
    address = (
        re.sub(r"^https?://|/$", "", name.strip(" \"'").lower()) if re.search(r"\w[./]\w|^/", name) else None
    )
    if thing == "link" and address and " " not in address:
        exact = re.compile(rf"(?:^|//|//www\.|(?=/)){re.escape(address)}(?:$|[/?#])")
        matches = [link.text or link.url for link in page.links if exact.search(link.url.lower())]
    else:
        fitting = islice((each for each in _candidates(thing, page, name) if wanted <= each[1]), _MAX_FITTING)
        matches = [quote for quote, _ in sorted(fitting, key=lambda each: len(each[1]))]
    signals = ("page-structure",)
    if matches:
        verdict = ClaimVerdict.CONTRADICTED if denied else ClaimVerdict.SUPPORTED
        return Appraisal(
            verdict,
            f"the page has such a {thing}",
            False,
            tuple(filter(None, matches[:3])),
            signals,
            coverage=1,
        )
    why = f"the page shows no such {thing}"
    if denied:  # It may be there under another name.
        return Appraisal(ClaimVerdict.SUPPORTED, why, True, (), signals)
    return Appraisal(ClaimVerdict.INSUFFICIENT, why, True, (), signals)


def _candidates(thing: str, page: Outline, name: str) -> Iterator[Candidate]:
    if thing == "link":
        # Tokenizing every link is slow, so those without the words are passed over first.
        wanted = [
            lexicon.spellings(term) for term in _terms(name) - _FILLER if term.isalpha() and term != "not"
        ]
        for link in dict.fromkeys(page.links):
            said = searchable(f"{link.text} {unquote(link.url)}")
            if not all(any(prefix in said for prefix in prefixes) for prefixes in wanted):
                continue
            text, path = link_terms(link)
            yield (
                link.text,
                _terms(link.text) | text | path | _terms(host_of(link.url).replace(".", " ")),
            )
    elif thing in ("heading", "section"):
        yield from ((line.text, _terms(line.text)) for line in page.lines if line.level)
    elif thing == "mention":
        bare = re.sub("^(?:the|an?) ", "", name.strip("\"'“”‘’ "))
        phrase = re.compile(rf"(?<!\w){re.escape(bare)}s?(?!\w)", re.I)
        yield from (
            (each.snippets[0], _terms(name)) for each in page.passages if phrase.search(each.snippets[0])
        )
    elif thing == "form":
        yield from _forms(page)
    else:
        for control in page.controls:
            if control.role in _ROLES.get(thing, _TYPED | {"select"}):
                yield control.label, _control_terms(control)


def _control_terms(control: FormControl) -> set[str]:
    if control.role == "button":
        return _terms(control.label)
    search = "search" if control.name in ("q", "query") else ""
    return _terms(f"{control.label} {control.role} {re.sub(r'[-_]', ' ', control.name)} {search}")


def _forms(page: Outline) -> Iterator[Candidate]:
    """A form is known by its fields, its buttons and the heading over it."""
    headings: dict[int | None, str] = {}
    heading = ""
    for item in page.items:
        if isinstance(item, FormControl):
            headings.setdefault(item.form, heading)
        heading = item.text if getattr(item, "level", 0) and not isinstance(item, FormControl) else heading
    for form, group in groupby(sorted(page.controls, key=lambda c: c.form or 0), key=lambda c: c.form):
        controls = list(group)
        fields = [control for control in controls if control.role != "button"]
        passwords = [control for control in fields if control.role == "password"]
        if not fields or (form is None and not passwords and len(fields) == len(controls)):
            continue
        buttons = [control.label for control in controls if control.role == "button"]
        described = _terms(headings[form]).union(*map(_control_terms, controls))
        joining = lexicon.terms("signup register registration")
        if described & joining or (passwords and lexicon.terms("create account") <= described):
            described |= joining
        elif hold_sign_in(fields):
            described.add("login")
        if any(control.autocomplete.startswith("cc-") for control in fields) or "card" in described:
            described |= lexicon.terms("payment credit card")
        yield next(filter(None, [*buttons, *(control.label for control in fields)]), ""), described
