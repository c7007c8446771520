"""Attributes of any instruction that say something for each leaf of its shape."""

from hlo_lsp.codes import Code
from hlo_lsp.ir.attributes import Origin
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.text.wording import braced, count
from hlo_lsp.verify.ruleset import GENERIC

REPLICATION_MISMATCH = Code(
    "parameter-replication",
    "`parameter_replication` belongs on a parameter, and has one flag for each leaf of its shape.",
    "a = (f32[], f32[]) parameter(0), parameter_replication={true}",
)
ORIGIN_MISMATCH = Code(
    "origin-mismatch",
    "An `origin` nests its arrays just as the instruction's shape does.",
    'a = (f32[], f32[]) parameter(0), origin={{"x"}}',
)


@GENERIC.operation
def replication_fits(op: Operation) -> None:
    if (flags := op.attributes.get("parameter_replication", tuple)) is None:
        return
    at = value_of("parameter_replication")
    if op.opcode != "parameter":
        op.fail(REPLICATION_MISMATCH, f"only a parameter can have parameter_replication, not {op.opcode}", at=at)
    if (leaves := len(list(op.result.leaves()))) != len(flags):
        needed = f"{count(leaves, 'flag')}, one for each leaf of {op.result}"
        op.fail(REPLICATION_MISMATCH, f"parameter_replication needs {needed}, but has {len(flags)}", at=at)


@GENERIC.operation
def origin_fits(op: Operation) -> None:
    origin = op.attributes.get("origin", Origin)
    if origin is None or origin.leaves is None:
        return
    leaves = {index for index, _ in op.result.leaves()}
    if differences := leaves.symmetric_difference(origin.leaves):
        index = min(differences)
        has, lacks = (op.result, "the origin") if index in leaves else ("the origin", op.result)
        found = (
            f"has an array at {braced(index)} where {lacks} has none" if index else f"is one array and {lacks} is not"
        )
        op.fail(ORIGIN_MISMATCH, f"an origin must be nested like its shape, but {has} {found}", at=value_of("origin"))
