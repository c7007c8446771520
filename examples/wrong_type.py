"""Fails inside XLA: the custom call hands on its f16 operand, but is declared to give f32. See docs/invalid.md."""

import jax
import jax.numpy as jnp


def layer(w, b, x):
    y = jnp.tanh(x @ w)
    y = jax.ffi.ffi_call("annotate_device_placement", jax.ShapeDtypeStruct(y.shape, jnp.float32))(y)
    return y + b


w, x = jnp.ones((32, 64), jnp.float16), jnp.ones((8, 32), jnp.float16)
jax.jit(layer)(w, jnp.ones(64), x)
