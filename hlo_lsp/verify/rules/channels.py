"""Instructions that must agree: a transfer and its done, host transfers on one channel, and a module's all-reduces."""

from collections.abc import Iterator

from hlo_lsp.codes import Code
from hlo_lsp.ir.attributes import Record
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.ops.operation import value_of
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.lookup import backend_config
from hlo_lsp.syntax.outline import OPCODE, Part
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.statements import own_errors
from hlo_lsp.verify.violations import Violation, definitions

CHANNEL_MISMATCH = Code(
    "channel-mismatch",
    "A done repeats the channel of its send or recv, and host transfers that share a channel are alike.",
    "t = token[] after-all()\na = (f32[], u32[], token[]) recv(t), channel_id=1\n"
    "b = (f32[], token[]) recv-done(a), channel_id=2",
)
MIXED_CONSTRAINTS = Code(
    "mixed-layout-constraints",
    "Either all the all-reduces of a module have constrain_layout=true, or none has.",
    "f {\n  p = f32[] parameter(0)\n  q = f32[] parameter(1)\n  r = f32[] add(p, q)\n}\nENTRY main {\n"
    "  a = f32[] parameter(0)\n  b = f32[] all-reduce(a), to_apply=f\n"
    "  c = f32[] all-reduce(b), to_apply=f, constrain_layout=true\n}",
)


@GENERIC.instruction("send-done", "recv-done")
def done_repeats_its_channel(done: Instruction, options: Options) -> Iterator[Violation]:
    start = done.operand(0)
    if start is None or f"{start.opcode}-done" != done.opcode:
        return
    channel = start.attributes.get("channel_id", int)
    if channel != done.attributes.get("channel_id", int):
        name, value = "channel_id", None if channel is None else str(channel)
    elif channel is not None and _is_with_host(start) != _is_with_host(done):
        name, value = "is_host_transfer", str(_is_with_host(start)).lower()
    else:
        return
    if not (own_errors(start, options) or own_errors(done, options)):
        message = f"{done.opcode} needs the same {name} as {start}, which has {f'{name}={value}' if value else 'none'}"
        replacement = value if name in done.attributes else None
        yield Violation(CHANNEL_MISMATCH, message, done, _at(done, name), definitions(start), replacement=replacement)


@GENERIC.module
def host_transfers_on_a_channel_are_alike(module: Module, options: Options) -> Iterator[Violation]:
    firsts: dict[int, Instruction] = {}
    for transfer in filter(_is_with_host, module.with_opcode("send", "recv")):
        channel = transfer.attributes.get("channel_id", int)
        if channel is None or (first := firsts.setdefault(channel, transfer)) is transfer:
            continue
        ours, theirs = _traits(transfer), _traits(first)
        trait = next((name for name in ours if ours[name] != theirs[name]), None)
        if trait and not (own_errors(first, options) or own_errors(transfer, options)):
            message = f"host transfers on channel {channel} must be alike, but this and {first} differ in their {trait}"
            yield Violation(CHANNEL_MISMATCH, message, transfer, value_of("channel_id"), definitions(first))


def _traits(transfer: Instruction) -> dict[str, object]:
    frontend = transfer.attributes.get("frontend_attributes", Record)
    return {
        "opcode": transfer.opcode,
        "shape": transfer.shape,
        "operands' shapes": [operand and operand.shape for operand in transfer.operands()],
        "frontend_attributes": dict(frontend.fields if frontend else ()),
        "backend_config": backend_config(transfer.statement) or "",
    }


@GENERIC.module
def all_reduces_agree_on_layout_constraints(module: Module, options: Options) -> Iterator[Violation]:
    constrained: list[Instruction] = []
    free: list[Instruction] = []
    for instruction in module.with_opcode("all-reduce"):
        if not instruction.statement.fault:
            (constrained if instruction.attributes.get("constrain_layout", bool) else free).append(instruction)
    fewer, more = sorted((constrained, free), key=len)
    if fewer and not own_errors(odd := fewer[0], options):
        has, lacks = (odd, more[0]) if fewer is constrained else (more[0], odd)
        message = f"all-reduces must agree on constrain_layout, but it is true for {has} and false for {lacks}"
        yield Violation(MIXED_CONSTRAINTS, message, odd, _at(odd, "constrain_layout"), definitions(more[0]))


def _is_with_host(transfer: Instruction) -> bool:
    return bool(transfer.attributes.get("is_host_transfer", bool))


def _at(instruction: Instruction, attribute: str) -> Part:
    return value_of(attribute) if attribute in instruction.attributes else OPCODE
