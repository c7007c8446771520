"""PyTorch/XLA programs, each without and with the remedy that it is named after."""

import torch
import torch_xla
from pairs import run_pairs
from torch import nn
from torch_xla.utils.checkpoint import checkpoint

DEVICE = torch_xla.device()


def data(*shape, dtype=torch.float32):
    return torch.randn(*shape, dtype=dtype).to(DEVICE)


def donate(is_mended):
    cache, row = data(8192, 1024), data(1, 1024)
    at = torch.tensor([5]).to(DEVICE)
    new = cache.index_copy_(0, at, row) if is_mended else cache.index_copy(0, at, row)
    torch_xla.sync(wait=True)
    return new


def checkpoint_layers(is_mended):
    blocks = [nn.Sequential(nn.Linear(64, 1024), nn.Tanh(), nn.Linear(1024, 64)).to(DEVICE) for _ in range(8)]
    x = data(4096, 64).requires_grad_()
    for block in blocks:
        x = checkpoint(block, x) if is_mended else block(x)
    x.square().mean().backward()
    torch_xla.sync(wait=True)


def pieces(is_mended):
    queries, keys, nearest = data(8192, 16), data(8192, 16), []
    for piece in queries.chunk(8 if is_mended else 1):
        nearest.append((piece @ keys.T).softmax(-1).argmax(-1))
        torch_xla.sync(wait=True)


def pieces_under_gradient(is_mended):
    x, w = data(8192, 16), data(16, 8192).requires_grad_()
    for piece in x.chunk(8 if is_mended else 1):
        (piece @ w).logsumexp(-1).sum().backward()
        torch_xla.sync(wait=True)


def cast_down(is_mended):
    x, w = data(2048, 2048, dtype=torch.bfloat16), data(2048, 2048)
    y = x @ w.to(torch.bfloat16) if is_mended else x.float() @ w
    torch_xla.sync(wait=True)
    return y


def pad_to_few_shapes(is_mended):
    for length in range(9, 17):
        x = torch.randn(length, 8)
        x = nn.functional.pad(x, (0, 0, 0, 32 - length)) if is_mended else x
        x.to(DEVICE).tanh().sum().item()


def trace_the_constant(is_mended):
    table = data(64, 8)
    for step in range(2, 10):
        row = table.index_select(0, torch.tensor([step]).to(DEVICE)) if is_mended else table[step]
        row.tanh().sum().item()


def end_each_step(is_mended):
    x = data(24, 24)
    for _ in range(8):
        x = (x @ x).tanh()
        if is_mended:
            torch_xla.sync()
        x.sum().item()


def roll_the_loop(is_mended):
    x = data(16, 16)
    for _ in range(200):
        x = (x @ x).tanh()
        if is_mended:
            torch_xla.sync()
    torch_xla.sync(wait=True)


def shrink_arguments(is_mended):
    model = nn.Linear(4096, 4096).to(torch.bfloat16 if is_mended else torch.float32).to(DEVICE)
    model.weight[0, 0].item()


def shrink_outputs(is_mended):
    wide = data(4096, 1) * data(1, 4096)
    total = wide[0].sum()
    if is_mended:
        del wide
    torch_xla.sync(wait=True)
    return total


run_pairs(
    donate,
    checkpoint_layers,
    pieces,
    pieces_under_gradient,
    cast_down,
    pad_to_few_shapes,
    trace_the_constant,
    end_each_step,
    roll_the_loop,
    shrink_arguments,
    shrink_outputs,
)
