"""The words with which an agent presents a claim, and which are no part of it."""

import re

_SOURCE = r"(?:the|this) (?:web ?)?(?:page|site|document|documentation|docs|article|text|table|receipt)"
_SPEAKER = r"(?:I|we)(?:['’]ve| have| had)?(?: (?:now|just|also|already|then))?"
_EXCLAMATION = (
    r"(?:all )?(?:done|set)|ok(?:ay)?|alright|sure|great|perfect|excellent|success|(?:good|great|bad) news"
    r"|(?:the )?task (?:is )?(?:completed?|done|finished|accomplished)"
)
_ASIDE = (
    r"(?:un)?fortunately|sadly|luckily|thankfully|however|finally|additionally|overall|fyi"
    r"|in (?:summary|short|conclusion)|to (?:summari[sz]e|sum up|recap|confirm)"
)
_AS_ASKED = r"as (?:you )?(?:requested|asked|instructed)"
_REPORT = (
    rf"according to {_SOURCE},?|{_SOURCE} (?:says|states|shows|notes|reports|indicates|confirms)(?: that)?:?"
    # Without "that", "I confirmed the booking" is an action.
    rf"|{_SPEAKER} (?:confirmed|verified|checked|found|noticed|saw|see|made sure) that"
    r"|(?:I|we) can (?:now )?(?:confirm|see|report)(?: that|(?= .+ (?:is|are|was|were|has|have) ))"
    rf"|{_SPEAKER} (?:checked|looked),? and(?= (?:the|your|it|there)\b)"
    r"|(?:I am|I['’]m) (?:happy|pleased|glad|sorry) to (?:say|report|confirm)(?: that)?"
    r"|(?:please )?note(?: that|:)|it (?:looks like|appears that|seems that|turns out that)"
)
_OPENING = re.compile(
    rf"^(?:[✅✓✔🎉]\ufe0f? ?|(?:(?:{_EXCLAMATION})(?:[!.,:]+| [-–—])"
    rf"|(?:{_ASIDE})[,:]?|{_AS_ASKED},|{_REPORT}) )+",
    re.I,
)
_CLOSING = re.compile(rf"(?:,? {_AS_ASKED}|(?<!\bis)(?<!\bare) on your behalf)(?=[.!]?$)", re.I)
_FOR_YOU = re.compile(rf"^({_SPEAKER} .+) for you(?=[.!]?$)", re.I)
_WENT_AHEAD = re.compile(rf"^({_SPEAKER}) (?:went|gone) ahead and ", re.I)
_MANAGED = re.compile(rf"^{_SPEAKER} (?:(?:was|were|been) able|managed) to ", re.I)
_SUCCESSFULLY = re.compile(r"^successfully,? | successfully\b", re.I)
_CONDITIONAL = re.compile(r"\b(?:if|when|unless|until|once)\b", re.I)


def unframed(claim: str) -> str:
    """ "Done! I was able to book it for you" claims "I did book it"."""
    text = _CLOSING.sub("", _OPENING.sub("", " ".join(claim.split())))
    return _MANAGED.sub("I did ", _WENT_AHEAD.sub(r"\1 ", _FOR_YOU.sub(r"\1", text)))


def without_successfully(claim: str) -> str:
    """To have placed an order is to have done so successfully. In a condition the word does say something."""
    if _CONDITIONAL.search(claim):
        return claim
    return _SUCCESSFULLY.sub(lambda found: "" if found.start() else "I ", claim)
