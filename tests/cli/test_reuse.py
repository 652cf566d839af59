"""A build is reused only if all that it read is the same."""

import os
import shutil
import tempfile

import pytest
from support import native, repositories, wheels
from support.environment import WHEELFIT, Environment
from support.quick_project import source


def install(env, *arguments, **variables):
    """What the installed wheel says of its build, and how it came to be there."""
    usual, env.variables = env.variables, {**env.variables, **variables}
    result = env.run("install", "--json", "-f", env.files, *(arguments or ["demo"]))
    env.variables = usual
    how = "built" if "Compiling" in result.stderr else "cached"
    told = (env.site / "demo/origin").read_text()
    return told, "kept" if result.package["action"] == "keep" else how


def test_a_build_for_this_very_processor_is_not_reused_on_another(builder):
    unit = 'output("touch a.cpp; $CXX -march=native -c a.cpp")'
    wheels.make_sdist(builder.files, source("native", unit))
    assert install(builder) == ("native", "built")
    assert install(builder, "demo", "--reinstall") == ("native", "cached")
    (builder.folder / "cpuinfo").write_text("flags : sse2\n")
    mount = f"mount --bind {builder.folder}/cpuinfo /proc/cpuinfo"
    done = builder.with_mounts(mount, WHEELFIT, "install", "demo", "-f", builder.files)
    assert done.returncode == 0 and "Compiling" in done.stderr


def stored_bytes(*folders):
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return b"".join(path.read_bytes() for path in paths)


@pytest.fixture
def other(tmp_path_factory, builder):
    """Another machine, which cannot compile."""
    machine = Environment(tmp_path_factory.mktemp("other"))
    machine.hasten()
    machine.add_torch()
    machine.files = builder.files
    machine.variables.update(WHEELFIT_GPU="sm_90", WHEELFIT_BUILD="never")
    return machine


EVERY_WAY = """
    import sys
    told += [os.getenv("BY_NAME"), dict(os.environ).get("IN_COPY")]
    told += [value for name, value in os.environ.items() if name.startswith("GROUP_")]
    told += [output("echo $in_shell"), output("make -s"), output("cmake -P run.cmake 2>&1")]
    told += [output(f"{sys.executable} child.py", env={**os.environ, "OWN": "1"})]
    os.getenv("PWD"), os.getenv("SLURM_JOB_ID")
"""
SCRIPTS = {
    "Makefile": "all:\n\t@echo $(IN_MAKE); sh tool.sh",
    "tool.sh": 'echo "${IN_SCRIPT:-}"',
    "run.cmake": 'message("$ENV{IN_CMAKE}")',
    "child.py": "import os; print(os.environ.get('IN_' + 'CHILD', ''))",
    "ci/unused.sh": "echo $UNUSED",
}
READ = ["BY_NAME", "IN_COPY", "GROUP_A", "in_shell", "IN_MAKE", "IN_SCRIPT", "IN_CMAKE", "IN_CHILD"]


@native.needs("make", "cmake")
def test_a_variable_counts_however_it_is_read_and_no_other_does(builder, other):
    wheels.make_sdist(builder.files, {**source("", EVERY_WAY), **SCRIPTS})
    shared = ["demo", "--shared-cache", builder.folder / "team"]
    everything = dict.fromkeys(READ, "on")
    told, _ = install(builder, *shared, "--share", **everything)
    assert told.split() == ["on"] * len(READ)

    def action(**variables):
        builder.variables, usual = {**builder.variables, **variables}, builder.variables
        result = builder.run("plan", "demo", "--json", "-f", builder.files)
        builder.variables = usual
        return result.package["action"]

    for name in [*READ, "GROUP_B", "CXXFLAGS", "CMAKE_BUILD_TYPE"]:
        assert action(**{**everything, name: "off"}) == "build", name
    noise = dict.fromkeys(["PWD", "SHLVL", "TERM", "SLURM_JOB_ID", "UNUSED", "ANY_OTHER"], "7")
    noise["LIBRARY_PATH"] = "/usr/local/cuda/lib64/stubs"
    assert action(**everything, **noise) == "keep"
    assert install(other, *shared, **everything, **noise) == (told, "cached")
    other.run("install", *shared, "-f", builder.files, status=3)


def test_each_value_and_each_torch_keeps_its_wheel_and_a_secret_is_not_stored(builder):
    script = 'told += [os.getenv("MODE"), str(len(os.getenv("DEMO_TOKEN", "")))]'
    folder = wheels.write_tree(builder.folder / "demo", source("", script))
    wheels.make_sdist(builder.files, source("", script))
    team = builder.folder / "team"
    builder.variables.update(WHEELFIT_SHARED_CACHE=str(team), WHEELFIT_SHARE="1")
    assert install(builder, MODE="a", DEMO_TOKEN="hunter2") == ("a 7", "built")
    assert b"hunter2" not in stored_bytes(builder.site, builder.cache, team)
    del builder.variables["WHEELFIT_SHARED_CACHE"], builder.variables["WHEELFIT_SHARE"]
    assert install(builder, MODE="a", DEMO_TOKEN="other") == ("a 5", "built")
    assert install(builder, MODE="a", DEMO_TOKEN="hunter2") == ("a 7", "cached")

    assert install(builder, folder, MODE="b") == ("b 0", "built")
    builder.variables["MODE"] = "stray"
    for torch, compiles in (("2.9.0", True), ("2.8.0", False)):
        builder.add_torch(torch)
        assert ("Compiling" in builder.run("check", "--fix").stderr) == compiles
        assert (builder.site / "demo/origin").read_text() == "b 0"


def test_installed_packages_and_outside_files_count(builder):
    script = f"""
        try:
            import arrays
            told.append(arrays.VERSION)
        except ImportError:
            pass
        open("unit.cpp", "w").write("#include <layout.h>\\n#include <outside.h>")
        output("$CXX -fPIC -c unit.cpp -I{builder.site}/headers -I{builder.folder}")
        flags += ["unit.o", "-L{builder.folder}", "-lown"]
    """
    wheels.make_sdist(builder.files, source("with", script))
    files = {builder.site / "headers/layout.h": "", "outside.h": "", "libown.a": "!<arch>\n"}
    wheels.write_tree(builder.folder, files)
    assert install(builder) == ("with", "built")
    arrays = {"arrays/__init__.py": "from .about import *", "arrays/about.py": "VERSION = '1'"}
    info = {"METADATA": "", "RECORD": "arrays/about.py,,"}
    wheels.write_tree(builder.site, arrays)
    one = wheels.write_tree(builder.site / "array_tools-1.dist-info", info)
    assert install(builder) == ("with 1", "built")

    def action():
        return builder.run("plan", "demo", "--json", "-f", builder.files).package["action"]

    wheels.write_tree(builder.site, {"unrelated-1.dist-info/METADATA": ""})
    for name, text in files.items():
        assert action() == "keep"
        wheels.write_tree(builder.folder, {name: "changed"})
        assert action() == "build", name
        wheels.write_tree(builder.folder, {name: text})
    one.rename(builder.site / "array_tools-2.dist-info")
    assert action() == "build"


def test_every_file_of_a_folder_counts_but_its_leftovers(builder):
    script = 'told += [open("demo/linked/part").read()]'
    parts = ["demo/build/__init__.py", ".version", "../elsewhere/part"]
    folder = builder.folder / "demo"
    wheels.write_tree(folder, {**source("", script), **dict.fromkeys(parts, "old")})
    (folder / "demo/linked").symlink_to("../../elsewhere")
    (folder / "demo/circle").symlink_to("..")
    assert install(builder, folder) == ("old", "built")
    wheels.write_tree(folder, {"build/unit.cpp": "", "demo/__pycache__/a.pyc": ""})
    assert install(builder, folder) == ("old", "kept")
    for part in parts:
        before = (folder / part).stat()
        (folder / part).write_text("new")
        os.utime(folder / part, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert install(builder, folder)[1] == "built", part
    assert install(builder, folder) == ("new", "kept")


def test_a_damaged_wheel_is_built_again(builder):
    wheels.make_sdist(builder.files, source("whole"))
    install(builder)
    for pattern, length in (("*.whl", 300), ("*", 0)):
        for path in builder.cache.glob(f"v1/built/*/{pattern}"):
            os.truncate(path, length)
        shutil.rmtree(builder.cache / "v1/wheels")
        assert install(builder, "demo", "--reinstall") == ("whole", "built")
    assert install(builder, "demo", "--reinstall") == ("whole", "cached")


@native.needs("git")
def test_a_cache_of_empty_files_is_filled_again(builder):
    files = source("", "import tool; told.append(tool.VERSION)")
    files["pyproject.toml"] = files["pyproject.toml"].replace('"torch"', '"torch", "tool"')
    wheels.make_wheel(builder.files, "tool", tag=wheels.PURE)
    builder.add_installer()
    folder = builder.folder / "repository"
    url = f"demo @ git+{folder.as_uri()}@{repositories.commit(folder, files)}"
    install(builder, url)
    for path in builder.cache.rglob("*"):
        if path.is_file() and not path.is_symlink() and builder.cache in path.resolve().parents:
            path.unlink()
            path.touch()
    assert install(builder, url, "--reinstall") == ("1.0", "built")


def test_a_build_replaces_only_the_wheel_for_its_own_gpu(builder):
    wheels.make_sdist(builder.files, source("", 'told.append(os.environ["MODE"])'))
    for gpu, mode in (("sm_80", "first"), ("sm_90", "second"), ("sm_90", "third")):
        builder.variables["MODE"] = mode
        builder.run("build", "demo", "-f", builder.files, "--gpu", gpu, "-o", "out")
    made = [wheels.unpack(path)["demo/origin"] for path in builder.folder.glob("out/*.whl")]
    assert sorted(made) == [b"first", b"third"]


def test_an_installed_library_does_not_need_the_cache(builder):
    script = """
        lib = os.environ["CUDA_HOME"] + "/extras"
        flags += [f"-L{lib}", f"-Wl,--no-as-needed,-rpath,{lib}:{os.getcwd()}:$ORIGIN", "-lone"]
        flags += [f"{lib}/libtwo.so"]
    """
    library = native.compiled("plain.so", "", "-shared").read_bytes()
    extras = {"extras/libone.so": library, "extras/libtwo.so": library}
    wheels.write_tree(builder.folder / "cuda-12.8", extras)
    wheels.make_sdist(builder.files, source("", script))
    install(builder)
    shutil.rmtree(builder.cache)
    assert builder.really_loads(builder.site / "demo/_C.so")
    assert (
        str(builder.cache) not in builder.call("readelf", "-d", builder.site / "demo/_C.so").stdout
    )
    builder.run("check", "--deep")

    link = "g++ -c -xc++ /dev/null -o a.o && $CXX -shared a.o -Wl,-rpath,$CUDA_HOME/extras -o a.so"
    builder.run("throttle", "--", "sh", "-c", link)
    assert f"[{builder.folder}/cuda-12.8/extras]" in builder.call("readelf", "-d", "a.so").stdout


def test_a_file_in_shared_memory_counts_like_any_other(builder):
    with tempfile.NamedTemporaryFile("w", dir="/dev/shm") as file:
        wheels.make_sdist(builder.files, source("with", f"told += [open({file.name!r}).read()]"))
        for word, whole in (("one", "with one"), (" two", "with one two")):
            print(word, end="", file=file, flush=True)
            assert install(builder) == (whole, "built")
