"""`hlo.extract`, and its code action."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.analysis.extraction.extract import UNFAITHFUL, Extraction, extract
from hlo_lsp.document.document import Document
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.flow import outermost
from hlo_lsp.module.graph import Instruction
from hlo_lsp.server.actions import offers
from hlo_lsp.server.commands import Call, command, command_action
from hlo_lsp.server.convert import Converter
from hlo_lsp.server.requests import Request
from hlo_lsp.syntax.statements import Anonymous

EXTRACT = "hlo.extract"


@command(EXTRACT)
def extract_instruction(call: Call) -> object:
    position, depth = call.position, call.argument.get("depth", 0)
    if type(depth) is not int or depth < 0:
        raise JsonRpcInvalidParams("depth takes a number from 0 up")

    def answer(document: Document, convert: Converter) -> tuple[str, Extraction]:
        place = document.place(convert.from_position(position))
        if not (place and isinstance(place.node, Instruction)):
            raise NoAnswer("there is no instruction on this line")
        name = outermost(place.node).name
        return "instruction" if isinstance(name, Anonymous) else name, extract(place.region, place.node, depth)

    name, extraction = call.ask("Extracting an instruction", answer)
    if not extraction.is_faithful:
        call.server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"hlo-lsp: {UNFAITHFUL}"))
    if call.shows:
        call.show(_saved(name, extraction.text).as_uri())
    return {"name": name, "text": extraction.text}


def _saved(name: str, text: str) -> Path:
    """Editors can only be told to show a file."""
    try:
        path = Path(tempfile.mkdtemp(prefix="hlo-lsp-")) / f"{name[:100]}.hlo"
        path.write_text(text, "utf-8", "replace")
    except OSError as error:
        raise NoAnswer(f"cannot save the module: {error}") from error
    return path


@offers(types.CodeActionKind.RefactorExtract)
def extract_action(request: Request[types.CodeActionParams]) -> Iterator[types.CodeAction]:
    if (place := request.place(request.params.range.start)) and isinstance(place.node, Instruction):
        yield command_action(request, f"Extract {outermost(place.node)} as a module", EXTRACT)
