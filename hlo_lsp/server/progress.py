"""Shows the editor how far long work has come."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lsprotocol import types
from pygls.lsp.server import LanguageServer


class Cancelled(Exception):
    """The user stopped the work."""


@contextmanager
def reporting(
    server: LanguageServer, title: str, *, is_wanted: bool = True, is_cancellable: bool = False
) -> Iterator[Callable[[float], None]]:
    """Gives a function to call, from a worker thread, with the fraction done. It may raise `Cancelled`."""
    window, progress = server.client_capabilities.window, server.work_done_progress
    if not (is_wanted and window and window.work_done_progress):
        yield lambda _: None
        return
    token, shown = str(uuid.uuid4()), -1
    created = progress.create(token)

    def report(done: float) -> None:
        nonlocal shown
        if not created.done() or created.cancelled() or created.exception():
            return
        percentage = int(done * 100)
        if shown < 0:
            progress.begin(token, types.WorkDoneProgressBegin(title, cancellable=is_cancellable, percentage=percentage))
        elif percentage > shown:
            progress.report(token, types.WorkDoneProgressReport(percentage=percentage))
        shown = max(shown, percentage)
        if is_cancellable and progress.tokens[token].cancelled():
            raise Cancelled

    try:
        yield report
    finally:
        if shown >= 0:
            progress.end(token, types.WorkDoneProgressEnd())
        created.add_done_callback(lambda _: progress.tokens.pop(token, None))
