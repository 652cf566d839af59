"""Builds with the real nvcc and hipcc."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import native, projects, wheels
from support.environment import codes, tools_path

FLAGS = f"-Xcompiler -fPIC {native.QUICK_NVCC}"
FOUND = {}


def use_real(env, kind):
    del env.variables["WHEELFIT_TOOLKIT"]
    env.variables.update(native.HUGE_PAGES)
    if kind == "hipcc":
        env.variables["PATH"] = tools_path()
    if kind not in FOUND:
        toolkits = env.run("probe", "--json").json["toolkits"]
        FOUND[kind] = next(each for each in toolkits if each["kind"] == kind)
    version = FOUND[kind]["version"]
    env.add_torch(**{"cuda": version} if kind == "nvcc" else {"cuda": None, "hip": version})
    env.share_preflights()
    return Path(FOUND[kind]["path"])


def disguised_gcc(folder, name, *defines):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shutil.which("g++")} {" ".join(defines)} "$@"\n')
    path.chmod(0o755)
    return str(path)


def targets_of(env):
    return env.run("check", "demo", "--json").package["needs"]["targets"]


@native.needs("nvcc", "ninja")
@pytest.mark.parametrize(
    ("gpu", "listed", "is_reported"),
    [("sm_87", projects.GENCODES, False), ("sm_90", "-gencode arch=compute_80,code=sm_80", True)],
    ids=["sm_87", "sm_90"],
)
def test_the_result_holds_only_the_needed_code_and_an_unlisted_target_is_reported(
    builder, gpu, listed, is_reported
):
    use_real(builder, "nvcc")
    units = {"a.cu": native.KERNEL}
    projects.sdist(builder.files, units, flags=f"{listed} {FLAGS}", linker=projects.NVCC)
    builder.variables["WHEELFIT_GPU"] = gpu
    result = builder.install("demo", recipes=[{"name": "demo", "modules": ["demo._C"]}])
    assert result.package["installed"] and ("unlisted target" in result.stderr) == is_reported
    assert targets_of(builder) == [gpu]


@native.needs("nvcc")
@pytest.mark.parametrize(
    ("variable", "name", "defines", "reason"),
    [
        ("CC", "nvc", ["-D__NVCOMPILER"], "neither gcc nor clang"),
        ("CXX", "g++-99", ["-w", "-D__GNUC__=99"], "unsupported GNU version"),
    ],
)
def test_passes_over_a_host_compiler_that_nvcc_would_refuse(
    builder, variable, name, defines, reason
):
    use_real(builder, "nvcc")
    disguised_gcc(builder.folder / "sdk", "nvc++", *defines)
    builder.variables[variable] = disguised_gcc(builder.folder / "sdk", name, *defines)
    (builder.folder / "a.cu").write_text(native.KERNEL)
    command = f"nvcc -ccbin ${variable} {FLAGS} -c a.cu"
    errors = builder.run("throttle", "--", "sh", "-c", command).stderr
    assert "Using nvcc" in errors
    assert reason in errors
    assert (builder.folder / "a.o").exists()


@native.needs("nvcc")
def test_with_only_too_new_a_gcc_names_the_one_to_install(builder):
    toolkit, path = use_real(builder, "nvcc"), builder.folder / "path"
    disguised_gcc(path, "g++", "-w", "-D__GNUC__=99")
    builder.variables.update(PATH=str(path), WHEELFIT_TOOLKIT=str(toolkit))
    for program in ("tar", "gzip"):
        Path(builder.variables["PATH"].partition(":")[0], program).symlink_to(shutil.which(program))
    projects.sdist(builder.files, {"a.cu": ""})
    package = builder.install("demo", status=3).package
    assert codes(package["problems"]) == {"compiler"}
    assert package["hints"][-1].startswith("install g++-1")
    assert not list(builder.cache.glob("v1/builds/*"))


@native.needs("nvcc")
def test_a_toolkit_without_its_headers_is_passed_over_or_refused(builder):
    real, broken = use_real(builder, "nvcc"), builder.folder / "broken"
    wheels.write_tree(
        broken,
        {
            "bin/nvcc.profile": "",
            "bin/nvcc": f'#!/bin/sh\nexec {real}/bin/nvcc -include cuda_gone.h "$@"\n',
        },
    )
    os.chmod(broken / "bin/nvcc", 0o755)
    projects.sdist(builder.files, {"a.cu": ""})
    package = builder.install("demo", "--toolkit", broken, status=3).package
    assert codes(package["problems"]) == {"toolkit"}
    assert "cuda_gone.h" in package["problems"][0]["message"]
    builder.variables["CUDA_HOME"] = str(broken)
    link = builder.run("throttle", "--", "sh", "-c", "readlink $CUDA_HOME/include").stdout
    assert link == f"{real}/include\n"


@native.needs("nvcc", "cmake")
def test_cmake_builds_under_the_throttle_and_afterwards_without_it(builder):
    use_real(builder, "nvcc")
    lists = (
        "cmake_minimum_required(VERSION 3.18)\nset(CMAKE_CUDA_ARCHITECTURES 80 90)\n"
        "project(demo CUDA)\nadd_library(demo SHARED a.cu)\ntarget_include_directories(demo PRIVATE .)\n"
    )
    folder = wheels.write_tree(
        builder.folder / "cmake", {"CMakeLists.txt": lists, "a.cu": native.KERNEL}
    )
    builder.variables["CUDAFLAGS"] = native.QUICK_NVCC
    builder.run("throttle", "--", "sh", "-c", "cmake -B out && cmake --build out", cwd=folder)
    library = folder / "out/libdemo.so"
    assert builder.run("inspect", library, "--json").json["needs"]["targets"] == ["sm_90"]
    subprocess.run(
        ["cmake", "--build", folder / "out", "--clean-first"], check=True, capture_output=True
    )
    assert "sm_80" in builder.run("inspect", library, "--json").json["needs"]["targets"]


@native.needs("nvcc")
def test_a_header_that_only_the_host_pass_reads_is_part_of_the_key(builder):
    use_real(builder, "nvcc")
    source = '#ifndef __CUDA_ARCH__\n#include "host.h"\n#endif\n' + native.KERNEL
    wheels.write_tree(builder.folder, {"a.cu": source, "host.h": "int first;"})

    def compiled():
        result = builder.run("throttle", "--json", "--", "nvcc", native.QUICK_NVCC, "-c", "a.cu")
        return result.json["compile"]["compiled"]

    assert [compiled(), compiled()] == [1, 0]
    (builder.folder / "host.h").write_text("int second;")
    assert compiled() == 1
    assert b"second" in (builder.folder / "a.o").read_bytes()


@native.needs("hipcc", "ninja")
def test_rocm_builds_only_the_needed_code(builder):
    use_real(builder, "hipcc")
    flags = "--offload-arch=gfx906 --offload-arch=gfx90a -fPIC -nogpuinc"
    projects.sdist(
        builder.files,
        {"a.cu": native.HIP_CODE},
        flags=flags,
        compiler=projects.HIPCC,
        linker=projects.HIPCC,
    )
    builder.variables["WHEELFIT_GPU"] = "gfx90a"
    assert builder.install("demo").package["installed"]
    assert targets_of(builder) == ["gfx90a"]


@native.needs("hipcc")
def test_a_header_that_only_an_amd_gpus_pass_reads_is_part_of_the_key(builder):
    use_real(builder, "hipcc")
    source = '#ifdef __HIP_DEVICE_COMPILE__\n#include "device.h"\n#endif\n' + native.HIP_CODE
    wheels.write_tree(builder.folder, {"a.cu": source, "device.h": ""})

    def compiled():
        command = ["hipcc", "-nogpuinc", "-c", "a.cu"]
        result = builder.run("throttle", "--json", "--gpu", "gfx90a", "--", *command)
        return result.json["compile"]["compiled"]

    assert [compiled(), compiled()] == [1, 0]
    (builder.folder / "device.h").write_text("#define CHANGED\n")
    assert compiled() == 1


def test_a_cxx_that_does_not_exist_is_refused_even_with_a_cached_wheel(builder):
    projects.sdist(builder.files, {"a.cu": ""})
    builder.install("demo")
    builder.variables["CXX"] = "ccache g++-99"
    result = builder.install("demo", "--reinstall", status=2)
    assert "CXX is `ccache g++-99`, and there is no such compiler" in result.stderr
