from collections.abc import Iterator

from lsprotocol import types

from hlo_lsp.features.fixes.offers import quick_fixes
from hlo_lsp.server.actions import offers
from hlo_lsp.server.requests import Request


@offers(types.CodeActionKind.QuickFix)
def fixes(request: Request[types.CodeActionParams]) -> Iterator[types.CodeAction]:
    convert = request.convert
    marks_preferred = request.client("text_document.code_action.is_preferred_support")
    for fix in quick_fixes(request.document, convert.from_range(request.params.range)):
        where = convert.range(fix.diagnostic.range)
        mended = [d for d in request.params.context.diagnostics if (d.range, d.code) == (where, fix.diagnostic.code)]
        edits = [types.TextEdit(convert.range(edit.range), edit.text) for edit in fix.edits]
        yield types.CodeAction(
            fix.title,
            diagnostics=mended or None,
            is_preferred=fix.is_preferred if marks_preferred else None,
            edit=types.WorkspaceEdit(changes={convert.uri: edits}),
        )
