"""Targets: what a backend adds to the generic verifier."""
