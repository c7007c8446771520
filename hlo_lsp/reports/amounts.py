"""Amounts of work and memory in words. What is unknown never reads as nothing."""

from collections.abc import Sequence

from hlo_lsp.analysis.cost.collectives import Collective
from hlo_lsp.analysis.cost.work import Work
from hlo_lsp.analysis.memory.usage import Memory
from hlo_lsp.text.wording import byte_size, count

_PREFIXES = ("", "k", "M", "G", "T", "P", "E")


def rounded(number: int) -> str:
    """Returns a figure such as `512`, `1.5k` or `38.7G`."""
    nearest = float(f"{number:.3g}")
    power = min((len(f"{nearest:.0f}") - 1) // 3, len(_PREFIXES) - 1)
    return f"{nearest / 1000**power:g}{_PREFIXES[power]}"


def memory_phrase(size: int | None, *, is_estimate: bool, is_complete: bool) -> str:
    if size is None:
        return "unknown"
    if is_estimate:
        return f"{byte_size(size)} (an estimate{'' if is_complete else ' of a part'})"
    return byte_size(size) if is_complete else f"at least {byte_size(size)}"


def peak_phrase(memory: Memory) -> str:
    peak = memory.peak.bytes if memory.peak else None
    return memory_phrase(peak, is_estimate=not memory.is_scheduled, is_complete=not memory.gaps)


def flops_figure(work: Work) -> str:
    return _figure(work.flops, rounded(work.flops), work.lacks_flops)


def bytes_figure(work: Work) -> str:
    return _figure(work.bytes_accessed, byte_size(work.bytes_accessed), work.lacks_bytes)


def flops_phrase(work: Work) -> str:
    return _phrase(work.flops, rounded(work.flops), work.lacks_flops, "FLOP" if work.flops == 1 else "FLOPs")


def work_phrase(work: Work, *, with_bytes: bool = True) -> str:
    """Returns words such as `1.5G FLOPs, 2M transcendentals, 3 GiB accessed`."""
    parts = [flops_phrase(work)]
    if number := work.transcendentals:
        parts.append(f"{rounded(number)} {'transcendental' if number == 1 else 'transcendentals'}")
    if not with_bytes:
        return ", ".join(parts)
    accessed = _phrase(work.bytes_accessed, byte_size(work.bytes_accessed), work.lacks_bytes, "accessed")
    return ", ".join([*parts, accessed if work.bytes_accessed or not work.lacks_bytes else "unknown bytes accessed"])


def collectives_phrase(number: int, size: int, *, is_complete: bool) -> str:
    if not number:
        return "no collectives"
    return f"{count(number, 'collective')} of {_phrase(size, byte_size(size), not is_complete, 'in all')}"


def exchange_phrase(collectives: Sequence[Collective]) -> str:
    size, is_complete = sum(each.total_bytes for each in collectives), all(each.is_counted for each in collectives)
    return collectives_phrase(len(collectives), size, is_complete=is_complete)


def _figure(number: int, written: str, is_partial: bool) -> str:
    if not is_partial:
        return written
    return f"{written}+" if number else "?"


def _phrase(number: int, written: str, is_partial: bool, noun: str) -> str:
    if not is_partial:
        return f"{written} {noun}"
    return f"at least {written} {noun}" if number else f"unknown {noun}"
