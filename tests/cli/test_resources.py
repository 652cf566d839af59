"""Limits on a file's size, on temporary space, and on what misfits may cost."""

import os
import resource
import subprocess

import pytest
from support import native, wheels
from support.environment import SANITIZERS, Environment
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


def publish_misfits(env: Environment, server: Server, count: int, ballast: bytes) -> list[str]:
    """Versions from 1 on, with no label. Only the first fits. Returns the options that find them."""
    env.add_torch("2.7.1")
    for version in range(1, count + 2):
        binary = native.extension(native.USES_TORCH_2_8 if version > 1 else native.USES_TORCH)
        files = {"demo/_C.so": binary, "demo/data": ballast}
        wheels.make_wheel(env.files, version=str(version), files=files)
    return ["--no-deps", "--index-url", server.publish()]


@pytest.mark.parametrize("has_ranges", [True, False])
def test_after_one_misfit_only_libraries_are_read(
    env: Environment, server: Server, has_ranges: bool
) -> None:
    server.has_ranges = has_ranges
    told = env.run("install", "demo", *publish_misfits(env, server, 3, os.urandom(MIB))).stderr
    assert env.evaluate("demo", "demo.VERSION") == "1" and told.count("added_in_2_8") == 3
    assert len(list(env.cache.glob("v1/wheels/*"))) == (2 if has_ranges else 4)
    assert not has_ranges or server.sent() < 4 * MIB


def test_the_search_stops_after_ten_misfits(env: Environment, server: Server) -> None:
    source = publish_misfits(env, server, 12, b"")
    told = env.run("install", "demo", *source, status=3)
    assert len(server.downloads()) == 10
    assert "ask for an older version" in told.stdout + told.stderr
    env.run("install", "demo<4", *source)


def test_a_misfit_does_not_stay_mapped(env: Environment, server: Server) -> None:
    def limit() -> None:
        # A sanitizer needs all the address space.
        if not SANITIZERS:
            resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))

    source = publish_misfits(env, server, 6, b"")
    env.run("install", "demo", "--target", "first", *source)
    # Holes make the cached libraries large at no cost.
    for entry in env.cache.glob("v1/wheels/*/entry.json"):
        library = entry.parent / "files/demo/_C.so"
        old, size = library.stat(), 256 * MIB
        os.truncate(library, size)
        os.utime(library, ns=(old.st_atime_ns, old.st_mtime_ns))
        entry.write_text(entry.read_text().replace(f'"{old.st_size}@', f'"{size}@'))
    told = env.run("plan", "demo", *source, preexec_fn=limit)
    assert "demo-1-" in told.stdout and "libstdc++" not in told.stdout
