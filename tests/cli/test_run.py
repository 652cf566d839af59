"""`wheelfit run`: an unmodified pip, uv or script."""

import pytest
from support import native, projects, wheels

pytestmark = native.needs("ninja", "uv")


@pytest.fixture
def shelf(builder, server):
    """The index has only an sdist, whose own build would fail; a fitting wheel is elsewhere."""
    wheels.make_sdist(builder.files, {"setup.py": "import torch"}, requires=["helper"])
    wheels.make_wheel(builder.files, "helper", tag=wheels.PURE)
    for torch in ("2.7", "2.8"):
        wheels.make_wheel(builder.folder / "ours", version=f"1.0+torch{torch}", requires=["helper"])
    wheels.write_tree(builder.folder / "kernels", projects.project({"a.cu": ""}, "kernels"))
    builder.variables.update(
        PATH=f"{builder.prefix}/bin:{builder.variables['PATH']}",
        VIRTUAL_ENV=str(builder.prefix),
        UV_CACHE_DIR=str(builder.folder / "uv-cache"),
        UV_PYTHON_DOWNLOADS="never",
    )
    del builder.variables["WHEELFIT_PYTHON"]
    builder.flags = [
        "--index",
        wheels.make_index(builder.folder / "ours").relative_to(builder.folder),
    ]
    return builder


@pytest.mark.parametrize("tool", ["python -m pip", "pip", "uv pip"])
def test_a_script_gets_the_wheel_and_the_throttled_build(shelf, server, tool):
    shelf.lend("pip")
    launcher = f"#!{shelf.python}\nimport sys, pip._internal.cli.main as m\nsys.exit(m.main())"
    (shelf.prefix / "bin/pip").write_text(launcher)
    (shelf.prefix / "bin/pip").chmod(0o755)
    script = f"""set -e
{tool} install -q demo --index-url {server.publish()}
cd kernels
{tool} install --no-build-isolation .
{tool} list | grep kernels
exit 9"""
    result = shelf.run("run", *shelf.flags, "--", "sh", "-c", script, status=9)
    assert "Running up to" in result.stderr
    assert shelf.evaluate("demo, helper, kernels", "demo.VERSION") == "1.0+torch2.8"


def test_what_it_cannot_take_over_is_left_to_the_installer(shelf):
    shelf.lend("pip")
    command = "python -m pip install helper --no-index -f files --ignore-requires-python"
    assert "leaves this install to pip" in shelf.run("run", "--", *command.split()).stderr
    assert next(shelf.site.glob("helper-*/INSTALLER")).read_text() == "pip\n"


def test_uvs_own_settings_reach_the_uv_that_wheelfit_runs(shelf, server):
    command = f"uv pip install demo --native-tls --compile-bytecode -i {server.publish()}"
    assert "Installed demo" in shelf.run("run", *shelf.flags, "--", *command.split()).stdout
    assert list(shelf.site.glob("helper/__pycache__/*.pyc"))


def test_setup_py_runs_under_the_throttle(shelf):
    script = "cd kernels && python setup.py -q build_ext --inplace"
    assert "Compiled 1 unit" in shelf.run("run", "--", "sh", "-c", script).stderr


def test_the_command_has_the_terminal(shelf):
    screen = shelf.on_terminal("run", "--", "sh", "-c", "read x; echo got $x", typed="yes\n")
    assert "got yes" in screen


def test_uv_sync_keeps_its_own_lock(shelf, server):
    released = wheels.metadata("demo", "1.0", ["helper"]).replace("2.1", "2.2")
    wheels.make_sdist(shelf.files, {"setup.py": "import torch", "PKG-INFO": released})
    shelf.make_torch_wheel(shelf.files)
    for folder in [*shelf.site.glob("torch*"), shelf.site / "nvidia"]:
        folder.rename(shelf.folder / folder.name)
    kernels = "[project]\nname = 'kernels'\nversion = '1.0'\n"
    project = f"""[project]
name = "app"
version = "1.0"
requires-python = ">=3"
dependencies = ["torch", "demo", "kernels"]
[tool.uv.sources]
kernels = {{ path = "kernels" }}
[[tool.uv.index]]
url = "{server.publish()}"
default = true
"""
    wheels.write_tree(shelf.folder, {"pyproject.toml": project, "kernels/pyproject.toml": kernels})
    shelf.variables.update(UV_PROJECT_ENVIRONMENT=str(shelf.prefix), UV_PYTHON=str(shelf.python))
    shelf.run("run", *shelf.flags, "--", "uv", "sync")
    ours = (shelf.folder / "uv.lock").read_text()
    (shelf.folder / "uv.lock").unlink()
    shelf.uv("lock")
    assert ours == (shelf.folder / "uv.lock").read_text()
    before = shelf.snapshot()
    code = "import torch, helper, kernels, demo; print(demo.VERSION)"
    result = shelf.run("run", *shelf.flags, "--", "uv", "run", "python", "-c", code)
    assert result.stdout.endswith("1.0+torch2.8\n") and shelf.snapshot() == before
