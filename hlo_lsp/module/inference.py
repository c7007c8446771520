"""The shapes that the text does not give: those that are left out, those that XLA derives, and signatures."""

from hlo_lsp.ir.attributes import Signature
from hlo_lsp.ir.comparison import same
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Computation, Instruction, may_be_parameter
from hlo_lsp.ops.checking import check_operation
from hlo_lsp.ops.operation import Operation
from hlo_lsp.ops.options import Options

_LENIENT = Options(allow_mixed_precision=True, allow_unbounded_dynamism=True)
"""Inference is lenient, so that a shape does not depend on the verifier's options."""


def inferred_shape(instruction: Instruction) -> Shape | None:
    """Returns the shape that the instruction's users see, or None where a fault leaves it unknown."""
    statement = instruction.statement
    declared = statement.shape
    if declared and not declared.is_readable:
        return None
    # A static constant is as declared, and its literal may be megabytes.
    is_plain_constant = declared and statement.argument is not None and not declared.is_dynamic
    if statement.fault or is_plain_constant or (declared and not instruction.declaration.derives_shape):
        return declared
    return check_operation(operation_of(instruction, _LENIENT)).shape


def inferred_signature(computation: Computation) -> Signature | None:
    if computation._flaws and any(map(may_be_parameter, computation._flaws)):
        return None
    roots, members, ends = computation._roots, computation._members, computation._ends
    if computation._header is None or not members or len(roots) > 1 or (ends and ends[0].order < members[-1].order):
        return None
    result = (roots or members)[-1]._shape
    shapes = {parameter.statement.argument: parameter._shape for parameter in computation._parameters}
    # A gap or a repeat among the numbers leaves one of them without a shape.
    parameters = tuple(filter(None, map(shapes.get, range(len(computation._parameters)))))
    if result is None or not (ends or roots) or len(parameters) < len(computation._parameters):
        return None
    return Signature(parameters, result)


def operation_of(instruction: Instruction, options: Options) -> Operation:
    """Returns what the opcode's rule sees of the instruction."""
    statement = instruction.statement
    shapes = [operand._shape if operand else None for operand in instruction.operands()]
    for number, written in enumerate(statement.operand_shapes):
        if written is None or written is (defined := shapes[number]):
            continue
        # In an excerpt, the shape written before an operand is all that is known of it.
        if written.is_readable and not instruction.definition(statement.operands[number]):
            shapes[number] = written
        elif defined and not same(written, defined):
            shapes[number] = None  # Either may be the one that was meant.
    callees = zip(statement.callees, instruction.callees(), strict=True) if statement.callees else ()
    return Operation(
        statement.opcode,
        statement.shape if statement.shape and statement.shape.is_readable else None,
        statement.attributes,
        options,
        operand_names=statement.operands,
        operand_shapes=shapes,
        signatures=[(attribute, name, callee.signature if callee else None) for (attribute, name), callee in callees],
        argument=statement.argument,
        in_fusion=options.layout_sensitive and instruction.computation.is_fused,
    )
