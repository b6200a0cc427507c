"""Filling templates in a shell command without letting a value become syntax.

A value goes into an environment variable, and the template becomes a reference
to that, quoted to suit its place. So a mistake in following the quotes can garble a check, but cannot run
a value. Where the script itself has text parsed a second time (eval, sh -c, ssh, arithmetic, a here
document), only a value made of plain characters is let through, and no other ever
enters the script.
"""

import re

from msgspec import Struct

from truefact_rules.checks.contracts.model import Unverifiable
from truefact_rules.checks.contracts.templates import TEMPLATE, Scope, text_at

_SHELL = r"(?:ba|da|z|k|a|c|tc|fi)?sh"
_PLAIN = re.compile(r"(?!-\D)[\w@%+:,./-]+")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_PIPED_TO_SHELL = re.compile(rf"(?<!\|)\|\s*(?:sudo\s+|env\s+)?(?:\S*/)?{_SHELL}(?![\w.-])")
_REPARSERS = frozenset({"eval", "ssh", "su", "trap", "watch", "let", "[[", "parallel", "adb"})
_TAKE_NO_OPTIONS = frozenset({"test", "[", "echo", "printf", "case", "for", "--"})
_TOKEN = re.compile(r"\$\(\(|\$\(|\(\(|\)\)|<<|\\.|.", re.DOTALL)
_CLOSERS = {"$((": "))", "((": "))", "$(": ")", "(": ")", "`": "`"}


class Script(Struct, frozen=True):
    text: str
    variables: dict[str, str]


class _Command(Struct):
    """The simple command being read, at one level of nesting. Its last word is still being read."""

    words: list[str]
    closer: str = ""
    quote: str = ""


class _ScriptReader:
    """Follows a script far enough to know the quotes and the command around each template."""

    def __init__(self) -> None:
        self.nesting = [_Command([""])]
        self.past_here_document = False

    def read(self, text: str) -> None:
        at = 0
        while at < len(text):
            command = self.nesting[-1]
            found = _TOKEN.match(text, at)
            assert found is not None
            token = text[at] if command.quote in ("'", "#") else found[0]
            if token == "))" and command.closer != "))":
                token = ")"
            at += len(token)
            self._take(token, command)

    def _take(self, token: str, command: _Command) -> None:
        if command.quote == "#":
            if token == "\n":
                command.quote, command.words = "", [""]
        elif token == command.quote:
            command.quote = ""
        elif command.quote == "'" or (command.quote and token not in ("$((", "$(", "`")):
            command.words[-1] += token
        elif token == command.closer and not command.quote:
            self.nesting.pop()
            self.nesting[-1].words[-1] += "$"
        elif token in _CLOSERS:
            self.nesting.append(_Command([""], _CLOSERS[token]))
        elif token in ("'", '"') or (token == "#" and not command.words[-1]):
            command.quote = token
        elif token in (";", "|", "&", "\n"):
            command.words = [""]
        elif token in (" ", "\t", "\\\n"):
            command.words += [""] if command.words[-1] else []
        else:
            self.past_here_document |= token == "<<"
            command.words[-1] += token

    def is_parsed_again(self) -> bool:
        return self.past_here_document or any(
            command.closer == "))" or _parses_its_argument(command.words[:-1]) for command in self.nesting
        )

    def could_be_an_option(self) -> bool:
        *earlier, current = self.nesting[-1].words
        return not current and earlier[-1:] != ["-e"] and not _TAKE_NO_OPTIONS.intersection(earlier)


def fill_command(template: str, scope: Scope) -> Script:
    reader, script = _ScriptReader(), ""
    variables: dict[str, str] = {}
    *pieces, ending = TEMPLATE.split(template)
    for literal, path in zip(pieces[::2], pieces[1::2], strict=True):
        reader.read(literal)
        script += literal
        value, shown = text_at(scope, path), f"{{{{{path}}}}}"
        if "\0" in value:
            raise Unverifiable(f"{shown} holds a NUL, which no command can be given")
        if value.startswith("-") and not _NUMBER.fullmatch(value) and reader.could_be_an_option():
            raise Unverifiable(f"{shown} begins with a dash and would be read as an option; put -- before it")
        command = reader.nesting[-1]
        if reader.is_parsed_again() or _PIPED_TO_SHELL.search(template):
            if not _PLAIN.fullmatch(value) or script.endswith(("$", "${", "\\")):
                raise Unverifiable(
                    f"{shown} is not a plain word, and this command would parse it again as shell; "
                    f"pass it as an argument, as in sh -c 'test -f \"$1\"' sh {shown}"
                )
            if reader.past_here_document or command.closer == "))":  # A quoted reference fails in these.
                script += value
                continue
        name = f"TRUEFACT_VALUE_{len(variables)}"
        variables[name] = value
        script = _with_reference(script, name, command.quote)
        command.words[-1] += "$"
    return Script(script + ending, variables)


def _with_reference(script: str, name: str, quote: str) -> str:
    if quote == "'":
        return f"{script}'\"${{{name}}}\"'"
    backslashes = len(script.removesuffix("$")) - len(script.removesuffix("$").rstrip("\\"))
    if script.endswith("$") and backslashes % 2 == 0:  # A price, as in ${{args.total}}.
        script = script[:-1] + "\\$"
    elif script.endswith("\\") and backslashes % 2:
        script += "\\"
    return f"{script}${{{name}}}" if quote == '"' else f'{script}"${{{name}}}"'


def _parses_its_argument(words: list[str]) -> bool:
    names = [word.rpartition("/")[2] for word in words]
    if _REPARSERS.intersection(names):
        return True
    operands = [word for word in words[-2:] if word != "--"]
    is_script = bool(operands) and re.fullmatch(r"-[a-z]*c[a-z]*", operands[-1]) is not None
    return is_script and any(re.fullmatch(rf"{_SHELL}|\$\{{?SHELL\}}?", name) for name in names)
