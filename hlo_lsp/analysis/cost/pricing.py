"""What one run of an instruction costs by its opcode's rule, apart from what it calls."""

from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.analysis.cost.work import UNKNOWN_WORK, Work
from hlo_lsp.codes import Severity
from hlo_lsp.ir.attributes import NO_ATTRIBUTES, Attributes
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.module.inference import operation_of
from hlo_lsp.ops.catalog import Opcode, declaration_of
from hlo_lsp.ops.checking import check_operation
from hlo_lsp.ops.costs import Cost, CostRule, Job, arithmetic, bytes_of, content_bytes, free, moves_data
from hlo_lsp.ops.options import Options
from hlo_lsp.ops.traits import NOWHERE, Routing, Trait
from hlo_lsp.syntax.lookup import backend_config

_LENIENT = Options(allow_mixed_precision=True, allow_unbounded_dynamism=True)
_ANY_FORM = Routing(None, NO_ATTRIBUTES, 1)


class Price(NamedTuple):
    work: Work
    cost: Cost = Cost()
    doubt: str = ""
    """The doubt says why a part of the work is unknown."""


_FREE = Price(Work())
_ILL_FITTING = Price(UNKNOWN_WORK, doubt="its operands and attributes do not fit together")


def price_of(instruction: Instruction) -> Price:
    """Returns the price of an instruction whose opcode is known, and whose text is whole."""
    statement, declaration = instruction.statement, instruction.declaration
    if _rule_of(declaration) is free:
        return _FREE
    shapes = tuple([operand.shape if operand else None for operand in instruction.operands()])
    if None in shapes:  # An excerpt may have them written before the operands.
        shapes = tuple(operation_of(instruction, _LENIENT).operand_shapes)
    result = output_of(instruction) if declaration.finished_by else instruction.shape
    if "custom_call_target" in statement.attributes.values:
        return _price(declaration, result, shapes, statement.attributes, backend_config(statement))
    attributes = statement.attributes.twin or statement.attributes
    price = _remembered_price(declaration, result, shapes, attributes)
    # With a misspelt or missing attribute, a product or a reduction would get a plausible but wrong count.
    is_by_attributes = price.cost.applies or (price.cost.flops and Trait.ELEMENTWISE not in declaration.traits)
    return _ILL_FITTING if is_by_attributes and _is_invalid(instruction, shapes, attributes) else price


def _is_invalid(instruction: Instruction, operands: tuple[Shape | None, ...], attributes: Attributes) -> bool:
    """Tells whether the opcode's rule finds an error.

    Each layer repeats the same products, so one of each is checked.
    """
    verdicts = _verdicts(instruction.computation.module)
    if (key := (instruction.statement.opcode, instruction.shape, operands, attributes)) not in verdicts:
        faults = check_operation(operation_of(instruction, _LENIENT)).faults
        verdicts[key] = any(fault.code.severity is Severity.ERROR for fault in faults)
    return verdicts[key]


@cached_until_edit
def _verdicts(_: Module) -> dict[Hashable, bool]:
    return {}


def output_of(instruction: Instruction) -> Shape | None:
    """Returns the shape of the result, or for a start, of the part of its handle that the done gives."""
    shape, done = instruction.shape, declaration_of(instruction.declaration.finished_by)
    route = next(iter(done.forwards(_ANY_FORM)), None)
    return shape.at(route.source) if shape and route else shape


def _price(
    declaration: Opcode,
    result: Shape | None,
    shapes: tuple[Shape | None, ...],
    attributes: Attributes,
    config: object = None,
) -> Price:
    operands = tuple(shape for shape in shapes if shape and not shape.is_unbounded)
    if result is None or result.is_unbounded or len(operands) < len(shapes):
        return Price(UNKNOWN_WORK, doubt="the size of its result or of an operand is unknown")
    job = Job(result, operands, attributes, config)
    try:
        cost = _rule_of(declaration)(job)
    except (LookupError, ValueError, TypeError, ArithmeticError):
        return _ILL_FITTING
    what = attributes.get("custom_call_target", str) or declaration.name
    if cost is None:
        return Price(UNKNOWN_WORK, doubt=f"the cost of {what} is unknown")
    read = sum(cost.reads.get(number, bytes_of(shape)) for number, shape in enumerate(operands))
    written = content_bytes(result) if cost.writes is None else cost.writes
    accessed = read + written if cost.bytes is None else cost.bytes
    work = Work(cost.flops or 0, cost.transcendentals, accessed, lacks_flops=cost.flops is None)
    return Price(work, cost, f"the FLOPs of {what} are unknown" if work.lacks_flops else "")


_remembered_price = lru_cache(maxsize=16384)(_price)


@lru_cache(maxsize=1024)
def _rule_of(declaration: Opcode) -> CostRule:
    """Returns an opcode's cost rule. A start pays for the whole operation, so its later steps are free."""
    if declaration.is_done or declaration.canonical_name == "async-update":
        return free
    operation = declaration.operation
    if operation.cost:
        return operation.cost
    if operation.forwards is not NOWHERE:
        is_moved = operation.finished_by or any(route.is_copy for route in operation.forwards(_ANY_FORM))
        return moves_data if is_moved else free
    return arithmetic if Trait.ELEMENTWISE in operation.traits else moves_data
