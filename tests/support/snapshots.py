"""Everything that an edited document must have in common with a fresh parse of its text."""

from dataclasses import fields

from hlo_lsp.document.document import Document
from hlo_lsp.module.graph import Instruction
from tests.support.paths import DATA

VARIED = (DATA / "varied.hlo").read_text()


def described(statement):
    return type(statement).__name__, [repr(getattr(statement, field.name)) for field in fields(statement)]


def snapshot(document):
    return [_region(region) for region in document.regions], document.diagnostics()


def assert_equals_fresh(document):
    fresh = Document("\n".join(document.lines), document.path, document.settings, language=document.language)
    (regions, diagnostics), (fresh_regions, fresh_diagnostics) = snapshot(document), snapshot(fresh)
    assert regions == fresh_regions, "\n".join(document.lines)
    assert diagnostics == fresh_diagnostics, "\n".join(document.lines)


def _region(region):
    def where(node):
        return node and (region.line_of(node), node.statement.start, node.statement.end)

    def meaning(node):
        if not isinstance(node, Instruction):
            return None
        callees = [callee and where(callee.header) for callee in node.callees()]
        return node.shape, [where(other) for other in (*node.operands(), None, *node.users())], callees

    nodes = [(where(n), described(n.statement), where(n.computation.header), meaning(n)) for n in region.nodes()]
    return nodes, [
        (where(c.header), c.signature, [where(r) for r in c.marked_roots()]) for c in region.module.computations()
    ]
