"""Opcode declarations. Checks, hover, completion, signature help and the reference all read these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TypedDict, Unpack

from hlo_lsp.ir.comparison import Ignore
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ops.attributes import COMMON_ATTRIBUTES, Attribute
from hlo_lsp.ops.costs import CostRule
from hlo_lsp.ops.operation import Operation
from hlo_lsp.ops.traits import NOWHERE, Router, Runs, Trait

Rule = Callable[[Operation], Shape]
Comparison = Callable[[Operation], Ignore]

DOCUMENTATION = "https://openxla.org/xla/operation_semantics"


def loosely(op: Operation) -> Ignore:
    return op.tolerance


def exactly(op: Operation) -> Ignore:
    return op.exactness


@dataclass(frozen=True, eq=False)
class Opcode:
    name: str
    doc: str
    rule: Rule
    """The rule returns the shape that it expects, which is then compared with the declared one."""
    operands: tuple[str, ...] = ()
    """These are the operands' names. One that ends in `...` stands for any number of operands, none included."""
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    optional_operands: frozenset[str] = frozenset()
    """A valid instruction can do without these operands."""
    section: str = ""
    """The section is the anchor of the opcode's heading in XLA's documentation."""
    infers_shape: bool = False
    """The result shape may be left out."""
    derives_shape: bool = False
    """XLA ignores the declared shape, and goes by the rule's."""
    mixes_precision: bool = False
    """Operands of different floating-point precision are fine under any options."""
    compare: Comparison = loosely
    traits: Trait = Trait.NONE
    forwards: Router = NOWHERE
    """These parts of the result are an operand's value, handed on."""
    overwrites: Router = NOWHERE
    """These parts of the result are written into an operand's memory."""
    may_overwrite: Router = NOWHERE
    """These parts may be written into an operand that nothing needs afterwards.

    An elementwise opcode need list none.
    """
    runs: Runs = Runs.PER_ELEMENT
    cost: CostRule | None = None
    """Without a cost rule, forwarding is free, an elementwise opcode costs a FLOP an element, and others move data."""
    finished_by: str = ""
    """If this opcode gives a handle, the one named here waits for it."""
    short_for: str = ""
    """A short form such as `call-start` stands for the opcode named here."""

    @property
    def canonical_name(self) -> str:
        return self.short_for or self.name

    @cached_property
    def operation(self) -> "Opcode":
        """Returns the opcode that does the work: `all-gather` for `all-gather-start`, and `call` for `call-done`."""
        stem, _, step = self.name.rpartition("-")
        return OPCODES.get(stem, self) if step in ("start", "update", "done") else self

    @cached_property
    def is_done(self) -> bool:
        return any(other.finished_by == self.canonical_name for other in OPCODES.values())

    @cached_property
    def all_attributes(self) -> Mapping[str, Attribute]:
        return COMMON_ATTRIBUTES | dict(self.attributes)

    @cached_property
    def fewest_operands(self) -> int:
        return sum(not name.endswith("...") for name in self.operands)

    @property
    def is_variadic(self) -> bool:
        return self.fewest_operands < len(self.operands)

    @property
    def url(self) -> str:
        return DOCUMENTATION + (self.section and f"#{self.section}")


class Details(TypedDict, total=False):
    """The fields of `Opcode` that a declaration may give by keyword."""

    section: str
    infers_shape: bool
    derives_shape: bool
    mixes_precision: bool
    compare: Comparison
    traits: Trait
    forwards: Router
    overwrites: Router
    may_overwrite: Router
    runs: Runs
    cost: CostRule | None
    finished_by: str


OPCODES: dict[str, Opcode] = {}
SHORT_FORMS: list[Callable[[str], Opcode | None]] = []
"""These functions make the opcodes that are derived from others."""


def opcode(
    name: str,
    operands: str = "",
    attributes: Mapping[str, Attribute] | None = None,
    *,
    doc: str = "",
    **details: Unpack[Details],
) -> Callable[[Rule], Rule]:
    """Declares an opcode, with operands such as `lhs, rhs, [optional...]`. The rule's docstring documents it."""

    def declare(rule: Rule) -> Rule:
        text = " ".join((doc or rule.__doc__ or "").split())
        written = operands.replace(",", " ").split()
        names = tuple(operand.strip("[]") for operand in written)
        optional = frozenset(names) - frozenset(written)
        OPCODES[name] = Opcode(name, text, rule, names, attributes or {}, optional, **details)
        forget_lookups()
        return rule

    return declare


@lru_cache(maxsize=1024)
def find_opcode(name: str) -> Opcode | None:
    return OPCODES.get(name) or next(filter(None, (make(name) for make in SHORT_FORMS)), None)


@lru_cache(maxsize=1024)
def canonical_name(written: str) -> str:
    declaration = find_opcode(written)
    return declaration.canonical_name if declaration else written


@lru_cache(maxsize=1024)
def declaration_of(written: str) -> Opcode:
    """Returns an opcode's declaration. That of an unknown opcode has no traits, and so forwards nothing."""
    return find_opcode(written) or UNKNOWN


def forget_lookups() -> None:
    for lookup in (find_opcode, canonical_name, declaration_of):
        lookup.cache_clear()


UNKNOWN = Opcode("", "", lambda op: op.result)
