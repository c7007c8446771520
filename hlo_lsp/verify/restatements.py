"""Leaves out the violations that only restate another."""

from collections.abc import Iterator

from hlo_lsp.codes import Severity
from hlo_lsp.ir.comparison import same
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.ops.codes import CALLEE_MISMATCH, RESULT_SHAPE_MISMATCH
from hlo_lsp.ops.families.asynchronous import ASYNC_SHAPE
from hlo_lsp.verify.violations import Violation

_ABOUT_RESULTS = (RESULT_SHAPE_MISMATCH, CALLEE_MISMATCH, ASYNC_SHAPE)


def without_restatements(violations: list[Violation]) -> Iterator[Violation]:
    """Leaves out a warning that lies under an error of its own kind, all but the first of a code shown once, and
    what a wrongly shaped root does to the callers of its computation."""
    errors = {(each.node, each.at, each.code.name) for each in violations if each.code.severity is Severity.ERROR}
    wrong_roots = {violation.node.computation.header: violation for violation in filter(_is_wrong_root, violations)}
    singles = [violation for violation in violations if violation.code.once]
    singles.sort(key=lambda violation: (violation.node.order, violation.message), reverse=True)
    yield from {violation.code: violation for violation in singles}.values()
    for violation in violations:
        is_covered = (violation.node, violation.at, violation.code.milder_than) in errors
        if not (violation.code.once or is_covered or _follows_from_a_root(violation, wrong_roots)):
            yield violation


def _is_wrong_root(violation: Violation) -> bool:
    return (
        violation.code is RESULT_SHAPE_MISMATCH and isinstance(violation.node, Instruction) and violation.node.is_root
    )


def _follows_from_a_root(violation: Violation, wrong_roots: dict[Node | None, Violation]) -> bool:
    """Tells whether the violation only repeats that a callee's root is wrong. `wrong_roots` is keyed by header."""
    if not wrong_roots or violation.code not in _ABOUT_RESULTS or violation.at.kind == "operand":
        return False
    node = violation.node
    cause = next(filter(None, (wrong_roots.get(place.node) for place in violation.related)), None)
    if cause and cause.expected and violation.code is RESULT_SHAPE_MISMATCH and isinstance(node, Instruction):
        # A caller that disagrees with the mended root too has a fault of its own.
        return node.shape is None or same(node.shape, cause.expected)
    return cause is not None
