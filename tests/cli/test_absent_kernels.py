"""Packages whose kernels are not there: placeholders, and those that compile at first use."""

from pathlib import Path
from typing import Any, Dict

import pytest
from support import native, projects, wheels
from support.environment import Environment, codes
from support.server import Server

LOADER = "def load():\n    from torch.utils.cpp_extension import load\n"
SOURCES = {"demo/csrc/kernel.cu": native.KERNEL, "demo/backend.py": LOADER}
FIRST_USE = "compiles-at-first-use"
ATTENTION = "try:\n    from mslk import memory_efficient_attention\nexcept ImportError:\n    pass\n"
PYPI, CHANNEL = "pypi.org/simple", "download.pytorch.org/whl/cu128"


def placeholder(folder: Path, name: str) -> Path:
    path = wheels.make_wheel(folder, name, "0.0.0", tag=wheels.PURE)
    members = {k: v for k, v in wheels.unpack(path).items() if k.endswith(("METADATA", "WHEEL"))}
    record = f"{name}-0.0.0.dist-info/RECORD"
    rows = "".join(wheels.record_row(*each) for each in members.items())
    return Path(wheels.pack(path, {**members, record: f"{rows}{record},,\n"}))


def publish(env: Environment) -> None:
    for folder in {path.parent for path in env.files.rglob("*-*.*")}:
        links = [f"<a href='{each.name}'>file</a>" for each in folder.glob("*-*.*")]
        (folder / "index.html").write_text("".join(links))


@pytest.fixture
def xformers(env: Environment, server: Server) -> Environment:
    """The built-in recipes and publishers, mirrored to our own server."""
    env.variables.update(WHEELFIT_NO_DEFAULT_INDEX="0", WHEELFIT_MIRROR=f"https://={server.url}/")
    folder, files = env.files / PYPI / "xformers", {"xformers/ops.py": ATTENTION}
    wheels.make_wheel(folder, "xformers", "0.0.36", files, ["mslk"], wheels.PURE)
    wheels.make_sdist(folder, {"setup.py": ""}, "xformers", "0.0.35")
    placeholder(env.files / PYPI / "mslk", "mslk")
    real = {"mslk/__init__.py": "memory_efficient_attention = print"}
    wheels.make_wheel(env.files / CHANNEL / "mslk", "mslk", "1.2.0+cu128", real)
    publish(env)
    return env


def test_the_real_dependency_replaces_its_placeholder(xformers: Environment) -> None:
    xformers.preinstall(placeholder(xformers.folder, "mslk"))
    assert codes(xformers.run("check", "--json", status=3).package["problems"]) == {"placeholder"}
    assert xformers.run("install", "xformers", "--json").package["import"] == "passed"
    assert xformers.evaluate("xformers.ops as o", "o.memory_efficient_attention is print") == "True"


def test_with_only_the_placeholder_it_refuses_with_a_step_that_works(xformers: Environment) -> None:
    before = xformers.snapshot()
    errors = xformers.run("install", "xformers", "--only", "pypi", status=3).stderr
    assert (
        "requires mslk, of which no version fits" in errors and "is an empty placeholder" in errors
    )
    assert "add --only pytorch" in errors
    assert xformers.snapshot() == before
    xformers.run("install", "xformers", "--only", "pypi", "--only", "pytorch")


def test_with_only_the_placeholder_it_takes_an_older_wheel(xformers: Environment) -> None:
    files = {"xformers/ops.py": "memory_efficient_attention = print"}
    wheels.make_wheel(xformers.files / PYPI / "xformers", "xformers", "0.0.36.dev1", files)
    publish(xformers)
    request = ["install", "xformers>=0.0.36.dev0", "--only", "pypi", "--json"]
    (package,) = xformers.run(*request).json["packages"]
    assert (package["version"], package["import"]) == ("0.0.36.dev1", "passed")
    assert package["hints"][0].startswith("version 0.0.36 requires mslk")


def test_an_empty_wheel_needs_no_recipe_to_be_known(env: Environment) -> None:
    placeholder(env.files, "demo")
    assert "is an empty placeholder" in env.install("demo", status=3).stderr
    assert env.install("demo", "--allow", "placeholder").package["installed"]


@pytest.mark.parametrize(
    ("files", "compiles"),
    [
        (SOURCES, True),
        ({"demo/backend.py": LOADER}, False),
        ({"demo/csrc/kernel.cu": native.KERNEL, "demo/setup.py": LOADER}, False),
    ],
)
def test_sources_with_a_loader_compile_at_first_use(
    env: Environment, files: Dict[str, Any], compiles: bool
) -> None:
    wheel = wheels.make_wheel(env.files, files=files, requires=["torch"], tag=wheels.PURE)
    assert (FIRST_USE in codes(env.run("inspect", wheel, "--json").json["warnings"])) == compiles
    env.preinstall(wheel)
    assert ("demo 1.0 fits, with no GPU code" in env.run("check").stdout) == compiles


@native.needs("nvcc")
def test_sources_beside_their_code_do_not(env: Environment) -> None:
    binary = native.cuda_extension("-gencode=arch=compute_90,code=sm_90")
    wheel = wheels.make_wheel(env.files, files={**SOURCES, "demo/_C.so": binary})
    assert not env.run("inspect", wheel, "--json", "--gpu", "sm_90").json["warnings"]


def test_the_hint_compiles_them(builder: Environment) -> None:
    wheels.make_wheel(builder.files, files=SOURCES, requires=["torch"], tag=wheels.PURE)
    projects.sdist(builder.files, {"kernel.cu": ""})
    package = builder.install("demo").package
    assert (package["targets"], codes(package["warnings"])) == ([], {FIRST_USE})
    assert builder.run("check", "--json").package["hints"] == package["hints"]
    command = package["hints"][0].partition("wheelfit install ")[2].split()
    assert builder.install(*command).package["action"] == "build"
    assert any("kernel.cu" in each for each in builder.compiler_commands())


def test_a_build_that_leaves_them_out_is_not_for_the_gpu(builder: Environment) -> None:
    setup = "import setuptools\nsetuptools.setup(name='demo', version='1.0', packages=['demo'], package_data={'demo': ['csrc/*']})"
    wheels.make_sdist(builder.files, {**SOURCES, "demo/__init__.py": "", "setup.py": setup})
    result = builder.run("install", "demo", "--index", wheels.make_index(builder.files))
    assert result.stdout == "Installed demo 1.0 from source, with no GPU code; it imports\n"
    assert "wheelfit run" in result.stderr and "--build always" not in result.stderr

    variants = [{"name": "jit", "stack": "any", "build": {"compiles": False}}, {"name": "ops"}]
    package = builder.install("demo", recipes=[{"name": "demo", "variants": variants}]).package
    assert "--build always --variant ops" in package["hints"][0]


def test_only_a_source_with_gpu_files_is_warned_of_having_no_gpu_code(builder: Environment) -> None:
    projects.sdist(builder.files, {"a.cpp": "int a;"})
    assert "gpu" not in codes(builder.install("demo").package["warnings"])
    files = {**projects.project({"a.cpp": "int a;"}, "other"), "unused.cu": ""}
    wheels.make_sdist(builder.files, files, "other")
    warnings = builder.install("other", "--allow", "gpu").package["warnings"]
    assert any("made no GPU code" in each["message"] for each in warnings)
