"""The opcodes, a file for each family."""
