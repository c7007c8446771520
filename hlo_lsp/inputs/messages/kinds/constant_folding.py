"""XLA warns that it takes long to compute with constants while it compiles."""

import re
from typing import NamedTuple

from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.inputs.messages.buffers import ReportedBuffer, quoted_at
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind, Warned
from hlo_lsp.text.wording import byte_size

_FOLDING = re.compile("Constant folding an instruction is taking")
_FOLDED = re.compile(r"(?<!\S)(?=%?[\w.\-]+ (?:= |\(displaying))")
_LINES_TO_THE_FOLDED = 4


class _Folding(NamedTuple):
    result: ReportedBuffer
    operands: list[ReportedBuffer]
    has_unsized_operands: bool


def _facts(text: str) -> list[_Folding]:
    lines, foldings = text.split("\n"), []
    for start in (number for number, line in enumerate(lines) if _FOLDING.search(line)):
        numbers = range(start, min(start + _LINES_TO_THE_FOLDED, len(lines)))
        number, column = next(((n, at.start()) for n in numbers if (at := _FOLDED.search(lines[n]))), (start, None))
        result, operands = quoted_at(lines, number, column)
        foldings.append(_Folding(result, operands, not operands and "(%" in lines[number]))
    return foldings


def _warning(folding: _Folding) -> Warned:
    largest = max([*folding.operands, folding.result], key=lambda each: each.bytes)
    fact = "Compiling is slow because XLA computes"
    if largest.shape and largest.bytes:
        size, shape = byte_size(largest.bytes), largest.shape.text(layouts=False)
        fact += f" {'a constant' if largest is folding.result else 'with a constant'} of {size} ({shape})"
        if folding.has_unsized_operands:
            fact += ", from others whose size the message does not give"
    else:
        fact += " with constants, whose size the message does not give"
    return Warned("large-constant", folding.result, fact, Remedy.PASS_AS_ARGUMENT, largest.bytes)


CONSTANT_FOLDING = MessageKind(_FOLDING, _facts, lambda foldings, _: Conclusion(warnings=list(map(_warning, foldings))))
