"""One file for each kind of waste: its declaration, which docs/findings.md is written from, and its check."""
