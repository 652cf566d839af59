"""install -r, --user and --target."""

import base64
import functools
import json

import pytest
from support import native, wheels

RECIPE = {"name": "demo", "stack": "any"}


@pytest.fixture
def project(bare):
    """A fresh environment, with torch and the rest in files/ and the extension in an index."""
    bare.lend("pip")
    bare.make_torch_wheel(bare.files)
    for name, version in [("helper", "1.0"), ("helper", "2.0"), ("models", "1.0")]:
        wheels.make_wheel(bare.files, name, version, tag=wheels.PURE)
    for version in ("1.0+torch2.8", "2.0+torch2.8", "3.0+torch2.9"):
        wheels.make_wheel(
            bare.folder / "ours",
            version=version,
            files={"demo/_C.so": native.extension()},
            requires=["torch", "helper"],
        )
    bare.variables["WHEELFIT_INDEX"] = str(wheels.make_index(bare.folder / "ours", [RECIPE]))
    return bare


def install(env, text, *flags, status=0):
    wheels.write_tree(env.folder, {"requirements.txt": text})
    return env.run("install", "-r", "requirements.txt", *flags, status=status)


def versions(env):
    return dict(each.stem.split("-") for each in env.site.glob("*.dist-info"))


def hashed(folder, pattern):
    return "".join(
        f" \\\n    --hash=sha256:{wheels.sha256(each).upper()}" for each in folder.glob(pattern)
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_command_fills_a_fresh_environment(project, encoding):
    # wheelfit decodes the file itself, so once with pip is enough.
    if encoding != "utf-8":
        (project.site / "lent.pth").unlink()
        project.add_installer()
    more = {
        "sub/more.txt": "-f ../files\n-c pins.txt\nmodels\n",
        "sub/pins.txt": "helper<2\ndemo<2\n",
    }
    wheels.write_tree(project.folder, more)
    text = "# ours\r\nDemo \\\r\n  >=1  # why\r\n-r sub/more.txt\r\ntorch\r\ndemo==9; os_name == 'nt'\r\n"
    install(project, text.encode(encoding))
    assert versions(project) == {"torch": "2.8.0", "models": "1.0", "helper": "1.0", "demo": "1.0"}
    assert "keep demo" in install(project, text.encode(encoding)).stdout


def test_index_lines_variables_and_editables(project, server):
    project.lend("setuptools", "pkg_resources", "_distutils_hack", "wheel")
    project.variables.update(INDEX=server.publish(), PIP_NO_BUILD_ISOLATION="0")
    wheels.write_tree(
        project.folder,
        {
            "app/setup.py": "import setuptools; setuptools.setup(name='app', py_modules=['mine'])",
            "app/mine.py": "X = 7",
        },
    )
    install(project, "--index-url ${INDEX}\n-e ./app\ntorch\ndemo\n")
    assert project.evaluate("mine, demo", "mine.X, demo.VERSION") == "7 2.0+torch2.8"


@pytest.mark.parametrize("installer", native.INSTALLERS)
def test_a_line_that_needs_the_extension_bounds_it(project, installer):
    if installer == "uv":
        (project.site / "lent.pth").unlink()
    wheels.make_wheel(project.files, "trainer", requires=["demo<2"], tag=wheels.PURE)
    assert "torch first" in install(project, "-f files\ntorch\ntrainer\ndemo\n").stderr
    assert versions(project) == {"torch": "2.8.0", "trainer": "1.0", "helper": "2.0", "demo": "1.0"}
    assert project.evaluate("demo", "demo.VERSION") == "1.0+torch2.8"


def test_a_line_whose_marker_fails_does_not_hide_a_dependency(project):
    project.add_torch()
    wheels.make_wheel(project.files, "trainer", requires=["demo", "models"], tag=wheels.PURE)
    install(project, "-f files\ndemo\ntrainer\nmodels<9; os_name == 'nt'\n")
    assert "models" in versions(project)


def test_a_refusal_comes_before_any_line_is_installed(project):
    before = project.snapshot()
    install(project, "-f files\ntorch\nmodels==9\ndemo\n", status=3)
    assert project.snapshot() == before
    project.add_torch()
    before = project.snapshot()
    for text in ["models\ndemo==3.0", "models==9\ndemo", "models\nhelper==9\ndemo"]:
        install(project, f"-f files\n{text}\n", status=3)
    assert project.snapshot() == before


@pytest.mark.parametrize("installer", native.INSTALLERS)
def test_torch_can_go_first_with_the_hashes_of_what_it_needs(project, installer):
    if installer == "uv":
        (project.site / "lent.pth").unlink()
    project.make_torch_wheel(project.files, requires=["helper"])
    wheels.make_wheel(project.files, "trainer", requires=["demo"], tag=wheels.PURE)
    pins = ["torch==2.8.0", "helper==1.0", "trainer==1.0"]
    lines = [f"{each}{hashed(project.files, each.replace('==', '-') + '*')}" for each in pins]
    demo = f"demo==1.0{hashed(project.folder / 'ours', 'demo-1.0*')}"
    install(project, "\n".join(["-f files", *lines, demo]))
    assert versions(project) == dict(each.split("==") for each in [*pins, "demo==1.0"])


def test_hashes_choose_among_files_and_admit_nothing_unlisted(project):
    torch, helper = (
        f"{each}{hashed(project.files, each.replace('==', '-') + '*')}\n"
        for each in ("torch==2.8.0", "helper==1.0")
    )
    demo = f"demo==1.0{hashed(project.folder / 'ours', 'demo-1.0*')}\n"
    loose = demo.replace("==1.0", "")
    assert "exact version" in install(project, f"-f files\n{torch}{loose}", status=2).stderr
    assert "needs a --hash" in install(project, f"-f files\n{torch}demo\n", status=2).stderr
    assert (
        "helper, which the file does not list"
        in install(project, f"-f files\n{torch}{demo}", status=3).stderr
    )
    install(project, f"-f files\n{torch}{helper}{demo}")
    assert versions(project) == {"torch": "2.8.0", "helper": "1.0", "demo": "1.0"}


def test_a_hash_that_no_index_publishes_is_checked_after_the_download(env):
    wheels.make_wheel(env.files)
    env.variables["WHEELFIT_INDEX"] = str(wheels.make_index(env.files, sha256=None))
    assert "wrong hash" in install(env, f"demo --hash=sha256:{'0' * 64}", status=5).stderr


def test_an_unlisted_file_with_no_published_hash_gives_way_to_a_listed_one(env):
    listed, stranger = (wheels.make_wheel(env.files, version=each) for each in ("1.0", "2.0"))
    files = [{"url": listed.name, "sha256": wheels.sha256(listed)}, {"url": stranger.name}]
    (env.files / "index.json").write_text(json.dumps({"format": 1, "files": files}))
    install(env, f"demo{hashed(env.files, listed.name)}", "--index", env.files / "index.json")
    assert env.evaluate("demo", "demo.VERSION") == "1.0"


def test_a_pip_with_no_dry_run_is_refused(env):
    old_pip = """import sys
if "--dry-run" in sys.argv:
    sys.exit("no such option: --dry-run")
open("pip-has-run", "w")
"""
    wheels.write_tree(env.site, {"pip/__init__.py": "", "pip/__main__.py": old_pip})
    assert "upgrade pip" in install(env, "torch\nmodels\n", status=1).stderr
    assert not (env.folder / "pip-has-run").exists()


def test_a_file_cannot_change_an_installed_torch(project):
    project.preinstall(*project.files.glob("torch-*"))
    newer, before = wheels.make_wheel(project.files, "torch", "2.9.0"), project.snapshot()
    for line in ("torch==2.9.0", newer):
        install(project, f"-f files\n{line}\nmodels\n", status=3)
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("models\ndemo=1\n", "requirements.txt, line 2"),
        ("--frobnicate\n", "line 1: `--frobnicate` is not an option"),
        ("-r requirements.txt\n", "circle"),
        ("-c missing.txt\n", "missing.txt"),
        ("demo --hash=md5:00\n", "--hash takes"),
        (b"\xff\x00\x01", "not UTF-8"),
    ],
)
def test_a_bad_file_is_named_before_anything_changes(project, text, message):
    before = project.snapshot()
    assert message in install(project, text, status=2).stderr
    assert project.snapshot() == before


@pytest.mark.parametrize("installer", native.INSTALLERS)
def test_target_gets_the_package_and_what_the_environment_lacks(env, installer):
    env.lend(*["pip"] * (installer == "pip"))
    wheels.make_wheel(env.folder / "pure", "helper", requires=["torch"], tag=wheels.PURE)
    wheels.make_wheel(
        env.files, requires=["helper"], info={"entry_points.txt": "[console_scripts]\nd = demo:m\n"}
    )
    before, flags = env.snapshot(), ["demo", "--target", "extra", "-f", "pure"]
    assert "PYTHONPATH" in env.install(*flags).stderr
    assert env.snapshot() == before
    assert {each.name for each in env.folder.glob("extra/[!.]*")} == {
        "bin",
        "demo",
        "helper",
        "demo-1.0.dist-info",
        "helper-1.0.dist-info",
    }
    assert env.install(*flags).package["action"] == "keep"


@pytest.mark.parametrize("installer", native.INSTALLERS)
def test_target_gets_exactly_what_the_dry_run_resolved(env, installer):
    env.lend(*["pip"] * (installer == "pip"))
    make = functools.partial(wheels.make_wheel, tag=wheels.PURE)
    private = make(env.folder / "private", "fork", files={"fork/__init__.py": "VERSION = 'ours'"})
    for name, version in [("arrays", "1.0"), ("arrays", "2.0"), ("fork", "1.0")]:
        make(env.files, name, version)
    app = make(env.folder, "app", requires=["arrays<2", f"fork @ {private.as_uri()}"])
    install(env, f"-f files\narrays\n./{app.name}\n", "--target", "extra")
    env.variables["PYTHONPATH"] = str(env.folder / "extra")
    assert env.evaluate("app, arrays, fork", "arrays.VERSION, fork.VERSION") == "1.0 ours"


@native.needs("uv")
def test_target_keeps_the_password_of_a_line(env, server):
    server.login = "Basic " + base64.b64encode(b"me:word").decode()
    wheel = wheels.make_wheel(env.files, "private", tag=wheels.PURE)
    url = f"{server.url}/{wheel.name}".replace("//", "//me:word@")
    install(env, f"private @ {url}\n", "--target", "extra")
    assert (env.folder / "extra/private").is_dir()


def test_a_plan_says_that_torch_would_come_first(project):
    wheels.write_tree(project.folder, {"r.txt": "torch\ndemo\n", "plain.txt": "-f files\nmodels\n"})
    assert "would install torch first" in project.run("plan", "-r", "r.txt", status=3).stdout
    result = project.run("plan", "-r", "plain.txt")
    assert "adds models 1.0" in result.stdout


def test_a_shadowed_copy_is_warned_of(env):
    wheels.make_wheel(env.files)
    env.install("demo")
    assert "shadows the copy" in env.install("demo", "--target", "extra").stderr
    env.variables["PYTHONPATH"] = str(env.folder / "extra")
    assert "shadows" not in env.install("demo", "--target", "extra", "--reinstall").stderr
    assert "shadows the copy" in env.install("demo", "--reinstall").stderr


def test_user_needs_a_python_that_looks_there(env):
    wheels.make_wheel(env.files)
    assert "--target" in env.install("demo", "--user", status=2).stderr
    settings = env.prefix / "pyvenv.cfg"
    settings.write_text(
        settings.read_text().replace("site-packages = false", "site-packages = true")
    )
    before = env.snapshot()
    env.install("demo", "--user")
    assert env.snapshot() == before
    assert env.evaluate("demo", "demo.__file__").startswith(str(env.folder / "home/.local"))


def test_an_empty_file_is_remarked_on(env):
    assert "no requirements in requirements.txt" in install(env, "# nothing yet\n").stderr
