"""Programs as people write them. Each gives a jitted function, its arguments and its compiler options."""

from functools import partial

import equinox as eqx
import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax import lax
from jax.sharding import PartitionSpec as P

MODELS = []
CUBLAS = {"xla_gpu_enable_triton_gemm": False}
OVERLAP = {"xla_gpu_enable_latency_hiding_scheduler": True}
USER_BUFFERS = {"xla_gpu_enable_nccl_user_buffers": True}
KEY = jax.random.key(0)
cross_entropy = optax.softmax_cross_entropy_with_integer_labels


def model(function):
    MODELS.append(function)
    return function


def described(array, make, spec=lambda _: None):
    return jax.tree.map(lambda leaf: array(*leaf.shape, dtype=leaf.dtype, spec=spec(leaf)), jax.eval_shape(make))


def training(array, init, loss, optimizer, batch, options=None, spec=lambda _: None):
    def step(weights, state, *batch):
        value, gradients = jax.value_and_grad(loss)(weights, *batch)
        updates, state = optimizer.update(gradients, state, weights)
        return optax.apply_updates(weights, updates), state, value

    weights, state = described(array, init, spec), described(array, lambda: optimizer.init(init()), spec)
    return jax.jit(step, donate_argnums=(0, 1)), [weights, state, *batch], options or {}


def split(axis):
    """Shards each matrix by its last dimension."""
    return lambda leaf: (*[None] * (leaf.ndim - 1), axis) if leaf.ndim > 1 else ()


class Block(nn.Module):
    @nn.compact
    def __call__(self, x, _=None):
        mask = nn.make_causal_mask(x[..., 0])
        x += nn.MultiHeadDotProductAttention(8, dtype=x.dtype)(nn.LayerNorm(dtype=x.dtype)(x), mask=mask)
        hidden = nn.gelu(nn.Dense(4 * x.shape[-1], dtype=x.dtype)(nn.RMSNorm(dtype=x.dtype)(x)))
        return x + nn.Dense(x.shape[-1], dtype=x.dtype)(hidden), None


class LanguageModel(nn.Module):
    is_scanned: bool = False

    @nn.compact
    def __call__(self, tokens):
        embedding = nn.Embed(8192, 512, dtype=jnp.bfloat16)
        x = embedding(tokens)
        if self.is_scanned:
            layers = nn.scan(nn.remat(Block), variable_axes={"params": 0}, split_rngs={"params": True}, length=6)
            return embedding.attend(layers()(x, None)[0])
        return embedding.attend(Block()(x)[0])


def language_training(array, network, tokens, optimizer, **more):
    def loss(weights, tokens):
        return cross_entropy(network.apply(weights, tokens).astype("float32"), jnp.roll(tokens, -1, 1)).mean()

    init = partial(network.init, KEY, jnp.zeros((1, 8), "int32"))
    return training(array, init, loss, optimizer, [tokens], **more)


@model
def flax_transformer(array):
    return language_training(array, LanguageModel(), array(8, 512, dtype="int32"), optax.adamw(1e-3))


@model
def flax_fsdp(array):
    tokens, optimizer = array(16, 512, dtype="int32", spec=("data",)), optax.lion(1e-4)
    return language_training(
        array, LanguageModel(True), tokens, optimizer, options=CUBLAS | OVERLAP, spec=split("data")
    )


@model
def flax_tensor_parallel(array):
    tokens, options = array(8, 256, dtype="int32", spec=("data",)), CUBLAS | USER_BUFFERS
    return language_training(array, LanguageModel(True), tokens, optax.sgd(0.1), options=options, spec=split("model"))


@model
def flax_autoencoder(array):
    network = nn.Sequential([nn.Dense(2048), nn.silu, nn.Dense(64), nn.Dense(2048), nn.silu, nn.Dense(784)])

    def loss(weights, x):
        return optax.sigmoid_binary_cross_entropy(network.apply(weights, x + jax.random.normal(KEY, x.shape)), x).mean()

    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(1e-3))
    init, batch = partial(network.init, KEY, jnp.zeros(784)), [array(8192, 784, spec=(("data", "model"),))]
    return training(array, init, loss, optimizer, batch, CUBLAS, spec=lambda _: ())


@model
def flax_lstm(array):
    network = nn.RNN(nn.OptimizedLSTMCell(256))

    def loss(weights, x, y):
        return optax.huber_loss(network.apply(weights, x), y).mean()

    init, batch = partial(network.init, KEY, jnp.zeros((1, 2, 128))), [array(64, 200, 128), array(64, 200, 256)]
    return training(array, init, loss, optax.rmsprop(1e-3), batch, CUBLAS)


def equinox_parts(make):
    """How to make a model's weights, and how to make the model of those."""
    rest = eqx.filter(eqx.filter_eval_shape(make), lambda leaf: isinstance(leaf, jax.ShapeDtypeStruct), inverse=True)
    return lambda: eqx.filter(make(), eqx.is_array), lambda weights: eqx.combine(weights, rest)


@model
def equinox_classifier(array):
    init, build = equinox_parts(lambda: eqx.nn.MLP(1024, 1000, 4096, 3, key=KEY))

    def loss(weights, x, labels):
        return cross_entropy(jax.vmap(build(weights))(x), labels).mean()

    return training(array, init, loss, optax.adafactor(1e-3), [array(2048, 1024), array(2048, dtype="int32")], CUBLAS)


@model
def equinox_attention(array):
    init, build = equinox_parts(lambda: eqx.nn.MultiheadAttention(8, 512, key=KEY))
    function = jax.jit(lambda weights, x: jax.vmap(build(weights))(x, x, x) + x)
    return function, [described(array, init, split("model")), array(8, 2048, 512, spec=("data",))], OVERLAP


@model
def equinox_neural_ode(array):
    init, build = equinox_parts(lambda: eqx.nn.MLP(64, 64, 512, 2, jnp.tanh, key=KEY))

    def loss(weights, start, target):
        slope = jax.vmap(build(weights))
        end = lax.fori_loop(0, 20, jax.checkpoint(lambda _, y: y + 0.05 * slope(y + 0.025 * slope(y))), start)
        return ((end - target) ** 2).mean()

    return training(array, init, loss, optax.adam(1e-3), [array(4096, 64), array(4096, 64)], CUBLAS)


@model
def decoding(array):
    def generate(cache, table, projections, token):
        def one(at, state):
            cache, token = state
            query, key, value = jnp.einsum("bd,nde->nbe", table[token], projections)
            cache = cache.at[:, :, at].set(jnp.stack([key, value]))
            scores = jnp.where(jnp.arange(2048) <= at, jnp.einsum("bd,btd->bt", query, cache[0]), -1e9)
            logits = jnp.einsum("bt,btd->bd", jax.nn.softmax(scores), cache[1]) @ table.T
            return cache, jax.random.categorical(jax.random.fold_in(KEY, at), logits)

        return lax.fori_loop(0, 2048, one, (cache, token))

    half = partial(array, dtype="bfloat16")
    inputs = [half(2, 32, 2048, 512), half(32000, 512), half(3, 512, 512), array(32, dtype="int32")]
    return jax.jit(generate, donate_argnums=0), inputs, {}


@model
def mixture_of_experts(array):
    def layer(x, router, up, down):
        gates, chosen = lax.top_k(jax.nn.softmax(x @ router), 2)
        order = jnp.argsort(chosen.reshape(-1))
        sent = x[order // 2].reshape(8, -1, x.shape[-1])
        done = (jax.nn.relu(sent @ up) @ down).reshape(-1, x.shape[-1])
        return (done[jnp.argsort(order)].reshape(len(x), 2, -1) * gates[..., None]).sum(1)

    experts = [array(8, 512, 2048, spec=("model",)), array(8, 2048, 512, spec=("model",))]
    return jax.jit(layer), [array(8192, 512, spec=("data",)), array(512, 8, spec=()), *experts], CUBLAS


@model
def ring_attention(array):
    x = array(4, 8192, 128, spec=("data", "model"))

    @jax.shard_map(mesh=x.sharding.mesh, in_specs=P("data", "model"), out_specs=P("data", "model"))
    def attend(q, k, v):
        def one(_, state):
            total, weight, *blocks = state
            scores = jnp.exp(q @ blocks[0].mT)
            passed = lax.ppermute(blocks, "model", [(n, (n + 1) % 4) for n in range(4)])
            return total + scores @ blocks[1], weight + scores.sum(-1, keepdims=True), *passed

        total, weight, *_ = lax.fori_loop(0, 4, one, (0 * q, 0 * q[..., :1], k, v))
        return total / weight

    return jax.jit(attend), [x, x, x], CUBLAS | OVERLAP | USER_BUFFERS


@model
def recommender(array):
    def loss(table, users, items, ratings):
        return (((table[users] * table[items].mean(1)).sum(-1) - ratings) ** 2).mean()

    ids = partial(array, dtype="int32", spec=("data",))
    batch = [ids(16384), ids(16384, 20), array(16384, spec=("data",))]
    return training(array, lambda: jnp.zeros((1 << 20, 64)), loss, optax.adagrad(0.1), batch, spec=lambda _: ("model",))


@model
def graph_network(array):
    def loss(weights, nodes, senders, receivers):
        for layer in weights:
            messages = jax.nn.relu(jnp.concatenate([nodes[senders], nodes[receivers]], 1) @ layer)
            nodes = jax.nn.standardize(nodes + jax.ops.segment_sum(messages, receivers, len(nodes)))
        return nodes.var(0).sum()

    edges = array(200_000, dtype="int32")
    return jax.jit(jax.grad(loss)), [[array(256, 128)] * 2, array(50_000, 128), edges, edges], CUBLAS


@model
def heat_equation(array):
    def step(_, u):
        u += 0.1 * (sum(jnp.roll(u, shift, axis) for shift in (1, -1) for axis in (0, 1)) - 4 * u)
        return u.at[0].set(1.0).at[-1].set(0.0)

    return jax.jit(lambda u: lax.fori_loop(0, 100, step, u), donate_argnums=0), [array(8192, 8192, spec=("model",))], {}


@model
def spectral_flow(array):
    def evolve(vorticity, kx, ky):
        def step(w, _):
            stream = w / (kx**2 + ky**2 + 1e-9)
            u, v, dx, dy = (jnp.fft.irfft2(1j * each) for each in (ky * stream, -kx * stream, kx * w, ky * w))
            return w - 1e-3 * jnp.fft.rfft2(u * dx + v * dy), (u**2 + v**2).mean()

        w, energy = lax.scan(step, jnp.fft.rfft2(vorticity), length=50)
        return jnp.fft.irfft2(w), energy

    return jax.jit(evolve), [array(2048, 2048), array(2048, 1), array(1025)], {}


@model
def k_means(array):
    def fit(points, centres):
        def step(state):
            nearest = ((state[0] ** 2).sum(1) - 2 * points @ state[0].T).argmin(1)
            counts = jnp.bincount(nearest, length=len(centres))[:, None]
            moved = jnp.zeros_like(centres).at[nearest].add(points) / jnp.maximum(counts, 1)
            return moved, jnp.abs(moved - state[0]).max()

        return lax.while_loop(lambda state: state[1] > 1e-4, step, (centres, jnp.inf))[0]

    return jax.jit(fit), [array(1 << 19, 64, spec=("data",)), array(256, 64, spec=())], {}


@model
def conjugate_gradients(array):
    def regress(x, y):
        kernel = jnp.exp(-((x[:, None] - x) ** 2).sum(-1))
        return jax.scipy.sparse.linalg.cg(lambda v: kernel @ v + 0.1 * v, y, maxiter=100)[0]

    return jax.jit(regress), [array(8192, 8), array(8192, 32)], CUBLAS


@model
def particle_filter(array):
    def run(particles, observations):
        def step(state, seen):
            particles, weights, key = state
            key, noise = jax.random.split(key)
            particles = jnp.sin(particles) + jax.random.normal(noise, particles.shape)
            weights = jax.nn.softmax(jnp.log(weights) - ((particles - seen) ** 2).sum(1))
            drawn = jnp.searchsorted(weights.cumsum(), jnp.linspace(0, 1, len(weights)))
            kept = particles, weights
            kept = lax.cond((weights**2).sum() > 1e-4, lambda: (particles[drawn], jnp.ones_like(weights)), lambda: kept)
            return (*kept, key), weights @ particles

        return lax.scan(step, (particles, jnp.ones(len(particles)), KEY), observations)[1]

    return jax.jit(run), [array(1 << 18, 16), array(100, 16)], {}


@model
def quantized_lora(array):
    def loss(adapters, frozen, scales, x):
        def layer(x, weights):
            (a, b), w, scale = weights
            return x + jax.nn.silu(x @ (w.astype(x.dtype) * scale) + x @ a @ b), None

        return lax.scan(layer, x, (adapters, frozen, scales))[0].astype("float32").var()

    half = partial(array, dtype="bfloat16")
    inputs = [(half(8, 2048, 16), half(8, 16, 2048)), array(8, 2048, 2048, dtype="int8"), half(8, 2048)]
    return jax.jit(jax.grad(loss)), [*inputs, half(4096, 2048)], {}


@model
def offloaded_activations(array):
    policy = jax.checkpoint_policies.offload_dot_with_no_batch_dims("device", "pinned_host")

    def loss(weights, x):
        return lax.scan(jax.checkpoint(lambda x, w: (jnp.tanh(x @ w), None), policy=policy), x, weights)[0].sum()

    return jax.jit(jax.grad(loss)), [array(12, 1024, 1024), array(8192, 1024)], CUBLAS
