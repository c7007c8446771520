import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from hlo_lsp.analysis.memory.owners import owner_of
from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer
from hlo_lsp.analysis.scopes import Phase, Scope, label_of, phase_of
from hlo_lsp.analysis.sources import inner_source
from hlo_lsp.cancellation import cancellable
from hlo_lsp.module.flow import Slot
from hlo_lsp.module.graph import Instruction
from hlo_lsp.text.wording import byte_size, shorten
from hlo_lsp.waste.dataflow import line_of, readers
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import LEAST_SHARE, Measurements, Weight, bytes_in, grouped

_NUMBER = re.compile(r"\d+")
_SMALLEST = 1024
_MOST_SCOPES = 2
"""More would crowd out other findings, and have the same remedy."""


class _Saved(NamedTuple):
    buffer: LiveBuffer
    owner: Instruction
    scope: Scope
    waits: bool
    """Much else is done before it is read. The logits, which are read at once, would be there with a checkpoint too."""


def _check(measured: Measurements) -> list[Found]:
    """From the innermost scopes outwards, each taking what those inside it have left."""
    saved = list(_saved(measured))
    named: set[_Saved] = set()
    found = []
    for depth in reversed(range(max((len(each.scope) for each in saved), default=0) + 1)):
        left = [each for each in saved if len(each.scope) >= depth and each not in named]
        for group in _alike(left, depth):
            if _weight(measured, [each for each in group if each.waits]).matters:
                found.append(_found(measured, group, _subject(group, depth, named)))
                named.update(group)
    if saved and not found and _weight(measured, [each for each in saved if each.waits]).matters:
        found.append(_found(measured, saved, "The forward pass"))
    return sorted(found, key=lambda each: -each.weight.amount)[:_MOST_SCOPES]


def _saved(measured: Measurements) -> Iterator[_Saved]:
    temporaries = [each for each in measured.live() if each.kind is BufferKind.TEMPORARY and each.bytes >= _SMALLEST]
    if not (temporaries and Weight(bytes_in(temporaries), measured.peak).matters):
        return
    memory, cost = measured.memory, measured.cost
    flops = {charge.instruction: charge.work.flops for charge in cost.charges}
    done = list(accumulate(flops.get(each, 0) / len(memory.moments_of(each)) for each in memory.schedule))
    for buffer in cancellable(temporaries):
        scope, phase = label_of(owner := owner_of(buffer))
        if phase is not Phase.FORWARD or not buffer.last_use:
            continue
        users = set(readers(Slot(buffer.instruction, buffer.element)))
        backward = [user for user in users if phase_of(user) is Phase.BACKWARD]
        if backward and not any(map(_is_in_checkpoint, users)):
            # A loop reads what is stacked for it until its last trip.
            until = [buffer.last_use] if buffer.last_use in cost.calls else [*backward, buffer.last_use]
            read = min(moments[-1] for user in until if (moments := memory.moments_of(user)))
            meanwhile = done[read - 1] - done[memory.moments_of(buffer.instruction)[0]]
            yield _Saved(buffer, owner, scope, meanwhile >= LEAST_SHARE * done[-1])


def _is_in_checkpoint(reader: Instruction) -> bool:
    """In the backward pass: then it reads the checkpoint's input, or what its policy keeps on purpose."""
    phase = phase_of(reader)
    return phase is Phase.RECOMPUTED or (phase is Phase.BACKWARD and "/checkpoint/" in inner_source(reader).op_name)


def _alike(saved: Sequence[_Saved], depth: int) -> Iterable[list[_Saved]]:
    """Layers that differ only in their numbers count as one. Without a scope, the line decides."""
    return grouped(saved, lambda each: _pattern(each.scope[:depth]) or line_of(each.owner)).values()


def _pattern(scope: Scope) -> str:
    return _NUMBER.sub("*", "/".join(scope))


def _subject(group: Sequence[_Saved], depth: int, named: set[_Saved]) -> str:
    if not depth:
        return "One line of the forward pass"
    names = zip(*(each.scope[:depth] for each in group), strict=True)
    scope = shorten("/".join(alike[0] if len(set(alike)) == 1 else _pattern(alike[:1]) for alike in names), 200)
    is_rest = any(_pattern(each.scope[:depth]) == _pattern(group[0].scope[:depth]) for each in named)
    return f"The rest of the scope {scope}" if is_rest else f"The scope {scope}"


def _weight(measured: Measurements, group: Sequence[_Saved]) -> Weight:
    return Weight(bytes_in(each.buffer for each in group), measured.peak)


def _found(measured: Measurements, group: Sequence[_Saved], subject: str) -> Found:
    weight, lines = _weight(measured, group), grouped(group, lambda each: line_of(each.owner))
    buffer, owner, *_ = max(lines.values(), key=lambda line: _weight(measured, line).amount)[0]
    arrays = f"{len(group):,} arrays such as" if group[1:] else "an array"
    fact = f"{subject} keeps {byte_size(weight.amount)} for the backward pass, in {arrays} {buffer.shape}"
    return Found(buffer.instruction, weight, fact, owner, claims=[each.buffer.instruction for each in group])


SAVED_FOR_BACKWARD = Waste(
    "saved-for-backward",
    finds="Values that are made in the forward pass and kept for the backward pass, summed by scope, or by line where "
    "there is no scope. The inputs of a checkpoint are left out, and so is what the backward pass uses at once. "
    "The two scopes that keep the most are named.",
    why="They add up over all the layers, and grow with the batch, while each could be computed again when needed.",
    remedy="Wrap that layer in jax.checkpoint (nn.remat in Flax, eqx.filter_checkpoint in Equinox), so that the "
    "backward pass computes its values again. In a scan, wrap the body; the carry of each trip is kept even so.",
    example="""
HloModule step, is_scheduled=true, input_output_alias={ {}: (0, {}) }
ENTRY main {
  x = f32[512,512] parameter(0)
  h = f32[512,512] tanh(x), metadata={op_name="jit(step)/jvp(encoder)/tanh"}
  y = f32[512,512] dot(h, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  ROOT g = f32[512,512] multiply(y, h), metadata={op_name="jit(step)/transpose(jvp(encoder))/mul"}
}""",
    check=_check,
    source_is="The largest part is made at",
)
