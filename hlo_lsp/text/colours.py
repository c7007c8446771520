"""The colour codes of a terminal, as they end up in a saved log."""

import re

_CODE = r"\x1b\[[\d;]*+[mK]"
_PASTED_CODE = r"\[[\d;]++m"
"""Copied from a web page, a code has lost its escape character, and a line may have gained its number."""

COLOURED_START = rf"\x1b\[|\d*+{_PASTED_CODE}"

_PASTED_START = re.compile(rf"\d*+(?=\x1b?{_PASTED_CODE})")
_PASTED = re.compile(rf"\x1b?{_PASTED_CODE}")
_CODES = re.compile(rf"(?:{_CODE})*+")
_STRING_OR_WORD = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^\s"]++')


def without_colours(line: str) -> str:
    """Returns the line with spaces for its colour codes, so that words keep their columns. Strings stay as they are."""
    if number := _PASTED_START.match(line):
        line = " " * number.end() + line[number.end() :]
        if "\x1b" not in line:
            return _PASTED.sub(lambda code: " " * len(code[0]), line).rstrip()
    if "\x1b" not in line:
        return line
    blanked = _STRING_OR_WORD.sub(_blanked, line)
    return line if blanked == line else blanked.rstrip()


def _blanked(found: re.Match[str]) -> str:
    """Returns a word without its codes, at its old width. `grep` colours a part of a word, which must stay one word."""
    word = found[0]
    if word.startswith('"'):
        return word
    lead = _CODES.match(word)
    return (" " * (lead.end() if lead else 0) + _CODES.sub("", word)).ljust(len(word))
