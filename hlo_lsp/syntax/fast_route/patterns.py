"""Regular expressions for the pieces of a line, as XLA prints them."""

import re

from hlo_lsp.syntax.parser import pattern


def _nested(opening: str, content: str, closing: str, depth: int) -> str:
    inner = f"|{_nested(opening, content, closing, depth - 1)}" if depth > 1 else ""
    return f"{opening}(?:{content}{inner})*+{closing}"


NAME = rf"(?>{pattern('NAME')})(?<!:)"
NUMBER = r"\d{1,18}+"
NUMBERS = rf"(?:{NUMBER}(?:,{NUMBER})*+)?+"
INDEX = r"(?:/\*index=\d++\*/)?+"
ROUND = _nested(r"\(", r"[^()]++", r"\)", 6)
SHAPE = rf"[a-z]\w*+\[[^\]]*+\](?:\{{[^}}]*+\}})?+|{ROUND}"
RAW_STRING = pattern("RAW_STRING")
CURLY = _nested(r"\{", rf'[^{{}}"]++|{RAW_STRING}', r"\}", 12)
STRING = r'"(?:[^"\\]++|\\[nrt"\'\\]|\\[0-3][0-7][0-7])*+"'


def ascii_pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.ASCII)


def list_of(item: str) -> re.Pattern[str]:
    """Returns a pattern whose `findall` cuts a list into its items' groups. Anything else gives empty groups, last."""
    return ascii_pattern(rf"{item}(?:, (?=.)|$)|.+")


def numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(","))) if text else ()
