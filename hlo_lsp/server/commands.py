"""How a command is declared, and what it gets. Commands work on files from disk too, so each has its own thread."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from hlo_lsp.cancellation import Outdated, Token, checkpoint, heeding
from hlo_lsp.document import collector
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.choice import choose
from hlo_lsp.inputs.dumps.folder import Reader
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.rows import Progress
from hlo_lsp.server.convert import Converter, path_of, uri_of
from hlo_lsp.server.progress import reporting
from hlo_lsp.server.requests import INSTALLERS, Request, request_token
from hlo_lsp.server.server import HloServer
from hlo_lsp.server.session import Session
from hlo_lsp.text.safety import printable

T = TypeVar("T")


@dataclass
class Call:
    """One run of a command, with its argument `{uri, position?, show?, ...}`."""

    server: HloServer
    argument: dict[str, Any]
    open_files: dict[Path, Session]
    token: Token
    leaves_garbage: bool = False
    """The call has loaded modules from disk, which have to be freed."""

    @property
    def uri(self) -> str:
        return str(self.argument["uri"])

    @property
    def path(self) -> Path:
        return file_at(self.uri)

    @property
    def position(self) -> types.Position:
        match self.argument.get("position"):
            case None:
                return types.Position(0, 0)
            case {"line": int(line), "character": int(character)} if 0 <= line < 2**31 and 0 <= character < 2**31:
                return types.Position(line, character)
        raise JsonRpcInvalidParams("position takes {line, character}, counted from 0")

    @property
    def shows(self) -> bool:
        """Tells whether the server is to present the result. If not, `announce` and `show` do nothing."""
        return self.argument.get("show") is True

    def uri_of(self, path: Path) -> str:
        return self.open_files[path].uri if path in self.open_files else uri_of(str(path))

    def read(self, path: Path) -> str:
        """Returns the editor's text where the file is open, and else the file's."""
        checkpoint()
        text = self._ask_open(self.open_files.get(path), lambda document, _: "\n".join(document.lines))
        return read_text(path) if text is None else text

    def text_of(self, uri: str) -> str:
        text = self._ask_open(self.server.sessions.get(uri), lambda document, _: "\n".join(document.lines))
        return self.read(file_at(uri)) if text is None else text

    @contextmanager
    def working(self, title: str | None = None) -> Iterator[Progress]:
        """Encloses the loading and analysis of modules. With a title, it shows progress that the user can cancel."""
        self.leaves_garbage = True
        shown = reporting(self.server, title, self.token) if title else nullcontext(lambda _: None)
        with shown as progress, collector.paused():
            yield progress

    @contextmanager
    def reading(self, title: str, files: int) -> Iterator[Reader]:
        """Gives a reader for about this many files, with progress that the user can cancel."""
        done = 0

        def read(path: Path) -> str:
            nonlocal done
            report(min(done / files, 1))
            done += 1
            return self.read(path)

        with self.working(title) as report:
            yield read

    def ask(self, title: str, question: Callable[[Document, Converter], T], uri: str | None = None) -> T:
        """Asks about the open document, or else about the file. An analysis that meets an edit starts again."""
        uri = uri or self.uri
        if (answer := self._ask_open(self.server.sessions.get(uri), question)) is not None:
            return answer

        path = file_at(uri)
        with self.working(title) as progress:
            document = Document(self.read(path), str(path), self.server.settings, progress)
            return question(document, Converter(uri, document.lines, self.server.encoding))

    def ask_subject(self, title: str, question: Callable[[Subject], T]) -> T:
        """Asks about the module of the name `module` or at the position, in an open document, a file or a folder."""
        name, line = self.module_name, self.position.line if self.argument.get("position") else None
        session = self.server.sessions.get(self.uri)
        answer = self._ask_open(session, lambda document, _: question(choose(document, name=name, line=line)))
        if answer is not None:
            return answer
        settings = self.server.settings

        def read() -> Subject:
            with self.working(title) as progress:
                return choose(self.path, settings, name=name, line=line, progress=progress)

        if (snapshot := self.argument.get("snapshot")) is not None:
            with self.server.last_snapshot.using((snapshot, self.uri, name, line, settings), read) as subject:
                return question(subject)
        with self.working(title) as progress:
            return question(choose(self.path, settings, name=name, line=line, progress=progress))

    def other_subject(self, title: str) -> Subject:
        """Returns the module that `other` names. An open document is copied, since each has a thread of its own."""
        if not isinstance(uri := self.argument.get("other"), str):
            raise JsonRpcInvalidParams("other takes the URI of a module")
        with self.working(title) as progress:
            settings = self.server.settings
            given = Document(self.text_of(uri), path_of(uri) or uri, settings) if uri in self.server.sessions else None
            return choose(given or file_at(uri), settings, name=self.module_name, progress=progress)

    @property
    def module_name(self) -> str:
        if not isinstance(name := self.argument.get("module") or "", str):
            raise JsonRpcInvalidParams("module takes a module's name")
        return name

    def _ask_open(self, session: Session | None, question: Callable[[Document, Converter], T]) -> T | None:
        while session:
            try:
                answer = session.analyse(question, self.token)
            except RuntimeError:  # It has been closed meanwhile.
                break
            with suppress(Outdated):
                return answer.result()
        return None

    def number(self, name: str, least: int) -> int | None:
        """Returns a field of the argument, or None where it is left out."""
        given = self.argument.get(name)
        if given is None or (type(given) is int and given >= least):
            return given
        raise JsonRpcInvalidParams(f"{name} takes a number from {least} up")

    def announce(self, message: str) -> None:
        if self.shows:
            self.server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))

    def show(self, uri: str, selection: types.Range | None = None) -> None:
        window = self.server.client_capabilities.window
        if not (window and window.show_document and window.show_document.support):
            self.announce(printable(f"See {path_of(uri)}") + (f":{selection.start.line + 1}" if selection else ""))
        elif self.shows:
            self.server.window_show_document(types.ShowDocumentParams(uri, take_focus=True, selection=selection))


Command = Callable[[Call], object]


def command(name: str) -> Callable[[Command], Command]:
    def declare(handler: Command) -> Command:
        def run(call: Call) -> object:
            try:
                with heeding(call.token):
                    return handler(call)
            except (NoAnswer, UnreadableFile) as error:
                raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None
            finally:
                if call.leaves_garbage:
                    collector.reclaim()

        def install(server: HloServer) -> None:
            async def respond(*arguments: Any) -> object:
                match arguments:
                    case [{"uri": str()} as argument]:
                        open_files = {
                            Path(path): each for uri, each in server.sessions.items() if (path := path_of(uri))
                        }
                        with request_token() as token:
                            return await asyncio.to_thread(run, Call(server, argument, open_files, token))
                raise JsonRpcInvalidParams(f"{name} takes one argument: an object with a uri")

            server.command(name)(respond)

        INSTALLERS.append(install)
        return handler

    return declare


def command_action(request: Request[types.CodeActionParams], title: str, name: str, **more: object) -> types.CodeAction:
    """Runs a command at the cursor, in an editor that knows nothing about it."""
    position = request.server.protocol.plain(request.params.range.start)
    argument = {"uri": request.params.text_document.uri, "position": position, "show": True, **more}
    return types.CodeAction(title, command=types.Command(title=title, command=name, arguments=[argument]))


def file_at(uri: str) -> Path:
    if path := path_of(uri):
        return Path(path)
    raise NoAnswer("this document is not a file on the server's disk")
