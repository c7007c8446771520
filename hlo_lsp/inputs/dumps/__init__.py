"""Dump folders: the order of passes, and one instruction across them."""
