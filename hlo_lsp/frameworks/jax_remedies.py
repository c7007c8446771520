"""Each remedy in the words of JAX, and of the libraries on it whose users need others."""

from hlo_lsp.frameworks.remedies import Remedy

_CARRY = (
    "Put {arguments} into the scan's carry instead of its xs and ys, scan over the layers' numbers, and write each "
    "layer back with .at[number].set(...)."
)
_WHOLE_STEP = (
    "Put the whole step, from the loss to the update, into one function, and wrap that in {jit} once, outside the loop."
)
_CUDNN = 'Use jax.nn.dot_product_attention(..., implementation="cudnn"), which never holds the scores.'
_CUDNN_IN_FLAX = f"{_CUDNN} Flax's own attention layer takes a function that calls it as attention_fn."

JAX = {
    Remedy.DONATE: "If the caller does not need the old value afterwards, donate {arguments}, with the jit's "
    "donate_argnums.",
    Remedy.CARRY: _CARRY,
    Remedy.CARRY_AND_DONATE: f"{_CARRY} Donate it too, with the jit's donate_argnums.",
    Remedy.KEEP_THE_TYPE: "Return {arguments} with the type that it came in, {type}, by a cast with astype.",
    Remedy.CHECKPOINT_LAYERS: "Wrap {layers} in jax.checkpoint.",
    Remedy.CHECKPOINT_LOOP_BODY: "Wrap the body of the loop in jax.checkpoint.",
    Remedy.NESTED_LOOPS: "Nest two scans, an outer one of {outer} trips around an inner one of {inner}, and wrap "
    "the outer body in jax.checkpoint.",
    Remedy.REMAINING_TRIPS: "Leave the last {trips} to a plain scan.",
    Remedy.PIECES: "Compute it and what uses it in {pieces} pieces, with jax.lax.map(f, xs, batch_size=...).",
    Remedy.PIECES_UNDER_GRADIENT: "Compute it and what uses it in {pieces} pieces, with "
    "jax.lax.map(jax.checkpoint(f), xs, batch_size=...). Without the checkpoint, the backward pass keeps them all.",
    Remedy.HESSIAN_IN_PIECES: "Compute the Hessian's columns in {pieces} pieces, with jax.lax.map(lambda v: "
    "jax.jvp(jax.grad(f), (x,), (v,))[1], jnp.eye(x.size), batch_size=...).",
    Remedy.REDUCE_IN_THE_LOOP: "Do inside the loop what is now done to the stack. With jax.lax.scan, keep a sum over "
    "the trips or the last value in the carry, and return from each trip only what is small.",
    Remedy.THIN_IN_THE_LOOP: "Stack only the slices that are kept, with an outer scan of {outer} trips around an inner "
    "one of {inner} that returns only its carry.",
    Remedy.FUSED_ATTENTION: _CUDNN,
    Remedy.READ_BEFORE_UPDATE: "Read all that you need of the old value before you update it, and afterwards "
    "only the new one.",
    Remedy.UNROLL_TWICE: "Pass unroll=2 to the scan or fori_loop, so that two buffers take turns.",
    Remedy.PASS_AS_ARGUMENT: "Pass the array, or the model that holds it, as an argument of the jitted function "
    "instead of closing over it. If XLA computed it from smaller constants, put those through "
    "jax.lax.optimization_barrier.",
    Remedy.CAST_DOWN: "Unless you need the precision, cast the wider operand down with astype. To accumulate in "
    "the wider type, keep both narrow and pass preferred_element_type.",
    Remedy.SHARD_ARGUMENT: "Split each along its largest dimension that {ways} divides: in jax.device_put(array, "
    "NamedSharding(mesh, P(...))), and in out_shardings where it is returned, give that dimension {axes}. This may "
    "add traffic between the devices.",
    Remedy.AGREE_ON_SHARDING: "Unless the exchange is intended, make the two sides agree. Either may be the wrong "
    "one: an argument's sharding, a with_sharding_constraint or out_shardings. If it is an operation that needs the "
    "dimension whole, split another.",
    Remedy.CHANGE_THE_SPEC: "Unless the exchange is intended, give {array} {spec}.",
    Remedy.CONSTRAIN_ACTIVATIONS: "Constrain the activations between the layers to {spec}.",
    Remedy.SHARD_BATCH: "Split {arguments}: in jax.device_put(array, NamedSharding(mesh, P(...))), give the first "
    "dimension {axes}.",
    Remedy.MAP_OVER_SHARDS: "XLA cannot partition a library's call. If it treats each slice of that dimension alone, "
    "wrap it in jax.shard_map, with that dimension split in in_specs and out_specs, and check_vma=False.",
    Remedy.PAD_TO_FEW_SHAPES: "Pad {arguments} to one shape, or to a few such as powers of two, before the call, and "
    "mask the padding.",
    Remedy.TRACE_THE_CONSTANT: "Pass the value as an ordinary argument: leave it out of static_argnums, and do not "
    "close over it.",
    Remedy.COMPILE_ONCE: "Make the function and its jax.jit once, outside the loop, and pass what changes as "
    "arguments. If it is made only once, JAX_EXPLAIN_CACHE_MISSES=1 says what differs, such as a weak type.",
    Remedy.ROLL_THE_LOOP: "Write the loop with jax.lax.scan, without unroll, so that its body is compiled once. For "
    "layers, stack their weights and scan over the stack.",
    Remedy.COMPILE_THE_STEP: _WHOLE_STEP.format(jit="jax.jit"),
    Remedy.RAISE_MEMORY_FRACTION: "XLA_PYTHON_CLIENT_MEM_FRACTION={fraction} would be enough.",
    Remedy.SHRINK_PARAMETERS: "A checkpoint or a smaller batch cannot shrink parameters and their gradients: shard "
    "them over more devices, or store them in a narrower type.",
    Remedy.SHRINK_OPTIMIZER_STATE: "A checkpoint or a smaller batch cannot shrink the optimizer's state: shard it over "
    "more devices, or take an optimizer that keeps less, such as optax.adafactor.",
    Remedy.SHRINK_BATCH: "Activations shrink with the batch: take {fraction} of it in each step, or on each device.",
    Remedy.SHRINK_ARGUMENTS: "Those are the weights, the batch and state such as a cache, so jax.checkpoint cannot "
    "help: shard them over more devices, or store them in a narrower type.",
    Remedy.SHRINK_OUTPUTS: "Return less, or shard the outputs (out_shardings); where they replace arguments, "
    "donate those.",
    Remedy.SHRINK_TEMPORARIES: "Those are values on the way, such as activations: use a smaller batch, work in "
    "chunks, or under a gradient use jax.checkpoint.",
    Remedy.LIST_LIVE_ARRAYS: "jax.live_arrays() lists the arrays that are alive.",
    Remedy.SHRINK_KERNEL: "For a Pallas kernel, use smaller blocks, or raise vmem_limit_bytes as far as the chip "
    "has room.",
    Remedy.GET_OPTIMIZED_TEXT: "compiled.as_text()",
}

FLAX_NNX = {
    **JAX,
    Remedy.CHECKPOINT_LAYERS: "Call {layers} through nnx.remat, as in nnx.remat(lambda layer, x: layer(x))(layer, x).",
    Remedy.CHECKPOINT_LOOP_BODY: "Wrap the body of the scan in nnx.remat.",
    Remedy.COMPILE_THE_STEP: _WHOLE_STEP.format(jit="nnx.jit"),
    Remedy.FUSED_ATTENTION: _CUDNN_IN_FLAX,
}

_KEEP_NAMES = "That changes an automatic name, so pass the old one as name= if you have saved parameters."

FLAX_LINEN = {
    **JAX,
    Remedy.CHECKPOINT_LAYERS: f"Wrap the class of {{layers}} in nn.remat, after giving it one if it has none. "
    f"{_KEEP_NAMES}",
    Remedy.CHECKPOINT_LOOP_BODY: f"Wrap the scanned class in nn.remat. {_KEEP_NAMES}",
    Remedy.FUSED_ATTENTION: _CUDNN_IN_FLAX,
}

_DONATE_ALL = (
    'Give eqx.filter_jit donate="all", or donate="all-except-first" with what the caller needs afterwards as the first '
    "argument."
)

# The names that eqx.filter_jit gives its arguments are not the user's, so these words do without them.
EQUINOX = {
    **JAX,
    Remedy.DONATE: _DONATE_ALL,
    Remedy.CARRY_AND_DONATE: f"{_CARRY.format(arguments='it')} {_DONATE_ALL}",
    Remedy.CARRY: _CARRY.format(arguments="it"),
    Remedy.KEEP_THE_TYPE: JAX[Remedy.KEEP_THE_TYPE].replace("{arguments}", "it"),
    Remedy.CHECKPOINT_LAYERS: "Call {layers} through eqx.filter_checkpoint.",
    Remedy.COMPILE_THE_STEP: _WHOLE_STEP.format(jit="eqx.filter_jit"),
}
