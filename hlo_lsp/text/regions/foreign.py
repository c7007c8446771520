"""Formats that are taken for HLO text, and how to get from each to the real thing."""

import re
from itertools import islice
from typing import NamedTuple

from hlo_lsp.text.positions import Position, Range
from hlo_lsp.text.regions.line_kinds import INDENT, significant

_LINES_READ = 50
_LONGEST_MARK = 120

_FROM_PROTO = (
    "dump with --xla_dump_hlo_as_text, or call to_string() on the HloModule "
    "(as_hlo_text() on an XlaComputation), to get HLO text"
)
_ESCAPED = re.compile(
    rf"""{INDENT}(?:
        (?:(?!HloModule|ENTRY)[^=]){{0,80}}?["'](?:\\n|[ ])*+(?:HloModule|ENTRY)[ ].*?
      | (?:HloModule|ENTRY)[ ][^"/]*?
    )\\n""",
    re.VERBOSE,
)
_MLIR = re.compile(
    rf"""{INDENT}b?["']?(?:
        module[ ](?:@|attributes) | func\.func\b | builtin\.module" | \#loc\d*[ ]=
      | %[\w:]+[ ]=[ ]"?(?:stablehlo|mhlo|chlo|sdy|vhlo)\.
    )""",
    re.VERBOSE,
)
_PROTO_FIELD = r"(?:entry_computation_(?:name|id)|entryComputation(?:Name|Id)|opcode|element_?[tT]ype)"
_JSON_PROTO = re.compile(rf'{INDENT}(?:[{{\[].*?)?"(?:{_PROTO_FIELD}|hlo_?[mM]odule|computations)" ?:')
_TEXT_PROTO = re.compile(rf'{INDENT}(?:\w++:? ?\{{ *+|\w++: ?(?:"[^"]*+"|\d++) ++)*?{_PROTO_FIELD}: ?["\dA-Z]')

_ADVICE = {
    _ESCAPED: r"this is a Python string's repr, with \n for each line break; print() the string, or write it to a "
    "file, to get HLO text",
    _MLIR: 'this is StableHLO (MLIR), not HLO; in JAX, lowered.as_text("hlo") gives HLO text',
    _JSON_PROTO: f"this is an HLO proto in JSON, not HLO text; {_FROM_PROTO}",
    _TEXT_PROTO: f"this is an HLO text proto, not HLO text; {_FROM_PROTO}",
}


class Foreign(NamedTuple):
    range: Range
    advice: str


def foreign_format(lines: list[str]) -> Foreign | None:
    """For text in which no HLO was found."""
    head = list(islice(significant(lines), _LINES_READ))
    advice = next((advice for sign, advice in _ADVICE.items() if any(sign.match(line) for _, line in head)), None)
    if advice is None:
        return None
    number, line = head[0][0], lines[head[0][0]]
    start = len(line) - len(line.lstrip(" \t\ufeff"))
    return Foreign(Range(Position(number, start), Position(number, min(len(line), start + _LONGEST_MARK))), advice)


def is_escaped(lines: list[str]) -> bool:
    """Whether the first line is a whole module with `\\n` for its line breaks."""
    return any(_ESCAPED.match(line) for _, line in islice(significant(lines), 1))
