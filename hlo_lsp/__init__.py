"""A language server and checker for XLA's HLO text."""

from typing import TYPE_CHECKING

__version__ = "0.4.0"
__all__ = [
    "CostReport",
    "Diagnostic",
    "DiffReport",
    "ExplainReport",
    "Loadable",
    "MemoryReport",
    "NoAnswer",
    "ParsedModule",
    "UnreadableFile",
    "cost",
    "diff",
    "explain",
    "load",
    "memory",
    "parse",
    "read",
]

if TYPE_CHECKING:
    from hlo_lsp.api import (
        CostReport,
        Diagnostic,
        DiffReport,
        ExplainReport,
        Loadable,
        MemoryReport,
        NoAnswer,
        ParsedModule,
        UnreadableFile,
        cost,
        diff,
        explain,
        load,
        memory,
        parse,
        read,
    )
else:

    def __getattr__(name: str) -> object:
        """Loads the API on first use, so that importing the package is instant."""
        if name not in __all__:
            raise AttributeError(f"module 'hlo_lsp' has no attribute {name!r}")
        from hlo_lsp import api

        return getattr(api, name)
