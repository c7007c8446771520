from collections.abc import Iterator

from hlo_lsp.analysis.cost.meshes import declared_meshes
from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.memory.values import DEVICE_MEMORY, own_bytes, space_of
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.shardings import NamedSharding, Sharding
from hlo_lsp.ir.tilings import Leaf, leaf_shardings, tiling_of
from hlo_lsp.module.flow import Slot
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.text.wording import byte_size
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import Evidence, Weight
from hlo_lsp.waste.trails import first_use
from hlo_lsp.waste.wording import arguments_in_words, mesh_in_words


def _check(evidence: Evidence) -> Iterator[Found]:
    memory, devices = evidence.memory, evidence.module.attributes().get("num_partitions", int) or 1
    if devices < 2 or not (memory.entry and Weight(memory.interface.argument_bytes or 0, evidence.peak).matters):
        return
    # The partitioner of a recent XLA drops the arguments' shardings.
    parameters, before = memory.entry.parameters(), evidence.before
    entry = before and before.entry()
    originals = entry.parameters() if entry and len(entry.parameters()) == len(parameters) else parameters
    whole = [
        (slot, shape)
        for parameter, original in zip(parameters, originals, strict=True)
        for slot, shape in _whole_parts(parameter, original)
        if parameter not in evidence.claimed and space_of(shape, memory.interface.on_gpu) == DEVICE_MEMORY
    ]
    whole.sort(key=lambda pair: -(own_bytes(pair[1]) or 0))
    if whole:
        weight, (largest, _) = Weight(sum(own_bytes(shape) or 0 for _, shape in whole), evidence.peak), whole[0]
        named = [(slot.instruction, shape) for slot, shape in whole]
        fact = (
            f"Each of the {devices:,} devices{_of_the_mesh(before or evidence.module, originals)} holds the whole of "
            f"{arguments_in_words(named)}, {byte_size(weight.amount)} on each"
        )
        yield Found(largest.instruction, weight, fact, first_use(largest), claims=[each for each, _ in named])


def _whole_parts(parameter: Instruction, original: Instruction) -> Iterator[tuple[Slot, Shape]]:
    if not (parameter.shape and original.shape):
        return
    shardings = _shardings(original)
    is_partitioned = original is not parameter and not devices_of(parameter.computation.module).are_together
    for number, (index, shape) in enumerate(parameter.shape.leaves()):
        if number < len(shardings):
            is_whole = bool((tiling := tiling_of(shardings[number])) and tiling.kind == "replicated")
        else:  # The compiler was free to split it.
            is_whole = bool(is_partitioned and (unsplit := original.shape.at(index)) and unsplit.dims == shape.dims)
        if is_whole and shape.rank:
            yield Slot(parameter, index), shape


def _shardings(parameter: Instruction) -> tuple[Leaf, ...]:
    sharding = parameter.attributes.values.get("sharding")
    return leaf_shardings(sharding, parameter.shape) if isinstance(sharding, Sharding) and parameter.shape else ()


def _of_the_mesh(module: Module, parameters: list[Instruction]) -> str:
    named = (leaf.mesh for each in parameters for leaf in _shardings(each) if isinstance(leaf, NamedSharding))
    meshes = set(map(mesh_in_words, (*named, *declared_meshes(module)))) - {""}
    return f" of the mesh ({meshes.pop()})" if len(meshes) == 1 else ""


REPLICATED_ARRAY = Waste(
    "replicated-array",
    finds="Arguments that each of several devices holds whole. A recent XLA says so only in the dump named "
    "`before_optimizations`, which has to be beside the module.",
    why="More devices then give no more room for them. Plain data parallelism does this on purpose, for less traffic.",
    remedy="If memory is short, split it along a mesh axis: jax.device_put(array, NamedSharding(mesh, P(axis))), "
    "or out_shardings on the function that makes it.",
    example="""
HloModule lookup, is_scheduled=true, num_partitions=8
ENTRY main {
  table = f32[65536,256] parameter(0), sharding={mesh['data'=2,'model'=4], [{}, {}]}
  ROOT rows = f32[64,256] slice(table), slice={[0:64], [0:256]}
}""",
    check=_check,
    source_is="It is used at",
)
