"""Folders and files whose names are not UTF-8."""

import itertools
import json
import os
import shutil
import subprocess

import pytest
from support import native, projects, slurm, wheels
from support.environment import WHEELFIT, Environment

LATIN = os.fsdecode(b"caf\xe9")


def call(env, *command, status=0):
    """Its stdout and stderr as bytes, since messages quote paths as they are."""
    done = subprocess.run(command, env=env.variables, cwd=env.folder, capture_output=True)
    assert status in (done.returncode, None), done.stdout + done.stderr
    return done


def result(env, *arguments, status=0):
    """For the strictest reader: UTF-8, and no half of a surrogate pair."""
    document = json.loads(call(env, WHEELFIT, *arguments, "--json", status=status).stdout.decode())
    json.dumps(document, ensure_ascii=False).encode()
    return document


@pytest.fixture
def bare(tmp_path):
    """The venv module writes a path into its files as UTF-8, so it cannot make this by itself."""
    env = Environment(tmp_path / "plain")
    old, new = env.folder, tmp_path / LATIN
    old.rename(new)
    for name, value in vars(env).items():
        if isinstance(value, os.PathLike):
            setattr(env, name, new / value.relative_to(old))
    env.variables = {key: text.replace(str(old), str(new)) for key, text in env.variables.items()}
    env.variables["WHEELFIT_GPU"] = "sm_90"
    return env


@pytest.fixture
def builder(env, tmp_path):
    """A .pth file is text, so the build tools are lent from a folder that it can name."""
    env.folder = tmp_path
    env.lend("setuptools", "pkg_resources", "_distutils_hack", "wheel", "packaging")
    env.folder = tmp_path / LATIN
    env.add_standin_toolkit()
    return env


def release(env, version="1.0"):
    files = {"demo/tool.py": "def main(): print('ran')", f"demo/only_in_{version[0]}.py": ""}
    scripts = {"entry_points.txt": "[console_scripts]\ndemo = demo.tool:main\n"}
    return wheels.make_wheel(env.files, version=version, files=files, info=scripts)


def test_a_venv_a_cache_and_a_wheel(env):
    wheel = release(env)
    for _ in range(2):
        assert result(env, "install", "--reinstall", wheel)["packages"][0]["installed"]
    assert call(env, env.prefix / "bin/demo").stdout == b"ran\n"
    assert list(env.cache.glob("v1/wheels/*/entry.json"))
    result(env, "check", "demo", "--deep")
    assert "caf?" in result(env, "probe")["python"]["executable"]
    assert os.listdir(env.folder.parent) == [LATIN]


def test_a_lock_and_an_index_lead_back_to_the_wheel(env):
    wheel = release(env)
    result(env, "lock", wheel, "-o", "lock.json")
    result(env, "index", "build", env.files, "-o", "../index.json")
    for source in [["--locked", "lock.json"], ["demo", "--index", "../index.json"]]:
        shutil.rmtree(env.cache)
        assert result(env, "install", "--reinstall", *source)["packages"][0]["installed"]


def test_the_remembered_python_is_used_again(env):
    wheel = release(env)
    result(env, "install", wheel)
    (note,) = env.cache.glob("v1/pythons/*")
    written = note.stat().st_ino
    assert json.loads(note.read_text())["answer"]["executable"] == str(env.python)
    assert result(env, "install", "--reinstall", wheel)["packages"][0]["installed"]
    assert note.stat().st_ino == written


def test_an_interrupted_commit_puts_such_a_file_back(env):
    result(env, "install", release(env))
    (env.site / "demo-1.0.dist-info" / LATIN).write_text("kept")
    before, new = env.snapshot(), release(env, "2.0")
    journal = env.site / ".wheelfit-transaction/journal.json"
    result(env, "fetch", new, "-o", "out")
    for step in itertools.count(1):
        fault = env.fault(f"late {step}")
        assert call(env, "env", *fault, WHEELFIT, "install", new, status=None).returncode
        if journal.exists() and not (env.site / "demo-1.0.dist-info" / LATIN).exists():
            break
        result(env, "install", "absent", status=3)
    removed = [move["file"] for move in json.loads(journal.read_text())["removed"]]
    assert f"demo-1.0.dist-info/{LATIN}" in removed
    result(env, "install", "absent", status=3)
    assert env.snapshot() == before


@native.needs("ninja")
def test_a_build_folder_and_the_object_cache(builder):
    folder = projects.makefile(builder.folder / "work", {"a.cu": "", "b.cu": ""})
    for expected in [(2, 0), (0, 2)]:
        done = call(builder, WHEELFIT, "throttle", "--json", "--", "make", "-B", "-C", folder)
        summary = json.loads(done.stdout.decode())["compile"]
        assert (summary["compiled"], summary["cached"]) == expected
    assert "caf?" not in os.listdir(builder.folder.parent)


@native.needs("ninja")
def test_a_package_is_compiled_there(builder):
    files = projects.project({"a.cu": ""})
    files["setup.py"] = files["setup.py"].replace('"w")', '"w", errors="surrogateescape")')
    wheels.make_sdist(builder.files, files)
    command = ["install", "demo", "-f", "files", "--build-dir", "build"]
    assert result(builder, *command)["packages"][0]["compile"]["compiled"] == 1
    assert builder.evaluate("demo", "demo.VERSION") == "1.0"


@slurm.needed
def test_slurm_runs_such_units_on_its_nodes(builder):
    projects.makefile(builder.folder / "work", {"a.cu": "", "b.cu": ""})
    work, builder.folder = builder.folder / "work", builder.folder.parent
    script = '$IN "$WHEELFIT" throttle --slurm -v -- make -j2 >log 2>&1'
    slurm.run(builder, script, cwd=work)
    assert (work / "log").read_bytes().count(b"Sending") == 2 and (work / "b.o").exists()


@pytest.mark.parametrize(
    ("arguments", "hints"),
    [
        ([LATIN], ["`wheelfit --help` lists the commands"]),
        (["index", "check", "a", LATIN], ["wheelfit index check FILE"]),
        (["plan", "--ofline"], []),
        (["plan", "--jobs", LATIN], []),
    ],
)
def test_a_usage_error_has_the_form_of_any_other(bare, arguments, hints):
    error = result(bare, *arguments, status=2)["error"]
    assert list(error) == list(result(bare, "plan", "--host", LATIN, "a", status=2)["error"])
    assert error["hints"] == hints == error["message"].split("\nhint: ")[1:]
