from collections.abc import Iterator, Sequence

from hlo_lsp.analysis.memory.allocation import Block, Changes
from hlo_lsp.analysis.memory.overwriting import overwrites_of
from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.findings.dataflow import is_copy, is_named, is_stacked_anew, line_of, parts_of
from hlo_lsp.findings.declaration import Evidence, FindingKind, Found, finding_code
from hlo_lsp.findings.measures import LEAST_BYTES, Measurements, Weight
from hlo_lsp.frameworks.labels import LATE
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.module.flow import Slot, forwarded, runs_of, walk
from hlo_lsp.module.graph import Computation, Instruction
from hlo_lsp.ops.traits import Runs
from hlo_lsp.text.wording import byte_size


def _check(measured: Measurements) -> Iterator[Found]:
    cost = measured.cost
    for loop, calls in cost.calls.items():
        body = loop.callee("body") if runs_of(loop) is Runs.LOOP else None
        trips = next((times for callee, times in calls if callee is body), None)
        if not (body and trips and body in cost.runs) or (trips.is_known and trips.number < 2):
            continue
        if is_named(loop, measured.framework.internals):
            continue
        copies = [each for each in body.instructions() if is_copy(each) and _is_state(each, body)]
        for shape, alike in grouped(copies, lambda copy: copy.shape).items():
            if (size := len(alike) * (own_bytes(shape) or 0)) >= LEAST_BYTES:
                accessed = sum(cost.prices[copy].work.bytes_accessed for copy in alike) * cost.runs[body].number
                each_trip = f"each of {trips.number:,} trips" if trips.is_known else "each trip"
                in_all = byte_size(size) + (f" in {len(alike):,} copies" if alike[1:] else "")
                fact = f"A loop copies its state {shape} on {each_trip}, {in_all} a trip"
                weight = Weight(accessed, measured.accessed)
                remedy = _remedy(alike, loop, trips.is_known)
                words = measured.framework.remedy(remedy, arguments="it") if remedy else ""
                changes = _without_stacks(measured, alike[0]) if remedy is Remedy.CARRY else None
                yield Found(alike[0], weight, fact, words, _update(alike, loop) or loop, None, alike, changes)


def _without_stacks(measured: Measurements, copy: Instruction) -> Changes:
    """Drops what the inner loops fill, and keeps what they only read."""
    memory, filled = measured.memory, list[Block | None]()
    for loop, element in _inner_stacks(copy):
        values = (memory.result_at(moment).at(element) for moment in memory.moments_of(loop))
        filled += (measured.block_of(value) for value in values if value and value.instruction is loop)
    return {block: [] for block in filled if block}


def _remedy(copies: Sequence[Instruction], loop: Instruction, has_fixed_trips: bool) -> Remedy | None:
    neighbours = [each for copy in copies for each in (*copy.operands(), *copy.users()) if each]
    # The order of a backward loop is the framework's.
    is_users = phase_of(loop) not in LATE
    if is_users and _inner_stacks(copies[0]):
        return Remedy.CARRY
    alike = (each for each in neighbours if each.shape is copies[0].shape and runs_of(each) is not Runs.LOOP)
    if any(map(overwrites_of, alike)):
        return Remedy.READ_BEFORE_UPDATE if is_users else None
    return Remedy.UNROLL_TWICE if has_fixed_trips else None


def _inner_stacks(copy: Instruction) -> list[Slot]:
    """Returns the arrays with the copy's dimensions that a loop in the same body stacks anew."""
    loops = (each for each in copy.computation.instructions() if runs_of(each) is Runs.LOOP)
    parts = (part for inner in loops for part in parts_of(inner) if copy.shape and part.shape.dims == copy.shape.dims)
    return [part.slot for part in parts if is_stacked_anew(part.slot)]


def _is_state(copy: Instruction, body: Computation) -> bool:
    """Tells whether it copies what the trip was given, or what it hands on."""
    *_, first = walk(copy, lambda each: filter(None, each.operands()[:1] if forwarded(each) or is_copy(each) else ()))
    return first.opcode == "parameter" or copy.is_root or body.root() in copy.users()


def _update(copies: Sequence[Instruction], loop: Instruction) -> Instruction | None:
    """Returns what computes the new state: from a copy, or for one."""
    for copy in copies:
        for neighbour in (*copy.operands(), *copy.users()):
            is_like = neighbour and neighbour.shape is copy.shape and not (forwarded(neighbour) or is_copy(neighbour))
            if neighbour and is_like and line_of(neighbour) not in (None, line_of(loop)):
                return neighbour
    return None


LOOP_COPY = FindingKind(
    finding_code(
        "loop-copy",
        "XLA updates a loop's state in place only if nothing needs the old value afterwards. Otherwise even a small "
        "update costs a pass over the whole array.",
    ),
    finds="A part of a loop's state that is copied whole on each trip.",
    remedies="Where a small part is updated, read the old value first. Where the new state needs all of the old and "
    "the number of trips is fixed, unroll the loop twice. Where an inner scan stacks the state anew, put it into that "
    "scan's carry. Otherwise, and in a framework's own loops, there is nothing to change, and no finding.",
    example="""
HloModule relax, is_scheduled=true, input_output_alias={ {}: (0, {}) }
trip {
  grid = f32[1024,1024] parameter(0)
  old = f32[1024,1024] copy(grid)
  ROOT new = f32[1024,1024] reverse(old), dimensions={0}
}
goes_on {
  grid = f32[1024,1024] parameter(0)
  ROOT always = pred[] constant(true)
}
ENTRY main {
  grid = f32[1024,1024] parameter(0)
  ROOT last = f32[1024,1024] while(grid), condition=goes_on, body=trip, backend_config={"known_trip_count":{"n":"50"}}
}""",
    check=_check,
    evidence=Evidence.OPTIMIZED,
)
