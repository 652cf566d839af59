"""Real flash-attn units, with the flags that its setup.py gives them. They need nvcc 13."""

import json
import resource
import subprocess
import time

from reading import torch_python
from support import real, same_code
from support.environment import WHEELFIT
from support.processes import MIB, watch

FLAGS = [
    "-O3", "-std=c++17", "-U__CUDA_NO_HALF_OPERATORS__", "-U__CUDA_NO_HALF_CONVERSIONS__",
    "-U__CUDA_NO_HALF2_OPERATORS__", "-U__CUDA_NO_BFLOAT16_CONVERSIONS__", "--expt-relaxed-constexpr",
    "--expt-extended-lambda", "--use_fast_math", "-Xcompiler", "-fPIC", "--threads", "4",
    "-Icsrc/flash_attn", "-Icsrc/flash_attn/src", "-Icsrc/cutlass/include",
    *(f"-gencode=arch=compute_{sm},code=sm_{sm}" for sm in (80, 90, 100, 120)),
]  # fmt: skip
SHORTEST = [
    f"flash_{kind}_{dtype}{causal}_sm80"
    for kind, causal in [
        ("fwd_hdim32", "_causal"), ("fwd_hdim192", "_causal"), ("fwd_hdim64", "_causal"),
        ("bwd_hdim32", "_causal"), ("bwd_hdim192", "_causal"), ("fwd_hdim32", ""),
    ]
    for dtype in ("bf16", "fp16")
]  # fmt: skip


def prepare(folder):
    real.call(
        "tar",
        "-xf",
        real.pypi_sdist("flash-attn", "2.8.3.post2"),
        "--strip-components=1",
        "-C",
        folder,
    )
    torch = real.wheelfit("probe", "--python", torch_python())["torch"]["path"]
    return ["nvcc", *FLAGS, f"-I{torch}/include", f"-I{torch}/include/torch/csrc/api/include", "-c"]


def throttle(*flags):
    return [
        WHEELFIT,
        "throttle",
        "--json",
        "--gpu",
        "sm_90",
        "--python",
        torch_python(),
        *flags,
        "--",
    ]


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command, folder):
    start, cpu = time.monotonic(), cpu_seconds()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        peak = watch(process, timeout=7200)[0]
        output = process.stdout.read()
    assert process.returncode == 0
    return time.monotonic() - start, cpu_seconds() - cpu, peak // MIB, output


def machine_code(path):
    listing = real.call(real.cuobjdump(), "-sass", "-arch", "sm_90", path)
    return [line for line in listing.splitlines() if line.lstrip().startswith(("/*", "Function"))]


def one_target(folder, data):
    nvcc, cpu = [*prepare(folder), f"csrc/flash_attn/src/{SHORTEST[0]}.cu"], {}
    for name, prefix in [("stock", []), ("wheelfit", throttle("--no-cache"))]:
        wall, cpu[name], peak, _ = measure([*prefix, *nvcc, "-o", f"{name}.o"], folder)
        yield f"{name}: {wall:.0f} s, {cpu[name]:.0f} s of CPU, peak {peak} MiB"
    stock, ours = (machine_code(folder / f"{name}.o") for name in cpu)
    same = "identical" if stock and stock == ours else "DIFFERENT"
    yield f"{cpu['stock'] / cpu['wheelfit']:.2f} times less CPU; {len(ours)} lines of sm_90 code, {same}"


def ptxas_threads(folder, data):
    nvcc = [word for word in prepare(folder) if "-gencode" not in word]
    nvcc += ["-arch=sm_90", f"csrc/flash_attn/src/{SHORTEST[0]}.cu"]
    yield real.call("nvcc", "--version").splitlines()[-1]
    for name, flags in {"plain": [], "threads": ["-Xptxas=--split-compile=16"]}.items():
        measure([*nvcc, *flags, "-o", f"{name}.o"], folder)
    plain, threads = (same_code.kernels(folder / f"{name}.o") for name in ("plain", "threads"))
    yield f"{len(same_code.differing(plain, threads))} of {plain.total()} kernels differ"


def real_units(folder, data, limit=8192):
    rule = f"%.o: csrc/flash_attn/src/%.cu\n\t{' '.join(prepare(folder))} $< -o $@\n"
    (folder / "units.mk").write_text(f"all: {'.o '.join(SHORTEST)}.o\n{rule}")
    command = [
        *throttle("--memory", f"{limit}M", "--cache-dir", folder / "cache"),
        "make",
        "-sj16",
        "-f",
        "units.mk",
    ]
    wall, cpu, peak, output = measure(command, folder)
    units = json.loads(next(folder.glob("cache/v1/units/*.json")).read_text())["units"]
    largest = max(unit["peak"] for unit in units) // MIB
    safe = limit // largest
    yield f"{len(units)} units: {wall:.0f} s, peak {peak} MiB, {'inside' if peak <= limit else 'OVER'} {limit}"
    restarted = json.loads(output)["compile"]["retried"]
    alone = sum(unit["milliseconds"] for unit in units) / 1000
    yield f"they run for {alone:.0f} s in all ({cpu:.0f} s of CPU with {restarted} restarts); the largest takes {largest} MiB"
    yield f"{safe} fixed jobs are safe and would take {alone / safe:.0f} s; wheelfit is {alone / safe / wall:.2f} times faster"


USUAL = {"one-target": one_target}
ON_REQUEST = {"ptxas-threads": ptxas_threads, "real-units": real_units}
