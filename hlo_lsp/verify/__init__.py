"""Runs the rules over a live module and collects their violations."""
