"""What a finding means in text that is only a part of a module, and the notice of what could not be checked."""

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
from hlo_lsp.verify.findings import Finding
from hlo_lsp.verify.names import DEFINED_ELSEWHERE, UNDEFINED_COMPUTATION, UNDEFINED_INSTRUCTION, is_outside_excerpt
from hlo_lsp.verify.structure import EMPTY_COMPUTATION, MISPLACED_STATEMENT, UNCLOSED_COMPUTATION
from hlo_lsp.verify.tables import unknown_table

_MADE_BY_A_CUT = (UNCLOSED_COMPUTATION, MISPLACED_STATEMENT, EMPTY_COMPUTATION)


def in_context(finding: Finding, nature: Nature, *, is_dump: bool) -> Finding | None:
    """None for what only the cutting or the quoting has caused."""
    code, is_window = finding.code, Nature.WINDOW in nature
    if finding.is_unknown and is_dump:
        return replace(finding, code=NOT_CHECKED, message=f"not checked, as it may be new in XLA: {finding.message}")
    if is_dump and _is_a_lost_control_edge(finding):
        why = "XLA prints a get-tuple-element as %tuple#0, but a control edge to it by its name"
        return replace(finding, code=NOT_CHECKED, message=f"not checked, as {why}: {finding.message}")
    if finding.is_unknown and _is_about_a_strange_word(finding):
        finding = replace(finding, message=f"{finding.message}; a newer XLA may have written it")
    if code.basic and (is_outside_excerpt(finding) or (is_window and _may_be_cut_away(finding))):
        return replace(finding, code=DEFINED_ELSEWHERE, message="this is defined outside the excerpt")
    if is_window and code in _MADE_BY_A_CUT:
        return None
    return None if Nature.QUOTE in nature and _lacks_attributes(finding.node) else finding


def _is_a_lost_control_edge(finding: Finding) -> bool:
    is_edge = finding.code is UNDEFINED_INSTRUCTION and finding.at[0] == "predecessor"
    return is_edge and any(map(is_nested, finding.node.computation.instructions()))


def _is_about_a_strange_word(finding: Finding) -> bool:
    """As against a misspelling, a known word in the wrong place, or a value that is malformed."""
    statement, (kind, key) = finding.node.statement, finding.at
    if finding.replacement or "; did you mean" in finding.message:
        return False
    if finding.code is UNKNOWN_ATTRIBUTE:
        return kind == "key" and not any(key in opcode.all_attributes for opcode in OPCODES.values())
    if finding.code is INVALID_ATTRIBUTE and isinstance(statement, InstructionStatement | ModuleHeader):
        return isinstance(statement.attributes.values.get(str(key)), Word | Invalid)
    return kind != "span" or bool(unknown_table(finding.node))


def _may_be_cut_away(finding: Finding) -> bool:
    is_open = not finding.node.computation.is_closed
    return finding.code is UNDEFINED_COMPUTATION or (finding.code is UNDEFINED_INSTRUCTION and is_open)


def _lacks_attributes(node: Node) -> bool:
    """It has none, though its opcode says little without them."""
    if not isinstance(node, Instruction) or node.attributes.values or node.statement.fault:
        return False
    is_elementwise = Trait.ELEMENTWISE in node.declaration.traits
    return any(attribute.is_required or not is_elementwise for attribute in node.declaration.attributes.values())


def notice_for(module: Module, findings: Sequence[Finding], nature: Nature) -> Finding | None:
    """`findings` are in order."""
    unchecked = next((finding.node for finding in findings if _hides_a_shape(finding)), None)
    if Nature.QUOTE in nature:
        unchecked = unchecked or next(filter(_lacks_attributes, module.preamble.instructions()), None)
        if any(finding.code.severity is Severity.ERROR for finding in findings):
            return None
        # A quote with no fault of its own does not make the message untrue, so it too gets the next step.
        quoted = unchecked or module.first_node()
        if Nature.IN_MEMORY_REPORT in nature:
            message = f"an instruction in a report cannot be fully checked; {RANKING_THE_BUFFERS}"
            return Finding(EXCERPT, message, quoted, NAME)
        if Nature.IN_ERROR in nature:
            message = f"this instruction cannot be fully checked without its module; {FINDING_THE_PASS}"
            return Finding(EXCERPT, message, quoted, NAME)
    if unchecked or Nature.WINDOW in nature:
        message = "this is an excerpt, so what depends on the rest of its module is not checked"
        return Finding(EXCERPT, message, unchecked or module.first_node(), NAME if unchecked else WHOLE)
    if elision := next(iter(module.elisions()), None):
        message = "instructions are left out here, so this computation is not fully checked; XLA would refuse the '...'"
        return Finding(EXCERPT, message, elision, WHOLE)
    return None if module.header() else _lacking_header(module)


def _hides_a_shape(finding: Finding) -> bool:
    if finding.code is not DEFINED_ELSEWHERE or not isinstance(finding.node, Instruction):
        return False
    written, (kind, number) = finding.node.statement.operand_shapes, finding.at
    return not (kind == "operand" and written and isinstance(number, int) and written[number])


def _lacking_header(module: Module) -> Finding | None:
    """Without `HloModule`, XLA takes a text for a module only if it starts with `ENTRY` or `name {`."""
    first = next(iter(module.computations()), None)
    if not (first and first.header and (declared := first.declaration) and module.marked_entries()):
        return None
    message = "this is read as an excerpt: XLA needs an HloModule line above a first computation with a signature"
    return Finding(EXCERPT, message, first.header, NAME) if declared.signature and not declared.is_entry else None
