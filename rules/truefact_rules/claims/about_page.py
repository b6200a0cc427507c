"""Claims about the page itself: what it links to, and which headings and controls it has."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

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
_VERBS = {
    "link": "links? (?:out )?to",
    "mention": "mentions?|contains? the (?:text|words?|phrase)",
    "field": "asks? for",
}
_HAS = re.compile(
    rf"(?:{_PAGE}{_NOT} (?:has|have|contains?|includes?|shows?|offers?|provides?|displays?)"
    r"|there (?:is|are)(?P<not2> not)?)"
    rf" (?:(?P<no>no) |an? |any |the )?(?P<before>.*?) ?\b(?P<thing>{_THINGS})s?\b"
    r"(?: (?:to|for|called|named|labell?ed|titled|about|on|that says|saying|with the text|with)"
    r" (?P<after>.+)| (?P<quoted>[\"'“‘].+))?",
    re.I,
)
_TITLED = re.compile(
    rf"(?:{_PAGE} is (?:titled|called)|(?:{_PAGE}(?:'s)?|its) (?:title|(?:main )?heading) is"
    rf"|the (?:title|(?:main )?heading) of {_PAGE} is) (.+)",
    re.I,
)
_SECOND_CLAIM = re.compile(rf"({_PAGE} .+?),? and (?:it )?((?:has|links|contains|includes|shows) .+)", re.I)
_FILLER = lexicon.terms("page site website")
_JOINING = lexicon.terms("signup register registration")
_TYPED = frozenset("text email password search tel url number date textarea select".split())
_ROLES = {"button": {"button"}, "checkbox": {"checkbox"}, "dropdown": {"select"}}
_SIGNALS = ("page-structure",)

Candidate = tuple[str, set[str]]  # What to quote, and the terms that describe it.


def judge_page_claim(claim: str, page: Outline) -> Appraisal | None:
    """None for a claim that is not about the page itself."""
    text = " ".join(claim.split()).rstrip(". ")
    if found := _SECOND_CLAIM.fullmatch(text):
        parts = judge_page_claim(found[1], page), judge_page_claim(f"It {found[2]}", page)
        return joined([part for part in parts if part]) if all(parts) else None
    text = re.sub(rf"^(.+) (?:is|appears) on {_PAGE}$", r"There is \1", text, flags=re.I)
    text = re.sub(rf" (?:on|in) {_PAGE}$", "", text, flags=re.I)
    if found := _TITLED.fullmatch(text):
        return _title(found[1], page)
    for thing, verb in _VERBS.items():
        if found := re.fullmatch(rf"{_PAGE}{_NOT} (?:{verb}) (?P<name>.+)", text, re.I):
            return _presence(thing, found["name"], bool(found["not"]), page)
    if found := _HAS.fullmatch(text):
        name = f"{found['before']} {found['after'] or found['quoted'] or ''}"
        return _presence(found["thing"].lower(), name, any(found[n] for n in ("not", "not2", "no")), page)
    return None


def _terms(text: str) -> set[str]:
    return {
        each.term or "not" for each in tokenize(text[:300]) if each.content or each.kind is Lexeme.NEGATOR
    }


def _title(name: str, page: Outline) -> Appraisal:
    """The title or the main heading, whole or as one part of "Plans | Acme"."""
    titles = list(filter(None, (page.title, *[line.text for line in page.lines if line.level == 1][:1])))
    if not titles:
        return Appraisal(ClaimVerdict.INSUFFICIENT, "the page has no title", signals=_SIGNALS)
    title = next((each for each in titles if _terms(name) <= _terms(each)), None)
    is_exact = any(
        _terms(part) == _terms(name) for each in titles for part in (each, *re.split(" [-|–—·:] ", each))
    )
    verdict = ClaimVerdict.SUPPORTED if title else ClaimVerdict.CONTRADICTED
    shown = title or titles[0]
    return Appraisal(
        verdict, f'the page is headed "{shown}"', bool(title) and not is_exact, (shown,), _SIGNALS
    )


def _presence(thing: str, name: str, denied: bool, page: Outline) -> Appraisal:
    wanted = _terms(name) - _FILLER - ({"field"} if thing == "form" else set())
    if quotes := list(
        islice((quote for quote, terms in _candidates(thing, page, name) if wanted <= terms), 3)
    ):
        verdict = ClaimVerdict.CONTRADICTED if denied else ClaimVerdict.SUPPORTED
        return Appraisal(
            verdict, f"the page has such a {thing}", False, tuple(filter(None, quotes)), _SIGNALS
        )
    if " and " in name:  # "Terms and conditions" may be one link, and "name and email" two fields.
        return joined([_presence(thing, part, denied, page) for part in name.split(" and ")])
    # What is denied may be there under another name, so that needs review too.
    verdict = ClaimVerdict.SUPPORTED if denied else ClaimVerdict.INSUFFICIENT
    return Appraisal(verdict, f"the page shows no such {thing}", True, (), _SIGNALS)


def _candidates(thing: str, page: Outline, name: str) -> Iterator[Candidate]:
    bare = re.escape(re.sub("^(?:the|an?) |^https?://|/$", "", name.strip("\"'“”‘’ ")))
    if thing == "link" and re.search(r"\w[./]\w|^ */", name):
        address = re.compile(rf"(?:^|//|//www\.|(?=/)){bare}(?:$|[/?#])", re.I)
        yield from ((link.text or link.url, _terms(name)) for link in page.links if address.search(link.url))
    elif thing == "link":
        # Tokenizing every link is slow, so those without the words are passed over first.
        prefixes = {prefix for term in _terms(name) - _FILLER for prefix in lexicon.spellings(term)} or {""}
        for link in dict.fromkeys(page.links):
            if any(map(searchable(f"{link.text} {link.url}").__contains__, prefixes)):
                yield (
                    link.text,
                    _terms(link.text) | link_terms(link) | _terms(host_of(link.url).replace(".", " ")),
                )
    elif thing in ("heading", "section"):
        yield from ((line.text, _terms(line.text)) for line in page.lines if line.level)
    elif thing == "mention":
        phrase = re.compile(rf"(?<!\w){bare}s?(?!\w)", re.I)
        yield from ((line.text, _terms(name)) for line in page.lines if phrase.search(line.text))
    elif thing == "form":
        yield from _forms(page)
    else:
        roles = _ROLES.get(thing, _TYPED)
        yield from ((each.label, _control_terms(each)) for each in page.controls if each.role in roles)


def _control_terms(control: FormControl) -> set[str]:
    if control.role == "button":
        return _terms(control.label)
    return _terms(f"{control.label} {control.role} {re.sub(r'[-_]', ' ', control.name)}")


def _forms(page: Outline) -> Iterator[Candidate]:
    """A form is known by its fields and its buttons."""
    forms: dict[int | None, list[FormControl]] = defaultdict(list)
    for control in page.controls:
        forms[control.form].append(control)
    for controls in forms.values():
        described = set[str]().union(*map(_control_terms, controls))
        if described & _JOINING or lexicon.terms("create account") <= described:
            described |= _JOINING
        elif hold_sign_in(controls):
            described.add("login")
        if any(control.autocomplete.startswith("cc-") for control in controls) or "card" in described:
            described |= lexicon.terms("payment credit card")
        if any(control.role != "button" for control in controls):
            yield controls[-1].label, described
