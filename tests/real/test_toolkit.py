"""With the system's toolkit hidden, in a mount namespace of the test's own."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support import real
from support.environment import WHEELFIT

HIDE = """for each in /usr/local/cuda-* /opt/cuda*; do [ ! -d "$each" ] || mount -t tmpfs none "$each"; done
! nvcc --version >&2 && exec "$@"
"""


def without_toolkit(python, *arguments):
    hidden = ["unshare", "--map-root-user", "--mount", "sh", "-c", HIDE, "sh"]
    flags = [
        "--only",
        "pypi",
        "--gpu",
        "sm_80",
        "--python",
        python,
        "--cache-dir",
        real.HOME / "cache",
    ]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("CUDA_")}
    return subprocess.check_output([*hidden, WHEELFIT, *flags, *arguments], env=variables)


def test_throttle_fetches_a_toolkit_with_all_that_the_newest_torchs_headers_include(tmp_path):
    python = real.python_with(real.newest_torch())
    headers = [
        "ATen/cuda/CUDAContext.h",
        "ATen/native/cuda/Randperm.cuh",
        "c10/cuda/driver_api.h",
    ]
    (tmp_path / "a.cu").write_text("".join(f"#include <{each}>\n" for each in headers))
    torch = real.wheelfit("probe", "--python", python)["torch"]["path"]
    command = [
        "nvcc",
        "-std=c++17",
        "--expt-relaxed-constexpr",
        "--extended-lambda",
        f"-I{torch}/include",
        "-c",
        tmp_path / "a.cu",
    ]
    without_toolkit(python, "throttle", "--", *command, "-o", tmp_path / "a.o")
    assert (tmp_path / "a.o").exists()


@pytest.mark.parametrize(
    ("compile_flags", "link_flags"),
    [
        ("-dlto -arch=sm_75", "-arch=sm_75"),
        ("-dlto", ""),
        ("-gencode=arch=compute_70,code=lto_70", "-gencode=arch=compute_70,code=sm_70"),
    ],
)
def test_a_fetched_toolkit_optimises_at_link_time(tmp_path, compile_flags, link_flags):
    python = real.python_with(real.CUDA_13_TORCH)
    (tmp_path / "a.cu").write_text("__global__ void k(float *x) { *x += 1; }")
    script = f'cd "$0"; nvcc -dc {compile_flags} a.cu; nvcc -dlink -dlto {link_flags} a.o -o b.o'
    without_toolkit(python, "throttle", "--", "sh", "-ec", script, tmp_path)
    needs = real.wheelfit("inspect", tmp_path / "b.o", "--python", python)["needs"]
    assert needs["targets"] == ["sm_80"]


@pytest.mark.parametrize(
    ("torch", "toolkit"),
    [
        ("2.11.0", {"version": "13.0", "from": "wheels"}),
        ("2.8.0", {"version": "12.8", "from": "conda"}),
    ],
    ids=["cuda13", "cuda12"],
)
def test_causal_conv1d_builds_with_a_fetched_toolkit(tmp_path, torch, toolkit):
    python = real.layered_on(real.python_with(torch), tmp_path / "venv")
    plan = json.loads(without_toolkit(python, "install", "causal-conv1d==1.7.0", "--json"))

    (package,) = plan["packages"]
    print(package["toolkit"], package.get("compile"))
    assert package["installed"] and toolkit.items() <= package["toolkit"].items()
    assert not [each for each in plan["dependencies"] if each.startswith("nvidia")]
    library = real.call(python, "-c", "import torch, causal_conv1d_cuda as c; print(c.__file__)")
    assert real.wheelfit("inspect", Path(library.strip()), "--python", python)["needs"][
        "targets"
    ] == ["sm_80"]
