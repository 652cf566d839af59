"""That each stand-in computes the old result, with the real torch, toolkit, numpy and Python."""

import json
import sys

import pytest
from support import real, wheels
from support.environment import ROOT

RULES = json.loads((ROOT / "index/repairs.json").read_text())
NAMES = {name: new for rule in RULES["repairs"] for name, new in rule.get("names", {}).items()}
ON_CPU = """import torch, old_habits
old_habits.on_cpu()
x = torch.ones(2)
assert old_habits.scripted(x).tolist() == [3, 3] and old_habits.traced(x).tolist() == [4, 4]
"""
# For each header, a statement that needs it and is true only if it got the real thing.
IMPLIED = {
    "algorithm": "int a[] = {2, 1}; std::sort(a, a + 2); return a[0] == 1;",
    "array": "std::array<int, 2> a = {1, 2}; return a.size() == 2;",
    "cfloat": "return FLT_MAX > 3e38;",
    "chrono": "return std::chrono::milliseconds(std::chrono::seconds(1)).count() == 1000;",
    "climits": "return CHAR_BIT == 8;",
    "cstdint": "return sizeof(std::uint16_t) == 2;",
    "cstdio": 'return printf("%s", "") == 0;',
    "cstring": 'return strlen("ab") == 2;',
    "fstream": 'std::ifstream file("/dev/null"); return file.is_open();',
    "functional": "std::function<bool()> f = [] { return true; }; return f();",
    "iostream": "return std::cout.good();",
    "limits": "return std::numeric_limits<short>::max() == 32767;",
    "memory": "return *std::make_shared<int>(1);",
    "numeric": "int a[] = {2, 1}; return std::accumulate(a, a + 2, 0) == 3;",
    "sstream": 'std::ostringstream text; text << 1; return text.str() == "1";',
    "stdexcept": "return *std::runtime_error(\"a\").what() == 'a';",
    "thread": "return !std::thread().joinable();",
    "thrust/execution_policy.h": "return sizeof thrust::device;",
    "thrust/extrema.h": "int a[] = {1, 2}; return *thrust::max_element(a, a + 2) == 2;",
    "thrust/sort.h": "int a[] = {2, 1}; thrust::sort(a, a + 2); return a[0] == 1;",
    "thrust/tuple.h": "return thrust::get<1>(thrust::make_tuple(0, 1));",
    "thrust/unique.h": "int a[] = {1, 1}; return thrust::unique(a, a + 2) == a + 1;",
}


def install_old_habits(python):
    flags = ["--gpu", "sm_90", "--no-default-index", "--python", python]
    (package,) = real.wheelfit("install", ROOT / "tests/repairs", *flags)["packages"]
    assert package["installed"]
    real.call(python, "-c", ON_CPU)
    return {each["name"] for each in package["repairs"]}


def test_the_newest_torch_needs_every_stand_in_and_gets_the_old_results(tmp_path):
    used = install_old_habits(real.layered_on(real.python_with(real.newest_torch()), tmp_path))
    elsewhere = {
        "old-string-abi",
        "fetched-pybind11",
        "exec-locals",
        "torch-six",
        "numpy-builtins",
        "numpy-aliases",
    }
    assert used >= {rule["name"] for rule in RULES["repairs"] if "mends" in rule} - elsewhere


@real.needs_gpu
def test_the_stand_ins_get_the_old_results_on_the_gpu(tmp_path):
    python = real.layered_on(sys.executable, tmp_path)
    assert install_old_habits(python) >= {"thc", "cub-operators", "device-properties"}
    real.call(python, "-c", "import old_habits; old_habits.on_gpu()")


@pytest.mark.parametrize("header", RULES["implied_headers"])
def test_a_header_that_is_no_longer_implied_is_included(tmp_path, header):
    is_thrusts = header.startswith("thrust/")
    source = tmp_path / ("a.cu" if is_thrusts else "a.cpp")
    start = (
        "#include <thrust/version.h>\nnamespace thrust {}" if is_thrusts else "#include <iosfwd>"
    )
    source.write_text(f"{start}\nbool f() {{ {IMPLIED[header]} }}\nint main() {{ return !f(); }}")
    command = ["nvcc" if is_thrusts else "g++", source, "-o", tmp_path / "a"]
    real.call(real.WHEELFIT, "throttle", "--cache-dir", real.HOME / "cache", "--", *command)
    real.call(tmp_path / "a")


def test_each_name_of_numpy_is_what_it_was(tmp_path):
    python = tmp_path / "bin/python"
    real.call(sys.executable, "-m", "venv", tmp_path)
    real.call(python, "-m", "pip", "install", "numpy==1.23.5")
    for old, new in NAMES.items():
        if old.startswith("numpy."):
            pair = f"old, new = {old}, {'numpy' * new.startswith('.')}{new}"
            same = "old is new or str(old([[1.5, 0]])) == str(new([[1.5, 0]]))"
            real.call(python, "-c", f"import numpy; {pair}; assert {same}")


def test_each_name_of_torch_jit_is_what_it_was():
    same = [f"{old} is torch.jit{new}" for old, new in NAMES.items() if ".jit." in old]
    real.call(
        real.python_with(real.CUDA_13_TORCH), "-c", f"import torch; assert {' and '.join(same)}"
    )


def test_exec_and_then_locals_gives_on_python_3_13_what_it_gave_before(tmp_path):
    setup = """from setuptools import Extension, setup
def version():
    kept = 1
    exec("__version__ = '4.2'; kept = 2")
    assert kept == 1
    return locals()['__version__']
setup(name="demo", version=version(), ext_modules=[Extension("demo", ["a.c"])])"""
    folder = wheels.write_tree(tmp_path / "demo", {"setup.py": setup, "a.c": ""})
    python = real.conda("python-3.13", "python=3.13", "setuptools") / "bin/python"
    real.wheelfit("build", folder, "--python", python, "-o", tmp_path / "out")
    assert list(tmp_path.glob("out/demo-4.2-*.whl"))
