"""What follows from the warnings that XLA logs while it compiles."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from hlo_lsp.analysis.memory.oom_buffers import ReportedBuffer, quoted_at
from hlo_lsp.analysis.memory.oom_totals import amount_after
from hlo_lsp.analysis.sources import Frame, stack
from hlo_lsp.dumps.outcome import Outcome
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.ir.shapes import Shape, array
from hlo_lsp.ir.shardings import NamedSharding, TiledSharding
from hlo_lsp.ir.sizes import unpadded_bytes
from hlo_lsp.ir.tilings import Leaf, tiling_of
from hlo_lsp.questions.out_of_memory import listed_buffer
from hlo_lsp.reports.findings import Finding
from hlo_lsp.reports.report import Place
from hlo_lsp.syntax.parser import read_piece
from hlo_lsp.text.patterns import regex
from hlo_lsp.text.wording import byte_size
from hlo_lsp.waste.declaration import Waste
from hlo_lsp.waste.kinds.large_constant import LARGE_CONSTANT
from hlo_lsp.waste.kinds.resharding import RESHARDING
from hlo_lsp.waste.wording import sharding_in_words

_FOLDING = "Constant folding an instruction is taking"
_FOLDED = regex(r"(?<!\S)(?=%?[\w.\-]+ (?:= |\(displaying))")
_LINES_TO_THE_FOLDED = 4
_WORTH_A_FINDING = 1 << 20
"""Beside the dumps, which can tell what matters more."""
_REMATERIALIZATION = regex(
    r"(?>.*?Involuntary full rematerialization.{0,80}? from sharding )(?>(\{.*?\}) to )(\{.*?\}) "
    r"(?:without|efficiently)(?:.{0,80}?HLO operation:? )?"
)


class _Warning(NamedTuple):
    waste: Waste
    about: ReportedBuffer
    fact: str
    bytes: int = 0


def warning_findings(outcome: Outcome, subject: Subject) -> list[Finding]:
    """Of each kind, the one about the largest array. The subject may have the tables of its frames."""
    lines = outcome.message.split("\n")
    least = _WORTH_A_FINDING if subject.dumps else 0
    kinds = (list(_foldings(lines)), [warning for warning in _rematerializations(lines) if warning.bytes >= least])
    return [_finding(outcome.path, warnings, subject) for warnings in kinds if warnings]


def memory_warnings(message: str) -> Iterator[str]:
    """A GPU's compiler gives these, and goes on."""
    size, limit = (amount_after(rf"{words} \(", message) for words in ("input/output arguments", "the base limit"))
    if size and limit:  # It says this of single kernels too, so these need not be the user's arguments.
        yield (
            f"XLA warns that the program will hardly fit: the inputs and outputs of it, or of one of its kernels, "
            f"take {byte_size(size)}, where {byte_size(limit)} are to be had."
        )
    elif (left := amount_after("only reduced to ", message)) and (before := amount_after("down from ", message)):
        yield (
            f"XLA warns that the program may not fit: by computing values again, it has saved only "
            f"{1 - left / before:.0%}, and {byte_size(left)} remain. If the program then runs, nothing is wrong."
        )


def _finding(path: str, warnings: list[_Warning], subject: Subject) -> Finding:
    waste, about, fact, _ = max(warnings, key=lambda warning: warning.bytes)
    source = listed_buffer(path, about).source
    if source and not source.stack:
        source = replace(source, stack=_frames(about, subject))
    lead = "It is the argument" if about.opcode == "parameter" else "It comes from"
    others = len({(warning.about.name, warning.fact) for warning in warnings}) - 1
    sentences = [fact, source and f"{lead} {source.with_scope}", others and f"XLA warns of {others:,} more"]
    return Finding(
        **vars(Place.of(path, about.range)),
        name=about.name,
        computation=None,
        source=source,
        code=waste.code,
        message=" ".join(f"{sentence}." for sentence in sentences if sentence),
        remedy=waste.remedy,
        share=None,
        cause=None,
    )


def _frames(about: ReportedBuffer, subject: Subject) -> list[Frame]:
    """A newer XLA gives only a number, which holds for the module as it was before optimization."""
    program = about.metadata.get("op_name", "").partition("/")[0].replace("(", "_").removesuffix(")")
    module = subject.before_optimizations
    if not (module and module.name == program):
        return []
    return list(stack(module, int(about.metadata.get("stack_frame_id", 0))))


def _foldings(lines: list[str]) -> Iterator[_Warning]:
    for start in (number for number, line in enumerate(lines) if _FOLDING in line):
        numbers = range(start, min(start + _LINES_TO_THE_FOLDED, len(lines)))
        number, column = next(((n, at.start()) for n in numbers if (at := _FOLDED.search(lines[n]))), (start, None))
        folded, operands = quoted_at(lines, number, column)
        largest = max([*operands, folded], key=lambda each: each.bytes)
        fact = "Compiling is slow because XLA computes"
        if largest.shape and largest.bytes:
            size, shape = byte_size(largest.bytes), largest.shape.text(layouts=False)
            fact += f" {'a constant' if largest is folded else 'with a constant'} of {size} ({shape})"
            fact += ", from others whose size the message does not give" * (not operands and "(%" in lines[number])
        else:
            fact += " with constants, whose size the message does not give"
        yield _Warning(LARGE_CONSTANT, folded, fact, largest.bytes)


def _rematerializations(lines: list[str]) -> Iterator[_Warning]:
    for number, line in enumerate(lines):
        if (found := _REMATERIALIZATION.match(line)) and (old := _sharding(found[1])) and (new := _sharding(found[2])):
            piece, _ = quoted_at(lines, number, found.end() if "HLO operation" in found[0] else None)
            fact = (
                f"An array is {sharding_in_words(old)}; but it is needed {sharding_in_words(new)}. "
                "XLA finds no direct way, so every device gets all of it first"
            )
            whole = piece.shape and _whole(piece.shape, old)
            if whole and (size := unpadded_bytes(whole)):
                held = f", in place of its own {byte_size(piece.bytes)}" * (size > piece.bytes)
                yield _Warning(RESHARDING, piece, f"{fact}: {byte_size(size)} ({whole}){held}", size)
            else:
                yield _Warning(RESHARDING, piece, f"{fact}; the message does not give its size")


def _sharding(text: str) -> Leaf | None:
    pair = read_piece(f"sharding={text}", "attribute")
    return pair[1] if pair and isinstance(pair[1], TiledSharding | NamedSharding) else None


def _whole(piece: Shape, sharding: Leaf) -> Shape | None:
    """The warning quotes the instruction of one device. An uneven split has been padded."""
    tiling = tiling_of(sharding)
    if not (tiling and piece.is_array):
        return None
    splits = tiling.splits or (1,) * piece.rank
    return (
        array(piece.element_type, map(math.prod, zip(piece.dims, splits, strict=True)))
        if len(splits) == piece.rank
        else None
    )
