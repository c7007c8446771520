"""Spaces that XLA does not take for spaces, such as the no-break ones in text copied from a web page."""

import re
from itertools import pairwise

from hlo_lsp.syntax.token_stream import TokenKind, scan

ODD_SPACE = re.compile("[\xa0\u1680\u2000-\u200b\u202f\u205f\u2060\u3000]")


def odd_spaces(text: str) -> list[int]:
    """Returns the offsets of the odd spaces outside strings and comments, in which they do no harm."""
    if text.isascii() or not ODD_SPACE.search(text):
        return []
    code = (token for token in scan(text) if token.kind not in (TokenKind.STRING, TokenKind.COMMENT))
    return [token.start + found.start() for token in code for found in ODD_SPACE.finditer(token.text)]


def with_plain_spaces(text: str) -> str:
    offsets = odd_spaces(text)
    return " ".join(text[start + 1 : end] for start, end in pairwise([-1, *offsets, len(text)])) if offsets else text
