"""Quick fixes and renames, applied as an editor applies them."""

from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings
from hlo_lsp.features.fixes.quick_fixes import quick_fixes
from hlo_lsp.features.rename import rename
from tests.support.snippets import module, with_cursor

ADD = "add {\n  x = f32[] parameter(0)\n  y = f32[] parameter(1)\n  ROOT s = f32[] add(x, y)\n}\n"


def offered(opened):
    """The fixes for the first diagnostic's line, by title."""
    return {fix.title: fix for fix in quick_fixes(opened, opened.diagnostics()[0].range)}


def apply(opened, fix):
    for edit in sorted(fix.edits, reverse=True):
        opened.edit(edit.range, edit.text)
    opened.refresh()
    return "\n".join(opened.lines)


def fixed(text, title, path="", **settings):
    """The text after the fix, which must leave nothing to report."""
    opened = Document(text, path, Settings(**settings))
    regions, result = len(opened.regions), apply(opened, offered(opened)[title])
    assert (opened.diagnostics(), len(opened.regions)) == ([], regions)
    return result


def check_fix(source, title, **settings):
    """In the source, `«old»new»` marks what the fix changes."""
    first, *changes = module(source).split("«")
    parts = [change.split("»") for change in changes]
    before = first + "".join(old + rest for old, _, rest in parts)
    assert fixed(before, title, **settings) == first + "".join(new + rest for _, new, rest in parts)


def renamed(source, name):
    opened, place = with_cursor(source)
    text, ranges = rename(place, name)
    for where in sorted(ranges, reverse=True):
        opened.edit(where, text)
    opened.refresh()
    return opened
