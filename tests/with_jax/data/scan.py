"""Writes the profile that scan.xplane.pb is from, into the folder that it is given."""

import sys

import jax
import jax.numpy as jnp

jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")


@jax.jit
def step(x, weights):
    def layer(h, w):
        with jax.named_scope("dense"):
            h = h @ w
        with jax.named_scope("act"):
            return jnp.maximum(h, 0), None

    with jax.named_scope("layers"):
        return jax.lax.scan(layer, x, weights)[0]


arguments = jnp.ones((512, 512)), jnp.ones((3, 512, 512))
step(*arguments).block_until_ready()
options = jax.profiler.ProfileOptions()
options.python_tracer_level = 0
with jax.profiler.trace(sys.argv[1], profiler_options=options):
    for _ in range(2):
        step(*arguments).block_until_ready()
