"""Did the agent's write land? The names in `__all__` are public; every module is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

from truefact.base.version import VERSION as __version__

if TYPE_CHECKING:
    from truefact.base.errors import TrueFactError
    from truefact.checks.claims.api import extract
    from truefact.checks.contracts.api import (
        contract,
        run_check,
        run_contract,
        validate_contract,
        verify_with_retry,
        wrap_tool,
    )
    from truefact.checks.readback.run import open_run
    from truefact.steps.adapters.wrap import with_truefact
    from truefact.steps.session.api import attach, launch

__all__ = [
    "TrueFactError",
    "__version__",
    "attach",
    "contract",
    "extract",
    "launch",
    "open_run",
    "run_check",
    "run_contract",
    "validate_contract",
    "verify_with_retry",
    "with_truefact",
    "wrap_tool",
]

# Loaded on first use, so that offline commands and hooks start without trio or CDP.
_HOMES = {
    "TrueFactError": "base.errors",
    "attach": "steps.session.api",
    "contract": "checks.contracts.api",
    "extract": "checks.claims.api",
    "launch": "steps.session.api",
    "open_run": "checks.readback.run",
    "run_check": "checks.contracts.api",
    "run_contract": "checks.contracts.api",
    "validate_contract": "checks.contracts.api",
    "verify_with_retry": "checks.contracts.api",
    "with_truefact": "steps.adapters.wrap",
    "wrap_tool": "checks.contracts.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'truefact' has no attribute {name!r}")
    return getattr(import_module(f"truefact.{_HOMES[name]}"), name)
