"""Findings: measured facts about waste in a valid module, each with its usual remedy."""
