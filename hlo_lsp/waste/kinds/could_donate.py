from collections import Counter
from collections.abc import Iterator

from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.analysis.scopes import Phase, phase_of
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.flow import Slot, sources, walk
from hlo_lsp.module.graph import Instruction, parameter_number
from hlo_lsp.text.wording import byte_size
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import Evidence, Weight
from hlo_lsp.waste.trails import earlier, first_use, is_argument, keeps_elements, upstream
from hlo_lsp.waste.wording import arguments_in_words


def _check(evidence: Evidence) -> Iterator[Found]:
    interface, entry = evidence.memory.interface, evidence.memory.entry
    free = Counter(argument.shape for argument in interface.could_donate())
    most = Weight(sum(number * (own_bytes(shape) or 0) for shape, number in free.items()), evidence.peak)
    if not (most.matters and entry and (root := entry.root())):
        return
    donated = interface.donors | {(alias.source, alias.source_index) for alias in interface.aliases}
    updated: list[tuple[Slot, Shape]] = []
    for slot in _updated_arguments(root, {shape.dims for shape in free}):
        shape = slot.instruction.shape and slot.instruction.shape.at(slot.element)
        if shape and free[shape] and (parameter_number(slot.instruction), slot.element) not in donated:
            free[shape] -= 1
            updated.append((slot, shape))
    updated.sort(key=lambda pair: (-(own_bytes(pair[1]) or 0), parameter_number(pair[0].instruction)))
    if updated:
        weight, (largest, _) = Weight(sum(own_bytes(shape) or 0 for _, shape in updated), evidence.peak), updated[0]
        fact = (
            f"The program returns an update of {arguments_in_words([(s.instruction, shape) for s, shape in updated])}, "
            f"which {'are' if updated[1:] else 'is'} not donated, so {byte_size(weight.amount)} is held twice"
        )
        yield Found(largest.instruction, weight, fact, first_use(largest))


def _updated_arguments(root: Instruction, sizes: set[tuple[int, ...]]) -> Iterator[Slot]:
    """Those whose elements go into an output. A gradient or a product only has its argument's shape."""
    outputs = [Slot(root, index) for index, shape in (root.shape.leaves() if root.shape else ()) if shape.dims in sizes]
    updates = [output for output in outputs if not _is_gradient(output)]
    reached = upstream(updates, lambda slot: earlier(slot, keeps_elements))
    return (slot for slot in reached if is_argument(slot.instruction))


def _is_gradient(output: Slot) -> bool:
    *_, maker = walk(output, lambda slot: [hop.to for hop in sources(slot) if hop.to][:1])
    return phase_of(maker.instruction) is Phase.BACKWARD


COULD_DONATE = Waste(
    "could-donate",
    finds="Arguments that are not donated, though the program returns an update of each, with the same shape. An "
    "output that is a gradient, or a product with the argument, is no update.",
    why="The old value and the new one each take memory, and an update of a small part has to copy all the rest.",
    remedy="If the caller does not need the old value afterwards, name the argument in jax.jit's donate_argnums or "
    "donate_argnames.",
    example="""
HloModule decode, is_scheduled=true
ENTRY main {
  cache = f32[65536,128] parameter(0)
  key = f32[1,128] parameter(1)
  at = s32[] parameter(2)
  new = f32[65536,128] copy(cache)
  ROOT updated = f32[65536,128] dynamic-update-slice(new, key, at, at)
}""",
    check=_check,
    source_is="It is used at",
)
