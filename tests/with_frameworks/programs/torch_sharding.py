"""PyTorch/XLA programs on four devices, each without and with the remedy that it is named after."""

import torch
import torch_xla
import torch_xla.distributed.spmd as xs
from pairs import run_pairs

torch_xla.runtime.use_spmd()
MESH = xs.Mesh(list(range(4)), (4,), ("data",))


def data(*shape, spec=None):
    tensor = torch.randn(*shape).to(torch_xla.device())
    if spec:
        xs.mark_sharding(tensor, MESH, spec)
    return tensor


def shard_argument(is_mended):
    x, w = data(64, 4096, spec=("data", None)), data(4096, 4096, spec=(None, "data") if is_mended else None)
    y = x @ w
    torch_xla.sync(wait=True)
    return y


def shard_batch(is_mended):
    x, w = data(65536, 64, spec=("data", None) if is_mended else None), data(64, 64, spec=(None, None))
    y = (x @ w).tanh()
    torch_xla.sync(wait=True)
    return y


def agree_on_sharding(is_mended):
    y = data(4096, 4096, spec=("data", None)).tanh()
    xs.mark_sharding(y, MESH, ("data", None) if is_mended else (None, "data"))
    torch_xla.sync(wait=True)


run_pairs(shard_argument, shard_batch, agree_on_sharding)
