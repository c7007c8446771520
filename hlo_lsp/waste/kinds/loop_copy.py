from collections.abc import Iterator, Sequence

from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.module.flow import forwarded, runs_of, walk
from hlo_lsp.module.graph import Computation, Instruction
from hlo_lsp.ops.traits import Runs
from hlo_lsp.text.wording import byte_size
from hlo_lsp.waste.dataflow import line_of
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import LEAST_BYTES, Measurements, Weight, grouped


def _check(measured: Measurements) -> Iterator[Found]:
    cost = measured.cost
    for loop, calls in cost.calls.items() if measured.is_scheduled else ():
        body = loop.callee("body") if runs_of(loop) is Runs.LOOP else None
        trips = next((times for callee, times in calls if callee is body), None)
        if not (body and trips and body in cost.runs) or (trips.is_known and trips.number < 2):
            continue
        copies = [each for each in body.instructions() if _is_copy(each) and _is_state(each, body)]
        for shape, alike in grouped(copies, lambda copy: copy.shape).items():
            if (size := len(alike) * (own_bytes(shape) or 0)) >= LEAST_BYTES:
                accessed = sum(cost.prices[copy].work.bytes_accessed for copy in alike) * cost.runs[body].number
                each_trip = f"each of {trips.number:,} trips" if trips.is_known else "each trip"
                in_all = byte_size(size) + (f" in {len(alike):,} copies" if alike[1:] else "")
                fact = f"A loop copies its state {shape} on {each_trip}, {in_all} a trip"
                weight = Weight(accessed, measured.accessed)
                yield Found(alike[0], weight, fact, _update(alike, loop) or loop, claims=alike)


def _is_copy(instruction: Instruction) -> bool:
    """A change of layout or of memory space is another matter. A GPU wraps a copy in a fusion."""
    if instruction.is_fusion and (body := instruction.callee("calls")):
        is_only_a_copy = [each.opcode for each in body.instructions()] == ["parameter", "copy"]
    else:
        is_only_a_copy = instruction.opcode == "copy"
    return is_only_a_copy and bool((operand := instruction.operand(0)) and operand.shape is instruction.shape)


def _is_state(copy: Instruction, body: Computation) -> bool:
    """It copies what the trip was given, or what it hands on."""
    *_, origin = walk(copy, lambda each: filter(None, each.operands()[:1] if forwarded(each) or _is_copy(each) else ()))
    return origin.opcode == "parameter" or copy.is_root or body.root() in copy.users()


def _update(copies: Sequence[Instruction], loop: Instruction) -> Instruction | None:
    """What computes the new state: from a copy, or for one."""
    for copy in copies:
        for neighbour in (*copy.operands(), *copy.users()):
            is_like = neighbour and neighbour.shape is copy.shape and not (forwarded(neighbour) or _is_copy(neighbour))
            if neighbour and is_like and line_of(neighbour) not in (None, line_of(loop)):
                return neighbour
    return None


LOOP_COPY = Waste(
    "loop-copy",
    finds="A part of a loop's state that is copied whole on each trip.",
    why="XLA updates a loop's state in place only if nothing needs the old value afterwards. Otherwise even a small "
    "update costs a pass over the whole array.",
    remedy="Read all that you need of the old value before you update it, and afterwards only the new one. Where the "
    "new state needs all of the old, or two states swap, try unroll=2 on the scan or fori_loop. If an inner "
    "scan takes it as xs and returns it as ys, put it into that scan's carry instead.",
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
    source_is="It is updated at",
)
