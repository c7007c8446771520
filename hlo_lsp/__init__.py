"""A language server and checker for XLA's HLO text."""

__version__ = "0.1.0"
