"""Crashes, full disks and company."""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support import wheels
from support.environment import WHEELFIT, Environment


def release(env, version):
    files = {f"demo/only_in_{version[0]}.py": "", "demo_top.py": f"VERSION = {version!r}"}
    scripts = {"entry_points.txt": "[console_scripts]\ndemo = demo:main\n"}
    return wheels.make_wheel(env.files, version=version, files=files, info=scripts)


def with_fault(env, fault, *arguments):
    return env.call("env", *env.fault(fault), WHEELFIT, *arguments, check=False)


def restore(env, snapshot):
    for path, content in sorted(env.snapshot().items(), reverse=True):
        if path not in snapshot or content != snapshot[path]:
            path.rmdir() if path.is_dir() else path.unlink()
    for path, content in sorted(snapshot.items()):
        if not os.path.lexists(path):
            path.mkdir() if content is None else path.write_bytes(content)
    shutil.rmtree(env.cache, ignore_errors=True)


@pytest.fixture(params=["install", "upgrade"])
def change(request, env):
    """The command that changes the environment, and its states before and after."""
    old, new = release(env, "1.0"), release(env, "2.0")
    env.variables["WHEELFIT_GPU"] = "sm_90"
    if request.param == "upgrade":
        env.run("install", old)
    before = env.snapshot()
    env.run("install", new)
    return ["install", new], before, env.snapshot()


@pytest.mark.parametrize("change", ["upgrade"], indirect=True)
def test_a_kill_at_any_step_leaves_one_version_whole_after_the_next_run(env, change):
    command, before, after = change
    outcomes = set()
    for step in itertools.count(1):
        restore(env, before)
        if with_fault(env, f"kill {step}", *command).returncode == 0:
            break
        # A run that is refused shows what recovery alone leaves.
        env.run("install", "absent", status=3)
        state = env.snapshot()
        assert state in (before, after), step
        outcomes.add(state == after)
        if step % 5 == 0:
            env.run(*command)
            assert env.snapshot() == after and not list(env.cache.glob("v1/tmp/*/*")), step
    assert step > 40 and outcomes == {False, True}


def test_an_interrupted_install_is_undone_before_pip_runs(env):
    env.add_installer()
    env.run("install", release(env, "1.0"))
    assert with_fault(env, "late 1", "install", release(env, "2.0")).returncode
    assert (env.site / ".wheelfit-transaction/journal.json").exists()
    (env.folder / "more.txt").write_text(f"{wheels.make_wheel(env.folder, 'other')}\n")
    told = env.run("install", "-r", "more.txt").stderr
    assert told.index("Undoing") < told.index("Installing the other")


def test_a_disk_that_fills_at_any_step_is_named_and_loses_nothing(env, change):
    command, before, after = change
    for step in itertools.count(1):
        restore(env, before)
        done = with_fault(env, f"full {step}", *command)
        if done.returncode == 0:
            break
        assert done.returncode == 7 and "No space left" in done.stderr, done.stderr
        if "Undoing failed too" in done.stderr:
            env.run("install", "absent", status=3)
        assert env.snapshot() == before, step
    assert step > 20 and env.snapshot() == after


def test_a_read_only_environment_is_refused_before_any_download(env, server):
    wheel, before = release(env, "1.0"), env.snapshot()
    remount = f"mount --bind {env.prefix} {env.prefix} && mount -o remount,bind,ro {env.prefix}"
    done = env.with_mounts(remount, WHEELFIT, "install", f"{server.url}/{wheel.name}")
    assert done.returncode == 1 and "Read-only" in done.stderr and "--target" in done.stderr
    assert env.snapshot() == before and not server.requests


def test_a_cache_on_another_file_system_is_copied_from(env):
    is_in_memory = os.stat("/dev/shm").st_dev == env.site.stat().st_dev
    with tempfile.TemporaryDirectory(dir="/var/tmp" if is_in_memory else "/dev/shm") as cache:
        assert Path(cache).stat().st_dev != env.site.stat().st_dev
        env.run("install", release(env, "1.0"), "--cache-dir", cache)
    assert env.evaluate("demo", "demo.VERSION") == "1.0"
    env.run("check", "demo", "--deep")


def test_eight_installs_at_once_leave_one_version_whole(env):
    files, states = [release(env, "1.0"), release(env, "2.0")], []
    for wheel in files:
        env.run("install", wheel)
        states.append(env.snapshot())
    shutil.rmtree(env.cache)
    runs = [env.start("install", "--reinstall", files[i % 2]) for i in range(8)]
    errors = [each.communicate()[1] for each in runs]
    assert [each.returncode for each in runs] == [0] * 8, errors
    assert env.snapshot() in states


def test_eight_environments_that_share_a_cache_download_once(env, server):
    wheel = release(env, "1.0")
    wheels.make_index(env.files, needs={"torch": "==2.8.*"})
    others = [Environment(env.folder / str(i)) for i in range(8)]
    for each in others:
        each.add_torch()
    flags = ["--index", f"{server.url}/index.json", "--cache-dir", env.cache]
    runs = [each.start("install", "demo", *flags) for each in others]
    errors = [each.communicate()[1] for each in runs]
    assert [each.returncode for each in runs] == [0] * 8, errors
    assert server.downloads() == [wheel.name]
    assert all((each.site / "demo/only_in_1.py").exists() for each in others)
