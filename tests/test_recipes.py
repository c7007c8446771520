"""The code in `docs/extending.md` works as it is written."""

import re
import runpy

import pytest

import hlo_lsp
from hlo_lsp.frameworks.jax import JAX
from hlo_lsp.frameworks.remedies import Remedy
from tests.support.paths import ROOT


@pytest.fixture
def recipe(tmp_path):
    def names_of(heading):
        section = (ROOT / "docs/extending.md").read_text("utf-8").split(f"## {heading}\n")[1]
        (path := tmp_path / "recipe.py").write_text(re.search(r"(?s)```python\n(.*?)```", section)[1], "utf-8")
        return runpy.run_path(str(path))

    return names_of


def test_a_report(recipe):
    subject = hlo_lsp.load(ROOT / "examples/neighbours.hlo").subject
    report = recipe("Adding a report")["calls_report"](subject, fusions=True)
    assert "%ynn_fusion" in str(report)


def test_a_kind_of_message(recipe):
    kind = recipe("Adding a kind of message")["RENDEZVOUS"]
    facts = kind.facts_in("Expected 8 threads to join the rendezvous, but not all of them arrived")
    assert "its 8 devices" in str(kind.conclude(facts, JAX))


def test_a_framework(recipe):
    haiku = recipe("Adding a framework")["HAIKU"]
    assert haiku.remedy(Remedy.CHECKPOINT_LAYERS, layers="each layer") == "Wrap each layer in hk.remat."
