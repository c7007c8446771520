"""Follows remedies to the letter. A program calls this wherever its author could make a change."""

from functools import partial

import equinox as eqx
import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import nnx
from jax import lax

# Equinox would take the description of an array for a static argument.
eqx._jit.is_array = lambda value: eqx.is_array(value) or isinstance(value, jax.ShapeDtypeStruct)

CHECKPOINTS = {
    "jax.checkpoint": jax.checkpoint,
    "nn.remat": nn.remat,
    "nnx.remat": nnx.remat,
    "eqx.filter_checkpoint": eqx.filter_checkpoint,
}


class Advice:
    """A step has a `kind`, the `names` of what it is about, and the numbers and the `call` in the remedy's words."""

    def __init__(self, steps):
        self._steps, self.unfollowed = steps, list(steps)

    def step(self, kind, *names):
        """Returns the step of this kind that is about any of the names, if there is one, and counts it as followed."""
        for step in self._steps:
            if step["kind"] == kind and (not names or set(names) & set(step["names"])):
                self.unfollowed = [each for each in self.unfollowed if each is not step]
                return step
        return None

    def batch(self, size):
        return size // step["numbers"][0] if (step := self.step("batch")) else size

    def jit(self, function, jit=jax.jit, donated=()):
        if jit is eqx.filter_jit:
            step = self.step("donate")
            if step and "filter_jit" not in step["call"]:
                raise TypeError("eqx.filter_jit has no donate_argnums")
            return jit(function, donate="all" if step or donated else "none")
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        numbers = [number for number, name in enumerate(names) if self.step("donate", name) or name in donated]
        step = next((each for each in self._steps if each["kind"] == "donate"), None)
        if step and "filter_jit" in step["call"]:
            raise TypeError("the program has no eqx.filter_jit")
        return jit(function, donate_argnums=tuple(numbers))

    def layer(self, layer, *names):
        """Takes a function, a Linen class or an instance of any other library's, and the other names that it has."""
        step = self.step("checkpoint", getattr(layer, "__name__", type(layer).__name__), *names)
        if not step:
            return layer
        if isinstance(layer, nnx.Module):
            return partial(CHECKPOINTS[step["call"]](lambda layer, *inputs: layer(*inputs)), layer)
        if isinstance(layer, type):  # The class keeps its name, so that its parameters keep theirs.
            return type(layer.__name__, (CHECKPOINTS[step["call"]](layer),), {})
        return CHECKPOINTS[step["call"]](layer)

    def body(self, body, *names):
        """Takes the body of a scan, which is a function or a Linen class."""
        step = self.step("checkpoint body", body.__name__, *names)
        if not step:
            return body
        is_class = isinstance(body, type)
        return nn.remat(body) if is_class and step["call"] == "nn.remat" else CHECKPOINTS[step["call"]](body)

    def scan(self, body, *names):
        """Returns `lax.scan` with this body."""
        names = body.__name__, *names
        body, unroll = self.body(body, *names), 2 if self.step("unroll", *names) else 1
        if not (step := self.step("nest", *names)):
            return partial(lax.scan, body, unroll=unroll)
        outer, inner = step["numbers"][:2]

        def nested(state, xs=None, length=None):
            trips = length or len(jax.tree.leaves(xs)[0])
            first = jax.tree.map(lambda x: x[: outer * inner].reshape(outer, inner, *x.shape[1:]), xs)
            some = jax.checkpoint(lambda state, xs: lax.scan(body, state, xs, length=inner))
            state, ys = lax.scan(some, state, first, length=outer)
            ys = jax.tree.map(lambda y: y.reshape(-1, *y.shape[2:]), ys)
            if rest := trips - outer * inner:
                state, last = lax.scan(body, state, jax.tree.map(lambda x: x[-rest:], xs), length=rest)
                ys = jax.tree.map(lambda *parts: jnp.concatenate(parts), ys, last)
            return state, ys

        return nested

    def rows(self, function, *names, whole=None):
        """Takes a function of one row. Returns `whole`, which does all the rows at once, unless pieces are advised."""
        if not (step := self.step("pieces", getattr(function, "__name__", ""), *names)):
            return whole or jax.vmap(function)
        each = CHECKPOINTS[step["call"]](function) if step["call"] else function

        def in_pieces(*xs):
            size = -(-len(jax.tree.leaves(xs)[0]) // step["numbers"][0])
            return lax.map(lambda row: each(*row), xs, batch_size=size)

        return in_pieces
