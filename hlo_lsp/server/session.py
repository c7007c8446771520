"""One open document. Its edits and requests run in order, on a thread of its own.

So a request sees exactly the edits sent before it, and a large file holds up no other. Only an analysis is not
waited for: at each checkpoint it lets the requests behind it go first, and it ends if an edit has come.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import TypeVar

from lsprotocol import types

from hlo_lsp.cancellation import Cancelled, Outdated, Token, heeding
from hlo_lsp.codes import INTERNAL_ERROR, Code
from hlo_lsp.document import collector
from hlo_lsp.document.diagnostics import OUT_OF_SYNC, Diagnostic
from hlo_lsp.document.document import Document
from hlo_lsp.inputs.profiles.profile import Profile
from hlo_lsp.module.caching import cached_results
from hlo_lsp.server.connection import Connection
from hlo_lsp.server.convert import Converter, path_of
from hlo_lsp.server.findings import finding_diagnostics
from hlo_lsp.server.progress import reporting
from hlo_lsp.server.protocol import Changes
from hlo_lsp.text.lines import Text
from hlo_lsp.text.positions import Position, Range

T = TypeVar("T")
log = logging.getLogger(__name__)

_LARGE = 500_000
_MOST_HELD = 10
"""A source file may have thousands of modules, but small ones."""
IDLE_SECONDS = 0.3
_SLOW_TO_OPEN = 5_000_000
_NO_THREAD = "the system has no thread left for this document, so it is not checked; close others, then edit it"


class Session:
    def __init__(self, connection: Connection, item: types.TextDocumentItem) -> None:
        self.uri, self.version = item.uri, item.version
        self.until_edit = Token()
        """Work on the text as it was last sent heeds this. The next edit cancels it, and brings a new one."""
        self.profile: Profile | None = None
        """The user has chosen this profile for the document."""
        self.count: Future[None] | None = None
        """This is the latest count of memory and cost that a hover has started."""
        self._until_closed, self._edited_at = Token(), -IDLE_SECONDS
        self._questions: deque[Callable[[], None]] = deque()
        """These are still to be answered: in their turn, or at an analysis's checkpoint."""
        self._latest_search: Future[None] | None = None
        """A search for findings that an edit has ended holds its partial work, which is freed once the user pauses."""
        self._connection, self._language = connection, str(getattr(item.language_id, "value", item.language_id))
        self._document: Document | None = None
        self._trouble: tuple[Code, str] | None = None
        """This says why there is no document."""
        self._is_current = self.is_large = False
        self._publishing, self._queueing = threading.Lock(), threading.Lock()
        self._worker = ThreadPoolExecutor(max_workers=1)
        text = Text.of(item.text)
        self._update(item.version, lambda: self._load(text))

    @property
    def is_being_edited(self) -> bool:
        return time.monotonic() - self._edited_at < IDLE_SECONDS

    @property
    def is_counting(self) -> bool:
        return self.count is not None and not self.count.done()

    @property
    def lines(self) -> int:
        return len(document.lines) if (document := self._document) else 0

    def change(self, version: object, changes: Changes | None) -> None:
        """`changes` is None where they were unreadable."""
        self._edited_at = time.monotonic()
        self._update(version, lambda: self._apply(changes))

    def reconfigure(self) -> None:
        self._update(self.version, lambda: None)

    def close(self) -> None:
        with self._publishing:
            self._until_closed.cancel()
            self.until_edit.cancel(Outdated)
            self._send(None, [])
        with suppress(RuntimeError):  # It never had a thread, and so holds nothing.
            self._worker.submit(self._release)
        self._worker.shutdown(wait=False)

    def ask(self, question: Callable[[Document, Converter], T], tokens: Sequence[Token]) -> Future[T | None]:
        """Queues a question that is soon answered."""
        future: Future[T | None] = Future()

        def answer() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._answer(question, tokens))
                except (Exception, Cancelled) as error:
                    future.set_exception(error)

        def in_turn() -> None:
            if self._questions and self._questions[0] is answer:
                self._questions.popleft()()

        with self._queueing:
            self._questions.append(answer)
            self._worker.submit(in_turn)
        return future

    def analyse(self, question: Callable[[Document, Converter], T], *tokens: Token) -> Future[T | None]:
        """Queues a question that may take long. An edit ends it with `Outdated`."""
        until_edit = self.until_edit

        def answer_waiting_questions() -> None:
            # Counted first, so that none of them can have come after an edit that the test misses.
            waiting = len(self._questions)
            for _ in range(0 if until_edit.reason else waiting):
                self._questions.popleft()()

        def answer() -> T | None:
            with collector.paused(self.is_large):
                return self._answer(question, [*tokens, until_edit, Token(answer_waiting_questions)])

        return self._worker.submit(answer)

    def add_findings(self, until_edit: Token) -> None:
        """Publishes the diagnostics again with the findings, unless the text has changed since `until_edit` was its."""
        version = self.version

        def publish(document: Document, convert: Converter) -> None:
            try:
                found = list(finding_diagnostics(document, convert, self._connection.files_near(document.path)))
            except Exception:
                log.exception("could not look for waste in %s", self.uri)
            else:
                if found and not until_edit.reason:
                    self._publish(version, found)

        if not until_edit.reason and self._connection.settings.findings:
            with suppress(RuntimeError):  # It has no thread, and has said so.
                self._latest_search = self.analyse(publish)

    def _answer(self, question: Callable[[Document, Converter], T], tokens: Sequence[Token]) -> T | None:
        with heeding():  # A document must never be left half refreshed.
            document = None if self._until_closed.reason else self._current()
        with heeding(*tokens):
            return question(document, self._converter(document.lines)) if document else None

    def _update(self, version: object, step: Callable[[], None]) -> None:
        self.version = version if isinstance(version, int) else self.version
        self.until_edit.cancel(Outdated)
        until_edit = Token()
        try:
            self._worker.submit(self._run_update, self.version, until_edit, step)
        except RuntimeError:  # The step stays in the queue, for the thread that a later one may get.
            self._send(self.version, [self._notice(INTERNAL_ERROR, _NO_THREAD)])
        self.until_edit = until_edit  # Only now, so that whoever takes it comes after the edit.

    def _run_update(self, version: int, until_edit: Token, step: Callable[[], None]) -> None:
        # Freeing the analyses takes longer than a keystroke, so they are held until its diagnostics are out.
        regions = self._document.regions[:_MOST_HELD] if self._document else []
        _held = [cached_results(region.module) for region in regions]
        try:
            with suppress(Cancelled), heeding(self._until_closed):
                step()
                self._is_current = False
                if not until_edit.reason:  # Of a burst of edits, only the last is verified.
                    self._publish(version)
        except Exception as error:
            log.exception("could not update %s", self.uri)
            self._lose(INTERNAL_ERROR, f"hlo-lsp failed on this document; close and reopen it: {error!r}")
            self._publish(version)

    def _load(self, text: Text) -> None:
        path = path_of(self.uri) or self.uri
        self.is_large |= text.size > _LARGE
        shown = reporting(self._connection, "Checking HLO") if text.size > _SLOW_TO_OPEN else nullcontext()
        with collector.paused(self.is_large), shown as progress:
            self._document = Document(text, path, self._connection.settings, progress, self._language)

    def _apply(self, changes: Changes | None) -> None:
        if changes is None:
            self._lose(OUT_OF_SYNC, "the editor sent an edit that cannot be read; close and reopen the document")
        for change in changes or ():
            where, document = getattr(change, "range", None), self._document
            if document is None:
                if where is None:
                    self._load(Text.of(change.text))
            elif where and (where.start.line > len(document.lines) or where.end < where.start):
                self._lose(
                    OUT_OF_SYNC, "the editor sent an edit that does not fit the text; close and reopen the document"
                )
            else:
                document.edit(where and self._converter(document.lines).from_range(where), change.text)

    def _lose(self, code: Code, message: str) -> None:
        """No answer is better than one about other text. A change that brings the whole text starts afresh."""
        self._document, self._trouble = None, (code, message)

    def _current(self) -> Document | None:
        if self._document and not self._is_current:
            self._document.refresh(self._connection.settings)
            self._is_current = True
        return self._document

    def _publish(self, version: int, findings: Sequence[object] = ()) -> None:
        if document := self._current():
            converted: list[object] = list(map(self._converter(document.lines).diagnostic, document.diagnostics()))
        else:
            converted = [self._notice(*self._trouble or (OUT_OF_SYNC, ""))]
        with self._publishing:
            if not self._until_closed.reason:
                self._send(version, [*converted, *findings])

    def _notice(self, code: Code, message: str) -> object:
        start = Position(0, 0)
        return self._converter([""]).diagnostic(Diagnostic(Range(start, start), code.severity, code.name, message))

    def _send(self, version: int | None, diagnostics: Sequence[object]) -> None:
        params = {"uri": self.uri, "diagnostics": diagnostics} | ({} if version is None else {"version": version})
        self._connection.protocol.send({"method": types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, "params": params})

    def _converter(self, lines: list[str]) -> Converter:
        return Converter(self.uri, lines, self._connection.encoding)

    def _release(self) -> None:
        self._document = self.profile = self.count = self._latest_search = None
        if self.is_large:
            collector.reclaim()
