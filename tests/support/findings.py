"""Each kind's example is the start of its tests; a replacement makes a variant of it."""

from hlo_lsp.findings.selection import KINDS, examine
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.findings import finding_rows
from tests.support.snippets import document

EXAMPLES = {kind.code.name: kind.example for kind in KINDS}
PRODUCT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
MESH = "mesh['data'=2,'model'=4]"


def at(line, name="jit(f)/op"):
    return f'metadata={{op_name="{name}" source_file="model.py" source_line={line}}}'


def line_of(source):
    return source and source.frame.line


def changed(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def findings_of(subject):
    return finding_rows(subject, examine(subject))


def findings(text, path=""):
    opened = document(text, path)
    assert [d.message for d in opened.diagnostics() if d.severity == "error"] == []
    return findings_of(Subject(opened))


def codes(text):
    return [finding.code for finding in findings(text)]


def beside(folder, before, after):
    """Returns the findings of a final dump that has the first one beside it."""
    (folder / "module_0001.jit_f.before_optimizations.txt").write_text(before)
    (path := folder / "module_0001.jit_f.cpu_after_optimizations.txt").write_text(after)
    return findings(after, str(path))
