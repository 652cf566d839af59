"""For a machine with a GPU, whose Python has a CUDA torch. It needs no network once the downloads are there."""

import json
import sys

import pytest
from support import real, wheels
from support.environment import DIST, WHEELFIT
from support.sample import Sample

pytestmark = real.needs_gpu

CONV = """import torch
from causal_conv1d.causal_conv1d_interface import causal_conv1d_fn, causal_conv1d_ref
inputs = [torch.randn(*shape, device="cuda", requires_grad=True) for shape in [(4, 256, 512), (256, 4), (256,)]]
ours, reference = (each(*inputs, activation="silu") for each in (causal_conv1d_fn, causal_conv1d_ref))
torch.testing.assert_close(ours, reference, rtol=3e-3, atol=1e-2)
for a, b in zip(*(torch.autograd.grad(each.mean(), inputs) for each in (ours, reference))):
    torch.testing.assert_close(a, b, rtol=1e-2, atol=1e-5)
"""
SAMPLE = """import torch, wheelfit_sample as sample
gate, value = torch.randn(2, 33, 1000, device="cuda", dtype=torch.float16)
functional = torch.nn.functional
torch.testing.assert_close(sample.swiglu(gate, value), (functional.silu(gate.float()) * value).half())
torch.testing.assert_close(sample.rms_norm(gate), functional.rms_norm(gate.float(), [1000], eps=1e-6).half())
"""
ATTENTION = """import torch
from flash_attn import flash_attn_func
from torch.nn.attention import SDPBackend, sdpa_kernel
for dtype, size, causal in [(torch.float16, 64, False), (torch.bfloat16, 128, True), (torch.float16, 256, True)]:
    inputs = [torch.randn(2, 512, 8, size, device="cuda", dtype=dtype, requires_grad=True) for _ in range(3)]
    ours = flash_attn_func(*inputs, causal=causal).float()
    with sdpa_kernel(SDPBackend.MATH):
        heads = [x.float().transpose(1, 2) for x in inputs]
        reference = torch.nn.functional.scaled_dot_product_attention(*heads, is_causal=causal).transpose(1, 2)
    weights, slack = torch.randn_like(ours), 8 * torch.finfo(dtype).eps
    torch.testing.assert_close(ours, reference, rtol=slack, atol=slack)
    for a, b in zip(*(torch.autograd.grad(each, inputs, weights) for each in (ours, reference))):
        torch.testing.assert_close(a, b, rtol=slack, atol=slack)
try:
    flash_attn_func(*inputs, dropout_p=0.1)
except RuntimeError as error:
    assert "does not support dropout" in str(error)
else:
    raise AssertionError("a trimmed build ignored dropout_p")
"""
KEPT = (
    ATTENTION.replace("(torch.float16, 64, False)", "(torch.bfloat16, 128, False)")
    .replace(", (torch.float16, 256, True)", "")
    .replace("*inputs, dropout_p=0.1", "*(x[..., :64] for x in inputs)")
    .replace("does not support dropout", "--keep")
)


def test_the_samples_kernels_match_torch_however_it_was_installed(tmp_path):
    for python in Sample(tmp_path, sys.executable).installs():
        real.call(python, "-c", SAMPLE)


@pytest.mark.parametrize(
    "program", [WHEELFIT, DIST / f"wheelfit-{wheels.ARCH}"], ids=["ordinary", "self-contained"]
)
def test_the_probe_kernel_runs(program):
    host = json.loads(real.call(program, "probe", "--test", "--json"))
    assert {gpu["test"] for gpu in host["gpus"]} == {"passed"}


def test_causal_conv1d_compiles_matches_its_reference_and_installs_elsewhere(tmp_path):
    first, second = (
        real.layered_on(sys.executable, tmp_path / name) for name in ("first", "second")
    )
    request = real.from_sdist("causal-conv1d", "1.7.0")
    plan = real.wheelfit("install", *request, "--python", first)
    (package,) = plan["packages"]
    print(package)
    assert (plan["gpu_source"], package["action"], package["smoke_test"]) == (
        "the visible GPUs",
        "build",
        "passed",
    )
    real.call(first, "-c", CONV)

    real.wheelfit("build", *request, "--python", first, "-o", tmp_path)
    flags = [
        "--no-default-index",
        "--index",
        tmp_path / "index.json",
        "--no-cache",
        "--build",
        "never",
    ]
    (package,) = real.wheelfit("install", "causal-conv1d", *flags, "--python", second)["packages"]
    assert (package["action"], package["installed"]) == ("wheel", True)
    real.call(second, "-c", CONV)


def test_flash_attn_compiles_trimmed_and_matches_torch(tmp_path):
    python = real.layered_on(sys.executable, tmp_path)
    flags = ["--without", "dropout,alibi,softcap,local", "--python", python]
    (package,) = real.wheelfit("install", *real.from_sdist("flash-attn", "2.8.3.post2"), *flags)[
        "packages"
    ]
    print(package)
    assert (package["action"], package["smoke_test"]) == ("build", "passed")
    real.call(python, "-c", ATTENTION)


def test_flash_attn_keeps_one_head_size_and_raises_for_another(tmp_path):
    python = real.layered_on(sys.executable, tmp_path)
    flags = ["--keep", "hdim128,bf16", "--without", "dropout,alibi,softcap,local"]
    request = real.from_sdist("flash-attn", "2.8.3.post2")
    (package,) = real.wheelfit("install", *request, *flags, "--python", python)["packages"]
    assert (package["action"], package["smoke_test"]) == ("build", "passed")
    real.call(python, "-c", KEPT)
