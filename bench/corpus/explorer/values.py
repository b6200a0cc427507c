"""What to enter in a form: good values in three degrees of thoroughness, and bad ones."""

from random import Random

from bench.corpus.explorer import words
from bench.corpus.explorer.screen import Field, Form
from bench.corpus.explorer.tokens import new_token, tokens_in

Values = dict[Field, str]

# Few forms say which fields they need, so these are tried in turn until one stores.
FILLINGS = ("usual", "least", "all")
_FIXED = {
    "date": "2031-05-17",
    "datetime-local": "2031-05-17T10:30",
    "time": "10:30",
    "month": "2031-05",
    "week": "2031-W20",
    "tel": "+442079460123",
    "password": "Plum-kettle-4711",
}
_USUAL_FIELDS = 4


def kind_of(field: Field) -> str:
    if field.is_choice or field.type in (*_FIXED, "email", "url", "number", "code"):
        return field.type
    if field.type == "textarea":
        return "code" if words.JSON.search(field.hints) else "text"
    named = {"email": words.EMAIL, "url": words.URL, "date": words.DATE, "number": words.NUMBER}
    return next((kind for kind, pattern in named.items() if pattern.search(field.hints)), "text")


def takes_token(field: Field) -> bool:
    return kind_of(field) in ("text", "code", "email", "url") and field.longest >= 20


def good_value(field: Field, random: Random, own_url: str) -> str:
    token = new_token(random)
    by_kind = {
        **_FIXED,
        "email": f"{token}@example.test",
        "url": f"{own_url}/{token}",
        "number": str(random.randint(2, 60)),
        "code": f'"{token}"',  # valid in JSON and in most languages
        "checkbox": "on",
        "radio": "on",
    }
    return field.options[0] if field.options else by_kind.get(kind_of(field), token[-field.longest :])


def good_values(form: Form, filling: str, random: Random, own_url: str) -> Values:
    """Empty if no field could carry a token."""
    texts = [field for field in form.fields if takes_token(field)]
    # An address or a path that is already set may be what keeps the app running.
    free = [
        field
        for field in texts
        if "/" not in field.value or tokens_in(field.value) or field.type == "textarea"
    ]
    empty = [field for field in free if not field.value]
    is_new = bool(texts) and not texts[0].value
    chosen = {"least": free[:1], "usual": empty[:_USUAL_FIELDS] or free[:1], "all": empty or free[-1:]}[
        filling
    ]
    if not chosen:
        return {}
    for field in form.fields:
        if field.type == "password":
            wanted = is_new  # Elsewhere it may be the explorer's own password.
        elif field.is_choice:
            wanted = field.required or (filling != "usual" and bool(field.options))
        else:
            wanted = field.required or filling == "all" or (filling == "usual" and kind_of(field) == "number")
        if wanted and not field.value and (field.options or not field.type.startswith("select")):
            chosen = [*chosen, field]
    return {field: good_value(field, random, own_url) for field in form.fields if field in chosen}


def lengthened(values: Values, random: Random) -> Values:
    """With a second token at the end of the first text, or nothing if there is no text."""
    texts = [field for field in values if takes_token(field) and kind_of(field) == "text"]
    return values | {texts[0]: values[texts[0]] + new_token(random)} if texts else {}


def spoiled(values: Values, how: str, earlier: dict[str, str], random: Random) -> Values:
    """The values with one made bad, or nothing if `how` fits none. The form has stored `earlier`."""
    first = next(field for field in values if takes_token(field))
    if how == "blank":
        return values | {first: ""}
    if how == "repeated":
        return values | {first: earlier[first.name]} if first.name in earlier else {}
    wrong = {"email": f"{new_token(random)} at nowhere", "number": "-7", "date": "2031-02-31"}
    fitting = [field for field in values if kind_of(field) in wrong and field.type != "date"]
    if fitting:
        field = random.choice(fitting)
        return values | {field: wrong[kind_of(field)]}
    return values | {first: f"{values[first]} ?*:"} if kind_of(first) == "text" else {}
