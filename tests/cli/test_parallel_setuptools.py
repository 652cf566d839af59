"""A setup.py without ninja, or with several extensions, with real setuptools and g++."""

import pytest
from support import native, wheels

# Each unit waits until as many have begun as the test expects at once.
MEETING_COMPILER = """#!/bin/sh
case "$*" in *unit_*.cpp*)
    touch {met}/$$
    for try in $(seq 400); do [ $(ls {met} | wc -l) -ge {count} ] && exec g++ "$@"; sleep 0.05; done
    echo 'unit_0.cpp:1:1: error: it ran alone' >&2; exit 1
esac
exec g++ "$@"
"""
SETUP = """import os, shutil
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
import torch

def extension(name, *units, **options):
    sources = ["unit_shared.cpp", *units]
    return Extension(f"demo.{{name}}", sources, define_macros=[("NAME", f'"{{name}} $x"')], **options)

class Build(build_ext):
{methods}

setup(name="demo", version="1.0", packages=["demo"], cmdclass={{"build_ext": Build}},
      ext_modules=[{extensions}])
"""
UNITS = {
    "demo/__init__.py": "",
    "unit_shared.cpp": 'extern "C" const char *name() { return NAME; }',
    "unit_a.cpp": 'extern "C" int a() { return 1; }',
    "unit_b.cpp": 'extern "C" int b() { return 2; }',
    "unit_bad.cpp": "int bad = undeclared;",
}
TWO = 'extension("one", "unit_a.cpp"), extension("two", "unit_b.cpp")'


def install(env, extensions=TWO, methods="    pass", at_once=1, **options):
    compiler, met = env.folder / "meeting-g++", env.folder / "met"
    met.mkdir()
    compiler.write_text(MEETING_COMPILER.format(met=met, count=at_once))
    compiler.chmod(0o755)
    env.variables["CXX"] = str(compiler)
    setup = SETUP.format(extensions=extensions, methods=methods)
    wheels.make_sdist(
        env.files, {**UNITS, "setup.py": setup, "PKG-INFO": wheels.whole_metadata("demo", "1.0")}
    )
    return env.install("demo", "--jobs", "4", **options)


def name_in(env, extension):
    (library,) = env.site.glob(f"demo/{extension}.*.so")
    function = f"ctypes.CFUNCTYPE(ctypes.c_char_p)(('name', ctypes.CDLL('{library}')))"
    return env.evaluate("ctypes", f"{function}().decode()")


def test_all_units_run_at_once_and_a_shared_source_is_compiled_for_each(builder):
    assert install(builder, at_once=4).package["compile"]["compiled"] == 4
    assert (name_in(builder, "one"), name_in(builder, "two")) == ("one $x", "two $x")


def test_a_project_that_handles_each_library_finds_it_made(builder):
    methods = """
    def build_extension(self, each):
        super().build_extension(each)
        path = self.get_ext_fullpath(each.name)
        shutil.copy(path, path.replace(each.name[5:] + ".", each.name[5:] + "_copy."))"""
    install(builder, methods=methods, at_once=2)
    assert name_in(builder, "two_copy") == "two $x"


def test_a_project_that_handles_each_object_finds_it_made(builder):
    methods = """
    def build_extensions(self):
        compile = self.compiler._compile
        self.compiler._compile = lambda output, *rest: (compile(output, *rest), os.stat(output))
        super().build_extensions()"""
    install(builder, methods=methods)
    assert name_in(builder, "two") == "two $x"


def test_an_extension_may_link_the_object_of_an_earlier_one(builder):
    methods = """
    def build_extensions(self):
        self.extensions[2].extra_objects = [f"{self.build_temp}/unit_b.o"]
        super().build_extensions()"""
    install(builder, f'{TWO}, extension("three")', methods)
    assert name_in(builder, "three") == "three $x"


def test_an_optional_extension_may_fail(builder):
    extensions = (
        'extension("one"), extension("bad", "unit_bad.cpp", optional=True), extension("two")'
    )
    install(builder, extensions)
    assert sorted(path.name[:3] for path in builder.site.glob("demo/*.so")) == ["one", "two"]


@pytest.mark.parametrize("order", ["{bad}, {good}", "{good}, {bad}"])
def test_the_error_is_the_failed_units(builder, order):
    extensions = order.format(bad='extension("bad", "unit_bad.cpp")', good=TWO)
    errors = install(builder, extensions, status=6).stderr
    assert "unit_bad.cpp:1:11: error: " in errors and "Traceback" not in errors


def test_an_optional_extension_does_not_hide_anothers_error(builder):
    install(builder, 'extension("bad", "unit_bad.cpp"), extension("two", optional=True)', status=6)


def test_a_project_that_catches_an_error_may_go_on(builder):
    methods = """
    def build_extension(self, each):
        try:
            super().build_extension(each)
        except Exception:
            pass"""
    install(builder, 'extension("bad", "unit_bad.cpp"), extension("two", optional=True)', methods)
    assert name_in(builder, "two") == "two $x"


def test_a_project_may_change_each_command(builder):
    methods = """
    def build_extensions(self):
        name = "call" if hasattr(self.compiler, "call") else "spawn"
        call = getattr(self.compiler, name)
        setattr(self.compiler, name, lambda argv: call([*argv, "-Dundeclared=1"]))
        super().build_extensions()"""
    install(builder, 'extension("one", "unit_bad.cpp")', methods)
    assert name_in(builder, "one") == "one $x"


def test_objects_are_where_setuptools_puts_them(builder):
    methods = """
    def build_extensions(self):
        self.extensions[1].sources = ["unit_b.cpp"]
        super().build_extensions()
        os.stat(f"{self.build_temp}/unit_b.o")"""
    install(builder, methods=methods, at_once=3)


def test_a_shared_source_above_the_project_is_compiled_for_each(builder):
    methods = """
    def build_extensions(self):
        shutil.copy("unit_shared.cpp", "..")
        for each in self.extensions:
            each.sources = ["../unit_shared.cpp"]
        super().build_extensions()"""
    install(builder, methods=methods)
    assert (name_in(builder, "one"), name_in(builder, "two")) == ("one $x", "two $x")


# Writes and runs a ninja file for each extension, in one folder, as torch does.
CPP_EXTENSION = """import os, shlex, subprocess
from setuptools.command.build_ext import build_ext

def _run_ninja_build(build_directory, verbose, error_prefix):
    subprocess.run(["ninja", "-v"], cwd=build_directory, check=True)

class BuildExtension(build_ext):
    def build_extensions(self):
        def compile(sources, output_dir, macros, **_):
            flag = shlex.quote("-D%s=%s" % macros[0]).replace("$", "$$")
            objects = [os.path.abspath(f"{output_dir}/{each}.o") for each in sources]
            lines = ["ninja_required_version = 1.3", f"post_cflags = {flag}", "rule compile"]
            lines += [f"  command = {os.environ['CXX']} -fPIC -c $in -o $out $post_cflags"]
            lines += [f"build {o}: compile {os.path.abspath(s)}" for o, s in zip(objects, sources)]
            os.makedirs(output_dir, exist_ok=True)
            with open(f"{output_dir}/build.ninja", "w") as file:
                print(*lines, sep="\\n", file=file)
            _run_ninja_build(os.path.abspath(output_dir), True, "")
            return objects

        self.compiler.compile = compile
        super().build_extensions()
"""


@native.needs("ninja")
def test_torchs_ninja_files_run_at_once(builder):
    wheels.write_tree(builder.site, {"torch/utils/cpp_extension.py": CPP_EXTENSION})
    methods = "    pass\nfrom torch.utils.cpp_extension import BuildExtension as Build"
    extensions = (
        f'{TWO}, Extension("demo.three", ["unit_bad.cpp"], define_macros=[("undeclared", 1)])'
    )
    assert install(builder, extensions, methods, at_once=4).package["compile"]["compiled"] == 5
    assert (name_in(builder, "one"), name_in(builder, "two")) == ("one $x", "two $x")
