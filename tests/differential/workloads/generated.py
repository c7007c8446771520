"""Random programs in which buffers can be shared: loops, branches, updates in place, reshapes and donation."""

import random

import jax
import jax.numpy as jnp
from jax import lax

SIDE = 512
"""Every array is this square, so that one buffer too many shows beside XLA's alignment."""

# One program in four is sharded.
SPECS = [(), ("data",), (None, "model"), ("data", "model")]
OPTIONS = [
    "xla_gpu_enable_nccl_user_buffers",
    "xla_gpu_enable_latency_hiding_scheduler",
    "xla_gpu_temp_buffer_use_separate_color",
]

# Each step takes two arrays and an index.
STEPS = [
    lambda x, y, i: jnp.sin(x),
    lambda x, y, i: x * y + 1,
    lambda x, y, i: jnp.where(x > 0, y, jnp.exp(x)),
    lambda x, y, i: x @ y,
    lambda x, y, i: x @ y + x,
    lambda x, y, i: x.T + y,
    lambda x, y, i: x[::-1],
    lambda x, y, i: jax.nn.softmax(x),
    lambda x, y, i: x - y.mean(0),
    lambda x, y, i: x / jnp.sqrt((x * x).sum()),
    lambda x, y, i: jnp.cumsum(x, 1),
    lambda x, y, i: jnp.sort(x),
    lambda x, y, i: jnp.take_along_axis(y, jnp.argsort(x), 1),
    lambda x, y, i: lax.optimization_barrier(x),
    lambda x, y, i: x.at[i].set(y[0]),
    lambda x, y, i: x.at[i].multiply(2),
    lambda x, y, i: x.at[i + 3 * jnp.arange(4)].add(y[:4]),
    lambda x, y, i: lax.dynamic_update_slice(x, 2 * y[:64], (i, 0)),
    lambda x, y, i: (lax.optimization_barrier(x).reshape(8, -1, SIDE) * y[:8, None]).reshape(x.shape),
    lambda x, y, i: jnp.tanh(lax.optimization_barrier(x.reshape(-1))).reshape(x.shape),
    lambda x, y, i: lax.optimization_barrier(x.astype("int32")).astype(x.dtype),
    lambda x, y, i: lax.optimization_barrier(x.astype("bfloat16")) * y,
    lambda x, y, i: jnp.concatenate([x[:100], y[100:]]),
    lambda x, y, i: jnp.fft.fft(x).real,
]


def program(seed, array):
    rng = random.Random(seed)
    count = rng.randint(1, 3)
    body = block(rng, count, depth=2)
    outputs = rng.randint(1, count)
    donated = [1 + number for number in range(outputs) if rng.random() < 0.4]
    function = jax.jit(lambda i, *arrays: body(i, arrays)[:outputs], donate_argnums=donated, keep_unused=True)
    if seed % 4:
        return function, [array(dtype="int32"), *[array(SIDE, SIDE)] * count], {}
    inputs = [array(dtype="int32", spec=()), *(array(SIDE, SIDE, spec=rng.choice(SPECS)) for _ in range(count))]
    return function, inputs, {option: rng.random() < 0.5 for option in OPTIONS}


def block(rng, count, depth):
    """A function from an index and so many arrays to as many."""
    statements = [statement(rng, count, depth) for _ in range(rng.randint(1, 2 + depth))]

    def run(i, arrays):
        for each in statements:
            arrays = each(i, tuple(arrays))
        return tuple(arrays)

    return run


def statement(rng, count, depth):
    if depth and rng.random() < 0.35:
        one, other = block(rng, count, depth - 1), block(rng, count, depth - 1)
        return rng.choice(
            [
                lambda i, arrays: lax.fori_loop(0, 3, one, arrays),
                lambda i, arrays: lax.fori_loop(0, i, one, arrays),
                lambda i, arrays: lax.cond(i > 1, one, other, i, arrays),
                lambda i, arrays: lax.cond(i > 2, one, lambda _, same: same, i, arrays),
                lambda i, arrays: (lax.map(lambda row: jnp.cos(row) @ arrays[-1], arrays[0]), *arrays[1:]),
            ]
        )
    step, (x, y, to) = rng.choice(STEPS), rng.choices(range(count), k=3)
    return lambda i, arrays: (*arrays[:to], step(arrays[x], arrays[y], i), *arrays[to + 1 :])
