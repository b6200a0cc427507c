"""Whether a file shows what a coding agent's Write, Edit, NotebookEdit or apply_patch asked for.

Formatters run as hooks too, at the same moment, so a file that differs only in layout has the edit, and
one that is merely close to it tells nothing. A file is its text with plain newlines, or None if missing.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from truefact_rules.base.text import plain_newlines
from truefact_rules.checks.contracts.model import Finding, Unverifiable

_LAYOUT = re.compile(r"""[\s'"`‘’“”,;()\ufeff]+""")
_CLOSE_ENOUGH = 0.8
_SECTION = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_MISSING = "no file exists there"
_REWRITTEN = "it has similar text, so something else may have rewritten it since"


class Hunk(Struct, frozen=True):
    """`may_repeat` is true when `old` may have stood in other places too, which keep it."""

    old: str
    new: str
    may_repeat: bool = False


class Patched(Struct, frozen=True):
    """One file of a patch. With neither `content` nor `hunks`, it must be gone."""

    path: str
    content: str | None = None
    hunks: tuple[Hunk, ...] | None = None


def write_finding(path: str, text: str | None, content: str, original: str | None = None) -> Finding:
    expected = f"{path} to hold the content that was written"
    content = plain_newlines(content)
    if text is None:
        return Finding(False, expected, _MISSING)
    if text == content:
        return Finding(True, expected, "it does")
    if original is not None and text == plain_newlines(original):
        if _bare(text) == _bare(content):
            return Finding(None, expected, "it is as it was, though a formatter may have put it back")
        return Finding(False, expected, "it is unchanged")
    if _bare(text) == _bare(content):
        return Finding(True, expected, "it does, apart from layout")
    if _bare(content).startswith(_bare(text)):
        return Finding(False, expected, "it is cut short" if text else "it is empty")
    if min(_share_found(content, text), _share_found(text, content)) >= _CLOSE_ENOUGH:
        return Finding(None, expected, _REWRITTEN)
    return Finding(False, expected, "it holds something else")


def edit_finding(path: str, text: str | None, hunk: Hunk, *, everywhere: bool = False) -> Finding:
    """The tools refuse an `old` that is not unique, unless it is to be replaced `everywhere`."""
    expected = f"{path} to show the edit"
    if text is None:
        return Finding(False, expected, _MISSING)
    old, new = plain_newlines(hunk.old), plain_newlines(hunk.new)
    has_new = new in text
    if _remains(old, new, text) and (has_new or _remains(_bare(old), _bare(new), _bare(text), True)):
        if has_new and new not in old and not everywhere:
            return Finding(None, expected, "it has both the old text and the new")
        if _bare(old) == _bare(new):
            return Finding(None, expected, "it has the old layout, though a formatter may have put it back")
        return Finding(False, expected, "it still has the old text")
    if has_new or _bare(new) in _bare(text):
        return Finding(True, expected, "it does")
    if _share_found(new, text) >= _CLOSE_ENOUGH:
        return Finding(None, expected, _REWRITTEN)
    return Finding(False, expected, "it lacks the new text")


def notebook_finding(path: str, text: str | None, args: Mapping[str, Any]) -> Finding:
    deleting, cell_id = args.get("edit_mode") == "delete", args.get("cell_id")
    expected = f"{path} to have {'lost the cell' if deleting else 'a cell with the new source'}"
    if text is None:
        return Finding(False, expected, _MISSING)
    try:
        cells = [(cell.get("id"), "".join(cell["source"])) for cell in json.loads(text)["cells"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Finding(False, expected, "it is not a valid notebook")
    named = [source for identity, source in cells if cell_id and identity == cell_id]
    if deleting:
        if not named and re.fullmatch(r"cell-\d+|\d*", str(cell_id or "")):
            return Finding(None, expected, "the cell was named by its position, which another now has")
        return Finding(not named, expected, "the cell is still there" if named else "it is gone")
    candidates = named if named and args.get("edit_mode") != "insert" else [source for _, source in cells]
    holds = _bare(args["new_source"]) in map(_bare, candidates)
    return Finding(holds, expected, "it has" if holds else "the source is not there")


def patched_finding(patched: Patched, text: str | None) -> Finding:
    path = patched.path
    if patched.content is not None:
        return write_finding(path, text, patched.content)
    if patched.hunks is None:
        return Finding(text is None, f"{path} to be gone", "it is" if text is None else "it is still there")
    expected = f"{path} to show the patch"
    if text is None:
        return Finding(False, expected, _MISSING)
    # Codex matches lines without regard to the space around them.
    lines = _trimmed(text)
    found = [_hunk_finding(path, text, lines, hunk) for hunk in patched.hunks]
    return worst(found, Finding(True, expected, "it does"))


def worst(findings: list[Finding], otherwise: Finding) -> Finding:
    unmet = [finding for finding in findings if not finding.holds]
    return min(unmet, key=lambda finding: finding.holds is None, default=otherwise)


def parse_patch(patch: str) -> list[Patched]:
    """The last word on each file of a `*** Begin Patch` envelope."""
    sections: list[tuple[str, str, list[str]]] = []
    for line in plain_newlines(patch).split("\n"):
        if line.strip() == "*** End Patch":
            break
        if heading := _SECTION.match(line):
            sections.append((heading[1], heading[2].strip(), []))
        elif sections and not line.startswith("***"):
            sections[-1][2].append(line)
    files: dict[str, Patched] = {}
    previous = ""
    for operation, path, lines in sections:
        if operation == "Move to":
            files[previous] = Patched(previous)
        if operation == "Add File":
            files[path] = Patched(path, content="".join(f"{line[1:]}\n" for line in lines if line[:1] == "+"))
        else:
            files[path] = Patched(path, hunks=None if operation == "Delete File" else _hunks(lines))
        previous = path
    if not files:
        raise Unverifiable("the patch names no file")
    return list(files.values())


def _remains(old: str, new: str, text: str, if_alike: bool = False) -> bool:
    """The old text may lie within the new, as when lines are added to a block, and does not count there."""
    if not old or old == new:
        return if_alike
    return old in (text.replace(new, "\0") if old in new else text)


def _hunk_finding(path: str, text: str, lines: str, hunk: Hunk) -> Finding:
    expected = f"{path} to show the patch"
    old, new = _trimmed(hunk.old), _trimmed(hunk.new)
    if new == old and new in lines:
        whole, was, now = (f"\n{part}\n" for part in (text, hunk.old, hunk.new))
        is_exact = now in whole and (was in now or was not in whole)
        return Finding(is_exact or None, expected, "it does" if is_exact else "its layout differs")
    if hunk.may_repeat and new in lines and new not in old:
        return Finding(True, expected, "it does")
    if hunk.may_repeat and old and old in lines and new in old:
        return Finding(None, expected, "it has the removed lines, though they may have stood there twice")
    finding = edit_finding(path, lines, Hunk(old, new))
    return Finding(finding.holds, expected, finding.actual)


def _hunks(lines: list[str]) -> tuple[Hunk, ...]:
    groups: list[tuple[str, list[str]]] = [("", [])]
    for line in lines:
        if line.startswith("@@"):
            groups.append((line[2:].strip(), []))
        else:
            groups[-1][1].append(line)
    hunks = []
    for anchor, group in groups:
        old, new = ("\n".join(line[1:] for line in group if line[:1] != other) for other in "+-")
        if old != new:
            hunks.append(Hunk(old, new, may_repeat=bool(anchor) or not new.strip()))
    return tuple(hunks)


def _trimmed(text: str) -> str:
    """Whole lines, each between newlines, so that `x = 1` is not found in `x = 10`."""
    kept = [line.strip() for line in text.strip().split("\n")]
    return "\n" + "\n".join(kept) + "\n" if text.strip() else ""


def _bare(text: str) -> str:
    return _LAYOUT.sub("", text)


def _share_found(wanted: str, text: str) -> float:
    words = Counter(re.findall(r"\w+", wanted))
    return (words & Counter(re.findall(r"\w+", text))).total() / words.total() if words else 0
