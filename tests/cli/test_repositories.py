"""Sources from git: the repository that a package's metadata names, and the user's own."""

import base64
import json
import socket
import time

import pytest
from support import native, projects, wheels
from support.environment import codes
from support.repositories import FORGE, Forge, commit, git

pytestmark = native.needs("git", "ninja")

HOME = f"{FORGE}team/demo"
LINK = f"Home-page: {HOME}"
SOURCE = projects.project({"a.cu": ""})


@pytest.fixture
def forge(builder):
    with Forge(builder.folder / "forge") as running:
        builder.variables["WHEELFIT_MIRROR"] = f"{FORGE}={running.url}/"
        running.demo = running.folder / "team/demo"
        yield running


def metadata(version, *lines):
    return wheels.metadata("demo", version) + "".join(f"{line}\n" for line in lines)


def misfit(env, *lines, version="1.0"):
    info = {"METADATA": metadata(version, *lines)}
    return wheels.make_wheel(env.files, version=f"{version}+cu12torch2.7", info=info)


def incomplete_project(version="1.0"):
    files = projects.project({}, version=version)
    listing = 'sorted(glob.glob("*.cu") + glob.glob("*.cpp"))'
    return {**files, "setup.py": files["setup.py"].replace(listing, '["a.cu"]')}


def incomplete_sdist(env, *lines, version="1.0"):
    files = {**incomplete_project(version), "PKG-INFO": metadata(version, *lines)}
    return wheels.make_sdist(env.files, files, version=version)


def run(env, command, *arguments, recipes=(), status=0):
    index = wheels.make_index(env.files, recipes)
    return env.run(command, "--json", "--index", index, *arguments, status=status)


def refusal(env, *arguments, command="plan"):
    package = run(env, command, *arguments, status=3).package
    assert "no-source" in codes(package["problems"])
    return "\n".join([*(each["message"] for each in package["problems"]), *package["hints"]])


def test_builds_the_tag_when_only_misfit_wheels_are_listed(builder, forge):
    misfit(builder, LINK)
    tagged = commit(forge.demo, SOURCE, "v1.0")
    commit(forge.demo, projects.project({"a.cu": ""}, version="2.0"), "v2.0")
    shown = builder.run("plan", "demo", "--index", wheels.make_index(builder.files)).stdout
    assert f"build demo 1.0\n  from git+{HOME}@{tagged}" in shown
    assert not (builder.cache / "v1/git").exists()
    result = builder.install("demo")
    assert f"{HOME}, where the tag v1.0 is commit {tagged}" in result.stderr
    assert "needs torch==2.7.*" in result.stderr
    assert builder.evaluate("demo", "demo.VERSION") == "1.0"


@pytest.mark.parametrize(
    ("lines", "subdirectory"),
    [
        ([f"Project-URL: Source Code, git+{HOME}/", f"Home-page: {FORGE}team/other"], ""),
        ([f"Project-URL: Homepage, {HOME}#readme"], ""),
        ([f"Home-page: {FORGE}docs", f"Download-URL: {HOME}/archive/v1.0.tar.gz"], ""),
        ([f"Project-URL: Funding, {FORGE}team/other", f"Project-URL: Issues, {HOME}/-/issues"], ""),
        ([f"Home-page: {HOME}/tree/main/kernels/fast"], "#subdirectory=kernels/fast"),
        ([f"Home-page: {HOME}/tree/main/../up"], ""),
    ],
)
def test_finds_the_repository_among_the_links(builder, forge, lines, subdirectory):
    misfit(builder, *lines)
    tagged = commit(forge.demo, SOURCE, "v1.0")
    commit(forge.folder / "team/other", {"other": ""}, "v1.0")
    assert run(builder, "plan", "demo").package["url"] == f"git+{HOME}@{tagged}{subdirectory}"


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        ("1.0", ["v1.0rc1", "v1.0.post1", "v1.0.1", "v11.0", "v1.0+cu12", "other-1.0"]),
        ("V1.0.0", ["other/v1.0", "demo-extra-1.0"]),
        ("v1.0", ["v1.0.0"]),
        ("Demo-1.0", ["v1.0"]),
        ("demo/v1.0", []),
        ("release-1.0", []),
    ],
)
def test_takes_the_tag_of_that_release_and_no_other(builder, forge, wanted, others):
    misfit(builder, LINK)
    tagged = commit(forge.demo, SOURCE)
    git(forge.demo, "tag", wanted)
    commit(forge.demo, {}, *others)
    assert run(builder, "plan", "demo").package["url"] == f"git+{HOME}@{tagged}"


def test_reads_a_wheel_on_a_server_without_ranges(builder, forge, server):
    misfit(builder, LINK)
    commit(forge.demo, SOURCE, "v1.0")
    server.has_ranges = False
    shown = builder.run("plan", "demo", "--index-url", server.publish()).stdout
    assert f"from git+{HOME}@" in shown


def test_an_exact_request_finds_a_release_that_no_index_lists(builder, forge):
    misfit(builder, LINK, "Requires-Python: <3", version="0.1")
    tagged = commit(forge.demo, SOURCE, "v1.0")
    assert run(builder, "plan", "demo==1.0").package["url"] == f"git+{HOME}@{tagged}"
    message = refusal(builder, "demo==3")
    assert "no version matches ==3" in message and "has no tag for 3" in message
    refusal(builder, "demo==1.0+cu12torch2.8")


def test_the_repository_needs_the_python_that_its_release_does(builder, forge):
    misfit(builder, LINK, "Requires-Python: <3")
    commit(forge.demo, SOURCE, "v1.0")
    assert "needs Python <3" in refusal(builder, "demo")


def test_an_sdist_that_builds_comes_before_any_repository(builder, forge):
    misfit(builder, LINK, version="2.0")
    projects.sdist(builder.files, {"a.cu": ""})
    assert run(builder, "plan", "demo").package["url"].endswith("demo-1.0.tar.gz")
    assert not forge.requests


def test_an_sdist_that_the_recipe_rules_out_names_the_repository(builder, forge, server):
    sdist = incomplete_sdist(builder, LINK)
    tagged = commit(forge.demo, SOURCE, "v1.0")
    index, files = builder.folder / "index.json", "https://files.pythonhosted.org/"
    entry = {"url": files + sdist.name, "sha256": wheels.sha256(sdist)}
    recipe = {"name": "demo", "sdists": ">1"}
    index.write_text(json.dumps({"format": 1, "files": [entry], "packages": [recipe]}))
    mirrors = [f"--mirror={files}={server.url}/", f"--mirror={FORGE}={forge.url}/"]
    package = builder.run("plan", "demo", "--json", "--index", index, *mirrors).package
    assert package["url"] == f"git+{HOME}@{tagged}"
    assert package["rejected"][0]["problems"][0]["message"] == "is known not to build"


def test_an_incomplete_sdist_gives_way_to_its_repository_and_is_remembered(builder, forge):
    projects.sdist(builder.files, {"a.cu": ""}, version="0.9")
    incomplete_sdist(builder, LINK)
    tagged = commit(forge.demo, SOURCE, "v1.0")
    result = builder.install("demo")
    assert "Passing over demo-1.0.tar.gz" in result.stderr and "a.cu" in result.stderr
    assert (result.package["url"], result.package["version"]) == (f"git+{HOME}@{tagged}", "1.0")
    assert run(builder, "plan", "demo", "--reinstall").package["url"] == f"git+{HOME}@{tagged}"


def test_a_lock_takes_the_repository_for_an_incomplete_sdist_alone(builder, forge):
    incomplete_sdist(builder, LINK)
    tagged = commit(forge.demo, SOURCE, "v1.0")
    assert run(builder, "lock", "demo", "-o", "a.lock").package["url"] == f"git+{HOME}@{tagged}"
    whole = wheels.make_sdist(builder.files, {**incomplete_project(), "a.cu": ""})
    assert run(builder, "lock", "demo", "-o", "a.lock").package["sha256"] == wheels.sha256(whole)


def test_an_sdist_that_seemed_incomplete_builds_once_the_machine_has_its_header(builder):
    projects.sdist(builder.files, {"a.cu": "", "host.cpp": '#include "library.h"\n'})
    assert "absolute path to CPATH" in refusal(builder, "demo", command="install")
    builder.variables["CPATH"] = str(wheels.write_tree(builder.folder / "own", {"library.h": ""}))
    assert builder.install("demo").package["installed"]


def test_an_incomplete_sdist_does_not_lead_to_an_older_one(builder):
    projects.sdist(builder.files, {"a.cu": ""}, version="0.9")
    incomplete_sdist(builder)
    message = refusal(builder, "demo", command="install")
    assert all(part in message for part in ["a.cu", "names no repository", "git+URL@TAG"])
    assert not builder.compiler_commands()


def test_an_incomplete_repository_ends_the_search(builder, forge):
    incomplete_sdist(builder, LINK)
    tagged = commit(forge.demo, incomplete_project(), "v1.0")
    message = refusal(builder, "demo", command="install")
    assert "demo-1.0.tar.gz: " in message and f"@{tagged}: " in message


def test_an_incomplete_source_that_the_user_named_is_refused(builder, forge):
    assert "git+URL@TAG" in refusal(builder, incomplete_sdist(builder, LINK), command="install")
    folder = wheels.write_tree(builder.folder / "demo", incomplete_project())
    assert "git+URL@TAG" in refusal(builder, folder, command="install")
    assert not forge.requests


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("Summary: none", "its metadata names no repository"),
        ("Home-page: file://{demo}", "its metadata names no repository"),
        ("Home-page: {demo}", "its metadata names no repository"),
        ("Home-page: ssh://forge.invalid/team/demo", "its metadata names no repository"),
        (f"{LINK} --upload-pack=x", "its metadata names no repository"),
        (LINK, f"{HOME}, has no tag for 1.0"),
        (f"{LINK}-gone", f"{HOME}-gone cannot be read"),
    ],
)
def test_a_refusal_gives_both_causes_and_asks_for_the_url(builder, forge, link, cause):
    misfit(builder, link.format(demo=forge.demo))
    commit(forge.demo, SOURCE, "v0.9")
    message = refusal(builder, "demo")
    assert all(part in message for part in ["needs torch==2.7.*", cause, "git+URL@TAG"])


def test_a_failure_to_clone_does_not_hide_why_the_wheels_did_not_do(builder, forge):
    misfit(builder, LINK)
    commit(forge.demo, SOURCE, "v1.0", submodules=[("gone", "../gone", "1" * 40)])
    message = refusal(builder, "demo", command="install")
    assert all(part in message for part in ["needs torch==2.7.*", "a submodule", "git+URL@TAG"])
    commit(forge.folder / "team/large", {"inner/setup.py": ""}, "v1.0")
    misfit(builder, f"Home-page: {FORGE}team/large")
    assert "#subdirectory=" in refusal(builder, "demo", command="install")


def test_never_asks_for_a_password(builder, forge):
    misfit(builder, LINK)
    askpass = builder.folder / "askpass"
    askpass.write_text(f"#!/bin/sh\ntouch {builder.folder}/asked\n")
    askpass.chmod(0o755)
    builder.variables.update(GIT_ASKPASS=str(askpass), SSH_ASKPASS=str(askpass))
    forge.login = "Basic none"
    screen = builder.on_terminal("plan", "demo", "--index", wheels.make_index(builder.files))
    assert "asks for a password" in screen and not (builder.folder / "asked").exists()


def test_gives_up_on_a_silent_server(builder):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        misfit(builder, f"Home-page: http://127.0.0.1:{silent.getsockname()[1]}/team/demo")
        start = time.monotonic()
        assert "cannot be read" in refusal(builder, "demo", "--timeout", "1")
    assert time.monotonic() - start < 20


@pytest.mark.parametrize("flag", ["--build=never", "--require-hashes", "--offline", "-r"])
def test_no_repository_is_asked_when_the_options_rule_it_out(builder, forge, flag):
    wheel = misfit(builder, LINK)
    commit(forge.demo, SOURCE, "v1.0")
    (builder.folder / "hashed.txt").write_text(f"demo==1.0 --hash=sha256:{wheels.sha256(wheel)}\n")
    cause = {"--build=never": "--build auto", "--offline": "--offline"}.get(flag, "hashes")
    assert cause in refusal(builder, flag, "hashed.txt" if flag == "-r" else "demo")
    assert not forge.requests


def test_a_lock_keeps_the_commit_when_the_tag_moves_and_installs_offline(builder, forge):
    misfit(builder, LINK)
    tagged = commit(forge.demo, SOURCE, "v1.0")
    run(builder, "lock", "demo", "-o", "demo.lock")
    (locked,) = json.loads((builder.folder / "demo.lock").read_text())["locked"]
    assert (locked["url"], locked["version"]) == (f"git+{HOME}@{tagged}", "1.0")
    moved = commit(forge.demo, {"demo/__init__.py": "VERSION = 'moved'"}, "v1.0")
    forge.requests.clear()
    assert tagged in run(builder, "plan", "demo", "--offline").package["url"]
    builder.run("install", "--locked", "demo.lock", "--offline", "--require-hashes")
    assert builder.evaluate("demo", "demo.VERSION") == "1.0" and not forge.requests
    assert moved in run(builder, "plan", "demo", "--reinstall").package["url"]


def test_a_lock_of_0_1_0_with_a_recipes_pin_still_installs(builder, forge):
    name, url = "flash-attn-3", f"{FORGE}team/flash-attention"
    files = projects.project({"a.cu": ""}, name, "3.0.0")
    pinned = commit(
        forge.folder / "team/flash-attention", {f"hopper/{k}": v for k, v in files.items()}
    )
    commit(forge.folder / "team/flash-attention", {"hopper/setup.py": "raise SystemExit(1)"})
    entry = {
        "name": name, "version": "3.0.0", "url": f"git+{url}@{pinned}#subdirectory=hopper",
        "requested": True, "extras": [], "without": ["fp8"], "variant": "hopper",
    }  # fmt: skip
    lock = {"format": 1, "host": json.loads(builder.profile().read_text()), "locked": [entry]}
    (builder.folder / "old.lock").write_text(json.dumps(lock))
    # The recipe asks for GPU code, and the stand-in compiler makes none.
    package = builder.run("install", "--locked", "old.lock", "--json", "--allow=gpu").package
    assert (package["installed"], package["variant"]) == (True, "hopper")
    assert "keeps fp8" in json.dumps(package["warnings"])


@pytest.mark.parametrize("name", ["block-sparse-attn", "flash-attn-3", "pytorch3d"])
def test_a_known_name_with_nothing_listed_asks_for_its_url(builder, name):
    assert "git+URL@TAG" in refusal(builder, name)


@pytest.mark.parametrize("mirror", ["server", "folder"])
def test_submodules_go_through_the_mirror_and_no_password_is_kept(builder, forge, mirror):
    near = commit(forge.folder / "team/near", {"near.h": ""})
    far = commit(forge.folder / "others/far", {"far.h": ""})
    commit(forge.folder / "others/far", {"later.h": ""})
    hook = 'open("near/near.h"), open("far/far.h"), open("build/kept"), os.system("git describe --tags") and exit(1)'
    submodules = [("near", "../near", near), ("far", f"{FORGE}others/far", far)]
    files = {**projects.project({"a.cu": ""}, hook=hook), "build/kept": ""}
    tagged = commit(forge.demo, files, "release/1.0", submodules=submodules)
    forge.login = "Basic " + base64.b64encode(b"user:hunter2=").decode()
    place = forge.url.replace("//", "//user:hunter2=@") if mirror == "server" else forge.folder
    result = builder.run("install", f"git+{HOME}@release/1.0", "--mirror", f"{FORGE}={place}/")
    assert f"release/1.0 is commit {tagged}" in result.stderr
    kept = [path.read_bytes() for path in (builder.cache / "v1/git").rglob("*") if path.is_file()]
    assert b"hunter2" not in b"".join(kept) + result.stderr.encode()


def test_clones_from_a_server_of_plain_files(builder, server):
    commit(builder.files / "demo", SOURCE)
    git(builder.files / "demo", "update-server-info")
    url = f"git+{server.url}/demo/.git"
    assert "has no revision v9" in builder.run("install", f"{url}@v9", status=2).stderr
    assert builder.run("install", f"{url}@main", "--json").package["installed"]


def test_a_subdirectory_does_not_get_the_recipe_of_its_repository(builder, forge):
    files = projects.project({"a.cu": ""}, "inner", hook='assert "OUTER" not in os.environ')
    commit(forge.demo, {**SOURCE, **{f"hopper/{name}": text for name, text in files.items()}})
    recipes = [{"name": "demo", "modules": ["demo._C"], "build": {"env": {"OUTER": "1"}}}]
    url = f"git+{HOME}#subdirectory=hopper"
    run(builder, "lock", url, "-o", "inner.lock", recipes=recipes)
    for request in [["--locked", "inner.lock"], [forge.demo / "hopper"]]:
        package = builder.install(*request, "--reinstall", recipes=recipes).package
        assert (package["name"], package["installed"]) == ("inner", True)
