"""Dependencies: those that pip or uv installs, and those that wheelfit plans itself."""

import pytest
from support import native, projects, wheels
from support.environment import codes


@pytest.mark.parametrize("tool", native.INSTALLERS)
def test_dependencies_install_with_torch_held_fixed(env, server, tool):
    env.lend(*(["pip"] if tool == "pip" else []))
    wheels.make_wheel(
        env.files, requires=["helper", "unwanted; extra == 'more'", "never; os_name == 'nt'"]
    )
    wheels.make_wheel(env.files, "helper", "1.0", tag=wheels.PURE, requires=["torch>=2"])
    wheels.make_wheel(env.files, "helper", "2.0", tag=wheels.PURE, requires=["torch>=2.9"])
    wheels.make_wheel(env.files, "torch", "2.9.0", tag=wheels.PURE)
    before = env.snapshot()
    result = env.run("install", "demo", "--json", "--index-url", server.publish())
    assert result.json["dependencies"] == ["helper 1.0"]
    assert before.items() <= env.snapshot().items()


def test_a_conflict_takes_an_older_version_or_stops_before_any_change(env, server):
    env.lend("pip")
    wheels.make_wheel(env.files, version="2.0", requires=["harmless", "helper"])
    wheels.make_sdist(env.files, {"setup.py": ""}, version="2.0")
    wheels.make_wheel(env.files, "harmless", tag=wheels.PURE)
    wheels.make_wheel(env.files, "helper", tag=wheels.PURE, requires=["torch>=2.9"])
    wheels.make_wheel(env.files, "torch", "2.9.0", tag=wheels.PURE)
    before = env.snapshot()
    package = env.run(
        "install", "demo", "--json", "--index-url", server.publish(), status=3
    ).package
    assert codes(package["problems"]) == {"dependency"}
    assert env.snapshot() == before
    wheels.make_wheel(env.files, version="1.0")
    assert (
        env.run("install", "demo", "--json", "--index-url", server.publish()).package["version"]
        == "1.0"
    )


def test_a_dependency_in_the_catalog_is_chosen_by_wheelfit(env):
    wheels.make_wheel(env.files, requires=["kernels<3; extra == 'fast'"])
    for version in ("1.0+cu12torch2.8", "2.0+cu12torch2.9", "3.0+cu12torch2.8"):
        wheels.make_wheel(env.files, "kernels", version)
    assert len(env.install("demo[fast]", "--no-deps").json["packages"]) == 1
    env.install("demo[fast]")
    assert env.evaluate("kernels", "kernels.VERSION") == "1.0+cu12torch2.8"
    assert not (env.site / "kernels-1.0.dist-info/REQUESTED").exists()


def test_a_wheel_that_is_passed_over_takes_its_dependencies_and_bounds_with_it(env, server):
    misfit = {"demo/_C.so": b"".join([native.extension()[:18], b"\x15\0", native.extension()[20:]])}
    wheels.make_wheel(env.files, version="2.0", files=misfit, requires=["kernels>=2", "unused"])
    wheels.make_wheel(env.files, version="1.0", requires=["kernels<2"])
    for name, version in [("kernels", "1.0"), ("kernels", "2.0"), ("unused", "1.0")]:
        wheels.make_wheel(env.files, name, version)
    wheels.make_index(env.files)
    flags = ["demo", "--json", "--index", f"{server.url}/index.json"]
    for command in ("plan", "install"):
        packages = env.run(command, *flags).json["packages"]
        assert {each["name"]: each["version"] for each in packages} == {
            "demo": "1.0",
            "kernels": "1.0",
        }


@pytest.mark.parametrize("command", [["plan"], ["install"], ["fetch", "-o", "out"]])
def test_a_dependency_with_no_fit_leads_to_an_older_version(env, server, command):
    wheels.make_wheel(env.files, version="2.0+torch2.8", requires=["kernels>=2"])
    wheels.make_wheel(env.files, version="1.0+torch2.8", requires=["kernels"])
    wheels.make_wheel(env.files, "kernels", "2.0+torch2.9")
    wheels.make_wheel(env.files, "kernels", "1.0+torch2.8")
    wheels.make_index(env.files)
    flags = [*command, "--json", "--index", f"{server.url}/index.json"]
    packages = env.run(*flags, "demo").json["packages"]
    assert [(each["name"], each["version"][:3]) for each in packages] == [
        ("demo", "1.0"),
        ("kernels", "1.0"),
    ]

    error = env.run(*flags, "demo>=2", status=3).json["error"]
    assert (error["code"], error["problem"], error["subject"]) == ("misfit", "dependency", "demo")
    assert "version 2.0 requires kernels>=2, of which no version fits" in error["message"]
    assert "needs torch==2.9.*" in error["message"]
    assert "a wheel would fit with demo==1.0" in error["hints"]


@pytest.mark.parametrize("tool", native.INSTALLERS)
@pytest.mark.parametrize("has_ranges", [True, False])
def test_plan_names_what_install_takes(builder, server, tool, has_ranges):
    builder.lend(*["pip"] * (tool == "pip"))
    wheels.make_wheel(builder.files, "app", "1.0+torch2.8", requires=["demo", "helper"])
    projects.sdist(builder.files, {"a.cu": ""}, requires=["kernels"])
    wheels.make_wheel(builder.files, "kernels", "1.0+torch2.8", requires=["other"])
    for name, requires in [("helper", ["inner", "kernels"]), ("inner", []), ("other", [])]:
        wheels.make_wheel(builder.folder / "pure", name, tag=wheels.PURE, requires=requires)
    wheels.make_index(builder.files)
    server.has_ranges = has_ranges
    flags = ["app", "--json", "--index", f"{server.url}/index.json", "-f", "pure"]
    before = builder.snapshot()
    plan = builder.run("plan", *flags).json
    assert builder.snapshot() == before
    done = builder.run("install", *flags).json
    for result in (plan, done):
        assert [each["name"] for each in result["packages"]] == ["app", "demo", "kernels"]
        assert sorted(result["dependencies"]) == ["helper 1.0", "inner 1.0", "other 1.0"]
    assert (builder.site / "kernels-1.0.dist-info/INSTALLER").read_text() == "wheelfit\n"


def foreign_wheel(env):
    binary = b"".join([native.extension()[:18], b"\x15\0", native.extension()[20:]])
    wheels.make_wheel(env.files, "bbb", files={"bbb/_C.so": binary})


def broken_import(env):
    wheels.make_wheel(env.files, "bbb", files={"bbb/__init__.py": "import torch; torch.gone"})


def clash_with_torch(env):
    wheels.make_wheel(env.files, "bbb", files={"torch/version.py": ""})


def undeclared_conflict(env):
    wheels.make_sdist(env.files, projects.project({"b.cu": ""}, "bbb", requires=["gone"]), "bbb")


def incomplete_source(env):
    setup = "from setuptools import *; setup(name='bbb', ext_modules=[Extension('b', ['b.cu'])])"
    wheels.make_sdist(env.files, {"setup.py": setup}, "bbb")


@pytest.mark.parametrize(
    ("make", "status"),
    [
        (foreign_wheel, 3),
        (broken_import, 3),
        (clash_with_torch, 5),
        (undeclared_conflict, 3),
        (incomplete_source, 3),
    ],
)
def test_a_later_package_is_refused_before_the_first_compile(builder, make, status):
    builder.add_installer()
    projects.sdist(builder.files, {"a.cu": ""}, "aaa")
    make(builder)
    before = builder.snapshot()
    assert builder.install("aaa", "bbb", status=status).json["error"]["subject"] == "bbb"
    assert (
        not any("a.cu" in each for each in builder.compiler_commands())
        and builder.snapshot() == before
    )


def test_a_dependency_whose_page_is_down_costs_no_version(env, server):
    env.lend("pip")
    wheels.make_wheel(env.files, version="2.0", requires=["helper"])
    wheels.make_wheel(env.files, version="1.0")
    url = server.publish()
    server.script = lambda request: "helper" in request.path and request.answer(401)
    env.run("install", "demo", "--index-url", url, status=4)
    env.run("install", "demo", "--index-url", url, "--offline", status=4)
    server.script = None
    assert env.run("install", "demo", "--index-url", url, "--json").package["version"] == "1.0"


def test_an_upgrade_heeds_a_dependency_that_bounds_it(env):
    env.lend("pip")
    wheels.make_wheel(env.folder / "pure", "helper", requires=["demo<2"], tag=wheels.PURE)
    wheels.make_wheel(env.files, version="1.0", requires=["helper"])
    env.install("demo", "-f", "pure")
    wheels.make_wheel(env.files, version="2.0", requires=["helper"])
    assert env.install("demo", "-U", "-f", "pure").package["action"] == "keep"


def test_a_folder_that_others_require_is_named_before_any_refusal(builder):
    builder.add_installer()
    files = projects.project({"a.cu": ""}, "kernels", setuptools=True)
    files["setup.py"] = files["setup.py"].replace("name='kernels'", "name='KERNELS'.lower()")
    wheels.write_tree(builder.folder / "checkout", files)
    wheels.make_wheel(builder.files, requires=["kernels"])
    assert builder.install("./checkout", "demo").package["name"] == "kernels"
    assert (builder.site / "kernels-1.0.dist-info/REQUESTED").exists()


def test_a_source_that_is_made_only_for_a_wheel_is_not_missing(builder):
    setup = """import sys, setuptools
if "bdist_wheel" in sys.argv:
    open("made.c", "w").write("int made;")
setuptools.setup(name="demo", version="1.0", ext_modules=[setuptools.Extension("libmade", ["made.c"])])
"""
    wheels.make_sdist(builder.files, {"setup.py": setup})
    assert builder.install("demo", "--allow", "import").package["installed"]


def for_another_torch(name):
    source = 'namespace c10 { int gone(); } extern "C" int f() { return c10::gone(); }'
    return {f"{name}/_C.so": native.library("_C.so", source, native.c10()).read_bytes()}


def from_files(env):
    return ["--json", "--no-index", "--find-links", env.files]


@native.needs("uv")
def test_an_extension_may_be_newer_than_the_one_that_the_installer_chose_first(env):
    wheels.make_wheel(env.files, "top", tag=wheels.PURE, requires=["middle"])
    wheels.make_wheel(env.files, "middle", "2.0", tag=wheels.PURE, requires=["demo<=2"])
    wheels.make_wheel(env.files, "middle", "1.0", tag=wheels.PURE, requires=["demo>=3"])
    wheels.make_wheel(env.files, version="2.0", files=for_another_torch("demo"))
    wheels.make_wheel(env.files, version="3.0")
    env.run("install", "top", *from_files(env))
    assert (env.site / "demo-3.0.dist-info").exists()
    assert (env.site / "middle-1.0.dist-info").exists()


@native.needs("uv")
def test_a_hint_names_no_version_that_would_be_refused_too(env):
    def hints(*arguments):
        package = env.run("install", *arguments, *from_files(env), status=3).package
        return [hint for hint in package["hints"] if "would fit" in hint]

    for version in "0.5", "1.0":
        wheels.make_wheel(env.files, version=version)
    for version in "2.0", "3.0":
        wheels.make_wheel(env.files, version=version, files=for_another_torch("demo"))
    assert hints("demo==3.0") == ["a wheel would fit with demo==1.0"]
    (env.folder / "constraints.txt").write_text("demo!=1.0\n")
    assert hints("demo==3.0", "-c", "constraints.txt") == ["a wheel would fit with demo==0.5"]
    wheels.make_wheel(env.files, "torn", requires=["helper==1", "helper==2"])
    assert hints("torn==1.0") == []


@native.needs("uv")
def test_a_named_sdist_of_plain_python_needs_no_gpu(env):
    wheel = wheels.make_wheel(env.folder, "plain", tag=wheels.PURE)
    source = {
        "pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\n"
        "backend-path = ['.']\n",
        "backend.py": "import shutil\ndef build_wheel(folder, *_, **__):\n"
        f"    shutil.copy({str(wheel)!r}, folder)\n    return {wheel.name!r}\n",
    }
    wheels.make_sdist(env.files, source, "plain")
    env.run("install", "plain", *from_files(env))
    assert (env.site / "plain-1.0.dist-info").exists()
