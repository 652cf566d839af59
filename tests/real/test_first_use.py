"""The builds of real torch's `load` and `load_inline`, under `wheelfit run` and after it."""

import os
import shutil
import subprocess

import pytest
from support import real, wheels
from support.environment import WHEELFIT

SOURCES = {
    "step.h": "#define STEP 1\n",
    "kernel.cu": """#include "step.h"
__global__ void step(float *x) { *x += STEP; }
int answer() { return STEP; }
""",
    "bind.cpp": """#include <pybind11/pybind11.h>
int answer();
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("answer", answer); }
""",
    "train.py": """import ctypes, importlib, sys
from torch.utils.cpp_extension import load, load_inline
ops = load("ops", ["bind.cpp", "kernel.cu"])
source = 'extern "C" int two() { return 2; }'
inline = load_inline("inline", source, is_python_module=False, no_implicit_headers=True)
if sys.argv[1:]:
    ops = importlib.import_module("ops")
print(ops.answer(), ctypes.CDLL(inline).two())
""",
}
# The mounts are seen by the command alone.
HIDE = """for each in /usr/local/cuda-* /opt/cuda*; do [ ! -d "$each" ] || mount -t tmpfs none "$each"; done
for each in $(type -aP ninja); do mount --bind /dev/null "$each"; done
! nvcc --version >&2 && exec "$@"
"""
WITHOUT_TOOLS = ["unshare", "--map-root-user", "--mount", "bash", "-c", HIDE, "bash"]


class Project:
    def __init__(self, folder, torch):
        self.folder = folder
        self.python = real.layered_on(real.python_with(torch), folder / "venv")
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith("CUDA_")}
        self.variables.update(
            TORCH_EXTENSIONS_DIR=str(folder / "builds"),
            TORCH_CUDA_ARCH_LIST="9.0",
            CUDA_VISIBLE_DEVICES="",
        )
        self.run = [WHEELFIT, "run", "--only", "pypi", "--cache-dir", real.HOME / "cache", "--"]
        wheels.write_tree(folder, SOURCES)

    def train(self, *launcher, arguments=()):
        command = [*launcher, self.python, "train.py", *arguments]
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.variables,
            text=True,
            capture_output=True,
            timeout=900,
        )

    def products(self):
        found = [*self.folder.glob("builds/*/*.o"), *self.folder.glob("builds/*/*.so")]
        return {each: each.stat().st_mtime_ns for each in found}

    def has_startup_module(self):
        return any(self.folder.glob("venv/lib/*/site-packages/_wheelfit_first_use.pth"))


@pytest.fixture(params=["cuda13", "newest"])
def project(request, tmp_path):
    torch = real.newest_torch() if request.param == "newest" else real.CUDA_13_TORCH
    return Project(tmp_path, torch)


@pytest.mark.parametrize("ninja", ["1.11.1.4", "1.13.0"])
def test_torch_takes_the_build_for_its_own(project, ninja):
    unpacked = real.unpack(real.pypi_wheel("ninja", ninja), project.folder / "ninja")
    program = next(each for each in unpacked.rglob("ninja") if each.is_file())
    shutil.copy(program, project.python.parent)
    (project.python.parent / "ninja").chmod(0o755)
    project.variables["PATH"] = f"{project.python.parent}:{os.environ['PATH']}"

    first = project.train(*project.run)
    assert first.stdout == "1 2\n" and "Running up to" in first.stderr, first.stderr
    built = project.products()
    assert project.train().stdout == "1 2\n"
    assert project.products() == built and not project.has_startup_module()

    (project.folder / "step.h").write_text("#define STEP 5\n")
    assert project.train().stdout == "5 2\n"


def test_a_machine_with_no_toolkit_and_no_ninja_uses_the_build_afterwards(project):
    assert "Ninja is required" in project.train(*WITHOUT_TOOLS).stderr
    first = project.train(*WITHOUT_TOOLS, *project.run, arguments=["by name"])
    assert first.stdout == "1 2\n" and "NVIDIA's wheels of nvcc" in first.stderr, first.stderr
    assert first.stderr.count("Repairing ops") == 1
    built = project.products()
    assert project.train(*WITHOUT_TOOLS, arguments=["by name"]).stdout == "1 2\n"
    assert project.products() == built

    (project.folder / "step.h").write_text("#define STEP 5\n")
    assert "once more under `wheelfit run --`" in project.train(*WITHOUT_TOOLS).stderr
    assert project.train(*WITHOUT_TOOLS, *project.run).stdout == "5 2\n"
