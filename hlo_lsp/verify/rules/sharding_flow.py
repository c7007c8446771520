"""A value keeps its sharding as it goes round a loop or comes out of a branch."""

from collections.abc import Iterable, Iterator

from hlo_lsp.codes import Code
from hlo_lsp.ir.comparison import same
from hlo_lsp.ir.shardings import Sharding
from hlo_lsp.ir.tilings import same_sharding
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.operation import value_of
from hlo_lsp.ops.options import Options
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.violations import Related, Violation

INCONSISTENT_SHARDING = Code(
    "inconsistent-sharding",
    "A while, its body's root and the parameters of body and condition are one value, and so are a conditional and "
    "the roots of its branches. Those of them that have a sharding need the same one.",
    "f {\n  p = f32[] parameter(0), sharding={maximal device=0}\n}\nENTRY main {\n  i = s32[] parameter(0)\n"
    "  a = f32[] parameter(1)\n  b = f32[] conditional(i, a), branch_computations={f}, sharding={replicated}\n}",
)

_SHARDING = value_of("sharding")
_Holder = tuple[Instruction | None, str]
"""A holder is an instruction that holds the value, with words for what it is to the caller."""


@GENERIC.instruction("while")
def loop_keeps_its_sharding(loop: Instruction, _: Options) -> Iterator[Violation]:
    holders: list[_Holder] = []
    for role in ("body", "condition"):
        if callee := loop.callee(role):
            if role == "body":
                holders.append((callee.root(), "the body's root"))
            holders += [(parameter, f"the {role}'s parameter") for parameter in callee.parameters()[:1]]
    return _one_sharding(loop, holders)


@GENERIC.instruction("conditional")
def branches_share_a_sharding(conditional: Instruction, _: Options) -> Iterator[Violation]:
    roots = [(branch.root(), f"the root of {branch}") for branch in conditional.callees() if branch]
    return _one_sharding(conditional, roots)


def _one_sharding(caller: Instruction, holders: Iterable[_Holder]) -> Iterator[Violation]:
    first: tuple[Instruction, str, Sharding] | None = None
    for holder, role in [(caller, f"this {caller.opcode}"), *holders]:
        # A shape that differs is a fault of its own.
        if not (holder and holder.shape and caller.shape and same(holder.shape, caller.shape)):
            continue
        sharding = holder.attributes.values.get("sharding")
        if not isinstance(sharding, Sharding):
            continue
        named = role if holder is caller else f"{holder} ({role})"
        model, model_named, expected = first = first or (holder, named, sharding)
        if not same_sharding(expected, sharding, caller.shape):
            message = f"{model_named} and {named} hold the same value, so they need the same sharding"
            blamed, other = (caller, holder) if model is caller else (holder, model)
            related = Related(other, f"the sharding of {other} is given here", _SHARDING)
            yield Violation(INCONSISTENT_SHARDING, message, blamed, _SHARDING, (related,))
            return
