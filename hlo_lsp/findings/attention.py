"""Tells the scores of attention from other large arrays, such as logits."""

from collections.abc import Callable, Set

from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.analysis.provenance.sources import Frame
from hlo_lsp.findings.dataflow import earlier, is_constraint, keeps_elements, line_of, moves, upstream
from hlo_lsp.frameworks.labels import LATE
from hlo_lsp.module.flow import Slot
from hlo_lsp.module.graph import Instruction, Module

_BITS = 16
_HEAD_STEP, _WIDEST_HEAD = 8, 128


def is_fusable_attention(module: Module, elements: int, lines: Set[Frame | None]) -> bool:
    """Tells whether these lines make scores of this size, in an attention that cuDNN can do."""
    products = (each for each in module.with_opcode("dot") if phase_of(each) not in LATE)
    operands = (
        operand for product in products for operand in product.operands() if operand and _has(operand, elements)
    )
    one_for_each_line = {line_of(each): each for each in operands}
    return any(_is_softmax(weights, elements, lines) for weights in one_for_each_line.values())


def _is_softmax(weights: Instruction, elements: int, lines: Set[Frame | None]) -> bool:
    """Tells whether the weights are a plain softmax of a product that suits cuDNN, in part on these lines."""

    def trail(passes: Callable[[Instruction], bool]) -> list[Instruction]:
        def step(slot: Slot) -> list[Slot]:
            return [each for each in earlier(slot, passes) if each.element or _has(each.instruction, elements)]

        return [slot.instruction for slot in upstream([Slot(weights)], step)]

    # Dropout would come after the softmax's division.
    is_normalized = any(each.opcode == "divide" for each in trail(lambda each: moves(each) or is_constraint(each)))
    steps = trail(keeps_elements)
    opcodes, scores = {each.opcode for each in steps}, next((each for each in steps if each.opcode == "dot"), None)
    is_plain = is_normalized and "exponential" in opcodes and "tanh" not in opcodes  # A tanh caps the scores.
    return bool(scores and is_plain and _suits_cudnn(scores) and not lines.isdisjoint(map(line_of, steps)))


def _has(instruction: Instruction | None, elements: int) -> bool:
    return bool(instruction and (shape := instruction.shape) and shape.is_array and shape.element_count == elements)


def _suits_cudnn(scores: Instruction) -> bool:
    shapes = [operand.shape for operand in scores.operands() if operand and operand.shape]
    contracted = scores.attributes.get("lhs_contracting_dims", tuple) or ()
    head = shapes[0].dims[contracted[0]] if shapes and len(contracted) == 1 else 1
    return all(shape.element_type.bits == _BITS for shape in shapes) and not head % _HEAD_STEP and head <= _WIDEST_HEAD
