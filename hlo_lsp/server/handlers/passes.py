"""The commands that move through a dump folder, and the code actions that offer them to any editor."""

from collections.abc import Iterator
from pathlib import PurePath

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.features.passes import ModuleDumps
from hlo_lsp.inputs.dumps.folder import Dump
from hlo_lsp.module.graph import Instruction
from hlo_lsp.server.actions import offers
from hlo_lsp.server.commands import Call, command, command_action
from hlo_lsp.server.convert import Converter
from hlo_lsp.server.requests import Request
from hlo_lsp.syntax.statements import display
from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.positions import Position, Range
from hlo_lsp.text.safety import printable

STEP, HISTORY, FIRST_INVALID = "hlo.passes.step", "hlo.passes.history", "hlo.passes.firstInvalid"


@command(STEP)
def step(call: Call) -> object:
    direction = call.argument.get("direction", 1)
    if type(direction) is not int or abs(direction) != 1:
        raise JsonRpcInvalidParams("direction takes 1 or -1")
    with call.working():
        place = ModuleDumps(call.path).step(call.position.line, direction, call.read)
    if place is None:
        call.announce(f"This is the {'last' if direction > 0 else 'first'} dump of its module.")
        return None
    if not place.note:
        return _visit(call, place.dump, _name_range(place.range))
    call.announce(printable(place.note))
    return {**_visit(call, place.dump, _name_range(place.range)), "note": place.note}


@command(HISTORY)
def history(call: Call) -> object:
    passes, position = ModuleDumps(call.path), Position(call.position.line, call.position.character)
    with call.reading("Following an instruction through the passes", len(passes.dumps)) as read:
        name, events = passes.history(position, read)
    if events:
        _visit(call, events[0].dump, _name_range(events[0].range))
    lines = [f"{event.dump.name.label}: {event.change}" for event in events] or ["No dump defines it."]
    call.announce("\n".join(map(printable, [f"The history of {display(name)}:", *lines])))
    return [{**_place(call, e.dump, _name_range(e.range)), "name": name, "change": e.change} for e in events]


@command(FIRST_INVALID)
def first_invalid(call: Call) -> object:
    passes = ModuleDumps(call.path)
    with call.reading("Looking for the first invalid pass", len(passes.dumps)) as read:
        invalid = passes.first_invalid(call.server.settings, read)
    if invalid is None:
        call.announce("This module is valid in every dump.")
        return None
    error, convert = invalid.errors[0], Converter(call.uri, invalid.document.lines, call.server.encoding)
    call.announce(printable(f"{invalid.dump.name.label}: {error.message}"))
    return {**_visit(call, invalid.dump, convert.range(error.range)), "message": error.message}


def _name_range(where: Range) -> types.Range:
    # Only ASCII comes before a name that is defined, so its columns are the same in every encoding.
    return types.Range(types.Position(*where.start), types.Position(*where.end))


def _place(call: Call, dump: Dump, where: types.Range) -> dict[str, object]:
    return {"uri": call.uri_of(dump.path), "range": call.server.protocol.plain(where), "pass": dump.name.label}


def _visit(call: Call, dump: Dump, where: types.Range) -> dict[str, object]:
    call.show(call.uri_of(dump.path), where)
    return _place(call, dump, where)


@offers(types.CodeActionKind.Source)
def pass_actions(request: Request[types.CodeActionParams]) -> Iterator[types.CodeAction]:
    if not dump_name(PurePath(request.document.path).name):
        return
    yield command_action(request, "Go to the next pass", STEP, direction=1)
    yield command_action(request, "Go to the previous pass", STEP, direction=-1)
    if (place := request.place(request.params.range.start)) and isinstance(place.node, Instruction):
        yield command_action(request, "Show this instruction's history", HISTORY)
    yield command_action(request, "Go to the first invalid pass", FIRST_INVALID)
