"""What an opcode does, apart from its shape. Code that means every opcode of a kind asks for one of these."""

from collections.abc import Callable, Iterable
from enum import Enum, Flag, auto
from typing import NamedTuple

from hlo_lsp.ir.attributes import Aliases, Attributes
from hlo_lsp.ir.shapes import Shape, ShapeIndex


class Trait(Flag):
    NONE = 0
    ELEMENTWISE = auto()
    """Each element of the result depends only on the operands' elements at its index."""
    ELEMENTWISE_IN_FIRST = auto()
    """The opcode is elementwise in its first operand only."""
    COLLECTIVE = auto()
    """The opcode exchanges data between devices. Of a start and its done, only the start has this."""
    SIDE_EFFECT = auto()
    """XLA keeps such an instruction though nothing uses it."""
    SIDE_EFFECT_ACROSS_MODULES = auto()
    """The opcode has a side effect only on a channel between modules, or with constrained layouts."""
    CHANGES_LAYOUT = auto()
    """The result need not have the operands' layout."""
    CHANGES_ELEMENT_SIZE = auto()
    REARRANGES = auto()
    """The opcode only moves or repeats the elements of its one operand."""
    CARRIES_HANDLES = auto()
    """The handle of an async operation may pass through the opcode."""
    SWALLOWS_HANDLES = auto()
    """The opcode may take the handle of an async-start, but no done can get the handle from it."""
    CARRIES_BUFFERS = auto()
    """The opcode may take and give buffers, as in `b(f32[2])`."""
    WRITES_BUFFERS = auto()
    REPACKS = auto()
    """The opcode hands on arrays, but in tuples of its own."""


class Runs(Enum):
    """How an opcode runs its callees."""

    PER_ELEMENT = auto()
    """The callees run on single elements, as for `reduce`. An opcode that has no callees has this too."""
    ONCE = auto()
    FUSED = auto()
    ASYNC = auto()
    LOOP = auto()
    BRANCH = auto()
    NEVER = auto()
    """The opcode only repeats the name of what its start runs."""


class Route(NamedTuple):
    """The part of the result at `result` is the part of an operand at `source`."""

    result: ShapeIndex
    operand: int
    source: ShapeIndex = ()
    is_copy: bool = False
    """A copy is the same value, in memory of its own."""


class Routing(NamedTuple):
    """All that an instruction's routes may depend on."""

    shape: Shape | None
    attributes: Attributes
    operand_count: int


Router = Callable[[Routing], Iterable[Route]]


def routes(*fixed: Route) -> Router:
    return lambda _: fixed


NOWHERE = routes()
ITS_OPERAND = routes(Route((), 0))
OUTPUT_OF_ITS_START = routes(Route((), 0, (1,)))


def packed(count: int, at: ShapeIndex = ()) -> list[Route]:
    """Returns the routes by which the first operands lie at an index: one as it is, several as a tuple."""
    return [Route(at, 0)] if count == 1 else [Route((*at, number), number) for number in range(count)]


def as_aliased(form: Routing) -> list[Route]:
    aliases = form.attributes.get("output_to_operand_aliasing", Aliases)
    return [Route(alias.output, alias.source, alias.source_index) for alias in aliases.entries] if aliases else []
