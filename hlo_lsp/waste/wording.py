"""Shardings, meshes and arguments in the words of the user's own program."""

import re
from collections.abc import Sequence

from hlo_lsp.analysis.sources import written_source
from hlo_lsp.ir.devices import Mesh
from hlo_lsp.ir.groups import axis_text
from hlo_lsp.ir.shardings import NamedSharding
from hlo_lsp.ir.tilings import Leaf, tiling_of
from hlo_lsp.module.graph import Instruction
from hlo_lsp.text.wording import listing, shorten
from hlo_lsp.waste.dataflow import Part

_MOST_NAMED = 3
_PATH = re.compile(r"[.\[].*")


def sharding_in_words(sharding: Leaf) -> str:
    """`split along 'data' in dimension 0`; without the axes' names, `split 2 ways in dimension 0`."""
    tiling = tiling_of(sharding)
    if tiling is None or tiling.kind != "tiled":
        kind = tiling.kind if tiling else "unknown"
        return {"replicated": "whole on each device", "maximal": "whole on one device"}.get(kind, kind)
    named = sharding.dimensions if isinstance(sharding, NamedSharding) else ()
    splits = [
        (f"along {listing(map(axis_text, named[number].axes))}" if named else f"{ways} ways")
        + f" in dimension {number}"
        for number, ways in enumerate(tiling.splits)
        if ways > 1
    ]
    return f"split {', and '.join(splits)}" if splits else "not split"


def mesh_in_words(mesh: Mesh) -> str:
    """`data=2, model=4`."""
    return shorten(", ".join(f"{name}={size}" for name, size in mesh.axes if size > 1))


def arguments_in_words(arguments: Sequence[Part]) -> str:
    """`x (f32[2]) and y (f32[2])`, or `9 arrays of params and opt, such as params['table'] (f32[8,2])`."""
    named = [f"{argument_name(each.slot.instruction)} ({each.shape})" for each in arguments[:_MOST_NAMED]]
    if len(arguments) <= _MOST_NAMED:
        return listing(named)
    names = (argument_name(each.slot.instruction) for each in arguments)
    trees = shorten(listing(dict.fromkeys(_PATH.sub("", name) or name for name in names)))
    return f"{len(arguments):,} arrays of {trees}, such as {named[0]}"


def argument_name(parameter: Instruction) -> str:
    source = written_source(parameter)
    return shorten((source and source.op_name) or str(parameter))
