"""conda-forge's builds beside PyPI's torch. They are for Python 3.11 on x86-64."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from support import real
from support.environment import codes

FLAGS = ["--trust", "conda-forge", "--build", "never"]
REBOUND = "__cxa_call_terminate@CXXABI_1.3.15 is bound to std::terminate"


def install(python: Path, *arguments: str) -> dict[str, Any]:
    return dict(real.wheelfit("install", *arguments, *FLAGS, "--python", python)["packages"][0])


def changes(python: Path) -> list[str]:
    (path,) = python.parent.parent.glob("lib/*/site-packages/*.dist-info/wheelfit-conda.json")
    return [each["change"] for each in json.loads(path.read_text())["changes"]]


def test_causal_conv1d_is_repaired_and_imports(tmp_path: Path) -> None:
    python = real.layered_on(real.python_with("2.10.0"), tmp_path)
    package = install(python, "causal-conv1d==1.6.0", "--only", "pypi", "--gpu", "sm_90")
    assert package["installed"] and package["url"].endswith(".conda")
    assert changes(python) == [REBOUND]
    real.call(python, "-c", "import torch, causal_conv1d, causal_conv1d_cuda")
    real.call(python, "-m", "pip", "uninstall", "-y", "causal-conv1d")
    assert not list(tmp_path.glob("lib/*/site-packages/causal*"))


def test_torch_spline_conv_needs_no_repair_and_computes(tmp_path: Path) -> None:
    """It is a build for the CPU, and lacks the modules that a torch for CUDA calls for."""
    python = real.layered_on(real.python_with("2.7.1"), tmp_path)
    allowed = ["--allow", "gpu", "--allow", "no-extension"]
    package = install(python, "torch-spline-conv", "--only", "pypi", *allowed)
    assert package["installed"] and package["url"].endswith(".conda")
    assert changes(python) == []
    code = """import torch
from torch_spline_conv import spline_weighting
x, weight, basis, index = torch.randn(9, 4), torch.randn(5, 4, 3), torch.rand(9, 2), torch.randint(5, (9, 2))
reference = torch.einsum("ei,esio,es->eo", x, weight[index], basis)
torch.testing.assert_close(spline_weighting(x, weight, basis, index), reference)"""
    real.call(python, "-c", code)


def test_flash_attn_for_cuda_13_loses_libpython_and_imports_when_allowed(tmp_path: Path) -> None:
    """PyPI's torch 2.10 is for CUDA 12.8, so this build needs a runtime of its own."""
    python = real.layered_on(real.python_with("2.10.0"), tmp_path)
    flags = [*FLAGS, "--only", "conda-forge", "--python", python]
    (listed,) = real.wheelfit("plan", "flash-attn==2.8.3", *flags)["packages"]
    build = next(each for each in listed["rejected"] if codes(each["problems"]) == {"cuda"})
    real.call(python, "-m", "pip", "install", "nvidia-cuda-runtime==13.0.*")
    (runtime,) = tmp_path.glob("lib/*/site-packages/nvidia/cu13/lib")
    with_runtime = ["env", f"LD_LIBRARY_PATH={runtime}"]
    command = ["install", build["url"], "--gpu", "sm_90", "--allow", "cuda", "--python", python]
    real.call(*with_runtime, real.WHEELFIT, "--cache-dir", real.HOME / "cache", *command)
    assert changes(python) == ["libpython3.11.so.1.0 is no longer named", REBOUND]
    real.call(*with_runtime, python, "-c", "import flash_attn, flash_attn_2_cuda")
