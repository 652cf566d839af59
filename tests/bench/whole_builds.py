"""Real packages for sm_90 from a cold cache: build-NAME with wheelfit, and stock-NAME with pip."""

import functools
import importlib.util
import json
import os
import resource
import subprocess
import sys
import time

from support import real
from support.environment import ROOT, WHEELFIT

CORPUS = json.loads((ROOT / "tests/packages/packages.json").read_text())["packages"]
VERSIONS = {each["name"]: each["version"] for each in CORPUS if "version" in each}
KEEP = ["--keep", "hdim128,bf16"]
TRIM = [*KEEP, "--without", "dropout,alibi,softcap,local"]
FLASH_CASES = {"flash-keep": KEEP, "flash-trim": TRIM, "flash-trim-8g": [*TRIM, "--memory", "8G"]}
# What a user who has read their READMEs sets.
STOCK = {
    "TORCH_CUDA_ARCH_LIST": "9.0", "FORCE_ONLY_CUDA": "1", "CAUSAL_CONV1D_FORCE_BUILD": "TRUE",
    "MAMBA_FORCE_BUILD": "TRUE", "FLASH_ATTENTION_FORCE_BUILD": "TRUE", "FLASH_ATTN_CUDA_ARCHS": "90",
}  # fmt: skip


def environment(folder):
    """Over $BENCH_TORCH, else our own torch, else the newest."""
    version = os.environ.get("BENCH_TORCH")
    is_ours = not version and importlib.util.find_spec("torch")
    base = sys.executable if is_ours else real.python_with(version or real.newest_torch())
    return real.layered_on(base, folder / "venv")


def timed(command, **options):
    start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output(list(map(str, command)), text=True, **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{time.monotonic() - start:.0f} s, {cpu:.0f} s of CPU", output


def download_tools(python):
    for tool in ("wheel", "packaging", "psutil", "ninja"):
        if not list(real.DOWNLOADS.glob(f"{tool}-*.whl")):
            real.call(python, "-m", "pip", "download", "-d", real.DOWNLOADS, tool)


def build(name, flags, folder, data, variables=None):
    python = environment(folder)
    download_tools(python)
    request = [*real.from_sdist(name, VERSIONS[name]), *flags, "--no-deps", "--json", "--gpu=sm_90"]
    request += ["--python", python, "--cache-dir", folder / "cache"]
    took, output = timed([WHEELFIT, "install", *request], env=variables)
    (package,) = json.loads(output)["packages"]
    summary, estimate = package["compile"], package.get("estimate", {}).get("seconds")
    yield f"{took}; estimated {estimate} s"
    yield f"peak {summary['peak_memory'] >> 20} of {summary['memory_limit'] >> 20} MiB, {summary['retried']} restarts"
    for unit in json.loads(next(folder.glob("cache/v1/units/*.json")).read_text())["units"]:
        yield f"  {unit['name']}: {unit['milliseconds'] / 1000:.0f} s, {unit['peak'] >> 20} MiB"


def stock(name, folder, data):
    python, jobs = environment(folder), str(len(os.sched_getaffinity(0)))
    flags = ["--no-build-isolation", "--no-deps", "--no-cache-dir", "--no-index"]
    command = [python, "-m", "pip", "install", *flags, real.pypi_sdist(name, VERSIONS[name])]
    yield timed(command, env={"MAX_JOBS": jobs, **STOCK, **os.environ})[0]


ON_REQUEST = {
    **{f"build-{name}": functools.partial(build, name, []) for name in VERSIONS},
    **{
        f"build-{case}": functools.partial(build, "flash-attn", f)
        for case, f in FLASH_CASES.items()
    },
    **{f"stock-{name}": functools.partial(stock, name) for name in VERSIONS},
}
