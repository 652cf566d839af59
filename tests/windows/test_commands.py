"""Each command of wheelfit.exe, with a miniature torch and the stand-in driver."""

from __future__ import annotations

import json

import pytest
from support import dlls, wheels, wine
from support.environment import codes
from support.server import Server
from support.wine import Environment

both_pythons = pytest.mark.parametrize("bare", ["venv", "embedded"], indirect=True)
# The stand-in driver has one GPU of each.
GPUS = [80, 90]


def module(symbol: str = dlls.STABLE, **others: list[str]) -> bytes:
    return dlls.extension(symbol, GPUS, **others)


@both_pythons
def test_probe_finds_windows_the_gpus_and_the_environment(env: Environment) -> None:
    host = env.run("probe", "--json", "--test").json
    assert (host["os"], host["arch"], host["driver"]) == ("windows", "x86_64", {"cuda": "12.8"})
    assert [gpu["test"] for gpu in host["gpus"]] == ["passed", "passed"]
    python = host["python"]
    assert python["tags"][0] == dlls.TAG and host["torch"]["version"] == "2.8.0"
    assert python["paths"]["platlib"] == f"Z:{env.site}"
    assert (
        python.get("embedded", False)
        == (not python["virtual"])
        == (env.python.parent == env.prefix)
    )
    said = env.run("probe").stdout
    assert "Windows" in said and "compile" not in said and "ABI" not in said
    env.variables["STANDIN_DRIVER"] = "100"
    assert "Device Manager" in env.run("probe", "--json").json["driver_problem"]["message"]


def test_probe_finds_an_active_conda_environment_and_survives_the_driver(bare: Environment) -> None:
    del bare.variables["WHEELFIT_PYTHON"]
    bare.variables.update(CONDA_PREFIX=wine.spelled(wine.conda_python()), STANDIN_DRIVER="hang")
    host = bare.run("probe", "--json", "--driver-timeout", "1").json
    assert host["python"]["conda"] and host["driver_problem"]["code"] == "timeout"


@both_pythons
def test_install_upgrade_check_and_uninstall(env: Environment, server: Server) -> None:
    env.add_pip()
    wheels.make_wheel(env.files, "helper", tag=wheels.PURE)
    dlls.make_wheel(env.files, module(), "1.0", files={"demo/old.py": ""})
    dlls.make_wheel(env.files, module(), "2.0", requires=["helper"])
    source = ["--index-url", server.publish()]
    before = env.snapshot()
    assert env.run("plan", "--json", "demo", *source).package["version"] == "2.0"
    assert env.snapshot() == before
    env.run("install", "demo==1.0", *source)
    assert env.evaluate("demo", "demo.VERSION") == "1.0"
    env.run("install", "--upgrade", "demo", *source)
    assert env.evaluate("demo, helper", "demo.VERSION") == "2.0"
    assert not (env.site / "demo/old.py").exists()
    assert env.run("check", "--json", "--deep").package["fits"]
    env.run("uninstall", "--yes", "demo", "helper")
    assert env.snapshot() == before


def test_a_wheel_for_another_torch_is_passed_over_for_its_imports(bare: Environment) -> None:
    bare.add_torch("2.7.0")
    dlls.make_wheel(bare.files, module(), "1.0")
    newer = dlls.make_wheel(bare.files, module(dlls.ADDED_IN_2_8), "2.0")
    said = bare.run("inspect", newer, status=3)
    assert "`c10::added_in_2_8` from c10.dll: it was built for another torch" in said.stdout
    assert "compile" not in said.stdout
    assert bare.install("demo").package["version"] == "1.0"


@pytest.mark.parametrize(
    ("imports", "code", "words"),
    [
        ({}, None, None),
        ({"KERNEL32": ["Sleep"], "CUDART64_12": ["cudaFree", "#1"]}, None, None),
        ({"api-ms-win-crt-heap-l1-1-0": ["malloc"], "beside": ["there"]}, None, None),
        ({"absent": ["f"]}, "library", "needs absent.dll"),
        ({"torch_cuda": ["f"]}, "library", "built for a torch with CUDA"),
        ({"msvcp199": ["f"]}, "library", "install Microsoft's Visual C++ Redistributable"),
        ({"cudart64_12": ["cudaNewer"]}, "symbol", "`cudaNewer` from cudart64_12.dll"),
        ({"python311": ["Py_Future"]}, "symbol", "built for a newer Python"),
        ({"beside": ["elsewhere"]}, "symbol", "`elsewhere` from beside.dll"),
        ({"beside": ["#9"]}, "symbol", "`#9` from beside.dll"),
    ],
)
def test_check_foresees_what_the_loader_does(
    env: Environment, imports: dict[str, list[str]], code: str | None, words: str | None
) -> None:
    files = {"demo/beside.dll": dlls.dll("beside.dll", ["there"])}
    wheel = dlls.make_wheel(env.files, module(**imports), files=files)
    wheels.write_tree(env.site, wheels.unpack(wheel))
    problems = env.run("check", "--json", status=3 if code else 0).package["problems"]
    assert [each["code"] for each in problems] == [code] * bool(code)
    assert all(words in each["message"] for each in problems)
    # For a missing function, Wine binds a stub where Windows would fail.
    if code != "symbol":
        loaded = env.call(env.python, "-c", "import demo", status=int(bool(code)))
        assert ("DLL load failed" in loaded.stderr) == bool(code)


@pytest.mark.parametrize(
    ("imports", "python", "words"),
    [
        ({"c10.dll": ["?removed@c10@@YAHXZ"]}, "python311.dll", "`c10::removed` from c10.dll"),
        ({"c10.dll": [dlls.STABLE], "cudart64_13.dll": ["f"]}, "python311.dll", "is for CUDA 13"),
        ({"c10.dll": [dlls.STABLE]}, "python312.dll", "is for Python cp312, this one is cp311"),
    ],
)
def test_check_fix_replaces_a_module_that_would_not_load(
    env: Environment, imports: dict[str, list[str]], python: str, words: str
) -> None:
    broken = dlls.dll("_C.pyd", imports=imports, gpus=GPUS, python=python)
    wheels.write_tree(env.site, wheels.unpack(dlls.make_wheel(env.folder / "old", broken)))
    assert words in env.run("check", status=3).stdout
    dlls.make_wheel(env.files, module())
    env.run("check", "--fix", "--index", wheels.make_index(env.files, [{"name": "demo"}]))
    assert env.evaluate("demo", "demo.VERSION") == "1.0"


def test_a_dll_on_path_is_not_found_by_python_and_a_bundled_one_is(env: Environment) -> None:
    own = dlls.dll("own.dll", ["f"])
    adds = "import os, torch\nos.add_dll_directory(os.path.dirname(__file__) + '.libs')\n"
    files = {"demo.libs/own.dll": own, "demo/__init__.py": adds + "from . import _C\n"}
    dlls.make_wheel(env.files, module(own=["f"]), files=files)
    assert not env.install("demo").package["warnings"]
    wheels.write_tree(env.folder, {"tools/own.dll": own})
    env.variables["WINEPATH"] = wine.spelled(env.folder / "tools")
    found = env.run("inspect", "--json", dlls.make_wheel(env.files, module(own=["f"]), "2.0")).json
    assert "os.add_dll_directory" in found["warnings"][0]["message"]


def test_a_package_that_does_not_import_changes_nothing(env: Environment) -> None:
    dlls.make_wheel(env.files, module(), "1.0")
    env.install("demo")
    dlls.make_wheel(
        env.files, module(), "2.0", files={"demo/__init__.py": "raise ValueError('no')"}
    )
    before = env.snapshot()
    assert env.install("demo==2.0", status=3).json["error"]["problem"] == "import"
    assert env.snapshot() == before


def test_a_lock_and_a_fetched_folder_install_offline(env: Environment, server: Server) -> None:
    wheel = dlls.make_wheel(env.files, module())
    source = ["demo", "--index-url", server.publish()]
    env.run("lock", *source, "-o", "lock.json")
    assert json.loads((env.folder / "lock.json").read_text())["host"]["os"] == "windows"
    env.run("fetch", *source, "-o", env.folder / "out")
    assert (env.folder / "out" / wheel.name).read_bytes() == wheel.read_bytes()
    env.run("install", "--locked", "lock.json")
    env.run("uninstall", "--yes", "demo")
    env.run("install", "--offline", "--no-cache", f"out\\{wheel.name}")
    assert env.evaluate("demo", "demo.VERSION") == "1.0"


@both_pythons
def test_with_no_fitting_wheel_it_prints_a_switch_that_works(
    bare: Environment, server: Server
) -> None:
    env = bare
    env.add_pip()
    env.add_torch("2.7.0")
    for version in ("2.7.0", "2.8.0"):
        wheels.make_wheel(env.files, "torch", version, dlls.torch_files(version), tag=dlls.TAG)
    dlls.make_wheel(env.files, module(dlls.ADDED_IN_2_8), "1.0+cu128torch2.8")
    wheels.make_sdist(env.files, {"setup.py": "import torch", "a.cu": ""})
    dlls.make_wheel(env.files, module(), "1.0+cu128torch2.7", name="follower")
    dlls.make_wheel(env.files, module(), "1.0+cu128torch2.8", name="follower")
    env.variables["WHEELFIT_INDEX_URL"] = server.publish()
    env.run("install", "follower")
    refusal = env.run("install", "--json", "demo", status=3).json["error"]
    (hint,) = [each for each in refusal["hints"] if "wheelfit switch" in each]
    env.run(*hint[hint.index("wheelfit switch") :].split()[1:])
    versions = env.evaluate("demo, follower, torch", "torch.version.__version__, follower.VERSION")
    assert versions == "2.8.0 1.0+cu128torch2.8"
    assert not list(env.prefix.rglob(".wheelfit*"))


def test_a_gpu_gets_pytorchs_own_torch_since_pypis_is_for_the_cpu(
    bare: Environment, server: Server
) -> None:
    only_linux = ["nvidia-cuda-runtime-cu12==12.8.90; platform_system == 'Linux'"]
    places = [("pypi.org/simple", "", None), ("download.pytorch.org/whl/cu128", "+cu128", "12.8")]
    for place, label, cuda in places:
        folder, files = bare.files / place, dlls.torch_files(f"2.8.0{label}", cuda)
        made = [
            wheels.make_wheel(
                folder / "torch", "torch", f"2.8.0{label}", files, only_linux, dlls.TAG
            ),
            dlls.make_wheel(
                folder / "torchvision",
                dlls.extension(gpus=GPUS if cuda else []),
                f"0.23.0{label}",
                "torchvision",
                requires=["torch==2.8.0"],
            ),
        ]
        for wheel in made:
            link = f'<a href="{wheel.name}#sha256={wheels.sha256(wheel)}">{wheel.name}</a>'
            wheel.with_name("index.html").write_text(link)
    bare.add_pip()
    bare.variables.update(WHEELFIT_NO_DEFAULT_INDEX="0", WHEELFIT_MIRROR=f"https://={server.url}/")
    bare.run("install", "torchvision")
    versions = bare.evaluate("torchvision, torch", "torch.version.cuda, torchvision.VERSION")
    assert versions == "12.8 0.23.0+cu128"


@pytest.mark.parametrize("command", ["build demo", "throttle -- python", "run -- pip install a"])
def test_what_compiles_says_that_it_needs_linux(command: str) -> None:
    assert "needs Linux or WSL" in wine.call(wine.WHEELFIT, *command.split(), status=2).stderr


def test_a_source_is_never_built(env: Environment) -> None:
    setup = "open('ran', 'w'); from torch.utils.cpp_extension import CUDAExtension"
    folder = wheels.write_tree(env.folder / "project", {"setup.py": setup, "a.cu": ""})
    assert "platform" in codes(env.run("plan", "--json", folder, status=3).package["problems"])
    assert "Linux or WSL" in env.run("install", folder, "--allow", "platform", status=2).stderr
    assert not list(env.folder.rglob("ran"))


@pytest.mark.parametrize("cuda", [None, "12.8", "13.0"])
def test_of_a_plug_in_for_each_gpu_only_torchs_must_load(
    bare: Environment, cuda: str | None
) -> None:
    """The DLLs import what those of bitsandbytes do."""
    bare.add_torch(cuda=cuda)
    bare.variables["WHEELFIT_DRIVER_CUDA"] = "13.0"
    imported = {
        "cpu": {},
        "cuda118": {"cudart64_110.dll": ["cudaFree"], "cublas64_11.dll": ["gemm"]},
        "cuda128": {"cudart64_12.dll": ["cudaFree"], "cublas64_12.dll": ["gemm"]},
        "cuda130": {"cublas64_13.dll": ["gemm"]},
        "xpu": {"sycl8.dll": ["submit"]},
    }
    files = {f"demo/lib_{k}.dll": dlls.dll(f"lib_{k}.dll", ["f"], v) for k, v in imported.items()}
    wheel = wheels.make_wheel(bare.files, files=files, requires=["torch"], tag=dlls.TAG)
    if cuda:
        cublas = f"cublas64_{cuda[:2]}.dll"
        (problem,) = bare.run("inspect", "--json", wheel, status=3).json["problems"]
        assert cublas in problem["message"]
        (bare.site / "torch/lib" / cublas).write_bytes(dlls.dll(cublas, ["gemm"]))
    bare.run("inspect", wheel)


def test_a_refusal_suggests_a_wheel_and_no_source(env: Environment) -> None:
    hints = env.run("plan", "--json", "flash-attn", "--no-index", status=3).package["hints"]
    assert "a wheel elsewhere" in hints[-1] and "git+" not in " ".join(hints)


def test_the_help_says_what_differs_on_windows() -> None:
    text = wine.call(wine.WHEELFIT, "install", "--help").stdout
    assert "only prebuilt wheels" in text and "%LOCALAPPDATA%" in text and "~/" not in text


def test_torchaudio_fits_without_the_ffmpeg_that_it_can_use(env: Environment) -> None:
    ffmpeg = dlls.dll("_torio_ffmpeg4.pyd", imports={"avutil-56.dll": ["av_free"]})
    files = {"torio/lib/_torio_ffmpeg4.pyd": ffmpeg}
    dlls.make_wheel(env.files, module(), "2.8.0", name="torchaudio", files=files)
    env.install("torchaudio")
    assert env.run("check", "--json").package["fits"]


def test_of_a_dll_for_each_ffmpeg_only_one_must_load(env: Environment) -> None:
    def ffmpeg(major: int) -> dict[str, list[str]]:
        return {f"avcodec-{major + 54}.dll": ["f"], f"avutil-{major + 52}.dll": ["f"]}

    files = {
        f"demo/core{n}.dll": dlls.dll(
            f"core{n}.dll", imports={"c10.dll": [dlls.STABLE], **ffmpeg(n)}
        )
        for n in (6, 7)
    }
    alone = wheels.make_wheel(env.folder / "alone", files=files, tag=dlls.TAG)
    (problem,) = env.run("inspect", "--json", alone, status=3).json["problems"]
    assert "one of avcodec-60.dll, avcodec-61.dll" in problem["message"]

    dlls.make_wheel(env.files, module(), files=files)
    (warning,) = env.install("demo").package["warnings"]
    assert "until you install FFmpeg" in warning["message"]

    wheels.write_tree(env.folder / "ffmpeg", {name: dlls.dll(name, ["f"]) for name in ffmpeg(7)})
    env.variables["WINEPATH"] = wine.spelled(env.folder / "ffmpeg")
    (warning,) = env.run("inspect", "--json", alone).json["warnings"]
    assert "demo/core7.dll needs avcodec-61.dll, and Python does not look" in warning["message"]


def test_check_fix_asks_for_a_wheel_where_it_cannot_tell_the_origin(env: Environment) -> None:
    broken = dlls.make_wheel(env.folder / "old", module("absent"))
    wheels.write_tree(env.site, wheels.unpack(broken))
    said = env.run("check", "--fix", "--no-index", status=3).stderr
    assert "name its wheel's path or URL" in said and "source folder" not in said

    gone = {"url": "file:///C:/gone", "dir_info": {}}
    (env.site / "demo-1.0.dist-info/direct_url.json").write_text(json.dumps(gone))
    said = env.run("check", "--fix", "--no-index", status=3).stderr
    assert "which is gone" in said and "on its wheel's path or URL" in said
