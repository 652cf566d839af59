"""Small projects that need a tool which they do not declare, beside the newest torch."""

import pytest
from support import real, wheels

KERNEL = """#include <Python.h>
__global__ void negate(int *x) { *x = -*x; }
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "small"};
PyMODINIT_FUNC PyInit_small() { return PyModule_Create(&module); }
"""
OLD_SETUPTOOLS = {
    "setup.py": """import pkg_resources, setuptools
from torch.utils import cpp_extension as torch
extension = torch.CUDAExtension("small", ["small.cu"])
setuptools.setup(name="small", ext_modules=[extension], cmdclass={"build_ext": torch.BuildExtension})
"""
}
# Debian 12's CMake is enough for the project, but not for torch's standard.
NEW_CMAKE = {
    "pyproject.toml": """build-system = {requires = ["scikit-build-core"], build-backend = "scikit_build_core.build"}
project = {name = "small", version = "1"}
""",
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
project(small CXX CUDA)
find_package(Torch REQUIRED)
find_package(Python COMPONENTS Interpreter Development.Module)
python_add_library(small WITH_SOABI small.cu)
target_link_libraries(small PRIVATE ${TORCH_LIBRARIES})
install(TARGETS small LIBRARY DESTINATION .)
""",
}


@pytest.mark.parametrize("files", [OLD_SETUPTOOLS, NEW_CMAKE], ids=["setuptools", "cmake"])
def test_it_is_supplied_outside_the_environment(tmp_path, files):
    python = real.layered_on(real.python_with(real.newest_torch()), tmp_path / "venv")
    project = wheels.write_tree(tmp_path / "small", {**files, "small.cu": KERNEL})
    plan = real.wheelfit("install", project, "--gpu", "sm_90", "--only", "pypi", "--python", python)
    assert (plan["packages"][0]["import"], plan["dependencies"]) == ("passed", [])
    assert real.wheelfit("check", "small", "--python", python)["packages"][0]["needs"][
        "targets"
    ] == ["sm_90"]
