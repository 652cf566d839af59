"""The versions of setuptools, torch and pip that the *_private.py modules are known to fit.

It also names the oldest and the newest Python that the modules have run on.
"""

import json
import os
import sys
import zipfile

import pytest
from support import real, wheels
from support.environment import ROOT, WHEELFIT

SETUPTOOLS = ["61.0.0", "64.0.0", "69.5.1", "75.3.4", "80.10.2", "84.2.1"]
TORCH = ["2.11.0", "2.16.0"]
PIP = ["22.2", "23.3.2", "24.3.1", "25.3", "26.3.1"]
PYTHON = ["3.8", "3.14"]

# The compiler notes whether wheelfit has started it, as against setuptools.
OVERLAY = {
    "bin/wheelfit-announce": '#!/bin/sh\nfor each; do echo 0; done\n',
    "bin/g++": """#!/bin/sh
case "$*" in *" -c "*unit_*) echo "${_WHEELFIT_ANNOUNCED:-0}" >> "$0.log"; esac
exec /usr/bin/g++ "$@"
""",
}  # fmt: skip
SETUP = """from setuptools import setup
{imports}
modules = [Extension(f"demo.{{name}}", ["unit_shared.cpp", f"unit_{{name}}.cpp"]) for name in "ab"]
setup(name="demo", version="1", packages=[], ext_modules=modules, cmdclass=commands)
"""
PLAIN = "from setuptools import Extension; commands = {}"
WITH_TORCH = """from torch.utils.cpp_extension import BuildExtension, CppExtension as Extension
commands = {"build_ext": BuildExtension}"""


def run(python, code, *arguments, path=(), **variables):
    """Returns the last line that the code prints."""
    variables["PYTHONPATH"] = ":".join(map(str, [*path, ROOT / "src/python"]))
    said = real.call(python, "-Bc", code, *arguments, env={**os.environ, **variables})
    return said.strip().rpartition("\n")[2]


@pytest.fixture
def project(tmp_path, monkeypatch):
    overlay = wheels.write_tree(tmp_path / "overlay", OVERLAY)
    for name in OVERLAY:
        (overlay / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{overlay}/bin", prepend=":")
    for name in ("CC", "CXX"):
        monkeypatch.setenv(name, f"{overlay}/bin/g++")
    units = {f"unit_{each}.cpp": f"int {each};" for each in ("a", "b", "shared")}
    monkeypatch.chdir(wheels.write_tree(tmp_path / "demo", units))
    return tmp_path / "demo"


def build(python, project, imports, kind="wheel", path=()):
    wheels.write_tree(project, {"setup.py": SETUP.format(imports=imports)})
    code = "import sys; from _wheelfit.build_hooks import main; main(*sys.argv[1:])"
    answer = project.parent / "answer.json"
    run(python, code, "build", answer, kind, '{"settings": []}', project.parent, path=path)
    return json.loads(answer.read_text())


def check_units_were_collected(project, answer):
    assert (project.parent / "overlay/bin/g++.log").read_text().split() == ["1"] * 4
    names = zipfile.ZipFile(answer["wheel"]).namelist()
    assert sum(each.endswith(".so") for each in names) == 2


def unpacked(name, version):
    return real.unpack(real.pypi_wheel(name, version), real.HOME / f"{name}-{version}")


@pytest.mark.parametrize("version", SETUPTOOLS)
def test_setuptools(project, tmp_path, version):
    real.call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python, major = tmp_path / "venv/bin/python", int(version.partition(".")[0])
    path = [unpacked("setuptools", version), *[unpacked("wheel", "0.41.3")] * (major < 71)]
    check_units_were_collected(project, build(python, project, PLAIN, path=path))
    if major >= 64:
        build(python, project, PLAIN, "editable", path)
        assert len(list(project.glob("demo/*.so"))) == 2
    (project / "unit_b.cpp").unlink()
    assert build(python, project, PLAIN, path=path)["missing"] == "unit_b.cpp"


@pytest.mark.parametrize("version", TORCH)
def test_torchs_build_extension(project, version):
    path = [unpacked("setuptools", "80.10.2")]
    answer = build(real.python_with(version), project, WITH_TORCH, path=path)
    check_units_were_collected(project, answer)
    assert any(project.glob("build/temp*/build.ninja"))


LOAD = """import json, os, sys
from torch.utils import cpp_extension as module
from _wheelfit import run_load_lock, torch_private

def on_build(*call):
    request = torch_private.Build(*call)
    print(json.dumps([request.name, request.open_build_file, open("lock").read()]), flush=True)
    os._exit(0)

torch_private.hook_load(module, on_build, print)
torch_private.replace_lock(module, run_load_lock.Lock)
module.load("ops", ["unit_a.cpp", "kernel.cu"], build_directory=".")
"""


@pytest.mark.parametrize("version", TORCH)
def test_torchs_load(project, version):
    (project / "kernel.cu").touch()
    name, text, lock = json.loads(run(real.python_with(version), LOAD))
    assert name == "ops" and "\nnvcc =\n" in text and "/any-toolkit/include" in text
    assert "gencode" not in text
    # The later one has a lock of the kernel's, and needs none of ours.
    assert lock.startswith("wheelfit on ") == (version == "2.11.0")


@pytest.mark.parametrize("version", PIP)
def test_pip(tmp_path, version):
    names = [wheels.make_wheel(tmp_path, "demo", each).name for each in ("1.0", "2.0")]
    folder = unpacked("pip", version)
    code = "import sys; from _wheelfit.pip_private import main; print(*sorted(main(*sys.argv[1:])))"
    listed = run(sys.executable, code, folder / "pip", "demo", "--no-index", "-f", tmp_path)
    assert listed.split() == names

    code = """import runpy; from _wheelfit import pip_private, run_pip
pip_private.wrap_commands(lambda name, *rest: print(name, *run_pip.parse(*rest[:2]).options) or 0)
runpy.run_module("pip", run_name="__main__")"""
    said = run(sys.executable, code, "install", "-Ur", "a.txt", path=[folder])
    assert said == "install upgrade requirement=a.txt"


@pytest.mark.parametrize("version", PYTHON)
def test_python(tmp_path, version):
    """Its environment has neither pip nor any parser of TOML."""
    base = real.conda(f"python-{version}", f"python={version}") / "bin/python"
    real.call(base, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    modules = [f"_wheelfit.{each.stem}" for each in ROOT.glob("src/python/_wheelfit/[a-z]*.py")]
    run(python, f"import wheelfit.backend, {', '.join(modules)}")

    text = 'project = {name = "demo", version = "1"}\n[tool.setuptools]\npy-modules = ["demo"]'
    demo = wheels.write_tree(tmp_path / "demo", {"pyproject.toml": text, "demo.py": ""})
    (wheel,) = real.wheelfit("build", demo, "-o", tmp_path, "--python", python)["wheels"]
    assert "demo.py" in zipfile.ZipFile(wheel).namelist()

    code = "import sys; print('_wheelfit_run' in sys.modules)"
    assert real.call(WHEELFIT, "run", "--", python, "-c", code) == "True\n"
