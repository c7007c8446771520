"""How a provider of code actions is declared. Each lives in a file of `handlers/`."""

from collections.abc import Callable, Iterable

from lsprotocol import types

from hlo_lsp.server.requests import Request

Provider = Callable[[Request[types.CodeActionParams]], Iterable[types.CodeAction]]

PROVIDERS: list[tuple[types.CodeActionKind, Provider]] = []


def offers(kind: types.CodeActionKind) -> Callable[[Provider], Provider]:
    """Declares a provider. It is asked only if the client wants this kind, which its actions are then given."""

    def declare(provider: Provider) -> Provider:
        PROVIDERS.append((kind, provider))
        return provider

    return declare
