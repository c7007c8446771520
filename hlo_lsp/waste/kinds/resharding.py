from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hlo_lsp.analysis.cost.collectives import Collective, collectives_of
from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.analysis.sources import inner_source
from hlo_lsp.ir.devices import Axis
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.shardings import NamedSharding
from hlo_lsp.ir.tilings import Leaf, tiling_of
from hlo_lsp.module.flow import Slot, runs_of
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs
from hlo_lsp.text.wording import byte_size, listing, shorten
from hlo_lsp.waste.constraints import Constraints, Request
from hlo_lsp.waste.dataflow import earlier, is_argument, keeps_elements, line_of, upstream
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import Measurements, Weight, bytes_in, grouped
from hlo_lsp.waste.wording import sharding_in_words

_GATHER, _ALL_TO_ALL = "all-gather", "all-to-all"
_KINDS = {_GATHER: "an all-gather", _ALL_TO_ALL: "an all-to-all", "collective-permute": "a collective-permute"}
_USERS_OWN = ("all_gather", "all_to_all", "ppermute", "shard_map", "pmap", "xmap")


class _Exchange(NamedTuple):
    collective: Collective
    arrays: Sequence[Shape]
    """What it gives, the largest first, but for arguments: a GPU combines their gathers with others."""
    request: Request | None = None

    @property
    def bytes(self) -> int:
        return sum(own_bytes(shape) or 0 for shape in self.arrays)

    def satisfies(self, request: Request) -> bool:
        """It leaves on each device what the constraint wants there. An all-to-all may give that in pieces."""
        kind, wanted, size = _kind(self.collective), request.wanted, self.collective.group_size or 1
        pieces = self.arrays if kind == _ALL_TO_ALL else self.arrays[:1]
        if request.shard.element_count != sum(piece.element_count for piece in pieces):
            return False
        if kind != _GATHER:
            return request.had != wanted
        dimensions, tiling = wanted.dimensions if isinstance(wanted, NamedSharding) else (), tiling_of(wanted)
        is_split = any(axis.name in (self.collective.axes or ()) for each in dimensions for axis in each.axes)
        return bool(tiling and (tiling.kind == "replicated" or not tiling.replicas % size)) and not is_split


def _check(measured: Measurements) -> Iterator[Found]:
    added = filter(_is_added, collectives_of(measured.module, False))
    arrays = {each.instruction: _Exchange(each, shapes) for each in added if (shapes := _arrays(each))}
    if not (arrays and _weight(measured, list(arrays.values()), by_size=True).matters):
        return
    constraints, exchanges = Constraints(measured.before), []
    for collective in collectives_of(measured.module, False, measured.before):
        if exchange := arrays.get(collective.instruction):
            named = exchange._replace(collective=collective)
            exchanges.append(named._replace(request=constraints.request_for(collective.instruction, named.satisfies)))
    for alike in grouped(exchanges, _likeness).values():
        instruction, request = alike[0].collective.instruction, alike[0].request
        weight = _weight(measured, alike, by_size=bool(request))
        cause = request.constraint if request else None
        yield Found(instruction, weight, _fact(alike), _served(instruction), cause, _holders(alike))


def _kind(collective: Collective) -> str:
    return collective.instruction.declaration.operation.name.removesuffix("-start")


def _is_added(collective: Collective) -> bool:
    """An older XLA does not mark them, but leaves on each the name of the operation that it serves."""
    instruction = collective.instruction
    if _kind(collective) not in _KINDS or not collective.total_bytes:
        return False
    if instruction.attributes.frontend("is_spmd_generated") == "true":
        return True
    name, entry = inner_source(instruction).op_name, instruction.computation.module.entry()
    is_jax = name.startswith(("jit(", "pjit(")) and not any(word in name for word in _USERS_OWN)
    return is_jax and bool(entry and "_spmd" in entry.name)


def _arrays(collective: Collective) -> list[Shape]:
    results = [shape for _, shape in collective.shape.leaves()] if collective.shape else []
    if _kind(collective) != _ALL_TO_ALL:
        pairs = zip(collective.instruction.operands(), results, strict=False)
        results = [shape for operand, shape in pairs if operand and not _is_of_arguments(operand)]
    return sorted(results, key=lambda shape: -shape.element_count)


def _is_of_arguments(operand: Instruction) -> bool:
    """FSDP gathers its weights, which it may slice, cast or scale first."""
    trail = upstream([Slot(operand)], lambda slot: earlier(slot, keeps_elements))
    makers = (slot.instruction for slot in trail if not earlier(slot, keeps_elements))
    return all(is_argument(each) or not each.statement.operands or keeps_elements(each) for each in makers)


def _served(collective: Instruction) -> Instruction:
    """The gather of an output has no line of its own."""
    trail = (slot.instruction for slot in upstream([Slot(collective)], lambda slot: earlier(slot, keeps_elements)))
    return next(filter(line_of, trail), collective)


def _likeness(exchange: _Exchange) -> Hashable:
    collective, _, request = exchange
    where = (line_of(request.constraint), request.wanted) if request else line_of(collective.instruction)
    return _kind(collective), where


def _holders(exchanges: Sequence[_Exchange]) -> set[Instruction]:
    """A result may be that of a fusion or an async start around it."""
    own = {each.collective.instruction for each in exchanges}
    callers = (call for each in own for call in each.computation.callers())
    return own | {call for call in callers if runs_of(call) in (Runs.FUSED, Runs.ASYNC)}


def _weight(measured: Measurements, exchanges: Sequence[_Exchange], *, by_size: bool) -> Weight:
    """What a constraint asks for counts by its size too: at the peak, its place may be taken by what is made of it."""
    accessed = 0
    for exchange in exchanges:
        collective = exchange.collective
        work = measured.cost.prices[collective.instruction].work.times(collective.runs)
        accessed += work.bytes_accessed * exchange.bytes // (collective.bytes or 1)
    holders, shapes = _holders(exchanges), {shape for each in exchanges for shape in each.arrays}
    held = bytes_in(buffer for buffer in measured.live() if buffer.instruction in holders and buffer.shape in shapes)
    size = max((each.bytes for each in exchanges if by_size), default=0)
    by_its_size = Weight(size, measured.peak._replace(name="the peak each time"))
    weights = Weight(accessed, measured.accessed), Weight(held, measured.peak), by_its_size
    return max(weights, key=lambda weight: (weight.matters, weight.fraction))


def _fact(alike: Sequence[_Exchange]) -> str:
    collective, arrays, request = first = alike[0]
    axes, size, gathered = collective.axes, collective.group_size, _gathered_dimension(collective)
    fact = f"The partitioner added {_KINDS[_kind(collective)]}"
    fact += f" of {request.shard if request else arrays[0]}" if request or _kind(collective) != _ALL_TO_ALL else ""
    fact += f" along {listing(repr(shorten(axis)) for axis in axes)}" if axes else f" among {size} devices" * bool(size)
    if request:
        had = request.had or _before_the_gather(first, request)
        fact += f". The array is {sharding_in_words(had)}; but it" if had else ". The array"
        fact += f" is needed {sharding_in_words(request.wanted)}"
    elif gathered is not None:
        fact += f", which joins the pieces of dimension {gathered}"
    runs = sum(each.collective.runs.number for each in alike)
    moved = sum(each.collective.runs.number * each.bytes for each in alike)
    at_least = "" if all(each.collective.is_counted for each in alike) else "at least "
    times = f" in {runs:,} such exchanges" if runs > 1 else ""
    return f"{fact}. Each device gets {at_least}{byte_size(moved)}{times}"


def _gathered_dimension(collective: Collective) -> int | None:
    dimensions = collective.instruction.attributes.get("dimensions", tuple) if _kind(collective) == _GATHER else None
    return int(dimensions[0]) if dimensions else None


def _before_the_gather(exchange: _Exchange, request: Request) -> Leaf | None:
    """The sharding that is wanted, with the gather's axes on the dimension that it joins."""
    wanted, sizes, given = request.wanted, request.shard.dims, exchange.arrays[0].dims
    axes, number = exchange.collective.axes, _gathered_dimension(exchange.collective)
    if number is None or not (axes and isinstance(wanted, NamedSharding) and len(wanted.dimensions) == len(sizes)):
        return None
    if given != sizes:  # XLA has reordered the dimensions.
        if sorted(given) != sorted(sizes) or sizes.count(given[number]) > 1:
            return None
        number = sizes.index(given[number])
    dimensions = list(wanted.dimensions)
    dimensions[number] = replace(dimensions[number], axes=(*dimensions[number].axes, *map(Axis, axes)))
    had = replace(wanted, dimensions=tuple(dimensions))
    return had if tiling_of(had) else None


RESHARDING = Waste(
    "resharding",
    finds="An all-gather, all-to-all or collective-permute that the partitioner added, because a value is made with "
    "one sharding and needed with another. The gather of an argument is not reported, since FSDP intends it. With "
    "the dump named `before_optimizations` beside the module, it names the constraint that asked for it. Such "
    "an array is also weighed by its size against the peak, even if it is not live there.",
    why="The devices wait for the exchange, and after a gather each of them holds what the others hold too.",
    remedy="Unless the exchange is intended, make the shardings on both sides agree: correct the "
    "with_sharding_constraint or out_shardings that asks for it, or keep whole the dimension that the operation needs.",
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
    source_is="It serves the operation at",
    cause_is="The constraint that asks for it is at",
)
