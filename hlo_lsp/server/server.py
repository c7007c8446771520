"""The server: its open documents, its settings and its life cycle."""

import asyncio
import logging
import os
import sys
import threading
from collections.abc import Mapping
from typing import NoReturn, cast

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from hlo_lsp import __version__
from hlo_lsp.declarations import declare_all
from hlo_lsp.document import collector
from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings, read_settings
from hlo_lsp.server import handlers
from hlo_lsp.server.protocol import Protocol
from hlo_lsp.server.requests import INSTALLERS
from hlo_lsp.server.session import Session
from hlo_lsp.server.transport import Output, frames
from hlo_lsp.text.positions import Encoding

SECTION = "hlo"
_EDITOR_CHECK_SECONDS = 2
_SAMPLE = """HloModule m, is_scheduled=true, allow_spmd_sharding_propagation_to_output={true,true}
FileNames
ENTRY e {
  a = f32[2,2]{1,0:T(8,128)S(1)} parameter(0), sharding={devices=[2,2]<=[2,2]T(1,0)}, frontend_attributes={k="v"}
  b = f32[] slice(a), slice={[0:1], [0:1]},
  c = f32[] all-reduce(b), replica_groups=[1,2]<=[2], kind=k, padding=0_0, pairs={{0,1},{1,0}}, window={size=1}
}
"""

log = logging.getLogger(__name__)


class HloServer(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("hlo-lsp", __version__, protocol_cls=Protocol)
        self.sessions: dict[str, Session] = {}
        self.settings = Settings()
        self.initial_options: object = None
        self.feature(types.INITIALIZE)(_initialize)
        self.feature(types.INITIALIZED)(_initialized)
        self.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(_configuration_changed)
        declare_all(handlers)
        for install in INSTALLERS:
            install(self)

    @property
    def encoding(self) -> Encoding:
        chosen = self.workspace.position_encoding
        return cast(Encoding, getattr(chosen, "value", chosen) or "utf-16")

    def open(self, item: types.TextDocumentItem) -> None:
        self.close(item.uri)
        self.sessions[item.uri] = Session(self, item)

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
            if _appearance(before) != _appearance(settings):
                self._redraw()

    def _redraw(self) -> None:
        """An editor asks again for hints and colours after an edit, but after new settings only if told to."""
        workspace = self.client_capabilities.workspace if self.sessions else None
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)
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

    def report_server_error(self, error: Exception, source: object) -> None:
        """A request's error is in its answer, so no popup is needed."""
        log.debug("%s: %r", source, error)


def _appearance(settings: Settings) -> tuple[bool, ...]:
    return settings.embedded, settings.operand_shape_hints, settings.result_shape_hints


def _initialize(ls: HloServer, params: types.InitializeParams) -> None:
    ls.initial_options = params.initialization_options
    ls.configure(None)
    if params.process_id and _is_running(params.process_id):
        _watch_editor(params.process_id)


async def _initialized(ls: HloServer, _: types.InitializedParams) -> None:
    if section := await ls.pull_configuration():
        ls.configure(section)


async def _configuration_changed(ls: HloServer, params: types.DidChangeConfigurationParams) -> None:
    sent = params.settings.get(SECTION) if isinstance(params.settings, Mapping) else None
    ls.configure(await ls.pull_configuration() if sent is None else sent)


def _is_running(process: int) -> bool:
    if os.name != "posix":  # There, signal 0 is no harmless probe; the end of standard input has to do.
        return False
    try:
        os.kill(process, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return True


def _watch_editor(process: int) -> None:
    if not _is_running(process):
        os._exit(1)
    asyncio.get_running_loop().call_later(_EDITOR_CHECK_SECONDS, _watch_editor, process)


async def _listen(server: HloServer) -> None:
    loop, inbox = asyncio.get_running_loop(), asyncio.Queue[bytes | None]()

    def read() -> None:
        try:
            for body in frames(sys.stdin.buffer):
                loop.call_soon_threadsafe(inbox.put_nowait, body)
                del body
        finally:
            loop.call_soon_threadsafe(inbox.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    while (body := await inbox.get()) is not None:
        server.protocol.receive(body)
        del body
        await asyncio.sleep(0)  # Lets a request join its document's queue before the next edit does.


def _warm_up(server: HloServer) -> None:
    """Has the lexers compiled and lsprotocol's converters built now, rather than on the first keystroke."""
    Document(_SAMPLE).diagnostics()
    spot = {"line": 0, "character": 0}
    params = {
        "textDocument": {"uri": "", "languageId": "hlo", "version": 0, "text": ""},
        "contentChanges": [{"text": "", "range": {"start": spot, "end": spot}}],
    }
    for method in (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE):
        server.protocol.structure_message({"jsonrpc": "2.0", "method": method, "params": params})


def serve() -> NoReturn:
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # A message passes through three threads, and each would wait 5 ms for one that is busy with a large file.
    sys.setswitchinterval(0.0005)
    server = HloServer()
    server.protocol.set_writer(Output())
    _warm_up(server)
    collector.settle()
    status = 0
    try:
        asyncio.new_event_loop().run_until_complete(_listen(server))
    except SystemExit as request:
        status = request.code if isinstance(request.code, int) else 1
    except (BrokenPipeError, KeyboardInterrupt):
        status = 1
    os._exit(status)  # Without waiting for work that nobody will see.
