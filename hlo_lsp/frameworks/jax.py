"""JAX, and the libraries on it that have marks and remedies of their own."""

import re
from dataclasses import replace

from hlo_lsp.frameworks import jax_remedies
from hlo_lsp.frameworks.framework import Framework, Functions
from hlo_lsp.frameworks.jax_names import called_class, pytree_path, read_op_name

_DISTRIBUTIONS = (
    "ball|bernoulli|beta|binomial|cauchy|chisquare|dirichlet|exponential|gamma|generalized_normal|geometric|gumbel|"
    "laplace|logistic|lognormal|maxwell|multivariate_normal|normal|orthogonal|pareto|poisson|rademacher|randint|"
    "rayleigh|shuffle|triangular|truncated_normal|uniform|wald|weibull"
)

JAX = Framework(
    "JAX",
    marks=re.compile(r"HloModule p?jit_|\"p?jit\(|\bjax[/\\]+(?:_src|experimental)|jax\.errors|jaxlib"),
    read_op_name=read_op_name,
    argument_path=pytree_path,
    own_files=re.compile(
        r"(?:jax|haiku|chex)/(?:_src|experimental)/|flax/(?:core|linen|nnx|training)/|equinox/(?:_|nn/|internal/)"
        r"|optax/(?:_src|contrib|losses|schedules|transforms|tree_utils)/"
    ),
    functions=Functions(
        re.compile(r"(?:p?jit|pmap)_([^.]+).*"),
        # An optimizer that runs eagerly compiles a few functions of its own.
        helper_files=re.compile(r"-packages[/\\]+optax[/\\]"),
        control_flow=re.compile(r"scan|while|cond"),
        # JAX splits each helper into a forward and a backward part, and those lose the names of their arguments.
        eager_derivative=re.compile(r"\((?:/\*index=\d+\*/|Arg_\d+\.\d+: \w+\[[\d,]*\](?:, )?)+\) ->"),
    ),
    layer_in=called_class,
    stock_scopes=re.compile(r"eqx\.nn\."),
    stale_stacks=re.compile(r"jit\(dynamic_(?:update_)?index_in_dim\)/"),
    # What JAX finds in its persistent cache is not compiled, and so not dumped.
    forced_variables={"JAX_ENABLE_COMPILATION_CACHE": "false"},
    xla_error=re.compile(r"(?:Jax|Xla)RuntimeError: "),
    memory_fraction=0.75,
    fraction_variables=("XLA_CLIENT_MEM_FRACTION", "XLA_PYTHON_CLIENT_MEM_FRACTION"),
    explicit_collectives=re.compile(r"^(?!p?jit\()|all_gather|all_to_all|ppermute|shard_map|[px]map"),
    under_checkpoint=re.compile(r"/checkpoint/"),
    second_derivative=re.compile(r"jvp\((?:vmap\()*transpose\("),
    hessian=re.compile(r"^(?:(?!jvp\(|vmap\().)*vmap\(jvp\(vmap\(transpose\("),
    internals=re.compile(rf"threefry|philox|jit\(_(?:{_DISTRIBUTIONS})|jit\(_\w+\)/(?:vmap\(\)/)*while$"),
    passes_closures=True,
    remedies=jax_remedies.JAX,
)

FLAX_NNX = replace(
    JAX,
    name="Flax NNX",
    marks=re.compile(r"flax[/\\]+nnx[/\\]"),
    remedies=jax_remedies.FLAX_NNX,
)

FLAX_LINEN = replace(
    JAX,
    name="Flax Linen",
    marks=re.compile(r"flax[/\\]+(?:linen|core)[/\\]"),
    remedies=jax_remedies.FLAX_LINEN,
)

EQUINOX = replace(
    JAX,
    name="Equinox",
    marks=re.compile(r"\bequinox[/\\]+(?:_|nn\b|internal\b)|eqx\.nn\.|\"dynamic_(?:no)?donate\b"),
    remedies=jax_remedies.EQUINOX,
)
