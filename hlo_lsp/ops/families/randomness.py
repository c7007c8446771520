"""Opcodes that make random numbers."""

from hlo_lsp.ir.comparison import COMPATIBLE
from hlo_lsp.ir.elements import INTEGER, U64, ElementKind
from hlo_lsp.ir.shapes import Shape, array, tuple_of
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT, one_of, required
from hlo_lsp.ops.costs import transcendental
from hlo_lsp.ops.operation import Operation
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.outline import SHAPE

_DISTRIBUTIONS = {"rng_uniform": (ElementKind.FLOAT, *INTEGER, ElementKind.PRED), "rng_normal": (ElementKind.FLOAT,)}
_ALGORITHM = one_of("rng_default", "rng_three_fry", "rng_philox", any_case=True)


@opcode(
    "rng",
    "a, b",
    {"distribution": required(one_of(*_DISTRIBUTIONS, any_case=True), "How the values are spread.")},
    section="rnguniform",
    traits=Trait.SIDE_EFFECT | Trait.CHANGES_LAYOUT,
    cost=transcendental,
)
def rng(op: Operation) -> Shape:
    """Draws random numbers: uniform from a up to but not including b, or normal with mean a and deviation b."""
    first, second = op.scalar_operand(0, "each operand"), op.scalar_operand(1, "each operand")
    op.check_same_type(first, second, exactly=True)
    distribution = op.word("distribution").lower()
    op.check_kind(first, _DISTRIBUTIONS[distribution], f"operands for {distribution}")
    return op.array_result().with_type(first.shape.element_type)


@opcode(
    "rng-bit-generator",
    "state",
    {"algorithm": required(_ALGORITHM, "The generator. With rng_default, the backend chooses.")},
    section="rngbitgenerator",
    mixes_precision=True,
    compare=lambda _: COMPATIBLE,
    traits=Trait.CHANGES_LAYOUT,
    cost=transcendental,
)
def rng_bit_generator(op: Operation) -> Shape:
    """Makes random bits from a state, the same ones each time. Gives the new state and the bits, or the bits alone."""
    if not op.result.is_tuple:
        return op.result
    if len(op.result.elements) != 2:
        message = f"rng-bit-generator gives a pair of the new state and the bits, but is declared as {op.result}"
        op.fail(codes.RESULT_SHAPE_MISMATCH, message, at=SHAPE)
    return tuple_of([op.operand(0).shape, op.result.elements[1]])


@opcode(
    "rng-get-and-update-state",
    "",
    {"delta": required(INT, "How far the state advances.")},
    section="rnggetandupdatestate",
    traits=Trait.SIDE_EFFECT,
)
def rng_get_and_update_state(_: Operation) -> Shape:
    """Gives the global state of the random number generator, and advances it."""
    return array(U64, [2])
