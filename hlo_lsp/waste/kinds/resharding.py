from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from hlo_lsp.analysis.cost.collectives import Collective, collectives_of
from hlo_lsp.analysis.sources import Frame, inner_source, is_in_library, source_of
from hlo_lsp.ir.devices import Axis
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.shardings import NamedSharding
from hlo_lsp.ir.tilings import Leaf, shard_shape
from hlo_lsp.module.flow import Slot, runs_of, walk
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.ops.traits import Runs, Trait
from hlo_lsp.text.wording import byte_size, listing, shorten
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import Evidence, Weight, bytes_in, grouped
from hlo_lsp.waste.trails import earlier, is_argument, is_constraint, is_elementwise, keeps_elements, upstream
from hlo_lsp.waste.wording import sharding_in_words

_GATHER, _ALL_TO_ALL = "all-gather", "all-to-all"
_KINDS = {_GATHER: "an all-gather", _ALL_TO_ALL: "an all-to-all", "collective-permute": "a collective-permute"}
_USERS_OWN = ("all_gather", "all_to_all", "ppermute", "shard_map", "pmap", "xmap")

_Stack = tuple[Frame, ...]


def _check(evidence: Evidence) -> Iterator[Found]:
    """Each step is taken only if all that are left would matter together."""
    added = [each for each in collectives_of(evidence.module) if each.bytes and each.runs.number and _is_added(each)]
    if _weight(evidence, added, is_asked_for=True).matters:
        added = [each for each in added if _kind(each) == _ALL_TO_ALL or not _is_of_arguments(each.instruction)]
    if not _weight(evidence, added, is_asked_for=True).matters:
        return
    before = evidence.before
    constraints = _constraints(before) if before else {}
    causes = {each.instruction: _cause(each, constraints.get(_stack(each.instruction), ())) for each in added}

    def likeness(collective: Collective) -> Hashable:
        cause = causes[collective.instruction]
        return _kind(collective), _stack(cause or collective.instruction)[:1], cause and _sharding(cause)

    named = [each for each in collectives_of(evidence.module, earlier=before) if each.instruction in causes]
    for alike in grouped(named, likeness).values():
        first, cause = alike[0], causes[alike[0].instruction]
        runs, moved = sum(each.runs.number for each in alike), sum(each.total_bytes for each in alike)
        at_least = "" if all(each.is_counted for each in alike) else "at least "
        fact = (
            f"The partitioner added {_KINDS[_kind(first)]} of {first.shape}{_change(first, cause)}. "
            f"{f'With {len(alike) - 1:,} more like it, it' if alike[1:] else 'It'} gives each device "
            f"{at_least}{byte_size(moved)}{f' in {runs:,} runs' if runs > len(alike) else ''}"
        )
        weight, claims = _weight(evidence, alike, is_asked_for=bool(cause)), _holders(alike)
        yield Found(first.instruction, weight, fact, first.instruction, cause, claims)


def _kind(collective: Collective) -> str:
    return collective.instruction.declaration.operation.name.removesuffix("-start")


def _is_added(collective: Collective) -> bool:
    """An older XLA does not mark them, but leaves on each the name of the operation that it serves."""
    instruction = collective.instruction
    if _kind(collective) not in _KINDS:
        return False
    if instruction.attributes.frontend("is_spmd_generated") == "true":
        return True
    name, entry = inner_source(instruction).op_name, instruction.computation.module.entry()
    is_jax = name.startswith(("jit(", "pjit(")) and not any(word in name for word in _USERS_OWN)
    return is_jax and bool(entry and "_spmd" in entry.name)


def _is_of_arguments(collective: Instruction) -> bool:
    """FSDP gathers its weights, which it may slice, cast or scale first."""
    trail = upstream([Slot(each) for each in collective.operands() if each], lambda slot: earlier(slot, keeps_elements))
    makers = (slot.instruction for slot in trail if not earlier(slot, keeps_elements))
    return all(is_argument(each) or not each.statement.operands or keeps_elements(each) for each in makers)


def _holders(collectives: Sequence[Collective]) -> set[Instruction]:
    """A result may be that of a fusion or an async start around it."""
    own = {each.instruction for each in collectives}
    callers = (call for each in own for call in each.computation.callers())
    return own | {call for call in callers if runs_of(call) in (Runs.FUSED, Runs.ASYNC)}


def _weight(evidence: Evidence, collectives: Sequence[Collective], *, is_asked_for: bool) -> Weight:
    """What a constraint asks for counts by its size too, since it may be a copy of it that is live at the peak."""
    prices, holders = evidence.cost.prices, _holders(collectives)
    accessed = sum(prices[each.instruction].work.bytes_accessed * each.runs.number for each in collectives)
    held = bytes_in(buffer for buffer in evidence.live() if buffer.instruction in holders)
    size = max((each.bytes or 0 for each in collectives if is_asked_for), default=0)
    weights = (
        Weight(accessed, evidence.accessed),
        Weight(held, evidence.peak),
        Weight(size, evidence.peak._replace(name="the peak at a time")),
    )
    return max(weights, key=lambda weight: (weight.matters, weight.fraction))


def _stack(instruction: Instruction) -> _Stack:
    """The user's frames, which stay the same when a nested `jit` is inlined."""
    source = source_of(instruction)
    stack = source.stack if source else ()
    return tuple(frame for frame in stack if not is_in_library(frame.file)) or stack


def _constraints(before: Module) -> dict[_Stack, list[Instruction]]:
    """For each line, the constraints that its values reach through elementwise users."""

    def step(user: Instruction) -> list[Instruction]:
        passes = is_elementwise(user) or Trait.REARRANGES in user.declaration.traits or runs_of(user) is Runs.ONCE
        operands = filter(None, user.operands() if passes or is_constraint(user) else ())
        return [each for each in operands if not is_constraint(each) and _elements(each.shape) == _elements(user.shape)]

    reached = defaultdict(list)
    for constraint in filter(is_constraint, before.with_opcode("custom-call")):
        for stack in set(map(_stack, walk(constraint, step))) - {()}:
            reached[stack].append(constraint)
    return reached


def _cause(collective: Collective, constraints: Sequence[Instruction]) -> Instruction | None:
    """The one constraint that leaves on each device what the collective gives."""
    fitting = [
        each
        for each in constraints
        if each.shape
        and (sharding := _sharding(each))
        and _elements(shard_shape(sharding, each.shape)) == _elements(collective.shape)
    ]
    return fitting[0] if len({(_stack(each), _sharding(each)) for each in fitting}) == 1 else None


def _sharding(constraint: Instruction) -> Leaf | None:
    sharding = constraint.attributes.values.get("sharding")
    return sharding if isinstance(sharding, Leaf) else None


def _elements(shape: Shape | None) -> int:
    return sum(leaf.element_count for _, leaf in shape.leaves()) if shape else 0


def _change(collective: Collective, cause: Instruction | None) -> str:
    axes, size, after = collective.axes, collective.group_size, cause and _sharding(cause)
    over = f" along {listing(f'{shorten(axis)!r}' for axis in axes)}" if axes else f" among {size} devices" * bool(size)
    gathered = collective.instruction.attributes.get("dimensions", tuple) if _kind(collective) == _GATHER else None
    if not (cause and after):
        return over + (f", which makes dimension {gathered[0]} whole" if gathered else "")
    shard = cause.shape and shard_shape(after, cause.shape)
    # XLA may have reordered or merged the dimensions since.
    is_as_written = shard and collective.shape and shard.dims == collective.shape.dims
    if gathered and axes and is_as_written and isinstance(after, NamedSharding) and after.dimensions:
        dimensions = list(after.dimensions)
        grown = dimensions[gathered[0]]
        dimensions[gathered[0]] = replace(grown, axes=(*grown.axes, *map(Axis, axes)))
        if (was := sharding_in_words(replace(after, dimensions=tuple(dimensions)))) != "unknown":
            return f"{over}, from {was}, to {sharding_in_words(after)}"
    return f"{over}, to have it {sharding_in_words(after)}"


RESHARDING = Waste(
    "resharding",
    finds="An all-gather, all-to-all or collective-permute that the partitioner added, because a value is made with "
    "one sharding and needed with another. The gather of an argument is not reported, since FSDP intends it. With "
    "the dump named `before_optimizations` beside the module, it names the constraint that asked for it.",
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
