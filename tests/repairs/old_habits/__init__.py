import torch

from ._C import on_cpu as on_cpu
from ._C import on_gpu as on_gpu


@torch.jit.script
def scripted(x: torch.Tensor) -> torch.Tensor:
    return x * 2 + 1


def traced(x):
    return torch.jit.trace(lambda y: y + 3, x)(x)
