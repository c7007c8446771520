"""A target for an imaginary accelerator, which has no f64 and cannot nest loops."""

from collections.abc import Iterator

from hlo_lsp.plugin import SHAPE, Code, Finding, Instruction, Operation, Options, RuleSet, Target, definitions

NO_F64 = Code("npu-no-f64", "The NPU has no 64-bit floating point.")
NESTED_LOOP = Code("npu-nested-loop", "The NPU has one loop counter.")

RULES = RuleSet()


@RULES.operation
def no_f64(op: Operation) -> None:
    if any(leaf.element_type.name == "f64" for _, leaf in op.result.leaves()):
        op.fail(NO_F64, f"the NPU has no f64, but this {op.opcode} gives {op.result}", at=SHAPE)


@RULES.instruction("while")
def no_nested_loops(loop: Instruction, _: Options) -> Iterator[Finding]:
    if outer := next((caller for caller in loop.computation.callers() if caller.opcode == "while"), None):
        message = f"the NPU cannot nest loops, but {loop} is inside {outer}"
        yield Finding(NESTED_LOOP, message, loop, related=definitions(outer))


TARGET = Target(
    "npu",
    RULES,
    recognises=lambda clues: ".npu_" in clues.file_name or clues.mentions('"npu$'),
    defaults=lambda clues: Options(allow_mixed_precision=True),
)
