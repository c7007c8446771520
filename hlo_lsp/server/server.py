"""The server: its open documents and their settings."""

import asyncio
from collections.abc import Mapping

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from hlo_lsp.document.settings import Settings, read_settings
from hlo_lsp.server.connection import Connection
from hlo_lsp.server.protocol import Changes
from hlo_lsp.server.session import IDLE_SECONDS, Session
from hlo_lsp.server.snapshots import LastSnapshot

SECTION = "hlo"


class HloServer(Connection):
    def __init__(self) -> None:
        super().__init__()
        self.sessions: dict[str, Session] = {}
        self.last_snapshot = LastSnapshot()
        self.initial_options: object = None
        self.protocol.documents = self

    def open(self, item: types.TextDocumentItem) -> None:
        self.close(item.uri)
        self.sessions[item.uri] = session = Session(self, item)
        _add_findings_when_idle(session)

    def change(self, uri: str, version: object, changes: Changes | None) -> None:
        if session := self.sessions.get(uri):
            session.change(version, changes)
            _add_findings_when_idle(session)

    def close(self, uri: str) -> None:
        if session := self.sessions.pop(uri, None):
            session.close()

    def configure(self, section: object) -> None:
        """The client's configuration overrides the initialization options, key by key."""
        given = self.initial_options if section is None else section
        if isinstance(section, Mapping) and isinstance(self.initial_options, Mapping):
            given = {**self.initial_options, **{key: value for key, value in section.items() if value is not None}}
        settings, complaints = read_settings(given)
        for complaint in complaints:
            self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"hlo-lsp: {complaint}"))
        if settings != self.settings:
            before, self.settings = self.settings, settings
            for session in self.sessions.values():
                session.reconfigure()
                _add_findings_when_idle(session)
            if _appearance(before) != _appearance(settings):
                self._redraw()

    def _redraw(self) -> None:
        """An editor asks again for hints, lenses and colours after an edit, but after new settings only if told to."""
        workspace = self.client_capabilities.workspace if self.sessions else None
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)
        if workspace and workspace.semantic_tokens and workspace.semantic_tokens.refresh_support:
            self.workspace_semantic_tokens_refresh(None)

    async def pull_configuration(self) -> object:
        workspace = self.client_capabilities.workspace
        if not (workspace and workspace.configuration):
            return None
        request = types.ConfigurationParams([types.ConfigurationItem(section=SECTION)])
        try:
            return next(iter(await self.workspace_configuration_async(request) or ()), None)
        except JsonRpcException:
            return None


def _add_findings_when_idle(session: Session) -> None:
    asyncio.get_running_loop().call_later(IDLE_SECONDS, session.add_findings, session.until_edit)


def _appearance(settings: Settings) -> tuple[bool, ...]:
    return settings.embedded, settings.operand_shape_hints, settings.result_shape_hints, settings.code_lenses
