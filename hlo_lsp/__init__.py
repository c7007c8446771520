"""A language server and checker for XLA's HLO text."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.5.0"

if TYPE_CHECKING:
    from hlo_lsp.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Loads the API on first use, so that importing the package is instant."""
        is_dunder = name.startswith("__") and name != "__all__"
        if is_dunder or name not in (*(api := import_module("hlo_lsp.api")).__all__, "__all__"):
            raise AttributeError(f"module 'hlo_lsp' has no attribute {name!r}")
        return getattr(api, name)
