"""The wheel here is named as the official ones are: with a label that its metadata lacks."""

import json
import shutil

import pytest
from support import dlls, native, projects, wheels
from support.environment import Environment, codes


@pytest.fixture
def published(env, server):
    """With no hashes."""
    for version in ("1.0+cu12torch2.8", "1.0+cu12torch2.7"):
        wheels.make_wheel(env.files, version=version, files={"demo/_C.so": native.extension()})
    wheels.make_index(env.files, sha256=None)
    return ["demo", "--index", f"{server.url}/index.json"]


def label(env):
    return env.evaluate("demo", "demo.VERSION")


def test_a_lock_computes_the_hash_and_installs_exactly_that(env, published):
    env.run("lock", *published, "--gpu", "sm_90", "-o", "lock.json")
    lock = json.loads((env.folder / "lock.json").read_text())
    (wheel,) = env.files.glob("*torch2.8*")
    assert lock["locked"][0]["sha256"] == wheels.sha256(wheel)
    assert lock["host"]["gpus"] == [{"target": "sm_90"}] and str(env.folder) not in str(lock)

    wheels.make_wheel(env.files, version="2.0+cu12torch2.8")
    assert env.run("install", "--locked", "lock.json", "--json").json["gpu_source"] == "the lock"
    assert label(env) == "1.0+cu12torch2.8"
    assert (
        "keep demo" in env.run("install", "--locked", "lock.json", "--no-cache", "--offline").stdout
    )
    wheels.make_wheel(env.files, version="1.0+cu12torch2.8", files={"demo/other": ""})
    env.run("install", "--locked", "lock.json", "--reinstall", "--no-cache", status=5)


def test_a_lock_says_how_the_host_differs(env, published):
    env.run("lock", *published, "--host", env.profile(), "-o", "lock.json")
    assert (
        "it is for sm_90, this host has sm_80"
        in env.run("plan", "--locked", "lock.json", "--gpu", "sm_80").stderr
    )
    env.add_torch("2.7.1")
    before = env.snapshot()
    message = env.run("install", "--locked", "lock.json", status=3).stderr
    assert "it is for torch 2.8, this host has 2.7" in message and env.snapshot() == before
    assert "not a lock" in env.run("install", "--locked", env.profile(), status=2).stderr


@dlls.needs_mingw
def test_a_lock_for_windows_is_made_from_a_profile(env):
    dlls.make_wheel(env.files, dlls.extension(gpus=[90]), "1.0+cu128torch2.8cxx11abiFALSE")
    index = wheels.make_index(env.files, [{"name": "demo", "modules": ["demo._C"]}])
    host = env.profile(os="windows", arch="AMD64", libc=None, python={"version": "3.11.9"})
    env.run("lock", "demo", "--index", index, "--host", host, "-o", "lock.json")
    assert (
        "it is for windows on x86_64"
        in env.run("install", "--locked", "lock.json", status=3).stderr
    )


def test_a_source_is_locked_without_compiling_and_built_later(builder):
    projects.sdist(builder.files, {"a.cu": ""})
    flags = ["demo", "--index", wheels.make_index(builder.files), "-o", "lock.json"]
    builder.run("lock", *flags, "--format", "pylock", status=3)
    builder.run("lock", *flags)
    assert not [each for each in builder.compiler_commands() if "a.cu" in each]
    assert builder.run("install", "--locked", "lock.json", "--json").package["action"] == "build"


@pytest.mark.parametrize("tool", native.INSTALLERS)
@pytest.mark.parametrize(
    ("form", "name"), [("requirements", "pins.txt"), ("pylock", "pylock.toml")]
)
def test_other_forms_install_and_verify_with_pip_and_uv(
    env, published, current_pip, tool, form, name
):
    env.run("lock", *published, "--format", form, "-o", name)
    command = [current_pip, "--python", env.python] if tool == "pip" else ["uv", "pip"]
    env.variables.update(VIRTUAL_ENV=str(env.prefix), UV_NO_CACHE="1", PIP_NO_CACHE_DIR="1")
    command += ["install", "--no-index", "--force-reinstall", "-r", name]
    env.call(*command)
    assert label(env) == "1.0+cu12torch2.8"
    wheels.make_wheel(env.files, version="1.0+cu12torch2.8", files={"demo/other": ""})
    assert "hash" in env.call(*command, check=False).stderr.lower()


@native.needs("uv")
def test_a_uv_project_keeps_the_extension_through_two_syncs(env, published):
    env.run("lock", *published, "--format", "uv", "-o", "sources.toml")
    minor = f"3.{wheels.PYTHON[3:]}"
    head = f'[project]\nname = "app"\nversion = "1"\nrequires-python = "=={minor}.*"\ndependencies = ["demo"]\n'
    (env.folder / "pyproject.toml").write_text(head + (env.folder / "sources.toml").read_text())
    env.uv("lock", "--no-index", "--python", env.python)
    for _ in range(2):
        env.uv("sync", "--frozen", "--python", env.python)
        env.call(
            env.folder / ".venv/bin/python", "-c", "import demo; assert 'torch2.8' in demo.VERSION"
        )
    env.run("lock", *published, "--format", "uv", "-o", "pyproject.toml", status=2)


@pytest.mark.parametrize("tool", native.INSTALLERS)
def test_a_fetched_folder_suits_pip_and_uv(env, published, current_pip, tool):
    env.run("fetch", *published, "-o", "out")
    command = (
        [current_pip, "--python", env.python, "install"]
        if tool == "pip"
        else ["uv", "pip", "install", "--python", env.python]
    )
    env.call(*command, "--no-index", "--find-links", "out", "demo")
    assert label(env) == "1.0+cu12torch2.8"


def test_one_folder_serves_an_air_gapped_fleet_of_two_kinds(env, server):
    wheels.make_wheel(env.files, "helper", tag=wheels.PURE, requires=["leaf", "torch"])
    wheels.make_wheel(env.files, "leaf", tag=wheels.PURE)
    for torch in ("2.7", "2.8"):
        wheels.make_wheel(env.files, version=f"1.0+torch{torch}", requires=["helper", "triton"])
        host = env.profile(torch={"version": f"{torch}.0", "cuda": "12.8"})
        env.run("fetch", "demo", "--host", host, "--index-url", server.publish(), "-o", "out")
    assert len(list(env.folder.glob("out/*.whl"))) == 4
    server.requests.clear()
    for torch in ("2.7", "2.8"):
        node = Environment(env.folder / torch)
        node.add_torch(f"{torch}.0")
        wheels.write_tree(
            node.site, {"triton-3.0.dist-info/METADATA": wheels.metadata("triton", "3.0")}
        )
        shutil.copytree(env.folder / "out", node.folder / "moved")
        node.variables["WHEELFIT_NO_DEFAULT_INDEX"] = "0"
        node.run("install", "demo", "--offline", "--index", "moved/index.json")
        assert node.evaluate("demo, leaf", "demo.VERSION") == f"1.0+torch{torch}"
    assert not server.requests


def test_fetch_compiles_only_when_told_to(builder):
    projects.sdist(builder.files, {"a.cu": ""})
    flags = ["demo", "--json", "--index", wheels.make_index(builder.files), "-o", "out"]
    assert codes(builder.run("fetch", *flags, status=3).package["problems"]) == {"no-source"}
    assert len(builder.run("fetch", *flags, "--build", "auto").json["wheels"]) == 1


def test_as_version_rewrites_the_wheel(env):
    data = {"demo-1.0.data/scripts/tool": "#!python\n"}
    wheel = wheels.make_wheel(env.files, files=data)
    (path,) = env.run("fetch", wheel, "--as-version", "1.0+mine", "-o", "out", "--json").json[
        "wheels"
    ]
    env.pip("install", "--no-index", "-f", "out", "demo")
    assert "demo==1.0+mine" in env.pip("freeze") and (env.prefix / "bin/tool").exists()
    env.run("inspect", path)
    env.run("fetch", wheel, "--as-version", "2.0", "-o", "out", status=2)


def test_fetches_at_once_into_one_folder_all_reach_its_index(env):
    files = [
        wheels.make_wheel(env.files, f"demo{i}", files={"x": bytes(1 << 22)}) for i in range(8)
    ]
    runs = [env.start("fetch", each, "-o", "out") for each in files]
    errors = [each.communicate()[1] for each in runs]
    assert [each.returncode for each in runs] == [0] * 8, errors
    listed = json.loads((env.folder / "out/index.json").read_text())["files"]
    assert sorted(each["url"] for each in listed) == [each.name for each in files]
