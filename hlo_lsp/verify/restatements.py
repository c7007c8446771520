"""Leaves out the findings that only restate another."""

from collections.abc import Iterator

from hlo_lsp.codes import Severity
from hlo_lsp.ir.comparison import same
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.ops.codes import CALLEE_MISMATCH, RESULT_SHAPE_MISMATCH
from hlo_lsp.ops.families.asynchronous import ASYNC_SHAPE
from hlo_lsp.verify.findings import Finding

_ABOUT_RESULTS = (RESULT_SHAPE_MISMATCH, CALLEE_MISMATCH, ASYNC_SHAPE)


def without_restatements(findings: list[Finding]) -> Iterator[Finding]:
    """Leaves out a warning that lies under an error of its own kind, all but the first of a code shown once, and
    what a wrongly shaped root does to the callers of its computation."""
    errors = {(f.node, f.at, f.code.name) for f in findings if f.code.severity is Severity.ERROR}
    wrong_roots = {f.node.computation.header: f for f in findings if _is_wrong_root(f)}
    singles = sorted((f for f in findings if f.code.once), key=lambda f: (f.node.order, f.message), reverse=True)
    yield from {finding.code: finding for finding in singles}.values()
    for finding in findings:
        is_covered = (finding.node, finding.at, finding.code.milder_than) in errors
        if not (finding.code.once or is_covered or _follows_from_a_root(finding, wrong_roots)):
            yield finding


def _is_wrong_root(finding: Finding) -> bool:
    return finding.code is RESULT_SHAPE_MISMATCH and isinstance(finding.node, Instruction) and finding.node.is_root


def _follows_from_a_root(finding: Finding, wrong_roots: dict[Node | None, Finding]) -> bool:
    """`wrong_roots` are by the header of their computation."""
    if not wrong_roots or finding.code not in _ABOUT_RESULTS or finding.at.kind == "operand":
        return False
    node = finding.node
    cause = next(filter(None, (wrong_roots.get(place.node) for place in finding.related)), None)
    if cause and cause.expected and finding.code is RESULT_SHAPE_MISMATCH and isinstance(node, Instruction):
        # A caller that disagrees with the mended root too has a fault of its own.
        return node.shape is None or same(node.shape, cause.expected)
    return cause is not None
