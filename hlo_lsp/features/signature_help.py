"""Signature help: an opcode's operands and attributes, and which of them is being typed."""

from typing import NamedTuple

from hlo_lsp.document.region import Place
from hlo_lsp.features.common.candidates import declared_attributes
from hlo_lsp.features.common.cursor import Bracket, Expected, cursor_at
from hlo_lsp.features.common.local_style import brief
from hlo_lsp.features.common.templates import argument_names
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.catalog import Opcode, find_opcode
from hlo_lsp.ops.traits import Runs
from hlo_lsp.text.positions import Span
from hlo_lsp.text.wording import shorten

_MOST_PARAMETERS = 32


class Parameter(NamedTuple):
    span: Span
    """In the label."""
    doc: str


class SignatureHelp(NamedTuple):
    label: str
    doc: str
    parameters: list[Parameter]
    active: int | None


def signature_help(place: Place) -> SignatureHelp | None:
    node, cursor = place.node, cursor_at(place)
    if not (cursor and isinstance(node, Instruction) and (cursor.call or cursor.key or cursor.slot is Expected.KEY)):
        return None
    opcode = find_opcode(cursor.call.owner if cursor.call else node.statement.opcode)
    if opcode is None:
        return None
    own = node if opcode.name == node.statement.opcode else None
    arguments = (own and _callee_parameters(own)) or argument_names(opcode)
    attributes = {
        name: attribute
        for name, attribute in (declared_attributes(own) if own else opcode.attributes).items()
        if attribute.is_required or name == cursor.key
    }

    label, parameters = f"{opcode.name}(", []
    for number, argument in enumerate(arguments):
        label += f", {argument}" if number else argument
        parameters.append(Parameter(Span(len(label) - len(argument), len(label)), ""))
    label += ")"
    for name, attribute in attributes.items():
        label += f", {name}=…"
        doc = f"{attribute.doc} Takes {attribute.type.description}."
        parameters.append(Parameter(Span(len(label) - len(name) - 2, len(label)), doc))

    if cursor.call:
        active = _active_argument(arguments, cursor.call, _operand_count(own, opcode))
    else:
        active = len(arguments) + list(attributes).index(cursor.key) if cursor.key in attributes else None
    return SignatureHelp(label, opcode.doc, parameters, active)


def _callee_parameters(instruction: Instruction) -> tuple[str, ...]:
    """Where the operands are simply handed to a computation, its parameters say more than the opcode can."""
    callee = (
        next(iter(instruction.callees()), None) if instruction.declaration.runs in (Runs.ONCE, Runs.FUSED) else None
    )
    if not callee or len(callee.parameters()) > _MOST_PARAMETERS:
        return ()
    return tuple(f"{shorten(p.name, 40)}: {brief(p.shape) if p.shape else '?'}" for p in callee.parameters())


def _operand_count(instruction: Instruction | None, opcode: Opcode) -> int:
    """While the list is unfinished, each group is taken to have at least one."""
    written = len(instruction.statement.operands) if instruction else 0
    return max(written, len(opcode.operands))


def _active_argument(names: tuple[str, ...], call: Bracket, total: int) -> int | None:
    """Groups, such as the inputs and initial values of a reduce, share the operands equally."""
    groups = sum(name.endswith("...") for name in names)
    spare = max(total, call.commas + 1) - (len(names) - groups)
    end = 0
    for number, name in enumerate(names):
        end += -(-spare // groups) if name.endswith("...") else 1
        if call.commas < end:
            return number
    return None
