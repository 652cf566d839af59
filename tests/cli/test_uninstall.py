"""`wheelfit uninstall`, against pip's."""

import pytest
from support import wheels
from support.environment import WHEELFIT

SETUP = """from setuptools import setup
setup(name="old-tool", version="1.0", packages=["old_tool"], zip_safe=False,
      entry_points={"console_scripts": ["old-tool = old_tool:main"]})
"""


def test_it_removes_all_that_the_install_added_and_says_what_that_breaks(env):
    empty = env.snapshot()
    scripts = {"entry_points.txt": "[console_scripts]\ncore = core:main\n"}
    wheels.make_wheel(env.files, "core", files={"core-1.0.data/data/share/a/b": ""}, info=scripts)
    wheels.make_wheel(env.files, "my-top", requires=["core"])
    env.install("my-top", "core")
    env.call(env.python, "-m", "compileall", "-q", env.site / "core")
    before = env.snapshot()
    assert env.run("uninstall", "core", "--dry-run").stdout == "Would remove core 1.0\n"
    assert "Remove core 1.0 from" in env.on_terminal("uninstall", "core", typed="n\n")
    assert env.snapshot() == before

    screen = env.on_terminal("uninstall", "-y", "Core==9", "my-tap")
    assert "my-top 1.0 requires core, which is not installed" in screen
    assert "did you mean my-top?" in screen and "Removed core 1.0" in screen
    (env.folder / "r.txt").write_text("--pre\nMy_Top>=1  # ours\ntorch ; os_name == 'nt'\n./a\n")
    assert env.run("uninstall", "-r", "r.txt", "--json").json["removed"] == ["my-top 1.0"]
    assert env.snapshot() == empty


def test_it_removes_all_or_none(env):
    env.run("install", *(wheels.make_wheel(env.files, name) for name in ("one", "two")))
    (env.site / "two-1.0.dist-info/RECORD").unlink()
    env.lend("pip")
    before = env.snapshot()
    assert "cannot remove two" in env.run("uninstall", "one", "two", status=1).stderr
    assert "not this environment's own" in env.run("uninstall", "one", "pip", status=1).stderr
    env.run("uninstall", "one", "./two", status=2)
    assert env.snapshot() == before


def test_a_full_disk_does_not_stop_it(env):
    before = env.snapshot()
    env.run("install", wheels.make_wheel(env.files))
    env.call("env", *env.fault("full 1"), WHEELFIT, "uninstall", "demo")
    assert env.snapshot() == before


def test_torch_goes_only_when_it_is_named(env):
    assert env.run("uninstall", "torch", "--json").json["removed"] == ["torch 2.8.0"]
    assert [each.name for each in env.site.iterdir()] == ["no-collector.pth"]


@pytest.mark.parametrize(
    "way", ["develop", "install", "install --single-version-externally-managed --record log"]
)
def test_what_setup_py_has_installed(builder, way):
    wheels.write_tree(builder.folder, {"setup.py": SETUP, "old_tool/__init__.py": ""})
    (builder.site / "easy-install.pth").write_text(f"{builder.files}\n")
    before = builder.snapshot()
    builder.call(builder.python, "setup.py", *way.split())
    assert builder.run("uninstall", "old-tool", "--json").json["removed"] == ["old-tool 1.0"]
    assert builder.snapshot() == before and (builder.folder / "old_tool/__init__.py").exists()


def test_pips_other_commands_are_left_to_pip(env):
    assert "pip freeze" in env.run("freeze", "--all", status=2).stderr
    assert "wheelfit run -- uv sync" in env.run("sync", status=2).stderr
