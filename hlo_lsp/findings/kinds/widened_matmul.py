from collections.abc import Iterator, Sequence
from contextlib import suppress

from hlo_lsp.analysis.cost.counting import cost_of
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.errors import NoAnswer
from hlo_lsp.findings.dataflow import PRODUCTS, earlier, is_argument, is_constraint, line_of, upstream
from hlo_lsp.findings.declaration import Evidence, FindingKind, Found, finding_code
from hlo_lsp.findings.measures import LEAST_FLOPS, Measure, Measurements, Weight
from hlo_lsp.findings.wording import argument_name
from hlo_lsp.frameworks.labels import Phase
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.ir.elements import ElementType
from hlo_lsp.module.flow import Slot, walk
from hlo_lsp.module.graph import Instruction, Module, by_order
from hlo_lsp.ops.traits import Trait
from hlo_lsp.text.wording import count

_NARROWEST = 16
"""Narrower floats are quantized, and have to be converted."""

_Types = tuple[ElementType, ElementType]


def _check(measured: Measurements) -> Iterator[Found]:
    if measured.cost.work.flops < LEAST_FLOPS or not (_may_widen(measured.module) and (before := measured.before)):
        return
    products = [each for each in before.with_opcode(*PRODUCTS) if "algorithm" not in each.attributes]
    for types, alike in grouped(products, _widening).items():
        # The derivative of a product that only accumulates widely is widened by JAX, and not by the user.
        lines = {line_of(each) for each in alike if phase_of(each) is not Phase.BACKWARD} if types else set()
        if types and lines:
            with suppress(NoAnswer):
                yield _found(measured, before, types, [each for each in alike if line_of(each) in lines])


def _may_widen(module: Module) -> bool:
    """Tells whether it has floats of two widths, and something like a product that takes the wider."""
    widths = {kind.bits for each in module.with_opcode("parameter", "constant", "convert") if (kind := _float(each))}
    narrowest = min((width for width in widths if width >= _NARROWEST), default=0)
    operands = (operand for each in module.with_opcode(*PRODUCTS, "custom-call") for operand in each.operands()[:2])
    return any((kind := _float(operand)) and kind.bits > narrowest > 0 for operand in operands)


def _float(instruction: Instruction | None) -> ElementType | None:
    shape = instruction and instruction.shape
    return shape.element_type if shape and shape.rank and shape.element_type.is_float else None


def _conversion(instruction: Instruction) -> _Types | None:
    """Returns both types where it converts a float to a wider one."""
    narrow, wide = _float(instruction.operand(0) if instruction.opcode == "convert" else None), _float(instruction)
    return (narrow, wide) if narrow and wide and _NARROWEST <= narrow.bits < wide.bits else None


def _maker(operand: Instruction) -> Instruction:
    def step(slot: Slot) -> list[Slot]:
        steps = earlier(slot, lambda each: Trait.REARRANGES in each.declaration.traits or is_constraint(each))
        return steps if len(steps) == 1 else []

    *_, maker = walk(Slot(operand), step)
    return maker.instruction


def _widening(product: Instruction) -> _Types | None:
    """An operand is converted up; or, as JAX writes it for a TPU, the product is left to do that."""
    operands = list(filter(None, product.operands()[:2]))
    kinds = sorted(filter(None, map(_float, operands)), key=lambda kind: kind.bits)
    if kinds[1:] and _NARROWEST <= kinds[0].bits < kinds[1].bits:
        return kinds[0], kinds[1]
    return next(filter(None, (_conversion(_maker(operand)) for operand in operands)), None)


def _found(measured: Measurements, before: Module, types: _Types, products: Sequence[Instruction]) -> Found:
    cost = cost_of(before, False)
    flops = {each: cost.prices[each].work.times(n).flops for each in products if (n := cost.runs_of(each.computation))}
    weight = Weight(
        sum(flops.values()), Measure("the FLOPs", cost.work.flops, not cost.work.lacks_flops, is_in_flops=True)
    )
    heaviest = max(products, key=lambda each: (phase_of(each) is not Phase.BACKWARD, flops.get(each, 0)))
    cause, (narrow, wide) = _entrance(heaviest, types), types
    since = f", as the argument {argument_name(cause)} is {wide}" if cause and is_argument(cause) else ""
    fact = f"An operand is converted from {narrow} to {wide} in {count(len(products), 'product')}{since}"
    remedy = measured.framework.remedy(Remedy.CAST_DOWN)
    return Found(_counterpart(heaviest, measured.module), weight, fact, remedy, heaviest, cause)


def _entrance(product: Instruction, types: _Types) -> Instruction | None:
    """Returns where the wide type came in: the first conversion on the way to the other operand, or an argument."""
    makers = {operand: _maker(operand) for operand in product.operands()[:2] if operand}
    others = [Slot(each) for each, maker in makers.items() if _float(each) is types[1] and not _conversion(maker)]

    def step(slot: Slot) -> list[Slot]:
        steps = [] if _conversion(slot.instruction) else earlier(slot, lambda _: True)
        if slot.instruction.opcode in PRODUCTS:  # What it converts for itself is an effect, not the cause.
            steps = [each for each in steps if not _conversion(_maker(each.instruction))]
        return [each for each in steps if _float(each.instruction) in (types[1], None)]

    trail = [slot.instruction for slot in upstream(others, step)] if others else list(makers.values())
    # A bias that is converted has only met the wide type.
    conversions = [each for each in trail if _conversion(each) == types and _is_matrix(each)]
    arguments = [each for each in trail if is_argument(each)]
    return min(conversions, key=by_order) if conversions else arguments[0] if len(arguments) == 1 else None


def _is_matrix(instruction: Instruction) -> bool:
    return bool(instruction.shape and sum(size > 1 for size in instruction.shape.dims) > 1)


def _counterpart(product: Instruction, module: Module) -> Instruction | None:
    if product.computation.module is module:
        return product
    line, phase, kin = line_of(product), phase_of(product), module.with_opcode(*PRODUCTS, "custom-call")
    return next((each for each in kin if line and line_of(each) == line and phase_of(each) is phase), None)


WIDENED_MATMUL = FindingKind(
    finding_code(
        "widened-matmul",
        "One wide array, such as a scale or a NumPy constant, promotes all that follows it. On an accelerator, the "
        "wide product takes twice the memory, and is slower.",
    ),
    finds="Products and convolutions whose operand is converted from a float of 16 bits or more to a wider one. It is "
    "read from the module before optimization, since a CPU widens them all later. Accumulating in a wider type is "
    "not reported.",
    remedies="Cast the wider operand down, or keep both narrow and accumulate in the wider type.",
    example="""
HloModule block
ENTRY main {
  h = f32[512,1024] parameter(0)
  w = bf16[1024,512] parameter(1)
  wide = f32[1024,512] convert(w)
  ROOT y = f32[512,512] dot(h, wide), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}""",
    check=_check,
    evidence=Evidence.UNOPTIMIZED,
    cause_is="The wider type comes in at",
)
