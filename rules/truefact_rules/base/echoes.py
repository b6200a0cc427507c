"""Starring out what the user typed or sent where a message repeats it, and leaving the message readable.

A server that says "Customer has no billing address" is not repeating `type=customer`. So words that any
message may use, and numbers under 100, count as an echo only in quotes or as a whole sentence.
"""

import re
from collections.abc import Iterable

from truefact_rules.base.spelling import Spelt, letters, plain

COMMON_WORDS = frozenset(
    """
    a about above accept accepted access account action active add added address admin after again all allow
    allowed already also amount an and another any api app application apply approve approved archive are as
    asc at attachment author available back bad balance be because been before being below between billing
    blank blocked body book booking both but by can cancel canceled cancelled cannot card cart category change
    changed character characters check checkout choice choose city client close closed code column comment
    company complete completed confirm conflict contact contain content continue copy could country coupon
    create created credit currency current custom customer data database date day days declined default delete
    deleted delivery demo denied desc description detail details did disable disabled discount do document
    does done draft due duplicate edit email empty enable enabled end enough enter entry error event exist
    exists expired export failed failure false field fields file filter first folder for forbidden form format
    found from full get go group guest has have here hidden high home how html id if image import in incorrect
    index info input insert instead insufficient internal into invalid invoice is issue it item items its json
    key label language large last later least left length less limit line link list locked log login logout
    long low manager many match max maximum may me member message method min minimum missing mode more most
    move must my name need needs new next no none normal not note nothing now null number object of off ok old
    on once one only open option or order orders other our out over owner page paid password path pay payment
    pending per permission phone plan please post preview price primary private product profile project
    provide public publish published quantity query rate read ready reason record reference refund rejected
    remove removed rename reply report request required reset resource restore retry review role root row run
    same save saved search secret select send sent server service session set settings shipping short should
    show sign since size small so sold some something sorry standard start state status step still stock
    string subject submit subscription success such support system table tag taken task tax team test text
    than that the their then there these they this ticket time title to token too total true try type unable
    unavailable undefined under unique unknown until up update updated upload url us use used user username
    users valid validation value version view was we went were what when which while who will with without
    work write wrong yes yet you your
    """.split()
)
OPENING_QUOTES = "\"'`“”„‘’«‹「『([<"
_CLOSING_QUOTES = "\"'`“”‘’»›」』)]>…"
# Scripts that are written without spaces, or that join endings to a name, are taken a letter at a time.
_UNSPACED = "\u0e00-\u0eff\u1100-\u11ff\u3040-\u9fff"
_WORD = re.compile(rf"\d+|[^\W\d_{_UNSPACED}]+|(?=\w)[{_UNSPACED}]")
_SPACED_WORD = re.compile(rf"[^\W_{_UNSPACED}]{{3,}}")
_TOKEN = re.compile(r"[\w*+=-]{16,}", re.ASCII)
_SENTENCE_WORDS = 5
_NAME_WORDS, _NAME_LENGTH = 4, 80
_EXCERPT_BYTES, _QUOTED_EXCERPT_BYTES = 16, 4
_MAX_MESSAGE = 2000


def without_echoes(message: str, typed: Iterable[str], named: Iterable[str] = ()) -> str:
    """Any telling part of what was `typed` goes. What a URL `named` goes only where it is repeated whole."""
    texts = set(typed)
    spellings = {letters(text) for text in texts}
    wholes = spellings.union(map(letters, named))
    for text in texts:  # A name is often repeated in part.
        if len(text) <= _NAME_LENGTH and len(parts := _SPACED_WORD.findall(plain(text))) <= _NAME_WORDS:
            wholes.update(part for part in parts if part not in COMMON_WORDS)
    if not any(wholes):
        return message
    everything, spelt = " ".join(spellings), Spelt(message[:_MAX_MESSAGE])
    words = list(_WORD.finditer(spelt.plain))
    done = 0
    for first, opening in enumerate(words):
        run, is_telling, is_within = "", False, True
        for last in range(first, len(words)):
            word = words[last]
            run += word[0]
            is_within = is_within and run in everything
            if not is_within and len(run) > _NAME_LENGTH:
                break
            is_telling = is_telling or last - first + 1 >= _SENTENCE_WORDS or _is_telling(word[0], run)
            if last < done or not (is_within or run in wholes):
                continue
            is_quoted = _is_quoted(spelt.plain, opening.start(), word.end())
            is_excerpt = len(run.encode()) >= (_QUOTED_EXCERPT_BYTES if is_quoted else _EXCERPT_BYTES)
            is_long_number = run.isdigit() and len(run) >= 6
            if (is_telling or is_quoted) and (run in wholes or is_excerpt or is_long_number):
                spelt.star(opening.start(), word.end())
                done = last + 1
    return _TOKEN.sub(_all_or_nothing, str(spelt))


def _all_or_nothing(token: re.Match[str]) -> str:
    """With a part starred, as in `****_key_7f3a9c21d4`, the rest could no longer be known for a secret."""
    return "*" * len(token[0]) if "*" in token[0] and re.search(r"\d", token[0]) else token[0]


def _is_telling(word: str, run: str) -> bool:
    if word.isdigit():
        return len(run) > 2 or not run.isdigit()
    return len(run) > 1 and word not in COMMON_WORDS and (len(word) > 1 or not word.isascii())


def _is_quoted(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 2) : start].strip(), text[end : end + 3].strip()
    is_closed = after.startswith((*_CLOSING_QUOTES, "..."))
    return before.endswith(tuple(OPENING_QUOTES)) and is_closed
