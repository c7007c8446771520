"""TensorFlow, under `jit_compile=True` or auto-clustering."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from hlo_lsp.frameworks.framework import Framework, Functions
from hlo_lsp.frameworks.labels import DEEPEST_SCOPE, Label, Phase
from hlo_lsp.frameworks.remedies import Remedy

_OP_NAME = re.compile(r'op_name="([^"]*)"')
_GRADIENT = re.compile(r"(?<![^/])(?:gradient_tape/|gradients(?:_\d+)?/(?=.*_grad/))")

_REMEDIES = {
    Remedy.CHECKPOINT_LAYERS: "Call {layers} through tf.recompute_grad, as in tf.recompute_grad(block)(x).",
    Remedy.PIECES: "Compute it and what uses it in {pieces} or more equal pieces, with tf.map_fn over the input "
    "reshaped to (pieces, -1, ...).",
    Remedy.PIECES_UNDER_GRADIENT: "Reshape the batch into {pieces} or more equal pieces, loop over that tensor with a "
    "tf.GradientTape inside the loop, and add up the gradients. Divide a loss that is a mean by the number of pieces.",
    Remedy.PASS_AS_ARGUMENT: "Pass the array as a tensor, in an argument of the tf.function, instead of closing "
    "over it.",
    Remedy.CAST_DOWN: "Unless you need the precision, cast the wider operand down with tf.cast.",
    Remedy.PAD_TO_FEW_SHAPES: "Pad the input to one shape, or to a few such as powers of two, with tf.pad before "
    "the call. XLA compiles each shape, even under an input_signature.",
    Remedy.TRACE_THE_CONSTANT: "Pass the value as a tensor, with tf.constant, and not as a Python number.",
    Remedy.COMPILE_ONCE: "Make the tf.function once, outside the loop, and pass what changes as arguments.",
    Remedy.ROLL_THE_LOOP: "Loop over tf.range in place of range, so that the body is compiled once.",
    Remedy.SHRINK_ARGUMENTS: "Those are the weights, the optimizer's state and the batch, so tf.recompute_grad cannot "
    'help: store them in a narrower type, as with a layer\'s dtype="bfloat16".',
    Remedy.SHRINK_OUTPUTS: "Return less; where an output replaces an argument, assign to a tf.Variable instead.",
    Remedy.SHRINK_TEMPORARIES: "Those are values on the way, such as activations: use a smaller batch, work in "
    "chunks with tf.map_fn, or under a gradient call each block through tf.recompute_grad.",
    Remedy.GET_OPTIMIZED_TEXT: 'f.experimental_get_compiler_ir(*args)(stage="optimized_hlo")',
}


def _read_op_name(op_name: str) -> Label:
    """Reads a name such as `net/dense/MatMul`, or that of its gradient, `gradient_tape/net/dense/MatMul/MatMul_1`."""
    path, gradients = _GRADIENT.subn("", op_name)
    return Label(tuple(path.split("/")[:-1])[:DEEPEST_SCOPE], Phase.BACKWARD if gradients else Phase.OTHER)


def _reader_for(lines: Sequence[str]) -> Callable[[str], Label]:
    """Returns a reader that pairs the two passes, since only its gradient shows that an operation is a forward one."""
    labels = set(map(_read_op_name, {name for line in lines for name in _OP_NAME.findall(line)}))
    differentiated = {scope[0] for scope, phase in labels if scope and phase is Phase.BACKWARD}
    layers = {
        scope[:depth] for scope, phase in labels if phase is not Phase.BACKWARD for depth in range(len(scope) + 1)
    }

    def read(op_name: str) -> Label:
        scope, phase = _read_op_name(op_name)
        if phase is not Phase.BACKWARD:
            return Label(scope, Phase.FORWARD if op_name.partition("/")[0] in differentiated else phase)
        ends_in_operation = scope not in layers and scope[:-1] in layers
        return Label(scope[:-1] if ends_in_operation else scope, phase)

    return read


TENSORFLOW = Framework(
    "TensorFlow",
    marks=re.compile(r"HloModule cluster_\d|\"XLA_Args\"|tensorflow[/\\.]+python|gradient_tape/|tf2xla"),
    read_op_name=_read_op_name,
    reader_for=_reader_for,
    argument_path=lambda _: (),
    own_files=re.compile(r"tensorflow/python/|keras/src/"),
    # Each trace gets a new number. An optimizer of Keras 2 compiles its update for each variable.
    functions=Functions(
        re.compile(r"(?:a_inference_|(?=cluster_))(cluster_\d+|.+?(?=_\d+__))(?:_\d+)?__.*"),
        helpers=re.compile(r"_update_step_xla"),
        fewest_operations=0,
    ),
    empty_names=re.compile(r"XLA_Args|XLA_Retvals"),
    mute_files=re.compile(r"tensorflow[/\\]python[/\\]|^dummy_file_name$"),
    # The same classes are raised for a missing file or a wrong shape, so the text has to speak of XLA.
    xla_error=re.compile(
        r"errors_impl\.(?:ResourceExhaustedError: |\w+Error: (?=(?s:.{0,20000}?)(?:XLA|_XlaMustCompile|tf2xla)))"
        r"(?:Graph execution error:\n(?:(?:Detected at node |  |<stack traces).*\n|\n)*)?"
    ),
    error_noise=re.compile(
        r"\[_XlaMustCompile=[^\]]*\]| compatible with node(?= \{\{)| ?\{\{(?:function_)?node [^}]*\}\}| \[Op:\w+\]"
    ),
    error_stack=re.compile(r"(?:The op is created at|Stack trace for op definition):((?:\s+File .*)+)"),
    remedies=_REMEDIES,
)

# Where TensorFlow has cut a cluster out of a graph, its arguments and results are not the user's to change.
TENSORFLOW_FUNCTION = replace(
    TENSORFLOW,
    marks=re.compile(r"HloModule a_inference_"),
    remedies={
        **_REMEDIES,
        Remedy.DONATE: "If the old value is not needed afterwards, keep it in a tf.Variable, and assign to that inside "
        "the function in place of returning it.",
    },
)
