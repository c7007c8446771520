"""Compiles a wide spread of JAX programs. `jax_dumps` runs this file, with a Python that has jax."""

import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import checkify, io_callback, sparse
from jax.experimental import pallas as pl
from jax.experimental.compute_on import compute_on
from jax.experimental.custom_partitioning import custom_partitioning
from jax.experimental.xla_metadata import set_xla_metadata
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

X = np.ones((8, 16), np.float32)
MESH = jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Auto,) * 2)
EXPLICIT_MESH = jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
ROWS = NamedSharding(MESH, P("x", None))
PROGRAMS = []


def program(function=None, **options):
    """Each takes `X`. The options are those of `jax.jit`."""
    if function is None:
        return partial(program, **options)
    PROGRAMS.append(jax.jit(function, **options))
    return function


@program
def debug_print(x):
    jax.debug.print("sum {} of {x}", x.sum(), x=x[0])
    jax.debug.print("ordered {}", x[1], ordered=True)
    return x + 1


@program(in_shardings=ROWS)
def callbacks(x):
    jax.debug.callback(print, x)
    y = jax.pure_callback(np.sin, jax.ShapeDtypeStruct(x.shape, x.dtype), x)
    return io_callback(np.cos, jax.ShapeDtypeStruct(x.shape, x.dtype), y)


@program
def checked(x):
    def risky(x):
        checkify.check(x[0, 0] > 0, "negative: {}", x[0, 0])
        return jnp.log(x)[x[0, 1].astype(int)] / x[1]

    return checkify.checkify(risky, errors=checkify.all_checks)(x)


@program
def pallas_kernel(x):
    def kernel(source, target):
        target[...] = source[...] * pl.program_id(0)

    block = pl.BlockSpec((4, 16), lambda i: (i, 0))
    shape = jax.ShapeDtypeStruct(x.shape, x.dtype)
    return pl.pallas_call(kernel, shape, grid=(2,), in_specs=[block], out_specs=block, interpret=True)(x)


@program
@partial(jax.shard_map, mesh=MESH, in_specs=P("x", "y"), out_specs=P("x", "y"))
def collectives(x):
    jax.debug.print("{}", lax.axis_index("x"))
    y = lax.psum_scatter(lax.all_gather(x, "x", tiled=True), "x", tiled=True)
    y = lax.all_to_all(y, "y", 0, 0, tiled=True) + lax.ppermute(x, "x", [(0, 1), (1, 0)])
    return y + lax.psum(x, ("x", "y")) + lax.pmax(x, "y")


@program
@partial(jax.shard_map, mesh=MESH, in_specs=P("x"), out_specs=P("x"), axis_names={"x"})
def partly_manual(x):
    return jnp.sin(x) + lax.psum(x, "x")


@program(in_shardings=ROWS, out_shardings=ROWS, donate_argnums=0)
def partitioned(x):
    scores = lax.with_sharding_constraint(x @ x.T, NamedSharding(MESH, P("y", P.UNCONSTRAINED)))
    return jnp.roll(jax.nn.softmax(scores) @ x, 1, axis=0)


@program(in_shardings=NamedSharding(EXPLICIT_MESH, P()))
def unreduced(x):
    weights = jax.sharding.reshard(x.T, NamedSharding(EXPLICIT_MESH, P("y", None)))
    x = jax.sharding.reshard(x, NamedSharding(EXPLICIT_MESH, P("x", "y")))
    return jnp.dot(x, weights, out_sharding=NamedSharding(EXPLICIT_MESH, P("x", None, unreduced={"y"})))


@program(in_shardings=ROWS)
def custom_partitioned(x):
    sine = custom_partitioning(lambda x: jnp.sin(x))
    sine.def_partition(
        partition=lambda mesh, shapes, _: (mesh, jnp.sin, shapes[0].sharding, (shapes[0].sharding,)),
        infer_sharding_from_operands=lambda mesh, shapes, _: shapes[0].sharding,
        sharding_rule="i j -> i j",
    )
    return sine(x)


@program
def exported(x):
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("rows, 16"), x.dtype)
    return jax.export.export(jax.jit(lambda x: jnp.cumsum(x.reshape(-1))), platforms=["cpu", "tpu"])(shape).call(x)


@program
@jax.grad
def rematerialized(x):
    layer = jax.checkpoint(lambda carry, row: (jnp.tanh(carry * row), carry.sum()))
    return lax.scan(layer, x[0], x, unroll=2)[1].sum()


@program
def control_flow(x):
    y = lax.while_loop(lambda y: y.sum() < 1e3, lambda y: y * 2, x)
    y = lax.fori_loop(0, 8, lambda i, y: y.at[i].add(x[7 - i]), y)
    y = lax.cond(x[0, 0] > 0, jnp.sin, jnp.cos, y)
    return lax.switch(x[0, 1].astype(int), [jnp.exp2, jnp.log2, jnp.abs], lax.optimization_barrier(y))


@program
@jax.grad
def convolution_and_pooling(x):
    image = lax.conv_general_dilated(
        x.reshape(1, 2, 8, 8), x.reshape(8, 1, 4, 4), (1, 2), "SAME", feature_group_count=2
    )
    return lax.reduce_window(image, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID").sum()


@program
def indexing_and_sorting(x):
    order = jnp.argsort(x)
    rows = jax.vmap(lambda row, places: row.at[places].max(row[places]))(x, order)
    return rows, lax.top_k(x, 3), lax.approx_max_k(x, 2), jnp.argmax(x), jnp.unique(x, size=4), lax.cumlogsumexp(x)


@program
def linear_algebra(x):
    square = x @ x.T
    return jnp.linalg.cholesky(square), jnp.linalg.svd(x), jnp.linalg.solve(square, x), jnp.fft.irfft2(jnp.fft.rfft2(x))


@program
def random_numbers(x):
    return x + jax.random.uniform(jax.random.key(0, impl="rbg"), x.shape), jax.random.normal(jax.random.key(1))


@program
def narrow_types(x):
    small = x.astype(jnp.float8_e4m3fn)
    product = lax.dot(small, small.T, preferred_element_type=jnp.bfloat16)
    bits = lax.bitcast_convert_type(x, jnp.uint8)
    return product, bits, x.astype(jnp.int4), x.astype(jnp.float4_e2m1fn), lax.reduce_precision(x, 5, 2)


@program
def products(x):
    ragged = lax.ragged_dot(x, jnp.stack([x.T, x.T]), jnp.array([3, 5]))
    heads = x.reshape(1, 8, 2, 8)
    attention = jax.nn.dot_product_attention(heads, heads, heads, is_causal=True)
    return ragged, attention, jnp.dot(x, x.T, precision="BF16_BF16_F32_X3"), sparse.BCOO.fromdense(x, nse=8) @ x.T


@program
def annotated(x):
    with set_xla_metadata(stage='a "quoted" {name}'), jax.named_scope("größe/{block}"):
        y = lax.composite(lambda x, scale: x * scale, name="my.scale", version=1)(x, scale=2.0)
    return lax.exp(y, accuracy=lax.AccuracyMode.DEFAULT)


@program
def offloaded(x):
    on_host = compute_on(jnp.sin, compute_type="device_host", out_memory_spaces=jax.memory.Space.Device)
    return on_host(x) + 1


@program
def mutable_arrays(x):
    total = jax.new_ref(x)
    total[1] += x[0]
    return total[...]


def main():
    """A program that this jax cannot compile is named, and the others go on."""
    failures = 0
    for jitted in PROGRAMS:
        try:
            jitted.lower(X).compile()
        except Exception as error:
            print(f"{jitted.__name__} did not compile: {error!r}"[:500], file=sys.stderr)
            failures += 1
    print(f"jax {jax.__version__} compiled {len(PROGRAMS) - failures} of {len(PROGRAMS)} programs")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
