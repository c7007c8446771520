"""One file for each kind of message: its pattern, the facts that are taken from it, and the conclusion."""
