"""Whole projects: folders, repositories and editables, found extensions, and the choice of torch."""

import json

import pytest
from support import native, projects, wheels
from support.repositories import commit

pytestmark = native.needs("git", "ninja", "uv")

TOOLS = ["pip", "uv"]
APP = """[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "app"
version = "1.0"
dependencies = {dependencies}
[project.optional-dependencies]
fast = ["kernels"]
all = ["app[fast]", "plots; os_name == 'posix'"]
[dependency-groups]
Lint = ["checker"]
dev = [{{include-group = "lint"}}, "tester"]
[tool.setuptools]
py-modules = ["app"]
"""


def app(env, *dependencies, more=""):
    text = APP.format(dependencies=json.dumps(dependencies)) + more
    return wheels.write_tree(env.folder / "project", {"pyproject.toml": text, "app.py": "X = 1"})


def pure(env, *names, **options):
    return [wheels.make_wheel(env.files, each, tag=wheels.PURE, **options) for each in names]


def actions(result):
    return {each["name"]: each["action"] for each in result.json["packages"]}


def installer_of(env, name):
    return next(env.site.glob(f"{name}-*/INSTALLER")).read_text().strip()


def test_a_files_folders_repositories_and_archives_share_one_scheduler(builder):
    slow = {"a.cu": projects.curve((0, 1), (0.3, 1))}
    wheels.write_tree(builder.folder / "sub/one", projects.project(slow, "first"))
    commit(builder.folder / "forge/two", projects.project({"b.cu": "at 0 2\n"}, "second"), "v1")
    archive = projects.sdist(builder.folder / "team/three/archive", {"c.cu": ""}, "third")
    archive = archive.rename(archive.with_name("v1.0.tar.gz"))
    lines = f"./sub/one\ngit+file://{builder.folder}/forge/two@v1\n{archive.as_uri()}\n"
    (builder.folder / "r.txt").write_text(lines)
    result = builder.run("install", "-r", "r.txt", "--json")
    assert actions(result) == dict.fromkeys(["first", "second", "third"], "build")
    assert result.stderr.count("Running up to") == 1 and "Compiled 3 units" in result.stderr
    assert builder.evaluate("first, second, third", "third.VERSION") == "1.0"

    before = builder.snapshot()
    again = builder.run("install", "-r", "r.txt", "--json")
    assert set(actions(again).values()) == {"keep"} and builder.snapshot() == before
    assert "Cloning" not in again.stderr
    commit(builder.folder / "forge/two", {"b.cu": "at 0 3\n"}, "v1")
    (builder.folder / "sub/one/first/__init__.py").write_text("VERSION = 'edited'")
    changed = actions(builder.run("install", "-r", "r.txt", "--json"))
    assert changed == {"first": "build", "second": "build", "third": "keep"}
    assert builder.evaluate("first", "first.VERSION") == "edited"


def test_a_failure_among_several_builds_is_its_own_and_comes_at_once(builder):
    wheels.write_tree(builder.folder / "a", projects.project({"a.cu": "at 600 1\n"}, "aaa"))
    wheels.write_tree(builder.folder / "b", projects.project({"b.cu": "fail\n"}, "bbb"))
    error = builder.run("install", "./a", "./b", "--json", "-j2", status=6).json["error"]
    assert error["subject"] == "bbb" and "b.cu(3000): error" in error["message"]


def test_an_editable_stays_so_and_compiles_only_what_changed(builder):
    sources = {"a.cu": "at 0 1\n", "b.cu": "at 0 2\n"}
    folder = wheels.write_tree(
        builder.folder / "checkout", projects.project(sources, setuptools=True)
    )
    assert builder.run("install", "-e", folder, "--json").package["editable"]
    (folder / "demo/__init__.py").write_text("VERSION = 'edited'")
    assert builder.evaluate("demo", "demo.VERSION") == "edited"
    assert "Editable project location" in builder.pip("show", "demo")
    assert builder.run("install", "-e", folder, "--json").package["action"] == "keep"
    (folder / "b.cu").write_text("at 0 3\n")
    summary = builder.run("install", "-e", folder, "--json").package["compile"]
    assert (summary["compiled"], summary["cached"]) == (1, 1)
    assert builder.run("check", "--json").package["libraries"]


def test_a_project_gets_its_extras_and_the_sources_that_it_names(builder):
    more = '[tool.uv.sources]\nkernels = { path = "../fused", editable = true }\n'
    folder = app(builder, "helper", more=more)
    wheels.write_tree(
        builder.folder / "fused", projects.project({"a.cu": ""}, "kernels", setuptools=True)
    )
    pure(builder, "helper")
    result = builder.run("install", "-e", f"{folder}[fast]", "-f", "files", "--json")
    own, kernels = result.json["packages"]
    assert (own["extension"], kernels["editable"]) == (False, True)
    assert builder.evaluate("app, helper, kernels", "app.X") == "1"


def test_a_plain_project_needs_no_torch_and_no_compiler(bare):
    bare.lend("setuptools", "pkg_resources", "_distutils_hack", "wheel", "packaging")
    assert bare.run("install", app(bare), "--json").package["installed"]


@pytest.mark.parametrize("tool", TOOLS)
def test_extensions_with_no_recipe_are_found_among_pips_share(builder, tool):
    if tool == "pip":
        builder.lend("pip")
    projects.sdist(builder.files, {"a.cu": ""}, "named", setuptools=True)
    projects.sdist(builder.files, {"b.cu": ""}, "deep")
    linked = {"linked/_C.so": native.extension()}
    wheels.make_wheel(builder.files, "linked", files=linked, requires=["torch"])
    wheels.make_wheel(builder.files, "uses", requires=["torch"])
    pure(builder, "models", requires=["deep", "linked", "uses"])
    (builder.folder / "r.txt").write_text("-f files\nnamed\nmodels\n")
    flags = ["install", "-r", "r.txt", "--json", "--no-build-isolation"]
    result = builder.run(*flags)
    assert actions(result) == {"named": "build", "deep": "build", "linked": "wheel"}
    assert sorted(result.json["dependencies"]) == ["models 1.0", "uses 1.0"]
    assert [installer_of(builder, each) for each in ("deep", "uses")] == ["wheelfit", tool]
    assert "Running" not in builder.run(*flags, "-v").stderr


@pytest.mark.parametrize("tool", TOOLS)
def test_a_dependency_whose_isolated_build_wants_torch_is_taken_over(builder, tool):
    builder.lend(*["pip"] * (tool == "pip"))
    system = '[build-system]\nrequires = []\nbuild-backend = "own"\nbackend-path = ["."]\n'
    own = "import torch\nfrom backend import *\n"
    files = {**projects.project({"a.cu": ""}, "deep"), "pyproject.toml": system, "own.py": own}
    wheels.make_sdist(builder.files, files, "deep")
    pure(builder, "models", requires=["deep"])
    (builder.folder / "r.txt").write_text("-f files\nmodels\n")
    assert actions(builder.run("install", "-r", "r.txt", "--json")) == {"deep": "build"}


@pytest.mark.parametrize("requires", [["torch"], []])
def test_a_line_never_gets_a_wheel_that_install_refuses(env, requires):
    env.add_torch("2.7.0")
    for version, binary in [
        ("2.0", native.extension(native.USES_TORCH_2_8)),
        ("1.0", native.extension()),
    ]:
        wheels.make_wheel(
            env.files, version=version, files={"demo/_C.so": binary}, requires=requires
        )
    (env.folder / "r.txt").write_text("-f files\ndemo\n")
    env.run("install", "-r", "r.txt")
    assert env.evaluate("demo", "demo.VERSION") == "1.0"


def test_a_pinned_url_that_misfits_is_refused_with_the_one_that_fits(env, server):
    pinned, fitting = (wheels.make_wheel(env.files, version=f"1.0+torch2.{n}") for n in (7, 8))
    wheels.make_wheel(env.files, version="2.0+torch2.8")
    (env.folder / "r.txt").write_text(f"{server.url}/{pinned.name}\n")
    error = env.run("install", "-r", "r.txt", "-i", server.publish(), "--json", status=3).json
    assert fitting.name in error["error"]["hints"][0].replace("%2B", "+")


def test_config_settings_reach_the_build_and_its_key(builder):
    files = projects.project({"a.cu": ""}, setuptools=True)
    files["setup.py"] = (
        "import sys\nif '--fast' in sys.argv:\n    sys.argv.remove('--fast')\n"
        "    open('demo/__init__.py', 'w').write('VERSION = \"fast\"')\n" + files["setup.py"]
    )
    sdist = wheels.make_sdist(builder.files, files)
    (builder.folder / "r.txt").write_text(f"{sdist} --config-settings=--build-option=--fast\n")
    for arguments, version in [
        (["-r", "r.txt"], "fast"),
        ([sdist], "1.0"),
        ([sdist, "-C", "--build-option=--fast"], "fast"),
    ]:
        builder.run("install", *arguments)
        assert builder.evaluate("demo", "demo.VERSION") == version
    assert "KEY=VALUE" in builder.run("install", sdist, "-C", "fast", status=2).stderr


def test_a_pasted_pip_line_works(builder):
    wheels.make_wheel(builder.files)
    wheels.make_wheel(builder.files, version="2.0rc1")
    projects.sdist(builder.files, {"a.cu": ""})
    line = "install torch demo --dry-run --no-build-isolation --no-cache-dir --no-index --json"
    flags = [*line.split(), "-p", builder.prefix, "-f", "files", "--progress-bar", "off"]
    before = builder.snapshot()
    for more, expected in [
        ([], ("wheel", "1.0")),
        (["--pre"], ("wheel", "2.0rc1")),
        (["--no-binary", "Demo"], ("build", "1.0")),
        (["--no-binary=:all:", "--only-binary=demo"], ("wheel", "1.0")),
    ]:
        package = builder.run(*flags, *more).package
        assert (package["action"], package["version"]) == expected
    assert builder.snapshot() == before
    del builder.variables["WHEELFIT_PYTHON"]
    builder.variables.update(VIRTUAL_ENV=str(builder.prefix), PATH=f"{builder.prefix}/bin:/usr/bin")
    assert (
        builder.run("probe", "--system", "--json").json["python"]["executable"]
        == "/usr/bin/python3"
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-r", "project/pyproject.toml"], ["helper"]),
        (["-r", "project/pyproject.toml", "--extra", "ALL"], ["helper", "kernels", "plots"]),
        (["--group", "project/pyproject.toml:dev"], ["checker", "tester"]),
    ],
)
def test_a_pyproject_is_read_with_extras_and_groups(env, arguments, expected):
    path = app(env, "helper", "never; os_name == 'nt'") / "pyproject.toml"
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    pure(env, "helper", "kernels", "plots", "checker", "tester")
    added = env.run("plan", *arguments, "-f", "files", "--json").json["dependencies"]
    assert [each.split()[0] for each in added] == expected


@pytest.mark.parametrize(
    ("name", "text", "flags", "message"),
    [
        ("environment.yml", "name: x\ndependencies:\n  - pip\n", [], "conda env create -f"),
        ("pyproject.toml", "[project\n", [], "not valid TOML"),
        ("pyproject.toml", "[project]\ndynamic = ['dependencies']", [], "install the project itself"),
        ("pyproject.toml", "[project]\n", ["--extra", "gpu"], "no extra `gpu`"),
        ("pyproject.toml", "[project]\ndependencies = 'torch'", [], "dependencies"),
        ("pyproject.toml", "[project]\n[dependency-groups]\na = [{include-group = 'a'}]", ["--group", "a"], "includes itself"),
        ("pylock.toml", "lock-version = '2.0'", [], "lock-version"),
    ],
)  # fmt: skip
def test_a_file_that_cannot_be_used_says_why(env, name, text, flags, message):
    (env.folder / name).write_text(text)
    assert message in env.run("install", "-r", name, *flags, status=2).stderr


def test_a_pylock_gives_exactly_its_files(bare, server):
    def entry(*paths):
        files = [f"{{url = '{server.url}/{each.name}', hashes = {{sha256 = '{wheels.sha256(each)}'}}}}" for each in paths]  # fmt: skip
        return (
            f"[[packages]]\nname = '{paths[0].name.split('-')[0]}'\nwheels = [{', '.join(files)}]\n"
        )

    binary = {"demo/_C.so": native.extension()}
    foreign = wheels.make_wheel(bare.files, tag="cp27-cp27m-win32")
    demo = wheels.make_wheel(bare.files, files=binary, requires=["torch", "unlisted"])
    entries = [entry(foreign, demo), entry(*pure(bare, "helper"))]
    entries.append(entry(bare.make_torch_wheel(bare.files)))
    (bare.folder / "pylock.toml").write_text("lock-version = '1.0'\n" + "".join(entries))
    assert actions(bare.run("install", "-r", "pylock.toml", "--json")) == {"demo": "wheel"}
    assert bare.evaluate("torch, demo, helper", "demo.VERSION") == "1.0"
    assert "Running" not in bare.run("install", "-r", "pylock.toml", "-v").stderr


def test_a_requirements_file_may_be_a_url(env, server):
    wheels.make_wheel(env.files)
    index = wheels.make_index(env.files)
    files = {"a/r.txt": "-r ../b/more.txt\n", "b/more.txt": "demo\n", "page/index.html": "<html>"}
    wheels.write_tree(env.files, files)
    assert env.run("install", "-r", f"{server.url}/a/r.txt", "--index", index, "--json").package
    assert "raw file" in env.run("install", "-r", f"{server.url}/page", status=2).stderr
    env.run("install", "-r", f"{server.url}/gone.txt", status=4)


@pytest.fixture
def shop(bare):
    """Three torches, of which the extension has wheels for the older two."""
    for version, runtime in [
        ("2.8.0", "cu12==12.6.77"),
        ("2.9.0", "cu12==12.8.90"),
        ("2.12.0", ""),
    ]:
        name = f"nvidia-cuda-runtime-{runtime}" if runtime else "nvidia-cuda-runtime==13.0.96"
        bare.make_torch_wheel(bare.folder / "pypi", version, requires=[name])
        wheels.make_wheel(bare.folder / "pypi", *name.split("=="), tag=wheels.PURE)
    for torch in ("2.8", "2.9"):
        wheels.make_wheel(bare.files, version=f"1.0+cu12torch{torch}")
    wheels.make_wheel(bare.files, "anywhere", requires=["torch"])
    bare.variables.update(
        WHEELFIT_INDEX=str(wheels.make_index(bare.files)), WHEELFIT_FIND_LINKS="pypi"
    )
    return bare


@pytest.mark.parametrize(
    ("arguments", "version", "reason"),
    [
        (["anywhere"], "2.12.0", "the newest"),
        (["demo"], "2.9.0", "demo needs no compile; --newest-torch would take 2.12.0"),
        (["demo", "torch<2.9"], "2.8.0", "<2.9"),
        (["anywhere", "demo", "--newest-torch"], "2.12.0", "the newest"),
        (["anywhere", "--driver-cuda", "12.4"], "2.9.0", "needs a driver for CUDA 13.0"),
        (["anywhere", "--gpu", "sm_61"], "2.8.0", "no code for sm_61"),
        (["torch", "--gpu", "sm_70"], "2.9.0", "no code for sm_70"),
    ],
)
def test_torch_is_chosen_for_the_machine_and_the_wheels(shop, arguments, version, reason):
    status = 3 * ("--newest-torch" in arguments)
    torch = shop.run("plan", *arguments, "--json", status=status).json["torch"]
    assert torch["version"] == version and reason in torch["reason"]


def test_the_chosen_torch_is_installed_and_then_never_changed(shop):
    assert "would run here" in shop.run("install", "demo", "--gpu", "gfx942", status=3).stderr
    result = shop.run("install", "demo")
    assert "Choosing torch 2.9.0 for CUDA 12.8" in result.stderr
    assert shop.evaluate("torch, demo", "demo.VERSION") == "1.0+cu12torch2.9"
    assert "torch" not in shop.run("install", "anywhere", "--newest-torch", "--json").json
    shop.run("install", "torch>=2.12", status=3)


def test_another_cuda_build_comes_from_torchs_own_index(shop, server):
    channel = shop.files / "download.pytorch.org/whl/cu126/torch"
    wheel = wheels.make_wheel(channel, "torch", "2.12.0+cu126")
    (channel / "index.html").write_text(f"<a href='{wheel.name}'>file</a>")
    shop.variables.update(WHEELFIT_NO_DEFAULT_INDEX="0", WHEELFIT_MIRROR=f"https://={server.url}/")
    torch = shop.run("plan", "anywhere", "--driver-cuda", "12.4", "--json").json["torch"]
    assert (torch["version"], torch["cuda"]) == ("2.12.0+cu126", "12.6")
