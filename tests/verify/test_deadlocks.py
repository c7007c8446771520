import pytest

from hlo_lsp.ops.options import Options
from hlo_lsp.verify.targets.deadlocks import no_deadlocks
from tests.support.snippets import document

FORWARD, ONWARD, BACK = "{{0,1}}", "{{1,2}}", "{{1,0}}"
GATHER = "gather = f32[2] all-gather(a), dimensions={0}"
PROLOGUE = "a = f32[2] constant({1, 2})\nt = token[] after-all()"


def transfer(opcode, operands, result, pairs, name):
    attributes = f", frontend_attributes={{_xla_send_recv_source_target_pairs={pairs}}}" if pairs else ""
    start = f"{name} = (f32[2], u32[], token[]) {opcode}({operands}){attributes}"
    return f"{start}\n{name}.done = {result} {opcode}-done({name})"


def send(pairs, name="out"):
    return transfer("send", "a, t", "token[]", pairs, name)


def recv(pairs, name="in"):
    return transfer("recv", "t", "(f32[2], token[])", pairs, name)


def deadlocks(*steps, above="", scheduled="true"):
    body = "\n".join(steps)
    text = f"HloModule m, is_scheduled={scheduled}\n{above}\nENTRY main {{\n{PROLOGUE}\n{body}\n}}"
    module = document(text).regions[0].module
    return [(finding.node.name, finding.message) for finding in no_deadlocks(module, Options())]


def test_closed_rounds_may_have_collectives_between_them():
    assert deadlocks(send(FORWARD), recv(FORWARD), GATHER, recv(BACK, "in2"), send(BACK, "out2")) == []


def test_a_round_may_hold_several_transfers():
    assert deadlocks(send(FORWARD), send(ONWARD, "out2"), recv(ONWARD), recv(FORWARD, "in2")) == []


def test_a_module_without_a_schedule_is_not_checked():
    assert deadlocks(send(FORWARD), scheduled="false") == []


def test_a_round_goes_on_in_called_computations():
    callee = f"f {{\n{PROLOGUE}\n{recv(FORWARD)}\nr = () tuple()\n}}"
    assert deadlocks(send(FORWARD), "c = () call(), to_apply=f", above=callee) == []


@pytest.mark.parametrize(
    ("steps", "culprit", "words"),
    [
        ([send(FORWARD)], "out", "never comes"),
        ([send(FORWARD), recv(BACK)], "out", "never comes"),
        ([recv(FORWARD), GATHER, send(FORWARD)], "gather", "waits for a send"),
        ([send(FORWARD), send(BACK, "out2")], "out2", "cycle"),
        ([send("{{0,1},{0,2}}")], "out", "twice"),
        ([send("")], "out", "frontend attribute"),
    ],
)
def test_faults(steps, culprit, words):
    [(name, message)] = deadlocks(*steps)
    assert name == culprit
    assert words in message
