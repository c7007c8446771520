"""One training step of a small model with named layers. The manual's reports of memory, cost and time come from it."""

import sys

import jax
import jax.numpy as jnp


def block(x, weights):
    with jax.named_scope("attention"):
        x += jax.nn.softmax(x @ weights["query"] @ x.T) @ x
    with jax.named_scope("mlp"):
        x += jnp.tanh(x @ weights["up"]) @ weights["down"]
    return x, None


def loss(params, x):
    with jax.named_scope("blocks"):
        x, _ = jax.lax.scan(jax.checkpoint(block) if "--checkpoint" in sys.argv else block, x, params)
    return jnp.mean(x**2)


@jax.jit
def step(params, x):
    return jax.tree.map(lambda weight, slope: weight - 0.01 * slope, params, jax.grad(loss)(params, x))


params = {"query": jnp.zeros((6, 64, 64)), "up": jnp.zeros((6, 64, 256)), "down": jnp.zeros((6, 256, 64))}
x = jnp.ones((1024, 64))
if "--shard" in sys.argv:
    mesh = jax.sharding.Mesh(jax.devices(), ("data",))
    x = jax.device_put(x, jax.NamedSharding(mesh, jax.sharding.PartitionSpec("data")))
jax.block_until_ready(step(params, x))  # This compiles the step, so that a profile holds only runs.
if "--profile" in sys.argv:
    with jax.profiler.trace("profile"):
        for _ in range(3):
            jax.block_until_ready(step(params, x))
