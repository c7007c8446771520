"""A language server and checker for XLA's HLO text."""
