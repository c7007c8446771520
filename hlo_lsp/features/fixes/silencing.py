"""Quick fixes that change what is checked, through a `// hlo-lsp:` comment."""

from collections.abc import Iterator

from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import DIRECTIVE
from hlo_lsp.features.common.local_style import Edit, line_before
from hlo_lsp.features.fixes.context import Fix, FixContext
from hlo_lsp.module.graph import Node
from hlo_lsp.syntax.statements import Blank
from hlo_lsp.text.positions import Position, Range, Span
from hlo_lsp.verify.statements import SYNTAX_ERROR

_TOP = 100


def silence(context: FixContext) -> Iterator[Fix | None]:
    option, code = context.violation.option, context.violation.code
    if option == "layout_sensitive":
        yield _directive(context, "Ignore layouts", "no-layout-sensitive")
    elif option:
        yield _directive(context, option.replace("_", " ").capitalize(), option.replace("_", "-"))
    if code is not SYNTAX_ERROR:
        yield _directive(context, f"Disable {code.name}", f"disable={code.name}")


def _directive(context: FixContext, title: str, word: str) -> Fix | None:
    document, region = context.document, context.region
    is_whole_file = len(region.lines) == len(document.lines) and region.lines[0] == document.lines[0]
    edit: Edit | None = None
    if end := _end_of_comment(region):
        edit = Edit(Range(end, end), f" {word}")
    elif is_whole_file:
        top = Position(0, int(document.lines[0].startswith("\ufeff")))
        edit = Edit(Range(top, top), f"// hlo-lsp: {word}{document.newline}")
    elif second := _second_statement(region):
        at = region.range_of(second, Span(second.statement.start, second.statement.start)).start
        edit = line_before(document, region, at, f"// hlo-lsp: {word}")
    scope = "file" if is_whole_file else "module"
    return edit and Fix(f"{title} in this {scope}", (edit,), context.diagnostic, is_preferred=False)


def _end_of_comment(region: LiveRegion) -> Position | None:
    """Of the last one at the top, since later words override earlier ones."""
    for number, line in reversed(list(enumerate(region.lines[:_TOP], region.first_line))):
        if DIRECTIVE.match(line.lstrip()):
            return Position(number, len(line.rstrip()))
    return None


def _second_statement(region: LiveRegion) -> Node | None:
    """A module in a log or a string is found by its first statement, so a comment has to go below that."""
    nodes = (node for node in region.nodes() if not isinstance(node.statement, Blank))
    first = next(nodes, None)
    return next((node for node in nodes if first and region.line_of(node) > region.line_of(first)), None)
