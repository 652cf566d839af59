"""Machines with their own paths and caches, that share MinIO, on the newest torch."""

import json
import os
import subprocess
import sys

import pytest
from support import native, real, wheels
from support.environment import WHEELFIT
from support.nginx import free_port, listening

pytestmark = native.needs("nvcc", "uv")

SOURCE = {
    "setup.py": """from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(
    name="fill", version="1", ext_modules=[CUDAExtension("fill", ["kernel.cu", "binding.cpp"])],
    cmdclass={"build_ext": BuildExtension},
)
""",
    "kernel.cu": """#include <ATen/core/Tensor.h>
__global__ void fill(float *x) { x[threadIdx.x] = 1; }
void launch(at::Tensor x) { fill<<<1, x.numel()>>>(x.data_ptr<float>()); }
""",
    "binding.cpp": """#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "fill", nullptr, -1, nullptr};
PyMODINIT_FUNC PyInit_fill() { return PyModule_Create(&definition); }
""",
}


@pytest.fixture
def bucket(tmp_path):
    """The variables that lead to it."""
    (tmp_path / "s3/team").mkdir(parents=True)
    port, minio = free_port(), real.conda("minio", "minio-server") / "bin/minio"
    command = [minio, "server", "--quiet", "--address", f"127.0.0.1:{port}", tmp_path / "s3"]
    settings = {"MINIO_ROOT_USER": "team", "MINIO_ROOT_PASSWORD": "a/secret+key"}
    settings.update(MINIO_BROWSER="off", MINIO_UPDATE="off", HOME=str(tmp_path))
    with listening(command, port, env={**os.environ, **settings}) as url:
        yield {
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": "team",
            "AWS_SECRET_ACCESS_KEY": "a/secret+key",
            "WHEELFIT_SHARED_CACHE": "s3://team/wheelfit",
        }


def machine(folder, python=sys.executable):
    real.call("uv", "venv", "--python", python, folder / ".venv")
    command = [
        "uv",
        "pip",
        "install",
        f"torch=={real.newest_torch()}",
        "numpy",
        "setuptools",
        "ninja",
    ]
    real.call(*command, cwd=folder, env={"UV_NATIVE_TLS": "1", **os.environ})
    return folder


def install(folder, variables, *arguments):
    flags = ["--json", "--gpu", "sm_90", "--only", "pypi", "--cache-dir", "cache"]
    command = [WHEELFIT, "install", "--python", folder / ".venv", *flags, *arguments]
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, **variables}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["packages"][0], done.stderr


def test_a_second_machine_installs_what_the_first_compiled(tmp_path, bucket):
    first, _ = install(machine(tmp_path / "first"), bucket, "torchsort", "--share")
    assert first["compile"]["compiled"] == 2

    second = machine(tmp_path / "some/other/place")
    package, _ = install(second, bucket, "torchsort", "--build", "never")
    assert (package["shared"], package["import"]) == (True, "passed")
    assert not (second / "cache/v1/toolchains").exists()


def test_another_python_compiles_only_the_binding(tmp_path, bucket):
    other = real.conda("python-3.12", "python=3.12") / "bin/python"
    for python, counts in ((sys.executable, (2, 0)), (other, (1, 1))):
        folder = machine(tmp_path / f"compiles-{counts[0]}", python)
        wheels.write_tree(folder / "fill", SOURCE)
        summary = install(folder, bucket, "./fill", "--share")[0]["compile"]
        assert (summary["compiled"], summary["cached"]) == counts

    wrong = {**bucket, "AWS_SECRET_ACCESS_KEY": "wrong"}
    _, errors = install(folder, wrong, "./fill", "--share", "--reinstall")
    assert errors.count("going on without the shared cache") == 1
