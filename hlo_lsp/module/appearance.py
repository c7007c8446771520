"""What an instruction's own verdict depends on, so that of all that look alike only one has to be checked."""

from hlo_lsp.ir.elements import ELEMENT_TYPES
from hlo_lsp.module.graph import Instruction

Appearance = tuple[object, ...]

_LONGEST_LITERAL = 200


def appearance(instruction: Instruction) -> Appearance | None:
    """None where a name may be at fault, or it would be bulky. Every line of a dump passes here, untracked."""
    statement, order = instruction.statement, instruction.order
    name, names = statement.name, instruction.computation._names
    if statement.fault or statement.is_unnamed or name in ELEMENT_TYPES or name[:2] == "__":
        return None
    attributes = statement.attributes
    key: list[object] = [statement.opcode, statement.shape, attributes.twin or attributes, statement.operand_shapes]
    for name in statement.operands:
        operand = names.get(name)
        if operand is None or operand.order >= order:
            return None
        key.append(operand._shape)
    if statement.opcode == "constant":
        if len(literal := str(statement.argument)) > _LONGEST_LITERAL:
            return None
        key.append(literal)
    for _, name in statement.callees:
        callee = instruction.computation.module._first_named(name)
        if not callee or callee.last_order >= order:
            return None
        key.append(callee._signature)
    for name in statement.predecessors:
        if name not in names or names[name].order >= order:
            return None
    return tuple(key)
