"""An instruction's sharding as a JAX program writes it."""

import re

from hlo_lsp.analysis.shardings import spec_text
from hlo_lsp.ir.shardings import NamedSharding
from hlo_lsp.module.graph import Instruction

_SHARDY_SHARDING = re.compile(r"#sdy\.sharding(?:_per_value<\[)?<@\w+, \[([^\]]*)\]>(?:\]>)?")
_SHARDY_DIMENSION = re.compile(r"\{([^{}]*)\}")
_SHARDY_AXIS = re.compile(r'"([^"\\]+)\\?"')


def partition_spec(instruction: Instruction) -> str | None:
    """Returns a spec such as `P('data', None, 'model')`, or None where the axes have no names, or it has no spec."""
    dimensions = axes_by_dimension(instruction)
    return None if dimensions is None else spec_text(dimensions)


def axes_by_dimension(instruction: Instruction) -> list[list[str]] | None:
    if sharding := instruction.attributes.get("sharding", NamedSharding):
        has_parts = any(axis.part for dimension in sharding.dimensions for axis in dimension.axes)
        if has_parts or sharding.manual or sharding.unreduced or sharding.mesh.is_maximal:
            return None
        return [[axis.name for axis in dimension.axes] for dimension in sharding.dimensions]
    # Older versions of JAX name the axes only for Shardy.
    written = _SHARDY_SHARDING.fullmatch(instruction.attributes.frontend("xla.sdy.sharding") or "")
    if not written or ":(" in written[1]:
        return None
    return [_SHARDY_AXIS.findall(dimension) for dimension in _SHARDY_DIMENSION.findall(written[1])]
