"""Runs out of memory, unless it is started with --in-batches. docs/memory.md finds out why."""

import sys

import jax
import jax.numpy as jnp


def nearest(queries, points):
    norms = jnp.sum(points**2, axis=-1)
    closeness = 2 * (queries @ points.T) - norms
    return jax.lax.top_k(closeness, 10)[1]


def in_batches(queries, points):
    return jax.lax.map(lambda query: nearest(query, points), queries, batch_size=512)


queries, points = jnp.ones((65536, 64)), jnp.ones((262144, 64))
jax.jit(in_batches if "--in-batches" in sys.argv else nearest)(queries, points).block_until_ready()
