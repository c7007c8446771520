"""A fused computation belongs to one fusion, and all of it serves the root."""

from collections.abc import Iterator

from hlo_lsp.codes import Code
from hlo_lsp.ir.comparison import Ignore
from hlo_lsp.module.graph import Computation, Instruction, Module
from hlo_lsp.module.inference import operation_of
from hlo_lsp.ops.catalog import declaration_of, find_opcode
from hlo_lsp.ops.checking import with_remark
from hlo_lsp.ops.families.common.aliasing import ALIASING, check_aliasing
from hlo_lsp.ops.operation import Fault, RuleFailed, Unknown
from hlo_lsp.ops.options import Options
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.outline import NAME, Part
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.violations import Related, Violation, definitions

FUSION_OWNERSHIP = Code(
    "fusion-ownership",
    "A fused computation is part of exactly one fusion. No other fusion may call it, and it cannot be the entry.",
    "f {\n  p = f32[] parameter(0)\n}\nENTRY main {\n  a = f32[] parameter(0)\n"
    "  b = f32[] fusion(a), kind=kLoop, calls=f\n  c = f32[] fusion(b), kind=kLoop, calls=f\n}",
)
UNUSED_IN_FUSION = Code(
    "unused-in-fusion",
    "In a fused computation the root comes last in the flow of data: nothing uses it, and all else is used, "
    "parameters too, unless it has a side effect.",
    "f {\n  p = f32[] parameter(0)\n  ROOT c = f32[] constant(0)\n}\nENTRY main {\n  a = f32[] parameter(0)\n"
    "  b = f32[] fusion(a), kind=kLoop, calls=f\n}",
)

_CALLEE = Part("callee", 0)


def _fusions_of(computation: Computation) -> list[Instruction]:
    return [caller for caller in computation.callers() if caller.is_fusion]


@GENERIC.instruction("fusion", "async-start")
def fusion_owns_its_computation(fusion: Instruction, options: Options) -> Iterator[Violation]:
    if not fusion.is_fusion or not (fused := fusion.callee("calls")):
        return
    owner = next(caller for caller in reversed(fused.callers()) if caller.is_fusion)
    if owner is not fusion:
        message = f"{fused} can belong to only one fusion, but {owner} calls it too; give each a copy of its own"
        yield Violation(FUSION_OWNERSHIP, message, fusion, _CALLEE, definitions(fused, owner))
    elif (root := fused.root()) and (unused := fused.unused()) != [root]:
        yield from _dead_ends(fusion, root, unused, options)


def _dead_ends(
    fusion: Instruction, root: Instruction, unused: list[Instruction], options: Options
) -> Iterator[Violation]:
    fused = root.computation
    related = (Related(fusion, f"{fusion} fuses {fused}"),)
    if users := root.users():
        message = f"the root of a fused computation can have no users, but {users[0]} uses {root}"
        yield Violation(UNUSED_IN_FUSION, message, root, NAME, definitions(users[0]) + related, needs_whole=fused)
        return
    if any(map(_lacks_an_operand, fused.instructions())):
        return
    for instruction in unused:
        if instruction is not root and not _may_have_side_effect(instruction, options):
            message = f"nothing uses {instruction}, but in a fused computation everything must lead to the root, {root}"
            yield Violation(UNUSED_IN_FUSION, message, instruction, NAME, related, needs_whole=fused)


def _lacks_an_operand(instruction: Instruction) -> bool:
    """Tells whether an operand is missing. Mending that fault may give a user to an instruction that has none."""
    declaration = find_opcode(instruction.statement.opcode)
    return declaration is not None and len(instruction.statement.operands) < declaration.fewest_operands


def _may_have_side_effect(instruction: Instruction, options: Options) -> bool:
    opcode, attributes = instruction.opcode, instruction.attributes
    traits = declaration_of(opcode).traits
    if Trait.SIDE_EFFECT_ACROSS_MODULES in traits:
        is_between_modules = "channel_id" in attributes and options.num_partitions == 1
        return is_between_modules or bool(attributes.get("constrain_layout", bool))
    if opcode == "custom-call":
        return bool(attributes.get("custom_call_has_side_effect", bool))
    return Trait.SIDE_EFFECT in traits or not find_opcode(opcode)


@GENERIC.module
def entry_is_not_fused(module: Module, _: Options) -> Iterator[Violation]:
    if entry := module.entry():
        for fusion in filter(entry.ends_before, _fusions_of(entry)):
            message = f"{entry} is the entry computation, so it cannot be fused"
            yield Violation(FUSION_OWNERSHIP, message, fusion, _CALLEE, definitions(entry))


@GENERIC.instruction("fusion")
def aliases_agree_in_memory(fusion: Instruction, options: Options) -> Iterator[Violation]:
    """Checks that aliased arrays agree in tiles and memory spaces too, where the fusion has buffers of its own."""
    if not options.layout_sensitive or ALIASING not in fusion.attributes:
        return
    home = fusion.computation
    if home.is_fused or not (home.is_entry or home.callers()):
        return
    if not _alias_fault(fusion, options, Ignore.TILES | Ignore.MEMORY_SPACE) and (
        fault := _alias_fault(fusion, options, Ignore.NOTHING)
    ):
        message = with_remark(fault.message, "layout_sensitive")
        yield Violation(fault.code, message, fusion, fault.at, option="layout_sensitive")


def _alias_fault(fusion: Instruction, options: Options, ignore: Ignore) -> Fault | None:
    try:
        check_aliasing(operation_of(fusion, options), ignore)
    except RuleFailed as failure:
        return failure.fault
    except Unknown:
        pass
    return None
