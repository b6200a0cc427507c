"""Contracts from the files that a user names."""

import json
import sys
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from fnmatch import fnmatchcase
from typing import Any

from truefact.base.effects import describe
from truefact.base.errors import TrueFactError
from truefact.base.textfile import read_text
from truefact_rules.checks.contracts.model import Contract
from truefact_rules.checks.contracts.parse import InvalidContract, parse_contract

BUILTIN = "builtin"
_SHAPE = "Give one contract, a list of them, or an object with that list as `contracts`."


def load_contracts(paths: Iterable[str]) -> list[Contract]:
    """The word `builtin` stands for the shipped ones."""
    contracts = []
    for path in paths:
        if path == BUILTIN:
            from truefact.checks.contracts.builtin import CONTRACTS

            contracts += CONTRACTS
        else:
            contracts += _parsed(path, _read(path))
    return contracts


def contracts_for(tool: str, contracts: Iterable[Contract]) -> list[Contract]:
    return [contract for contract in contracts if fnmatchcase(tool.lower(), contract.tool.strip().lower())]


def _read(path: str) -> Any:
    if path.endswith((".js", ".mjs", ".cjs", ".ts")):
        raise TrueFactError(
            f"the contracts file {path} is JavaScript",
            "Save its contracts as JSON, and write any verify function in a .py file.",
        )
    text = read_text(path, "the contracts file")
    if path.endswith(".py"):
        return _run_module(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        problem = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise TrueFactError(f"the contracts file {path} is not valid JSON: {problem}", _SHAPE) from None


def _run_module(path: str) -> Any:
    import runpy

    try:
        with redirect_stdout(sys.stderr):  # Stdout belongs to the host's protocol.
            names = runpy.run_path(path)
    except (Exception, SystemExit) as error:
        raise TrueFactError(f"the contracts file {path} raised {describe(error)}", "Correct it.") from None
    if "contracts" not in names:
        raise TrueFactError(f"the contracts file {path} defines no `contracts`", "Set it to a list of them.")
    return names["contracts"]


def _parsed(path: str, document: Any) -> list[Contract]:
    if isinstance(document, Mapping):
        document = document.get("contracts", [document])
    if not isinstance(document, list | tuple) or not document:
        raise TrueFactError(f"the contracts file {path} holds no contracts", _SHAPE)
    contracts = []
    for number, entry in enumerate(document, 1):
        source = entry.get("contract", entry) if isinstance(entry, Mapping) else entry  # A truecall binding.
        try:
            contracts.append(parse_contract(source))
        except InvalidContract as error:
            faults = "; ".join(error.args[0])
            raise TrueFactError(f"contract {number} in {path} is invalid: {faults}", "Correct it.") from None
    return contracts
