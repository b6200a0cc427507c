"""python -m bench.dialects [--recorded] [--cases] [SUITE...]"""

import argparse

from bench.dialects import frameworks, recordings, score
from truefact_rules.base.wilson import rate_text

_FAILED = ("did-not-land", "partly")
# A measure's name, the truths that it counts among, and the verdicts that it counts.
_MEASURES = (
    ("False alarms", ("landed", "no-write"), ("did-not-land",)),
    ("Failures called landed, or unseen", _FAILED, ("landed", "no-write")),
    ("Failures called did-not-land", ("did-not-land",), ("did-not-land",)),
    ("Good writes called landed", ("landed",), ("landed",)),
    ("Reads judged as writes", ("no-write",), ("landed", "inconclusive", "did-not-land")),
)


def _share(results: list[tuple[str, str]], truths: tuple[str, ...], verdicts: tuple[str, ...]) -> str:
    among = [verdict for truth, verdict in results if truth in truths]
    return rate_text(sum(verdict in verdicts for verdict in among), len(among))


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Run each dialect against its real framework, in .cache/dialects, and renew "
        "fixtures/dialects, which `make test` checks.",
        epilog="It needs Node.js 20; for WordPress and MediaWiki, Debian 12 with php-cli, php-mysql, "
        "php-sqlite3, php-xml, php-mbstring and php-intl; and for SignalR, micromamba.",
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(frameworks.NEEDS))
    parser.add_argument("--recorded", action="store_true", help="score fixtures/dialects and run nothing")
    parser.add_argument("--cases", action="store_true", help="print every case, not only the misses")
    options = parser.parse_args()
    if unknown := set(options.suites) - frameworks.NEEDS.keys():
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")

    ours, by_status = [], []
    for suite in options.suites or frameworks.NEEDS:
        if not options.recorded:
            frameworks.record(suite)
        for case in recordings.load(suite):
            verdict = score.verdict_of(case)
            ours.append((case.truth, verdict))
            by_status.append((case.truth, score.status_verdict_of(case)))
            if options.cases or case.truth not in (verdict, "partly"):
                why = "; ".join(write.judgement.why for write in score.writes_of(case))
                print(f"{suite}/{case.name}: truth {case.truth}, verdict {verdict}: {why}", flush=True)

    print(f"\n{'':36}{'TrueFact':32}Status alone")
    for name, truths, verdicts in _MEASURES:
        print(f"{name:36}{_share(ours, truths, verdicts):32}{_share(by_status, truths, verdicts)}")


if __name__ == "__main__":
    main()
