"""A PyTorch/XLA program that goes well or wrong in the way that its argument names."""

import sys

import torch
import torch_xla
from torch import nn

DEVICE = torch_xla.device()


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = nn.Linear(64, 512), nn.Linear(512, 64)

    def forward(self, x):
        return x + self.down(torch.tanh(self.up(x)))


def train(batches=(4096, 4096, 4096), layers=4):
    model = nn.Sequential(*(Block() for _ in range(layers))).to(DEVICE)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for batch in batches:
        optimizer.zero_grad()
        model(torch.randn(batch, 64).to(DEVICE)).square().mean().backward()
        optimizer.step()
        torch_xla.sync()


def recompile():
    train(batches=range(8, 16), layers=1)


def exhaust():
    x = torch.randn(400_000, 8).to(DEVICE)
    scores = x @ x.T
    print(scores.softmax(-1).argmax(-1).sum().item())


def refuse():
    x = torch.randn(8, 8).to(DEVICE)
    y = torch_xla._XLAC._xla_custom_call([x], "no_such_kernel", [[8, 8]], [torch.float32], False, "", 1, {})[0]
    print(y.sum().item())


globals()[sys.argv[1]]()
