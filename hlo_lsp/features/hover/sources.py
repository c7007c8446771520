"""Explains where an instruction came from."""

from collections.abc import Iterator, Sequence

from hlo_lsp.analysis.provenance.scopes import label_of
from hlo_lsp.analysis.provenance.sources import Frame, Source, source_of
from hlo_lsp.features.hover.figures import has_figures
from hlo_lsp.features.hover.markup import Item, Line, Link, Quote, first_few
from hlo_lsp.features.links import SourceFiles
from hlo_lsp.frameworks.labels import Phase
from hlo_lsp.module.graph import Instruction

_MOST_SEARCHED = 64
_LONGEST_PATH = 80
_LONGEST_OP_NAME = 200
_PHASES = {
    Phase.FORWARD: ", in the forward pass.",
    Phase.BACKWARD: ", in the backward pass.",
    Phase.RECOMPUTED: ", recomputed for the backward pass.",
}


def explain_provenance(instruction: Instruction, files: SourceFiles) -> Iterator[Line]:
    if source := source_of(instruction):
        yield from explain_source(source, files)
        if source.borrowed_from and source.stack:
            several = ", the first of several callers" if source.is_one_of_several else ""
            yield Line("This line of Python is taken from ", Quote(source.borrowed_from), f"{several}.")
        if has_figures(instruction.computation.module):  # After an edit, a scope needs every argument read again.
            yield from _explain_scope(instruction)
    elif instruction.statement.opcode != "parameter" and not instruction.statement.fault:
        lack = "Its metadata names no source." if "metadata" in instruction.attributes else "No metadata."
        if nearest := _nearest_with_source(instruction):
            yield Line(f"{lack} The nearest operand that has some is ", Quote(nearest[0]), ":")
            yield from explain_source(nearest[1], files)
        else:
            yield Line(lack)


def _explain_scope(instruction: Instruction) -> Iterator[Line]:
    scope, phase = label_of(instruction)
    if scope and phase is not Phase.ARGUMENT:
        yield Line("In the scope ", Quote(_tail("/".join(scope), _LONGEST_OP_NAME)), _PHASES.get(phase, "."))


def explain_source(source: Source, files: SourceFiles) -> Iterator[Line]:
    yield Line("From ", Quote(_tail(source.op_name, _LONGEST_OP_NAME))) if source.op_name else Line("From:")
    frames = source.stack
    if (own := source.users_frame) and own != frames[0]:
        place = frames.index(own)
        yield from explain_stack(frames[place:], files)
        yield Line("By way of:")
        frames = frames[:place]
    yield from explain_stack(frames, files)


def explain_stack(stack: Sequence[Frame], files: SourceFiles) -> Iterator[Line]:
    return first_few((_frame(frame, files) for frame in stack), len(stack))


def _frame(frame: Frame, files: SourceFiles) -> Item:
    where = Quote(Frame(_tail(frame.file, _LONGEST_PATH), frame.line))
    function = (" in ", Quote(frame.function)) if frame.function else ()
    return Item(Link(where, url) if (url := files.url(frame)) else where, *function)


def _tail(text: str, length: int) -> str:
    """Of a path, the end says the most."""
    return text if len(text) <= length else "…" + text[1 - length :]


def _nearest_with_source(instruction: Instruction) -> tuple[Instruction, Source] | None:
    """Breadth first, through the operands and theirs."""
    reached = [instruction]
    for user in reached:
        for name in user.statement.operands[:_MOST_SEARCHED]:
            if (operand := user.resolve(name)) and operand not in reached and len(reached) < _MOST_SEARCHED:
                if source := source_of(operand):
                    return operand, source
                reached.append(operand)
    return None
