"""Programs as people write them, on which remedies are tried. Each gives a jitted function and its arguments."""

from functools import partial
from typing import Any

import equinox as eqx
import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import lax

KEY = jax.random.key(0)
BF16 = jnp.bfloat16
cross_entropy = optax.softmax_cross_entropy_with_integer_labels


def _described(array, make):
    def describe(leaf):
        return array(*leaf.shape, dtype=leaf.dtype) if isinstance(leaf, jax.ShapeDtypeStruct) else leaf

    return jax.tree.map(describe, eqx.filter_eval_shape(make))


def _training(array, advice, init, loss, *batch, optimizer=None, donated=("params", "state")):
    optimizer = optimizer or optax.adam(1e-3)

    def step(params, state, *batch):
        value, gradients = jax.value_and_grad(loss)(params, *batch)
        updates, state = optimizer.update(gradients, state, params)
        return optax.apply_updates(params, updates), state, value

    params, state = _described(array, init), _described(array, lambda: optimizer.init(init()))
    return advice.jit(step, donated=donated), [params, state, *batch]


def _nnx_training(advice, make, loss, *batch, jit=nnx.jit, donated=()):
    def both():
        return (model := make()), nnx.Optimizer(model, optax.adamw(1e-3), wrt=nnx.Param)

    def step(model, optimizer, *batch):
        value, gradients = nnx.value_and_grad(loss)(model, *batch)
        optimizer.update(model, gradients)
        return value

    graph, abstract = nnx.split(pair := nnx.eval_shape(both))

    def pure_step(state, *batch):
        value = step(*(pair := nnx.merge(graph, state)), *batch)
        return nnx.state(pair), value

    if jit is nnx.jit:
        return advice.jit(step, jit, donated), [*pair, *batch]
    return advice.jit(pure_step, jit, donated), [abstract, *batch]


def _equinox_training(array, advice, make, loss, *batch, donated=()):
    optimizer = optax.adam(1e-3)

    def step(model, state, *batch):
        value, gradients = eqx.filter_value_and_grad(loss)(model, *batch)
        updates, state = optimizer.update(gradients, state)
        return eqx.apply_updates(model, updates), state, value

    state = _described(array, lambda: optimizer.init(eqx.filter(make(), eqx.is_array)))
    return advice.jit(step, eqx.filter_jit, donated), [_described(array, make), state, *batch]


def _attention(advice):
    """Returns causal attention over a batch."""

    def attend(q, k, v):
        return jax.nn.dot_product_attention(q, k, v, is_causal=True, implementation=implementation)

    implementation = "cudnn" if advice.step("cudnn") else None
    return advice.rows(attend, whole=attend)


def _cudnn_attention(query, key, value, mask=None, **_):
    return jax.nn.dot_product_attention(query, key, value, mask=mask, implementation="cudnn")


class NnxBlock(nnx.Module):
    def __init__(self, width, heads, dtype, advice, rngs):
        self.first, self.second = (nnx.RMSNorm(width, dtype=dtype, rngs=rngs) for _ in range(2))
        self.qkv = nnx.LinearGeneral(width, (3, heads, width // heads), dtype=dtype, use_bias=False, rngs=rngs)
        self.out = nnx.Linear(width, width, dtype=dtype, use_bias=False, rngs=rngs)
        self.up = nnx.Linear(width, 4 * width, dtype=dtype, use_bias=False, rngs=rngs)
        self.down = nnx.Linear(4 * width, width, dtype=dtype, use_bias=False, rngs=rngs)
        self.advice, self.attend = advice, _attention(advice)

    def __call__(self, x):
        x += self.out(self.attend(*jnp.unstack(self.qkv(self.first(x)), axis=2)).reshape(x.shape))
        return x + self.advice.rows(self.mlp, whole=self.mlp)(self.second(x))

    def mlp(self, x):
        return self.down(nnx.gelu(self.up(x)))


def _nnx_language_model(array, advice, *, layers, width, heads, batch, dtype, vocabulary=128_000, **training):
    class Model(nnx.Module):
        def __init__(self, rngs):
            self.embed = nnx.Embed(vocabulary, width, dtype=dtype, rngs=rngs)
            self.blocks = nnx.List([NnxBlock(width, heads, dtype, advice, rngs) for _ in range(layers)])
            self.head = nnx.Linear(width, vocabulary, dtype=dtype, use_bias=False, rngs=rngs)

        def __call__(self, tokens):
            x = self.embed(tokens)
            for block in self.blocks:
                x = advice.layer(block)(x)
            return x

    def loss(model, tokens, labels):
        def token_loss(hidden, label):
            return cross_entropy(model.head(hidden).astype("float32"), label)

        return advice.rows(token_loss, whole=token_loss)(model(tokens).reshape(-1, width), labels.ravel()).mean()

    tokens = array(advice.batch(batch[0]), batch[1], dtype="int32")
    return _nnx_training(advice, lambda: Model(nnx.Rngs(0)), loss, tokens, tokens, **training)


def nnx_language_model(array, advice):
    return _nnx_language_model(array, advice, layers=6, width=4096, heads=32, batch=(32, 2048), dtype="float32")


def nnx_language_model_under_jax_jit(array, advice):
    sizes = {"layers": 6, "width": 3072, "heads": 24, "batch": (48, 2048)}
    return _nnx_language_model(array, advice, **sizes, dtype=BF16, jit=jax.jit)


def nnx_deep_language_model(array, advice):
    return _nnx_language_model(array, advice, layers=12, width=2048, heads=16, batch=(20, 2048), dtype="float32")


def nnx_long_context(array, advice):
    sizes = {"layers": 2, "width": 1024, "heads": 16, "batch": (16, 4096), "vocabulary": 8192}
    return _nnx_language_model(array, advice, **sizes, dtype=BF16, donated=("model", "optimizer"))


def nnx_scanned(array, advice):
    class Model(nnx.Module):
        def __init__(self, rngs):
            make = nnx.vmap(lambda key: NnxBlock(1024, 8, BF16, advice, nnx.Rngs(key)))
            self.blocks = make(jax.random.split(rngs.params(), 24))

        def __call__(self, x):
            def layer(x, block):
                return block(x)

            return nnx.scan(advice.body(layer), in_axes=(nnx.Carry, 0), out_axes=nnx.Carry)(x, self.blocks)

    def loss(model, x):
        return (model(x).astype("float32") ** 2).mean()

    return _nnx_training(advice, lambda: Model(nnx.Rngs(0)), loss, array(64, 512, 1024, dtype=BF16))


def nnx_convolutions(array, advice):
    class Stage(nnx.Module):
        def __init__(self, before, after, rngs):
            self.first = nnx.Conv(before, after, (3, 3), rngs=rngs)
            self.norm = nnx.GroupNorm(after, 8, rngs=rngs)
            self.second = nnx.Conv(after, after, (3, 3), rngs=rngs)

        def __call__(self, x):
            return nnx.avg_pool(nnx.silu(self.second(nnx.silu(self.norm(self.first(x))))), (2, 2), (2, 2))

    class Net(nnx.Module):
        def __init__(self, rngs):
            self.stages = nnx.List([Stage(*widths, rngs) for widths in ((3, 64), (64, 128), (128, 256), (256, 512))])
            self.head = nnx.Linear(512, 1000, rngs=rngs)

        def __call__(self, x):
            for stage in self.stages:
                x = advice.rows(layer := advice.layer(stage), "Stage", whole=layer)(x)
            return self.head(x.mean((-3, -2)))

    def loss(model, images, labels):
        return cross_entropy(model(images), labels).mean()

    return _nnx_training(advice, lambda: Net(nnx.Rngs(0)), loss, array(256, 256, 256, 3), array(256, dtype="int32"))


class LinenBlock(nn.Module):
    advice: Any

    @nn.compact
    def __call__(self, x, _=None):
        def mlp(x):
            return down(nn.gelu(up(x)))

        attend = _cudnn_attention if self.advice.step("cudnn") else nn.dot_product_attention
        x += nn.MultiHeadDotProductAttention(12, dtype=BF16, attention_fn=attend)(nn.LayerNorm(dtype=BF16)(x))
        up, down = nn.Dense(4 * x.shape[-1], dtype=BF16), nn.Dense(x.shape[-1], dtype=BF16)
        return x + self.advice.rows(mlp, whole=mlp)(nn.LayerNorm(dtype=BF16)(x)), None


def _classifier(array, advice, model, inputs, **training):
    def init():
        return model.init(KEY, jnp.zeros((1, *inputs.shape[1:]), inputs.dtype))

    def loss(params, inputs, labels):
        return cross_entropy(model.apply(params, inputs).astype("float32"), labels).mean()

    return _training(array, advice, init, loss, inputs, array(len(inputs), dtype="int32"), **training)


def linen_vision_transformer(array, advice):
    class Transformer(nn.Module):
        @nn.compact
        def __call__(self, patches):
            x = nn.Dense(768, dtype=BF16)(patches)
            for _ in range(6):
                x, _ = advice.layer(LinenBlock)(advice)(x)
            return nn.Dense(1000)(x.mean(-2))

    return _classifier(array, advice, Transformer(), array(1024, 256, 768, dtype=BF16))


def linen_scanned(array, advice):
    class Transformer(nn.Module):
        @nn.compact
        def __call__(self, x):
            scanned = nn.scan(advice.body(LinenBlock), {"params": 0}, split_rngs={"params": True}, length=32)
            return nn.Dense(10)(scanned(advice, name="blocks")(x, None)[0].mean(-2))

    return _classifier(array, advice, Transformer(), array(64, 512, 1536, dtype=BF16), donated=())


def linen_resnet(array, advice):
    class Residual(nn.Module):
        @nn.compact
        def __call__(self, x):
            y = nn.relu(nn.GroupNorm()(nn.Conv(x.shape[-1], (3, 3))(x)))
            return nn.relu(x + nn.GroupNorm()(nn.Conv(x.shape[-1], (3, 3))(y)))

    class ResNet(nn.Module):
        @nn.compact
        def __call__(self, x):
            for width in (64, 128):
                x = nn.Conv(width, (3, 3), 2)(x)
                for _ in range(3):
                    x = advice.layer(Residual)()(x)
            return nn.Dense(1000)(x.mean((-3, -2)))

    return _classifier(array, advice, ResNet(), array(512, 224, 224, 3))


def linen_lstm(array, advice):
    cell = nn.OptimizedLSTMCell(1024)
    state = jnp.zeros((512, 1024)), jnp.zeros((512, 1024))

    def loss(params, xs):
        def tick(state, x):
            state, y = cell.apply(params, state, x)
            return state, (y**2).mean()

        return advice.scan(tick)(jax.tree.map(jnp.zeros_like, state), xs)[1].mean()

    return _training(array, advice, lambda: cell.init(KEY, state, jnp.zeros((512, 64))), loss, array(2000, 512, 64))


def equinox_transformer(array, advice):
    class Block(eqx.Module):
        norm: eqx.nn.LayerNorm
        attention: eqx.nn.MultiheadAttention
        mlp: eqx.nn.MLP

        def __call__(self, x):
            def attend(queries):
                return self.attention(queries.reshape(-1, 2048), normed, normed).reshape(queries.shape)

            normed = jax.vmap(self.norm)(x)
            x += advice.rows(attend, whole=attend)(normed)
            return x + jax.vmap(self.mlp)(x)

    def make():
        attention, mlp = eqx.nn.MultiheadAttention(16, 2048, key=KEY), eqx.nn.MLP(2048, 2048, 8192, 1, key=KEY)
        return [Block(eqx.nn.LayerNorm(2048), attention, mlp) for _ in range(5)]

    def loss(blocks, xs):
        def sequence_loss(x):
            for block in blocks:
                x = advice.layer(block)(x)
            return (x**2).mean()

        return jax.vmap(sequence_loss)(xs).mean()

    return _equinox_training(array, advice, make, loss, array(32, 1024, 2048))


def equinox_narrow_layers(array, advice):
    class Layer(eqx.Module):
        linear: eqx.nn.Linear

        def __call__(self, x):
            return x + jax.nn.gelu(self.linear(x))

    def loss(layers, xs):
        def point_loss(x):
            for layer in layers:
                x = advice.layer(layer)(x)
            return (x**2).sum()

        return advice.rows(point_loss)(xs).mean()

    layers = _described(array, lambda: [Layer(eqx.nn.Linear(64, 64, use_bias=False, key=KEY))] * 104)
    return jax.jit(jax.grad(loss)), [layers, array(1 << 20, 64)]


def equinox_gru(array, advice):
    def loss(cell, xs):
        def tick(hidden, x):
            return jax.vmap(cell)(x, hidden), None

        return (advice.scan(tick)(jnp.zeros((1024, 512)), xs)[0] ** 2).mean()

    return _equinox_training(array, advice, lambda: eqx.nn.GRUCell(32, 512, key=KEY), loss, array(1009, 1024, 32))


def equinox_neural_ode(array, advice):
    def loss(field, start):
        def runge_kutta(y, _):
            a = (slope := jax.vmap(field))(y)
            b = slope(y + 0.005 * a)
            c = slope(y + 0.005 * b)
            return y + (a + 2 * b + 2 * c + slope(y + 0.01 * c)) / 600, None

        return (advice.scan(runge_kutta)(start, length=300)[0] ** 2).mean()

    def make():
        return eqx.nn.MLP(16, 16, 256, 2, jax.nn.softplus, key=KEY)

    return _equinox_training(array, advice, make, loss, array(8192, 16))


def equinox_under_jax_jit(array, advice):
    """Its parameters are the bulk, and its `jit` is not Equinox's."""

    def init():
        return [eqx.nn.Linear(32768, 32768, key=KEY) for _ in range(5)]

    def loss(layers, x):
        for layer in layers:
            x = jnp.tanh(jax.vmap(layer)(x))
        return (x**2).mean()

    return _training(array, advice, init, loss, array(256, 32768), donated=())


def _decoder(advice):
    """Returns the function that takes one token through all the layers, and updates their cache."""

    def layer(x, weights, keys, values, at):
        q, k, v = jnp.einsum("bd,dthe->tbhe", x, weights)
        keys, values = keys.at[:, at].set(k), values.at[:, at].set(v)
        attended = jax.nn.dot_product_attention(q[:, None], keys, values)
        return x + attended.reshape(x.shape), keys, values

    def decode(weights, cache, x, at):
        def stacking(x, each):
            x, *new = layer(x, each[0], *each[1], at)
            return x, tuple(new)

        def carrying(state, number):
            x, *new = layer(state[0], weights[number], *(part[number] for part in state[1]), at)
            return (x, tuple(old.at[number].set(part) for old, part in zip(state[1], new, strict=True))), None

        if advice.step("carry"):
            return lax.scan(carrying, (x, cache), jnp.arange(len(weights)))[0]
        return lax.scan(stacking, x, (weights, cache))

    return decode


def _decoding(array):
    cache = array(24, 16, 4096, 16, 128, dtype=BF16)
    return array(24, 2048, 3, 16, 128, dtype=BF16), (cache, cache), array(16, 2048, dtype=BF16)


def scanned_decoding(array, advice):
    return advice.jit(_decoder(advice)), [*_decoding(array), array(dtype="int32")]


def decoding_loop(array, advice):
    def generate(weights, cache, x):
        return lax.fori_loop(0, 128, lambda at, state: decode(weights, state[1], state[0], at), (x, cache))

    decode = _decoder(advice)
    return advice.jit(generate, donated=("cache",)), _decoding(array)


def linen_decoding(array, advice):
    class Decoder(nn.Module):
        @nn.compact
        def __call__(self, x):
            for _ in range(4):
                x += nn.MultiHeadDotProductAttention(16, decode=True, dtype=BF16)(nn.RMSNorm(dtype=BF16)(x))
            return x

    def decode(params, cache, x):
        return Decoder().apply({"params": params, "cache": cache}, x, mutable="cache")

    made = _described(array, lambda: Decoder().init(KEY, jnp.zeros((64, 8192, 2048), BF16)))
    return advice.jit(decode), [made["params"], made["cache"], array(64, 1, 2048, dtype=BF16)]


def prefill(array, advice):
    def forward(state, x):
        for block in nnx.merge(graph, state):
            x = block(x)
        return x

    graph, state = nnx.split(nnx.eval_shape(lambda: [NnxBlock(2048, 16, BF16, advice, nnx.Rngs(0)) for _ in range(2)]))
    return advice.jit(forward), [state, array(8, 8192, 2048, dtype=BF16)]


def particles(array, advice):
    def loss(start):
        def leapfrog(state, _):
            def force(one):
                gaps = one - state[0]
                return -(gaps * ((gaps**2).sum(-1, keepdims=True) + 0.01) ** -1.5).sum(0)

            speed = state[1] + 0.01 * advice.rows(force)(state[0])
            return (state[0] + 0.01 * speed, speed), None

        return (advice.scan(leapfrog)((start, jnp.zeros_like(start)), length=100)[0][0] ** 2).sum()

    return jax.jit(jax.grad(loss)), [array(4096, 3)]


def _laplacian(u):
    return sum(jnp.roll(u, shift, axis) for shift in (1, -1) for axis in (0, 1)) - 4 * u


def wave_inversion(array, advice):
    def misfit(speed, pulse):
        def advance(state, _):
            new = 2 * state[0] - state[1] + speed**2 * _laplacian(state[0])
            return (new, state[0]), new[0]

        return (advice.scan(advance, "misfit")((pulse, pulse), length=3000)[1] ** 2).sum()

    return jax.jit(jax.grad(misfit)), [array(2048, 2048)] * 2


def heat(array, advice):
    def simulate(grid):
        def relax(u, _):
            return u + 0.1 * _laplacian(u), None

        return advice.scan(relax, "simulate")(grid, length=1000)[0]

    return advice.jit(simulate), [array(32768, 32768)]


def hessian(array, advice):
    def loss(flat, x):
        for weights in flat.reshape(3, 32, 32):
            x = jnp.tanh(x @ weights)
        return (x**2).mean()

    def curvature(flat, x):
        def column(direction):
            return jax.jvp(lambda flat: jax.grad(loss)(flat, x), (flat,), (direction,))[1]

        if (columns := advice.rows(column, "loss", whole=loss)) is loss:
            return jax.hessian(loss)(flat, x)
        return columns(jnp.eye(len(flat)))

    return jax.jit(curvature), [array(3072), array(16384, 32)]


def jacobians(array, advice):
    def kernel(mlp, xs):
        def gradient_norm(x):
            jacobian = eqx.filter_jacrev(lambda mlp: mlp(x))(mlp)
            return sum(jnp.einsum("aij,bij->ab", each.weight, each.weight) for each in jacobian.layers)

        return advice.rows(gradient_norm)(xs)

    return eqx.filter_jit(kernel), [_described(array, lambda: eqx.nn.MLP(64, 10, 1024, 3, key=KEY)), array(512, 64)]


def gaussian_processes(array, advice):
    def evidence(scale, xs, ys):
        def task(x, y):
            kernel = jnp.exp(-(((x[:, None] - x[None]) / scale) ** 2).sum(-1)) + 0.1 * jnp.eye(len(x))
            lower = jnp.linalg.cholesky(kernel)
            return y @ jax.scipy.linalg.cho_solve((lower, True), y) + 2 * jnp.log(jnp.diag(lower)).sum()

        return advice.rows(task)(xs, ys).sum()

    return jax.jit(jax.grad(evidence)), [array(4), array(64, 4096, 4), array(64, 4096)]


def late_read(array, advice):
    def remember(table, rows, at):
        new = table.at[at].set(rows)
        return new, (new if advice.step("reorder") else table) @ (rows @ new[:1024]).T

    return advice.jit(remember, donated=("table",)), [array(1 << 21, 1024), array(8, 1024), array(8, dtype="int32")]


def widened_update(array, advice):
    def average(mean, sample):
        new = 0.99 * mean + 0.01 * sample
        return new.astype(mean.dtype) if advice.step("cast") else new

    return advice.jit(average, donated=("mean",)), [array(1 << 20, 4096, dtype=BF16), array(4096)]


def linen_unet(array, advice):
    class Double(nn.Module):
        width: int

        @nn.compact
        def __call__(self, x):
            for _ in range(2):
                x = nn.silu(nn.GroupNorm(8)(nn.Conv(self.width, (3, 3))(x)))
            return x

    class UNet(nn.Module):
        @nn.compact
        def __call__(self, x):
            skips = []
            for width in (32, 64):
                skips.append(x := advice.layer(Double)(width)(x))
                x = nn.max_pool(x, (2, 2), (2, 2))
            x = advice.layer(Double)(128)(x)
            for width in (64, 32):
                x = jnp.concatenate([nn.ConvTranspose(width, (2, 2), (2, 2))(x), skips.pop()], -1)
                x = advice.layer(Double)(width)(x)
            return nn.Conv(3, (1, 1))(x)

    def loss(params, images):
        def error(image):
            return ((UNet().apply(params, image) - image) ** 2).mean()

        return advice.rows(error, whole=error)(images).mean()

    return _training(array, advice, lambda: UNet().init(KEY, jnp.zeros((1, 16, 16, 3))), loss, array(192, 256, 256, 3))


def nnx_mixer(array, advice):
    """Its layers are written out one by one, and use Flax's own attention in 16 bits."""

    class Mixer(nnx.Module):
        def __init__(self, rngs):
            attend = _cudnn_attention if advice.step("cudnn") else nnx.dot_product_attention
            self.attention = nnx.MultiHeadAttention(8, 512, dtype=BF16, decode=False, attention_fn=attend, rngs=rngs)
            self.gate, self.up = (nnx.Linear(512, 1536, dtype=BF16, rngs=rngs) for _ in range(2))
            self.down, self.norm = nnx.Linear(1536, 512, dtype=BF16, rngs=rngs), nnx.LayerNorm(512, rngs=rngs)

        def __call__(self, x):
            x += advice.rows(self.attention, "MultiHeadAttention", whole=self.attention)(self.norm(x).astype(BF16))
            return x + self.down(nnx.silu(self.gate(x)) * self.up(x))

    class Net(nnx.Module):
        def __init__(self, rngs):
            self.embed = nnx.Linear(80, 512, dtype=BF16, rngs=rngs)
            self.first, self.second, self.third, self.fourth = (Mixer(rngs) for _ in range(4))

        def __call__(self, x):
            x = advice.layer(self.first)(self.embed(x))
            x = advice.layer(self.second)(x)
            x = advice.layer(self.third)(x)
            return advice.layer(self.fourth)(x)

    def loss(model, x):
        return (model(x).astype("float32") ** 2).mean()

    return _nnx_training(advice, lambda: Net(nnx.Rngs(0)), loss, array(1024, 384, 80), jit=jax.jit)


def equinox_graph_network(array, advice):
    class Round(eqx.Module):
        edge: eqx.nn.MLP
        node: eqx.nn.MLP

        def __call__(self, nodes, senders, receivers):
            def message(sender, receiver):
                return self.edge(jnp.concatenate([nodes[sender], nodes[receiver]]))

            received = jax.ops.segment_sum(
                advice.rows(advice.layer(message))(senders, receivers), receivers, len(nodes)
            )
            return nodes + jax.vmap(self.node)(received)

    def make():
        return [Round(eqx.nn.MLP(256, 128, 256, 2, jax.nn.silu, key=KEY), eqx.nn.MLP(128, 128, 256, 1, key=KEY))] * 6

    def loss(rounds, nodes, senders, receivers):
        for each in rounds:
            nodes = advice.layer(each)(nodes, senders, receivers)
        return (nodes**2).mean()

    edges = array(2_000_000, dtype="int32")
    return _equinox_training(array, advice, make, loss, array(100_000, 128), edges, edges)


def physics_informed(array, advice):
    net = nn.Sequential([nn.Dense(256), jnp.tanh, nn.Dense(256), jnp.tanh, nn.Dense(256), jnp.tanh, nn.Dense(1)])

    def loss(params, points):
        def residual(point):
            return (jnp.trace(jax.hessian(lambda x: net.apply(params, x)[0])(point)) - jnp.sin(point).prod()) ** 2

        return advice.rows(residual)(points).mean()

    return _training(array, advice, lambda: net.init(KEY, jnp.zeros(3)), loss, array(1 << 20, 3))


def nnx_state_space(array, advice):
    class Layer(nnx.Module):
        def __init__(self, rngs):
            self.project, self.decay = nnx.Linear(512, 512, rngs=rngs), nnx.Param(jnp.zeros((512, 16)))

        def __call__(self, xs):
            def tick(hidden, x):
                hidden = jnp.tanh(hidden * decay + x[..., None])
                return hidden, hidden.sum(-1)

            decay = self.decay[...]
            return advice.scan(tick)(jnp.zeros((64, 512, 16)), self.project(xs))[1]

    def loss(layers, xs):
        for layer in layers:
            xs = advice.layer(layer)(xs)
        return (xs**2).mean()

    return _nnx_training(advice, lambda: nnx.List([Layer(nnx.Rngs(0)) for _ in range(3)]), loss, array(4099, 64, 512))


def linen_experts(array, advice):
    class Experts(nn.Module):
        @nn.compact
        def __call__(self, x):
            def mix(x):
                hidden = nn.relu(jnp.einsum("...d,edf->...ef", x, up.astype(BF16)))
                return jnp.einsum(
                    "...ef,efd,...e->...d", hidden, down.astype(BF16), nn.softmax(x @ router.astype(BF16))
                )

            shapes = {"up": (8, 1024, 2048), "down": (8, 2048, 1024), "router": (1024, 8)}
            up, down, router = (self.param(name, nn.initializers.normal(), shape) for name, shape in shapes.items())
            return x + advice.rows(mix, whole=mix)(nn.RMSNorm(dtype=BF16)(x))

    class Model(nn.Module):
        @nn.compact
        def __call__(self, x):
            for number in range(4):
                x = advice.layer(Experts, "layer")(name=f"layer_{number}")(x)
            return nn.Dense(100)(x)

    return _classifier(array, advice, Model(), array(196608, 1024, dtype=BF16), donated=())


def linen_recurrent_layers(array, advice):
    class Tagger(nn.Module):
        @nn.compact
        def __call__(self, x):
            for _ in range(2):
                x = nn.RNN(advice.body(nn.GRUCell)(768))(x)
            return nn.Dense(50)(x[:, -1])

    return _classifier(array, advice, Tagger(), array(256, 3000, 80))


def nnx_perceptron(array, advice):
    """Its layers are the library's own, with a loop in the model itself."""

    class Perceptron(nnx.Module):
        def __init__(self, rngs):
            self.first = nnx.Linear(60, 1024, rngs=rngs)
            self.linears = nnx.List([nnx.Linear(1024, 1024, rngs=rngs) for _ in range(10)])
            self.norms = nnx.List([nnx.LayerNorm(1024, rngs=rngs) for _ in range(10)])

        def __call__(self, x):
            x = self.first(x)
            for linear, norm in zip(self.linears, self.norms, strict=True):
                if advice.step("checkpoint", "Perceptron"):
                    x = nnx.remat(lambda linear, norm, x: nnx.gelu(norm(linear(x))))(linear, norm, x)
                else:
                    x = nnx.gelu(norm(linear(x)))
            return x.sum(-1)

    def loss(model, x):
        return (advice.rows(model, "Perceptron", whole=model)(x) ** 2).mean()

    return _nnx_training(advice, lambda: Perceptron(nnx.Rngs(0)), loss, array(400_000, 60))


def equinox_private_gradients(array, advice):
    def step(mlp, xs):
        def clipped(x):
            gradient = eqx.filter_grad(lambda mlp: (mlp(x) ** 2).sum())(mlp)
            norm = optax.tree.norm(gradient)
            return jax.tree.map(lambda leaf: (leaf / jnp.maximum(norm, 1)).sum(0), gradient)

        return jax.tree.map(lambda leaf: leaf.mean(0), advice.rows(clipped)(xs))

    mlp = _described(array, lambda: eqx.nn.MLP(784, 10, 2048, 2, key=KEY))
    return advice.jit(step, eqx.filter_jit), [mlp, array(2048, 784)]


def sinkhorn(array, advice):
    def distance(xs, ys):
        def iterate(potential, _):
            other = -jax.nn.logsumexp(potential[:, None] - cost, 0)
            return -jax.nn.logsumexp(other[None] - cost, 1), None

        cost = ((xs[:, None] - ys[None]) ** 2).sum(-1)
        return advice.scan(iterate, "distance")(jnp.zeros(len(xs)), length=50)[0].mean()

    return jax.jit(jax.grad(distance)), [array(10000, 3), array(12000, 3)]


def molecular_dynamics(array, advice):
    """Its force is itself a gradient."""

    def loss(potential, start):
        def energy(points):
            return jax.vmap(potential)(((points[:, None] - points[None]) ** 2).sum(-1).reshape(-1, 1)).sum()

        def verlet(state, _):
            speed = state[1] - 0.01 * jax.grad(energy)(state[0])
            return (state[0] + 0.01 * speed, speed), None

        return (advice.scan(verlet)((start, jnp.zeros_like(start)), length=200)[0][0] ** 2).mean()

    return _equinox_training(array, advice, lambda: eqx.nn.MLP(1, 1, 64, 2, jnp.tanh, key=KEY), loss, array(256, 3))


def generation(array, advice):
    """It makes its cache itself, so there is nothing to donate."""

    def generate(weights, x):
        cache = tuple(jnp.zeros(part.shape, BF16) for part in described)
        return lax.fori_loop(0, 128, lambda at, state: decode(weights, state[1], state[0], at), (x, cache))[0]

    decode, (weights, described, x) = _decoder(advice), _decoding(array)
    return jax.jit(generate), [weights, x]


def sampling(array, advice):
    """Its memory is inside JAX's random numbers, which the user cannot change."""

    def noisy(key, images):
        return images + jax.random.gamma(key, 2.0, images.shape) * jax.random.normal(key, images.shape)

    return advice.jit(noisy), [_described(array, lambda: KEY), array(4096, 256, 256)]


def accumulated_gradients(array, advice):
    class Perceptron(nn.Module):
        @nn.compact
        def __call__(self, x):
            for _ in range(12):
                x = x + nn.Dense(2048)(nn.gelu(nn.Dense(8192)(x)))
            return (x**2).mean()

    def step(params, batches):
        gradient = partial(jax.grad(model.apply), params)
        if advice.step("reduce", "step"):
            zeros = jax.tree.map(jnp.zeros_like, params)
            total = lax.scan(lambda total, x: (jax.tree.map(jnp.add, total, gradient(x)), None), zeros, batches)[0]
        else:
            total = jax.tree.map(lambda stack: stack.sum(0), lax.map(gradient, batches))
        return jax.tree.map(lambda old, change: old - 0.01 * change, params, total)

    model = Perceptron()
    params = _described(array, lambda: model.init(KEY, jnp.zeros((1, 2048))))
    return advice.jit(step, donated=["params"]), [params, array(48, 512, 2048)]


def energies(array, advice):
    def energy(u):
        return (u**2).mean((-2, -1))

    def simulate(grid):
        def relax(u, _):
            u = u + 0.1 * _laplacian(u)
            return u, energy(u) if is_inside else u

        stack = advice.scan(relax, "simulate")(grid, length=1500)[1]
        return stack if is_inside else energy(stack)

    is_inside = advice.step("reduce", "simulate")
    return jax.jit(simulate), [array(4096, 4096)]
