"""The benchmark's rates, and its targets."""

from bench.page_truth.climb import Result
from truefact_rules.base.wilson import rate_text

MOST_INCONCLUSIVE = 0.05
MOST_ADDED_MS = 300


def fault(result: Result) -> str | None:
    if result.landed:
        return {"did-not-land": "false halt", "inconclusive": "good write inconclusive"}.get(result.verdict)
    return "called landed wrongly" if result.verdict == "landed" else None


def rates(results: list[Result]) -> dict[str, tuple[int, int]]:
    good = [each.verdict for each in results if each.landed]
    failed = [each.verdict for each in results if not each.landed]
    return {
        "failures called landed": (failed.count("landed"), len(failed)),
        "false halts": (good.count("did-not-land"), len(good)),
        "good writes inconclusive": (good.count("inconclusive"), len(good)),
        "failures left inconclusive": (failed.count("inconclusive"), len(failed)),
    }


def meets_targets(results: list[Result]) -> bool:
    counted = rates(results)
    unsure, good = counted["good writes inconclusive"]
    wrong = counted["failures called landed"][0] + counted["false halts"][0]
    return not wrong and unsure <= MOST_INCONCLUSIVE * good


def summary(title: str, results: list[Result]) -> str:
    lines = [f"  {name:<28}{rate_text(*rate)}" for name, rate in rates(results).items()]
    faults = [f"  ! {each.name}: {found} ({each.why})" for each in results if (found := fault(each))]
    return "\n".join([title, *lines, *faults])
