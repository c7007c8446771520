import pytest

import hlo_lsp
from hlo_lsp.analysis.provenance.scopes import label_of
from hlo_lsp.frameworks.catalog import framework_in
from hlo_lsp.frameworks.jax_names import pytree_path

F, B, R, NONE = "forward", "backward", "recomputed", "other"


@pytest.mark.parametrize(
    ("op_name", "scope", "phase"),
    [
        ("jit(step)/jvp(LM)/while/body/layers/attn/query/dot_general", "LM/layers/attn/query", F),
        ("jit(step)/transpose(jvp(LM))/head/transpose", "LM/head", B),
        ("jit(step)/jvp(LM)/head/transpose", "LM/head", F),
        ("jit(f)/jvp(stage_1)/dense/vmap()/jit(relu)/max", "stage_1/dense", F),
        ("jit(step)/add", "", NONE),
        ("jit(f)/jvp(jit(log_softmax))/exp", "", F),
        ("jit(f)/jit(main)/softmax/slice[start=(0,) name=a/b]", "softmax", NONE),
        ("jit(f)/transpose(jvp(vmap(eqx.nn.MLP)))/eqx.nn.Linear/dot_general", "eqx.nn.MLP/eqx.nn.Linear", B),
        ("jit(f)/jvp(net/~/linear)/add", "net/~/linear", F),
        ("jit(f)/jvp(model)", "model", F),
        # JAX's own words, and layers that are called like them.
        ("jit(f)/body/cond/branch_1_fun/yes/mul", "body/yes", NONE),
        ("jit(f)/cond/while/cond/lt", "cond", NONE),
        ("jit(f)/evoformer/while/body/closed_call", "evoformer", NONE),
        ("jit(f)/transpose(jvp(manual))/shard_map/ring/ppermute", "manual/ring", B),
        ("jit(f)/attn/...hqk,...khd->...qhd/dot_general", "attn", NONE),
        ("jit(f)/attn/vmap(b i j, b j d -> b i d)/dot_general", "attn", NONE),
        ("jit(f)/attn/ij,jk/dot_general", "attn", NONE),
        ("jit(f)/attn/ji/transpose", "attn", NONE),
        ("jit(f)/s/platform/sin", "s", NONE),
        ("jit(f)/s/call_exported/jit(g)/inner/sin", "s/inner", NONE),
        ("jit(f)/jit(_threefry_fold_in)/generate.<locals>.one/xor", "", NONE),
        ('pair/tokamax:{"x":"f32[1,2]/3"}/mul', "pair/tokamax", NONE),
        # Going backward, a checkpoint and a custom rule name their scopes again.
        ("jit(f)/transpose(jvp(m))/jvp(m)/checkpoint/rematted_computation/encoder/dot_general", "m/encoder", R),
        ("jit(f)/transpose(jvp(m))/a/jvp(m)/a/checkpoint/b/mul", "m/a/b", B),
        ("jit(f)/train/transpose(jvp(m))/a/train/jvp(m)/a/checkpoint/b/mul", "train/m/a/b", B),
        ("jit(f)/transpose(jvp(m))/while/body/a/c/a/c/checkpoint/rematted_computation/b/mul", "m/a/c/b", R),
        ("jit(f)/train/grads/transpose(train)/grads/jvp(m)/rule/mul", "train/grads/m/rule", B),
        ("jit(f)/t/transpose(t)/jvp(m)/vmap(v)/t/jvp(m)/vmap(v)/reduce_sum", "t/m/v", B),
        ("jit(f)/transpose(jvp(a))/a/while/body/b/b/mul", "a/a/b/b", B),
        ("jit(f)/a/transpose(jvp(a))/mul", "a/a", B),
        # One instruction that XLA has made of several.
        ("jit(f)/jvp(m)/attn/(value/dot_general:query/dot_general)", "m/attn", F),
        ("jit(f)/(transpose(jvp(m))/a/reduce_sum:jvp(m)/b/reduce_sum)", "m", NONE),
        ("jit(f)/jvp(m)/jit(silu)/add;broadcast_in_dim", "m", F),
        # TensorFlow and PyTorch.
        ("tower0/fpn/Tensordot/MatMul", "tower0/fpn/Tensordot", NONE),
        ("gradient_tape/model/dense/MatMul", "model/dense", B),
        ("train_loop.1/Linear.2/aten__addmm.1/aten__addmm", "train_loop.1/Linear.2", NONE),
        ("aten__add", "", NONE),
        ("", "", NONE),
        ("a)/(b/jvp(", "a)", NONE),
    ],
)
def test_an_op_name(op_name, scope, phase):
    label = framework_in(f'"{op_name}"').read_op_name(op_name)
    assert ("/".join(label.scope), label.phase) == (scope, phase)


@pytest.mark.parametrize(
    ("op_name", "path"),
    [
        ("opt[0].mu['head']['bias']", "opt/0/mu/head/bias"),
        ("model.layers[1].weight", "model/layers/1/weight"),
        ("params['net/~/linear']['w']", "params/net/~/linear/w"),
        ("state[<flat index 3>]['a.b']", "state/3/a.b"),
        ("x", "x"),
    ],
)
def test_an_arguments_path(op_name, path):
    assert pytree_path(op_name) == tuple(path.split("/"))


NESTED = """HloModule m
inner {
  p = f32[8] parameter(0)
  ROOT relative = f32[8] negate(p), metadata={op_name="act/neg"}
}
once {
  q = f32[8] parameter(0)
  nameless = f32[8] abs(q)
  absolute = f32[8] abs(nameless), metadata={op_name="jit(f)/m/c/jit(g)/abs"}
  ROOT deeper = f32[8] abs(absolute), metadata={op_name="d/abs"}
}
ENTRY e {
  x = f32[8] parameter(0), metadata={op_name="params[\\'w\\']"}
  copied = f32[8] copy(x), metadata={op_name="params[\\'w\\']"}
  a = f32[8] call(copied), to_apply=inner, metadata={op_name="jit(f)/jvp(m)/a/jit(inner)"}
  b = f32[8] call(a), to_apply=inner, metadata={op_name="jit(f)/jvp(m)/b/jit(inner)"}
  ROOT c = f32[8] call(b), to_apply=once, metadata={op_name="jit(f)/transpose(jvp(m))/c/jit(g)"}
}
"""


@pytest.mark.parametrize(
    ("name", "scope", "phase"),
    [
        ("x", "params/w", "argument"),
        ("copied", "params/w", NONE),
        ("deeper", "m/c/d", B),
        ("nameless", "m/c", B),
        ("absolute", "m/c", NONE),
        ("relative", "m", F),
    ],
)
def test_an_instruction_in_its_callers(name, scope, phase):
    [instruction] = filter(None, (each.named(name) for each in hlo_lsp.parse(NESTED).computations()))
    label = label_of(instruction)
    assert ("/".join(label.scope), label.phase) == (scope, phase)


def test_each_caller_of_a_nested_jit_has_its_own_work():
    groups = hlo_lsp.cost(hlo_lsp.parse(NESTED), by="scope").groups
    assert {each.key: each.flops for each in groups} == {
        "m/a/act": 8,
        "m/b/act": 8,
        "m/c": 16,
        "m/c/d": 8,
        "params/w": 0,
    }


@pytest.mark.parametrize(
    ("loop", "inside", "scope", "phase"),
    [
        ("jit(f)/jvp(net)/block_1/while", "jit(f)/jvp(net)/block_0/while/body/mlp/tanh", "net/block_1/mlp", F),
        ("jit(f)/transpose(jvp(b))/while", "jit(f)/jvp(a)/while/body/tanh", "b", B),
        ("jit(f)/o/while/body/b/while", "jit(f)/o/while/body/a/while/body/mlp/tanh", "o/b/mlp", NONE),
        ("jit(f)/o/while/body/b/while", "jit(f)/o/while/body/sunk/tanh", "o/sunk", NONE),
        ("jit(f)/b/while", "jit(f)/sunk/tanh", "sunk", NONE),
    ],
)
def test_a_body_that_xla_copied_from_another_loop_belongs_to_its_own(loop, inside, scope, phase):
    parsed = hlo_lsp.parse(f"""
        HloModule m
        test {{
          x = f32[8] parameter(0)
          ROOT always = pred[] constant(true)
        }}
        body {{
          x = f32[8] parameter(0)
          ROOT y = f32[8] tanh(x), metadata={{op_name="{inside}"}}
        }}
        ENTRY e {{
          x = f32[8] parameter(0)
          ROOT loop = f32[8] while(x), condition=test, body=body, metadata={{op_name="{loop}"}}
        }}""")
    label = label_of(parsed.subject.module.with_opcode("tanh")[0])
    assert ("/".join(label.scope), label.phase) == (scope, phase)
