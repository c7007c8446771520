"""The line to the editor, and what has been agreed on it. It knows nothing of open documents."""

import logging
from typing import cast

from pygls.lsp.server import LanguageServer

from hlo_lsp import __version__
from hlo_lsp.document.settings import Settings
from hlo_lsp.features.links import SourceFiles
from hlo_lsp.server.convert import path_of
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

    def files_near(self, path: str) -> SourceFiles:
        """Finds the Python files that the document at `path` names."""
        folders = [path_of(uri) for uri in list(self.workspace.folders)] or [self.workspace.root_path]
        return SourceFiles(path, filter(None, folders), self.settings.source_map)

    def report_server_error(self, error: Exception, source: object) -> None:
        """A request's error is in its answer, so no popup is needed."""
        log.debug("%s: %r", source, error)
