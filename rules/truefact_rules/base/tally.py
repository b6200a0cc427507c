"""Counting a run's writes by their last word, and the run's verdict that follows."""

from collections.abc import Iterable

from truefact_rules.base.verdict import Verdict

_UNCOUNTED, _LANDED, _READ_BACK, _FAILED, _INCONCLUSIVE, _CORRECTED, _ASIDE = range(7)
_STATES: dict[str, int] = {Verdict.LANDED: _LANDED, Verdict.DID_NOT_LAND: _FAILED}


class Tally:
    """One run's counts. It keeps a byte per record, since any record may be superseded later."""

    def __init__(self, first_seq: int = 0) -> None:
        self.gaps = 0
        self._first_seq = first_seq
        self._states = bytearray()
        self._totals = [0] * 7
        self._corrections: dict[int, list[int]] = {}
        self._calls: dict[int, tuple[str, int]] = {}
        self.background = dict.fromkeys((verdict.value for verdict in Verdict), 0)
        """The page's own calls, by verdict."""

    def add(
        self,
        seq: int | None,
        verdict: str,
        supersedes: int | None = None,
        corrects: Iterable[int] = (),
        *,
        was_read_back: bool = False,
    ) -> None:
        """Count a write. `seq` is None for one that could not be stored."""
        state = _STATES.get(verdict, _INCONCLUSIVE)
        if supersedes is not None:
            self._withdraw(supersedes)
        if state == _LANDED:
            for earlier in corrects:
                if self._state(earlier) == _FAILED:
                    self._move(earlier, _CORRECTED)
                    if seq is not None:
                        self._corrections.setdefault(seq, []).append(earlier)
        self._put(seq, _READ_BACK if state == _LANDED and was_read_back else state)

    def add_aside(self, seq: int | None, verdict: str | None, calls: int, supersedes: int | None) -> None:
        """A record of requests that are no writes: the page's own, or with no verdict, unjudged ones."""
        if supersedes is not None:
            for earlier in self._withdraw(supersedes):  # What was no write has put nothing right.
                if self.is_corrected(earlier):
                    self._move(earlier, _FAILED)
        if verdict is not None:
            self.background[verdict] += calls
            if seq is not None:
                self._calls[seq] = verdict, calls
        self._put(seq, _ASIDE)

    def is_last_word(self, seq: int) -> bool:
        return self._state(seq) != _UNCOUNTED

    def is_corrected(self, seq: int) -> bool:
        return self._state(seq) == _CORRECTED

    @property
    def counts(self) -> dict[str, int]:
        """Writes by verdict. A corrected failure keeps its verdict, so it is among the did-not-land."""
        return {
            Verdict.LANDED.value: self._totals[_LANDED] + self._totals[_READ_BACK],
            Verdict.DID_NOT_LAND.value: self._totals[_FAILED] + self._totals[_CORRECTED],
            Verdict.INCONCLUSIVE.value: self._totals[_INCONCLUSIVE],
        }

    @property
    def corrected(self) -> int:
        return self._totals[_CORRECTED]

    @property
    def read_back(self) -> int:
        """The landed writes that a later read showed to be stored."""
        return self._totals[_READ_BACK]

    @property
    def writes(self) -> int:
        return sum(self._totals[_LANDED:_ASIDE])

    def verdict(self, *, sealed: bool = True) -> Verdict:
        if self._totals[_FAILED]:
            return Verdict.DID_NOT_LAND
        if self._totals[_INCONCLUSIVE] or self.gaps or not sealed or not self.writes:
            return Verdict.INCONCLUSIVE
        return Verdict.LANDED

    def passes(self, *, strict: bool) -> bool:
        if strict:
            blemished = self.corrected or self.background[Verdict.DID_NOT_LAND]
            return self.verdict() is Verdict.LANDED and not blemished
        return self.verdict() is not Verdict.DID_NOT_LAND

    def _put(self, seq: int | None, state: int) -> None:
        self._totals[state] += 1
        if seq is not None:
            self._states.extend(bytes(seq - self._first_seq - len(self._states)))
            self._states.append(state)

    def _withdraw(self, seq: int) -> list[int]:
        """Gives the failures that the record had corrected."""
        self._move(seq, _UNCOUNTED)
        if seq in self._calls:
            verdict, calls = self._calls.pop(seq)
            self.background[verdict] -= calls
        return self._corrections.pop(seq, [])

    def _state(self, seq: int) -> int:
        index = seq - self._first_seq
        return self._states[index] if 0 <= index < len(self._states) else _UNCOUNTED

    def _move(self, seq: int, state: int) -> None:
        if previous := self._state(seq):
            self._totals[previous] -= 1
            self._totals[state] += 1
            self._states[seq - self._first_seq] = state
