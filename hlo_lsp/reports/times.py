"""Times and rates in words."""

from hlo_lsp.profiles.profile import Limits
from hlo_lsp.profiles.rates import Spent
from hlo_lsp.reports.amounts import rounded
from hlo_lsp.text.wording import byte_size

_UNITS = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))


def duration(seconds: float) -> str:
    """`1.23 ms`."""
    nearest = float(f"{seconds:.3g}")
    size, unit = next((each for each in _UNITS if nearest >= each[0]), _UNITS[-1])
    return f"{nearest / size:,g} {unit}" if nearest else "0 s"


def share_of_limit(rate: float | None, limit: float | None) -> float | None:
    return rate / limit if rate is not None and limit else None


def rate_figures(spent: Spent, limits: Limits) -> tuple[str, str]:
    """FLOPs and bytes per second, each with its share of the limit: `1.2T (13%)`."""
    flops, moved, work = spent.flops_per_second, spent.bytes_per_second, spent.work
    return (
        _figure(flops, rounded(round(flops or 0)), work.lacks_flops, limits.flops_per_second),
        _figure(moved, byte_size(round(moved or 0)), work.lacks_bytes, limits.bytes_per_second),
    )


def rates_phrase(spent: Spent, limits: Limits) -> str:
    """`1.2T FLOPs/s (13% of the limit) and 3 GiB/s`. It is empty where nothing is known."""
    flops, moved, work = spent.flops_per_second, spent.bytes_per_second, spent.work
    rates = [
        (flops, f"{rounded(round(flops or 0))} FLOPs/s", work.lacks_flops, limits.flops_per_second),
        (moved, f"{byte_size(round(moved or 0))}/s", work.lacks_bytes, limits.bytes_per_second),
    ]
    return " and ".join(
        f"{'at least ' if is_partial else ''}{written}{f' ({rate / limit:.1%} of the limit)' if limit else ''}"
        for rate, written, is_partial, limit in rates
        if rate
    )


def _figure(rate: float | None, written: str, is_partial: bool, limit: float | None) -> str:
    if not rate:
        return "?" if rate is None else "-"
    return f"{written}{'+' if is_partial else ''}{f' ({rate / limit:.1%})' if limit else ''}"
