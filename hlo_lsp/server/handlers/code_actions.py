from collections.abc import Iterator

from lsprotocol import types

from hlo_lsp.server.actions import PROVIDERS
from hlo_lsp.server.requests import Request, handles


@handles(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions())
def code_actions(request: Request[types.CodeActionParams]) -> Iterator[types.CodeAction]:
    # Kinds form a tree: `refactor` asks for `refactor.extract` too, and the empty kind for all.
    wanted = tuple(f"{getattr(kind, 'value', kind)}.".lstrip(".") for kind in request.params.context.only or [""])
    for kind, provider in PROVIDERS:
        if f"{kind.value}.".startswith(wanted):
            for action in provider(request):
                action.kind = kind
                yield action
