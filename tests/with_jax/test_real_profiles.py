"""Profiles that this JAX writes on the CPU. Only what holds at any speed is tested."""

import json
import shutil
from gzip import decompress

import jax
import jax.numpy as jnp
import pytest

import hlo_lsp

TRIPS, RUNS = 3, 2


@jax.jit
def step(x, weights):
    def layer(h, w):
        with jax.named_scope("dense"):
            return h @ w, None

    return jax.lax.scan(layer, x, weights)[0]


def arguments(size):
    return jnp.ones((size, size)), jnp.ones((TRIPS, size, size))


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    folder, given = tmp_path_factory.mktemp("profile"), arguments(256)
    step(*given).block_until_ready()
    with jax.profiler.trace(folder):
        for _ in range(RUNS):
            step(*given).block_until_ready()
    return folder


def test_a_profile_brings_its_module_and_each_event_is_counted(profile):
    report = hlo_lsp.cost(profile, by="scope")
    [trace] = profile.rglob("*.trace.json.gz")
    events = [
        each for each in json.loads(decompress(trace.read_bytes()))["traceEvents"] if "hlo_op" in each.get("args", {})
    ]
    assert sum(row.calls for row in report.instructions) == len(events)
    assert (report.module, report.profile.runs, report.profile.unmatched_seconds) == ("jit_step", RUNS, 0)
    assert max(report.instructions, key=lambda row: row.flops).calls == TRIPS * RUNS
    assert next(group.seconds for group in report.groups if group.key == "dense") > 0
    for rows in (report.instructions, report.lines, report.groups):
        assert sum(row.seconds for row in rows) == pytest.approx(report.seconds)


def test_both_files_give_the_same_times_and_fit_only_their_own_shapes(profile, tmp_path):
    same, other = (step.lower(*arguments(size)).compile() for size in (256, 128))
    files = [next(profile.rglob("*.xplane.pb")), shutil.copy(next(profile.rglob("*.trace.json.gz")), tmp_path)]
    from_xplane, from_trace = (hlo_lsp.cost(same, profile=file).seconds for file in files)
    assert from_xplane == pytest.approx(from_trace, rel=0.01)
    with pytest.raises(hlo_lsp.NoAnswer, match="is of another module"):
        hlo_lsp.cost(other, profile=profile)
