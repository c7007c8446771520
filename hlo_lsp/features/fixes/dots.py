"""Finds the dimension numbers that give a dot its declared shape."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice, permutations

from hlo_lsp.features.fixes.sites import Fix, Site
from hlo_lsp.ir.attributes import Attributes
from hlo_lsp.ir.dimension_numbers import Factor, dot_dimensions
from hlo_lsp.module.graph import Instruction
from hlo_lsp.module.inference import operation_of
from hlo_lsp.ops.checking import check_operation
from hlo_lsp.ops.operation import Operation
from hlo_lsp.text.wording import braced

_MOST_TRIALS, _MOST_FIXES, _HIGHEST_RANK = 500, 4, 6

Dims = tuple[int, ...]


def lacks_contraction(site: Site) -> bool:
    """A dot that reads as an outer product, though its declared shape has too few dimensions for one."""
    if not (op := _dot_at(site)):
        return False
    lhs, rhs = dot_dimensions(op.attributes)
    outer_rank = sum(shape.rank for shape in op.operand_shapes if shape) - len(lhs.batch)
    return not (lhs.contracting or rhs.contracting) and op.result.rank < outer_rank


def add_dot_dimensions(site: Site) -> Iterator[Fix | None]:
    op, end = _dot_at(site), site.after_operands()
    if not (op and end) or all(side.contracting for side in dot_dimensions(op.attributes)):
        return
    trials = islice(_additions(op), _MOST_TRIALS)
    distinct = {tuple(added.items()): added for added in trials if added}.values()
    found = list(islice((added for added in distinct if _is_valid_with(op, added)), _MOST_FIXES))
    for added in found:
        text = ", ".join(f"{name}={braced(dims)}" for name, dims in added.items())
        values = {name: braced(dims) for name, dims in added.items()}
        changes = [(attribute.value, values.pop(name)) for name in added if (attribute := site.spans.attribute(name))]
        appended = "".join(f", {name}={value}" for name, value in values.items())
        yield site.fix(f"Add {text}", (end, appended), *sorted(changes), is_preferred=len(found) == 1)


def _dot_at(site: Site) -> Operation | None:
    node = site.node
    if not (isinstance(node, Instruction) and node.statement.opcode == "dot" and node.statement.shape):
        return None
    shapes = [node.statement.shape, *(operand and operand.shape for operand in node.operands())]
    if len(shapes) != 3 or not all(shape and shape.is_array and shape.rank <= _HIGHEST_RANK for shape in shapes):
        return None
    return operation_of(node, site.region.options)


def _is_valid_with(op: Operation, added: dict[str, Dims]) -> bool:
    attributes = Attributes((dict(op.attributes.values) | added).items())
    return not check_operation(replace(op, attributes=attributes)).faults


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
