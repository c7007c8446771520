"""Sends and recvs that would wait for each other for ever, in a scheduled module for a GPU.

In the order of the schedule, transfers come in rounds: some sends, then the recvs with the same source-target pairs,
or the other way round. No other collective may run while a round is open.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, NoReturn

from hlo_lsp.codes import Code
from hlo_lsp.module.graph import Computation, Instruction, Module, in_order
from hlo_lsp.ops.catalog import OPCODES
from hlo_lsp.ops.operation import Unknown
from hlo_lsp.ops.options import Options
from hlo_lsp.ops.traits import Runs, Trait
from hlo_lsp.syntax.outline import OPCODE
from hlo_lsp.verify.violations import Violation, definitions

DEADLOCK = Code(
    "collective-deadlock",
    "On GPUs, a send and the recv with the same source-target pairs run together, so a schedule that leaves one "
    "without the other, or puts another collective between them, would hang.",
    "// hlo-lsp: target=gpu\nHloModule m, is_scheduled=true\nENTRY main {\n  t = token[] after-all()\n"
    "  a = (f32[], u32[], token[]) recv(t), frontend_attributes={_xla_send_recv_source_target_pairs={{0,1}}}\n"
    "  b = (f32[], token[]) recv-done(a)\n}",
)

_PAIRS = "_xla_send_recv_source_target_pairs"
_PIPELINED = "_xla_send_recv_pipeline"
_PAIR = r"\{(\d{1,18}),(\d{1,18})\}"
_PAIR_LIST = re.compile(rf"\{{(?:{_PAIR}(?:,{_PAIR})*)?\}}")
_CALLED_FIRST = ("body", "true_computation")


class _Deadlock(Exception):
    def __init__(self, violation: Violation) -> None:
        self.violation = violation


class _Round(NamedTuple):
    opener: str = ""
    """This opcode opened the round. It is empty while no round is open."""
    waiting: tuple[Instruction, ...] = ()


class _Return(NamedTuple):
    """Marks the end of a computation in the walk."""

    computation: Computation
    before: _Round
    is_separate: bool


def no_deadlocks(module: Module, _: Options) -> Iterator[Violation]:
    if not module.is_scheduled:
        return
    transfers = [transfer for transfer in module.with_opcode("send", "recv") if not _is_exempt(transfer)]
    if transfers and (entry := module.entry()):
        others = [other for other in module.with_opcode(*filter(_may_deadlock, OPCODES)) if _is_generic(other)]
        try:
            with suppress(Unknown):
                _check_closed(_walk(entry, _events(transfers + others)))
        except _Deadlock as deadlock:
            yield deadlock.violation


def _is_exempt(transfer: Instruction) -> bool:
    attributes = transfer.attributes
    return bool(attributes.get("is_host_transfer", bool)) or attributes.frontend(_PIPELINED) is not None


def _may_deadlock(opcode: str) -> bool:
    """Tells whether the opcode is a collective that XLA looks at. It passes over those that call a computation."""
    declaration = OPCODES[opcode]
    return Trait.COLLECTIVE in declaration.traits and "to_apply" not in declaration.attributes


def _is_generic(collective: Instruction) -> bool:
    """Tells whether the collective is not a start with an opcode of its own, which XLA also passes over."""
    return collective.declaration.finished_by in ("", "async-done")


def _events(instructions: list[Instruction]) -> dict[Computation, list[Instruction]]:
    """Returns, for each computation, the given instructions that it holds and the calls that lead to the others."""
    events: dict[Computation, list[Instruction]] = {}
    pending = list(instructions)
    while pending:
        instruction = pending.pop()
        if instruction.statement.fault:
            raise Unknown
        if instruction.computation not in events:
            pending += (c for c in instruction.computation.callers() if c.declaration.runs is not Runs.NEVER)
        events.setdefault(instruction.computation, []).append(instruction)
    return {computation: in_order(found) for computation, found in events.items()}


def _walk(entry: Computation, events: dict[Computation, list[Instruction]]) -> _Round:
    """Returns the round at the entry's end.

    A computation is walked only once for each round that it is entered with.
    """
    current = _Round()
    outcomes: dict[tuple[Computation, _Round], _Round] = {}
    pending: list[Instruction | Computation | _Return] = [entry]
    while pending:
        item = pending.pop()
        if isinstance(item, _Return):
            if item.is_separate and item.before.opener:
                _check_closed(current)
            current = outcomes[item.computation, item.before] = item.before if item.is_separate else current
        elif isinstance(item, Computation):
            if (item, current) in outcomes:
                current = outcomes[item, current]
            elif item in events:
                pending += (mark := _Return(item, current, _is_async_group(item)), *reversed(events[item]))
                current = _Round() if mark.is_separate else current
        elif item.statement.callees:
            pending += reversed(_callees(item))
        else:
            current = _after(item, current)
    return current


def _callees(caller: Instruction) -> list[Computation]:
    named = zip(caller.statement.callees, caller.callees(), strict=True)
    return [callee for _, callee in sorted(named, key=lambda pair: pair[0][0] not in _CALLED_FIRST) if callee]


def _is_async_group(computation: Computation) -> bool:
    """Tells whether an async-start runs the computation as a group, whose transfers make rounds of their own."""
    if not any(caller.statement.opcode == "async-start" for caller in computation.callers()):
        return False
    return any(member.opcode != "parameter" and not member.is_root for member in computation.instructions())


def _after(event: Instruction, current: _Round) -> _Round:
    opener, waiting = current
    if event.opcode not in ("send", "recv"):
        if opener:
            _fail(event, f"this {event.statement.opcode} would block while {_waits(waiting[0])}", waiting[0])
        return current
    if clash := _clash(_pairs(event)):
        _fail(event, f"the source-target pairs of this {event.opcode} {clash}")
    if event.opcode == opener:
        for other in waiting:
            if other.opcode == opener and (clash := _clash(_pairs(event) + _pairs(other))):
                _fail(event, f"{_waits(other)}, and together with this {opener} the source-target pairs {clash}", other)
    elif partner := next((other for other in waiting if _are_partners(event, other)), None):
        waiting = tuple(other for other in waiting if other is not partner)
        return _Round(opener if any(other.opcode == opener for other in waiting) else "", waiting)
    return _Round(opener or event.opcode, waiting if event in waiting else (*waiting, event))


def _check_closed(last: _Round) -> None:
    for transfer in last.waiting if last.opener else ():
        if not any(_are_partners(transfer, other) for other in last.waiting):
            _fail(transfer, f"{_waits(transfer)} with the same source-target pairs, which never comes")


def _are_partners(first: Instruction, second: Instruction) -> bool:
    return first.opcode != second.opcode and first.attributes.frontend(_PAIRS) == second.attributes.frontend(_PAIRS)


def _pairs(transfer: Instruction) -> list[tuple[int, int]]:
    text = "".join((transfer.attributes.frontend(_PAIRS) or "").split())
    if not _PAIR_LIST.fullmatch(text):
        _fail(transfer, f"on a GPU, {transfer.opcode} needs a frontend attribute such as {_PAIRS}={{{{0,1}}}}")
    return [(int(source), int(target)) for source, target in re.findall(_PAIR, text)]


def _clash(pairs: list[tuple[int, int]]) -> str | None:
    """Returns why these transfers cannot all run at once, or None if they can."""
    targets = dict(pairs)
    if len(set(targets.values())) < len(pairs):
        return "name a source or a target twice"
    # Take away each path from its head. What is left runs in a circle.
    for device in targets.keys() - targets.values():
        while device in targets:
            device = targets.pop(device)
    return "form a cycle" if targets else None


def _waits(transfer: Instruction) -> str:
    return f"{transfer} waits for a {'recv' if transfer.opcode == 'send' else 'send'}"


def _fail(instruction: Instruction, message: str, *others: Instruction) -> NoReturn:
    whole = instruction.computation.module.entry()
    raise _Deadlock(Violation(DEADLOCK, message, instruction, OPCODE, definitions(*others), whole))
