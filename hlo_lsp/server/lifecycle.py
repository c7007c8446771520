"""Starts the server with all its handlers, listens, and ends with the editor."""

import asyncio
import logging
import os
import sys
import threading
from collections.abc import Mapping
from typing import NoReturn

from lsprotocol import types

from hlo_lsp.declarations import declare_all
from hlo_lsp.document import collector
from hlo_lsp.server import handlers
from hlo_lsp.server.requests import INSTALLERS
from hlo_lsp.server.server import SECTION, HloServer
from hlo_lsp.server.transport import Output, frames

_EDITOR_CHECK_SECONDS = 2


def _new_server() -> HloServer:
    server = HloServer()
    server.feature(types.INITIALIZE)(_initialize)
    server.feature(types.INITIALIZED)(_initialized)
    server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(_configuration_changed)
    declare_all(handlers)
    for install in INSTALLERS:
        install(server)
    return server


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
            for body in frames(sys.stdin.buffer) if sys.stdin else ():
                loop.call_soon_threadsafe(inbox.put_nowait, body)
                del body
        finally:
            loop.call_soon_threadsafe(inbox.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    while (body := await inbox.get()) is not None:
        server.protocol.receive(body)
        del body
        await asyncio.sleep(0)  # Lets a request join its document's queue before the next edit does.


def serve() -> NoReturn:
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # A message passes through three threads, and each would wait 5 ms for one that is busy with a large file.
    sys.setswitchinterval(0.0005)
    with collector.paused():
        server = _new_server()
    server.protocol.set_writer(Output())
    status = 0
    try:
        asyncio.new_event_loop().run_until_complete(_listen(server))
    except SystemExit as request:
        status = request.code if isinstance(request.code, int) else 1
    except KeyboardInterrupt:
        status = 130
    os._exit(status)  # Without waiting for work that nobody will see.
