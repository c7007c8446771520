"""The order of a module's parts, the names of its computations, and its stack frame tables."""

from collections.abc import Iterator
from heapq import merge

from hlo_lsp.codes import Code
from hlo_lsp.ir.attributes import Invalid, Record
from hlo_lsp.module.graph import Computation, Instruction, Module, Node
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import NAME, WHOLE
from hlo_lsp.syntax.records import field_fault
from hlo_lsp.syntax.statements import TableRow, TableTitle
from hlo_lsp.text.wording import listing
from hlo_lsp.verify.ruleset import BASIC
from hlo_lsp.verify.structure import EMPTY_COMPUTATION, MISPLACED_STATEMENT, REPEATED_NAME
from hlo_lsp.verify.tables import TABLES, unknown_table
from hlo_lsp.verify.violations import Related, Violation, definitions

REPEATED_ENTRY = Code(
    "repeated-entry",
    "A module starts in one computation.",
    "ENTRY one {\n  a = f32[] constant(0)\n}\nENTRY two {\n  a = f32[] constant(0)\n}",
    basic=True,
)
INVALID_TABLE = Code(
    "invalid-table",
    "The four stack frame tables come together and in order, and each row has its table's fields.",
    'HloModule m\nFileNames\n1 "a.py"\nENTRY main {\n  a = f32[] constant(0)\n}',
    basic=True,
)


@BASIC.module
def computations_are_distinct(module: Module, _: Options) -> Iterator[Violation]:
    for other in module.computations() if len(module.computations()) > len(module.computation_names()) else ():
        first = module.computation_named(other.name)
        if first and first is not other and first.header and other.header and other.name:
            related = (Related(first.header, f"{first} is first defined here"),)
            yield Violation(REPEATED_NAME, f"there is already a computation {other}", other.header, NAME, related)
    for extra in module.marked_entries()[1:]:
        if extra.header:
            message = f"a module can have only one ENTRY, and {module.marked_entries()[0]} is already that"
            yield Violation(REPEATED_ENTRY, message, extra.header, NAME, definitions(module.marked_entries()[0]))


@BASIC.module
def parts_are_in_order(module: Module, _: Options) -> Iterator[Violation]:
    header, preamble = module.header(), module.preamble
    strays, tables = preamble.instructions(), module.tables()
    firsts: list[Node | Computation] = [*strays[:1], *tables[:1], *module.computations()[:1]]
    for node in module.headers():
        if node is not header or any(first.order < node.order for first in firsts):
            yield Violation(MISPLACED_STATEMENT, "HloModule comes once, at the very start of a module", node, NAME)
    if module.is_excerpt or _is_unsure(preamble):
        return
    if strays:
        yield Violation(MISPLACED_STATEMENT, f"{strays[0]} is outside any computation", strays[0], NAME)
    elif preamble.ends():
        yield Violation(MISPLACED_STATEMENT, "this '}' closes nothing", preamble.ends()[0], NAME)
    elif header and not module.computations():
        yield Violation(EMPTY_COMPUTATION, "this module has no computation", header, NAME)


def _is_unsure(preamble: Computation) -> bool:
    """Tells whether the preamble holds a broken statement, which may have been meant as a computation's header."""
    return any(not isinstance(node, Instruction) for node in preamble.flaws())


@BASIC.module
def tables_are_whole(module: Module, _: Options) -> Iterator[Violation]:
    titles: list[Node] = []
    title, sound = "", set()
    for node in merge(module.tables(), filter(unknown_table, module.preamble.flaws()), key=lambda node: node.order):
        statement = node.statement
        if statement.fault:
            title = unknown_table(node) or title
            continue
        if node.computation is not module.preamble or not (title or isinstance(statement, TableTitle)):
            message = "this looks like part of a stack frame table, which belongs just below the module's header"
            yield Violation(MISPLACED_STATEMENT, message, node, WHOLE)
            return
        if isinstance(statement, TableTitle):
            titles.append(node)
            title = statement.title
        elif isinstance(statement, TableRow) and (form := (title, _form(statement.value))) not in sound:
            if title in TABLES and (fault := _row_fault(title, statement.value)):
                yield Violation(INVALID_TABLE, fault.reason, node, WHOLE, is_unknown=fault.is_unknown)
            else:
                sound.add(form)
    written = [node.statement.title for node in titles if isinstance(node.statement, TableTitle)]
    if titles and written != list(TABLES) and not module.is_excerpt:
        message = f"the tables {listing(TABLES)} must all be there, in that order"
        yield Violation(INVALID_TABLE, message, titles[-1], WHOLE)


def _form(value: str | Record | None) -> object:
    if isinstance(value, Record):
        return tuple([name if type(number) is int and abs(number) < 2**31 else None for name, number in value.fields])
    return str


def _row_fault(title: str, value: str | Record | None) -> Invalid | None:
    fields = TABLES[title]
    if not fields:
        return None if isinstance(value, str) else Invalid(f"a row of {title} is a number and a string")
    if not isinstance(value, Record) or len(value.fields) < len(fields):
        return Invalid(f"a row of {title} has the fields {listing(fields)}")
    return field_fault(value.fields, dict.fromkeys(fields, int), f"a row of {title}")
