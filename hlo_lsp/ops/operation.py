"""What a rule sees of one instruction, and how it reports a fault.

An `Operation` knows shapes and attributes, never other instructions. That is why a verdict can be
remembered for every instruction that looks the same.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn, TypeVar

from hlo_lsp.codes import Code
from hlo_lsp.ir.attributes import Attributes, Signature, Word
from hlo_lsp.ir.comparison import COMPATIBLE, Ignore, contrast, same, same_dims
from hlo_lsp.ir.elements import INTEGER, ElementKind
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ops import codes
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import OPCODE, SHAPE, Part
from hlo_lsp.syntax.statements import display
from hlo_lsp.text.wording import count, listing

T = TypeVar("T")


class Operand(NamedTuple):
    number: int
    name: str
    shape: Shape

    def __str__(self) -> str:
        return display(self.name) if self.name else f"operand {self.number}"

    @property
    def is_(self) -> str:
        """Returns words such as `%x is f32[2]`."""
        return f"{self} is {self.shape}"


@dataclass(frozen=True, slots=True)
class Callee:
    number: int
    name: str
    parameters: tuple[Shape, ...]
    result: Shape

    def __str__(self) -> str:
        return display(self.name)


@dataclass(frozen=True)
class Fault:
    code: Code
    message: str
    at: Part
    culprits: tuple[Operand | Callee, ...] = ()
    """The culprits' definitions are shown with the message."""
    expected: Shape | None = None
    """The underlined result or operand should have this shape."""
    replacement: str | None = None
    """A quick fix puts this text in place of what is underlined."""
    missing_attribute: str | None = None
    option: str | None = None
    """Flipping this one of `SWITCHES` would make the fault go away."""
    is_unknown: bool = False
    """The text uses something that a newer XLA may know."""


class RuleFailed(Exception):
    """Ends a rule with a fault."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Unknown(Exception):
    """Ends a rule in silence: it needs a shape that another fault has made unknown."""


def value_of(attribute: str) -> Part:
    return Part("value", attribute)


@dataclass(slots=True)
class Operation:
    opcode: str
    declared: Shape | None
    """The declared shape is None where it was left out."""
    attributes: Attributes
    options: Options
    operand_names: Sequence[str] = ()
    operand_shapes: Sequence[Shape | None] = ()
    signatures: Sequence[tuple[str, str, Signature | None]] = ()
    """Each callee is given by its attribute, name and signature."""
    argument: int | str | None = None
    in_fusion: bool = False
    """This is true if a fusion calls the instruction's computation. It is kept current only where layouts matter."""
    warnings: list[Fault] = field(default_factory=list)
    _operands: list[Operand] | None = field(default=None, init=False)

    @property
    def result(self) -> Shape:
        """Returns the declared shape. Raises `Unknown` where there is none."""
        if self.declared is None:
            raise Unknown
        return self.declared

    @property
    def operands(self) -> list[Operand]:
        if self._operands is None:
            self._operands = [self.operand(number) for number in range(len(self.operand_shapes))]
        return self._operands

    def operand(self, number: int) -> Operand:
        if (shape := self.operand_shapes[number]) is None:
            raise Unknown
        return Operand(number, self.operand_names[number], shape)

    def known_callees(self, attribute: str) -> list[Callee | None]:
        """Returns an attribute's callees, with None for one that is broken or outside an excerpt. A rule then checks
        what the shapes alone allow.
        """
        return [
            signature and Callee(number, name, *signature)
            for number, (key, name, signature) in enumerate(self.signatures)
            if key == attribute
        ]

    def known_callee(self, attribute: str) -> Callee | None:
        return next(iter(self.known_callees(attribute)), None)

    def callee(self, attribute: str) -> Callee:
        if (callee := self.known_callee(attribute)) is None:
            raise Unknown
        return callee

    # Attributes have been checked against the opcode's declaration before any rule runs.

    def value(self, name: str, kind: type[T], default: T | None = None) -> T:
        value = self.attributes.get(name, kind)
        if value is not None:
            return value
        if default is None:
            raise Unknown
        return default

    def integer(self, name: str, default: int | None = None) -> int:
        return self.value(name, int, default)

    def integers(self, name: str) -> tuple[int, ...]:
        """Returns an attribute's list of integers, which is empty where the attribute is absent."""
        return self.value(name, tuple, ())

    def flag(self, name: str, default: bool = False) -> bool:
        return self.value(name, bool, default)

    def word(self, name: str, default: str = "") -> str:
        return self.value(name, Word, Word(default)).text

    @property
    def exactness(self) -> Ignore:
        """Returns what to ignore between shapes in the same memory. Layouts and bounds count if layout-sensitive."""
        if not self.options.layout_sensitive:
            return COMPATIBLE
        return Ignore.NOTHING if self.options.compares_memory_spaces else Ignore.MEMORY_SPACE

    @property
    def tolerance(self) -> Ignore:
        """Returns what to ignore between computed values: always layouts, and precision if it may be mixed."""
        return COMPATIBLE | Ignore.PRECISION if self.options.allow_mixed_precision else COMPATIBLE

    def fail(
        self,
        code: Code,
        message: str,
        *culprits: Operand | Callee,
        at: Part | None = None,
        expected: Shape | None = None,
        replacement: str | None = None,
    ) -> NoReturn:
        """Ends the rule with an error. Underlines `at`, or else the first culprit, or else the opcode."""
        if at is None and culprits:
            at = Part("operand" if isinstance(culprits[0], Operand) else "callee", culprits[0].number)
        raise RuleFailed(Fault(code, message, at or OPCODE, culprits, expected, replacement))

    def warn(self, code: Code, message: str, at: Part = OPCODE) -> None:
        """Reports what XLA accepts. The rule goes on, so a warning hides no error."""
        self.warnings.append(Fault(code, message, at))

    def array_operand(self, number: int) -> Operand:
        operand = self.operand(number)
        if not operand.shape.is_array:
            self.fail(codes.OPERAND_KIND, f"{self.opcode} needs an array, but {operand.is_}", operand)
        return operand

    def array_operands(self) -> list[Operand]:
        return [self.array_operand(operand.number) for operand in self.operands]

    def scalar_operand(self, number: int, role: str) -> Operand:
        operand = self.operand(number)
        if not operand.shape.is_scalar:
            self.fail(codes.OPERAND_KIND, f"{self.opcode} needs a scalar as {role}, but {operand.is_}", operand)
        return operand

    def token_operand(self, number: int) -> Operand:
        operand = self.operand(number)
        if not operand.shape.is_token:
            self.fail(
                codes.OPERAND_KIND, f"{self.opcode} needs a token as operand {number}, but {operand.is_}", operand
            )
        return operand

    def array_result(self) -> Shape:
        if not self.result.is_array:
            message = f"{self.opcode} gives an array, but is declared as {self.result}"
            self.fail(codes.RESULT_SHAPE_MISMATCH, message, at=SHAPE)
        return self.result

    def check_kind(self, operand: Operand, kinds: Collection[ElementKind], role: str = "operands") -> None:
        if operand.shape.element_type.kind not in kinds:
            both = all(kind in kinds for kind in INTEGER)
            words = listing(dict.fromkeys("integer" if both and kind in INTEGER else kind for kind in kinds), "or")
            self.fail(codes.UNSUPPORTED_TYPE, f"{self.opcode} needs {words} {role}, but {operand.is_}", operand)

    def check_same_type(self, first: Operand, second: Operand, *, exactly: bool = False) -> None:
        """Checks that two operands have one element type. Unless `exactly`, precision is left to its own check."""
        a, b = first.shape.element_type, second.shape.element_type
        if a is not b and (exactly or not a.alike(b)):
            message = f"{self.opcode} needs operands of one element type, but {first.is_} and {second.is_}"
            self.fail(codes.OPERAND_TYPE_MISMATCH, message, second, first, expected=second.shape.with_type(a))

    def check_same_dims(self, first: Operand, second: Operand) -> None:
        if not same_dims(first.shape, second.shape):
            message = f"{self.opcode} needs operands of equal dimensions, but {first.is_} and {second.is_}"
            self.fail(codes.OPERAND_SHAPE_MISMATCH, message, second, first)

    def check_dimensions_of(
        self, operand: Operand | None, attribute: str, numbers: Iterable[int] | None = None
    ) -> tuple[int, ...]:
        """Returns the attribute's dimensions, which must be distinct ones of the operand, or for None of the result."""
        dimensions = self.integers(attribute) if numbers is None else tuple(numbers)
        shape, culprits = (operand.shape, [operand]) if operand else (self.result, [])
        for place, dimension in enumerate(dimensions):
            if not 0 <= dimension < shape.rank:
                owner = f"{operand.is_ if operand else f'the result is {shape}'}, of {count(shape.rank, 'dimension')}"
                message = f"{attribute} names dimension {dimension}, but {owner}"
            elif dimension in dimensions[:place]:
                message = f"{attribute} names dimension {dimension} twice"
            else:
                continue
            self.fail(codes.INVALID_DIMENSION, message, *culprits, at=value_of(attribute))
        return dimensions

    def only_dimension(self, attribute: str = "dimensions") -> int:
        dimensions = self.integers(attribute)
        if len(dimensions) != 1:
            message = f"{self.opcode} needs exactly one dimension, but {attribute} lists {len(dimensions)}"
            self.fail(codes.INVALID_DIMENSION, message, at=value_of(attribute))
        return dimensions[0]

    def check_result(self, expected: Shape, ignore: Ignore) -> None:
        """Fails unless the declared shape, if there is one, is the expected shape."""
        if self.declared is not None and not same(expected, self.declared, ignore):
            wanted, declared, remark = contrast(expected, self.declared, ignore)
            message = f"this {self.opcode} gives {wanted}, but is declared as {declared}{remark}"
            culprits = self.operands if len(self.operand_shapes) <= 4 else []
            self.fail(codes.RESULT_SHAPE_MISMATCH, message, *culprits, at=SHAPE, expected=expected)
