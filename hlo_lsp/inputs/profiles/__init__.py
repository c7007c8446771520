"""Profiles: the time that each instruction took."""
