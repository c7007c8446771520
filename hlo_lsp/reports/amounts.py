"""Amounts of work and memory in words. What is unknown never reads as nothing."""

from collections.abc import Sequence

from hlo_lsp.analysis.cost.collectives import Collective
from hlo_lsp.analysis.cost.work import Work
from hlo_lsp.analysis.memory.usage import Memory
from hlo_lsp.text.wording import byte_size, count

_PREFIXES = ("", "k", "M", "G", "T", "P", "E")


def rounded(number: int) -> str:
    """`512`, `1.5k` or `38.7G`."""
    nearest = float(f"{number:.3g}")
    power = min((len(f"{nearest:.0f}") - 1) // 3, len(_PREFIXES) - 1)
    return f"{nearest / 1000**power:g}{_PREFIXES[power]}"


def memory_phrase(memory: Memory) -> str:
    if memory.peak is None:
        return "unknown"
    peak = byte_size(memory.peak.bytes)
    if not memory.is_scheduled:
        return f"{peak} (an estimate{' of a part' if memory.gaps else ''})"
    return f"at least {peak}" if memory.gaps else peak


def flops_figure(work: Work) -> str:
    return _figure(work.flops, rounded(work.flops), work.lacks_flops)


def bytes_figure(work: Work) -> str:
    return _figure(work.bytes_accessed, byte_size(work.bytes_accessed), work.lacks_bytes)


def flops_phrase(work: Work) -> str:
    return _phrase(work.flops, rounded(work.flops), work.lacks_flops, "FLOP" if work.flops == 1 else "FLOPs")


def work_phrase(work: Work, *, with_bytes: bool = True) -> str:
    """`1.5G FLOPs, 2M transcendentals, 3 GiB accessed`."""
    parts = [flops_phrase(work)]
    if number := work.transcendentals:
        parts.append(f"{rounded(number)} {'transcendental' if number == 1 else 'transcendentals'}")
    if not with_bytes:
        return ", ".join(parts)
    accessed = _phrase(work.bytes_accessed, byte_size(work.bytes_accessed), work.lacks_bytes, "accessed")
    return ", ".join([*parts, accessed if work.bytes_accessed or not work.lacks_bytes else "unknown bytes accessed"])


def collectives_phrase(collectives: Sequence[Collective]) -> str:
    if not collectives:
        return "no collectives"
    size = sum(collective.total_bytes for collective in collectives)
    is_partial = not all(collective.is_counted for collective in collectives)
    return f"{count(len(collectives), 'collective')} of {_phrase(size, byte_size(size), is_partial, 'in all')}"


def _figure(number: int, written: str, is_partial: bool) -> str:
    if not is_partial:
        return written
    return f"{written}+" if number else "?"


def _phrase(number: int, written: str, is_partial: bool, noun: str) -> str:
    if not is_partial:
        return f"{written} {noun}"
    return f"at least {written} {noun}" if number else f"unknown {noun}"
