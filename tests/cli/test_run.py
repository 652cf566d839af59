"""`wheelfit run`: an unmodified pip, uv or script."""

import shutil
import subprocess
import sys
import venv

import pytest
from support import native, projects, wheels
from support.environment import WHEELFIT

pytestmark = native.needs("ninja", "uv")


@pytest.fixture
def shelf(builder, server):
    """The index has only an sdist, whose own build would fail; a fitting wheel is elsewhere."""
    wheels.make_sdist(builder.files, {"setup.py": "import torch"}, requires=["helper"])
    wheels.make_wheel(builder.files, "helper", tag=wheels.PURE)
    for torch in ("2.7", "2.8"):
        wheels.make_wheel(builder.folder / "ours", version=f"1.0+torch{torch}", requires=["helper"])
    wheels.write_tree(
        builder.folder / "kernels", projects.project({"a.cu": ""}, "kernels", setuptools=True)
    )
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


@pytest.mark.parametrize("tool", ["pip --timeout 60", "uv --no-progress pip"])
def test_a_script_gets_the_wheel_and_the_throttled_build(shelf, server, tool):
    shelf.lend("pip")
    launcher = f"#!{shelf.python}\nimport sys, pip._internal.cli.main as m\nsys.exit(m.main())"
    (shelf.prefix / "bin/pip").write_text(launcher)
    (shelf.prefix / "bin/pip").chmod(0o755)
    script = f"""set -e
{tool} install -q demo --index-url {server.publish()}
cd kernels
{tool} install --no-build-isolation .
uv pip list | grep kernels
exit 9"""
    result = shelf.run("run", *shelf.flags, "--", "sh", "-c", script, status=9)
    assert "Running up to" in result.stderr and "went round" not in result.stderr
    assert shelf.evaluate("demo, helper, kernels", "demo.VERSION") == "1.0+torch2.8"


def test_uvs_own_settings_reach_the_uv_that_wheelfit_runs(shelf, server):
    command = f"uv pip install demo --native-tls --compile-bytecode -i {server.publish()}"
    assert "Installed demo" in shelf.run("run", *shelf.flags, "--", *command.split()).stdout
    assert list(shelf.site.glob("helper/__pycache__/*.pyc"))


def test_setup_py_runs_under_the_throttle(shelf):
    script = "cd kernels && python setup.py -q build_ext --inplace"
    assert "Compiled 1 unit" in shelf.run("run", "--", "sh", "-c", script).stderr


@pytest.fixture
def offer(env):
    """The installer alone would take demo 2.0, which is for another torch."""
    library = {"demo/_C.so": native.extension()}
    wheels.make_wheel(env.files, version="1.0+torch2.8", files=library)
    wheels.make_wheel(env.files, version="2.0+torch2.7", files=library)
    env.variables.update(
        PATH=f"{env.prefix}/bin:{env.variables['PATH']}",
        VIRTUAL_ENV=str(env.prefix),
        UV_CACHE_DIR=str(env.folder / "uv-cache"),
        UV_PYTHON_DOWNLOADS="never",
        UV_OFFLINE="1",
        FILES=f"--no-index --find-links {env.files}",
        W=str(WHEELFIT),
    )
    return env


def script(env, text, *flags, status=0):
    return env.run("run", *flags, "--", "bash", "-ec", text, status=status)


def names(env):
    return sorted(each.name.partition("-")[0] for each in env.site.glob("*.dist-info"))


SPELLINGS = {
    "abbreviated": "python -m pip --disable-pip install --no-ind --find files demo",
    "isolated": "PYTHONPATH=. python -Im pip install $FILES demo",
    "in-process": "python -c \"import pip; assert pip.main('install $FILES demo'.split()) == 0\"",
    "uv": "cd / && uv -qn --directory $OLDPWD pip install --force-reinstall --no-index -ffiles demo",
    "stdin": "echo demo | uv pip install $FILES --requirement -",
    "own uv": "ln -s $REAL_UV venv/bin && . venv/bin/activate && uv pip install $FILES demo",
    "pruned": "$W cache prune --all && rm -rf cache && uv pip install $FILES demo",
    "nested": "$W run --no-default-index -- uv pip install $FILES demo",
    "wheelfit": "$W install --installer uv $FILES demo",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_no_spelling_of_an_install_passes_by(offer, spelling):
    offer.lend("pip")
    if "activate" in SPELLINGS[spelling]:
        venv.create(offer.prefix, symlinks=True)
    offer.variables["REAL_UV"] = shutil.which("uv")
    assert "went round" not in script(offer, SPELLINGS[spelling]).stderr
    assert offer.evaluate("demo", "demo.VERSION") == "1.0+torch2.8"


def test_a_current_pip_installs_into_another_python(offer, current_pip):
    script(offer, f"{current_pip} --python venv install $FILES demo")
    assert offer.evaluate("demo", "demo.VERSION") == "1.0+torch2.8"


def test_uv_as_a_module(offer):
    main = "import os, sys\nfrom uv import find_uv_bin as f\nos.execv(f(), [f(), *sys.argv[1:]])"
    package = f"def find_uv_bin(): return {shutil.which('uv')!r}"
    wheels.write_tree(offer.site, {"uv/__init__.py": package, "uv/__main__.py": main})
    script(offer, "PATH=venv/bin python -m uv pip install $FILES demo")
    assert offer.evaluate("demo", "demo.VERSION") == "1.0+torch2.8"


def test_a_script_may_remake_its_environment(offer):
    offer.make_torch_wheel(offer.files)
    remake = f"rm -r venv && uv venv -q -p {sys.executable} venv"
    result = script(offer, f"{remake} && uv pip install $FILES torch demo")
    assert "went round" not in result.stderr
    assert offer.evaluate("demo", "demo.VERSION") == "1.0+torch2.8"


def test_an_installer_that_goes_round_the_hooks_is_found_out(offer):
    wheels.make_wheel(offer.files, "plain", tag=wheels.PURE)
    told = script(offer, f"{shutil.which('uv')} pip install -q $FILES demo plain").stderr
    assert "demo 2.0 was installed" in told and "plain" not in told
    assert not script(offer, "true").stderr


def test_an_install_that_wheelfit_refuses_fails(offer):
    before = offer.snapshot()
    told = script(offer, "uv pip install $FILES --python-version 3.9 demo", status=2).stderr
    assert "python-version" in told and offer.snapshot() == before


def test_a_nested_run_has_its_own_flags_and_the_outer_ones(offer):
    wheels.make_wheel(offer.folder / "outer", "first", "1.0+torch2.8")
    wheels.make_wheel(offer.folder / "inner", "second", "1.0+torch2.8")
    wheels.make_index(offer.folder / "outer")
    inner = "$W run --find-links inner -- uv pip install first second"
    script(offer, inner, "--index", "outer/index.json")
    assert names(offer) == ["first", "second", "torch"]


@pytest.mark.parametrize("command", ["sync", "install --exact -r"])
def test_an_exact_install_removes_what_uv_would(offer, command):
    wheels.make_wheel(offer.files, "plain", tag=wheels.PURE)
    offer.make_torch_wheel(offer.files)
    offer.uv("pip", "install", "--no-index", "-f", "files", "plain")
    script(offer, f"uv pip {command} <(echo torch; echo demo==2.0) $FILES", status=3)
    assert names(offer) == ["plain", "torch"]
    script(offer, f"uv pip {command} <(echo torch; echo demo) $FILES")
    assert names(offer) == ["demo", "torch"]
    assert offer.evaluate("demo", "demo.VERSION") == "1.0+torch2.8"


def test_no_password_reaches_a_command_line(offer, server):
    seen = []

    def look(handler):
        seen.append(subprocess.check_output(["sh", "-c", "cat /proc/[0-9]*/cmdline 2>&1; true"]))

    server.script, password = look, f"secret-{server.server_port}"
    offer.variables["WHEELFIT_INDEX_URL"] = server.publish().replace("//", f"//me:{password}@")
    del offer.variables["UV_OFFLINE"]
    script(offer, "uv pip install demo")
    assert seen and not any(password.encode() in each for each in seen)


def test_a_job_that_outlives_its_run_gets_the_real_installers(offer):
    offer.lend("pip")
    saved = script(offer, "env -0").stdout
    offer.variables = dict(each.split("=", 1) for each in saved.split("\0") if each)
    wheels.make_wheel(offer.files, "other", files={"other/_C.so": native.extension()})
    offer.call("bash", "-ec", "python -Im pip install $FILES other; uv pip install $FILES demo")
    assert (offer.site / "other-1.0.dist-info/INSTALLER").read_text() == "pip\n"
    assert offer.evaluate("demo", "demo.VERSION") == "2.0+torch2.7"


def test_another_sitecustomize_still_runs(env):
    wheels.write_tree(env.site, {"mine/sitecustomize.py": "MARK = 'ran'"})
    env.variables["PYTHONPATH"] = str(env.site / "mine")
    code = "import sitecustomize; print(sitecustomize.MARK)"
    assert env.run("run", "--", env.python, "-c", code).stdout == "ran\n"
