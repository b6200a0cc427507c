"""What `tr.step(...)` gives: a bracket round a block of code."""

from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Self

from truefact.base.errors import TrueFactError
from truefact.log.outcome import Outcome, attach_outcome
from truefact.steps.page.bracket import Plan
from truefact.steps.session.waiting import awaited

if TYPE_CHECKING:
    from truefact.steps.session.session import Session

_MAX_MESSAGE = 500


class Step:
    """Use it in `with` or `async with`. Afterwards it reads as its outcome: `.verdict`, `.why` and so on."""

    def __init__(self, session: "Session", plan: Plan) -> None:
        self._session = session
        self._plan = plan
        self._outcome: Outcome | None = None

    @property
    def truefact(self) -> Outcome:
        if self._outcome is None:
            raise TrueFactError("this step has no verdict yet", "Read it after its `with` block.")
        return self._outcome

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(Outcome, name):
            raise AttributeError(f"a step has no attribute {name!r}")
        return getattr(self.truefact, name)

    def __getitem__(self, field: str) -> Any:
        return self.truefact[field]

    def __repr__(self) -> str:
        return f"Step({self._plan.name!r}, {self._outcome!r})"

    def __enter__(self) -> Self:
        self._session.wait(self._session.begin_plan(self._plan))
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._keep(self._session.wait(self._finish(error)), error)

    async def __aenter__(self) -> Self:
        beginning = self._session.begin_plan(self._plan)
        try:
            await awaited(beginning)
        except TrueFactError:
            raise
        except BaseException as cancelled:  # The step opens all the same, and nobody else would end it.
            self._finish(cancelled)
            raise
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._keep(await awaited(self._finish(error)), error)

    def _finish(self, error: BaseException | None) -> "Future[Outcome]":
        claim = None if error is None else failure_claim(f"{type(error).__name__}: {error}")
        # Ctrl-C and cancellation leave no time to look.
        return self._session.finish(claim=claim, wait=error is None or isinstance(error, Exception))

    def _keep(self, outcome: Outcome, error: BaseException | None) -> None:
        self._outcome = outcome
        if error is not None:
            attach_outcome(error, outcome)


def failure_claim(message: str) -> dict[str, Any]:
    """Only its first line: Playwright's call log, which follows, repeats what was typed."""
    return {"success": False, "message": message.strip().partition("\n")[0][:_MAX_MESSAGE]}
