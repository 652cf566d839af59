"""Windows' wheels, read and chosen on Linux for a profile. tests/windows runs wheelfit.exe."""

from __future__ import annotations

import json
import random
from pathlib import Path

import pytest
from support import dlls, wheels
from support.environment import Environment, codes
from support.server import Server

pytestmark = dlls.needs_mingw


def profile(env: Environment, **changes: object) -> Path:
    windows = {"os": "windows", "arch": "AMD64", "libc": None, "python": {"version": "3.11.9"}}
    return env.profile(**{**windows, **changes})


@pytest.fixture
def elsewhere(bare: Environment) -> Environment:
    del bare.variables["WHEELFIT_PYTHON"]
    return bare


def test_inspect_reads_a_modules_python_runtime_and_gpu_code(elsewhere: Environment) -> None:
    path = elsewhere.folder / "_C.pyd"
    path.write_bytes(dlls.extension(gpus=[80, 90], cudart64_12=["cudaFree"]))
    found = elsewhere.run("inspect", "--json", path, "--host", profile(elsewhere)).json
    (library,) = found["libraries"]
    assert sorted(library["needed"]) == ["c10.dll", "cudart64_12.dll", "python311.dll"]
    assert library["python_abi"] == "cp311"
    needs = found["needs"]
    assert (needs["arch"], needs["cuda"], needs["targets"]) == ("x86_64", "12", ["sm_80", "sm_90"])
    assert {"symbol", "library"} <= set(found["skipped"])
    assert not {"glibc", "libstdc++", "torch-abi"} & set(found["skipped"])


@pytest.mark.parametrize(
    ("runtime", "changes", "code", "words"),
    [
        ("cudart64_12", {"gpus": [{"target": "sm_120"}]}, "gpu", "only for sm_80, sm_90"),
        ("cudart64_110", {}, "cuda", "is for CUDA 11"),
        ("cudart64_12", {"python": {"version": "3.12.1"}}, "python", "demo/_C.pyd is for Python"),
    ],
)
def test_the_binary_overrules_a_name_that_says_nothing(
    elsewhere: Environment, runtime: str, changes: dict[str, object], code: str, words: str
) -> None:
    files = {"demo/_C.pyd": dlls.extension(gpus=[80, 90], **{runtime: ["cudaFree"]})}
    wheel = wheels.make_wheel(elsewhere.files, files=files, tag="py3-none-win_amd64")
    host = profile(elsewhere, **changes)
    (problem,) = elsewhere.run("inspect", "--json", wheel, "--host", host, status=3).json[
        "problems"
    ]
    assert problem["code"] == code and words in problem["message"]


def test_linux_refuses_a_windows_wheel_and_still_shows_its_code(env: Environment) -> None:
    wheel = dlls.make_wheel(env.files, dlls.extension(gpus=[90]))
    found = env.run("inspect", "--json", wheel, status=3).json
    assert "platform" in codes(found["problems"]) and found["needs"]["targets"] == ["sm_90"]


def test_the_dlls_of_a_wheel_for_every_system_do_not_count_on_linux(env: Environment) -> None:
    wheels.make_wheel(env.files, files={"demo/helper.dll": dlls.extension()}, tag=wheels.PURE)
    env.install("demo")
    assert (env.site / "demo/helper.dll").exists()


def test_plan_lock_and_fetch_pass_over_a_wheel_for_another_gpu(
    elsewhere: Environment, server: Server
) -> None:
    env = elsewhere
    fitting = dlls.make_wheel(
        env.files, dlls.extension(gpus=[90]), "1.0+cu128torch2.8cxx11abiFALSE"
    )
    dlls.make_wheel(env.files, dlls.extension(gpus=[75]), "2.0+cu128torch2.8")
    wheels.make_wheel(env.files, version="3.0")
    index = wheels.make_index(env.files, [{"name": "demo", "modules": ["demo._C"]}])
    common = ["demo", "--index", f"{server.url}/index.json", "--host", profile(env)]
    # With a profile, a plan reads only the binaries that are on this machine.
    planned = env.run("plan", "--json", "demo", "--index", index, "--host", profile(env)).package
    assert planned["version"].startswith("1.0")
    env.run("lock", *common, "-o", "lock.json")
    (locked,) = json.loads((env.folder / "lock.json").read_text())["locked"]
    assert locked["sha256"] == wheels.sha256(fitting)
    env.run("fetch", *common, "-o", "out")
    assert [each.name for each in env.folder.glob("out/*.whl")] == [f"demo-1.0-{dlls.TAG}.whl"]


def test_a_source_is_refused_without_advice_on_toolkits(elsewhere: Environment) -> None:
    wheels.make_sdist(elsewhere.files, {"setup.py": "", "a.cu": ""})
    index = wheels.make_index(elsewhere.files, [{"name": "demo"}])
    host = profile(elsewhere, toolkits=[])
    said = elsewhere.run("plan", "demo", "--index", index, "--host", host, status=3)
    assert "Linux" in said.stdout + said.stderr and "nvcc" not in said.stdout + said.stderr


def test_a_damaged_module_is_an_error_and_never_a_crash(elsewhere: Environment) -> None:
    whole, chance = dlls.extension(gpus=[90], other=["#7", "named"]), random.Random(29)
    path, host = elsewhere.folder / "_C.pyd", profile(elsewhere)
    for size in (0, 1, 63, 200, 500, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        said = elsewhere.run("inspect", path, "--host", host, status=5).stderr
        assert "PE file" in said or "not a Windows DLL" in said
    filled = [place for place, byte in enumerate(whole) if byte]
    for _ in range(25):
        changed = bytearray(whole)
        for place in chance.sample(filled, 6):
            changed[place] = chance.choice([0, 0x7F, 0xFF, chance.randrange(256)])
        path.write_bytes(changed)
        with elsewhere.start("inspect", path, "--host", host, errors="replace") as process:
            said = process.communicate()[1]
        assert process.returncode in (0, 3, 5), said
