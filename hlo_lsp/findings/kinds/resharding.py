from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from hlo_lsp.analysis.cost.collectives import collectives_of
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.shardings import spec_text
from hlo_lsp.findings.conflicts import Conflict, Conflicts, Correction, Origins, Side
from hlo_lsp.findings.dataflow import PRODUCTS, line_of, readers
from hlo_lsp.findings.declaration import Evidence, FindingKind, Found, finding_code
from hlo_lsp.findings.exchanges import ALL_TO_ALL, KINDS, Exchange, exchanges_in, gathered_dimension, kind_of, served_by
from hlo_lsp.findings.measures import Measure, Measurements, Weight, bytes_in
from hlo_lsp.findings.partitioning import Partitioning, Role
from hlo_lsp.findings.wording import argument_name, argument_trees
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.module.flow import runs_of
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs
from hlo_lsp.text.wording import byte_size, listing, shorten

_LEAST_OF_ACCESSED = 1 / 50
"""A link between devices is many times slower than their memory, so this share of the bytes accessed takes long."""
_MOST_EXPLAINED = 8
_MOST_SIDES = 2


class _Case(NamedTuple):
    """Like exchanges, and what the module before optimization says of them."""

    exchanges: Sequence[Exchange]
    conflict: Conflict | None = None
    correction: Correction | None = None
    loses_the_batch: bool = False
    """The weights' sharding has spread to the activations, though nothing that the program states asks for that."""


def _check(measured: Measurements) -> Iterator[Found]:
    exchanges = exchanges_in(measured.module)
    if not (exchanges and _weight(measured, exchanges, by_size=True, by_traffic=True).matters):
        return
    named = {each.instruction: each for each in collectives_of(measured.module, False, measured.before)}
    exchanges = [each._replace(collective=named[each.collective.instruction]) for each in exchanges]
    groups = sorted(grouped(exchanges, _likeness).values(), key=_received, reverse=True)[:_MOST_EXPLAINED]
    if measured.before:
        cases = list(_explained(Partitioning(measured.before), groups))
    else:
        cases = [_Case(alike) for alike in groups if not alike[0].completes_a_sum]
    for alike in grouped(cases, _subject).values():
        yield _found(measured, alike[0]._replace(exchanges=[each for case in alike for each in case.exchanges]))


def _likeness(exchange: Exchange) -> Hashable:
    collective, _, library, completes = exchange
    return kind_of(collective), collective.axes, bool(library), completes, line_of(library or collective.instruction)


def _received(exchanges: Sequence[Exchange]) -> int:
    return sum(each.collective.runs.number * each.bytes for each in exchanges)


def _explained(partitioning: Partitioning, groups: Sequence[Sequence[Exchange]]) -> Iterator[_Case]:
    """Yields the exchanges that are not intended, with what the program states about them."""
    origins = Origins(partitioning.module)
    for alike in groups:
        collective, (array, *_), library, completes_a_sum = alike[0]
        conflicts, served = Conflicts(partitioning, collective), served_by(collective.instruction)
        gathered = gathered_dimension(collective)
        numbers = [number for number in range(array.rank) if gathered in (number, None) and not library]
        found = [conflicts.about(origins.dimensions(served, array, number)) for number in numbers]
        conflict = max((each for each in found if each.splitting), key=lambda each: bool(each.others), default=None)
        is_of_batch = bool(conflict and conflict.is_of_batch and gathered is not None)
        if completes_a_sum and not is_of_batch:
            continue
        correction = conflicts.correction(conflict) if conflict and conflict.others and gathered is not None else None
        # Under FSDP, XLA does well to move an activation that is smaller than a weight.
        weight = conflicts.largest_fsdp_weight()
        if correction or library or alike[0].bytes > weight:
            yield _Case(alike, conflict, correction, bool(is_of_batch and weight and conflict and not conflict.others))


def _subject(case: _Case) -> Hashable:
    """Returns what is the same for the cases that one change would mend."""
    if case.correction:
        return case.correction.side.first.decision
    return "batch" if case.loses_the_batch else _likeness(case.exchanges[0])


def _found(measured: Measurements, case: _Case) -> Found:
    exchanges, conflict, correction, loses_the_batch = case
    collective, _, library, _ = exchanges[0]
    sides = [*conflict.others[:_MOST_SIDES], *conflict.splitting[:_MOST_SIDES]] if conflict else []
    is_needless = bool(library or correction or loses_the_batch)
    by_size = is_needless or bool(conflict and conflict.others)
    weight = _weight(measured, exchanges, by_size=by_size, by_traffic=is_needless)
    words = measured.framework.remedy
    source, remedy = served_by(collective.instruction), words(Remedy.AGREE_ON_SHARDING)
    if library:
        source, remedy = library, words(Remedy.MAP_OVER_SHARDS)
    elif correction:
        sides, (role, part, *_) = [correction.side], correction.side.first
        if role is Role.ARGUMENT:  # The gather may bear the line of a constraint that is right.
            source = next((each for each in readers(part.slot) if each.opcode in PRODUCTS), source)
        remedy = (
            words(Remedy.CHANGE_THE_SPEC, array=_with_its_like(sides[0]), spec=spec_text(correction.axes)) or remedy
        )
    elif conflict and loses_the_batch and (axes := sides[0].first.axes):
        sides, remedy = [], words(Remedy.CONSTRAIN_ACTIVATIONS, spec=spec_text([axes[sides[0].number]])) or remedy
    cause = next((side.first.part.slot.instruction for side in sides if side.first.role is Role.CONSTRAINT), None)
    return Found(collective.instruction, weight, _fact(case), remedy, source, cause, _holders(exchanges))


def _holders(exchanges: Sequence[Exchange]) -> set[Instruction]:
    """Returns the collectives, and the fusions and async starts around them, which may hold their results."""
    own = {each.collective.instruction for each in exchanges}
    callers = (call for each in own for call in each.computation.callers())
    return own | {call for call in callers if runs_of(call) in (Runs.FUSED, Runs.ASYNC)}


def _weight(measured: Measurements, exchanges: Sequence[Exchange], *, by_size: bool, by_traffic: bool) -> Weight:
    """Returns the largest of its shares. Its size may count too: at the peak, what is made of it takes its place."""
    accessed = 0
    for exchange in exchanges:
        collective = exchange.collective
        work = measured.cost.prices[collective.instruction].work.times(collective.runs)
        accessed += work.bytes_accessed * exchange.bytes // (collective.bytes or 1)
    holders, shapes = _holders(exchanges), {shape for each in exchanges for shape in each.arrays}
    held = bytes_in(buffer for buffer in measured.live() if buffer.instruction in holders and buffer.shape in shapes)
    size = max((each.bytes for each in exchanges if by_size), default=0)
    by_its_size = Weight(size, measured.peak._replace(name="the peak each time"))
    weights = [Weight(accessed, measured.accessed), Weight(held, measured.peak), by_its_size]
    if by_traffic and weights[0].fraction >= _LEAST_OF_ACCESSED:
        traffic = collectives_of(measured.module, False)
        total, is_exact = sum(each.total_bytes for each in traffic), all(each.is_counted for each in traffic)
        weights.append(Weight(_received(exchanges), Measure("the traffic between devices", total, is_exact)))
    return max(weights, key=lambda weight: (weight.matters, weight.fraction))


def _fact(case: _Case) -> str:
    exchanges, conflict, _, loses_the_batch = case
    collective, arrays, library, _ = exchanges[0]
    axes, size, gathered = collective.axes, collective.group_size, gathered_dimension(collective)
    along = f"along {listing(repr(shorten(axis)) for axis in axes)}" if axes else f"among {size or 'the'} devices"
    of = f" of {arrays[0]}" if kind_of(collective) != ALL_TO_ALL else ""
    fact = f"The partitioner added {KINDS[kind_of(collective)]}{of} {along}"
    if gathered is not None:
        fact += f", which joins the pieces of dimension {gathered}"
    if library:
        target = shorten(library.attributes.get("custom_call_target", str) or "")
        fact += f", so that every device runs {target} on all of it"
    if conflict:
        dimension = "That dimension" if gathered is not None else "One of its dimensions"
        fact += f". {dimension} is split that way as {_in_words(conflict.splitting)}"
        fact += f", but not as {_in_words(conflict.others)}" if conflict.others else ""
        fact += ", but the weights are split along the same devices" if loses_the_batch else ""
    runs = sum(each.collective.runs.number for each in exchanges)
    at_least = "" if all(each.collective.is_counted for each in exchanges) else "at least "
    times = f" in {runs:,} such exchanges" if runs > 1 else ""
    return f"{fact}. Each device gets {at_least}{byte_size(_received(exchanges))}{times}"


def _in_words(sides: Sequence[Side]) -> str:
    named = [f"dimension {side.number} of {_name(side)} ({side.first.spec})" for side in sides[:_MOST_SIDES]]
    return listing([*named, f"{len(sides) - _MOST_SIDES} more"] if sides[_MOST_SIDES:] else named)


def _name(side: Side) -> str:
    role, part, *_ = side.first
    if role is Role.ARGUMENT:
        return argument_name(part.slot.instruction)
    return "a constraint" if role is Role.CONSTRAINT else f"the output {part.shape}"


def _with_its_like(side: Side) -> str:
    if side.first.role is Role.CONSTRAINT:
        return "that constraint"
    more = [each.part for each in side.arrays[1:] if each.role is Role.ARGUMENT]
    return _name(side) + (f", and the {len(more):,} like it in {argument_trees(more)}," if more else "")


RESHARDING = FindingKind(
    finding_code(
        "resharding",
        "The devices wait for the exchange, and after a gather each of them holds what the others hold too.",
    ),
    finds="An all-gather, all-to-all or collective-permute that the partitioner added, because a value is made with "
    "one sharding and needed with another. What FSDP and sequence parallelism intend is left out: the gather of an "
    "argument, of an activation that is smaller than the weights, or of a sum that was scattered. With the dump named "
    "`before_optimizations` beside the module, it names the arguments, constraints and outputs that disagree about the "
    "dimension. Such an array is also weighed by its size against the peak, even if it is not live there. "
    "Where the module shows what to change, it is weighed against all the traffic between the devices too.",
    remedies="Where one sharding stands alone against two or more that agree, give it the spec that agrees with them. "
    "Otherwise the module does not show which side is wrong. Where the batch is gathered though no sharding asks for "
    "that, constrain the activations. Where the gather is for a library's call, map that call over the shards.",
    example="""
HloModule layer, is_scheduled=true, num_partitions=4
ENTRY main {
  x = f32[1024,1024] parameter(0)
  w = f32[1024,512] parameter(1)
  h = f32[1024,512] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  ROOT whole = f32[1024,2048] all-gather(h), dimensions={1}, replica_groups=mesh['model'=4] {'model'},
    channel_id=1, use_global_device_ids=true, frontend_attributes={is_spmd_generated="true"}
}""",
    check=_check,
    evidence=Evidence.OPTIMIZED,
    cause_is="The constraint is at",
)
