import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.analysis.provenance.sources import written_source
from hlo_lsp.cancellation import cancellable
from hlo_lsp.findings.dataflow import PRODUCTS, moves
from hlo_lsp.findings.declaration import Evidence, FindingKind, Found, finding_code
from hlo_lsp.findings.measures import LEAST_SHARE, Measure, Measurements, Weight
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.frameworks.labels import LATE
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.graph import Computation, Instruction, Module

_FEWEST = 100
_TRIED = 8
"""So many operations are followed through a computation, each at the cost of one walk."""
_TINY = 4
_OPERATION = re.compile(r" ([a-z][a-z\-]*)\(.*?(stack_frame_id=\d+|source_line=\d+)")
_PLACE = re.compile(r's(?:tack_frame_id=\d+|ource_file="[^"]*" source_line=\d+)')
_NO_OPERATIONS = ("parameter", "constant", "iota", "broadcast", "tuple", "get-tuple-element")


class _Instructions(Weight):
    @property
    def matters(self) -> bool:
        return self.fraction >= LEAST_SHARE


def may_be_unrolled(text: str) -> bool:
    """Takes a look that is far cheaper than a parse."""
    return text.count("\n") > _FEWEST and max(Counter(_OPERATION.findall(text)).values(), default=0) >= _FEWEST


def _check(measured: Measurements) -> Iterator[Found]:
    is_worth_a_look = not measured.is_optimized or may_be_unrolled("\n".join(measured.module.lines()))
    before = measured.before if is_worth_a_look else None
    if before and (found := unrolled_in(before)):
        yield found if before is measured.module else found._replace(instruction=None)


@cached_until_edit
def unrolled_in(module: Module) -> Found | None:
    """Returns the loop that has made the most instructions, if there is one."""
    computations = module.computations()
    whole = Measure(
        "the instructions before optimization", sum(len(each.instructions()) for each in computations), True
    )
    loops = [loop for each in cancellable(computations) for loop in _loops(each)]
    if not loops:
        return None
    size, trips, step = max(loops, key=lambda loop: loop[0])
    fact = (
        f"This line is repeated {trips:,} times, each time on the result of the last, as in a Python loop over steps "
        "or over layers that are alike. XLA compiles each copy anew, so the time to compile grows with their number. "
        f"The loop makes at least {size:,} instructions"
    )
    weight, remedy = _Instructions(size, whole), framework_of(module).remedy(Remedy.ROLL_THE_LOOP)
    return Found(step, weight, fact, remedy, step) if weight.matters and remedy else None


def _loops(computation: Computation) -> Iterator[tuple[int, int, Instruction]]:
    """Yields for each loop its number of instructions, its trips, and an instruction of its body."""
    instructions = computation.instructions()
    if len(instructions) < _FEWEST:
        return
    places = _places_in_series(instructions)
    counted = [(steps, len(each)) for each in places if (steps := _steps(each))]
    for trips, alike in grouped(counted, lambda place: len(place[0])).items():
        series = sorted((steps for steps, _ in alike), key=lambda steps: steps[0].opcode not in PRODUCTS)
        series = [each for each in series if not _gathers_arguments(each)]
        if chain := next((each for each in series[:_TRIED] if _is_a_chain(each, instructions)), None):
            yield sum(size for _, size in alike), trips, chain[0]


def _places_in_series(instructions: Sequence[Instruction]) -> list[list[Instruction]]:
    """Returns the instructions of each place in the user's source, if enough of them may follow from one another."""
    places = [each for key, each in grouped(cancellable(instructions), _place).items() if key and len(each) >= _FEWEST]
    places = [each for each in places if max(Counter(member.opcode for member in each).values()) >= _FEWEST]
    places = [each for each in places if (source := written_source(each[0])) and source.users_frame]
    # The steps of a chain lie at different distances from the end. An optimizer's many updates do not.
    distances: dict[Instruction | None, int] = {}
    for each in cancellable(reversed(instructions)) if places else ():
        further = distances.setdefault(each, 0) + 1
        for operand in each.operands():
            if distances.get(operand, 0) < further:
                distances[operand] = further
    return [place for place in places if len({distances[each] for each in place}) >= _FEWEST - 1]


def _place(instruction: Instruction) -> str | None:
    """Returns the text that tells the places in the source apart. Reading all the metadata would take much longer."""
    statement = instruction.statement
    found = _PLACE.search(statement.text, statement.start, statement.end)
    return found[0] if found else None


def _steps(place: Sequence[Instruction]) -> list[Instruction]:
    """Returns one instruction of the forward pass for each trip, or none if the trips are few.

    One call, as of `gelu`, may give an opcode several times, so the rarest opcode of a place counts the trips.
    """
    computing = (each for each in place if each.opcode not in _NO_OPERATIONS and not moves(each))
    operations = grouped(computing, lambda each: each.opcode).values()
    if any(len(alike) < _FEWEST and any(map(_is_forward, alike)) for alike in operations):
        return []  # This spares reading the names of all the others.
    steps = min(filter(None, (list(filter(_is_forward, alike)) for alike in operations)), key=len, default=[])
    return steps if len(steps) >= _FEWEST else []


def _is_forward(instruction: Instruction) -> bool:
    return phase_of(instruction) not in LATE


def _gathers_arguments(steps: Sequence[Instruction]) -> bool:
    """Tells whether it may be a sum over the arrays of a model, as for their norm, which no loop can replace."""
    shape, entry = steps[0].shape, steps[0].computation.module.entry()
    is_tiny = shape and sum(leaf.element_count for _, leaf in shape.leaves() if leaf.is_array) <= _TINY
    return bool(is_tiny and entry and len(entry.parameters()) >= _FEWEST)


def _is_a_chain(steps: Sequence[Instruction], instructions: Sequence[Instruction]) -> bool:
    """Tells whether enough steps have one shape, as a loop's carry must, and each feeds the next."""
    [(shape, _)] = Counter(each.shape for each in steps).most_common(1)
    alike = {each for each in steps if each.shape == shape}
    lengths: dict[Instruction | None, int] = {}
    for each in cancellable(instructions):
        lengths[each] = max((lengths.get(operand, 0) for operand in each.operands()), default=0) + (each in alike)
    return max(lengths.values()) >= max(_FEWEST - 1, len(steps) // 2 + 1)


_STEP = '  x{} = f32[16] tanh(x{}), metadata={{op_name="jit(smooth)/tanh" source_file="smooth.py" source_line=4}}\n'

UNROLLED_LOOP = FindingKind(
    finding_code(
        "unrolled-loop",
        "A Python loop runs while the function is traced, so XLA gets a copy of its body for each trip. That slows "
        "compiling, not running: a rolled loop may even run a little slower, since XLA cannot fuse across its trips.",
    ),
    finds=f"One place in the source that gives the same operation {_FEWEST} times or more, each feeding the next. A "
    "model of so many like layers is such a loop too, and so is a loop that you have asked to be unrolled.",
    remedies="Write the loop so that XLA sees it as one. For layers, stack their weights and loop over the stack.",
    example="HloModule jit_smooth\nENTRY main {\n  x0 = f32[16] parameter(0)\n"
    + "".join(_STEP.format(number + 1, number) for number in range(_FEWEST))
    + "}",
    check=_check,
    evidence=Evidence.UNOPTIMIZED,
)
