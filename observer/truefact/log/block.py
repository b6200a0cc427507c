"""What a worker can tell of a block of lines without knowing what came before it."""

from msgspec import Struct

from truefact.log.fields import text_at
from truefact.log.line import OverLimit, check_line, signature_holds
from truefact.log.records import Record


class Stretch(Struct, frozen=True):
    """Records that follow one another inside one run. Only the link into the first is left to check."""

    previous: object
    first_seq: int
    records: int
    signed: int
    lines: int
    head: str


def signer_after(record: Record, signer: str | None) -> str | None:
    """The key in force from this record on."""
    return (text_at(record, "publicKey") or None) if record.get("kind") == "run" else signer


def check_block(task: tuple[bytes, str | None, bool]) -> Stretch | bool:
    """Whether every hash and signature holds; a `Stretch` if more than that is known.

    The task is the block, the key in force before it, and whether no run may replace that key.
    """
    block, signer, pinned = task
    lines = block.splitlines()
    first: Record = {}
    head, seq, signed, unbroken = "", 0, 0, True
    for line in lines:
        try:
            record, problem = check_line(line)
        except OverLimit:
            return False
        if record is None or problem:
            if line.strip():
                return False
            continue
        if record.get("kind") in ("run", "seal"):
            unbroken = False
            signer = signer if pinned else signer_after(record, signer)
        if "sig" in record:
            signed += 1
            if signer and not signature_holds(record, signer):
                return False
        if not first:
            first = record
            unbroken = unbroken and type(record.get("seq")) is int
            seq = record["seq"] if unbroken else 0
        elif record.get("prevHash") != head or record.get("seq") != seq:
            unbroken = False
        head, seq = record["hash"], seq + 1
    if not first or not unbroken:
        return True
    return Stretch(first.get("prevHash"), first["seq"], seq - first["seq"], signed, len(lines), head)
