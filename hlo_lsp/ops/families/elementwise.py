"""Opcodes that work on each element by itself."""

from collections.abc import Collection, Mapping
from typing import cast

from hlo_lsp.ir.attributes import Record, Word
from hlo_lsp.ir.comparison import same_dims, same_size
from hlo_lsp.ir.elements import (
    ANY_ELEMENT,
    C64,
    C128,
    F32,
    F64,
    INEXACT,
    INTEGER,
    NUMERIC,
    PRED,
    ElementKind,
    higher_precision,
)
from hlo_lsp.ir.shapes import UNBOUNDED, Shape, array
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import NUMBER, Attribute, AttributeType, one_of, optional, record_of, required, words
from hlo_lsp.ops.costs import CostRule, multiply_add, transcendental
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.outline import Part

FLOAT = (ElementKind.FLOAT,)
BITS = (ElementKind.PRED, *INTEGER)
HAS_SIGN = (ElementKind.SIGNED, *INEXACT)

_MARGIN = AttributeType("a number from 0", "1", lambda value: NUMBER.accepts(value) and cast(float, value) >= 0)
_TOLERANCE = record_of(dict.fromkeys(("atol", "rtol", "ulps"), _MARGIN), "{ulps=1}")
_MODE = one_of("default", "highest", any_case=True)
ACCURACY = {
    "result_accuracy": optional(
        record_of({"mode": _MODE, "tolerance": _TOLERANCE}, "{mode=highest}", counts=[1]),
        "How close to the true value the result must be.",
        defaults=(Record((("mode", Word("default")),)),),
    )
}


def elementwise(op: Operation, kinds: Collection[ElementKind], operands: list[Operand] | None = None) -> Shape:
    """Returns the operands' common shape, after checking that they have equal dimensions and one element type."""
    first, *others = operands or op.array_operands()
    shape = first.shape
    for other in others:
        op.check_same_type(first, other)
    op.check_kind(first, kinds)
    if not operands and (stretched := _stretched(op)):
        return stretched
    for other in others:
        op.check_same_dims(first, other)
        shape = merged(shape, other.shape)
    return shape


def _stretched(op: Operation) -> Shape | None:
    """Returns the result if XLA overlooks that a size of 1 is broadcast, as it does where the result has a `?`."""
    if not (op.declared and op.declared.is_unbounded and len(op.operands) == 2):
        return None
    lhs, rhs = (operand.shape for operand in op.operands)
    if same_dims(lhs, rhs) or not (same_dims(lhs, op.declared) and same_dims(rhs, op.declared)):
        return None
    fits = all(same_size(*sizes) or 1 in sizes for sizes in zip(lhs.dims, rhs.dims, strict=True))
    return op.declared.with_type(higher_precision(lhs.element_type, rhs.element_type)) if fits else None


def merged(first: Shape, second: Shape) -> Shape:
    """Merges two shapes with matching dimensions, taking the higher precision and what is known of each dimension."""
    if first is second:
        return first
    dimensions = [
        (b, b_dynamic) if a == UNBOUNDED else (a, a_dynamic or (b_dynamic and b != UNBOUNDED))
        for a, b, a_dynamic, b_dynamic in zip(first.dims, second.dims, first.dynamic, second.dynamic, strict=True)
    ]
    element_type = higher_precision(first.element_type, second.element_type)
    return array(element_type, (size for size, _ in dimensions), (flag for _, flag in dimensions), first.layout)


def _family(
    operands: str,
    kinds: Collection[ElementKind],
    members: Mapping[str, tuple[str, str]],
    attributes: Mapping[str, Attribute] | None = None,
    cost: CostRule | None = None,
) -> None:
    """Declares opcodes whose result is shaped like their operands, each with its section and description."""
    for name, (section, doc) in members.items():
        declare = opcode(
            name, operands, attributes, section=section, doc=doc, infers_shape=True, traits=Trait.ELEMENTWISE, cost=cost
        )
        declare(lambda op: elementwise(op, kinds))


_family("operand", FLOAT, {
    "ceil": ("ceil", "Rounds each element up to a whole number."),
    "floor": ("floor", "Rounds each element down to a whole number."),
    "round-nearest-afz": ("roundnearestafz", "Rounds to the nearest whole number, with halves away from zero."),
    "round-nearest-even": ("roundnearesteven", "Rounds to the nearest whole number, with halves to the even one."),
})  # fmt: skip
_family("operand", FLOAT, {
    "cbrt": ("cbrt", "The cube root of each element."),
    "erf": ("erf", "The Gauss error function of each element."),
}, ACCURACY, cost=transcendental)  # fmt: skip
_family("operand", INEXACT, {
    "acos": ("", "The arc cosine of each element."),
    "acosh": ("", "The inverse hyperbolic cosine of each element."),
    "asin": ("", "The arc sine of each element."),
    "asinh": ("", "The inverse hyperbolic sine of each element."),
    "atanh": ("", "The inverse hyperbolic tangent of each element."),
    "cosine": ("cos", "The cosine of each element."),
    "cosh": ("cosh", "The hyperbolic cosine of each element."),
    "exponential": ("exp", "Raises e to the power of each element."),
    "exponential-minus-one": ("expm1", "Computes exp(x) - 1 for each element, accurately near zero."),
    "exp2": ("", "Raises 2 to the power of each element."),
    "log": ("log", "The natural logarithm of each element."),
    "log-plus-one": ("log1p", "Computes log(1 + x) for each element, accurately near zero."),
    "log2": ("", "The base-2 logarithm of each element."),
    "logistic": ("logistic", "The sigmoid, 1 / (1 + exp(-x)), of each element."),
    "rsqrt": ("rsqrt", "One over the square root of each element."),
    "sine": ("sin", "The sine of each element."),
    "sinh": ("", "The hyperbolic sine of each element."),
    "sqrt": ("sqrt", "The square root of each element."),
    "tan": ("tan", "The tangent of each element."),
    "tanh": ("tanh", "The hyperbolic tangent of each element."),
}, ACCURACY, cost=transcendental)  # fmt: skip
_family("operand", INTEGER, {
    "count-leading-zeros": ("clz", "Counts the zero bits above the highest set bit of each element."),
    "popcnt": ("populationcount", "Counts the set bits of each element."),
})  # fmt: skip
_family("operand", NUMERIC, {"negate": ("neg", "Flips the sign of each element.")})
_family("operand", HAS_SIGN, {"sign": ("sign", "Gives -1, 0 or 1 for each element, or x / |x| for a complex one.")})
_family("operand", BITS, {"not": ("not", "Inverts each truth value, or each bit of an integer.")})

_family("lhs, rhs", ANY_ELEMENT, {
    "add": ("add", "Adds two arrays, element by element."),
    "maximum": ("max", "The larger of each pair of elements."),
    "minimum": ("min", "The smaller of each pair of elements."),
    "multiply": ("mul", "Multiplies two arrays, element by element."),
})  # fmt: skip
_family("lhs, rhs", INTEGER, {"mulhi": ("", "The upper half of the double-width product of each pair of elements.")})
_family("lhs, rhs", NUMERIC, {
    "divide": ("div", "Divides lhs by rhs, element by element. Integers round towards zero."),
    "remainder": ("rem", "The remainder of lhs divided by rhs, with the sign of lhs."),
    "shift-left": ("shiftleft", "Shifts each element of lhs left by rhs bits."),
    "shift-right-arithmetic": ("shiftrightarithmetic", "Shifts lhs right by rhs bits, copying the sign bit."),
    "shift-right-logical": ("shiftrightlogical", "Shifts each element of lhs right by rhs bits, filling with zeros."),
    "subtract": ("sub", "Subtracts rhs from lhs, element by element."),
})  # fmt: skip
_family("lhs, rhs", NUMERIC, {
    "power": ("pow", "Raises each element of lhs to the power of that of rhs."),
}, cost=transcendental)  # fmt: skip
_family("lhs, rhs", INEXACT, {
    "atan2": ("atan2", "The angle of each point (rhs, lhs), in its true quadrant."),
}, cost=transcendental)  # fmt: skip
_family("lhs, rhs", BITS, {
    "and": ("and", "The logical or bitwise and of each pair of elements."),
    "or": ("or", "The logical or bitwise or of each pair of elements."),
    "xor": ("xor", "The logical or bitwise exclusive or of each pair of elements."),
})  # fmt: skip
_family("lhs, rhs, addend", FLOAT, {
    "fma": ("", "Computes lhs * rhs + addend for each element, rounding once."),
}, cost=multiply_add)  # fmt: skip


def _real_valued(op: Operation, kinds: Collection[ElementKind]) -> Shape:
    shape = elementwise(op, kinds)
    return shape.with_type(shape.element_type.component)


@opcode("abs", "operand", section="abs", infers_shape=True, traits=Trait.ELEMENTWISE)
def absolute(op: Operation) -> Shape:
    """The magnitude of each element. That of a complex number is real."""
    return _real_valued(op, HAS_SIGN)


@opcode(
    "real", "operand", section="real", doc="The real part of each element.", infers_shape=True, traits=Trait.ELEMENTWISE
)
@opcode(
    "imag",
    "operand",
    section="imag",
    doc="The imaginary part of each element.",
    infers_shape=True,
    traits=Trait.ELEMENTWISE,
)
def complex_part(op: Operation) -> Shape:
    return _real_valued(op, INEXACT)


@opcode(
    "is-finite", "operand", section="isfinite", infers_shape=True, traits=Trait.ELEMENTWISE | Trait.CHANGES_ELEMENT_SIZE
)
def is_finite(op: Operation) -> Shape:
    """Tells for each element whether it is neither infinite nor NaN."""
    return elementwise(op, FLOAT).with_type(PRED)


@opcode("complex", "real, imaginary", section="complex", infers_shape=True, traits=Trait.ELEMENTWISE)
def complex_number(op: Operation) -> Shape:
    """Joins real and imaginary parts into complex numbers."""
    shape = elementwise(op, FLOAT)
    real, imaginary = op.operands
    op.check_same_type(real, imaginary, exactly=True)
    if shape.element_type not in (F32, F64):
        op.fail(codes.UNSUPPORTED_TYPE, f"complex needs parts of f32 or f64, but {real.is_}", real)
    return shape.with_type(C64 if shape.element_type is F32 else C128)


@opcode(
    "compare",
    "lhs, rhs",
    {
        "direction": required(one_of("EQ", "NE", "LT", "LE", "GT", "GE"), "The relation to test."),
        "type": optional(
            one_of("FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"),
            "The older way to give the order.",
            defaults=words("float", "signed", "unsigned"),  # Each follows from the element type.
        ),
        "order": optional(
            one_of("PARTIAL", "TOTAL", "WEAK"),
            "Whether NaNs and signed zeros have a place in the order.",
            defaults=words("partial"),
        ),
    },
    section="compare",
    infers_shape=True,
    traits=Trait.ELEMENTWISE | Trait.CHANGES_ELEMENT_SIZE,
)
def compare(op: Operation) -> Shape:
    """Compares each pair of elements, and gives true or false."""
    shape = elementwise(op, ANY_ELEMENT)
    if "type" in op.attributes and "order" in op.attributes:
        message = "compare takes order or the older type, not both"
        op.fail(codes.INVALID_ATTRIBUTE, message, at=Part("key", "type"))
    lhs = op.operand(0)
    for attribute in ("order", "type"):
        if (partial := op.word(attribute)) in ("PARTIAL", "WEAK", "FLOAT") and shape.element_type.kind in BITS:
            message = f"{attribute}={partial} is for floating-point and complex operands, but {lhs.is_}"
            total = (
                "TOTAL"
                if attribute == "order"
                else "SIGNED"
                if shape.element_type.kind is ElementKind.SIGNED
                else "UNSIGNED"
            )
            op.fail(codes.INVALID_ATTRIBUTE, message, lhs, at=value_of(attribute), replacement=total)
    return shape.with_type(PRED)


@opcode("select", "predicate, on_true, on_false", section="select", infers_shape=True, traits=Trait.ELEMENTWISE)
def select(op: Operation) -> Shape:
    """Takes each element from on_true where the predicate holds, and from on_false elsewhere."""
    predicate, *choices = op.array_operands()
    op.check_kind(predicate, [ElementKind.PRED], "elements in its first operand")
    shape = elementwise(op, ANY_ELEMENT, choices)
    if predicate.shape.is_scalar:
        return shape
    for choice in choices:
        op.check_same_dims(choice, predicate)
    chosen = predicate.shape.with_type(shape.element_type)
    if shape.is_unbounded or chosen.is_unbounded:
        return shape if shape.is_unbounded else chosen
    return merged(chosen, shape)


@opcode("clamp", "low, operand, high", section="clamp", infers_shape=True, traits=Trait.ELEMENTWISE)
def clamp(op: Operation) -> Shape:
    """Keeps each element between a lower and an upper bound, which may be scalars."""
    low, source, high = op.array_operands()
    for bound in (low, high):
        op.check_same_type(source, bound)
        if not (bound.shape.is_scalar or same_dims(bound.shape, source.shape)):
            message = (
                f"clamp needs bounds that are scalars or shaped like its operand, but {bound.is_} and {source.is_}"
            )
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, bound, source)
    if low.shape.rank and high.shape.rank:
        op.check_same_dims(low, high)
    return source.shape


@opcode("convert", "operand", section="convertelementtype", traits=Trait.ELEMENTWISE | Trait.CHANGES_ELEMENT_SIZE)
def convert(op: Operation) -> Shape:
    """Converts each element to the result's element type."""
    return op.array_operand(0).shape.with_type(op.array_result().element_type)
