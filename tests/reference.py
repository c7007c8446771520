"""Writes the reference pages and the views' types from the declarations: `python -m tests.reference`."""

import importlib
import pkgutil

import hlo_lsp
from hlo_lsp.codes import CODES
from hlo_lsp.findings.declaration import Evidence
from hlo_lsp.findings.measures import LEAST_BYTES, LEAST_FLOPS, LEAST_SAVING, LEAST_SHARE
from hlo_lsp.findings.selection import KINDS, MOST_FINDINGS, RUN_KINDS
from hlo_lsp.ops.attributes import COMMON_ATTRIBUTES, COMPUTATION_ATTRIBUTES, MODULE_ATTRIBUTES
from hlo_lsp.ops.catalog import OPCODES
from hlo_lsp.ops.removed import REMOVED_OPCODES
from hlo_lsp.reports.amounts import rounded
from hlo_lsp.text.wording import byte_size
from tests.support.paths import ROOT
from tests.typescript import report_types

_LONGEST_EXAMPLE = 100
_NOTICE = "<!-- Written by `python -m tests.reference` from the declarations in hlo_lsp/. Edit those, not this. -->"

for _module in pkgutil.walk_packages(hlo_lsp.__path__, "hlo_lsp."):
    if not _module.name.endswith("__main__"):
        importlib.import_module(_module.name)

_FINDINGS = {kind.code.name: kind for kind in (*KINDS, *RUN_KINDS)}
OWN_CODES = {name: code for name, code in sorted(CODES.items()) if name not in _FINDINGS}
"""They are taken before any plug-in adds its own. The findings have a page of their own."""


def opcodes_page():
    names = sorted(OPCODES)
    return _page(
        "Opcodes",
        f"hlo-lsp knows {len(names)} opcodes. `OP-start`, `OP-update` and `OP-done` are short forms of the `async-` "
        "opcodes that wrap `OP`. An operand that ends in `...` stands for any number of them.",
        " ".join(f"[`{name}`](#{name})" for name in names),
        *(part for name in names for part in _opcode(OPCODES[name])),
        "## Attributes of any instruction",
        _attributes(COMMON_ATTRIBUTES),
        "## Attributes of a computation",
        _attributes(COMPUTATION_ATTRIBUTES),
        "## Attributes of a module",
        _attributes(MODULE_ATTRIBUTES),
        "## Removed opcodes",
        _table(("Opcode", "Today"), [(f"`{old}`", f"`{new}`") for old, new in sorted(REMOVED_OPCODES.items())]),
    )


def diagnostics_page():
    return _page(
        "Diagnostics",
        "An error means that XLA would refuse the module under the options in force; whatever XLA accepts gets a "
        "warning at most. Codes never change their names. Silence one with `--disable CODE`, the setting `rules`, or "
        "a comment `// hlo-lsp: disable=CODE` in the file.",
        "An example without `ENTRY` is the body of an entry computation.",
        _table(
            ("Code", "Severity", "With `--no-verify`"),
            [(f"[`{c.name}`](#{c.name})", c.severity, "kept" if c.basic else "off") for c in OWN_CODES.values()],
        ),
        *(part for c in OWN_CODES.values() for part in (f"## {c.name}", c.why, c.example and _fenced(c.example))),
    )


def findings_page():
    kinds = [kind for _, kind in sorted(_FINDINGS.items())]
    return _page(
        "Findings",
        "A finding points out a known kind of waste in a valid [module](getting-started.md#hlo-in-two-minutes), with "
        "its line of Python and one remedy, in the words of your framework. `hlo-lsp explain` and `hlo-lsp run` give "
        "findings, `hlo-lsp memory` gives those about memory, and `check` gives none. They change no exit code. An editor "
        "[shows them as diagnostics](editors.md#findings). Silence one as you would [any code](diagnostics.md).",
        "A finding about memory says [how much its remedy should save](memory.md#what-will-a-remedy-save), and is given "
        f"only where that is at least {LEAST_SAVING:.0%} of what the module needs. Any other about a module is given only where it "
        f"concerns at least {LEAST_SHARE:.0%} of the peak, the bytes accessed, the FLOPs or the instructions. Less than "
        f"{byte_size(LEAST_BYTES)} or {rounded(LEAST_FLOPS)} FLOPs never counts. Similar instructions share one "
        f"finding, and a buffer counts in one at most. The largest saving comes first, and at most {MOST_FINDINGS} "
        "findings are given.",
        "Some kinds show only after optimization, as in `compiled.as_text()` or the dump named `after_optimizations`, and "
        "some only before it. A dump folder has both forms. `explain` says which kinds it could not look for.",
        "In a folder, `recompiled`, `not-jitted` and `unrolled-loop` are looked for in the whole run, and come first. "
        "Where memory is short, the savings go before them. Each has the place of a dump of its function, and a "
        "comment in that dump silences it.",
        " ".join(f"[`{kind.code.name}`](#{kind.code.name})" for kind in kinds),
        *(part for kind in kinds for part in _finding(kind)),
    )


PAGES = {
    "docs/findings.md": findings_page,
    "docs/opcodes.md": opcodes_page,
    "docs/diagnostics.md": diagnostics_page,
    "editors/vscode/webviews/reports.ts": report_types,
}


def _finding(kind):
    forms = {
        Evidence.ANY: "",
        Evidence.OPTIMIZED: "It shows only after optimization.",
        Evidence.SHARDINGS: "",
        Evidence.UNOPTIMIZED: "It shows only before optimization.",
    }
    is_of_run = kind in RUN_KINDS
    yield f"## {kind.code.name}"
    yield f"{kind.finds} {'It shows only in a dump folder.' if is_of_run else forms[kind.evidence]}".strip()
    yield kind.code.why
    yield f"**Remedy:** {kind.remedies}"
    lines = kind.example.strip().split("\n")
    if len(lines) > _LONGEST_EXAMPLE:
        lines[5:-2] = [f"  // {len(lines[5:-2])} more lines like these"]
    yield _fenced("\n".join(lines), "python" if is_of_run else "hlo")


def _opcode(opcode):
    yield f"## {opcode.name}"
    yield f"`{opcode.name}({', '.join(opcode.operands)})`"
    notes = [
        opcode.doc,
        opcode.infers_shape and "The result shape may be left out.",
        opcode.section and f"[XLA's documentation]({opcode.url})",
    ]
    yield " ".join(filter(None, notes))
    yield opcode.attributes and _attributes(opcode.attributes)


def _attributes(attributes):
    rows = [
        (f"`{name}`" + " (required)" * attribute.is_required, _value(attribute.type), attribute.doc)
        for name, attribute in attributes.items()
    ]
    return _table(("Attribute", "Value", "Meaning"), rows)


def _value(kind):
    """A list of words has choices too, but an example that is none of them."""
    choices = ", ".join(f"`{choice}`" for choice in kind.choices)
    return choices if kind.example in kind.choices else f"like `{kind.example}`" + (choices and f", of {choices}")


def _table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def _fenced(text, language="hlo"):
    return f"```{language}\n{text.strip()}\n```"


def _page(title, *parts):
    return "\n\n".join(filter(None, (f"# {title}", _NOTICE, *parts))) + "\n"


if __name__ == "__main__":
    for file_name, page in PAGES.items():
        (ROOT / file_name).write_text(page(), encoding="utf-8")
        print(f"wrote {file_name}")
