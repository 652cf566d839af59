"""uv's project commands under `wheelfit run`, against what uv does by itself."""

import json
import shutil
import sys

import pytest
from support import native, projects, wheels

pytestmark = native.needs("ninja", "uv")

PROJECT = """[project]
name = "app"
version = "1.0"
requires-python = "=={python}.*"
dependencies = {dependencies}
optional-dependencies = {{ more = ["extra"] }}
[dependency-groups]
dev = ["tool"]
[[tool.uv.index]]
url = "{url}"
default = true
"""


def write_project(folder, url, *dependencies, more=""):
    python = "{}.{}".format(*sys.version_info)
    text = PROJECT.format(python=python, dependencies=list(dependencies), url=url)
    return wheels.write_tree(folder, {"pyproject.toml": text + more})


def make_extension(env, version="1.0+torch2.8", **files):
    files = {"demo/_C.so": native.extension(), **files}
    return wheels.make_wheel(env.files, version=version, files=files, requires=["torch"])


@pytest.fixture
def shop(bare):
    bare.make_torch_wheel(bare.files)
    for name in ("plain", "extra", "tool", "stray"):
        wheels.make_wheel(bare.files, name, tag=wheels.PURE)
    del bare.variables["WHEELFIT_PYTHON"]
    bare.variables.update(
        UV_CACHE_DIR=str(bare.folder / "uv-cache"),
        UV_PYTHON=sys.executable,
        UV_PYTHON_DOWNLOADS="never",
    )
    return bare


def installed(project):
    return sorted(each.stem for each in project.glob(".venv/lib/*/site-packages/*.dist-info"))


def is_wheelfits(project):
    return bool(list(project.glob(".venv/lib/*/site-packages/demo-*/wheelfit.json")))


def uv(env, line, *flags, status=0):
    return env.run("run", *flags, "--", "uv", *line.split(), status=status)


STEPS = [
    "sync --all-extras",
    "run --no-dev true",
    "remove plain",
    "add --optional more stray",
    "run --exact --no-dev true",
    "add --dev plain",
    "sync --no-install-package demo",
    "version --bump minor",
    "sync --only-group dev --inexact",
    "sync --only-group dev",
    "add --no-sync extra",
    "run --frozen --extra more true",
]


def test_each_command_leaves_what_uv_alone_would(shop, server):
    make_extension(shop)
    theirs, ours = (
        write_project(shop.folder / name, server.publish(), "demo", "plain")
        for name in ("theirs", "ours")
    )
    for number, step in enumerate(STEPS):
        where = "--project" if number % 2 else "--directory"
        shop.uv(where, theirs, *step.split())
        told = uv(shop, f"{where} ours {step}").stderr
        assert installed(ours) == installed(theirs), step
        assert is_wheelfits(ours) == ("demo-1.0" in installed(ours)), step
        assert "warning" not in told, step
        for name in ("pyproject.toml", "uv.lock"):
            assert (ours / name).read_text() == (theirs / name).read_text(), step


def test_the_locks_hash_is_checked(shop, server):
    make_extension(shop)
    project = write_project(shop.folder, server.publish(), "demo")
    shop.uv("lock")
    make_extension(shop, changed="")
    server.publish()
    uv(shop, "sync --frozen", status=5)
    assert "demo-1.0" not in installed(project)


def test_a_private_package_is_not_replaced_by_its_namesake(shop, server):
    make_extension(shop, **{"demo/private.py": ""})
    wheels.make_wheel(shop.folder / "public", version="1.0+cu128torch2.8")
    project = write_project(shop.folder, server.publish(), "demo")
    result = uv(
        shop, "sync --output-format json", "--index", wheels.make_index(shop.folder / "public")
    )
    assert list(project.glob(".venv/lib/*/site-packages/demo/private.py"))
    changes = json.loads(result.stdout)["sync"]["changes"]
    assert [each["name"] for each in changes] == ["demo", "tool", "torch"]


def test_an_extension_that_does_not_fit_takes_the_edit_back(shop, server):
    make_extension(shop, "1.0+torch2.7")
    project = write_project(shop.folder, server.publish(), "torch")
    uv(shop, "sync")
    before = [(project / name).read_text() for name in ("pyproject.toml", "uv.lock")]
    uv(shop, "add demo", status=3)
    assert [(project / name).read_text() for name in ("pyproject.toml", "uv.lock")] == before
    assert installed(project) == ["tool-1.0", "torch-2.8.0"]


def test_a_new_torch_in_the_lock_goes_in_with_its_extensions(shop, server):
    make_extension(shop)
    make_extension(shop, "2.0+torch2.9")
    shop.make_torch_wheel(shop.files, "2.9.0")
    for torch, demo in (("2.8.0", "1.0"), ("2.9.0", "2.0")):
        project = write_project(shop.folder, server.publish(), f"torch=={torch}", f"demo=={demo}")
        uv(shop, "sync")
        assert installed(project) == [f"demo-{demo}", "tool-1.0", f"torch-{torch}"]


def test_a_second_run_asks_nothing_and_prints_nothing(shop, server):
    make_extension(shop)
    write_project(shop.folder, server.publish(), "demo")
    assert uv(shop, "run echo hello").stdout == "hello\n"
    server.requests.clear()
    result = uv(shop, "run echo hello")
    assert (result.stdout, result.stderr, server.requests) == ("hello\n", "", [])


def test_an_environment_is_made_again_offline(shop, server):
    make_extension(shop, "1.0")
    project = write_project(shop.folder, server.publish(), "demo")
    uv(shop, "sync")
    shutil.rmtree(project / ".venv")
    server.requests.clear()
    uv(shop, "sync --offline")
    assert is_wheelfits(project) and not server.requests


def test_a_fork_of_the_locked_version_is_replaced(shop, server):
    make_extension(shop, "1.0")
    project = write_project(shop.folder, server.publish(), "demo")
    uv(shop, "sync")
    files = {"demo/_C.so": native.extension(), "demo/fork.py": ""}
    shop.uv("pip", "install", "-p", ".venv", wheels.make_wheel(shop.folder / "fork", files=files))
    assert list(project.glob(".venv/lib/*/site-packages/demo/fork.py"))
    uv(shop, "sync")
    assert not list(project.glob(".venv/lib/*/site-packages/demo/fork.py"))


@pytest.mark.parametrize(
    "flag", [f"--python-platform={wheels.ARCH}-unknown-linux-gnu", "--require-build-hashes"]
)
def test_what_cannot_be_obeyed_for_an_extension_is_refused(shop, server, flag):
    make_extension(shop)
    project = write_project(shop.folder, server.publish(), "demo")
    told = uv(shop, f"sync {flag}", status=2).stderr
    assert flag.partition("=")[0] in told and installed(project) == []


def test_uv_runs_alone_where_there_is_no_project_to_sync(shop, server):
    assert uv(shop, "run echo hello").stdout == "hello\n"
    assert "pyproject.toml" in uv(shop, "sync", status=2).stderr
    project = write_project(shop.folder, server.publish(), "plain")
    for line in ("run --no-sync true", "run --no-project true", "sync --dry-run"):
        uv(shop, line)
    assert "separate environment for --isolated" in uv(shop, "run --isolated true").stderr
    assert installed(project) == []


def test_a_source_is_built_under_the_throttle_against_the_locks_torch(builder, server):
    builder.make_torch_wheel(builder.files)
    wheels.make_wheel(builder.files, "tool", tag=wheels.PURE)
    wheels.make_wheel(builder.files, "extra", tag=wheels.PURE)
    for folder in [*builder.site.glob("torch*"), builder.site / "nvidia"]:
        shutil.rmtree(folder)
    files = {"pyproject.toml": "[project]\nname = 'kernels'\nversion = '1.0'\n"}
    wheels.write_tree(
        builder.folder / "kernels",
        {**projects.project({"a.cu": ""}, "kernels", setuptools=True), **files},
    )
    source = '[tool.uv.sources]\nkernels = { path = "kernels" }\n'
    write_project(builder.folder, server.publish(), "torch", "kernels", more=source)
    builder.variables.update(
        UV_PROJECT_ENVIRONMENT=str(builder.prefix), UV_PYTHON=str(builder.python)
    )
    builder.uv("lock")
    theirs = (builder.folder / "uv.lock").read_text()
    (builder.folder / "uv.lock").unlink()
    assert "Running up to" in uv(builder, "sync").stderr
    assert (builder.folder / "uv.lock").read_text() == theirs
    assert builder.evaluate("torch, kernels", "kernels.VERSION") == "1.0"


def test_a_locked_torch_that_the_driver_cannot_run_does_not_go_in(shop, server):
    shop.make_torch_wheel(shop.files, "2.12.0", ["nvidia-cuda-runtime==13.0.96"])
    wheels.make_wheel(shop.files, "nvidia-cuda-runtime", "13.0.96", tag=wheels.PURE)
    project = write_project(shop.folder, server.publish(), "torch")
    told = uv(shop, "sync", "--driver-cuda", "12.4", status=3).stderr
    assert "CUDA 13.0" in told and installed(project) == []
