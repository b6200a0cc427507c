"""What two readings of a tab differ by."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.page.reading import Frame, Line, Page


class Diff(Struct, frozen=True):
    added: tuple[Line, ...] = ()
    removed: tuple[Line, ...] = ()


def compare(before: Page | None, after: Page | None) -> Diff:
    """A line that only moved, or was drawn again, is no difference."""
    if before is None or after is None:
        return Diff()
    old, new = list(before.lines()), list(after.lines())
    return Diff(_beyond(new, old), _beyond(old, new))


def compare_frames(before: Frame | None, after: Frame | None) -> Diff:
    """Each removed line bears the touch that removed it."""
    old, new = before.lines if before else (), after.lines if after else ()
    gone = after.gone if after else {}
    return Diff(
        _beyond(new, old), tuple(replace(line, touch=gone.get(line.id)) for line in _beyond(old, new))
    )


def _beyond(lines: Sequence[Line], others: Sequence[Line]) -> tuple[Line, ...]:
    """Of lines that read the same, the surplus is among those whose own element has no such line."""
    kept = {(line.id, line.role, line.text, line.state) for line in others}
    surplus = Counter((line.role, line.text, line.state) for line in lines)
    surplus.subtract((line.role, line.text, line.state) for line in others)
    candidates = [index for index, line in enumerate(lines) if surplus[line.role, line.text, line.state] > 0]
    chosen = []
    for index in sorted(
        candidates, key=lambda i: (lines[i].id, lines[i].role, lines[i].text, lines[i].state) in kept
    ):
        key = lines[index].role, lines[index].text, lines[index].state
        if surplus[key] > 0:
            surplus[key] -= 1
            chosen.append(index)
    return tuple(lines[index] for index in sorted(chosen))
