"""What a violation means in text that is only a part of a module, and the notice of what could not be checked."""

from collections.abc import Sequence
from dataclasses import replace

from hlo_lsp.codes import Severity
from hlo_lsp.document.diagnostics import EXCERPT, NOT_CHECKED
from hlo_lsp.ir.attributes import Invalid, Word
from hlo_lsp.module.flow import is_nested
from hlo_lsp.module.graph import Instruction, Module, Node
from hlo_lsp.ops.catalog import OPCODES
from hlo_lsp.ops.codes import INVALID_ATTRIBUTE, UNKNOWN_ATTRIBUTE
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.outline import NAME, WHOLE
from hlo_lsp.syntax.statements import InstructionStatement, ModuleHeader
from hlo_lsp.text.regions.foreign import FINDING_THE_PASS, RANKING_THE_BUFFERS
from hlo_lsp.text.regions.region import Nature
from hlo_lsp.verify.names import DEFINED_ELSEWHERE, UNDEFINED_COMPUTATION, UNDEFINED_INSTRUCTION, is_outside_excerpt
from hlo_lsp.verify.structure import EMPTY_COMPUTATION, MISPLACED_STATEMENT, UNCLOSED_COMPUTATION
from hlo_lsp.verify.tables import unknown_table
from hlo_lsp.verify.violations import Violation

_MADE_BY_A_CUT = (UNCLOSED_COMPUTATION, MISPLACED_STATEMENT, EMPTY_COMPUTATION)


def in_context(violation: Violation, nature: Nature, *, is_dump: bool) -> Violation | None:
    """Returns the violation as it reads in this kind of text, or None if only the cutting or quoting caused it."""
    code, is_window = violation.code, Nature.WINDOW in nature
    if violation.is_unknown and is_dump:
        return replace(
            violation, code=NOT_CHECKED, message=f"not checked, as it may be new in XLA: {violation.message}"
        )
    if is_dump and _is_a_lost_control_edge(violation):
        why = "XLA prints a get-tuple-element as %tuple#0, but a control edge to it by its name"
        return replace(violation, code=NOT_CHECKED, message=f"not checked, as {why}: {violation.message}")
    if violation.is_unknown and _is_about_a_strange_word(violation):
        violation = replace(violation, message=f"{violation.message}; a newer XLA may have written it")
    if code.basic and (is_outside_excerpt(violation) or (is_window and _may_be_cut_away(violation))):
        return replace(violation, code=DEFINED_ELSEWHERE, message="this is defined outside the excerpt")
    if is_window and code in _MADE_BY_A_CUT:
        return None
    return None if Nature.QUOTE in nature and _lacks_attributes(violation.node) else violation


def _is_a_lost_control_edge(violation: Violation) -> bool:
    is_edge = violation.code is UNDEFINED_INSTRUCTION and violation.at[0] == "predecessor"
    return is_edge and any(map(is_nested, violation.node.computation.instructions()))


def _is_about_a_strange_word(violation: Violation) -> bool:
    """Tells whether the word is unknown, and not just misspelt, in the wrong place or a malformed value."""
    statement, (kind, key) = violation.node.statement, violation.at
    if violation.replacement or "; did you mean" in violation.message:
        return False
    if violation.code is UNKNOWN_ATTRIBUTE:
        return kind == "key" and not any(key in opcode.all_attributes for opcode in OPCODES.values())
    if violation.code is INVALID_ATTRIBUTE and isinstance(statement, InstructionStatement | ModuleHeader):
        return isinstance(statement.attributes.values.get(str(key)), Word | Invalid)
    return kind != "span" or bool(unknown_table(violation.node))


def _may_be_cut_away(violation: Violation) -> bool:
    is_open = not violation.node.computation.is_closed
    return violation.code is UNDEFINED_COMPUTATION or (violation.code is UNDEFINED_INSTRUCTION and is_open)


def _lacks_attributes(node: Node) -> bool:
    """Tells whether the node is an instruction without attributes, though its opcode says little without them."""
    if not isinstance(node, Instruction) or node.attributes.values or node.statement.fault:
        return False
    is_elementwise = Trait.ELEMENTWISE in node.declaration.traits
    return any(attribute.is_required or not is_elementwise for attribute in node.declaration.attributes.values())


def notice_for(module: Module, violations: Sequence[Violation], nature: Nature) -> Violation | None:
    """Returns the notice of what could not be checked, if one is due. `violations` must be in the order of the text."""
    unchecked = next((violation.node for violation in violations if _hides_a_shape(violation)), None)
    if Nature.QUOTE in nature:
        unchecked = unchecked or next(filter(_lacks_attributes, module.preamble.instructions()), None)
        if any(violation.code.severity is Severity.ERROR for violation in violations):
            return None
        # A quote with no fault of its own does not make the message untrue, so it too gets the next step.
        quoted = unchecked or module.first_node()
        if Nature.IN_MEMORY_REPORT in nature:
            message = f"an instruction in a report cannot be fully checked; {RANKING_THE_BUFFERS}"
            return Violation(EXCERPT, message, quoted, NAME)
        if Nature.IN_ERROR in nature:
            message = f"this instruction cannot be fully checked without its module; {FINDING_THE_PASS}"
            return Violation(EXCERPT, message, quoted, NAME)
    if unchecked or Nature.WINDOW in nature:
        message = "this is an excerpt, so what depends on the rest of its module is not checked"
        return Violation(EXCERPT, message, unchecked or module.first_node(), NAME if unchecked else WHOLE)
    if elision := next(iter(module.elisions()), None):
        message = "instructions are left out here, so this computation is not fully checked; XLA would refuse the '...'"
        return Violation(EXCERPT, message, elision, WHOLE)
    return None if module.header() else _lacking_header(module)


def _hides_a_shape(violation: Violation) -> bool:
    if violation.code is not DEFINED_ELSEWHERE or not isinstance(violation.node, Instruction):
        return False
    written, (kind, number) = violation.node.statement.operand_shapes, violation.at
    return not (kind == "operand" and written and isinstance(number, int) and written[number])


def _lacking_header(module: Module) -> Violation | None:
    """Returns a notice if XLA needs a header, as it does unless the text starts with `ENTRY` or `name {`."""
    first = next(iter(module.computations()), None)
    if not (first and first.header and (declared := first.declaration) and module.marked_entries()):
        return None
    message = "this is read as an excerpt: XLA needs an HloModule line above a first computation with a signature"
    return Violation(EXCERPT, message, first.header, NAME) if declared.signature and not declared.is_entry else None
