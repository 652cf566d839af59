"""Old sources with real compilers, and torch's headers in miniature. tests/real has the real ones."""

import json
import zipfile

import pytest
from support import native, projects, wheels
from support.environment import ROOT

pytestmark = native.needs("ninja")

RULES = json.loads((ROOT / "index/repairs.json").read_text())
TORCH = """#pragma once
#define TORCH_CHECK(condition, ...) if (!(condition)) throw 1
namespace c10 { enum class ScalarType { Float = 6 }; }
namespace at { struct DeprecatedTypeProperties { c10::ScalarType scalarType() const { return c10::ScalarType::Float; } }; }
namespace detail { inline c10::ScalarType scalar_type(c10::ScalarType type) { return type; } }
#define AT_DISPATCH_ALL(type, name) int(::detail::scalar_type(type))
"""
OLD = """#include "torch.h"
#include <c10/util/Array.h>
struct { at::DeprecatedTypeProperties type() { return {}; } } x;
extern "C" int answer() {
    AT_CHECK(FLT_MAX > 1, "no");
    return AT_DISPATCH_ALL(x.type(), "a") * THCCeilDiv(c10::array_of<int>(13)[0], 2);
}
"""
NEEDED = ["at-check", "c10-array", "dispatch-on-type", "include-cfloat", "thc-ceil-div"]
MODULE = "import ctypes, torch\nanswer = ctypes.CDLL(__path__[0] + '/_C.so').answer\n"
SETUP = """from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
import torch
%s
class Build(build_ext):
    def get_ext_filename(self, name): return name.replace(".", "/") + ".so"
setup(name="demo", version="1", packages=["demo"], cmdclass={"build_ext": Build},
      ext_modules=[Extension("demo._C", ["a.cpp"], %s)])
"""


def project(env, source=OLD, module="", before="", options="", setuptools=False, **more):
    files = {"setup.py": SETUP % (before, options), "a.cpp": source, "torch.h": TORCH}
    if not setuptools:
        files.update(projects.OWN_BACKEND)
        files["setup.py"] = files["setup.py"].replace(projects.SETUPTOOLS, projects.OWN_IMPORTS)
    return wheels.write_tree(
        env.folder / "old", {**files, "demo/__init__.py": MODULE + module, **more}
    )


def names(package):
    return [each["name"] for each in package.get("repairs", [])]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}


@pytest.fixture
def newest(builder):
    builder.add_torch("2.16.0")
    jit = {"jit/__init__.py": "from . import _script\n", "jit/_script.py": "script = repr\n"}
    wheels.write_tree(builder.site / "torch", jit)
    with open(builder.site / "torch/__init__.py", "a") as file:
        file.write("from . import jit\n")
    return builder


def test_an_old_source_is_repaired_from_outside_and_every_cache_knows_it(newest):
    coloured = "extra_compile_args=['-fdiagnostics-color=always']"
    folder = project(newest, module="scripted = torch.jit.script(1)\n", options=coloured)
    before = contents(folder)
    planned = newest.run("plan", folder, "--json").package["repairs"]
    assert {each["name"]: each["place"] for each in planned} == {
        "at-check": "a.cpp:5",
        "c10-array": "a.cpp:2",
        "dispatch-on-type": "a.cpp:6",
        "thc-ceil-div": "a.cpp:6",
        "torch-jit": "demo/__init__.py:3",
    }

    result = newest.run("install", folder, "--json")
    everything = [*NEEDED, "torch-jit"]
    assert sorted(names(result.package)) == everything
    assert result.stderr.count("Repairing ") == len(everything)
    assert newest.evaluate("demo", "demo.answer(), demo.scripted") == "42 1"
    assert newest.evaluate("demo, torch", "hasattr(torch.jit, 'script')") == "False"
    assert contents(folder) == before
    record = json.loads(next(newest.site.glob("demo-*/wheelfit-build.json")).read_text())
    assert record["repairs"] == everything
    newest.run("check")

    cached = newest.run("build", folder, "-o", "out")
    assert cached.stderr.count("That wheel has a repair") == len(everything)
    relinked = newest.run("install", folder, "--reinstall", "--json")
    assert relinked.package["compile"]["cached"] == 1 and len(names(relinked.package)) == 6
    refused = newest.run("install", folder, "--no-repair", status=6).stderr
    assert "a.cpp:5: AT_CHECK" in refused and "leave out --no-repair" in refused
    assert "demo/__init__.py:3: torch.jit.script" in refused


def test_a_source_that_needs_nothing_is_compiled_once_and_plainly(newest):
    source = """#include "torch.h"
    #if __has_include(<THC/THC.h>) || defined AT_CHECK
    #error it has been given stand-ins
    #endif
    #define UNUSED(x) AT_CHECK(x)
    extern "C" int answer() { return 1; }"""
    result = newest.run("install", project(newest, source), "--json")
    assert not names(result.package) and "Repairing" not in result.stderr


def test_a_scan_passes_over_comments_own_definitions_and_tests(newest):
    more = {
        "b.h": "// AT_WARN(x)\n/* <THC/THC.h>\n*/ #define THCCeilDiv(a, b) a\nint MY_AT_CHECK;",
        "demo/b.py": '"""np.float\ntorch.jit.script"""\nx = "#", np.float32, "np.str"  # np.int',
        "tests/c.cpp": "c10::string_view a;",
        "d.cu": 'char *a = "//", b = \'"\'; AT_DISPATCH_ALL(\r\n x.scalar_type(), "f", y.type(), 1);\r\nx.is_variable();',
    }
    printed = newest.run("plan", project(newest, "", **more)).stdout
    assert [line for line in printed.splitlines() if "repairing" in line] == [
        "  repairing Tensor::is_variable(), which torch 2.14 removed, at d.cu:3"
    ]
    newest.add_torch("2.13.0")
    assert "repairing" not in newest.run("plan", newest.folder / "old").stdout


@pytest.mark.parametrize(
    ("name", "gpu", "advice"),
    [
        ("at::Dimname", "sm_90", "install it in an environment with torch 2.12"),
        ("at::Dimname", "sm_70", "does not run with sm_70"),
        ("THCudaTensor", "sm_90", "does not run with Python 3."),
    ],
)
def test_a_refusal_has_every_cause_and_names_only_a_torch_that_runs(newest, name, gpu, advice):
    more = {"b.cpp": "namedinference::f();"}
    folder = project(newest, f'#include "torch.h"\n{name} a;', **more)
    errors = newest.run("install", folder, "--gpu", gpu, status=6).stderr
    assert "a.cpp:2: " in errors and "named tensors" in errors and advice in errors
    assert ("environment with torch" in errors) == ("2.12" in advice)


def test_an_editable_is_repaired_as_it_is_imported(newest):
    newest.lend("pip")
    source, module = 'extern "C" int answer() { return 1; }', "a = torch.jit.script(1)\n"
    folder = project(newest, source, module, setuptools=True)
    (newest.folder / "other.py").write_text("import torch\ntorch.jit.script\n")
    assert names(newest.run("install", "-e", folder, "--json").package) == ["torch-jit"]
    assert "torch.jit.script(1)" in (folder / "demo/__init__.py").read_text()
    (folder / "demo/later.py").write_text("from torch.jit import script\n")
    assert newest.evaluate("demo.later", "demo.a, demo.later.script(2)") == "1 2"
    assert "_script" in newest.evaluate("demo.later, inspect", "inspect.getsource(demo.later)")
    assert "no attribute" in newest.call(newest.python, "-c", "import other", check=False).stderr
    newest.run("uninstall", "demo")
    assert not list(newest.site.glob("_wheelfit*"))


def test_a_build_that_imports_its_own_old_module_starts_again(newest):
    more = {"demo_version.py": "from torch._six import PY3\nassert PY3\n"}
    folder = project(newest, "", before="import demo_version, torch._six", setuptools=True, **more)
    result = newest.run("build", folder, "-o", "out")
    assert result.stderr.count("Repairing torch._six") == 1
    with zipfile.ZipFile(next(newest.folder.glob("out/*.whl"))) as wheel:
        assert b"torch-six" in wheel.read("demo-1.dist-info/wheelfit-build.json")


def test_an_install_with_no_repairs_does_not_stand_for_one_with_them(newest):
    folder = project(
        newest, 'extern "C" int answer() { return 1; }', "f = lambda: torch.jit.script"
    )
    assert not names(newest.run("install", folder, "--no-repair", "--json").package)
    assert names(newest.run("install", folder, "--json").package) == ["torch-jit"]


def test_an_install_with_shortcuts_does_not_stand_for_one_without_them(newest):
    folder = project(newest, 'extern "C" int answer() { return 1; }')
    runs = [[], ["--no-shortcuts"], ["--no-shortcuts"]]
    actions = [newest.run("install", folder, "--json", *each).package["action"] for each in runs]
    assert actions == ["build", "build", "keep"]


def test_a_link_to_nvtx_is_given_its_stand_in(newest):
    folder = project(newest, "", options="libraries=['nvToolsExt']", setuptools=True)
    assert "libnvToolsExt" in newest.run("build", folder, "-o", "out").stderr


def test_a_flag_for_the_old_abi_gives_way_once_the_wheel_has_misfit(newest):
    library = native.c10()
    options = f"define_macros=[('_GLIBCXX_USE_CXX11_ABI', '0')], libraries=['c10'], library_dirs=['{library.parent}']"
    source = native.USES_STRING + 'extern "C" int answer() { return _GLIBCXX_USE_CXX11_ABI; }'
    result = newest.run("install", project(newest, source, options=options), "--json")
    assert names(result.package) == ["old-string-abi"]
    assert newest.evaluate("demo", "demo.answer()") == "1"


def test_a_lerp_of_its_own_is_the_only_one_under_throttle_too(builder):
    source = """#include <math.h>
    using namespace std;
    float lerp(float a, float b, float t) { return a + b + t; }
    int main() { return lerp(1., 2., 4.) != 7; }"""
    (builder.folder / "a.cpp").write_text(source)
    command = ["--", "sh", "-c", "g++ -std=c++20 a.cpp && ./a.out"]
    assert "Repairing a lerp" in builder.run("throttle", *command).stderr
    builder.run("throttle", "--no-repair", *command, status=1)


def test_a_configure_scripts_test_is_free_to_fail(builder):
    (builder.folder / "conftest.cpp").write_text("uint8_t a;")
    builder.run("throttle", "--", "g++", "-c", "conftest.cpp", status=1)


def test_every_rule_has_its_evidence_and_its_stand_in():
    files = {path.name.partition(".")[0] for path in (ROOT / "index/repairs").iterdir()}
    releases = json.loads((ROOT / "index/torch.json").read_text())["releases"]
    for rule in RULES["repairs"]:
        has_stand_in = rule["name"] in files or bool({"variables", "flags", "names"} & set(rule))
        assert rule["evidence"] and has_stand_in == ("mends" in rule), rule["name"]
        assert rule.get("last_torch", "2.12") in releases
    assert files <= {rule["name"] for rule in RULES["repairs"]}
