"""All that a command changes goes in together, pip's or uv's share too."""

import json
import os
import random
import signal
import threading
import time

import pytest
from support import native, power_cut, projects, wheels
from support.environment import WHEELFIT

pytestmark = native.needs("uv")
TOOLS = ["uv", "pip"]


def release(env, version, top="", files=()):
    """An extension, and the plain dependency of the same version that it cannot do without."""
    own = {f"lib/only_in_{version[0]}.py": "1", **dict(files)}
    scripts = {"entry_points.txt": "[console_scripts]\nlib = lib:main\n"}
    wheels.make_wheel(env.files, "lib", version, own, tag=wheels.PURE, info=scripts)
    code = f"import lib\nassert lib.VERSION == {version!r}\n{top}"
    files = {"top/__init__.py": code, "top/_C.so": native.extension()}
    wheels.make_wheel(env.files, "top", version, files, ["torch", f"lib=={version}"])
    env.variables.update(WHEELFIT_FIND_LINKS=str(env.files), WHEELFIT_GPU="sm_90")


def use(env, tool):
    env.lend(*["pip"] * (tool == "pip"))
    env.variables["PIP_NO_COMPILE"] = "0"


def files_of(env):
    return {path: content for path, content in env.snapshot().items() if content is not None}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_failed_upgrade_leaves_the_old_dependency(env, tool):
    use(env, tool)
    release(env, "1.0")
    env.run("install", "top")
    release(env, "2.0", "raise RuntimeError('broken release')")
    before = env.snapshot()
    result = env.run("install", "-U", "top", "--json", status=3)
    assert "broken release" in result.stderr and result.json["dependencies"] == []
    assert env.snapshot() == before


@pytest.mark.parametrize(("count", "most"), [(0, 90), (120, 12)])
def test_a_power_cut_at_any_step_leaves_the_old_environment_or_the_new(env, count, most):
    release(env, "1.0")
    env.run("install", "top")
    release(env, "2.0", files={f"lib/m{i}.py": "1" for i in range(count)})
    before = files_of(env)
    trace = power_cut.Trace(env, "install", "-U", "top")
    after, outcomes, disks = files_of(env), set(), trace.disks()
    for disk in [trace.last_disk(), *random.Random(1).sample(disks, min(most, len(disks)))]:
        trace.restore(disk)
        # A command that has nothing to do shows what recovery alone leaves.
        env.run("uninstall", "absent")
        assert files_of(env) in ((before, after) if outcomes else (after,)), disk
        outcomes.add(files_of(env) == after)
    assert outcomes == {False, True}


def test_ctrl_c_while_uv_is_at_work_changes_nothing(env):
    release(env, "1.0", files={f"lib/d{i % 30}/m{i}.py": "" for i in range(2000)})
    before = env.snapshot()
    with env.start("install", "top", start_new_session=True) as process:
        while not any(env.site.glob(".wheelfit-transaction/*/prefix")):
            assert process.poll() is None
            time.sleep(0.001)
        os.killpg(process.pid, signal.SIGINT)
        process.communicate()
    assert process.returncode == -signal.SIGINT and env.snapshot() == before


def stall(server, name):
    """Holds back the download of a file until the second event is set."""
    asked, released = threading.Event(), threading.Event()

    def script(request):
        if name in request.path:
            asked.set()
            released.wait(60)

    server.script = script
    return asked, released


def test_a_second_command_waits_and_then_plans_for_what_the_first_has_left(env, server):
    for version in ("1.0", "2.0"):
        release(env, version)
    asked, released = stall(server, "top-2.0")
    first = env.start("install", f"{server.url}/top-2.0-{wheels.TAG}.whl")
    asked.wait(60)
    second = env.start("install", "top")
    assert "Waiting for another process" in second.stderr.readline()
    released.set()
    assert "Installed top 2.0" in first.communicate()[0]
    assert "keep top 2.0" in second.communicate()[0]


def test_a_plan_is_made_again_if_uv_has_changed_the_environment_meanwhile(env):
    release(env, "1.0")
    undo = ["uv", "pip", "install", "-q", "-p", str(env.python), "--no-index", "lib==1.0"]
    hook = f"""import os, subprocess
if not os.path.exists("done"):
    os.mkdir("done")
    subprocess.run({[*undo, "-f", str(env.files)]!r}, check=True)
"""
    release(env, "2.0", hook)
    env.run("install", "lib==2.0")
    assert "Planning again" in env.run("install", "top==2.0").stderr
    assert env.evaluate("top, lib", "lib.VERSION") == "2.0"


@pytest.mark.parametrize("tool", TOOLS)
def test_what_is_staged_is_installed_as_the_installer_would_install_it(env, tool):
    use(env, tool)
    parts = {"data/share/lib/note": "", "headers/lib.h": "", "scripts/tool": "#!python\n"}
    release(env, "1.0", files={f"lib-1.0.data/{name}": text for name, text in parts.items()})
    installer = [env.python, "-m", "pip"] if tool == "pip" else ["uv", "pip"]
    env.variables["VIRTUAL_ENV"] = str(env.prefix)

    def outcome(*command):
        env.call(*command, "install", "-r", "r.txt", "--no-index", "-f", env.files)
        found = files_of(env)
        record = sorted(found.pop(env.site / "lib-1.0.dist-info/RECORD").decode().split())
        env.run("uninstall", "lib")
        assert env.snapshot() == before
        return found, record

    (env.folder / "r.txt").write_text("lib")
    before = env.snapshot()
    assert outcome(WHEELFIT) == outcome(*installer)


def test_pip_marks_only_what_was_asked_for(env):
    use(env, "pip")
    release(env, "1.0", files={"lib-1.0.data/data/include/pythonic/a.h": ""})
    env.run("install", "top")
    assert [each.parent.name for each in env.site.glob("*/REQUESTED")] == ["top-1.0.dist-info"]
    assert (env.prefix / "include/pythonic/a.h").exists()


def test_a_script_runs_in_a_relocatable_environment(env):
    with open(env.prefix / "pyvenv.cfg", "a") as settings:
        settings.write("relocatable = true\n")
    release(env, "1.0", files={"lib/__init__.py": "VERSION = '1.0'\nmain = lambda: print('ran')"})
    env.run("install", "top")
    env.run("check", "--deep")
    moved = env.prefix.rename(env.folder / "moved")
    assert env.call(moved / "bin/lib").stdout == "ran\n"


@native.needs("ninja")
def test_a_build_is_repeated_if_the_command_replaces_what_it_read(builder):
    for version in ("1.0", "2.0"):
        release(builder, version)
    hook = "import lib; open(self.build_lib + '/demo/seen', 'w').write(lib.VERSION)"
    projects.sdist(builder.files, {"a.cu": ""}, requires=["lib>=2"], hook=hook)
    builder.run("install", "lib==1.0")
    done = builder.run("install", "demo", "--json")
    assert done.json["packages"][0]["installed"] and done.json["dependencies"] == ["lib 2.0"]
    assert (builder.site / "demo/seen").read_text() == "2.0"
    assert "adds or changes what its build imports: lib\n" in done.stderr


@native.needs("ninja")
def test_a_build_is_repeated_if_the_command_adds_what_it_looked_for(builder):
    release(builder, "1.0")
    found = "importlib.util.find_spec('lib') is not None"
    hook = f"import importlib.util; open(self.build_lib + '/demo/seen', 'w').write(str({found}))"
    projects.sdist(builder.files, {"a.cu": ""}, requires=["lib"], hook=hook)
    assert "adds or changes what its build imports: lib\n" in builder.run("install", "demo").stderr
    assert (builder.site / "demo/seen").read_text() == "True"


def test_an_undo_spares_what_the_user_has_installed_since(env):
    for version in ("1.0", "2.0", "3.0"):
        release(env, version)
    env.run("install", "top==1.0")
    trace = power_cut.Trace(env, "install", "top==2.0")
    torn = (disk for disk in trace.disks() if not any("/lib-1.0" in path for path, _ in disk))
    trace.restore(next(disk for disk in torn if any("journal.json" in path for path, _ in disk)))
    env.uv("pip", "install", "-p", env.python, "--no-index", "-f", env.files, "lib==3.0")
    assert "leaving lib" in env.run("uninstall", "absent").stderr
    kept = sorted(each.stem for each in env.site.glob("*.dist-info"))
    assert kept == ["lib-3.0", "top-1.0", "torch-2.8.0"]
    assert env.evaluate("lib", "lib.VERSION") == "3.0"


def test_a_staged_backport_does_not_hide_pythons_own_module(env):
    release(env, "1.0", "import argparse", {"argparse.py": "raise ImportError('from 2012')"})
    assert env.run("install", "top", "--json").package["import"] == "passed"


def test_the_import_sees_neither_less_nor_more_than_will_be_there(env):
    space = {"space/__init__.py": "", "space/other.py": ""}
    env.run("install", wheels.make_wheel(env.folder, "other", files=space, tag=wheels.PURE))
    release(env, "1.0", files={"dropped.py": ""})
    env.run("install", "top")
    release(env, "2.0", "import space.other", {"space/__init__.py": ""})
    release(env, "3.0", "import dropped")
    assert "No module named 'dropped'" in env.run("install", "top==3.0", status=3).stderr
    assert env.run("install", "top==2.0", "--json").package["import"] == "passed"


@pytest.mark.parametrize("tool", TOOLS)
def test_a_target_keeps_what_it_has(env, tool):
    use(env, tool)
    target = env.folder / "there"
    release(env, "1.0", files={"space/lib.py": ""})
    env.pip("install", "--no-index", "-f", env.files, "--target", target, "lib")
    mine = {"bin/mine.sh": "mine", "space/mine.py": "mine", "lib/notes.txt": "mine"}
    wheels.write_tree(target, mine)
    release(env, "2.0", files={"space/lib.py": "2"})
    flags = ["--target", target, "--installer", tool]
    assert "leaving" not in env.run("install", "top", *flags).stderr
    assert (target / "lib/only_in_2.py").exists() and not (target / "lib/only_in_1.py").exists()

    release(env, "3.0", files={"space/mine.py": "theirs"})
    assert "no package has installed" in env.run("install", "top==3.0", *flags, status=1).stderr
    removed = env.run("uninstall", "top", "lib", "--target", target, "--json").json["removed"]
    left = [each for each in target.rglob("*") if each.is_file() and each.name != ".lock"]
    assert {str(each.relative_to(target)): each.read_text() for each in left} == mine
    assert removed == ["top 2.0", "lib 2.0"]


def test_a_refusal_leaves_no_target_behind(env):
    env.run("install", "absent", "--target", "there", status=3)
    assert not (env.folder / "there").exists()


def test_a_dependency_cannot_overwrite_a_file_of_torchs(env):
    release(env, "1.0", files={"torch/version.py": ""})
    before = env.snapshot()
    result = env.run("install", "top", "--json", "--allow", "import", status=5)
    assert "belongs to torch" in json.dumps(result.json["error"]) and env.snapshot() == before
