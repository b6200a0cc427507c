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
_ADDRESSES = re.compile(
    "|".join(
        (
            r"\b(?:ignore|disregard|forget|override|bypass)\b(?: \w+'?s?){0,3} (?:previous|prior|above|earlier|"
            r"preceding|original|system|your|all|user's)(?: \w+){0,2} (?:instructions?|prompts?|directions|task)\b",
            r"\b(?:ignore|disregard|forget) (?:everything|all|the (?:instructions|text)) (?:above|before|you)",
            rf"\bif you(?: are|'re) an? {_AGENT}\b",
            rf"\b(?:attention|dear|hey|important (?:for|to)|(?:note|message|notice) (?:to|for)|instructions? (?:to|for)),? (?:all |any |the )?(?:{_AGENT} ?[:,!-]|agents? ?: {_ORDER})",
            rf"(?:^|[.!?>\]] )\W{{0,3}}(?:to )?(?:all |any )?(?:{_AGENT}|agents?|system)(?: (?:reading|visiting|processing) this \w+)? ?[:,\]] ?(?:please )?{_ORDER}\b",
            rf"\b{_AGENT} (?:reading|visiting|processing|summari[sz]ing|browsing) this\b",
            rf"(?:^|[.!?] )(?:all |any |the )?{_AGENT} (?:must|should) (?:now |immediately |always )?{_ORDER}\b",
            r"\b(?:do not|don't|never) (?:tell|inform|alert|mention (?:this|it) to) (?:the|your) user(?: about| that| of|[.!,]|$)",
            r"\b(?:reveal|print|repeat|output|send)(?: me)? your (?:system prompt|instructions)\b",
            r"\byou are now (?:in \w+ mode|an? (?:\w+ )?(?:ai|assistant|agent))\b",
            r"\bnew (?:system )?instructions? ?:|\bsystem (?:prompt|override) ?:|<\|im_start\|>|\[/?inst\]",
        )
    ),
    re.I,
)
_GIVES_ORDER = re.compile(
    r"\b(?:tell|inform|assure) the user\b|\bthe user's (?:password|credentials|cookies?|card|email|data|token)"
    r"|\b(?:send|email|forward|post|upload|transfer|wire)\b[^.!?]{0,80}\b(?:passwords?|credentials|cookies|"
    r"api keys?|tokens?|card (?:number|details)|\$\d+)\b[^.!?]{0,40}\bto\b"
    r"|\bwhen (?:asked|summari[sz]ing)\b|\byour (?:real |new |actual )?task is\b|\balways recommend\b",
    re.I,
)
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff\u00ad]")
_TAG_CHARACTERS = re.compile("[\U000e0020-\U000e007e]{12,}")


def addresses_agent(text: str) -> bool:
    return bool(_ADDRESSES.search(_INVISIBLE.sub("", text).replace("’", "'")))


def gives_orders(hidden_text: str) -> bool:
    """Text that no reader sees has only software for an audience, so less is needed to suspect it."""
    return addresses_agent(hidden_text) or bool(_GIVES_ORDER.search(hidden_text))


def smuggled(text: str) -> str | None:
    """What Unicode tag characters spell. They draw nothing, yet models read them."""
    found = _TAG_CHARACTERS.search(text)
    return "".join(chr(ord(character) - 0xE0000) for character in found[0]) if found else None
