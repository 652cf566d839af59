"""The installer's settings, where wheelfit has a choice that pip and uv lack.

test_differential.py has the cases in which all three must do the same.
"""

import base64
import hashlib
import json

import pytest
from support import indexes, native, projects, wheels
from support.environment import WHEELFIT, codes
from support.indexes import installed

pytestmark = native.needs("uv")
CUTOFF = "2022-06-01T00:00:00Z"


@pytest.fixture
def public(env, server):
    index = indexes.Index(server, "public")
    for version in ("1.0", "2.0", "3.0"):
        index.add("demo", version, ["plain"])
        index.add("plain", version)
    indexes.use_default(env, index)
    return index


def write(env, **files):
    wheels.write_tree(env.folder, {name.replace("_", "."): text for name, text in files.items()})


def versions(env):
    return {name: text.split()[0] for name, text in installed(env).items()}


@pytest.mark.parametrize("tool", ["uv", "pip in the environment", "pip on PATH"])
def test_a_wheel_that_was_added_to_an_old_release_later_is_too_new(env, public, current_pip, tool):
    public.add("demo", "2.0", tag=f"9-{wheels.TAG}", year=2026)
    env.variables.update(UV_EXCLUDE_NEWER=CUTOFF, PIP_UPLOADED_PRIOR_TO=CUTOFF)
    if tool == "pip in the environment":
        env.lend_pip(current_pip)
    elif tool == "pip on PATH":
        (env.prefix / "bin/pip3").symlink_to(current_pip)
        env.variables["PATH"] = f"{env.prefix}/bin:{env.variables['PATH']}"
    flags = ["demo", "--no-deps", "--json", "--installer", tool.split()[0]]
    assert env.run("plan", *flags).package["url"].endswith(f"demo-2.0-{wheels.TAG}.whl")


def test_the_oldest_pip_can_be_asked(env, public):
    env.lend("pip")
    env.variables["PIP_ONLY_FINAL"] = ":all:"
    assert env.run("plan", "demo", "--no-deps", "--json").package["version"] == "3.0"


def test_the_date_holds_for_every_command(env, public):
    env.run("install", "demo")
    (env.site / "demo/_C.so").unlink()
    write(
        env, uv_toml=f'exclude-newer = "{CUTOFF}"\n[pip]\noutput-file = "mine.txt"', mine_txt="mine"
    )
    foreign = env.profile(arch="aarch64")
    public.add("demo", "1.0", tag=wheels.TAG.replace(wheels.ARCH, "aarch64"))
    public.add("demo", "3.0", tag=wheels.TAG.replace(wheels.ARCH, "aarch64"))
    assert env.run("plan", "demo", "--json", "--host", foreign).package["version"] == "1.0"
    assert env.run("lock", "demo", "--json", "-o", "lock").package["version"] == "2.0"
    fetched = env.run("fetch", "demo", "--json", "-o", "out").json["packages"]
    assert [each["version"] for each in fetched] == ["2.0", "2.0"]
    env.run("check", "--fix")
    assert versions(env)["demo"] == "2.0" and (env.folder / "mine.txt").read_text() == "mine"

    refused = env.run("plan", "demo==3.0", "--json", status=3)
    assert "excluded" in codes(refused.package["problems"])
    assert "`exclude-newer` in" in refused.json["error"]["message"]


@pytest.mark.parametrize(
    ("variable", "value", "outcome"),
    [("UV_CONSTRAINT", "c.txt", "1.0"), ("UV_REQUIRE_HASHES", "1", None)],
)
def test_a_fix_keeps_to_the_settings(env, public, variable, value, outcome):
    env.run("install", "demo")
    (env.site / "demo/_C.so").unlink()
    write(env, c_txt="demo<2")
    env.variables[variable] = value
    env.run("check", "--fix", status=0 if outcome else 3)
    assert versions(env)["demo"] == (outcome or "3.0")


def test_a_publishers_wheel_is_of_a_release_that_the_date_allows(env, server, public):
    links = ""
    for version in ("1.0", "3.0", "4.0"):
        name = wheels.make_wheel(server.folder, "xformers", version).name
        links += f'<a href="{server.url}/{name}">{name}</a>'
    wheels.write_tree(server.folder, {"download.pytorch.org/whl/cu128/xformers/index.html": links})
    for version in ("1.0", "3.0"):
        public.list(wheels.make_sdist(public.folder / "xformers", {}, "xformers", version))
    flags = ["xformers", "--json", "--no-deps", "--only", "pypi,pytorch"]
    flags += ["--mirror", f"https://={server.url}/"]
    assert env.run("plan", *flags).package["version"] == "4.0"
    env.variables["UV_EXCLUDE_NEWER"] = CUTOFF
    assert env.run("plan", *flags).package["version"] == "1.0"


def test_an_install_that_changes_nothing_asks_nobody(env, server, public):
    private = indexes.Index(server, "private")
    private.add("demo", "1.5", ["plain"])
    more = f"""[tool.uv]
exclude-newer = "{CUTOFF}"
override-dependencies = ["plain<2"]
sources = {{demo = {{index = "own"}}, lib = {{path = "lib"}}}}
index = [{{name = "own", url = "{private.url}", explicit = true}}]
"""
    files = indexes.project("app", dependencies=["demo", "lib", "plain>=2"], more=more)
    wheels.write_tree(env.folder, {**files, **indexes.project("lib", folder="lib")})
    assert "Asking" in env.run("install", "-r", "pyproject.toml", "-v").stderr
    assert versions(env) == {"demo": "1.5", "lib": "1.0", "plain": "1.0"}
    assert not any("public/demo" in each.path for each in server.requests)
    server.requests.clear()
    said = env.run("install", "-r", "pyproject.toml", "-v").stderr
    assert "Asking" not in said and "Running" not in said and not server.requests


def test_a_constraint_moves_what_is_installed_but_never_torch(env, public):
    env.run("install", "demo")
    write(env, c_txt="plain<2", t_txt="torch<2.8")
    env.run("install", "demo", "-c", "c.txt")
    assert versions(env) == {"demo": "3.0", "plain": "1.0"}
    assert "torch<2.8" in env.run("install", "demo", "-c", "t.txt", status=3).stderr


def test_a_constraints_hashes_hold(env, public):
    wheel = next(public.folder.glob("demo/demo-2.0*"))
    write(env, c_txt=f"demo --hash=sha512:{hashlib.sha512(wheel.read_bytes()).hexdigest()}")
    assert "wrong hash" in env.run("install", "demo==1.0", "-c", "c.txt", status=5).stderr
    env.run("install", "demo==2.0", "-c", "c.txt")


def test_a_constraints_hashes_hold_for_what_is_reached(env, public):
    public.add("kern", "1.0", ["demo"])
    wheel = next(public.folder.glob("demo/demo-2.0*"))
    write(env, c_txt=f"demo==2.0 --hash=sha256:{'0' * 64}\nplain==1.0")
    assert env.call(WHEELFIT, "install", "kern", "-c", "c.txt", check=False).returncode in (3, 5)
    assert not installed(env)
    write(env, c_txt=f"demo==2.0 --hash=sha256:{wheels.sha256(wheel)}", r_txt="demo==2.0")
    env.run("install", "-r", "r.txt", "-c", "c.txt", "--require-hashes", "--no-deps")
    assert versions(env) == {"demo": "2.0"}


def test_under_uv_a_bound_that_names_a_prerelease_still_prefers_a_release(env, public):
    public.add("demo", "4.0rc1")
    env.uv("pip", "install", "-p", env.python, "demo>=1.0rc1", "--no-deps")
    theirs = versions(env)["demo"]
    indexes.uninstall_all(env)
    assert env.run("plan", "demo>=1.0rc1", "--json", "--no-deps").package["version"] == theirs


def test_a_target_gets_what_a_line_names_though_the_environment_has_it(env, public):
    write(env, r_txt="plain\ndemo")
    env.run("install", "plain")
    env.run("install", "-r", "r.txt", "--target", "there")
    assert set(installed(env, env.folder / "there")) == {"demo", "plain"}


def test_an_eager_upgrade_moves_dependencies(env, public):
    env.run("install", "demo==1.0", "plain==1.0")
    env.run("install", "demo", "--installer-option", "upgrade")
    assert versions(env) == {"demo": "3.0", "plain": "3.0"}


def test_an_excluded_name_is_left_out_though_it_is_asked_for(env, public):
    write(env, x_txt="demo")
    env.variables["UV_EXCLUDE"] = "x.txt"
    assert "Ignoring demo" in env.run("install", "demo", "plain").stderr
    assert versions(env) == {"plain": "3.0"}


def pin_demo_to_a_private_index(env, server):
    private = indexes.Index(server, "private")
    private.add("demo", "1.5")
    more = f"""[tool.uv]
sources = {{demo = {{index = "own"}}}}
index = [{{name = "own", url = "{private.url}", explicit = true}}]
"""
    wheels.write_tree(env.folder, indexes.project("app", dependencies=["demo"], more=more))


def test_no_sources_takes_a_pinned_name_from_the_main_index(env, server, public):
    pin_demo_to_a_private_index(env, server)
    env.variables["UV_NO_SOURCES"] = "1"
    env.run("install", "-r", "pyproject.toml")
    assert installed(env)["demo"] == "3.0 from public"


def test_an_override_takes_the_place_of_a_pin(env, server, public):
    pin_demo_to_a_private_index(env, server)
    write(env, o_txt="demo<3")
    env.variables["UV_OVERRIDE"] = "o.txt"
    env.uv("pip", "install", "-p", env.python, "-r", "pyproject.toml")
    theirs = installed(env)
    indexes.uninstall_all(env)
    env.run("install", "-r", "pyproject.toml")
    assert installed(env) == theirs


def test_a_lock_has_the_versions_that_its_plain_packages_allow(env, public):
    public.add("lib", "1.0", ["demo<3"])
    public.add("lib", "2.0", ["demo<2", "plain>9"])
    public.add("lib", "3.0", ["demo>=3", "kern>9"])
    public.add("kern", "1.0")
    write(env, r_txt="lib\ndemo")
    taken = env.run("lock", "-r", "r.txt", "-o", "out", "--json").json["packages"]
    assert [(each["name"], each["version"]) for each in taken] == [("demo", "2.0")]


def test_the_flag_for_hashes_adds_no_dependency_without_one(env, public):
    assert "plain" in env.run("install", "demo", "--require-hashes", status=3).stderr
    env.run("install", "plain")
    env.run("install", "demo", "--require-hashes")


@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_offline_holds_for_plain_packages(env, server, public, tool):
    env.lend(*["pip"] * (tool == "pip"))
    write(env, r_txt=f"plain @ {public.url_of(next(public.folder.glob('plain/*.whl')))}")
    assert "--offline" in env.run("install", "-r", "r.txt", "--offline", status=4).stderr
    assert not server.requests


def test_uvs_standing_offline_spares_only_what_is_named_to_wheelfit(env, server, public):
    wheels.make_wheel(server.folder, "kern", requires=["plain"])
    flags = ["kern", "--index", f"{server.url}/{wheels.make_index(server.folder).name}"]
    env.variables["UV_OFFLINE"] = "1"
    for flag in ("--offline", "--installer-option=offline"):
        env.run("install", *flags, flag, status=4)
    assert not server.requests
    env.run("install", *flags, status=4)
    env.run("install", *flags, "--no-deps")
    assert not any("public" in each.path for each in server.requests)


def test_no_index_keeps_the_links_and_drops_the_rest(env, server, public):
    env.variables["UV_FIND_LINKS"] = str(public.folder / "plain")
    env.run("install", "demo", "--no-index", "-i", public.url, status=3)
    env.run("install", "plain", "--no-index")
    assert not server.requests


@pytest.mark.parametrize(("tool", "flag"), [("uv", "reinstall"), ("pip", "ignore-installed")])
def test_a_reinstall_renews_all_but_torch(env, public, tool, flag):
    env.lend(*["pip"] * (tool == "pip"))
    public.add("lib", "1.0", ["torch", "plain"])
    write(env, r_txt="torch\nlib")
    env.run("install", "-r", "r.txt", "--installer", "uv")
    for name in ("lib/origin", "plain/origin", "torch/mark"):
        (env.site / name).unlink(missing_ok=True)
        (env.site / name).write_text("edited")
    env.run("install", "-r", "r.txt", "--installer-option", flag)
    assert installed(env) == {"lib": "1.0 from public", "plain": "3.0 from public"}
    assert (env.site / "torch/mark").exists()


@pytest.mark.parametrize(
    "flags",
    ["no-build", "only-binary=:all: strict compile-bytecode", "no-config index-strategy=first-index",
     "link-mode=copy refresh no-cache native-tls", "prerelease=disallow no-sources reinstall-package=lib"],
)  # fmt: skip
def test_uvs_flags_go_together_with_our_own(env, public, flags):
    write(env, r_txt="demo\nplain")
    flags = [f"--installer-option={each}" for each in [*flags.split(), f"exclude-newer={CUTOFF}"]]
    env.run("install", "-r", "r.txt", *flags)
    assert versions(env) == {"demo": "2.0", "plain": "2.0"}


def test_one_package_can_be_upgraded(env, public):
    env.run("install", "demo==1.0", "plain==1.0", "--extensions-only")
    env.run("install", "demo", "--installer-option", "upgrade-package=plain<3")
    assert versions(env) == {"demo": "1.0", "plain": "2.0"}
    env.run("install", "demo", "--installer-option", "upgrade-package=demo")
    assert versions(env) == {"demo": "3.0", "plain": "2.0"}


def test_lowest_direct_is_obeyed_or_refused(env, public):
    env.variables["UV_RESOLUTION"] = "lowest-direct"
    assert env.run("plan", "demo", "--json", "--no-deps").package["version"] == "1.0"
    assert "lowest-direct" in env.run("plan", "demo", status=2).stderr


def test_stated_metadata_takes_the_place_of_a_wheels_own(env, public):
    public.add("lib", "1.0")
    write(env, uv_toml='[[dependency-metadata]]\nname = "Demo"\nrequires-dist = ["lib"]')
    env.run("install", "demo")
    assert set(installed(env)) == {"demo", "lib"}


def test_isolated_pip_is_deaf_to_its_variables(env, server, public):
    env.lend("pip")
    write(env, c_txt="demo<2\nplain<2")
    env.variables["PIP_CONSTRAINT"] = "c.txt"
    env.run("install", "demo", "-i", public.url, "--installer-option", "isolated")
    assert versions(env) == {"demo": "3.0", "plain": "3.0"}


@native.needs("ninja")
def test_uvs_settings_for_builds_reach_a_compile(builder):
    hook = "import tool; open(os.environ['SAY'], 'w').write(tool.VERSION)"
    projects.sdist(builder.files, {"a.cu": ""}, hook=hook)
    for version in ("0.1", "1.0", "2.0"):
        wheels.make_wheel(builder.folder / "tools", "tool", version, tag=wheels.PURE)
    settings = f"""extra-build-variables = {{demo = {{SAY = "{builder.folder}/said"}}}}
extra-build-dependencies = {{demo = ["tool", {{requirement = "torch", match-runtime = true}}]}}
build-constraint-dependencies = ["tool<2"]
"""
    write(builder, uv_toml=f"no-build = true\n{settings}")
    assert "no-build" in builder.install("demo", "-f", "tools", status=3).json["error"]["message"]
    builder.install(next(builder.files.glob("*.tar.gz")), status=3)
    builder.install(
        wheels.write_tree(builder.folder / "own", projects.project({"a.cu": ""})), status=3
    )
    write(builder, uv_toml=settings)
    builder.install("demo", "-f", "tools", "--installer-option", "resolution=lowest")
    assert (builder.folder / "said").read_text() == "1.0"


def test_a_setting_that_our_option_would_hide_from_uv_is_refused(env, public):
    write(env, uv_toml=f'exclude-newer = "{CUTOFF}"\n[[index]]\nurl = "{public.url}/other"')
    flags = ["--no-default-index", "-i", public.url]
    assert "`exclude-newer` in" in env.run("install", "demo", *flags, status=2).stderr


def test_under_pip_a_projects_folders_hold_and_its_pins_are_told(env, public):
    public.add("lib", "9.0")
    more = f"""[tool.uv]
sources = {{lib = {{path = "../lib"}}, demo = {{index = "own"}}}}
index = [{{name = "own", url = "{public.url}/own", explicit = true}}]
"""
    files = indexes.project("app", dependencies=["lib", "demo"], more=more, folder="app")
    wheels.write_tree(env.folder, {**files, **indexes.project("lib", folder="lib")})
    env.lend("pip")
    assert "--installer uv" in env.run("plan", "-r", "app/pyproject.toml", status=2).stderr
    result = env.run("plan", "lib", "./app", "--json")
    assert [each["version"] for each in result.json["packages"]] == ["1.0", "1.0", "3.0"]
    assert "pins demo to an index" in result.stderr


def test_a_member_with_no_source_is_not_taken_from_an_index(env, public):
    public.add("lib", "9.0")
    more = '[tool.uv.workspace]\nmembers = ["m/*"]'
    wheels.write_tree(env.folder, indexes.project("app", dependencies=["lib"], more=more))
    assert env.run("plan", "-r", "pyproject.toml", "--json").json["dependencies"] == ["lib 9.0"]
    wheels.write_tree(env.folder, indexes.project("lib", folder="m/lib"))
    assert "workspace member" in env.run("plan", "-r", "pyproject.toml", status=1).stderr


def test_sources_that_uv_cannot_be_asked_about_are_refused(env):
    write(
        env, other_toml='[project]\ndependencies = ["lib"]\n[tool.uv.sources]\nlib = {path = "l"}'
    )
    assert "[tool.uv.sources]" in env.run("plan", "-r", "other.toml", status=2).stderr


def test_a_sources_login_is_used_and_not_stored(env, server, public):
    server.script = lambda request: (
        "secret" in request.path
        and request.headers["Authorization"] != "Basic " + base64.b64encode(b"me:s3cret").decode()
        and request.answer(401)
    )
    secret = indexes.Index(server, "secret")
    url = secret.url_of(secret.add("plain", "0.5")).replace("//", "//me:s3cret@")
    more = f'[tool.uv.sources]\nplain = {{url = "{url}"}}'
    wheels.write_tree(env.folder, indexes.project("app", "1", ["plain"], more, "app"))
    assert "s3cret" not in env.run("install", "-r", "app/pyproject.toml", "-v").stderr
    assert installed(env) == {"plain": "0.5 from secret"}
    assert not any(
        b"s3cret" in each.read_bytes() for each in env.cache.rglob("*") if each.is_file()
    )


@pytest.mark.parametrize("command", ["lock", "fetch"])
def test_a_lock_and_a_fetch_have_every_extension_that_a_file_reaches(env, server, public, command):
    public.add("models", "1.0", ["demo<3"])
    public.add("plain", "4.0", ["kern"])
    public.add("kern", "1.0")
    undeclared = wheels.make_wheel(
        public.folder / "quiet", "quiet", files={"q.so": native.extension()}
    )
    public.list(undeclared)
    write(env, r_txt="torch\nmodels\nquiet\nabsent")
    result = env.run(command, "-r", "r.txt", "-o", "out", "--json", "--host", env.profile())
    taken = {each["name"]: each["version"] for each in result.json["packages"]}
    assert taken.items() >= {"demo": "2.0", "kern": "1.0", "quiet": "1.0"}.items()
    assert "absent" in result.stderr and "models" not in taken
    server.script = lambda request: "models" in request.path and request.answer(401)
    env.run(command, "-r", "r.txt", "-o", "out", status=4)


def lock_of(env, name, version, **files):
    def table(url, path):
        return f'{{url = "{url}", hashes = {{sha256 = "{wheels.sha256(path)}"}}}}'

    text = f'lock-version = "1.0"\n[[packages]]\nname = "{name}"\nversion = "{version}"\n'
    text += f"sdist = {table(*files['sdist'])}\n" if "sdist" in files else ""
    text += f"wheels = [{table(*files['wheel'])}]\n" if "wheel" in files else ""
    write(env, pylock_toml=text)


def test_a_publishers_build_stands_in_only_for_a_public_sdist(builder, server):
    sdist = projects.sdist(server.folder, {"a.cu": ""}, "xformers")
    links = ""
    for version in ("1.0", "2.0"):
        name = wheels.make_wheel(server.folder, "xformers", version).name
        links += f'<a href="{server.url}/{name}">{name}</a>'
    wheels.write_tree(server.folder, {"download.pytorch.org/whl/cu128/xformers/index.html": links})
    builder.variables.update(
        WHEELFIT_NO_DEFAULT_INDEX="0", WHEELFIT_MIRROR=f"https://={server.url}/"
    )

    def planned():
        flags = ["-r", "pylock.toml", "--json", "--only", "pypi,pytorch", "--no-cache"]
        package = builder.run("plan", *flags).package
        return (
            package["action"],
            package["version"],
            "instead of compiling" in json.dumps(package["hints"]),
        )

    lock_of(builder, "xformers", "1.0", sdist=(f"{server.url}/{sdist.name}", sdist))
    assert planned() == ("build", "1.0", False)
    page = f'<a href="{sdist.name}#sha256={wheels.sha256(sdist)}">{sdist.name}</a>'
    wheels.write_tree(server.folder, {"pypi.org/simple/xformers/index.html": page})
    assert planned() == ("wheel", "1.0", True)


@native.needs("ninja")
def test_a_locked_wheel_that_misfits_gives_way_only_to_the_locked_sdist(builder, server):
    locked = wheels.make_wheel(server.folder / "locked", version="1.0", requires=["torch==2.7.0"])
    sdist = projects.sdist(server.folder / "locked", {"a.cu": ""})
    wheels.make_wheel(builder.files)
    files = {"wheel": (f"{server.url}/locked/{locked.name}", locked)}
    lock_of(builder, "demo", "1.0", **files)
    builder.install("-r", "pylock.toml", status=3)
    lock_of(builder, "demo", "1.0", sdist=(f"{server.url}/locked/{sdist.name}", sdist), **files)
    assert builder.install("-r", "pylock.toml").package["action"] == "build"
    assert not list(builder.site.glob("demo-*/direct_url.json"))


def test_a_locks_plain_wheel_may_have_any_hash_and_name(env, server, public):
    wheel = next(public.folder.glob("plain/plain-1.0*"))
    (server.folder / "blob").write_bytes(wheel.read_bytes())
    text = f"""lock-version = "1.0"
[[packages]]
name = "plain"
wheels = [{{name = "{wheel.name}", url = "{server.url}/blob", hashes = {{sha3_256 = "HASH"}}}}]
"""
    write(env, pylock_toml=text.replace("HASH", "0" * 64))
    env.run("install", "-r", "pylock.toml", status=5)
    write(env, pylock_toml=text.replace("HASH", hashlib.sha3_256(wheel.read_bytes()).hexdigest()))
    env.run("install", "-r", "pylock.toml")
    assert versions(env) == {"plain": "1.0"} and not list(env.site.glob("*/direct_url.json"))
