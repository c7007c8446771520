"""Code actions: the quick fixes, and those of every other provider."""

from collections.abc import Iterator

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.errors import NoAnswer
from hlo_lsp.features.fixes.quick_fixes import quick_fixes
from hlo_lsp.server.actions import PROVIDERS, offers
from hlo_lsp.server.commands import Call, command
from hlo_lsp.server.requests import Request, handles

APPLY_EDIT = "hlo.applyEdit"


@handles(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions())
def code_actions(request: Request[types.CodeActionParams]) -> Iterator[types.CodeAction | types.Command]:
    takes_literals = request.client("text_document.code_action.code_action_literal_support")
    for action in _wanted_actions(request):
        if takes_literals:
            yield action
        elif action.command:
            yield action.command
        elif request.client("workspace.apply_edit"):
            yield _as_command(request, action)


def _wanted_actions(request: Request[types.CodeActionParams]) -> Iterator[types.CodeAction]:
    # Kinds form a tree: `refactor` asks for `refactor.extract` too, and the empty kind for all.
    wanted = tuple(f"{getattr(kind, 'value', kind)}.".lstrip(".") for kind in request.params.context.only or [""])
    for kind, provider in PROVIDERS:
        if f"{kind.value}.".startswith(wanted):
            for action in provider(request):
                action.kind = kind
                yield action


def _as_command(request: Request[types.CodeActionParams], action: types.CodeAction) -> types.Command:
    uri, server = request.params.text_document.uri, request.server
    version = server.sessions[uri].version
    checkpoint()  # So the version is that of the text which the edit was made for.
    argument = {"uri": uri, "version": version, "edit": server.protocol.plain(action.edit)}
    return types.Command(title=action.title, command=APPLY_EDIT, arguments=[argument])


@command(APPLY_EDIT)
def apply_edit(call: Call) -> None:
    """For an editor whose code actions can only be commands."""
    if not isinstance(edit := call.argument.get("edit"), dict):
        raise JsonRpcInvalidParams("edit takes a WorkspaceEdit")
    session = call.server.sessions.get(call.uri)
    if not session or session.version != call.argument.get("version"):
        raise NoAnswer("the document has changed since this fix was offered")
    call.server.workspace_apply_edit(
        types.ApplyWorkspaceEditParams(call.server.protocol.typed(edit, types.WorkspaceEdit))
    )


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
