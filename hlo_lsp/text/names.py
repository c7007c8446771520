"""What a name looks like. A test holds that the grammar agrees."""

NAME_CHARACTER = r"[a-zA-Z0-9_.\-]"
BARE_NAME = rf"[a-zA-Z_]{NAME_CHARACTER}*+"
NAME = rf"%?{BARE_NAME}"
TABLE_NAME = r"(?:[A-Z][a-z]++){2,}+"
"""XLA names the tables below a module's header like this, as in `FileNames`."""
