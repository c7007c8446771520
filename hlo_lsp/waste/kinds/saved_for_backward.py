import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from hlo_lsp.analysis.memory.owners import owner_of
from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer
from hlo_lsp.analysis.scopes import Phase, Scope, label_of, phase_of
from hlo_lsp.cancellation import cancellable
from hlo_lsp.module.flow import Slot
from hlo_lsp.module.graph import Instruction
from hlo_lsp.text.wording import byte_size, count, shorten
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import LEAST_SHARE, Evidence, Weight, bytes_in, grouped
from hlo_lsp.waste.trails import line_of, readers

_NUMBER = re.compile(r"\d+")


class _Saved(NamedTuple):
    buffer: LiveBuffer
    owner: Instruction
    scope: Scope


def _check(evidence: Evidence) -> Iterator[Found]:
    """By the innermost scopes that keep enough to matter. Layers that differ only in their numbers count as one."""
    saved = list(_saved(evidence))
    for depth in reversed(range(max((len(each.scope) for each in saved), default=0) + 2)):
        groups = grouped(saved, _within(depth)).values()
        if found := [_found(evidence, group, depth) for group in groups if _weight(evidence, group).matters]:
            yield from found
            return


def _within(depth: int) -> Callable[[_Saved], Hashable]:
    """What has no scope goes by its line."""
    return lambda each: _NUMBER.sub("", "/".join(each.scope[:depth])) or (depth and line_of(each.owner))


def _saved(evidence: Evidence) -> Iterator[_Saved]:
    memory, cost = evidence.memory, evidence.cost
    flops = {charge.instruction: charge.work.flops for charge in cost.charges}
    done = list(accumulate(flops.get(each, 0) / len(memory.moments_of(each)) for each in memory.schedule))
    for buffer in cancellable(evidence.live()):
        if buffer.kind is not BufferKind.TEMPORARY or not (buffer.last_use and buffer.shape and buffer.shape.rank):
            continue
        made, used = memory.moments_of(buffer.instruction)[0], memory.moments_of(buffer.last_use)[-1]
        # What the backward pass takes up at once, as it does the logits, would be there with a checkpoint too.
        if done[used - 1] - done[made] < LEAST_SHARE * done[-1]:
            continue
        scope, phase = label_of(owner := owner_of(buffer))
        if phase is Phase.FORWARD:
            phases = set(map(phase_of, readers(Slot(buffer.instruction, buffer.element))))
            # What is recomputed from is all that a checkpoint keeps.
            if Phase.BACKWARD in phases and Phase.RECOMPUTED not in phases:
                yield _Saved(buffer, owner, scope)


def _weight(evidence: Evidence, group: Sequence[_Saved]) -> Weight:
    return Weight(bytes_in(each.buffer for each in group), evidence.peak)


def _found(evidence: Evidence, group: Sequence[_Saved], depth: int) -> Found:
    weight, lines = _weight(evidence, group), grouped(group, lambda each: line_of(each.owner))
    largest = max(lines.values(), key=lambda line: _weight(evidence, line).amount)[0]
    names = zip(*(each.scope[:depth] for each in group), strict=False)
    scope = "/".join(alike[0] if len(set(alike)) == 1 else _NUMBER.sub("*", alike[0]) for alike in names)
    fact = (
        f"{shorten(scope, 200) or 'The forward pass'} keeps {byte_size(weight.amount)} for the backward pass, "
        f"in {count(len(group), 'array')}{' such as' if group[1:] else ','} {largest.buffer.shape}"
    )
    return Found(
        largest.buffer.instruction, weight, fact, largest.owner, claims=[each.buffer.instruction for each in group]
    )


SAVED_FOR_BACKWARD = Waste(
    "saved-for-backward",
    finds="Values that are made in the forward pass and kept for the backward pass, summed by scope, or by line where "
    "there is no scope. The inputs of a checkpoint are left out, and so is what the backward pass uses at once.",
    why="They add up over all the layers, and grow with the batch, while each could be computed again when needed.",
    remedy="Wrap that layer in jax.checkpoint (nn.remat in Flax, eqx.filter_checkpoint in Equinox), so that the "
    "backward pass computes its values again. In a scan, wrap the body.",
    example="""
HloModule step, is_scheduled=true, input_output_alias={ {}: (0, {}) }
ENTRY main {
  x = f32[512,512] parameter(0)
  h = f32[512,512] tanh(x), metadata={op_name="jit(step)/jvp(encoder)/tanh"}
  y = f32[512,512] dot(h, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  ROOT g = f32[512,512] multiply(y, h), metadata={op_name="jit(step)/transpose(jvp(encoder))/mul"}
}""",
    check=_check,
    source_is="Most is made at",
)
