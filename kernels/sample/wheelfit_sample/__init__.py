"""Both functions take contiguous float16 tensors on a CUDA device."""

import importlib

import torch

# Loading it registers the operators.
importlib.import_module("wheelfit_sample._C")


def swiglu(gate: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """silu(gate) * value."""
    result: torch.Tensor = torch.ops.wheelfit_sample.swiglu(gate, value)
    return result


def rms_norm(rows: torch.Tensor, epsilon: float = 1e-6) -> torch.Tensor:
    """Divides each row, along the last dimension, by its root mean square."""
    result: torch.Tensor = torch.ops.wheelfit_sample.rms_norm(rows, epsilon)
    return result
