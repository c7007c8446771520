"""Compiles programs for a mesh of data=2 and model=4, correct or with one planted fault. It runs in a Python with jax.

    sharded.py FOLDER JOBS [GPU_DESCRIPTION]

JOBS is JSON: for each folder to make, the name of a program and the specs that differ from its own.
"""

import json
import os
import re
import sys
from functools import partial
from pathlib import Path

folder, jobs, gpu = Path(sys.argv[1]), json.loads(sys.argv[2]), sys.argv[3:]
os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1", "TF_CPP_MIN_LOG_LEVEL": "2"}
if gpu:
    import nvidia.cuda_nvcc

    os.environ["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={nvidia.cuda_nvcc.__path__[0]}"
else:
    os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=8"

import equinox as eqx  # noqa: E402
import flax.linen as nn  # noqa: E402
import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
import optax  # noqa: E402
from flax import nnx  # noqa: E402
from jax.experimental import topologies  # noqa: E402
from jax.sharding import Mesh, NamedSharding, PartitionSpec  # noqa: E402

devices = jax.devices()  # This also loads the GPU's plug-in.
if gpu:
    described = Path(gpu[0]).read_text("utf-8")
    devices = topologies.get_topology_desc("t", "cuda", target_config=described, topology="1x1x8").devices
MESH = Mesh(np.reshape(devices, (2, 4)), ("data", "model"))
KEY = jax.random.key(0)
cross_entropy = optax.softmax_cross_entropy_with_integer_labels


class Plan:
    """The specs of arguments and constraints. The last pattern that is found in a name decides."""

    def __init__(self, specs):
        self.specs = specs

    def sharding(self, name, dims=()):
        specs = [spec for pattern, spec in self.specs.items() if re.search(pattern, name)]
        if specs and isinstance(specs[-1], dict):  # It goes on the largest dimension that its pieces divide.
            sizes = [size for size in dims if not size % specs[-1]["ways"]]
            specs.append([None] * dims.index(max(sizes)) + [specs[-1]["axes"]] if sizes else [])
        axes = (tuple(each) if isinstance(each, list) else each for each in specs[-1]) if specs else ()
        return NamedSharding(MESH, PartitionSpec(*axes))

    def constrain(self, name, value):
        return jax.lax.with_sharding_constraint(value, self.sharding(name)) if name in self.specs else value

    def placed(self, name, tree):
        def place(path, leaf):
            sharding = self.sharding(name + jax.tree_util.keystr(path) if leaf.shape else "", leaf.shape)
            return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=sharding)

        return jax.tree.map_with_path(place, tree)


def array(*dims, dtype="float32"):
    return jax.ShapeDtypeStruct(dims, dtype)


def training(plan, init, loss, batch, optimizer=optax.adam(1e-3)):  # noqa: B008
    def step(params, opt, batch):
        value, gradients = jax.value_and_grad(loss)(params, batch)
        updates, opt = optimizer.update(gradients, opt, params)
        return optax.apply_updates(params, updates), opt, value

    params = jax.eval_shape(init)
    state = plan.placed("params", params), plan.placed("opt", jax.eval_shape(optimizer.init, params))
    outputs = (*jax.tree.map(lambda leaf: leaf.sharding, state), None)
    return jax.jit(step, donate_argnums=(0, 1), out_shardings=outputs), *state, plan.placed("batch", batch)


class Block(nnx.Module):
    def __init__(self, width, rngs):
        self.norm = nnx.RMSNorm(width, rngs=rngs)
        self.attention = nnx.MultiHeadAttention(8, width, decode=False, use_bias=False, rngs=rngs)
        self.up = nnx.Linear(width, 4 * width, use_bias=False, rngs=rngs)
        self.down = nnx.Linear(4 * width, width, use_bias=False, rngs=rngs)

    def __call__(self, x, plan):
        x = x + self.attention(self.norm(x))
        x = plan.constrain("residual", x)
        hidden = jax.nn.gelu(self.up(x))
        hidden = plan.constrain("hidden", hidden)
        x = x + self.down(hidden)
        return plan.constrain("residual", x)


class Transformer(nnx.Module):
    def __init__(self, width, vocabulary, rngs):
        self.embed = nnx.Embed(vocabulary, width, rngs=rngs)
        self.blocks = nnx.List([Block(width, rngs) for _ in range(2)])
        self.head = nnx.Linear(width, vocabulary, use_bias=False, rngs=rngs)

    def __call__(self, tokens, plan):
        x = plan.constrain("residual", self.embed(tokens))
        for block in self.blocks:
            x = block(x, plan)
        return self.head(x)


def transformer(plan, width=1024, rows=64, length=384, vocabulary=8000):
    graph, state = nnx.split(nnx.eval_shape(lambda: Transformer(width, vocabulary, nnx.Rngs(0))))

    def loss(params, batch):
        return cross_entropy(nnx.merge(graph, params)(batch["tokens"], plan), batch["labels"]).mean()

    batch = dict.fromkeys(("tokens", "labels"), array(rows, length, dtype="int32"))
    return training(plan, lambda: jax.tree.map(jnp.zeros_like, state), loss, batch)


def perceptron(plan, width=2048, rows=32768, optimizer=optax.adam(1e-3)):  # noqa: B008
    def make():
        return eqx.nn.MLP(512, 16, width, 4, key=KEY)

    static = eqx.filter(eqx.filter_eval_shape(make), callable)

    def loss(params, batch):
        return cross_entropy(jax.vmap(eqx.combine(params, static))(batch[0]), batch[1]).mean()

    batch = array(rows, 512), array(rows, dtype="int32")
    return training(plan, lambda: eqx.filter(make(), eqx.is_array), loss, batch, optimizer)


class Convolutions(nn.Module):
    @nn.compact
    def __call__(self, x):
        for features in (32, 64, 128):
            x = nn.relu(nn.GroupNorm(8)(nn.Conv(features, (3, 3), strides=2)(x)))
        return nn.Dense(10)(x.mean((1, 2)))


def convolutions(plan):
    def loss(params, batch):
        return cross_entropy(Convolutions().apply(params, batch["images"]), batch["labels"]).mean()

    batch = {"images": array(128, 96, 96, 3), "labels": array(128, dtype="int32")}
    return training(plan, lambda: Convolutions().init(KEY, jnp.ones((1, 96, 96, 3))), loss, batch)


def scanned(plan, rows=16, trains=True):
    def layer(x, w):
        hidden = jax.nn.gelu(x @ w["up"])
        hidden = plan.constrain("hidden", hidden)
        x = x + hidden @ w["down"]
        return plan.constrain("residual", x), None

    def forward(params, batch):
        return jnp.square(jax.lax.scan(layer, batch, params)[0]).mean()

    params, batch = {"up": array(6, 2048, 8192), "down": array(6, 8192, 2048)}, array(rows, 1024, 2048)
    if trains:
        return training(plan, lambda: jax.tree.map(jnp.zeros_like, params), forward, batch)
    return jax.jit(forward), plan.placed("params", params), plan.placed("batch", batch)


def factored(plan):
    def factor(matrices):
        results = matrices, array(len(matrices), dtype="int32")
        options = {"lower": True} if gpu else {"uplo": np.uint8(ord("L"))}
        return jax.ffi.ffi_call("cusolver_potrf_ffi" if gpu else "lapack_spotrf_ffi", results)(matrices, **options)[0]

    def solve(batch):
        spec = plan.sharding("batch").spec
        mapped = jax.shard_map(factor, mesh=MESH, in_specs=spec, out_specs=spec, check_vma=False)
        return (mapped if "shard_map" in plan.specs else factor)(batch @ batch.mT).sum((1, 2))

    jnp.linalg.cholesky(jnp.eye(2))  # This registers LAPACK's kernels.
    return jax.jit(solve), plan.placed("batch", array(256, 256, 256))


PROGRAMS = {
    "transformer": transformer,
    "wide_transformer": partial(transformer, width=4096, rows=8, length=256, vocabulary=32000),
    "perceptron": perceptron,
    "wide_perceptron": partial(perceptron, width=8192, rows=512),
    "wide_sgd": partial(perceptron, width=8192, rows=512, optimizer=optax.sgd(0.1)),
    "convolutions": convolutions,
    "scanned": scanned,
    "wide_scanned": partial(scanned, rows=2),
    "inference": partial(scanned, trains=False),
    "factored": factored,
    "wide_inference": partial(scanned, rows=2, trains=False),
}

for name, (program, specs) in jobs.items():
    function, *arguments = PROGRAMS[program](Plan(specs))
    try:
        function.lower(*arguments).compile({"xla_dump_to": str(folder / name), "xla_gpu_autotune_level": 0})
    except jax.errors.JaxRuntimeError as error:
        print(f"XLA cannot compile {name}, so it is left out: {error}")
    for path in (folder / name).glob("*"):
        if not path.name.endswith(("optimizations.txt", "report.txt")):
            path.unlink()
