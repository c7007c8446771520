"""The line to the editor, and what has been agreed on it. It knows nothing of open documents."""

import logging
from typing import cast

from pygls.lsp.server import LanguageServer

from hlo_lsp import __version__
from hlo_lsp.document.settings import Settings
from hlo_lsp.server.protocol import Protocol
from hlo_lsp.text.positions import Encoding

log = logging.getLogger(__name__)


class Connection(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("hlo-lsp", __version__, protocol_cls=Protocol)
        self.settings = Settings()

    @property
    def encoding(self) -> Encoding:
        chosen = self.workspace.position_encoding
        return cast(Encoding, getattr(chosen, "value", chosen) or "utf-16")

    def report_server_error(self, error: Exception, source: object) -> None:
        """A request's error is in its answer, so no popup is needed."""
        log.debug("%s: %r", source, error)
