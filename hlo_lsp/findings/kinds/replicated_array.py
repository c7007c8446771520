import math
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from statistics import median
from typing import NamedTuple

from hlo_lsp.analysis.cost.meshes import declared_meshes
from hlo_lsp.analysis.devices import devices_of, partitions_of
from hlo_lsp.analysis.memory.allocation import Block, Changes, divided
from hlo_lsp.analysis.memory.values import DEVICE_MEMORY, space_of
from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.analysis.shardings import axes_text, mesh_in_words
from hlo_lsp.findings.dataflow import Part, first_use, parts_of, place_of, shardings_of
from hlo_lsp.findings.declaration import Evidence, FindingKind, Found, finding_code
from hlo_lsp.findings.measures import Measurements, Weight
from hlo_lsp.findings.partitioning import Batch, Partitioning
from hlo_lsp.findings.wording import argument_trees, arguments_in_words
from hlo_lsp.frameworks.labels import DIFFERENTIATED
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.ir.devices import Mesh
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.tilings import tiling_of
from hlo_lsp.module.graph import Instruction, Module, by_order
from hlo_lsp.text.wording import byte_size


class _Split(NamedTuple):
    ways: int
    axes: Sequence[str]
    """The axes are empty where the module does not name them."""

    @property
    def words(self) -> dict[str, object]:
        return {"ways": self.ways, "axes": axes_text(self.axes) if self.axes else "all the axes of the mesh"}


def _check(measured: Measurements) -> Iterator[Found]:
    devices = partitions_of(measured.module)
    if devices < 2 or not (whole := _whole_arguments(measured)):
        return
    mesh, partitioning = _mesh_of(measured.before or measured.module), Partitioning(measured.before or measured.module)
    holders = f"Each of the {devices:,} devices" + (f" of the mesh ({mesh_in_words(mesh)})" if mesh else "")
    idle = _idle_axes(partitioning, mesh, devices)
    if not (idle or Weight(sum(part.bytes for part in whole), measured.peak).matters):
        return
    batch = partitioning.batch if measured.before else None
    places = set(map(place_of, batch.arguments if batch else ()))
    inputs, weights = ([part for part in whole if (place_of(part) in places) is wanted] for wanted in (True, False))
    if batch and inputs and (split := _split_of_batch(partitioning, batch, idle)):
        yield _whole_batch(measured, holders, batch, inputs, split)
    weights = [part for part in weights if part.slot.instruction not in measured.claimed]
    weights = [part for part in weights if any(size and not size % devices for size in part.shape.dims)]
    weight = Weight(sum(part.bytes for part in weights), measured.peak)
    if weight.matters:
        split = _Split(devices, [name for name, size in mesh.axes if size > 1] if mesh else ())
        fact = f"{holders} holds the whole of {arguments_in_words(weights)}: {byte_size(weight.amount)} on each"
        remedy = measured.framework.remedy(Remedy.SHARD_ARGUMENT, **split.words)
        claims, changes = [part.slot.instruction for part in weights], _with_shards(measured, weights, devices, batch)
        yield Found(claims[0], weight, fact, remedy, first_use(weights[0].slot), claims=claims, changes=changes)


def _whole_arguments(measured: Measurements) -> list[Part]:
    """Returns the largest first. The partitioner of a recent XLA drops the arguments' shardings."""
    parameters = measured.entry.parameters() if measured.entry else []
    entry = measured.before and measured.before.entry()
    originals = entry.parameters() if entry and not devices_of(measured.module).are_together else parameters
    pairs = zip(parameters, originals, strict=True) if len(originals) == len(parameters) else ()
    whole = (part for parameter, original in pairs for part in _whole_parts(parameter, original))
    on_device = (part for part in whole if space_of(part.shape, measured.interface.on_gpu) == DEVICE_MEMORY)
    return sorted(on_device, key=lambda part: -part.bytes)


def _whole_parts(parameter: Instruction, original: Instruction) -> Iterator[Part]:
    for part, unsplit, sharding in zip_longest(parts_of(parameter), parts_of(original), shardings_of(original)):
        if sharding:
            is_whole = bool((tiling := tiling_of(sharding)) and tiling.kind == "replicated")
        else:  # The partitioner was free to split it.
            is_whole = original is not parameter and part and unsplit and part.shape.dims == unsplit.shape.dims
        if is_whole and part and part.shape.rank:
            yield part


def _mesh_of(module: Module) -> Mesh | None:
    meshes = {mesh_in_words(mesh): mesh for mesh in declared_meshes(module) if mesh_in_words(mesh)}
    return meshes.popitem()[1] if len(meshes) == 1 else None


def _idle_axes(partitioning: Partitioning, mesh: Mesh | None, devices: int) -> list[_Split]:
    """Returns the axes that split nothing. Where weights take them all, a whole batch is tensor parallelism."""
    splitting = [each for each in partitioning.stated.values() if math.prod(each.ways) > 1]
    if not mesh or any(each.axes is None for each in splitting):
        return [] if splitting else [_Split(devices, ())]
    used = {axis for each in splitting for axes in each.axes or () for axis in axes}
    return [_Split(size, [name]) for name, size in mesh.axes if size > 1 and name not in used]


def _split_of_batch(partitioning: Partitioning, batch: Batch, idle: Sequence[_Split]) -> _Split | None:
    split, stated = _Split(1, ()), partitioning.stated_for(batch.dimensions)
    for ways, axes in idle:
        if not batch.size % (split.ways * ways):
            split = _Split(split.ways * ways, [*split.axes, *axes])
    return split if split.ways > 1 and all(each.ways[number] == 1 for each, number in stated) else None


def _whole_batch(measured: Measurements, holders: str, batch: Batch, inputs: Sequence[Part], split: _Split) -> Found:
    blocks, moment = _activations(measured, batch), measured.memory.peak.moment if measured.memory.peak else 0
    live = sum(block.bytes for block in blocks if block.is_live_at(moment))
    fact = f"{holders} works on the whole batch, {arguments_in_words(inputs)}, and holds {byte_size(live)} for it"
    remedy = measured.framework.remedy(Remedy.SHARD_BATCH, arguments=argument_trees(inputs), **split.words)
    changes = divided(blocks, split.ways)
    first = min(batch.products, key=by_order)
    return Found(inputs[0].slot.instruction, Weight(live, measured.peak), fact, remedy, first, changes=changes)


def _activations(measured: Measurements, batch: Batch) -> list[Block]:
    """Returns all that is not like a weight. An activation may have a weight's size, but seldom its form too."""
    places, parameters = set(map(place_of, batch.arguments)), measured.entry.parameters() if measured.entry else ()
    weights = [part.shape for each in parameters for part in parts_of(each) if place_of(part) not in places]
    sizes = {shape.element_count for each in batch.dimensions if (shape := each.shape)}
    forms, counts = set(map(_form, weights)), {shape.element_count for shape in weights} - sizes
    return [each for each, shape in _arrays(measured) if not (_form(shape) in forms or shape.element_count in counts)]


def _with_shards(measured: Measurements, weights: Sequence[Part], ways: int, batch: Batch | None) -> Changes:
    """Shrinks the weights, and what has their form: gradients, the optimizer's state and the new weights."""
    forms = {_form(part.shape) for part in weights}
    alike = (block for block, shape in _arrays(measured) if _form(shape) in forms)
    changes = divided(alike, ways)
    # XLA gathers the smaller operand of a product. A weight then stays whole until the backward pass has used it.
    usual = median(each.shape.element_count if each.shape else 0 for each in batch.products) if batch else 0
    values = (measured.memory.argument(*place_of(part)) for part in weights if part.shape.element_count < usual)
    for block, moments in measured.memory.reads(set(filter(None, map(measured.block_of, values)))).items():
        uses = [each for each in moments if phase_of(measured.memory.schedule[each]) in DIFFERENTIATED]
        if uses and block in changes:
            changes[block].append(Block(block.bytes, [(uses[0], uses[-1])]))
    return changes


def _arrays(measured: Measurements) -> Iterator[tuple[Block, Shape]]:
    shapes = ((block, block.buffers[0].values[0].shape) for block in measured.memory.blocks)
    return ((block, shape) for block, shape in shapes if shape and shape.is_array and shape.rank)


def _form(shape: Shape) -> tuple[int, ...]:
    """Returns what a transpose leaves as it is."""
    return tuple(sorted(size for size in shape.dims if size > 1))


REPLICATED_ARRAY = FindingKind(
    finding_code(
        "replicated-array",
        "More devices then give no more room. Plain data parallelism keeps its weights whole on purpose, for less "
        "traffic.",
    ),
    finds="Arguments that each of several devices holds whole. A weight counts with its gradient and its optimizer's "
    "state. A batch counts with the activations that are made of it, if the mesh has an axis that splits nothing. A "
    "recent XLA says what is whole only in the dump named `before_optimizations`, which has to be beside the module.",
    remedies="Split a batch along the axes that split nothing else, and a weight along all the axes. Both add traffic "
    "between the devices: the gradients have to be summed, and the weights gathered.",
    example="""
HloModule lookup, is_scheduled=true, num_partitions=8
ENTRY main {
  table = f32[65536,256] parameter(0), sharding={mesh['data'=2,'model'=4], [{}, {}]}
  ROOT rows = f32[64,256] slice(table), slice={[0:64], [0:256]}
}""",
    check=_check,
    evidence=Evidence.SHARDINGS,
)
