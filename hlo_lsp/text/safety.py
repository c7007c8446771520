"""Makes text from a document safe to show."""

import re

# Control characters, line separators, the marks that reorder text, and halves of surrogate pairs.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Returns the text as one line that can neither steer a terminal nor pass for two."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_lines(text: str) -> str:
    """Returns the text with each line made printable. Line feeds and tabs stay."""
    return re.sub(r"[^\t\n]+", lambda part: printable(part[0]), text)
