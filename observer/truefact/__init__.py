"""Did the agent's write land? The names in `__all__` are public; every module is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

from truefact.version import VERSION as __version__

if TYPE_CHECKING:
    from truefact.adapters.wrap import with_truefact
    from truefact.claims.api import extract
    from truefact.contracts.api import (
        contract,
        run_check,
        run_contract,
        validate_contract,
        verify_with_retry,
        wrap_tool,
    )
    from truefact.errors import TrueFactError
    from truefact.readback.api import open_run
    from truefact.session.api import attach, launch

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
    "TrueFactError": "errors",
    "attach": "session.api",
    "contract": "contracts.api",
    "extract": "claims.api",
    "launch": "session.api",
    "open_run": "readback.api",
    "run_check": "contracts.api",
    "run_contract": "contracts.api",
    "validate_contract": "contracts.api",
    "verify_with_retry": "contracts.api",
    "with_truefact": "adapters.wrap",
    "wrap_tool": "contracts.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'truefact' has no attribute {name!r}")
    return getattr(import_module(f"truefact.{_HOMES[name]}"), name)
