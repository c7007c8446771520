import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from hlo_lsp.analysis.memory.allocation import Block, divided
from hlo_lsp.analysis.memory.owners import owner_of
from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.scopes import phase_of, scope_of
from hlo_lsp.analysis.provenance.sources import Frame, inner_source
from hlo_lsp.findings.attention import is_fusable_attention
from hlo_lsp.findings.dataflow import is_named, parts_of
from hlo_lsp.findings.declaration import Evidence, FindingKind, Found, finding_code
from hlo_lsp.findings.measures import LEAST_BYTES, Measurements, Weight, bytes_in
from hlo_lsp.findings.residuals import stacking_loop
from hlo_lsp.findings.stacks import reduced_stacks
from hlo_lsp.frameworks.labels import DIFFERENTIATED, LATE, Phase
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.module.flow import runs_of, walk
from hlo_lsp.ops.traits import Runs, Trait
from hlo_lsp.text.wording import byte_size

_LARGE_ANYWAY = 1 / 5
_FEWEST_PIECES = 8
_FLOPS_OF_A_PRODUCT = 32
"""A product takes at least this many for each element of its result."""
_SMALL_ENOUGH = 4 << 30
_NUMBER = re.compile(r"_?\d+")

_Arrays = dict[Block, LiveBuffer]


def _check(measured: Measurements) -> Iterator[Found]:
    live = (each for each in measured.live() if each.kind is BufferKind.TEMPORARY and each.bytes >= LEAST_BYTES)
    if not (Weight(bytes_in(live), measured.peak).matters and (peak := measured.memory.peak)):
        return
    yield from reduced_stacks(measured)
    largest_argument = max((each.bytes for each in measured.live() if each.kind is BufferKind.ARGUMENT), default=0)

    def at_peak(arrays: _Arrays) -> list[LiveBuffer]:
        return [each for block, each in arrays.items() if block.is_live_at(peak.moment)]

    def matter(buffers: Iterable[LiveBuffer]) -> bool:
        weight = Weight(bytes_in(buffers), measured.peak)
        return weight.matters and (weight.fraction >= _LARGE_ANYWAY or weight.amount > largest_argument)

    expanded = {_elements(each) for each in measured.temporaries.values() if _is_expanded(measured, each)}
    left = {
        block: each
        for block, each in measured.temporaries.items()
        if _elements(each) in expanded or not measured.has_a_given_size(each)
    }
    sizes = grouped(at_peak(left), _elements)
    for elements in sorted((size for size in sizes if matter(sizes[size])), reverse=True):
        large = {block: each for block, each in left.items() if _FEWEST_PIECES * _elements(each) >= elements}
        large = {block: each for block, each in large.items() if _is_divisible(measured, each)}
        lines = {block: _code(each) or each.instruction for block, each in large.items()}
        like = (block for block, each in large.items() if 2 * _elements(each) >= elements)
        free = {block: lines[block] for block in like if large[block].instruction not in measured.claimed}
        for linked in _linked(measured, free):
            held = {block: large[block] for block in linked}
            if matter(alike := sorted(at_peak(held), key=lambda each: -each.bytes)):
                # The same line makes others on the way, and each layer has them in its turn.
                line = next(filter(None, map(_code, alike)), None)
                arrays = held | {block: each for block, each in large.items() if lines[block] == line}
                yield _found(measured, alike, arrays)
                left = {block: each for block, each in left.items() if block not in arrays}


def _is_expanded(measured: Measurements, buffer: LiveBuffer) -> bool:
    """Tells whether a product makes it of much smaller arrays. Then it has an argument's size only as logits have their
    targets', unless it is a gradient or the program returns its like.
    """
    maker, elements = buffer.instruction, _elements(buffer)
    if not (price := measured.cost.prices.get(maker)) or price.work.flops < _FLOPS_OF_A_PRODUCT * elements:
        return False
    operands = (part for operand in maker.operands() if operand for part in parts_of(operand))
    is_of_smaller = all(_FEWEST_PIECES * part.shape.element_count <= elements for part in operands)
    return is_of_smaller and phase_of(maker) is not Phase.BACKWARD and elements not in measured.output_sizes


def _linked(measured: Measurements, lines: Mapping[Block, Hashable]) -> Iterator[list[Block]]:
    """Yields the sets of arrays that come from the same line or from one another, and not merely have one size."""
    made, links = grouped(lines, lambda block: block.spans[0][0]), defaultdict[Block, list[Block]](list)
    one_of = {line: block for block, line in lines.items()}
    for block, reads in measured.memory.reads(lines).items():
        results = (result for moment in reads for result in made.get(moment, ()))
        for other in (one_of[lines[block]], *results):
            links[block].append(other)
            links[other].append(block)
    seen = set[Block]()
    for block in lines:
        if block not in seen:
            seen.update(linked := list(walk(block, links.__getitem__)))
            yield linked


def _elements(buffer: LiveBuffer) -> int:
    return buffer.shape.element_count if buffer.shape and buffer.shape.is_array else 0


def _line(buffer: LiveBuffer) -> Frame | None:
    return source.frame if (source := owner_of(buffer).source) else None


def _code(buffer: LiveBuffer) -> Hashable:
    """Returns its line. Where the framework records none, layers that differ only in their number count as one."""
    return _line(buffer) or _NUMBER.sub("", "/".join(scope_of(owner_of(buffer).instruction)))


def _is_divisible(measured: Measurements, buffer: LiveBuffer) -> bool:
    """Tells whether the user could make it in pieces, unlike a workspace, a collective's array or a loop's stack."""
    owner = owner_of(buffer)
    is_workspace = buffer.last_use is None and buffer.instruction.opcode == "custom-call"
    is_internal = is_named(owner.instruction, measured.framework.internals)
    ends = filter(None, (buffer.instruction, buffer.last_use))
    is_exchanged = any(Trait.COLLECTIVE in each.declaration.operation.traits for each in ends)
    last = buffer.last_use  # A CPU may wrap a loop in a call.
    is_a_stacks_gradient = last and runs_of(last) in (Runs.LOOP, Runs.ONCE) and phase_of(last) in LATE
    is_kept_whole = is_a_stacks_gradient or stacking_loop(buffer, owner) or _is_a_checkpoints_input(measured, buffer)
    return not (is_workspace or is_internal or is_exchanged or is_kept_whole)


def _is_a_checkpoints_input(measured: Measurements, buffer: LiveBuffer) -> bool:
    last = buffer.last_use
    if not last or phase_of(last) not in LATE or phase_of(buffer.instruction) in LATE:
        return False
    return is_named(last, measured.framework.under_checkpoint)


def _found(measured: Measurements, alike: Sequence[LiveBuffer], arrays: _Arrays) -> Found:
    largest, weight = alike[0], Weight(bytes_in(alike), measured.peak)
    remedy, pieces = _remedy(measured, _elements(largest), list(arrays.values())), _pieces(weight)
    if remedy is Remedy.FUSED_ATTENTION:
        changes = {block: list[Block]() for block, each in arrays.items() if _elements(each) == _elements(largest)}
    else:
        changes = divided(arrays, pieces)
    risks = _filled_early(measured, arrays) if remedy is Remedy.PIECES_UNDER_GRADIENT else {}
    if any(is_named(each.instruction, measured.framework.under_checkpoint) for each in alike):
        changes |= risks  # The other remedy is already there.
    others = f", or {byte_size(weight.amount)} with {len(alike) - 1} more like it" if alike[1:] else ""
    fact = f"A temporary {largest.shape} takes {byte_size(largest.bytes)}{others}"
    words = measured.framework.remedy(remedy, pieces=pieces)
    placed = next(filter(_line, alike), largest)
    source = owner_of(placed).instruction if _code(placed) else placed.last_use  # Zeros often lose their line.
    return Found(largest.instruction, weight, fact, words, source, changes=changes, risks=risks)


def _filled_early(measured: Measurements, arrays: _Arrays) -> dict[Block, list[Block]]:
    """Starts the results early: a loop collects them in zeros, and XLA may make those of all layers at once."""
    reads = {moment for moments in measured.memory.reads(arrays).values() for moment in moments}
    results = (block for block in measured.temporaries if block.spans[0][0] in reads and block not in arrays)
    return {block: [Block(block.bytes, [(0, block.spans[-1][1])])] for block in results}


def _remedy(measured: Measurements, elements: int, buffers: Sequence[LiveBuffer]) -> Remedy:
    framework = measured.framework
    users = {each for buffer in buffers for each in (buffer.instruction, buffer.last_use) if each}
    names = {inner_source(each).op_name for each in users}
    if any(map(framework.hessian.search, names)):
        return Remedy.HESSIAN_IN_PIECES
    has_cudnn = measured.interface.on_gpu and Remedy.FUSED_ATTENTION in framework.remedies
    is_twice_differentiated = any(map(framework.second_derivative.search, names))
    if has_cudnn and not is_twice_differentiated:
        lines = {_line(each) for each in buffers if _elements(each) == elements}
        if is_fusable_attention(measured.before or measured.module, elements, lines):
            return Remedy.FUSED_ATTENTION
    is_differentiated = any(phase_of(each) in DIFFERENTIATED for each in users)
    return Remedy.PIECES_UNDER_GRADIENT if is_differentiated else Remedy.PIECES


def _pieces(weight: Weight) -> int:
    """Returns a power of two that leaves little beside the rest of the peak, since more pieces only take longer."""
    enough = max((weight.of.total - weight.amount) // 4, _SMALL_ENOUGH)
    return max(_FEWEST_PIECES, 1 << (weight.amount // enough).bit_length())


LARGE_TEMPORARY = FindingKind(
    finding_code(
        "large-temporary",
        "The program needs far more memory than its data does, for a value that it could make and use piece by piece.",
    ),
    finds="Temporaries of about one size that come from one line or from one another, such as logits or attention's "
    "scores. Together they take a fifth of the peak, or a tenth and more than any argument. Those with the size of an "
    "argument or an output, such as gradients, are left out, unless a product makes them of much smaller arrays. What "
    "a loop stacks counts only if the program then just reduces it, or keeps a few of its slices.",
    remedies="Compute it in pieces, each under a checkpoint if a gradient is taken, or a Hessian by columns. For "
    "attention in 16 bits on a GPU, use cuDNN's. Reduce or thin a stack inside its loop.",
    example="""
HloModule nearest, is_scheduled=true
ENTRY main {
  points = f32[4096,16] parameter(0)
  pairs = f32[4096,4096] dot(points, points), lhs_contracting_dims={1}, rhs_contracting_dims={1}
  ROOT first = f32[4096,4] slice(pairs), slice={[0:4096], [0:4]}
}""",
    check=_check,
    evidence=Evidence.OPTIMIZED,
)
