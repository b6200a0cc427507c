"""The closed word classes, and the few open ones that the rules lean on."""

from functools import lru_cache
from itertools import permutations

import snowballstemmer


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


COPULAS = words("is are was were be been being am")
AUXILIARIES = COPULAS | words("has have had having do does did can could may might will would shall should")
ARTICLES = words("a an the")
DETERMINERS = ARTICLES | words("your my our this its their")
PRONOUNS = words("it its he his him she her they their them this these those we our us you your i my me")
PREPOSITIONS = words(
    "of in on at to for from by with as into onto within via upon through throughout across per than about "
    "during among between under"
)
RELATIVES = words("which who whom whose that where")
CONJUNCTIONS = words("and or nor &")
CONTRASTS = words("but whereas while although though however yet whilst otherwise")
FUNCTION_WORDS = (
    (AUXILIARIES | ARTICLES | PRONOUNS | PREPOSITIONS | RELATIVES | CONJUNCTIONS | CONTRASTS)
    | words("'s there here also so then thus therefore such just very itself themselves both either please")
    | words("currently now still simply actually indeed too what how yes exactly e.g i.e etc")
)

NEGATORS = words("not no never none neither without nobody nothing non except excluding excl ✗ ✘ ❌ ✕ ✖")
# Other languages are matched word for word, which is only safe if their commonest negators count.
FOREIGN_NEGATORS = words(
    "nicht pas não niet nie не inte ikke ei tidak không "
    "kein keine keinen ohne jamais aucun aucune nunca ningún senza geen нет без 不 没 未 無 无"
)
NEGATES_BEFORE_TO = words(
    "fail fails failed failing refuse refuses refused decline declines declined unable cease ceases ceased "
    "yet neglected forgot"
)
NEGATIVE_WORDS = {
    negative: positive
    for positive, *negatives in _groups(
        "available unavailable, supported unsupported, possible impossible, valid invalid, eligible "
        "ineligible, compatible incompatible, paid unpaid, successful unsuccessful, able unable incapable, "
        "allowed prohibited forbidden disallowed banned, allows prohibits forbids disallows, included "
        "excluded, include exclude, includes excludes, has lacks, have lack, had lacked, "
        "required optional unnecessary, refundable nonrefundable, confirmed unconfirmed, "
        "verified unverified, active inactive"
    )
    for negative in negatives
}
YES_MARKS = words("yes y ✓ ✔ ✅ ☑ included supported available check checkmark")
NO_MARKS = frozenset({"not included", "not available", "not supported"}) | words(
    "no none ✗ ✘ ❌ ✕ ✖ × unavailable unsupported excluded"
)

_IRREGULAR = {
    form: base
    for base, *forms in _groups(
        "begin began begun, become became, break broke broken, bring brought, build built, buy bought, "
        "catch caught, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, "
        "fall fell fallen, fight fought, find found, fly flew flown, get got gotten, give gave given, "
        "go went gone goes, grow grew grown, hide hid hidden, hold held, keep kept, know knew known, "
        "lead led, leave left, lose lost, make made, mean meant, meet met, pay paid, rise rose risen, "
        "run ran, say said, see saw seen, sell sold, send sent, shoot shot, show shown, sing sang sung, "
        "speak spoke spoken, spend spent, stand stood, steal stole stolen, take took taken, teach taught, "
        "tell told, think thought, throw threw thrown, wear wore worn, win won, write wrote written, "
        "withdraw withdrew withdrawn"
    )
    for form in forms
}
IRREGULAR_VERBS = frozenset(_IRREGULAR)

_SYNONYMS = _groups(
    "price cost priced pricing, buy purchase, begin start commence, end finish conclude, allow permit, "
    "require need must necessary mandatory requirement, maximum max, minimum min, big large, small little, "
    "show display, delete remove removal erase, deliver delivery, ship shipment, cancel cancellation, "
    "store storage, arrive arrival, depart departure, expire expiry expiration, approve approval, "
    "renew renewal, weigh weight, pay payment, succeed success, fail failure, "
    "phone telephone tel, email e-mail, quantity qty, only solely exclusively, "
    "all every each any, child children, person people, man men, woman women, index indices, colour color, "
    "centre center, licence license, grey gray, catalogue catalog, favourite favorite, behaviour behavior, "
    "documentation docs, information info, application app, configuration config, free complimentary, "
    "length long, width wide, depth deep, height tall, main primary principal, primarily mainly, "
    "if when whenever, yearly annual annually, subscribe subscription, describe description, "
    "decide decision, increase grow rise, decrease fall, keep retain, employ employee, "
    "choose choice, often frequently, usually generally "
    "typically normally, 1st first, 2nd second, 3rd third, 4th fourth, 5th fifth, 6th sixth, 7th seventh, "
    "8th eighth, 9th ninth, 10th tenth"
)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word)) if len(word) < 40 else word


_CANONICAL = {_stem(word): _stem(group[0]) for group in _SYNONYMS for word in group}


def term_of(word: str) -> str:
    """The form under which a lower-case word, its inflections and its synonyms all match."""
    stem = _stem(_IRREGULAR.get(word, word))
    return _CANONICAL.get(stem, stem)


def terms(text: str) -> frozenset[str]:
    return frozenset(term_of(word) for word in text.split())


def spellings(term: str) -> set[str]:
    """Prefixes, one of which begins every word that has this term."""
    stems = {term, *(stem for stem, canonical in _CANONICAL.items() if canonical == term)}
    irregular = {form for form in _IRREGULAR if term_of(form) == term}
    return {stem[: max(3, len(stem) - 2)] for stem in stems} | irregular


ONLY = term_of("only")

# Verbs that only tie a thing to its attribute, so a table or a label can stand in for them.
LIGHT_VERBS = terms(
    "take use offer provide include come hold contain mean correspond represent get occupy belong become "
    "feature equal map range list set give carry consist comprise locate situate amount stand serve "
    "keep measure last span call name indicate denote specify define"
)
# Nouns that only say what sort of thing their neighbour is, as in "the Pro plan".
SORT_NOUNS = terms(
    "type level value plan tier option product item character setting parameter number amount version "
    "kind status rate package model edition field directive function method command flag code data "
    "customer user company period window date time policy"
)
GENERIC_NOUNS = SORT_NOUNS | terms("description detail note summary name title total")
VERBS = LIGHT_VERBS | terms(
    "accept add allow apply arrive begin buy cancel cause charge close cost cover create default delete "
    "deliver depart depend disable enable end exceed expire fail find follow go happen keep lead leave "
    "let lose make meet modify need open own pay play prevent produce raise reach read receive reduce remain "
    "replace require return run save say see sell send ship show stop store support teach tell turn visit "
    "want weigh win work write"
)

CEILINGS, FLOORS = terms("maximum limit cap largest"), terms("minimum smallest")
LIMIT_WORDS = CEILINGS | FLOORS | terms("upper lower")
# After a name, these make it another product.
EDITIONS = words("plus pro max mini lite ultra xl air premium + ii iii")

# Words under which a statement is not plainly made.
CONDITIONS = words(
    "if unless until when whenever once whether provided assuming depending suppose subject except excluding"
)
HEDGES = words(
    "may might could would maybe perhaps possibly probably likely allegedly reportedly supposedly "
    "rarely seldom hardly barely sometimes occasionally"
)
DISOWNS = words(
    "myth myths untrue rumor rumour hoax misconception unlike unlikely formerly previously soon planned "
    "roadmap upcoming discontinued"
)
# Before a noun, these make it another thing, or only a part of it: a former price is not the price.
REPLACES = words(
    "former ex previous old original fake false alleged proposed future other almost nearly partially "
    "partly half"
)
NARROWS = words(
    "vice deputy assistant anti pseudo partial some select selected certain few most extra additional"
)

_CONTRARIES = _groups(
    "begin end, open close, increase decrease, increase reduce, raise lower, rise fall, high low, "
    "higher lower, big small, bigger smaller, larger smaller, largest smallest, highest lowest, more less, "
    "more fewer, most least, best worst, better worse, before after, earlier later, early late, "
    "above below, first last, win lose, succeed fail, pass fail, accept reject, accept decline, "
    "approve reject decline deny, enable disable, true false, maximum minimum, buy sell, add remove, "
    "public private, free paid, fast slow, faster slower, long short, longer shorter, old new, "
    "older newer, cheap expensive, online offline, north south east west, male female, positive negative, "
    "internal external, import export, upload download, input output, inside outside, "
    "alive dead, fixed variable, automatic manual, permanent temporary, ascending descending, "
    "per_second per_minute hourly daily weekly monthly quarterly yearly, pending confirmed cancelled, "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_CONTRARY_PAIRS = {pair for group in _CONTRARIES for pair in permutations(map(term_of, group), 2)}
_NEGATIVE_PREFIXES = ("un", "in", "im", "dis", "non", "ir", "il", "a")


def contrary(one: str, other: str) -> bool:
    """Whether two terms cannot both be said of one thing."""
    short, long = (one, other) if len(one) < len(other) else (other, one)
    if len(short) > 3 and long.endswith(short) and long.removesuffix(short) in _NEGATIVE_PREFIXES:
        return True
    return one != other and (one, other) in _CONTRARY_PAIRS
