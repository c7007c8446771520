"""PyTorch/XLA."""

import re
from dataclasses import replace

from hlo_lsp.frameworks.framework import Framework, Functions
from hlo_lsp.frameworks.labels import DEEPEST_SCOPE, Label
from hlo_lsp.frameworks.remedies import Remedy

_OPERATION = re.compile(r"(?:aten|prim|xla)__")
_OWN_FILES = re.compile(
    r"torch/(?:_|(?:amp|autograd|distributed|nn|optim|utils)/|functional\.py)"
    r"|torch_xla/(?:_|(?:amp|core|distributed|experimental|utils)/|torch_xla\.py)"
)
_OWN_MODULE = re.compile(rf"(?:^|/)(?={_OWN_FILES.pattern})([\w/]+)\.py$")

# The CPU's compiler undoes a checkpoint, so no finding promises that it saves anything.
_REMEDIES = {
    Remedy.DONATE: "If the old value is not needed afterwards, update the tensor in place, as with add_ or "
    "index_copy_, and call torch_xla.sync() before you read any result.",
    Remedy.PIECES: "Compute it and what uses it in {pieces} pieces, in a loop over x.chunk({pieces}) with "
    "torch_xla.sync() after each.",
    Remedy.PIECES_UNDER_GRADIENT: "Split the batch with x.chunk({pieces}), and call backward() and torch_xla.sync() "
    "for each piece, so that the gradients add up. Divide a loss that is a mean by {pieces}.",
    Remedy.CAST_DOWN: "Unless you need the precision, cast the wider operand down, as with .to(torch.bfloat16).",
    Remedy.SHARD_ARGUMENT: "Split it over the mesh, with torch_xla.distributed.spmd.mark_sharding(tensor, mesh, spec).",
    Remedy.SHARD_BATCH: "Split {arguments} along its batch dimension, with "
    "torch_xla.distributed.spmd.mark_sharding(batch, mesh, spec).",
    Remedy.AGREE_ON_SHARDING: "Unless the exchange is intended, correct the mark_sharding that asks for it, so that "
    "the shardings on both sides agree.",
    Remedy.PAD_TO_FEW_SHAPES: "Pad the input to one shape, or to a few such as powers of two, with "
    "torch.nn.functional.pad before it goes to the device.",
    Remedy.TRACE_THE_CONSTANT: "End each step with torch_xla.sync(), so that the graph does not grow. Keep an index "
    "that changes in a tensor, and use index_select in place of x[i].",
    Remedy.ROLL_THE_LOOP: "Call torch_xla.sync() at the end of each trip, so that one trip is compiled once.",
    Remedy.SHRINK_ARGUMENTS: "Those are the weights, the optimizer's state and the batch, so a checkpoint cannot "
    "help: split them over more devices with mark_sharding, or store them in a narrower type, as with "
    "model.to(torch.bfloat16).",
    Remedy.SHRINK_OUTPUTS: "Every tensor that Python still holds at torch_xla.sync() is an output, so del those that "
    "you do not need.",
    Remedy.SHRINK_TEMPORARIES: "Those are values on the way, such as activations: use a smaller batch, work in "
    "chunks with torch_xla.sync() after each, or on an accelerator call each block through "
    "torch_xla.utils.checkpoint.checkpoint.",
}


def _read_op_name(op_name: str) -> Label:
    """Reads a name such as `attn.2/qkv.1/aten__mm`, which has scopes only under `xp.Trace`."""
    return Label(tuple(name for name in op_name.split("/")[:-1] if not _OPERATION.match(name))[:DEEPEST_SCOPE])


def _own_module(file: str, _function: str) -> str:
    """Returns `torch.nn.linear` for a file of torch's. Only the innermost frame is kept, so the user's line is lost."""
    found = _OWN_MODULE.search(file.replace("\\", "/"))
    return ".".join(name for name in found[1].split("/") if name not in ("modules", "__init__")) if found else ""


TORCH_XLA = Framework(
    "PyTorch/XLA",
    marks=re.compile(
        r"SyncTensorsGraph|\btorch_xla[/\\.]|[\"/](?:aten|prim|xla)__|\bRuntimeError: Error \w+ing computation"
    ),
    read_op_name=_read_op_name,
    argument_path=lambda _: (),
    own_files=_OWN_FILES,
    # It also compiles a graph for each tensor that is printed, such as the norm of a weight.
    functions=Functions(re.compile(r"(SyncTensorsGraph)\.\d+"), fewest_operations=5),
    layer_in=_own_module,
    empty_names=re.compile(r"(?:.*/)?xla__device_data"),
    mute_files=re.compile(r"torch[/\\]autograd[/\\]"),
    stackless_backward=re.compile(r"aten__"),
    variables={"XLA_HLO_DEBUG": "1"},
    # Since 2.9 it drops XLA's status code, so an error is known by where it is raised, or by its words.
    xla_error=re.compile(
        r"_XLAC\._xla_(?:step_marker|sync_multi|wait_device_ops|warm_up_cache)\(.*\n(?:  .*\n)*\w+Error: "
        r"(?:Bad StatusOr access: )?"
        r"|(?:Runtime|Value)Error: (?:Bad StatusOr access: |(?=Error (?:preparing|dispatching) computation"
        r"|Out of memory allocating|XLA:[CGT]PU|during context \[|No registered implementation|Unknown custom-call))"
    ),
    remedies=_REMEDIES,
)

TORCH_XLA_SAVED = replace(
    TORCH_XLA,
    marks=re.compile(r"HloModule IrToHlo"),
    remedies={remedy: words for remedy, words in _REMEDIES.items() if remedy is not Remedy.DONATE},
    caveat="The text that PyTorch/XLA saves leaves out the donations that it makes, so what is updated in place "
    "counts twice. The dumps of hlo-lsp run have them.",
)
