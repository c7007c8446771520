"""What an instruction's own verdict depends on, so that of all that look alike only one has to be checked."""

from collections.abc import Container, Iterable, Iterator

from hlo_lsp.ir.elements import ELEMENT_TYPES
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Computation, Instruction
from hlo_lsp.syntax.statements import UNNAMED

Appearance = tuple[object, ...]

_LONGEST_LITERAL = 200


def unfamiliar(
    computation: Computation, known: Container[Appearance]
) -> Iterator[tuple[Instruction, Appearance | None]]:
    """Yields each instruction whose appearance is not known, with that appearance. The appearance is None where a name
    may be at fault, or where it would be bulky.
    """
    suspects = {*computation._flaws, *computation._duplicates, *_oddly_named(computation)}
    # Every line of a dump passes here, so the usual keys are written out.
    # A name that is not defined above has no shape in this, so needs no test.
    shapes: dict[str, Shape | None] = {}
    shape_of = shapes.get
    for instruction in computation._members:
        statement = instruction.statement
        operands, attributes = statement.operands, statement.attributes.twin or statement.attributes
        opcode, shape, written = statement.opcode, statement.shape, statement.operand_shapes
        key: Appearance
        if not operands:
            key = (opcode, shape, attributes, written)
        elif len(operands) == 1:
            key = (opcode, shape, attributes, written, shape_of(operands[0]))
        elif len(operands) == 2:
            key = (opcode, shape, attributes, written, shape_of(operands[0]), shape_of(operands[1]))
        else:
            key = (opcode, shape, attributes, written, *map(shape_of, operands))
        if statement.callees or statement.predecessors or opcode == "constant":
            key += _rest(instruction, shapes)
        if suspects and instruction in suspects:
            yield instruction, None
        elif key not in known:
            yield instruction, None if None in key[4:] else key
        shapes.setdefault(statement.name, instruction._shape)


def _rest(instruction: Instruction, above: Container[str]) -> Appearance:
    statement, module = instruction.statement, instruction.computation.module
    rest: list[object] = [name in above or None for name in statement.predecessors]
    for _, name in statement.callees:
        callee = module._first_named(name)
        rest.append(callee._signature if callee and callee.last_order < instruction.order else None)
    if isinstance(literal := statement.argument, str):
        rest.append(literal if len(literal) <= _LONGEST_LITERAL else None)
    return tuple(rest)


def _oddly_named(computation: Computation) -> Iterable[Instruction]:
    names = computation._names
    # One search of all the names is quicker than a test of each.
    joined = "\n".join(["", *names])
    if "\n__" not in joined and f"\n{UNNAMED}" not in joined and ELEMENT_TYPES.keys().isdisjoint(names.keys()):
        return ()
    return (found for name, found in names.items() if found.statement.is_unnamed or is_reserved(name))


def is_reserved(name: str) -> bool:
    return name in ELEMENT_TYPES or (name.startswith("__") and not name.startswith("__xla_"))
