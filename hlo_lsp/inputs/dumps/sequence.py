"""The dumps of one module: the order in which XLA wrote them, and the pass that each belongs to."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.files import size_of
from hlo_lsp.text.dump_names import AFTER_PARTITIONING, BEFORE_AUTOTUNING, PIPELINE_START, DumpName

_UP_TO_PARTITIONING = {
    "pre-spmd-partitioner",
    "annotate-host-compute",
    "spmd-partitioner",
    "spmd-cleanup",
    "sharding-removal",
    "host-compute",
}
_FROM_AUTOTUNING = {
    "autotuner",
    "propagate-call-metadata",
    "pre-scheduling-passes",
    "scheduled-gpu-module",
    "post-scheduling-passes",
}
_OUTER_PASSES = {"spmd-cleanup": "spmd-partitioning"}
"""These pipelines' outer passes serve for dumps that end, or were filtered, before the outer pass shows."""


class Dump(NamedTuple):
    path: Path
    name: DumpName


def as_written(dumps: Iterable[Dump]) -> list[Dump]:
    ordered = sorted(dumps, key=lambda dump: (dump.name.order, dump.path))
    steps = [dump for dump in ordered if dump.name.step is not None]
    outer_passes = dict(_outer_passes(steps))
    last_partitioning = max((s.name.order for s in steps if s.name.pipeline in _UP_TO_PARTITIONING), default=None)
    first_autotuning = min((s.name.order for s in steps if s.name.pipeline in _FROM_AUTOTUNING), default=None)

    def place(dump: Dump) -> tuple[tuple[int, int, str], int]:
        if dump.name.suffix == AFTER_PARTITIONING and last_partitioning:
            return last_partitioning, 1
        if dump.name.suffix == BEFORE_AUTOTUNING and first_autotuning:
            return first_autotuning, -1
        return dump.name.order, 0

    return [
        Dump(path, name._replace(outer_pass=outer_passes.get(path) or _OUTER_PASSES.get(name.pipeline, "")))
        for path, name in sorted(ordered, key=place)
    ]


def _outer_passes(steps: list[Dump]) -> Iterator[tuple[Path, str]]:
    """Yields each nested dump with the pass that it belongs to.

    What is dumped between two dumps of one run of a pipeline is nested in it.
    XLA skips the dump after a pass that changed nothing, so the later dump need not be that of the outer pass. It is
    if the earlier one announces that pass, or if the pipeline that ran last before it changed the module.
    """
    pipelines = {dump.name.pipeline for dump in steps}
    latest: dict[str, int] = {}
    unclaimed: list[int] = []
    for place, (_, name) in enumerate(steps):
        if not name.pipeline:
            continue
        if name.last_pass != PIPELINE_START and (opening := latest.get(name.pipeline)) is not None:
            nested = []
            while unclaimed and unclaimed[-1] > opening:
                nested.append(unclaimed.pop())
            # A pipeline that is itself listed as a pass does no work but that of its own passes.
            if nested and name.last_pass not in pipelines:
                if steps[opening].name.next_pass != name.last_pass:
                    nested = _last_run_if_changing(steps, nested)
                yield from ((steps[inner].path, name.last_pass) for inner in nested)
        latest[name.pipeline] = place
        unclaimed.append(place)


def _last_run_if_changing(steps: list[Dump], latest_first: list[int]) -> list[int]:
    start = next((place for place in latest_first if steps[place].name.last_pass == PIPELINE_START), latest_first[-1])
    run = [place for place in latest_first if place >= start]
    return run if len(run) > 1 or size_of(steps[start].path) != size_of(steps[start - 1].path) else []
