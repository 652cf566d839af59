"""A failure ends with one next step, and each hint is followed to see that it is true."""

import re
from pathlib import Path

import pytest
from support import native, projects, wheels

OTHER_PYTHON = f"cp399-cp399-linux_{wheels.ARCH}"


def refusal(env, *arguments):
    lines = env.run("install", "-f", env.files, "--build", "never", *arguments, status=3).stderr
    assert lines.count("hint: ") == 1 and lines.splitlines()[-1].startswith("hint: ")
    return lines


def test_another_version_and_another_torch_do_fit(env):
    wheels.make_wheel(env.files, version="1.0+cu12torch2.7")
    wheels.make_wheel(env.files, version="2.0+cu12torch2.8")
    said = refusal(env, "demo==1.0")
    env.run("install", "-f", env.files, re.search(r"would fit with (demo==\S+)", said)[1])
    env.add_torch(re.search(r"would fit with torch==([\d.]+)\*", said)[1] + "0")
    env.run("install", "-f", env.files, "demo==1.0")


def test_another_python_does_fit(env):
    wheels.make_wheel(env.files, version="1.0+cu12torch2.8", tag=OTHER_PYTHON)
    version = re.search(r"would fit with Python ([\d.]+)", refusal(env, "demo"))[1]
    host = env.profile(
        python={"version": f"{version}.0"}, torch={"version": "2.8.0", "cuda": "12.8"}
    )
    assert (
        env.run("plan", "demo", "-f", env.files, "--host", host, "--json").package["action"]
        == "wheel"
    )


def test_no_python_is_advised_for_wheels_that_need_another_cuda(env):
    env.add_torch(cuda="13.0")
    library = native.extension(native.USES_STRING, native.cudart(12))
    files = {f"demo/_{name}.so": library for name in "abc"}
    for tag in (wheels.TAG, OTHER_PYTHON):
        wheels.make_wheel(env.files, files=files, tag=tag)
    said = refusal(env, "demo")
    assert "fit with Python" not in said and said.count("no wheel fits") == 1


def test_a_newer_version_is_passed_over_for_its_true_reason(env):
    wheels.make_wheel(env.files, version="1.0+cu12torch2.8")
    wheels.make_wheel(env.files, version="2.0+cu13torch2.8")
    projects.sdist(env.files, {"a.cu": ""}, version="2.0")
    (hint,) = env.run("plan", "demo", "-f", env.files, "--json").package["hints"]
    assert hint.startswith("2.0 is newer, but its wheel does not fit: is for CUDA 13")


def test_a_placeholders_sdist_is_no_source(builder):
    projects.sdist(builder.files, {"a.cu": ""})
    recipes = [{"name": "demo", "placeholders": "==1.0"}]
    error = builder.install("demo", "--dry-run", recipes=recipes, status=3).json["error"]
    assert error["problem"] == "placeholder"


def test_a_failed_throttle_ends_with_the_unit_and_its_first_error(builder):
    projects.makefile(builder.folder, {"good.cu": "", "bad.cu": "fail\n"})
    ending = builder.run("throttle", "--", "make", status=2).stderr.rpartition("\nerror: ")[2]
    assert ending.startswith("bad.cu did not compile:\nbad.cu(3000): error")
    assert ending.splitlines()[-1].startswith("hint: ") and len(ending.splitlines()) < 8


@native.needs("ninja")
def test_an_error_in_a_folder_names_the_file_to_edit(builder):
    folder = wheels.write_tree(builder.folder / "mine", projects.project({"a.cpp": "int a = b;"}))
    said = builder.run("install", folder, status=6).stderr
    assert said.endswith("hint: fix that error and run the command again\n")
    Path(re.search(r"^(\S+):1:\d+: error", said, re.M)[1]).write_text("")
    builder.run("install", folder)


@pytest.mark.parametrize("tool", native.INSTALLERS)
def test_a_misspelt_line_is_not_blamed_on_torch(env, server, tool):
    env.lend("pip")
    wheels.make_wheel(env.files, "helper", tag=wheels.PURE)
    wheels.write_tree(env.folder, {"r.txt": "helper\n"})
    command = ["install", "-r", "r.txt", "--installer", tool]
    error = env.run(*command, "-i", f"{server.url}/none", "--json", status=3).json["error"]
    assert error["message"].startswith("helper was not found: ") and error["subject"] == "helper"
    assert "ERROR" not in error["message"] and "--extra-index-url" in error["hints"][0]
    env.run(*command, "-i", f"{server.url}/none", "--extra-index-url", server.publish())


def test_a_package_for_another_system_is_not_called_misspelt(env, server):
    env.lend("pip")
    wheels.make_wheel(env.files, "triton", tag="py3-none-macosx_11_0_arm64")
    error = env.run("install", "triton", "-i", server.publish(), "--json", status=3).json["error"]
    assert error["hints"] == ["it exists, but has no file for this system and Python"]


def test_a_new_index_agrees_with_a_changed_file(env):
    build = ["index", "build", "files", "-o", "index.json"]
    wheels.make_wheel(env.files, files={"demo/a.py": "a = 1"})
    env.run(*build)
    wheels.make_wheel(env.files, files={"demo/a.py": "a = 2"})
    assert "`wheelfit index build`" in env.run("index", "check", "index.json", status=5).stderr
    env.run(*build)
    env.run("index", "check", "index.json")


def test_checks_report_has_the_host_and_no_login(env, server):
    wheel = wheels.make_wheel(env.files, files={"demo/_C.so": native.extension()})
    env.run("install", f"{server.url.replace('//', '//me:secret@')}/{wheel.name}?token=secret")
    for flags in ([], ["--json"]):
        report = env.run("check", "-v", *flags)
        assert "2.8.0" in report.stdout and "secret" not in report.stdout + report.stderr


def plain_sdist(env, name, hook="build_wheel", code=""):
    """Its backend runs the code in that hook. If it gets so far, it hands over a ready wheel."""
    wheel = wheels.make_wheel(env.folder / "ready", name, tag=wheels.PURE)
    backend = f"""import os, shutil, sys
def prepare_metadata_for_build_wheel(folder, config_settings=None):
    os.mkdir(f"{{folder}}/{name}-1.0.dist-info")
    shutil.copy("PKG-INFO", f"{{folder}}/{name}-1.0.dist-info/METADATA")
    return "{name}-1.0.dist-info"
def {hook}(folder=None, *arguments, **options):
    exec({code!r})
    return os.path.basename(shutil.copy({str(wheel)!r}, folder))
"""
    system = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    wheels.make_sdist(env.files, {"pyproject.toml": system, "backend.py": backend}, name)


FAILING = r"""
print("chatter\n" * 1000 + "hint: its own\n\33[31mpg_config\33[0m was not found", flush=True)
sys.exit("See http://me:secret@localhost/\n\n  Add it to PATH.")
"""


@pytest.mark.parametrize("tool", native.INSTALLERS)
@pytest.mark.parametrize("hook", ["get_requires_for_build_wheel", "build_wheel"])
def test_a_dependency_whose_build_fails_is_quoted(env, tool, hook):
    env.lend("pip")
    plain_sdist(env, "helper", hook, FAILING)
    wheels.make_wheel(env.files, requires=["helper"])
    before = env.snapshot()
    said = env.run("install", "demo", "-f", env.files, "--installer", tool, status=1).stderr
    assert re.search(r"error: .*helper.* ends with:\n", said)
    assert "\n  pg_config was not found\n" in said and said.endswith("\n    Add it to PATH.\n")
    assert "secret" not in said and len(said.splitlines()) < 20
    assert env.snapshot() == before


@pytest.mark.parametrize("tool", native.INSTALLERS)
def test_a_dependency_whose_build_is_killed_shows_the_signal(env, tool):
    env.lend("pip")
    plain_sdist(env, "helper", code="os.kill(os.getpid(), 9)")
    said = env.run("install", "helper", "-f", env.files, "--installer", tool, status=1).stderr
    assert re.search(r"error: .*helper.*(exit code -9|signal: 9 \(SIGKILL\)\))\n$", said)


@pytest.mark.parametrize("tool", native.INSTALLERS)
def test_a_plain_package_is_let_out_of_only_binary(env, tool):
    env.lend("pip")
    plain_sdist(env, "helper")
    wheels.make_wheel(env.files, requires=["helper"])
    command = ["install", "-f", env.files, "--installer", tool, "--only-binary", ":all:"]
    assert "rules out building helper" in env.run(*command, "demo", status=3).stderr
    flags = re.search(r"pass (.*) to build it", env.run(*command, "helper", status=3).stderr)[1]
    env.run(*command, "helper", *flags.split())
    assert env.evaluate("helper", "helper.VERSION") == "1.0"


@native.needs("ninja")
@pytest.mark.parametrize("tool", native.INSTALLERS)
def test_only_binary_holds_for_a_builds_tools(builder, tool):
    builder.lend("pip")
    ran = builder.folder / "ran"
    plain_sdist(builder, "helper", code=f"open({str(ran)!r}, 'w').close()")
    files = projects.project({"a.cu": ""}, hook="import helper")
    files["pyproject.toml"] = files["pyproject.toml"].replace(
        "requires = [", 'requires = ["helper", '
    )
    wheels.make_sdist(builder.files, files)
    command = ["install", "demo", "-f", builder.files, "--installer", tool, "--only-binary=:all:"]
    assert "helper" in builder.run(*command, "--no-binary=demo", status=3).stderr
    assert not ran.exists()
    builder.run(*command, "--no-binary=demo,helper")
    assert ran.exists()


@native.needs("ninja")
@pytest.mark.parametrize("tool", native.INSTALLERS)
@pytest.mark.parametrize("is_flag", [True, False])
def test_one_package_is_let_out_of_only_binary(builder, tool, is_flag):
    builder.lend("pip")
    projects.sdist(builder.files, {"a.cu": ""}, requires=["helper"])
    wheels.make_wheel(builder.files, "helper", tag=wheels.PURE)
    command = ["install", "demo", "-f", builder.files, "--installer", tool]
    if is_flag:
        command += ["--only-binary", ":all:"]
    elif tool == "pip":
        builder.variables["PIP_ONLY_BINARY"] = ":all:"
    else:
        wheels.write_tree(builder.folder, {"uv.toml": "no-build = true\n"})
    flags = re.search(r"pass (.*) to compile it", builder.run(*command, status=3).stderr)[1]
    assert builder.run(*command, *flags.split(), "--json").package["action"] == "build"
