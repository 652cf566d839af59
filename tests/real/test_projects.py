"""Three projects in the shape of real ones, each from an empty environment in one command."""

import json
import os
import subprocess
import sys

import pytest
from support import native, real, wheels
from support.environment import WHEELFIT
from support.repositories import commit

pytestmark = native.needs("nvcc", "uv", "git")

FLAGS = ["--gpu", "sm_90", "--only", "pypi", "--cache-dir", real.HOME / "cache"]
SETUP = """import numpy
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="{name}",
    version="0.1",
    packages=["{name}"],
    ext_modules=[CUDAExtension("{name}._C", ["kernel.cu", "binding.cpp"], include_dirs=[numpy.get_include()])],
    cmdclass={{"build_ext": BuildExtension}},
)
"""
KERNEL = """__global__ void scale(float *x, long n) {
    long i = blockIdx.x * 256L + threadIdx.x;
    if (i < n) x[i] *= 2;
}
void launch(float *x, long n) { scale<<<(n + 255) / 256, 256>>>(x, n); }
"""
BINDING = """#include <Python.h>
#include <ATen/core/Tensor.h>
#include <torch/library.h>
void launch(float *x, long n);
TORCH_LIBRARY({name}, m) {{
    m.def("scale", [](at::Tensor x) {{ launch(x.data_ptr<float>(), x.numel()); }});
}}
static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, "_C", nullptr, -1, nullptr}};
PyMODINIT_FUNC PyInit__C() {{ return PyModule_Create(&definition); }}
"""


def extension(name, folder="", setup=SETUP):
    files = {
        "setup.py": setup.format(name=name),
        "kernel.cu": KERNEL,
        "binding.cpp": BINDING.format(name=name),
        f"{name}/__init__.py": f"import torch\nfrom . import _C\nscale = torch.ops.{name}.scale\n",
    }
    return {folder + path: text for path, text in files.items()}


def wheelfit(folder, *arguments):
    variables = {"UV_NATIVE_TLS": "1", **os.environ}
    variables.pop("VIRTUAL_ENV", None)
    command = [str(each) for each in (WHEELFIT, arguments[0], *FLAGS, *arguments[1:])]
    done = subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


def stamps(folder):
    paths = (each for each in folder.rglob("*") if "__pycache__" not in each.parts)
    return {each: each.lstat().st_mtime_ns for each in paths if each.is_file()}


def fill(folder, modules, *command):
    """Runs the command twice, and returns what it first printed."""
    real.call("uv", "venv", "--python", sys.executable, folder / ".venv")
    output = wheelfit(folder, *command)
    real.call(folder / ".venv/bin/python", "-c", f"import {modules}", cwd="/")
    before = stamps(folder / ".venv")
    wheelfit(folder, *command)
    assert stamps(folder / ".venv") == before
    return output


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "project"


def test_a_3d_vision_repository(folder):
    commit(folder.parent / "fused-ssim", extension("fused_ssim"), "v0.1")
    lines = "torch\ntorchvision\nnumpy\nplyfile\ntqdm\nsubmodules/rasterizer\n-e submodules/knn\n"
    files = {
        **extension("rasterizer", "submodules/rasterizer/"),
        **extension("simple_knn", "submodules/knn/"),
        "requirements.txt": f"{lines}git+file://{folder.parent}/fused-ssim@v0.1\n",
    }
    wheels.write_tree(folder, files)
    modules = "torchvision, plyfile, rasterizer, simple_knn, fused_ssim"
    result = json.loads(fill(folder, modules, "install", "-r", "requirements.txt", "--json"))
    assert result["torch"]["version"] == real.newest_torch()
    assert [each["targets"] for each in result["packages"][1:]] == [["sm_90"]] * 3

    (folder / "submodules/knn/kernel.cu").write_text(KERNEL.replace("*= 2", "*= 3"))
    again = json.loads(wheelfit(folder, "install", "-r", "requirements.txt", "--json"))
    summaries = [each["compile"] for each in again["packages"] if "compile" in each]
    assert [(each["compiled"], each["cached"]) for each in summaries] == [(1, 1)]


def test_an_llm_trainer(folder):
    project = """[project]
name = "trainer"
version = "0.1"
dependencies = ["torch", "transformers", "accelerate"]
[project.optional-dependencies]
fast = ["flash-attn"]
"""
    wheels.write_tree(folder, {"pyproject.toml": project, "src/trainer/__init__.py": ""})
    command = ["install", "-e", ".[fast]", "--json", "--keep", "hdim128,bf16"]
    command += ["--without", "dropout,alibi,softcap,local"]
    modules = "trainer, transformers.modeling_flash_attention_utils, accelerate, flash_attn"
    result = json.loads(fill(folder, modules, *command))
    assert result["torch"]["version"] == real.newest_torch()
    assert {each["name"]: each.get("targets") for each in result["packages"]}["flash-attn"] == [
        "sm_90"
    ]


def test_torch_is_chosen_for_a_prebuilt_extension(folder):
    wheels.write_tree(folder, {"requirements.txt": "torch\nnumpy\ncausal-conv1d\n"})
    command = ["install", "-r", "requirements.txt", "--trust", "conda-forge", "--json"]
    result = json.loads(fill(folder, "causal_conv1d", *command))
    assert "causal-conv1d needs no compile" in result["torch"]["reason"]


def test_a_uv_project(folder):
    project = f"""[project]
name = "viewer"
version = "0.1"
requires-python = "=={sys.version_info[0]}.{sys.version_info[1]}.*"
dependencies = ["torch", "numpy", "splat"]
[tool.uv.sources]
splat = {{ path = "splat" }}
"""
    setup = SETUP.replace("import numpy\n", "").replace(", include_dirs=[numpy.get_include()]", "")
    wheels.write_tree(folder, {"pyproject.toml": project, **extension("splat", "splat/", setup)})
    fill(folder, "splat", "run", "--", "uv", "sync")
    lock = (folder / "uv.lock").read_text()
    assert 'directory = "splat"' in lock
    assert not any(each in lock for each in ("127.0.0.1", "/tmp", "wheelfit"))
