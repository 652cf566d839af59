"""Limits on a file's size, on temporary space, and on what misfits may cost."""

import os
import resource
import subprocess

import pytest
from support import wheels
from support.environment import Environment
from support.processes import MIB, wait_until
from support.server import Server


@pytest.mark.parametrize("large", ["archive", "member"])
def test_a_limit_on_file_size_is_named(env: Environment, server: Server, large: str) -> None:
    content = os.urandom(MIB) if large == "archive" else bytes(MIB)
    wheel, before = wheels.make_wheel(env.files, files={"demo/data": content}), env.snapshot()
    told = env.run(
        "install",
        f"{server.url}/{wheel.name}",
        status=7,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MIB // 2, MIB // 2)),
    ).stderr
    assert "File too large" in told and "ulimit -f" in told
    assert env.snapshot() == before


def test_the_next_run_clears_only_a_killed_runs_temporary_folders(env: Environment) -> None:
    temporary = wheels.write_tree(env.folder / "tmp", {"wheelfit-master/mine": ""})
    env.variables["TMPDIR"] = str(temporary)
    waiting = ["run", "--no-cache", "sh", "-c", "touch started; read line"]
    with env.start(*waiting, stdin=subprocess.PIPE) as process:
        wait_until((env.folder / "started").exists)
        held = set(temporary.iterdir())
        env.run("cache", "dir")
        assert set(temporary.iterdir()) == held and len(held) > 1
        process.kill()
    env.run("cache", "dir")
    assert [path.name for path in temporary.iterdir()] == ["wheelfit-master"]


def test_metadata_over_its_limit_is_not_called_absent(env: Environment) -> None:
    metadata = wheels.metadata("demo", "1.0") + "\n" * (64 * MIB)
    wheel = wheels.make_wheel(env.files, info={"METADATA": metadata})
    assert "METADATA` is larger than the limit" in env.run("inspect", wheel, status=5).stderr
