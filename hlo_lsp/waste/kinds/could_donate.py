from collections import Counter
from collections.abc import Iterator

from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.analysis.scopes import Phase, phase_of
from hlo_lsp.module.flow import Slot, sources, walk
from hlo_lsp.module.graph import Instruction, parameter_number
from hlo_lsp.text.wording import byte_size
from hlo_lsp.waste.dataflow import earlier, is_argument, keeps_elements, parts_of, upstream
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import LEAST_BYTES, Measurements, Weight
from hlo_lsp.waste.wording import argument_name, arguments_in_words

_TENSORFLOWS = "XLA_Args"
"""The name of each argument from TensorFlow, whose users cannot donate."""


def _check(measured: Measurements) -> Iterator[Found]:
    interface, entry = measured.interface, measured.entry
    free = Counter(argument.shape for argument in interface.could_donate())
    most = sum(number * (own_bytes(shape) or 0) for shape, number in free.items())
    if not (most >= LEAST_BYTES and entry and (root := entry.root())):
        return
    sizes = {shape.dims for shape in free}
    makers = {output: _maker(output.slot) for output in parts_of(root) if output.shape.dims in sizes}
    # A gradient only has its argument's shape, and so has a product, which the trail does not pass.
    updates = [output for output, maker in makers.items() if phase_of(maker) is not Phase.BACKWARD]
    # A program that changes nothing, as `jnp.copy` does, is run for the copy.
    computed = [output for output in updates if not is_argument(makers[output])]
    if not computed:
        return
    trail = set(upstream([output.slot for output in updates], lambda slot: earlier(slot, keeps_elements)))
    donated = interface.donors | {(alias.source, alias.source_index) for alias in interface.aliases}
    updated = []
    for parameter in entry.parameters():
        for part in parts_of(parameter) if argument_name(parameter) != _TENSORFLOWS else ():
            if (
                free[part.shape]
                and part.slot in trail
                and (parameter_number(parameter), part.slot.element) not in donated
            ):
                free[part.shape] -= 1
                updated.append(part)
    if updated := sorted(updated, key=lambda part: -part.bytes):
        weight, largest = Weight(sum(part.bytes for part in updated), measured.peak), updated[0]
        fact = (
            f"The program returns a new version of {arguments_in_words(updated)}. "
            f"Without donation, {byte_size(weight.amount)} is held twice"
        )
        maker = next((makers[output] for output in computed if output.shape.dims == largest.shape.dims), None)
        yield Found(largest.slot.instruction, weight, fact, maker)


def _maker(output: Slot) -> Instruction:
    *_, maker = walk(output, lambda slot: [hop.to for hop in sources(slot) if hop.to][:1])
    return maker.instruction


COULD_DONATE = Waste(
    "could-donate",
    finds="Arguments that are not donated, though the program returns an update of each, with the same shape. An "
    "output that is a gradient, or a product with the argument, is no update. The finding "
    "counts the buffers of the outputs, so an argument in it may be in another finding too.",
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
    source_is="A new version is made at",
)
