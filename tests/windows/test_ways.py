"""What is different on Windows: names, launchers, held files, settings and certificates."""

from __future__ import annotations

import json
import sys

import pytest
from support import dlls, wheels, wine
from support.environment import ROOT
from support.server import Server, make_certificate
from support.wine import Environment

MODULE = dlls.extension(gpus=[80, 90])


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["demo/a.py:hidden"], "a drive or a stream"),
        (["C:/outside.py"], "a drive or a stream"),
        (["demo/nul.py"], "name of a device"),
        (["demo./a.py"], "at the end of a name"),
        (["demo\\..\\..\\outside.py"], "outside the install folder"),
        (["demo/Layer.py", "demo/layer.py"], "differ only in case"),
        (["demo/\u00c9.py", "demo/\u00e9.py"], "exists"),
        (["TORCH/version.py"], "belongs to torch"),
    ],
)
def test_a_name_that_windows_would_misread_is_refused(
    env: Environment, names: list[str], words: str
) -> None:
    wheel = dlls.make_wheel(env.files, MODULE, files=dict.fromkeys(names, "x = 1"))
    before = env.snapshot()
    with wine.start(wine.WHEELFIT, "install", wheel, variables=env.variables) as process:
        assert words in process.communicate()[1]
    assert process.returncode and env.snapshot() == before


def test_a_long_path_and_a_name_that_changes_its_case(env: Environment) -> None:
    deep = "demo/" + "/".join(["x" * 60] * 5) + "/\u6a21\u578b.txt"
    before = env.snapshot()
    dlls.make_wheel(env.files, MODULE, "1.0", files={deep: "deep", "demo/Layer.py": ""})
    env.install("demo")
    assert (env.site / deep).read_text() == "deep"
    dlls.make_wheel(env.files, MODULE, "2.0", files={"demo/layer.py": ""})
    env.install("demo==2.0")
    assert [each.name for each in env.site.glob("demo/?ayer.py")] == ["layer.py"]
    env.run("uninstall", "--yes", "demo")
    assert env.snapshot() == before


def test_a_path_may_name_a_drive_and_no_root_or_end_in_a_backslash(env: Environment) -> None:
    wheel = dlls.make_wheel(env.files, MODULE)
    fetched = env.run("fetch", "--json", f"Z:files\\{wheel.name}", "-o", "Z:out\\").json
    assert fetched["wheels"] == [f"Z:out\\{wheel.name}"]
    env.run("install", "demo", "--no-index", "--find-links", "z:out")
    assert env.evaluate("demo", "demo.VERSION") == "1.0"


@pytest.mark.parametrize("bare", ["venv", "embedded"], indirect=True)
def test_a_script_gets_its_arguments_and_gives_its_status(env: Environment) -> None:
    code = """import json, sys
def main():
    print(json.dumps(sys.argv[1:]))
    return 7
def window():
    open("window.txt", "w").write(sys.executable[-11:])
"""
    entries = "[console_scripts]\ntool = tool:main\n[gui_scripts]\nwindow = tool:window\n"
    dlls.make_wheel(env.files, MODULE, files={"tool.py": code}, info={"entry_points.txt": entries})
    env.install("demo")
    words = ["two words", 'a"b', "end\\", "", "%PATH% & \u6a21"]
    assert json.loads(env.call(env.prefix / "Scripts/tool.exe", *words, status=7).stdout) == words
    env.call(env.prefix / "Scripts/window.exe")
    assert (env.folder / "window.txt").read_text() == "pythonw.exe"
    env.add_pip()
    env.call(env.python, "-m", "pip", "uninstall", "--yes", "demo")
    assert not (env.prefix / "Scripts/tool.exe").exists()


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_installers_share_has_working_scripts(
    env: Environment, server: Server, installer: str
) -> None:
    if installer == "pip":
        env.add_pip()
    else:
        env.variables["WINEPATH"] = wine.spelled(wine.uv_folder())
    files = {"helper/__init__.py": "def main(): print('helped')"}
    info = {"entry_points.txt": "[console_scripts]\nhelper = helper:main\n"}
    wheels.make_wheel(env.files, "helper", files=files, info=info, tag=wheels.PURE)
    dlls.make_wheel(env.files, MODULE, requires=["helper"])
    (env.folder / "list.txt").write_text("demo\r\n", encoding="utf-16")
    before = env.snapshot()
    env.run("install", "-r", "list.txt", "--index-url", server.publish())
    assert (env.site / "helper-1.0.dist-info/INSTALLER").read_text().strip() == installer
    assert env.call(env.prefix / "Scripts/helper.exe").stdout.strip() == "helped"
    env.run("uninstall", "--yes", "demo", "helper")
    assert env.snapshot() == before


def test_a_dll_that_a_program_holds_is_an_error_that_loses_nothing(env: Environment) -> None:
    dlls.make_wheel(env.files, MODULE, "1.0")
    env.install("demo")
    dlls.make_wheel(env.files, MODULE, "2.0")
    before, code = env.snapshot(), "import demo; print(flush=True); input()"
    with wine.start(env.python, "-c", code, variables=env.variables) as program:
        assert program.stdout and program.stdout.readline()
        message = env.install("demo==2.0", status=1).json["error"]["message"]
        assert "a running program is using" in message and "demo/_C.pyd" in message
        assert "a running program" in env.run("uninstall", "--yes", "demo", status=1).stderr
        assert env.snapshot() == before
        program.communicate("\n")
    assert env.install("demo==2.0").package["version"] == "2.0"


def test_a_torch_that_a_program_holds_is_not_switched(env: Environment, server: Server) -> None:
    env.add_pip()
    wheels.make_wheel(env.files, "torch", "2.9.0", dlls.torch_files("2.9.0"), tag=dlls.TAG)
    switch = ["switch", "torch==2.9.0", "--index-url", server.publish()]
    before, code = env.snapshot(), "import torch; print(flush=True); input()"
    with wine.start(env.python, "-c", code, variables=env.variables) as program:
        assert program.stdout and program.stdout.readline()
        said = env.run(*switch, status=1).stderr
        assert "a running program is using" in said and "torch/lib/c10.dll" in said
        assert env.snapshot() == before
        program.communicate("\n")
    env.run(*switch)
    assert env.evaluate("torch", "torch.version.__version__") == "2.9.0"


@pytest.mark.parametrize(
    ("installer", "name", "settings"),
    [
        ("pip", "pip.ini", "[global]\r\nindex-url = {}\r\n"),
        ("uv", "uv.toml", 'index-url = "{}"\r\n'),
    ],
)
def test_settings_are_in_appdata_and_the_cache_in_localappdata(
    env: Environment, server: Server, installer: str, name: str, settings: str
) -> None:
    dlls.make_wheel(env.files, MODULE)
    wheels.write_tree(env.folder / "roaming" / installer, {name: settings.format(server.publish())})
    env.variables["WINEPATH"] = wine.spelled(wine.uv_folder())
    del env.variables["WHEELFIT_CACHE_DIR"], env.variables["PIP_CONFIG_FILE"]
    env.variables.update(WHEELFIT_NO_DEFAULT_INDEX="0", WHEELFIT_ONLY="pypi")
    # Wine sets these two itself, so a program under it must change them.
    code = """import os, subprocess, sys
os.environ.update(APPDATA=os.path.abspath("roaming"), LOCALAPPDATA=os.path.abspath("local"))
sys.exit(subprocess.call(sys.argv[1:]))"""
    env.call(env.python, "-c", code, wine.WHEELFIT, "install", "demo", "--installer", installer)
    assert (env.site / "demo/_C.pyd").exists() and list(env.folder.glob("local/wheelfit/v1/*"))


def test_a_private_certificate_counts_only_if_named_or_in_the_systems_store(
    env: Environment,
) -> None:
    certificate = make_certificate(env.folder / "ca.pem")
    dlls.make_wheel(env.files, MODULE)
    with Server(env.files, certificate) as server:
        plan = ["plan", "demo", "--no-cache", "--index-url", server.publish()]
        assert "--cert" in env.run(*plan, status=4).stderr
        env.run(*plan, "--cert", certificate)
        with wine.trusted(env.python, certificate):
            env.run(*plan)


@pytest.mark.parametrize("bare", ["embedded"], indirect=True)
def test_an_embedded_python_that_ignores_its_site_is_refused(env: Environment) -> None:
    dlls.make_wheel(env.files, MODULE)
    (env.prefix / "python311._pth").write_text("python311.zip\n.\n#import site\n")
    assert "`import site`" in env.install("demo", status=1).json["error"]["hints"][0]
    (env.prefix / "python311._pth").write_text("python311.zip\n.\nimport site\n")
    env.install("demo")
    assert env.evaluate("demo", "demo.VERSION") == "1.0"


def install_own_wheel(env: Environment) -> None:
    packer = ROOT / "tools/package/packaging_backend.py"
    wine.real.call(sys.executable, "-B", packer, wine.WHEELFIT, "win_amd64", env.files)
    env.add_pip()
    env.call(env.python, "-m", "pip", "install", "--no-index", "-f", env.files, "wheelfit")
    del env.variables["WHEELFIT_PYTHON"]


@pytest.mark.parametrize("bare", ["venv", "embedded"], indirect=True)
def test_the_wheels_command_prefers_its_own_python_to_the_one_on_path(env: Environment) -> None:
    def served() -> str:
        host = env.call(env.prefix / "Scripts/wheelfit.exe", "probe", "--json").json
        return host["python"]["paths"]["data"]

    install_own_wheel(env)
    other = wine.conda_python()
    env.variables["WINEPATH"] = wine.spelled(other)
    assert served() == f"Z:{env.prefix}"
    env.variables["CONDA_PREFIX"] = wine.spelled(other)
    assert served() == f"Z:{other}"
    del env.variables["CONDA_PREFIX"]
    (env.prefix / "uv-receipt.toml").touch()
    assert served() == f"Z:{other}"


def test_the_wheel_installs_a_program_that_serves_its_own_python(env: Environment) -> None:
    install_own_wheel(env)
    assert (
        env.call(env.python, "-m", "wheelfit", "probe", "--json").json["torch"]["version"]
        == "2.8.0"
    )
    env.call(env.python, "-m", "wheelfit", "build", "demo", status=2)
    broken = dlls.make_wheel(env.files, dlls.extension("absent", [80, 90]))
    wheels.write_tree(env.site, wheels.unpack(broken))
    hint = env.call(env.python, "-m", "wheelfit", "check", "--json", status=3).package["hints"][0]
    assert f'--python "{wine.spelled(env.python)}"' in hint
