import click

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted
from truefact.cli.options import config_option, remark, trust_options
from truefact.log.reader import LogReader
from truefact.reports.learning.lessons import lessons_of, refusals_of
from truefact.reports.learning.samples import read_samples
from truefact.reports.learning.text import rules_text
from truefact.reports.paths import find_logs


@click.command()
@click.argument("paths", metavar="LOG...", nargs=-1, required=True)
@trust_options
@config_option
def command(paths: tuple[str, ...], public_key: str | None, allow_open: bool) -> None:
    """Print a rules file that the good runs in these logs, folders or globs all meet."""
    readers = [LogReader(log, public_key=public_key, parallel=True) for log in find_logs(paths)]
    samples = read_samples(readers, allow_open=allow_open)
    samples = [sample for sample in samples if not all(kind.is_background for kind in sample.kinds)]
    lessons, refusals = lessons_of(samples), list(refusals_of(samples))
    if not lessons:
        raise TrueFactError("these logs hold no write to learn from", "Give the logs of runs that went well.")
    click.echo(rules_text(lessons, refusals, len(samples)))
    if refusals:
        failed = counted(len(refusals), "kind")
        remark([f"{failed} of write failed. Uncomment the rule for any refusal that is wanted"])
