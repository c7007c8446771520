"""Snippets in which `«` and `»` enclose the ranges that a feature should give."""

from hlo_lsp.text.positions import Range, position_at
from tests.support.snippets import module, with_cursor


def marked(source):
    """The place of the `$0`, and the marked ranges in order."""
    text, ranges = module(source).replace("$0", ""), []
    while "«" in text:
        start = text.index("«")
        end = text.index("»") - 1
        text = text.replace("«", "", 1).replace("»", "", 1)
        ranges.append(Range(position_at(text, start), position_at(text, end)))
    return with_cursor(module(source).replace("«", "").replace("»", ""))[1], ranges
