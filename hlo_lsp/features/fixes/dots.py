"""Finds the dimension numbers that give a dot its declared shape."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice, permutations

from hlo_lsp.features.fixes.context import Fix, FixContext
from hlo_lsp.ir.attributes import Attributes
from hlo_lsp.ir.dimension_numbers import Factor, dot_dimensions
from hlo_lsp.module.graph import Instruction
from hlo_lsp.module.inference import operation_of
from hlo_lsp.ops.checking import check_operation
from hlo_lsp.ops.operation import Operation
from hlo_lsp.text.wording import braced

_MOST_TRIALS, _MOST_FIXES, _HIGHEST_RANK = 500, 4, 6
_LISTS = [f"{side}_{role}_dims" for side in ("lhs", "rhs") for role in Factor._fields]

Dims = tuple[int, ...]


def lacks_contraction(context: FixContext) -> bool:
    """A dot that reads as an outer product, though its declared shape has too few dimensions for one."""
    if not (op := _dot_at(context)):
        return False
    lhs, rhs = dot_dimensions(op.attributes)
    outer_rank = sum(shape.rank for shape in op.operand_shapes if shape) - len(lhs.batch)
    return not (lhs.contracting or rhs.contracting) and op.result.rank < outer_rank


def add_dot_dimensions(context: FixContext) -> Iterator[Fix | None]:
    if (op := _dot_at(context)) and not all(side.contracting for side in dot_dimensions(op.attributes)):
        found = _valid_additions(op)
        yield from (_writing(context, "Add", added, is_preferred=len(found) == 1) for added in found)


def change_dot_dimensions(context: FixContext) -> Iterator[Fix | None]:
    if (op := _dot_at(context)) and all(side.contracting for side in dot_dimensions(op.attributes)):
        emptied: dict[str, Dims] = {name: () for name in _LISTS if context.spans.attribute(name)}
        if check_operation(op).faults:
            for added in _valid_additions(_with(op, emptied)):
                yield _writing(context, "Change to", emptied | added, is_preferred=False)


def _writing(context: FixContext, verb: str, lists: dict[str, Dims], *, is_preferred: bool) -> Fix | None:
    text = ", ".join(f"{name}={braced(dims)}" for name, dims in lists.items())
    values = {name: braced(dims) for name, dims in lists.items()}
    changes = [(attribute.value, values.pop(name)) for name in lists if (attribute := context.spans.attribute(name))]
    appended = "".join(f", {name}={value}" for name, value in values.items())
    end = context.after_operands()
    return context.fix(f"{verb} {text}", (end, appended), *sorted(changes), is_preferred=is_preferred) if end else None


def _valid_additions(op: Operation) -> list[dict[str, Dims]]:
    trials = islice(_additions(op), _MOST_TRIALS)
    distinct = {tuple(added.items()): added for added in trials if added}.values()
    return list(islice((added for added in distinct if not check_operation(_with(op, added)).faults), _MOST_FIXES))


def _dot_at(context: FixContext) -> Operation | None:
    node = context.node
    if not (isinstance(node, Instruction) and node.statement.opcode == "dot" and node.statement.shape):
        return None
    shapes = [node.statement.shape, *(operand and operand.shape for operand in node.operands())]
    if len(shapes) != 3 or not all(shape and shape.is_array and shape.rank <= _HIGHEST_RANK for shape in shapes):
        return None
    return operation_of(node, context.region.options)


def _with(op: Operation, lists: dict[str, Dims]) -> Operation:
    return replace(op, attributes=Attributes((dict(op.attributes.values) | lists).items()))


def _additions(op: Operation) -> Iterator[dict[str, Dims]]:
    """The lists that are still empty, for each way to the declared rank. Those like a matrix product's come first."""
    left, right = (shape.dims for shape in op.operand_shapes if shape)
    given = dot_dimensions(op.attributes)
    for batches in range(min(len(left), len(right)) + 1):
        contractions, odd = divmod(len(left) + len(right) - batches - op.result.rank, 2)
        if odd or contractions < 0:
            continue
        for lhs in _left_factors(len(left), batches, contractions, given.lhs):
            sizes = [left[d] for d in lhs.batch + lhs.contracting]
            for order in permutations(range(len(right)), len(sizes)):
                if [right[d] for d in order] == sizes:
                    yield _missing("lhs", given.lhs, lhs) | _missing(
                        "rhs", given.rhs, Factor(order[:batches], order[batches:])
                    )


def _left_factors(rank: int, batches: int, contractions: int, given: Factor) -> Iterator[Factor]:
    for batch in [given.batch] if given.batch else combinations(range(rank), batches):
        rest = [d for d in range(rank) if d not in batch]
        for contracting in (
            [given.contracting] if given.contracting else reversed(list(combinations(rest, contractions)))
        ):
            is_in_range = all(0 <= d < rank for d in batch + contracting)
            if is_in_range and (len(batch), len(contracting)) == (batches, contractions):
                yield Factor(batch, contracting)


def _missing(side: str, given: Factor, chosen: Factor) -> dict[str, Dims]:
    lists = zip(Factor._fields, given, chosen, strict=True)
    return {f"{side}_{role}_dims": new for role, old, new in lists if new and not old}
