import re
from contextlib import suppress

import pytest

import hlo_lsp
from hlo_lsp.analysis.sizes import largest_values
from hlo_lsp.features.hover.dispatch import hover
from hlo_lsp.features.hover.markup import render
from hlo_lsp.features.origin import origins
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import Slot, destinations, sources
from hlo_lsp.ops import registry
from hlo_lsp.ops.traits import ITS_OPERAND
from tests.support.snapshots import VARIED
from tests.support.snippets import document, with_cursor


@pytest.fixture
def hand_on():
    """An opcode that exists only in this declaration."""

    @registry.opcode("hand-on", "operand", forwards=ITS_OPERAND)
    def rule(op):
        """Gives its operand unchanged."""
        return op.operand(0).shape

    yield
    del registry.OPCODES["hand-on"]
    registry.forget_lookups()


def test_one_declaration_tells_origin_sizes_and_hover(hand_on):
    opened, place = with_cursor("a = f32[2] parameter(0)\nb = f32[2] $0hand-on(a)")
    assert opened.diagnostics() == []
    assert [node.name for node in origins(place)] == ["a"]
    assert [value.instruction.name for value in largest_values(opened.regions)] == ["a"]
    assert "Gives its operand unchanged." in render(hover(place).lines, as_markdown=False)


def test_a_domain_has_no_memory_of_its_own():
    opened = document(
        'a = f32[2] parameter(0)\nb = f32[2] domain(a), domain={kind="sharding", entry={replicated}, exit={replicated}}'
    )
    assert [value.instruction.name for value in largest_values(opened.regions)] == ["a"]


def test_with_opcode_finds_each_async_form_once():
    opened = document("""
        a = f32[2] parameter(0)
        now = f32[2] all-to-all(a), dimensions={0}
        later = ((f32[2]), f32[2]) all-to-all-start(a), dimensions={0}
        done = f32[2] all-to-all-done(later)
        gather = (f32[2], f32[2]) all-gather-start(a), dimensions={0}
        gathered = f32[2] all-gather-done(gather)
    """)
    module = opened.regions[0].module
    assert [found.name for found in module.with_opcode("all-to-all")] == ["now", "later"]
    assert [found.name for found in module.with_opcode("all-gather")] == ["gather"]
    assert [found.name for found in module.with_opcode("async-done")] == ["done"]


def test_a_result_is_kept_until_an_edit():
    @cached_until_edit
    def names(module, opcode):
        return [found.name for found in module.with_opcode(opcode)]

    opened = document("a = f32[2] parameter(0)")
    module = opened.regions[0].module
    assert names(module, "parameter") is names(module, "parameter")
    assert names(module, "add") == []
    opened.edit(None, re.sub(r"\ba\b", "b", "\n".join(opened.lines)))
    opened.refresh()
    assert names(module, "parameter") == ["b"]


def test_each_step_back_is_a_step_on():
    module = document(VARIED).regions[0].module
    instructions = [instruction for scope in module.all_computations() for instruction in scope.instructions()]
    slots = [Slot(instruction, index) for instruction in instructions for index, _ in instruction.shape.leaves()]
    back = {(hop.to, slot) for slot in slots for hop in sources(slot)}
    assert back and back == {(slot, hop.to) for slot in slots for hop in destinations(slot)}


TWO_STEPS = "ENTRY e {\n a = f32[2] parameter(0)\n g = f32[4] all-gather(a), dimensions={0}\n d = f32[] dot(g, g), lhs_contracting_dims={0}, rhs_contracting_dims={0}\n}"


def test_no_answer_can_change_the_graph():
    graph = hlo_lsp.parse(TWO_STEPS).graph
    entry, root = graph.entry(), graph.entry().root()
    questions = [
        graph.computations,
        graph.marked_entries,
        graph.lines,
        entry.instructions,
        entry.parameters,
        entry.ends,
    ]
    for question in [*questions, root.operands, root.operand(0).mentions, lambda: graph.with_opcode("dot")]:
        before = list(question())
        with suppress(AttributeError):
            question().pop()
        assert before and list(question()) == before


def test_an_opcode_is_found_in_either_spelling_and_a_wrong_one_warns():
    module = hlo_lsp.parse(TWO_STEPS)
    for asked in (module, module.graph):
        assert [found.name for found in asked.with_opcode("all_gather", "dot_general")] == ["g", "d"]
        with pytest.warns(UserWarning, match="no opcode 'allgather'; did you mean all-gather") as caught:
            assert asked.with_opcode("allgather") == []
        assert caught[0].filename == __file__
