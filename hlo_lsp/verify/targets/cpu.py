"""What XLA's CPU backend adds to the verifier. The GPU backend has these rules too."""

from hlo_lsp.codes import Code
from hlo_lsp.ops.operation import Operation
from hlo_lsp.syntax.outline import SHAPE
from hlo_lsp.text.wording import braced
from hlo_lsp.verify.ruleset import RuleSet

UNSUPPORTED_ELEMENT_SIZE = Code(
    "unsupported-element-size",
    "On CPUs and GPUs, a layout may set an element size, `E(n)`, only for types of up to 4 bits.",
    "// hlo-lsp: target=cpu\na = f32[2]{0:E(32)} parameter(0)",
)

CPU_RULES = RuleSet()


@CPU_RULES.operation
def only_narrow_types_are_packed(op: Operation) -> None:
    for index, leaf in op.result.leaves():
        if leaf.layout.element_bits and leaf.element_type.bits > 4:
            found = f"{f'element {braced(index)}' if index else 'this'} is {leaf.text()}"
            message = f"on CPUs and GPUs only types of up to 4 bits can have an element size, but {found}"
            op.fail(UNSUPPORTED_ELEMENT_SIZE, message, at=SHAPE)
