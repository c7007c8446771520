from collections.abc import Iterator
from itertools import zip_longest

from hlo_lsp.analysis.cost.meshes import declared_meshes
from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.memory.values import DEVICE_MEMORY, space_of
from hlo_lsp.ir.shardings import NamedSharding
from hlo_lsp.ir.tilings import tiling_of
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.text.wording import byte_size
from hlo_lsp.waste.dataflow import Part, first_use, parts_of, shardings_of
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import Measurements, Weight
from hlo_lsp.waste.wording import arguments_in_words, mesh_in_words


def _check(measured: Measurements) -> Iterator[Found]:
    interface, devices = measured.interface, measured.module.attributes().get("num_partitions", int) or 1
    if devices < 2 or not (measured.entry and Weight(interface.argument_bytes or 0, measured.peak).matters):
        return
    # The partitioner of a recent XLA drops the arguments' shardings.
    parameters, before = measured.entry.parameters(), measured.before
    entry = before and before.entry()
    is_partitioned = not devices_of(measured.module).are_together
    originals = entry.parameters() if entry and is_partitioned else parameters
    if len(originals) != len(parameters):
        return
    whole = [
        part
        for parameter, original in zip(parameters, originals, strict=True)
        for part in _whole_parts(parameter, original)
        if parameter not in measured.claimed and space_of(part.shape, interface.on_gpu) == DEVICE_MEMORY
    ]
    weight = Weight(sum(part.bytes for part in whole), measured.peak)
    if weight.matters:
        whole.sort(key=lambda part: -part.bytes)
        fact = (
            f"Each of the {devices:,} devices{_of_the_mesh(before or measured.module, originals)} holds the whole of "
            f"{arguments_in_words(whole)}: {byte_size(weight.amount)} on each"
        )
        claims = [part.slot.instruction for part in whole]
        yield Found(claims[0], weight, fact, first_use(whole[0].slot), claims=claims)


def _whole_parts(parameter: Instruction, original: Instruction) -> Iterator[Part]:
    for part, unsplit, sharding in zip_longest(parts_of(parameter), parts_of(original), shardings_of(original)):
        if sharding:
            is_whole = bool((tiling := tiling_of(sharding)) and tiling.kind == "replicated")
        else:  # The partitioner was free to split it.
            is_whole = original is not parameter and part and unsplit and part.shape.dims == unsplit.shape.dims
        if is_whole and part and part.shape.rank:
            yield part


def _of_the_mesh(module: Module, parameters: list[Instruction]) -> str:
    named = (leaf.mesh for each in parameters for leaf in shardings_of(each) if isinstance(leaf, NamedSharding))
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
