"""Checks and attributes that several families of opcodes share."""
