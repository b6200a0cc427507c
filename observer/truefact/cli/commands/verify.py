import click

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, json_line, printable
from truefact.cli.options import config_option, json_option, remark, trust_options
from truefact.log.integrity import Integrity
from truefact.log.reader import Entry, LogReader


@click.command()
@click.argument("log")
@trust_options
@click.option("--head", metavar="HASH", help="Require the log to end in this hash, as watch printed it.")
@json_option
@config_option
def command(log: str, public_key: str | None, allow_open: bool, head: str | None, as_json: bool) -> None:
    """Check the chain, seals and signatures of LOG (a file, a .gz file, or - for standard input).

    It says nothing of verdicts. It exits 0 if the log is sound, 1 with the first broken line, and 2 if it
    cannot read the file. An empty file fails. So does half a last line, and with --pubkey a missing seal,
    unless --allow-open is given. --json gives {ok, line, problem, records, runs, openRuns, signed, head}.
    """
    if head is not None and not (head := head.strip().lower()):
        raise TrueFactError("--head is empty", "Give the hash that was printed when the run was sealed.")
    reader = LogReader(log, public_key=public_key, parallel=True)
    integrity = Integrity(reader)
    head_line = None
    for item in integrity.sound_part(reader.skim()):
        if head and reader.head == head and isinstance(item, Entry):
            head_line = item.line

    cut = None if allow_open else (integrity.unsealed if public_key else integrity.torn)
    flaw = integrity.flaw or cut
    problem = str(flaw) if flaw else _ending_problem(reader, head, head_line)
    if as_json:
        facts = {"records": reader.records, "runs": integrity.runs, "openRuns": integrity.open_runs}
        where = {"line": flaw.line if flaw else None, "problem": problem}
        click.echo(
            json_line({"ok": not problem, **where, **facts, "signed": reader.signed, "head": reader.head})
        )
    elif problem:
        click.echo(printable(f"FAILED  {reader.name}: {problem}"))
    else:
        size = f"{counted(reader.records, 'record')} in {counted(integrity.runs, 'run')}"
        sealed = "sealed, " if integrity.is_sealed else ""
        click.echo(printable(f"ok  {reader.name}: chain intact, {size}, {sealed}{integrity.signing}"))
        click.echo(f"head {reader.head}")
    if problem:
        if cut and not integrity.flaw:
            click.echo("The lines before are sound. --allow-open accepts that.", err=True)
        raise SystemExit(1)
    remark(filter(None, [integrity.unsealed, *integrity.remarks]))


def _ending_problem(reader: LogReader, head: str | None, head_line: int | None) -> str | None:
    if not reader.records:
        return "it holds no records"
    if not head or head == reader.head:
        return None
    if head_line:
        return f"--head is the hash of line {head_line}, and the log goes on past it"
    return f"it ends in {reader.head}, not in --head: runs were removed from the end, or it is another log"
