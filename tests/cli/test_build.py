import json
import os
import shutil
import subprocess
import zipfile

import pytest
from support import native, projects, wheels
from support.environment import WHEELFIT, Environment, codes

pytestmark = native.needs("ninja")

UNITS = {"a.cu": "", "b.cu": "", "host.cpp": "int host;"}
ANY = {"name": "demo", "stack": "any"}


def sources_compiled(env):
    return [os.path.basename(line.split(".cu ")[0]) for line in env.compiler_commands()]


def test_says_why_compiles_installs_and_keeps_the_wheel(builder):
    wheels.make_wheel(builder.files, version="1.0+cu12torch2.7")
    projects.sdist(builder.files, UNITS, setuptools=True)
    before = builder.snapshot()
    result = builder.install("demo")
    assert "no wheel fits" in result.stderr
    assert "needs torch==2.7.*" in result.stderr
    assert (result.package["action"], result.package["compile"]["compiled"]) == ("build", 3)
    assert all("demo" in str(path) for path in builder.snapshot().keys() - before.keys())
    for command in builder.compiler_commands():
        assert [word for word in command.split() if "sm_" in word] == [
            "-gencode=arch=compute_90,code=sm_90"
        ]
        assert "--threads" not in command
        assert command.count("-ccbin") == 1

    assert builder.install("demo").package["action"] == "keep"
    assert builder.install("demo", "--build", "always").package["action"] == "keep"
    assert "compiled earlier" in builder.install("demo", "--reinstall").stderr
    assert len(builder.compiler_commands()) == 2


def test_a_built_wheel_is_not_reused_after_a_change(builder):
    def compiled_and_cached():
        summary = builder.install("demo", "--reinstall").package["compile"]
        return summary["compiled"], summary["cached"]

    projects.sdist(builder.files, {"a.cu": ""})
    builder.install("demo")
    builder.variables["WHEELFIT_GPU"] = "sm_80"
    assert compiled_and_cached() == (1, 0)
    builder.add_torch("2.8.1")
    # The unit includes nothing of torch's.
    assert compiled_and_cached() == (0, 1)
    builder.variables["NVCC_APPEND_FLAGS"] = "-g"
    assert compiled_and_cached() == (1, 0)
    wheels.write_tree(builder.folder / "cuda-12.8", {"bin/ptxas": "another"})
    assert compiled_and_cached() == (1, 0)


def test_build_writes_an_index_that_installs_elsewhere_with_no_compile(builder, tmp_path_factory):
    sdist, output = projects.sdist(builder.files, UNITS), builder.folder / "out"
    wheels.make_wheel(output, "other")
    wheels.make_index(output)
    printed = builder.run("build", sdist, "-o", output).stdout
    assert printed == f"{output}/demo-1.0-{wheels.TAG}.whl\n"
    assert not (builder.site / "demo").exists()

    second = Environment(tmp_path_factory.mktemp("second"))
    second.add_torch()
    packages = second.run(
        "install", "demo", "other", "--json", "--index", output / "index.json"
    ).json["packages"]
    assert [package["action"] for package in packages] == ["wheel", "wheel"]
    second.add_torch("2.9.0")
    assert "needs torch==2.8.*" in second.run("install", printed.strip(), status=3).stderr
    second.pip("install", "--no-index", "--force-reinstall", printed.strip())


def test_a_folder_is_built_from_a_copy_and_only_what_changed_is_compiled_again(builder):
    folder = wheels.write_tree(
        builder.folder / "my-checkout", projects.project(UNITS, setuptools=True)
    )
    names = sorted(os.listdir(folder))
    assert builder.run("install", folder, "--json").package["name"] == "demo"
    assert sorted(os.listdir(folder)) == names
    (folder / "b.cu").write_text("at 0 1\n")
    summary = builder.run("install", folder, "--json").package["compile"]
    assert (summary["compiled"], summary["cached"]) == (1, 2)


@native.needs("git")
def test_builds_the_commit_that_a_recipe_pins(builder):
    def commit(version):
        wheels.write_tree(repository / "inner", projects.project({"a.cu": ""}, version=version))
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", version]):
            subprocess.run(git + arguments, check=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    repository = builder.folder / "repository"
    pinned, newest = commit("1.0"), commit("2.0")
    recipe = {**ANY, "sources": {"1.0": f"git+file://{repository}@{pinned}#subdirectory=inner"}}
    assert builder.install("demo", recipes=[recipe]).package["version"] == "1.0"
    builder.run("install", f"demo @ git+file://{repository}#subdirectory=inner")
    origin = json.loads((builder.site / "demo-2.0.dist-info/direct_url.json").read_text())
    assert origin["vcs_info"] == {"vcs": "git", "commit_id": newest}


def test_the_recipe_sets_and_clears_variables_and_spells_the_target(builder):
    hook = 'assert [os.environ.get(name) for name in ("FORCE", "SKIP", "ARCHS")] == ["TRUE", None, "80;90"]'
    projects.sdist(builder.files, UNITS, hook=hook)
    builder.variables.update(SKIP="TRUE", WHEELFIT_GPU="8.6;8.9;9.0")
    build = {
        "env": {"FORCE": "TRUE", "SKIP": None},
        "arch_variable": "ARCHS",
        "arch_values": {"sm_80": "80", "sm_90": "90", "sm_100": "100"},
    }
    assert builder.install("demo", recipes=[{**ANY, "build": build}]).package["installed"]


def test_a_trimmed_feature_reaches_host_units_too_and_is_recorded(builder):
    units = {"a.cu": "", "host.cpp": "#ifndef NO_DROPOUT\n#error untrimmed\n#endif\n"}
    projects.sdist(builder.files, units)
    recipes = [{**ANY, "build": {"features": {"dropout": {"defines": ["NO_DROPOUT"]}}}}]
    assert "untrimmed" in builder.install("demo", recipes=recipes, status=6).stderr
    assert builder.install("demo", "--without", "dropout", recipes=recipes).package["without"] == [
        "dropout"
    ]
    assert "-DNO_DROPOUT" in builder.compiler_commands()[-1]
    with zipfile.ZipFile(next(builder.cache.glob("v1/built/*/*.whl"))) as wheel:
        assert json.loads(wheel.read("demo-1.0.dist-info/wheelfit-build.json"))["without"] == [
            "dropout"
        ]
    assert "compiled without dropout" in builder.run("check").stdout


def test_long_units_go_first_by_the_recipes_hint_then_by_what_was_measured(builder):
    units = {"a.cu": "", "b.cu": projects.curve((0.5, 8)), "c.cu": ""}
    projects.sdist(builder.files, units)
    recipes = [{**ANY, "build": {"unit_seconds": {"c.*": 100}}}]
    builder.install("demo", "--jobs", "1", recipes=recipes)
    assert sources_compiled(builder) == ["c", "a", "b"]
    projects.sdist(builder.files, units, version="2.0")
    shutil.rmtree(builder.cache / "v1/objects")
    builder.install("demo==2.0", "--jobs", "1")
    assert sources_compiled(builder)[3] == "b"


def test_an_nvcc_that_the_package_brings_is_shimmed_too(builder):
    builder.variables["OWN_NVCC"] = str(native.standin_toolkit(builder.folder / "own") / "bin/nvcc")
    projects.sdist(builder.files, {"a.cu": ""})
    assert builder.install("demo").package["compile"]["compiled"] == 1
    assert "sm_80" not in builder.compiler_commands()[0]


def test_a_real_error_is_shown_at_once_in_a_few_lines_and_not_retried(builder):
    projects.sdist(builder.files, {"a.cu": projects.curve((600, 1)), "b.cu": "fail\n"})
    message = builder.install("demo", "--jobs", "2", status=6).json["error"]["message"]
    assert 'b.cu(3000): error: identifier "oops" is undefined' in message
    assert len(message.splitlines()) <= 20
    with open(message.rpartition("The full log is ")[2].splitlines()[0]) as log:
        assert log.read().count("warning #177-D") == 4998
    assert sources_compiled(builder).count("b") == 1


def test_an_error_in_setup_py_is_shown(builder):
    projects.sdist(builder.files, UNITS, hook='raise RuntimeError("no luck")', setuptools=True)
    assert "RuntimeError: no luck" in builder.install("demo", status=6).stderr


def test_a_wheel_built_without_its_gpu_code_does_not_pass_the_gate(builder):
    projects.sdist(builder.files, UNITS)
    package = builder.install(
        "demo", recipes=[{"name": "demo", "modules": ["demo._C"]}], status=3
    ).package
    assert "no GPU code at all" in package["problems"][0]["message"]
    assert not (builder.site / "demo").exists()


def test_dependencies_that_conflict_stop_it_before_the_compile(builder):
    builder.add_installer()
    projects.sdist(builder.files, UNITS, requires=["unobtainable"])
    assert codes(builder.install("demo", status=3).package["problems"]) == {"dependency"}
    assert not builder.compiler_commands()


def test_missing_build_tools_are_supplied_outside_the_environment(builder):
    builder.lend("pip")
    links = wheels.make_wheel(builder.folder / "links", "gadget", tag=wheels.PURE).parent
    pyproject = '[build-system]\nrequires = ["setuptools", "wheel", "gadget", "torch==1.0"]\n'
    projects.sdist(
        builder.files,
        {"a.cu": "", "pyproject.toml": pyproject},
        hook="import gadget",
        setuptools=True,
    )
    assert "gadget" in builder.install("demo", "--find-links", links).stderr
    assert not list(builder.site.glob("gadget*"))


def test_plain_setuptools_compiles_through_the_shim(builder):
    setup = "from setuptools import *\nsetup(name='demo', version='1', ext_modules=[Extension('demo', ['a.cpp'])])"
    folder = wheels.write_tree(builder.folder / "plain", {"setup.py": setup, "a.cpp": "int a;"})
    assert builder.run("build", folder, "-o", "out", "--json").package["compile"]["compiled"] == 1


@pytest.mark.parametrize("damage", ["truncated", "escaping", "empty"])
def test_a_bad_sdist(builder, damage):
    files = {"escaping": {"setup.py": "", "../../escape": ""}, "empty": {}}.get(
        damage, projects.project(UNITS)
    )
    sdist = wheels.make_sdist(builder.files, files)
    if damage == "truncated":
        sdist.write_bytes(sdist.read_bytes()[:200])
    builder.install("demo", status=5)
    assert not list(builder.folder.rglob("escape"))


def test_too_little_disk_exits_7_before_compiling(builder):
    projects.sdist(builder.files, UNITS)
    recipes = [{**ANY, "build": {"disk": "9000T"}}]
    assert "--build-dir" in builder.install("demo", recipes=recipes, status=7).stderr


def test_warns_of_a_build_folder_on_tmpfs(builder):
    projects.sdist(builder.files, {"a.cu": "fail\n"})
    folder = f"/dev/shm/wheelfit-test-{os.getpid()}"
    index = wheels.make_index(builder.files)
    with builder.start("install", "demo", "--index", index, "--build-dir", folder) as process:
        errors = process.communicate()[1]
    shutil.rmtree(folder)
    assert "is on tmpfs" in errors


def test_warns_of_a_build_folder_on_a_windows_drive(builder):
    sdist = projects.sdist(builder.files, {"a.cu": ""})
    command = [WHEELFIT, "install", sdist, "--build-dir", "/mnt/c"]
    mounts = "mount -t tmpfs none /mnt"
    done = builder.with_mounts(mounts, "env", *builder.fault("windows"), *command)
    assert done.returncode == 0 and "Windows drive" in done.stderr


def test_a_subfolder_can_reach_the_rest_of_its_repository(builder):
    repository = wheels.write_tree(builder.folder / "repository", {".git/HEAD": "", "csrc/a.h": ""})
    files = projects.project({"a.cu": ""}, hook='open("../csrc/a.h")')
    builder.run("install", wheels.write_tree(repository / "hopper", files))
    assert (repository / "csrc/a.h").exists() and not (repository / "hopper/build").exists()


def test_offline_clones_nothing(builder, server):
    request = f"demo @ git+{server.url}/demo.git@{'0' * 40}"
    assert "--offline" in builder.run("install", request, "--offline", status=4).stderr
    assert not server.requests
