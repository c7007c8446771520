"""From a line of Python to its instructions, and from the Python files that a module names to those of this machine."""

import os
from functools import partial
from pathlib import Path

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.analysis.provenance.line_instructions import LineInstruction, instructions_of_line, name_in
from hlo_lsp.analysis.provenance.sources import Frame
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.dumps.folder import HOW_TO_DUMP, modules_in
from hlo_lsp.server.commands import Call, command, file_at
from hlo_lsp.server.connection import Connection
from hlo_lsp.server.convert import Converter, path_of

Json = dict[str, object]

_TITLE = "Looking for the instructions of a line of Python"


@command("hlo.instructionsFrom")
def instructions_from(call: Call) -> list[Json]:
    top = call.number("top", least=1)
    question = partial(_in_document, call.server, file=call.path, line=call.position.line + 1, top=top)
    modules = [module for uri in _searched(call) for module in call.ask(_TITLE, question, uri)]
    return sorted(modules, key=lambda module: not module["instructions"])


def _searched(call: Call) -> list[str]:
    within = call.argument.get("within")
    if within is None:
        return list(call.server.sessions)
    if not isinstance(within, str):
        raise JsonRpcInvalidParams("within takes the URI of a module or of a dump folder")
    if within in call.server.sessions or not os.path.isdir(file_at(within)):
        return [within]
    return list(map(call.uri_of, _last_dumps(call, file_at(within))))


def _last_dumps(call: Call, folder: Path) -> list[Path]:
    """Of each module that may name the file. Most are small ones of JAX's own, which need not be parsed."""
    last = [dumps[-1].path for dumps in modules_in(folder).values()]
    if not last:
        raise NoAnswer(f"{folder} holds none of XLA's dumps; {HOW_TO_DUMP}")
    name = call.path.name if call.path.name.isascii() else ""  # XLA escapes other letters.
    with call.reading(_TITLE, len(last)) as read:
        return [path for path in last if name in read(path)]


def _in_document(
    server: Connection, document: Document, convert: Converter, *, file: Path, line: int, top: int | None
) -> list[Json]:
    modules: list[Json] = []
    files = server.files_near(document.path)
    for region in document.regions:
        if name := name_in(region.module, file, files.find):
            found = instructions_of_line(region.module, name, line)
            instructions = [_instruction(region, convert, each) for each in found[:top]]
            about = {"uri": convert.uri, "module": region.module.name, "file": name}
            modules.append({**about, "total": len(found), "instructions": instructions})
    return modules


def _instruction(region: LiveRegion, convert: Converter, found: LineInstruction) -> Json:
    instruction = found.instruction
    return {
        "name": instruction.name,
        "computation": instruction.computation.name,
        "opcode": instruction.statement.opcode,
        "shape": instruction.shape.text() if instruction.shape else None,
        "range": convert.plain_range(region.range_of(instruction)),
        "isDirect": found.is_direct,
        "fusion": found.fusion.name if found.fusion else None,
    }


@command("hlo.sourceFiles")
def source_files(call: Call) -> list[str | None]:
    names = call.argument.get("files")
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        raise JsonRpcInvalidParams("files takes a list of names, as the module has them")
    files = call.server.files_near(path_of(call.uri) or "")
    return [files.url(Frame(name)) for name in names]
