"""Commands that work with the real nvcc 13 still work through the shim, and serve the GPU."""

import subprocess

import pytest
from support import real, wheels
from support.environment import WHEELFIT

SOURCES = {
    "a.cu": "__device__ float f(float);\n__global__ void k(float *x) { *x = f(*x); }\n",
    "b.cu": "__device__ float f(float x) { return x + 1; }\n",
    "k.cu": "__global__ void k(float *x) { *x += 1; }\n",
    "mpicxx": '#!/bin/sh\nexec g++ -DSTEP=1 "$@"\n',
    "mpi.cu": "__global__ void k(float *x) { *x += STEP; }\n",
}


def gencode(*pairs):
    return " ".join(f"-gencode=arch=compute_{each.replace(':', ',code=')}" for each in pairs)


def linked(compile_flags, link_flags):
    return (
        f"nvcc -dc {compile_flags} a.cu; nvcc -dc {compile_flags} b.cu; "
        f"nvcc -dlink {link_flags} a.o b.o -o out"
    )


# The GPU, the commands, and the code that `out` then holds, if it is an object.
WORKING = [
    ("sm_90", linked("-dlto -arch=sm_90", "-arch=sm_90"), ["sm_90"]),
    ("sm_90", linked("-dlto -arch=sm_80", "-arch=sm_80"), ["sm_90"]),
    ("sm_90", linked("-dlto", ""), ["sm_90"]),
    ("sm_86", linked(gencode("80:sm_80", "86:sm_86"), "-arch=sm_80"), ["sm_86"]),
    ("sm_90", linked(gencode("80:[sm_80,lto_80]"), "-arch=sm_80"), ["sm_90"]),
    ("sm_90", linked("-gencode=code=sm_80,arch=compute_80", "-arch=sm_80"), ["sm_90"]),
    ("sm_80,sm_90", linked("-arch=sm_80", "-cubin -arch=sm_80"), None),
    (
        "sm_90",
        "nvcc -cubin -rdc=true -arch=sm_80 k.cu; nvcc -dlink -arch=sm_80 k.cubin -o out",
        None,
    ),
    ("sm_90", "nvcc -ptx -rdc=true -arch=sm_80 k.cu; nvcc -dc -arch=sm_80 k.ptx -o out", None),
    ("sm_100", "nvcc -c -arch=sm_90a k.cu -o out", ["sm_100"]),
    ("sm_89", "nvcc -c -arch=all-major k.cu -o out", ["sm_89"]),
    ("sm_89", "nvcc -dw -arch compute_80 -code sm_80,compute_80 k.cu -o out", ["sm_80"]),
    ("sm_80,sm_90", "nvcc -fatbin -arch=native k.cu -o out", None),
    ("sm_80,sm_90", "nvcc -optix-ir -arch=sm_80 k.cu -o out", None),
    ("sm_80,sm_90", "nvcc -dc -ltoir -dlto -arch=sm_80 k.cu -o out", None),
    ("sm_90", "nvcc -c -fdevice-syntax-only k.cu -o out", None),
    ("sm_90", "nvcc -shared -Xcompiler -fPIC -Xlinker -t -t2 k.cu -o out", ["sm_90"]),
    ("sm_90", "chmod +x mpicxx; nvcc -ccbin $PWD/mpicxx -c mpi.cu -o out", ["sm_90"]),
]
DROPPED = [
    ("sm_75", f"nvcc -c {gencode('70:sm_70', '80:sm_80')} k.cu -o out", ["sm_75"]),
    ("sm_75", linked("-dlto -arch=sm_70", "-arch=sm_70"), ["sm_75"]),
    ("sm_110", "nvcc -c -arch=sm_101a k.cu -o out", ["sm_110a"]),
    ("sm_90", "nvcc -ptx -arch=compute_50 k.cu -o out", None),
    ("sm_90", "nvcc -M -arch=sm_60 k.cu -o out", None),
]


def through_shim(folder, gpu, commands, targets):
    wheels.write_tree(folder, SOURCES)
    python = real.python_with(real.CUDA_13_TORCH)
    flags = ["--gpu", gpu, "--python", python, "--cache-dir", real.HOME / "cache"]
    real.call(WHEELFIT, "throttle", *flags, "--", "sh", "-ec", commands, cwd=folder)
    assert (folder / "out").stat().st_size
    if targets:
        assert real.wheelfit("inspect", folder / "out", *flags[:4])["needs"]["targets"] == targets


@pytest.mark.parametrize(("gpu", "commands", "targets"), WORKING)
def test_a_command_that_works_goes_on_working(tmp_path, gpu, commands, targets):
    wheels.write_tree(tmp_path / "plain", SOURCES)
    real.call("sh", "-ec", commands, cwd=tmp_path / "plain")
    through_shim(tmp_path, gpu, commands, targets)


@pytest.mark.parametrize(("gpu", "commands", "targets"), DROPPED)
def test_a_dropped_target_is_replaced(tmp_path, gpu, commands, targets):
    through_shim(tmp_path, gpu, commands, targets)
    plain = subprocess.run(["sh", "-ec", commands], cwd=tmp_path, text=True, capture_output=True)
    assert "Unsupported gpu architecture" in plain.stderr
