"""`output_to_operand_aliasing`: the parts of a result that reuse the memory of an operand."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, NoReturn

from hlo_lsp.codes import Code
from hlo_lsp.ir.attributes import Alias, Aliases
from hlo_lsp.ir.comparison import Ignore, contrast, same
from hlo_lsp.ir.shapes import Shape, ShapeIndex
from hlo_lsp.ops.attributes import ALIASES, optional
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.text.wording import braced, count

INVALID_OPERAND_ALIAS = Code(
    "invalid-operand-alias",
    "A result can reuse an operand's memory only if both exist and have the same shape.",
    'a = f32[2] parameter(0)\nb = f32[4] custom-call(a), custom_call_target="f", '
    "output_to_operand_aliasing={{}: (0, {})}",
)

ALIASING = "output_to_operand_aliasing"
_PLAIN_ALIASES = replace(
    ALIASES,
    description="a value such as {{}: (0, {})}, without may-alias or must-alias",
    accepts=lambda value: isinstance(value, Aliases) and not any(alias.kind for alias in value.entries),
)
ALIASING_ATTRIBUTES = {
    ALIASING: optional(_PLAIN_ALIASES, "The parts of the result that are written over an operand, in its memory.")
}


class AliasedPair(NamedTuple):
    alias: Alias
    operand: Operand
    source: Shape
    """The source is the aliased part of the operand."""
    output: Shape


def aliased_pairs(op: Operation, result: Shape | None = None) -> Iterator[AliasedPair]:
    """Yields each alias with its two shapes, and fails on an index that leads nowhere. Outputs are looked up in
    `result`, or else in the declared shape.
    """
    for alias in op.value(ALIASING, Aliases, Aliases(())).entries:
        if not 0 <= alias.source < len(op.operand_shapes):
            given = count(len(op.operand_shapes), "operand")
            _fail(op, f"an alias names operand {alias.source}, but this {op.opcode} has {given}")
        operand, whole = op.operand(alias.source), result or op.result
        if (source := operand.shape.at(alias.source_index)) is None:
            _fail(op, f"an alias names element {braced(alias.source_index)} of an operand, but {operand.is_}", operand)
        if (output := whole.at(alias.output)) is None:
            _fail(op, f"an alias names element {braced(alias.output)} of the result, which is {whole}")
        yield AliasedPair(alias, operand, source, output)


def check_aliasing(op: Operation, ignore: Ignore | Callable[[Shape], Ignore], result: Shape | None = None) -> None:
    """Checks that each aliased output is shaped like its source. What to ignore may depend on the source's shape."""
    for alias, operand, source, output in aliased_pairs(op, result):
        ignored = ignore if isinstance(ignore, Ignore) else ignore(source)
        if not same(output, source, ignored):
            written, reused, remark = contrast(output, source, ignored)
            message = (
                f"{_part(alias.output, 'the result')} is {written}, so it cannot reuse the memory of "
                f"{_part(alias.source_index, operand)}, which is {reused}{remark}"
            )
            _fail(op, message, operand)


def _part(index: ShapeIndex, whole: object) -> str:
    return f"element {braced(index)} of {whole}" if index else str(whole)


def _fail(op: Operation, message: str, *culprits: Operand) -> NoReturn:
    op.fail(INVALID_OPERAND_ALIAS, message, *culprits, at=value_of(ALIASING))
