"""What a text is that holds no HLO, and how to get from there to the real thing."""

import re
from itertools import islice
from typing import NamedTuple

from hlo_lsp.codes import Severity
from hlo_lsp.text.colours import without_colours
from hlo_lsp.text.positions import Position, Range
from hlo_lsp.text.regions.line_kinds import INDENT, significant, unclosed_comment
from hlo_lsp.text.regions.prefixes import log_prefix
from hlo_lsp.text.regions.region import Nature

_LINES_READ = 50
_LONGEST_MARK = 120

_FROM_PROTO = (
    "dump with --xla_dump_hlo_as_text, or call to_string() on the HloModule "
    "(as_hlo_text() on an XlaComputation), to get HLO text; hlo-lsp convert reads only binary protos"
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
_LAZY_TENSORS = re.compile(rf"{INDENT}%\d+ = [^=]{{1,500}} (?:aten|prim|xla)::\w+\(")
_PROTO_FIELD = r"(?:entry_computation_(?:name|id)|entryComputation(?:Name|Id)|opcode|element_?[tT]ype)"
_JSON_PROTO = re.compile(rf'{INDENT}(?:[{{\[].*?)?"(?:{_PROTO_FIELD}|hlo_?[mM]odule|computations)" ?:')
_PROFILE = re.compile(rf'{INDENT}(?:\{{.{{0,200}}?)?"traceEvents" ?:')
_TEXT_PROTO = re.compile(rf'{INDENT}(?:\w++:? ?\{{ *+|\w++: ?(?:"[^"]*+"|\d++) ++)*?{_PROTO_FIELD}: ?["\dA-Z]')

_ADVICE = {
    _ESCAPED: r"this is a Python string's repr, with \n for each line break; print() the string, or write it to a "
    "file, to get HLO text",
    _MLIR: 'this is StableHLO (MLIR), not HLO; in JAX, lowered.as_text("hlo") gives HLO text',
    _LAZY_TENSORS: "this is PyTorch/XLA's own IR, not HLO; torch_xla._XLAC._get_xla_tensors_hlo([tensor]) gives HLO "
    "text, and so does XLA_SAVE_TENSORS_FMT=hlo",
    _PROFILE: "this is a profile's trace, not HLO text; hlo-lsp cost MODULE --profile FILE gives its times",
    _JSON_PROTO: f"this is an HLO proto in JSON, not HLO text; {_FROM_PROTO}",
    _TEXT_PROTO: f"this is an HLO text proto, not HLO text; {_FROM_PROTO}",
}


_OUT_OF_MEMORY = re.compile(r"RESOURCE_EXHAUSTED|(?i:out of memory|resource ?exhausted)|Peak buffers:|XLA [Ll]abel:")
_ERROR = re.compile(
    r"INTERNAL|INVALID_ARGUMENT|UNIMPLEMENTED|FAILED_PRECONDITION|RET_CHECK|Check failed|RuntimeError|\[hlo verifier\]"
    r"|(?:Internal|InvalidArgument|Unimplemented)Error|(?:Internal|Invalid argument|Unimplemented): "
)
_LISTED_BUFFER = re.compile(r"\bSize: \d")

FINDING_THE_PASS = (
    "hlo-lsp run --passes -- COMMAND finds its pass and its line of Python, as does hlo-lsp passes DIR --message FILE "
    'after a run with XLA_FLAGS="--xla_dump_to=DIR --xla_dump_hlo_pass_re=.*"'
)
RANKING_THE_BUFFERS = "hlo-lsp memory FILE ranks the buffers of this out-of-memory report"


class Foreign(NamedTuple):
    range: Range
    advice: str
    severity: Severity = Severity.ERROR


def topic_of(message: str) -> Nature:
    if _OUT_OF_MEMORY.search(message):
        return Nature.IN_MEMORY_REPORT
    return Nature.IN_ERROR if _ERROR.search(message) else Nature.PLAIN


def foreign_format(lines: list[str]) -> str | None:
    """Returns the advice for a format that is taken for HLO text."""
    head = list(islice(significant(lines), _LINES_READ))
    return next((advice for sign, advice in _ADVICE.items() if any(sign.match(line) for _, line in head)), None)


def lack_of_hlo(lines: list[str]) -> Foreign | None:
    """Returns what to say of a text in which no HLO was found, or None where it is empty."""
    written = next(significant(lines), None) or next((pair for pair in enumerate(lines) if pair[1].strip()), None)
    if written is None:
        return None
    line = lines[number := written[0]]
    start = len(line) - len(line.lstrip(" \t\ufeff"))
    where = Range(Position(number, start), Position(number, min(len(line), start + _LONGEST_MARK)))
    if advice := foreign_format(lines):
        return Foreign(where, advice)
    text = "\n".join(lines)
    if _OUT_OF_MEMORY.search(text) and _LISTED_BUFFER.search(text):
        return Foreign(where, f"there is no HLO here to check; {RANKING_THE_BUFFERS}", Severity.INFORMATION)
    if topic_of(text) or any(log_prefix(without_colours(line))[0] for line in lines[:_LINES_READ]):
        advice = "hlo-lsp explain FILE says what follows from it, and XLA_FLAGS=--xla_dump_to=DIR writes the modules"
        return Foreign(where, f"this log or message quotes no HLO; {advice}", Severity.WARNING)
    if any(significant(lines)):
        return Foreign(where, "there is no HLO to check: no line here starts a module or an instruction")
    if (opening := unclosed_comment(lines)) is None:
        return Foreign(where, "there is no HLO to check: there are only comments")
    column = lines[opening].index("/*")
    where = Range(Position(opening, column), Position(opening, column + 2))
    return Foreign(where, "there is no HLO to check: this comment is never closed, since '*/' is missing")


def is_escaped(line: str) -> bool:
    """Tells whether the line is a whole module with `\\n` for its line breaks."""
    return "\\n" in line and _ESCAPED.match(line) is not None
