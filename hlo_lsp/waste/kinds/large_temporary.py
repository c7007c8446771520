from collections.abc import Iterator

from hlo_lsp.analysis.memory.owners import owner_of
from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.text.wording import byte_size
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import Measurements, Weight, bytes_in

_DWARFS = 3
_MOST_ALIKE = 4


def _check(measured: Measurements) -> Iterator[Found]:
    interface = measured.interface
    # In every memory space, since a copy of what is kept on the host is no larger than the program's data.
    shapes = (*signature.parameters, signature.result) if (signature := interface.signature) else ()
    given = sum(stored_bytes(shape) or 0 for shape in shapes) - (interface.aliased_bytes or 0)
    temporaries = [each for each in measured.live() if each.kind is BufferKind.TEMPORARY and not _is_workspace(each)]
    if not (temporaries and (shape := (largest := temporaries[0]).shape)):
        return
    # An operation needs its operand and its result at once, so neither alone reaches half.
    alike = [each for each in temporaries if each.shape and each.shape.element_count == shape.element_count]
    weight = Weight(bytes_in(alike), measured.peak)
    dwarfs = largest.bytes >= _DWARFS * (given + (measured.memory.constant_bytes or 0))
    if dwarfs and 2 * bytes_in(alike[:_MOST_ALIKE]) >= measured.peak.total:
        others = f", or {byte_size(weight.amount)} with {len(alike) - 1} more like it" if alike[1:] else ""
        fact = (
            f"While the arguments and outputs take {byte_size(given)}, "
            f"a temporary {shape} takes {byte_size(largest.bytes)}{others}"
        )
        yield Found(largest.instruction, weight, fact, owner_of(largest), claims=[each.instruction for each in alike])


def _is_workspace(buffer: LiveBuffer) -> bool:
    """A library is given one whatever the size of its work."""
    return buffer.last_use is None and buffer.instruction.opcode == "custom-call"


LARGE_TEMPORARY = Waste(
    "large-temporary",
    finds="A temporary that is at least three times the arguments and outputs together, and half the peak, alone or "
    "with up to three others of as many elements.",
    why="The program needs far more memory than its data does, for a value that it could make and use piece by piece.",
    remedy="Compute it in pieces, with jax.lax.map(f, xs, batch_size=...) or a scan, or use a smaller batch. For "
    'attention on a GPU, jax.nn.dot_product_attention(..., implementation="cudnn") never holds the scores.',
    example="""
HloModule nearest, is_scheduled=true
ENTRY main {
  points = f32[4096,16] parameter(0)
  pairs = f32[4096,4096] dot(points, points), lhs_contracting_dims={1}, rhs_contracting_dims={1}
  ROOT first = f32[4096,4] slice(pairs), slice={[0:4096], [0:4]}
}""",
    check=_check,
    source_is="It is made at",
)
