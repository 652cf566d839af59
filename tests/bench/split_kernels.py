"""Kernels as nvcc compiles them, beside the same with --split-compile.

split-code-NAME compares their machine code. split-kernels also times flash-attn's, on a GPU.
"""

import functools
import json
import os

import whole_builds
from support import real

ROUNDS = 3
# Prints each case's milliseconds, and saves a sample of its results.
TIME_KERNELS = """import itertools, json, sys, torch
from flash_attn import flash_attn_func, flash_attn_with_kvcache
from triton.testing import do_bench
times, results = {}, {}
def measure(name, call):
    torch.manual_seed(0)
    results[name] = torch.cat([each.detach().flatten()[::997].float().cpu() for each in call()])
    times[name] = do_bench(call, warmup=10, rep=60, return_mode="median")
def draw(batch, length):
    return torch.randn(batch, length, 16, 128, device="cuda", dtype=torch.bfloat16)
features = {"plain": {}, "dropout": {"dropout_p": 0.1}, "local": {"window_size": (1024, 1024)},
            "alibi": {"alibi_slopes": torch.full([16], 0.01, device="cuda")}, "softcap": {"softcap": 30.0}}
for feature, causal, length in itertools.product(features, (False, True), (4096, 4001)):
    torch.manual_seed(1)
    name, options = f"{feature}{' causal' * causal} {length}", {"causal": causal, **features[feature]}
    inputs, weights = [draw(4, length).requires_grad_() for _ in range(3)], draw(4, length)
    output = flash_attn_func(*inputs, **options)
    measure(f"forward {name}", lambda: [flash_attn_func(*inputs, **options)])
    measure(f"backward {name}", lambda: torch.autograd.grad(output, inputs, weights, retain_graph=True))
    if feature != "dropout":
        cached = draw(32, 4), draw(32, length), draw(32, length)
        measure(f"decode {name}", lambda: [flash_attn_with_kvcache(*cached, num_splits=4, **options)])
torch.save(results, sys.argv[1])
print(json.dumps(times))
"""
DIFFERENCE = """import sys, torch
a, b = map(torch.load, sys.argv[1:])
print(max(((a[name] - b[name]).norm() / a[name].norm()).item() for name in a))
"""


def python_in(build, *arguments):
    return real.call(build / "venv/bin/python", "-c", *arguments)


def compare(plain, split):
    rounds = {plain: [], split: []}
    for build in [plain, split] * ROUNDS:
        rounds[build].append(json.loads(python_in(build, TIME_KERNELS, build / "results")))
    for case in rounds[plain][0]:
        before, after = (sorted(each[case] for each in rounds[build]) for build in (plain, split))
        change, spread = after[0] / before[0] - 1, before[-1] / before[0] - 1
        yield f"{case}: {before[0]:.3f} ms, split {change:+.1%}; rounds vary by {spread:.1%}"
    difference = float(python_in(plain, DIFFERENCE, plain / "results", split / "results"))
    yield f"results differ by at most {difference:.1e} of their norm"


def split_code(name, flags, folder, data):
    # nvcc takes 1 to mean no splitting, and 0 to mean a thread for each core.
    for build, threads in {"plain": 1, "split": 0}.items():
        variables = {**os.environ, "NVCC_APPEND_FLAGS": f"--split-compile={threads}"}
        yield f"{build}: {whole_builds.run_wheelfit(name, flags, folder / build, variables)}"
    yield from whole_builds.compare_code(folder / "plain", folder / "split")


def split_kernels(folder, data):
    yield from split_code("flash-attn", whole_builds.KEEP, folder, data)
    yield from compare(folder / "plain", folder / "split")


ON_REQUEST = {
    **{
        f"split-code-{name}": functools.partial(split_code, name, [])
        for name in whole_builds.VERSIONS
    },
    "split-code-flash-keep": functools.partial(split_code, "flash-attn", whole_builds.KEEP),
    "split-kernels": split_kernels,
}
