"""Shardings and meshes in words."""

from collections.abc import Sequence

from hlo_lsp.ir.devices import Mesh
from hlo_lsp.ir.groups import axis_text
from hlo_lsp.ir.shardings import NamedSharding
from hlo_lsp.ir.tilings import Leaf, tiling_of
from hlo_lsp.text.wording import listing, shorten


def sharding_in_words(sharding: Leaf) -> str:
    """Returns `split along 'data' in dimension 0`; without the axes' names, `split 2 ways in dimension 0`."""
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


def spec_text(dimensions: Sequence[Sequence[str]]) -> str:
    """Returns a spec such as `P('data', None, 'model')`, from the axes that split each dimension."""
    last = max((number for number, axes in enumerate(dimensions) if axes), default=-1)
    return f"P({', '.join(map(axes_text, dimensions[: last + 1]))})"


def axes_text(axes: Sequence[str]) -> str:
    """Returns one entry of a spec: `None`, `'data'` or `('data', 'model')`."""
    return repr(axes[0] if len(axes) == 1 else tuple(axes) or None)


def mesh_in_words(mesh: Mesh) -> str:
    """Returns words such as `data=2, model=4`."""
    return shorten(", ".join(f"{name}={size}" for name, size in mesh.axes if size > 1))
