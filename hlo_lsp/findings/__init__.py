"""Findings: measured facts about waste in a valid module, each with the one remedy that fits it."""
