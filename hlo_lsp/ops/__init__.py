"""How an opcode is declared, what its rule sees, and its traits."""
