"""The builds of torch's `load`, with stand-ins for it and for nvcc. tests/real has the real ones."""

import os
import shutil
import signal

import pytest
from support import native, processes, wheels
from support.environment import ROOT

pytestmark = native.needs("ninja")

# Like a module of pybind11 3, it is made in two phases, and so stays out of sys.modules.
MODULE = """#include <Python.h>
#include "value.h"
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ops", VALUE};
PyMODINIT_FUNC PyInit_ops() { return PyModuleDef_Init(&definition); }
"""
SCRIPT = """import sys
from torch.utils.cpp_extension import load
ops = load("ops", ["ops.cpp", "a.cu"])
if sys.argv[1:]:
    import ops
print(ops.__doc__)
"""
SOURCES = {"ops.cpp": MODULE, "value.h": '#define VALUE "one"', "a.cu": "", "train.py": SCRIPT}


@pytest.fixture
def user(builder):
    """torch by itself could build here."""
    for name in ("cpp_extension.py", "file_baton.py"):
        text = (ROOT / "tests/standins" / name).read_text()
        wheels.write_tree(builder.site / "torch/utils", {name: text})
    wheels.write_tree(builder.folder, SOURCES)
    builder.builds = builder.folder / "torch builds"
    builder.startup = builder.site / "_wheelfit_first_use.pth"
    del builder.variables["WHEELFIT_GPU"]
    builder.variables.update(
        CUDA_HOME=builder.variables["WHEELFIT_TOOLKIT"],
        TORCH_EXTENSIONS_DIR=str(builder.builds),
        TORCH_CUDA_ARCH_LIST="9.0",
    )
    builder.share_preflights()
    return builder


def under_run(user, *flags, arguments=(), status=0):
    return user.run("run", *flags, "--", user.python, "train.py", *arguments, status=status)


def plainly(user, *arguments):
    return user.call(user.python, "train.py", *arguments, check=False)


def products(user):
    return {each: each.stat().st_mtime_ns for each in user.builds.glob("ops/*o")}


def test_a_plain_python_takes_the_build_and_the_environment_is_unchanged(user):
    before = user.snapshot()
    first = under_run(user)
    assert first.stdout == "one\n" and "Compiled 2 units" in first.stderr
    built = products(user)
    assert plainly(user).stdout == "one\n"
    assert under_run(user).stderr == ""
    assert products(user) == built and user.snapshot() == before

    shutil.rmtree(user.builds)
    assert "Compiled 0 units and reused 2" in under_run(user).stderr
    (user.folder / "value.h").write_text('#define VALUE "two"')
    assert under_run(user).stdout == "two\n"
    assert len(user.compiler_commands()) == 1


def test_a_build_that_torch_has_made_is_kept(user):
    del user.variables["WHEELFIT_TOOLKIT"]
    assert plainly(user).stdout == "one\n"
    assert under_run(user).stderr == "" and len(user.compiler_commands()) == 1


def test_a_script_that_builds_nothing_starts_no_build_and_keeps_its_own_modules(user):
    script = "import run_process, torch.utils.cpp_extension, run_process as b; print(b.MINE)"
    wheels.write_tree(user.folder, {"train.py": script, "run_process.py": "MINE = 1"})
    result = under_run(user)
    assert (result.stdout, result.stderr) == ("1\n", "")
    assert not (user.cache / "v1/toolchains").exists()


def test_with_no_toolkit_or_ninja_of_its_own_a_plain_python_uses_the_build_until_it_is_stale(user):
    del user.variables["CUDA_HOME"]
    assert "torch finds no toolkit" in under_run(user).stderr
    user.stop_sharing()
    user.run("cache", "prune", "--all")
    user.variables["PATH"] = str(user.folder)
    assert plainly(user).stdout == "one\n"

    for path, text in [("a.cu", "\n"), ("value.h", '#define VALUE "two"')]:
        wheels.write_tree(user.folder, {"a.cu": "", path: text})
        assert "once more under `wheelfit run --`" in plainly(user).stderr


def test_a_narrowed_build_is_not_passed_off_as_one_for_other_gpus(user):
    user.variables["TORCH_CUDA_ARCH_LIST"] = "8.0;9.0"
    assert "would compile for other GPUs" in under_run(user, "--gpu", "sm_80").stderr
    assert plainly(user).stdout == "one\n"
    (command,) = user.compiler_commands()
    assert "sm_80" in command and "sm_90" not in command

    user.add_driver()
    assert plainly(user).stdout == "one\n"
    assert "sm_90" in user.compiler_commands()[-1]


def test_a_module_can_be_imported_by_name_unless_repairs_are_off(user):
    assert "No module named 'ops'" in plainly(user, "by name").stderr
    assert "Repairing" not in under_run(user).stderr and not user.startup.exists()
    assert under_run(user, arguments=["by name"]).stderr.count("Repairing ops") == 1
    assert plainly(user, "by name").stdout == "one\n"
    refused = under_run(user, "--no-repair", arguments=["by name"], status=1)
    assert "No module named 'ops'" in refused.stderr


def test_an_environment_that_cannot_take_the_startup_module_is_named(user):
    del user.variables["CUDA_HOME"]
    (user.site / "_wheelfit_first_use").touch()
    result = under_run(user)
    assert result.stdout == "one\n" and "can be used only under `wheelfit run`" in result.stderr
    assert not user.startup.exists()


def test_a_failure_is_torchs_own_exception_with_the_cause(user):
    (user.folder / "a.cu").write_text("fail")
    exception = under_run(user, status=1).stderr.partition("RuntimeError: ")[2]
    assert exception.startswith("Error building extension 'ops'") and '"oops"' in exception
    del user.variables["TORCH_CUDA_ARCH_LIST"]
    assert "--gpu sm_90" in under_run(user, status=1).stderr.partition("RuntimeError: ")[2]
    assert not (user.builds / "ops/lock").exists()


def test_sources_for_the_host_alone_need_no_toolkit_or_gpu(user):
    for name in ("CUDA_HOME", "WHEELFIT_TOOLKIT", "TORCH_CUDA_ARCH_LIST"):
        del user.variables[name]
    (user.folder / "train.py").write_text(SCRIPT.replace(', "a.cu"', ""))
    result = under_run(user)
    assert result.stdout == "one\n" and "toolkit" not in result.stderr


def test_several_processes_share_one_build(user):
    (user.folder / "a.cu").write_text("at 0.3 1")
    script = 'for rank in 0 1 2; do "$0" train.py & done; wait'
    result = user.run("run", "--", "sh", "-c", script, user.python)
    assert result.stdout.count("one") == 3 and result.stderr.count("Building ops") == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_build_ends_with_its_script_and_the_next_run_goes_on(user, number):
    (user.folder / "a.cu").write_text("at 100 1")
    lock = user.builds / "ops/lock"
    with user.start("run", "--", user.python, "train.py") as running:
        processes.wait_until(user.compiler_commands)
        family = processes.family(running.pid)
        assert "stale_locks" not in user.run("check", "--json").json
        os.kill(next(pid for pid, each in family.items() if each[0] == "python"), number)
        running.communicate(timeout=30)
    processes.wait_until(lambda: not any(map(processes.is_alive, family)), timeout=10)
    stale = user.run("check", "--json").json.get("stale_locks")
    assert stale == ([str(lock)] if number == signal.SIGKILL else None)

    (user.folder / "a.cu").write_text("")
    assert under_run(user).stdout == "one\n" and not lock.exists()


def test_check_names_a_stale_lock_and_its_import_test_does_not_wait_for_it(user):
    files = {"lazy/__init__.py": SCRIPT}
    user.install(wheels.make_wheel(user.files, "lazy", files={"lazy/__init__.py": ""}), "--no-deps")
    wheels.write_tree(user.site, files)
    del user.variables["TORCH_EXTENSIONS_DIR"]
    user.builds = user.folder / f"home/.cache/torch_extensions/py{wheels.PYTHON[2:]}_cu128"
    wheels.write_tree(user.builds, {"ops/lock": "", "ops/ops.so": "", "other/digest/lock": ""})
    said = user.run("check").stderr
    assert "ops/lock" in said and "other/digest/lock" in said and "delete it" in said

    user.variables["TORCH_EXTENSIONS_DIR"] = str(user.builds)
    (warning,) = user.run("check", "--test", "--json", "lazy", timeout=20).package["warnings"]
    assert f"waits for {user.builds}/ops/lock" in warning["message"]

    (user.site / "torch/utils/cpp_extension.py").write_text("from filelock import FileLock")
    assert user.run("check", "--json").json["stale_locks"] == [f"{user.builds}/other/digest/lock"]
