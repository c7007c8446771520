"""Times and rates, as reports give them."""

from dataclasses import dataclass

from hlo_lsp.profiles.profile import Limits, Platform
from hlo_lsp.profiles.rates import Spent
from hlo_lsp.reports.amounts import rounded
from hlo_lsp.reports.report import Rows, TextOnly
from hlo_lsp.text.wording import byte_size, count

_UNITS = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))


def duration(seconds: float) -> str:
    """`1.23 ms`."""
    nearest = float(f"{seconds:.3g}")
    size, unit = next((each for each in _UNITS if nearest >= each[0]), _UNITS[-1])
    return f"{nearest / size:,g} {unit}" if nearest else "0 s"


@dataclass(frozen=True)
class Rate:
    """What one device reached."""

    per_second: float
    share_of_limit: float | None
    is_complete: bool
    """If not, a part of the work could not be counted, and the rate is higher."""

    @staticmethod
    def of(amount: int, is_partial: bool, seconds: float, limit: float | None) -> "Rate | None":
        if not seconds or (is_partial and not amount):
            return None
        return Rate(amount / seconds, amount / seconds / limit if limit else None, not is_partial)


@dataclass(frozen=True, repr=False)
class Timed:
    """Without a profile, all are None."""

    seconds: float | None
    flops_rate: Rate | None
    bytes_rate: Rate | None
    spent: TextOnly[Spent | None]

    def rate_cells(self) -> list[str]:
        """FLOPs and bytes per second, as in `1.2T (13.0%)`."""
        cells = []
        for rate, written in (self.flops_rate, rounded), (self.bytes_rate, byte_size):
            if rate and rate.per_second:
                part = "" if rate.share_of_limit is None else f" ({rate.share_of_limit:.1%})"
                cells.append(f"{written(round(rate.per_second))}{'' if rate.is_complete else '+'}{part}")
            else:
                cells.append("?" if self.seconds and not rate else "-")
        return cells

    def rates_phrase(self) -> str:
        """`1.2T FLOPs/s (13.0% of the limit) and 3 GiB/s`. It is empty where neither is known."""
        phrases = []
        for rate, written, unit in (self.flops_rate, rounded, " FLOPs/s"), (self.bytes_rate, byte_size, "/s"):
            if rate and rate.per_second:
                part = "" if rate.share_of_limit is None else f" ({rate.share_of_limit:.1%} of the limit)"
                phrases.append(
                    f"{'' if rate.is_complete else 'at least '}{written(round(rate.per_second))}{unit}{part}"
                )
        return " and ".join(phrases)


UNTIMED = Timed(None, None, None, None)


def timed(spent: Spent, limits: Limits) -> Timed:
    seconds, work = spent
    flops = Rate.of(work.flops, work.lacks_flops, seconds, limits.flops_per_second)
    return Timed(
        seconds, flops, Rate.of(work.bytes_accessed, work.lacks_bytes, seconds, limits.bytes_per_second), spent
    )


@dataclass(frozen=True)
class Unmatched:
    """Events of the module's program that name none of its instructions."""

    name: str
    seconds: float


@dataclass(frozen=True)
class ProfileSummary:
    path: str
    platform: Platform
    devices: int
    runs: int | None
    """Of the module, on each device."""
    limits: Limits
    unmatched_seconds: float
    unmatched: Rows[Unmatched]

    def phrase(self, seconds: float) -> str:
        """`960 ms in 3 runs on 8 GPU devices, 40 ms a run`."""
        runs, devices = self.runs, count(self.devices, f"{self.platform} device")
        if not runs:
            return f"{duration(seconds)} on {devices}"
        each = f", {duration(seconds / runs / self.devices)} a run" if runs * self.devices > 1 else ""
        return f"{duration(seconds)} in {count(runs, 'run')} on {devices}{each}"
