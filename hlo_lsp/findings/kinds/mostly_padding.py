from collections.abc import Iterator
from dataclasses import replace

from hlo_lsp.analysis.memory.owners import owner_of
from hlo_lsp.analysis.memory.padding import padding_cause
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.findings.dataflow import first_use, is_argument
from hlo_lsp.findings.declaration import Evidence, FindingKind, Found, finding_code
from hlo_lsp.findings.measures import Measurements, Weight, bytes_in
from hlo_lsp.findings.wording import argument_name
from hlo_lsp.ir.sizes import stored_bytes, unpadded_bytes
from hlo_lsp.module.flow import Slot
from hlo_lsp.text.wording import braced, byte_size

_REMEDY = "Transpose or reshape the array so that its last two dimensions are large, best multiples of 8 and of 128."


def _check(measured: Measurements) -> Iterator[Found]:
    for shape, alike in grouped(measured.live(), lambda buffer: buffer.shape).items():
        if shape and (cause := padding_cause(shape)):
            weight, first = (
                Weight(sum(buffer.padding for buffer in alike), measured.peak),
                owner_of(alike[0]).instruction,
            )
            what = f"the argument {argument_name(first)}," if is_argument(first) else "an array"
            better = cause.better and (
                f" (in the order {braced(cause.better.layout.order)}, "
                f"{byte_size(len(alike) * (stored_bytes(cause.better) or 0))} would do)"
            )
            fact = (
                f"Dimension {cause.dimension} of {f'{len(alike):,} arrays' if alike[1:] else what} {shape} is padded "
                f"from {cause.size:,} to {cause.padded_size:,}, so {byte_size(weight.amount)} of "
                f"{byte_size(bytes_in(alike))} is padding{better or ''}"
            )
            source = first_use(Slot(first, alike[0].element)) if is_argument(first) else first
            size = stored_bytes(cause.better) if cause.better else unpadded_bytes(shape)
            padded = (block for block in measured.memory.blocks if block.buffers[0].values[0].shape is shape)
            changes = {block: [replace(block, bytes=size or 0)] for block in padded}
            claims = [buffer.instruction for buffer in alike]
            yield Found(claims[0], weight, fact, _REMEDY, source, claims=claims, changes=changes)


MOSTLY_PADDING = FindingKind(
    finding_code(
        "mostly-padding",
        "A TPU stores arrays in tiles, such as 8 by 128, and a small dimension that is tiled takes a whole tile.",
    ),
    finds="Arrays at the peak whose tiled layout is more than half padding.",
    remedies=_REMEDY,
    example="""
HloModule points, is_scheduled=true
ENTRY main {
  xyz = f32[65536,3]{1,0:T(8,128)} parameter(0)
  ROOT first = f32[8,3]{1,0:T(8,128)} slice(xyz), slice={[0:8], [0:3]}
}""",
    check=_check,
    evidence=Evidence.OPTIMIZED,
)
