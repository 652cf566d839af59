"""Real packages for sm_90 from a cold cache: build-NAME with wheelfit, and stock-NAME with pip.

shortcuts-NAME runs both and compares their code. `shortcuts` does that for five packages.
"""

import functools
import json
import os
import resource
import statistics
import subprocess
import time

from support import real, same_code, wheels
from support.environment import ROOT, WHEELFIT

CORPUS = json.loads((ROOT / "tests/packages/packages.json").read_text())["packages"]
VERSIONS = {each["name"]: each["version"] for each in CORPUS if "version" in each}
KEEP = ["--keep", "hdim128,bf16"]
WITHOUT = ["--without", "dropout,alibi,softcap,local"]
FLASH_CASES = {
    "flash-keep": KEEP,
    "flash-without": WITHOUT,
    "flash-trim": [*KEEP, *WITHOUT],
    "flash-trim-8g": [*KEEP, *WITHOUT, "--memory", "8G"],
}
# What a user who has read their READMEs sets.
STOCK = {
    "TORCH_CUDA_ARCH_LIST": "9.0", "FORCE_ONLY_CUDA": "1", "CAUSAL_CONV1D_FORCE_BUILD": "TRUE",
    "MAMBA_FORCE_BUILD": "TRUE", "FLASH_ATTENTION_FORCE_BUILD": "TRUE", "FLASH_ATTN_CUDA_ARCHS": "90",
    "FORCE_CUDA": "1",
}  # fmt: skip
HEADER_BOUND = [
    "torch-scatter",
    "torch-cluster",
    "chamferdist",
    "spatial-correlation-sampler",
    "mmcv",
]


def environment(folder):
    return real.layered_on(real.any_torch(os.environ.get("BENCH_TORCH")), folder / "venv")


class Timed:
    def __init__(self, command, **options):
        start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
        self.output = subprocess.check_output(list(map(str, command)), text=True, **options)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        self.wall = time.monotonic() - start

    def __str__(self):
        return f"{self.wall:.0f} s, {self.cpu:.0f} s of CPU"


def run_wheelfit(name, flags, folder, variables=None):
    python = environment(folder)
    real.download_tools(python)
    request = [*real.from_sdist(name, VERSIONS[name]), *flags, "--no-deps", "--json", "--gpu=sm_90"]
    request += ["--python", python, "--cache-dir", folder / "cache"]
    return Timed([WHEELFIT, "install", *request], env=variables)


def newer_standard(python, folder):
    """Old packages ask for C++17, with which today's torch does not compile."""
    version = real.call(python, "-c", "import torch; print(torch.__version__)").split(".")
    if (int(version[0]), int(version[1])) < (2, 14):
        return {}
    wheels.write_tree(folder, {"g++": '#!/bin/sh\nexec g++ "$@" -std=c++20\n'})
    (folder / "g++").chmod(0o755)
    return {"CXX": str(folder / "g++"), "NVCC_APPEND_FLAGS": "-std=c++20"}


def run_pip(name, folder):
    python, jobs = environment(folder), str(len(os.sched_getaffinity(0)))
    real.download_tools(python)
    pip = [python, "-m", "pip", "install", "--no-deps", "--no-cache-dir", "--no-index"]
    real.call(*pip, "--ignore-installed", "-f", real.DOWNLOADS, "setuptools<81", "wheel")
    variables = {"MAX_JOBS": jobs, **STOCK, **newer_standard(python, folder), **os.environ}
    source = real.pypi_sdist(name, VERSIONS[name])
    return Timed([*pip, "--no-build-isolation", source], env=variables)


def build(name, flags, folder, data):
    took = run_wheelfit(name, flags, folder)
    (package,) = json.loads(took.output)["packages"]
    summary, estimate = package["compile"], package.get("estimate", {}).get("seconds")
    yield f"{took}; estimated {estimate} s"
    yield f"peak {summary['peak_memory'] >> 20} of {summary['memory_limit'] >> 20} MiB, {summary['retried']} restarts"
    for unit in json.loads(next(folder.glob("cache/v1/units/*.json")).read_text())["units"]:
        yield f"  {unit['name']}: {unit['milliseconds'] / 1000:.0f} s, {unit['peak'] >> 20} MiB"


def stock(name, folder, data):
    yield str(run_pip(name, folder))


def second_machine(folder, data):
    """Each machine has its own environment and its own empty cache."""
    shared = ["--shared-cache", folder / "shared"]
    (folder / "shared").mkdir()
    for name, flags in {"first": [*shared, "--share"], "second": shared}.items():
        took = run_wheelfit("torchsort", flags, folder / name)
        yield f"the {name} machine: {took.wall:.1f} s"


def compare_code(plain, ours):
    for kind in (same_code.kernels, same_code.exports):
        a, b = (same_code.collect(kind, each / "venv/lib") for each in (plain, ours))
        names = same_code.differing(a, b)
        yield f"  {len(names)} of {sum(a.values())} {kind.__name__} differ {' '.join(names[:5])}"


def shortcuts(names, folder, data):
    ratios = []
    for name in names:
        ours, plain = folder / name / "wheelfit", folder / name / "pip"
        quick, slow = run_wheelfit(name, [], ours), run_pip(name, plain)
        ratios.append(quick.cpu / slow.cpu)
        yield f"{name}: {quick}; pip {slow}; ratio {ratios[-1]:.2f}"
        for mark in ours.glob("cache/v1/objects/*.whole"):
            yield f"  compiled whole: {mark.read_text().strip()}"
        yield from compare_code(plain, ours)
    yield f"geometric mean {statistics.geometric_mean(ratios):.2f}"


ON_REQUEST = {
    **{f"build-{name}": functools.partial(build, name, []) for name in VERSIONS},
    **{
        f"build-{case}": functools.partial(build, "flash-attn", f)
        for case, f in FLASH_CASES.items()
    },
    **{f"stock-{name}": functools.partial(stock, name) for name in VERSIONS},
    **{f"shortcuts-{name}": functools.partial(shortcuts, [name]) for name in VERSIONS},
    "second-machine": second_machine,
    "shortcuts": functools.partial(shortcuts, HEADER_BOUND),
}
