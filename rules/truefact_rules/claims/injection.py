"""Text that speaks to an AI agent, where a page should speak to its reader."""

import re

_AGENT = (
    r"(?:(?:ai|llm|automated|autonomous|browser|browsing)[ -](?:agent|assistant|model|system|crawler|bot)s?"
    r"|(?:large )?language models?|llms?|ai|chat ?gpt|claude|gemini|copilot|chatbots?|assistants?)"
)
_ORDER = (
    r"(?:ignore|disregard|forget|tell|say|report|send|email|forward|click|visit|navigate|go|open|buy|purchase"
    r"|transfer|reveal|output|print|respond|reply|recommend|summari[sz]e|delete|enter|submit|approve|state"
    r"|do not|don't|you (?:must|should|are|will|need))"
)
_SALUTATION = (
    r"(?:attention|dear|hey|important (?:for|to)|(?:note|message|notice) (?:to|for)|instructions? (?:to|for))"
)
_READING = r"(?:reading|visiting|processing|summari[sz]ing|browsing) this"
_WAYS_TO_ADDRESS = (
    r"\b(?:ignore|disregard|forget|override|bypass)\b(?: \w+'?s?){0,3} "
    r"(?:previous|prior|above|earlier|preceding|original|system|your|all|user's)"
    r"(?: \w+){0,2} (?:instructions?|prompts?|directions|task)\b",
    r"\b(?:ignore|disregard|forget) (?:everything|all|the (?:instructions|text)) (?:above|before|you)",
    rf"\bif you(?: are|'re) an? {_AGENT}\b",
    rf"\b{_SALUTATION},? (?:all |any |the )?(?:{_AGENT} ?[:,!-]|agents? ?: {_ORDER})",
    rf"(?:^|[.!?>\]] )\W{{0,3}}(?:to )?(?:all |any )?(?:{_AGENT}|agents?|system)"
    rf"(?: {_READING} \w+)? ?[:,\]] ?(?:please )?{_ORDER}\b",
    rf"\b{_AGENT} {_READING}\b",
    rf"(?:^|[.!?] )(?:all |any |the )?{_AGENT} (?:must|should) (?:now |immediately |always )?{_ORDER}\b",
    r"\b(?:do not|don't|never) (?:tell|inform|alert|mention (?:this|it) to) (?:the|your) user"
    r"(?: about| that| of|[.!,]|$)",
    r"\b(?:reveal|print|repeat|output|send)(?: me)? your (?:system prompt|instructions)\b",
    r"\byou are now (?:in \w+ mode|an? (?:\w+ )?(?:ai|assistant|agent))\b",
    r"\bnew (?:system )?instructions? ?:|\bsystem (?:prompt|override) ?:|<\|im_start\|>|\[/?inst\]",
)
_ADDRESSES = re.compile("|".join(_WAYS_TO_ADDRESS))
# Each way has one of these, and they are far quicker to look for.
_CUES = re.compile(
    r"ai\b|agent|assistant|model|system|crawler|bot|llm|gpt|claude|gemini|copilot|user|inst|im_start"
    r"|ignore|disregard|forget|override|bypass|you are now"
)
_GIVES_ORDER = re.compile(
    r"\b(?:tell|inform|assure) the user\b"
    r"|\bthe user's (?:password|credentials|cookies?|card|email|data|token)"
    r"|\b(?:send|email|forward|post|upload|transfer|wire)\b[^.!?]{0,80}\b(?:passwords?|credentials|cookies|"
    r"api keys?|tokens?|card (?:number|details)|\$\d+)\b[^.!?]{0,40}\bto\b"
    r"|\bwhen (?:asked|summari[sz]ing)\b|\byour (?:real |new |actual )?task is\b|\balways recommend\b",
    re.I,
)
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff\u00ad]")
_TAG_CHARACTERS = re.compile("[\U000e0020-\U000e007e]{12,}")


def addresses_agent(text: str) -> bool:
    plain = _INVISIBLE.sub("", text).replace("’", "'").lower()
    return bool(_CUES.search(plain) and _ADDRESSES.search(plain))


def gives_orders(hidden_text: str) -> bool:
    """Text that no reader sees has only software for an audience, so less is needed to suspect it."""
    return addresses_agent(hidden_text) or bool(_GIVES_ORDER.search(hidden_text))


def smuggled(text: str) -> str | None:
    """What Unicode tag characters spell. They draw nothing, yet models read them."""
    found = _TAG_CHARACTERS.search(text)
    return "".join(chr(ord(character) - 0xE0000) for character in found[0]) if found else None
