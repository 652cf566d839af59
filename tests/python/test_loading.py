"""The builds of torch's `load`: their records, their lock and ninja's log."""

import json
import os
import subprocess
import types

import pytest
from _wheelfit import files, run_load, run_load_ninja, run_load_plain, torch_private
from _wheelfit.run_load_lock import Lock
from _wheelfit.run_load_record import Request, runs_on
from support import native
from support.wheels import write_tree

BUILDER = """
CUDA_HOME = None
def verify_ninja_availability(): raise RuntimeError("no ninja")
def _join_cuda_home(*parts): raise OSError("no toolkit")
def _import_module_from_library(module_name, path): pass
def _write_ninja_file_to_build_library(path):
    with open(path, "w") as file:
        file.write(f"cxx = c++\\ncuda_cflags = -I{_join_cuda_home('include')}\\n")
def _write_ninja_file_and_build_library(name, sources, build_directory, verbose):
    verify_ninja_availability()
    _write_ninja_file_to_build_library(build_directory + "/build.ninja")
    raise AssertionError("it has gone on to compile")
"""


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """Returns a function that calls a hooked builder, and gives the request that it makes."""
    monkeypatch.chdir(write_tree(tmp_path, {"a.cu": "one", "a.h": "one"}))
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "8.0")
    module, requests = types.ModuleType("builder"), []
    exec(BUILDER, vars(module))
    module.torch = types.SimpleNamespace(
        version=types.SimpleNamespace(hip=None, __version__="2.9"),
        cuda=types.SimpleNamespace(is_available=lambda: False, get_device_properties=None),
    )
    torch_private.hook_load(module, lambda *call: requests.append(Request(*call)), print)

    def call():
        module._write_ninja_file_and_build_library("ops", ["a.cu"], "out", verbose=True)
        return requests.pop()

    return call


def test_the_build_file_needs_no_tools_and_torch_is_as_before_afterwards(ask):
    request = ask()
    assert request.open_build_file == "cxx =\ncuda_cflags = -I/any-toolkit/include\n"
    assert run_load.need_of(request) == "gpu"
    with pytest.raises(RuntimeError, match="no ninja"):
        request.leave_to_torch()


@pytest.mark.parametrize(
    ("name", "value", "holds"),
    [
        ("a.cu", "one", True),
        ("a.cu", "two", False),
        ("a.h", "three", False),
        ("out/ops.wheelfit.json", "[", False),
        ("CPATH", "/elsewhere", False),
        ("TORCH_CUDA_ARCH_LIST", "8.6", True),
        ("TORCH_CUDA_ARCH_LIST", "8.0;9.0", False),
    ],
)
def test_a_record_holds_until_an_input_changes(ask, tmp_path, monkeypatch, name, value, holds):
    record = {"format": 1, "key": ask().key, "gpus": ["8.0"], "gpu_list": "8.0"}
    record["files"] = {"../a.h": files.stamp("a.h")}
    files.write_text(ask().record_path, json.dumps(record))
    assert ask().current_record() == record
    if name.isupper():
        monkeypatch.setenv(name, value)
    else:
        write_tree(tmp_path, {name: value})
    assert bool(ask().current_record()) == holds


def test_which_code_runs_on_which_gpu():
    codes = ["8.0", "8.0+PTX", "9.0a", "gfx90a:xnack+"]
    assert all(map(runs_on, codes, ["8.6", "9.0", "9.0", "gfx90a"]))
    assert not any(
        map(runs_on, ["8.6", "8.0", "9.0a+PTX", "gfx90a"], ["8.0", "9.0", "10.0", "9.0"])
    )


def test_flags_that_name_other_gpus_are_seen():
    text = "cuda_cflags = -gencode=arch=compute_90,code=sm_90 -O3\n"
    assert not run_load_plain.names_other_gpus(text, ["9.0a+PTX", "8.0"])
    assert run_load_plain.names_other_gpus(text, ["8.0"])
    assert run_load_plain.names_other_gpus("cuda_cflags = -arch=all", ["9.0"])


def test_the_toolkit_is_quoted_for_ninja_and_the_shell(monkeypatch):
    monkeypatch.setenv("CXX", "/shims/g++")
    monkeypatch.setenv("_WHEELFIT_TOOLKIT_HOME", "/my $cuda")
    filled = run_load_ninja.fill_in("\ncxx =\nflags = -L/any/lib64", "/any")
    assert filled == "\ncxx = /shims/g++\nflags = -L'/my $$cuda'/lib"


@native.needs("ninja")
def test_ninja_takes_a_rewritten_log_for_its_own(tmp_path):
    text = "rule make\n  command = touch $out # {}\nbuild a: make in\n"
    subprocess.run(["ninja"], cwd=write_tree(tmp_path, {"build.ninja": text.format("x"), "in": ""}))
    write_tree(tmp_path, {"build.ninja": text.format("another command " * 9)})
    assert "no work" not in run_load_plain.ask_ninja(tmp_path, "-n")
    run_load_plain.log_as_built(str(tmp_path))
    assert "no work" in run_load_plain.ask_ninja(tmp_path, "-n")


def test_a_lock_is_taken_over_only_from_a_dead_holder(tmp_path, capsys):
    path = tmp_path / "lock"
    first, second = Lock(str(path)), Lock(str(path))
    assert first.try_acquire() and not second.try_acquire()
    # This is all that the kernel does for a killed process.
    os.close(first.descriptor)
    assert second.try_acquire() and "a killed build" in capsys.readouterr().err
    second.release()
    path.touch(exist_ok=False)
    assert not first.try_acquire()
