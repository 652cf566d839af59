"""Small real binaries: a torch in miniature, and extensions that link against it."""

import fcntl
import functools
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

STANDINS = Path(__file__).parent.parent / "standins"
SCRATCH = tempfile.TemporaryDirectory(prefix="wheelfit-native-")

# <string> takes longer to compile than all the rest, so only what needs it includes it.
DECLARATIONS = "namespace c10 { int stable(); int added_in_2_8(); }\n"
STRING_DECLARATIONS = """#include <string>
namespace c10 {
namespace detail { void torchCheckFail(const char *, const char *, unsigned, const std::string &); }
}
"""
USES_TORCH = DECLARATIONS + 'extern "C" int answer() { return c10::stable(); }\n'
USES_TORCH_2_8 = DECLARATIONS + 'extern "C" int answer() { return c10::added_in_2_8(); }\n'
USES_STRING = (
    STRING_DECLARATIONS + 'void check() { c10::detail::torchCheckFail("", "", 0, "text"); }\n'
)
KERNEL = "__global__ void twice(float *x) { x[threadIdx.x] *= 2; }\n"
# Device code that builds with -nogpuinc. HIP's headers take seconds for each target.
HIP_CODE = (
    "__attribute__((device)) int count;\n__attribute__((device, used)) void step() { count++; }\n"
)
# The library headers that nvcc always includes are a third quicker under an old standard.
QUICK_NVCC = "-std=c++14"
# Page faults are a quarter of a small compile by nvcc.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")


INSTALLERS = ["pip", pytest.param("uv", marks=needs("uv"))]


def shared(name):
    """A folder that all the workers of one test run see."""
    folder = Path(os.environ.setdefault("WHEELFIT_TEST_SHARED", SCRATCH.name), name)
    folder.mkdir(exist_ok=True)
    return folder


def made_once(name, make):
    """A shared folder, which the first worker that asks for it fills by `make(folder)`."""
    folder = shared(name)
    with open(f"{folder}.lock", "a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not os.path.getsize(lock.name):
            make(folder)
            lock.write("made")
    return folder


@functools.lru_cache(maxsize=None)
def compiled(name, source, *flags, compiler="g++", suffix=".cpp"):
    """The path of the compiler's output. Each distinct one is made once in a run."""
    command = [compiler, f"source{suffix}", "-o", name, *map(str, flags)]

    def make(folder):
        (folder / f"source{suffix}").write_text(source)
        variables = {**os.environ, **HUGE_PAGES, "TMPDIR": str(folder)}
        subprocess.run(command, cwd=folder, check=True, env=variables)

    return made_once(hashlib.sha256(repr([source, command]).encode()).hexdigest()[:16], make) / name


def library(name, source, *flags):
    return compiled(
        name, source, "-shared", "-fPIC", f"-Wl,-soname,{name}", "-Wl,--no-as-needed", *flags
    )


def c10(newer=True, cxx11_abi=True):
    source = (
        DECLARATIONS
        + STRING_DECLARATIONS
        + (
            "void c10::detail::torchCheckFail(const char *, const char *, unsigned, const std::string &) {}\n"
            "int c10::stable() { return 42; }\n"
        )
    )
    source += "int c10::added_in_2_8() { return 28; }\n" if newer else ""
    return library("libc10.so", source, f"-D_GLIBCXX_USE_CXX11_ABI={int(cxx11_abi)}")


def cudart(major):
    return library(f"libcudart.so.{major}", 'extern "C" int cudaFree(void *) { return 0; }')


def extension(source=USES_TORCH, *flags):
    return library("_C.so", source, c10(), *flags).read_bytes()


def claims_gpu(*levels):
    """An extension whose fatbin has machine code for each `sm_` level, in name only."""
    entries = "".join(
        f".short 2, 0x101; .long 64; .quad 0, 0; .long 0, {each}; .zero 32;" for each in levels
    )
    fatbin = f".balign 8; .long 0xBA55ED50; .short 1, 16; .quad {64 * len(levels)}; {entries}"
    section = f'asm(".pushsection .nv_fatbin, \\"a\\"; {fatbin} .popsection");\n'
    return library("_C.so", USES_TORCH + section, c10())


def kernel_object(*flags):
    return compiled(
        "kernel.o",
        KERNEL,
        "-c",
        QUICK_NVCC,
        "-Xcompiler=-fPIC",
        *flags,
        compiler="nvcc",
        suffix=".cu",
    )


def cuda_extension(*flags):
    """With the runtime linked in, so that it needs none of its own."""
    return compiled(
        "_C.so", USES_TORCH, "-shared", "-Xcompiler=-fPIC", "-Xlinker=--no-as-needed",
        kernel_object(*flags), f"-L{c10().parent}", "-lc10", *flags, compiler="nvcc",
    ).read_bytes()  # fmt: skip


def machine_code(path):
    """Its first cubin's kernels. The rest names nvcc's temporary files and number of threads."""
    section = path.with_suffix(".fatbin")
    subprocess.run(
        ["objcopy", "-O", "binary", "--only-section=.nv_fatbin", path, section], check=True
    )
    fatbin = section.read_bytes()
    section.write_bytes(fatbin[fatbin.index(b"\x7fELF") :])
    listed = subprocess.run(["readelf", "-SW", section], text=True, capture_output=True).stdout
    places = re.findall(r"\.text\.\S+ +PROGBITS +\w+ (\w+) (\w+)", listed)
    return [section.read_bytes()[int(start, 16) :][: int(size, 16)] for start, size in places]


def standin(name, output, *flags):
    source = (STANDINS / f"{name}.c").read_text()
    return compiled(output, source, "-O1", "-D_GNU_SOURCE", *flags, compiler="gcc", suffix=".c")


def standin_driver():
    return standin("libcuda", "libcuda.so.1", "-shared", "-fPIC").parent


def standin_toolkit(folder, release="12.8"):
    (folder / "bin").mkdir(parents=True)
    shutil.copy(standin("compiler", "nvcc", f'-DRELEASE="{release}"'), folder / "bin")
    (folder / "bin/nvcc.profile").touch()
    return folder


def standin_object():
    return compiled("empty.o", "", "-c", "-fPIC")
