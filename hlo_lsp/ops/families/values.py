"""Opcodes that bring values in, and that pack and unpack tuples."""

from hlo_lsp.codes import Code
from hlo_lsp.ir.literals import literal_fault
from hlo_lsp.ir.shapes import Shape, array, tuple_of
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT, required
from hlo_lsp.ops.costs import Cost, bytes_of, free
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.ops.registry import exactly, opcode
from hlo_lsp.ops.traits import Route, Routing, Trait
from hlo_lsp.syntax.outline import ARGUMENTS
from hlo_lsp.text.wording import count

INVALID_LITERAL = Code(
    "invalid-literal",
    "A literal has one level of braces for each dimension, exactly as many values as its shape, and each in range.",
    "a = s32[3] constant({1, 2})",
)


@opcode("parameter", section="parameter", traits=Trait.CARRIES_BUFFERS, cost=free)
def parameter(op: Operation) -> Shape:
    """One of the computation's inputs, by its number."""
    return op.result


@opcode("constant", section="constant", derives_shape=True, cost=free)
def constant(op: Operation) -> Shape:
    """A value that is written out in the module. Dumps leave large ones out, as {...}."""
    if fault := literal_fault(str(op.argument), op.result):
        op.fail(INVALID_LITERAL, fault, at=ARGUMENTS)
    return _static(op.result)


def _static(shape: Shape) -> Shape:
    """Returns the shape without each `<=`, which XLA drops, since a literal has all its elements."""
    if not shape.is_dynamic:
        return shape
    if shape.is_tuple:
        return tuple_of(map(_static, shape.elements))
    return array(shape.element_type, shape.dims, layout=shape.layout)


@opcode(
    "tuple",
    "[elements...]",
    section="tuple",
    infers_shape=True,
    mixes_precision=True,
    compare=exactly,
    traits=Trait.CHANGES_LAYOUT | Trait.CARRIES_HANDLES | Trait.CARRIES_BUFFERS,
    forwards=lambda form: [Route((number,), number) for number in range(form.operand_count)],
    cost=lambda job: Cost(bytes=bytes_of(job.result)),
)
def make_tuple(op: Operation) -> Shape:
    """Packs its operands into one tuple."""
    return tuple_of(operand.shape for operand in op.operands)


def _chosen_element(form: Routing) -> list[Route]:
    index = form.attributes.get("index", int)
    return [] if index is None else [Route((), 0, (index,))]


@opcode(
    "get-tuple-element",
    "tuple",
    {"index": required(INT, "The element to take, counted from 0.")},
    section="gettupleelement",
    infers_shape=True,
    mixes_precision=True,
    compare=exactly,
    traits=Trait.CHANGES_LAYOUT | Trait.CARRIES_HANDLES | Trait.CARRIES_BUFFERS,
    forwards=_chosen_element,
)
def get_tuple_element(op: Operation) -> Shape:
    """Takes one element out of a tuple."""
    source, index = op.operand(0), op.integer("index")
    if not source.shape.is_tuple:
        op.fail(codes.OPERAND_KIND, f"get-tuple-element needs a tuple, but {source.is_}", source)
    if (element := source.shape.at([index])) is None:
        message = f"index {index} is out of range: {source} has {count(len(source.shape.elements), 'element')}"
        op.fail(codes.INVALID_ATTRIBUTE, message, source, at=value_of("index"))
    return element
