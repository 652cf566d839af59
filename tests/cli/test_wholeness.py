"""Packages that share files, lose files, or get them from a cache that has been touched."""

import os
import stat
import zipfile
from pathlib import Path

from support import wheels
from support.environment import WHEELFIT, Environment, codes


def shipping(env: Environment, name: str, version: str, files: dict[str, str]) -> Path:
    return wheels.make_wheel(env.files, name, version, files)


def test_a_file_of_two_packages_is_named_and_outlives_an_upgrade(env: Environment) -> None:
    same = {"common/same.py": "", "full-1.0.data/data/share/same": ""}
    env.run("install", shipping(env, "full", "1.0", {"common/core.py": "full", **same}))
    same = {path.replace("full", "lite"): text for path, text in same.items()}
    told = env.run("install", shipping(env, "lite", "1.0", {"common/core.py": "lite", **same}))
    assert "lite overwrites common/core.py of full 1.0;" in told.stderr
    told = env.run("install", shipping(env, "lite", "2.0", {}))
    assert "lite had overwritten, and now removes, common/core.py of full 1.0;" in told.stderr
    assert (env.site / "common/same.py").exists() and (env.prefix / "share/same").exists()
    assert "common/core.py is missing" in env.run("check", "full", status=3).stdout
    assert not list(env.site.glob("lite-1.0*"))


def test_a_package_with_a_missing_file_is_not_kept(env: Environment) -> None:
    wheel = shipping(env, "demo", "1.0", {"demo/unused.py": ""})
    env.install("demo")
    for request in ("demo", wheel):
        (env.site / "demo/unused.py").unlink()
        assert codes(env.run("check", "--json", status=3).package["problems"]) == {"damaged"}
        assert env.install(request).package["action"] == "wheel"
        assert (env.site / "demo/unused.py").exists()


def test_modes_come_from_the_wheel_and_todays_umask(env: Environment) -> None:
    members = wheels.unpack(wheel := shipping(env, "demo", "1.0", {"demo/tool": "#!/bin/sh"}))
    tool = zipfile.ZipInfo("demo/tool")
    tool.external_attr = (stat.S_IFREG | 0o755) << 16
    wheels.pack(wheel, {tool: members.pop("demo/tool"), **members})

    def install(target: str, umask: int) -> list[Path]:
        env.run("install", wheel, "--target", target, umask=umask)
        return [env.folder / target / "demo" / name for name in ("__init__.py", "tool")]

    def modes(paths: list[Path]) -> list[int]:
        return [stat.S_IMODE(path.stat().st_mode) for path in paths]

    private = install("private", 0o077)
    assert modes(install("open", 0o022)) == [0o644, 0o755]
    assert modes(private) == [0o600, 0o700]
    private[0].chmod(0o755)
    private[1].chmod(0o644)
    assert modes(install("later", 0o022)) == [0o644, 0o755]
    env.run("fetch", wheel, "-o", "out", umask=0o022)
    assert modes([env.folder / "out" / wheel.name]) == [0o644]


def test_an_interrupted_commit_is_noticed_and_fix_undoes_it(env: Environment) -> None:
    env.run("install", shipping(env, "demo", "1.0", {}))
    before, new = env.snapshot(), shipping(env, "demo", "2.0", {})
    env.run("fetch", new, "-o", "out")
    step = 0
    while (env.site / "demo-1.0.dist-info/METADATA").exists():
        step += 1
        fault = env.fault(f"late {step}")
        assert env.call("env", *fault, WHEELFIT, "install", new, check=False).returncode
    found = env.run("check", status=3)
    assert "was interrupted" in found.stderr and "wheelfit check --fix" in found.stderr
    assert "No torch extension" not in found.stdout
    for command in (["plan", new], ["probe"], ["run", "true"]):
        assert "is unfinished" in env.run(*command).stderr
    assert "demo 1.0 fits" in env.run("check", "--fix").stdout
    assert env.snapshot() == before


def test_the_advice_of_a_deep_check_repairs_what_no_stamp_shows(env: Environment) -> None:
    env.run("install", shipping(env, "demo", "1.0", {}), "--target", "my folder")
    path = env.folder / "my folder/demo/__init__.py"
    old = path.stat()
    path.write_text("VERSION = '6.6'\n")
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    found = env.run("check", "--json", "--deep", "--target", "my folder", status=3)
    advice = found.package["hints"][0].partition(": wheelfit ")[2]
    env.call("sh", "-c", f'"$0" {advice}', WHEELFIT)
    assert path.read_text() == "VERSION = '1.0'\n"
