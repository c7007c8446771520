"""Opcodes that compute nothing, but order instructions or keep passes from crossing them."""

from hlo_lsp.codes import Code, Severity
from hlo_lsp.ir.shapes import TOKEN, Shape
from hlo_lsp.ir.sharding_forms import form_fault
from hlo_lsp.ir.shardings import Domain, TupleSharding
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import DOMAIN, required
from hlo_lsp.ops.costs import free
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.ops.registry import exactly, opcode
from hlo_lsp.ops.traits import ITS_OPERAND, Trait

REMOVED_OPCODE = Code(
    "removed-opcode",
    "The newest XLA no longer has this opcode, though others that are still in use write and read it.",
    'a = f32[] parameter(0)\nb = f32[] domain(a), domain={kind="sharding", entry={replicated}, exit={replicated}}',
    severity=Severity.WARNING,
)


@opcode(
    "after-all",
    "[tokens...]",
    section="afterall",
    infers_shape=True,
    derives_shape=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=free,
)
def after_all(_: Operation) -> Shape:
    """Gives a token that is ready when all its operands are. With none, it makes a fresh token."""
    return TOKEN


@opcode(
    "add-dependency",
    "operand, token",
    section="adddependency",
    infers_shape=True,
    derives_shape=True,
    forwards=ITS_OPERAND,
)
def add_dependency(op: Operation) -> Shape:
    """Gives its first operand unchanged, once the token is ready."""
    op.token_operand(1)
    return op.operand(0).shape


@opcode(
    "opt-barrier",
    "operand",
    section="optimizationbarrier",
    mixes_precision=True,
    compare=exactly,
    traits=Trait.CARRIES_HANDLES,
    forwards=ITS_OPERAND,
)
def optimization_barrier(op: Operation) -> Shape:
    """Gives its operand unchanged. No pass moves a computation across it."""
    return op.operand(0).shape


@opcode(
    "domain",
    "operand",
    {"domain": required(DOMAIN, "The shardings on the two sides of the boundary.")},
    section="domain",
    infers_shape=True,
    mixes_precision=True,
    traits=Trait.CHANGES_LAYOUT | Trait.SWALLOWS_HANDLES,
    forwards=ITS_OPERAND,
)
def domain(op: Operation) -> Shape:
    """Gives its operand unchanged, and marks the boundary between two regions of different sharding."""
    op.warn(REMOVED_OPCODE, "the XLA of JAX 0.12.1 no longer has domain; that of TensorFlow 2.22 still does")
    boundary = op.value("domain", Domain)
    if boundary.kind != "sharding":
        op.fail(codes.INVALID_ATTRIBUTE, 'the only kind of domain is "sharding"', at=value_of("domain"))
    for side, sharding in (("entry", boundary.entry), ("exit", boundary.exit)):
        for leaf in sharding.leaves if isinstance(sharding, TupleSharding) else [sharding]:
            if fault := form_fault(leaf):
                op.fail(codes.INVALID_ATTRIBUTE, f"the {side} sharding is malformed: {fault}", at=value_of("domain"))
    return op.operand(0).shape
