"""A miniature torch.utils.cpp_extension, with the same inner functions and kind of build file."""

import importlib.util
import os
import subprocess
import sysconfig

import torch  # noqa: F401

from .file_baton import FileBaton

CUDA_HOME = os.environ.get("CUDA_HOME")
BUILD_FILE = """ninja_required_version = 1.3
cxx = c++
{nvcc}
cflags = -fPIC -isystem {python}
post_cflags =
{cuda_cflags}
rule compile
  command = $cxx -MMD -MF $out.d $cflags -c $in -o $out
  depfile = $out.d
  deps = gcc
rule cuda_compile
  command = $nvcc -MD -MF $out.d $cuda_cflags -c $in -o $out
  depfile = $out.d
  deps = gcc
rule link
  command = $cxx $in -shared -o $out
{units}
build {name}.so: link {objects}
default {name}.so
"""


def verify_ninja_availability():
    try:
        subprocess.check_output(["ninja", "--version"])
    except OSError:
        raise RuntimeError("Ninja is required") from None


def _join_cuda_home(*paths):
    if CUDA_HOME is None:
        raise OSError("CUDA_HOME environment variable is not set")
    return os.path.join(CUDA_HOME, *paths)


def _get_cuda_arch_flags():
    numbers = os.environ["TORCH_CUDA_ARCH_LIST"].replace(".", "").split(";")
    return [f"-gencode=arch=compute_{each},code=sm_{each}" for each in numbers]


def _write_ninja_file_to_build_library(path, name, sources):
    units = {
        f"{os.path.basename(each)}.o": f"{'cuda_' * each.endswith('.cu')}compile "
        + os.path.abspath(each).replace(" ", "$ ")
        for each in sources
    }
    nvcc = cuda_cflags = ""
    if any(each.endswith(".cu") for each in sources):
        nvcc = f"nvcc = {_join_cuda_home('bin', 'nvcc')}"
        flags = ["-isystem", _join_cuda_home("include"), *_get_cuda_arch_flags()]
        cuda_cflags = f"cuda_cflags = {' '.join(flags)}"
    text = BUILD_FILE.format(
        name=name,
        nvcc=nvcc,
        cuda_cflags=cuda_cflags,
        python=sysconfig.get_path("include"),
        units="\n".join(f"build {output}: {rule}" for output, rule in units.items()),
        objects=" ".join(units),
    )
    with open(path, "w") as file:
        file.write(text)


def _write_ninja_file_and_build_library(name, sources, build_directory, verbose):
    verify_ninja_availability()
    _write_ninja_file_to_build_library(os.path.join(build_directory, "build.ninja"), name, sources)
    done = subprocess.run(["ninja", "-v"], cwd=build_directory, text=True, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"Error building extension '{name}': {done.stdout}")


def _import_module_from_library(module_name, path, is_python_module):
    spec = importlib.util.spec_from_file_location(module_name, f"{path}/{module_name}.so")
    return importlib.util.module_from_spec(spec)


def load(name, sources):
    folder = os.path.join(os.environ["TORCH_EXTENSIONS_DIR"], name)
    os.makedirs(folder, exist_ok=True)
    baton = FileBaton(os.path.join(folder, "lock"))
    if baton.try_acquire():
        try:
            _write_ninja_file_and_build_library(name, sources, folder, verbose=False)
        finally:
            baton.release()
    else:
        baton.wait()
    return _import_module_from_library(name, folder, True)
