"""What a build is given, and what is made of its failure, with no recipe to go by."""

import json
import shutil

import pytest
from support import native, projects, wheels
from support.environment import codes

pytestmark = native.needs("ninja")

NEEDS_20 = "#if __cplusplus < 202002L\n#error C++20 or later is required\n#endif\n"
# Its kernel is compiled only if the condition holds.
OPTIONAL_KERNEL = "extension.sources = [s for s in extension.sources if s != 'a.cu' or (%s)]"
UNITS = {"a.cu": "", "host.cpp": "int host;"}


def plain(builder, sources, files, before="", options=""):
    """A project whose extension setuptools itself compiles."""
    setup = f"from setuptools import *\n{before}\nsetup(name='demo', version='1', ext_modules=[Extension('demo', {sources}, {options})])"
    return wheels.write_tree(builder.folder / "demo", {"setup.py": setup, **files})


def test_a_lower_standard_is_raised_to_torchs_and_said_once(builder):
    include = wheels.write_tree(builder.site / "torch/include", {"ATen/ATen.h": NEEDS_20})
    units = dict.fromkeys(["a.cpp", "b.cpp"], "#include <ATen/ATen.h>\n")
    options = f"include_dirs=['{include}'], extra_compile_args=['-std=c++17']"
    folder = plain(builder, list(units), units, options=options)
    assert builder.run("build", folder, "-o", "out").stderr.count("C++20") == 1


def test_the_oldest_gcc_is_read_from_torchs_metadata(builder):
    with open(next(builder.site.glob("torch-*/METADATA")), "a") as metadata:
        metadata.write("\n- A compiler such as clang or gcc (gcc 99.3.0 or newer is required)\n")
    path = builder.folder / "path"
    path.mkdir()
    for program in ("g++", "tar", "gzip"):
        (path / program).symlink_to(shutil.which(program))
    builder.variables["PATH"] = str(path)
    projects.sdist(builder.files, UNITS)
    package = builder.install("demo", status=3).package
    assert "torch needs gcc 99.3.0 or later" in package["problems"][0]["message"]
    assert package["hints"][-1] == "install g++-99"


def test_setup_py_and_its_children_see_the_target_and_libraries_do_not(builder):
    (builder.site / "library.py").write_text("import torch\nsees = torch.cuda.is_available()\n")
    ask = "import library, torch; p = torch.cuda.get_device_properties('cuda:1'); assert (torch.cuda.is_available(), torch.cuda.device_count(), p.major, p.minor, library.sees) == (True, 2, 12, 0, False)"
    hook = f"import sys; {ask}; subprocess.run([sys.executable, '-c', {ask!r}], check=True)"
    projects.sdist(builder.files, UNITS, hook=hook)
    assert builder.install("demo", "--gpu", "8.6;12.0").package["installed"]
    builder.run("throttle", "--gpu", "8.6;12.0", "--", builder.python, "-c", ask)


def test_a_gpu_that_is_the_target_answers_for_itself_and_other_sitecustomizes_run(builder):
    own = wheels.write_tree(builder.folder / "own", {"sitecustomize.py": "print('own')"})
    builder.variables.update(PYTHONPATH=str(own), STANDIN_DRIVER="works")
    ask = "import torch; print(vars(torch.cuda.get_device_properties(0)))"
    printed = builder.run("throttle", "--", builder.python, "-c", ask).stdout
    assert printed == "own\n{'major': 9, 'minor': 0}\n"


@pytest.mark.parametrize("name", ["FORCE_CUDA", "DEMO_WITH_CUDA"])
def test_a_build_that_leaves_out_its_kernels_gets_its_switch(builder, name):
    projects.sdist(builder.files, UNITS, hook=OPTIONAL_KERNEL % f"os.getenv('{name}') == '1'")
    result = builder.install("demo")
    assert f"{name}=1" in result.stderr
    assert (result.package["compile"]["compiled"], result.package["compile"]["cached"]) == (1, 1)
    assert len(builder.compiler_commands()) == 1


def test_a_cpu_build_is_refused_before_its_first_unit_unless_allowed(builder):
    folder = plain(builder, ["a.cpp"], {"a.cpp": "#error compiled\n", "csrc/kernel.cu": ""})
    package = builder.run("build", folder, "-o", "out", "--json", status=3).package
    assert codes(package["problems"]) == {"gpu"}
    assert "csrc/kernel.cu" in package["problems"][0]["message"]
    assert "--allow gpu" in package["hints"][-1]
    (folder / "a.cpp").write_text("int a;")
    builder.run("build", folder, "-o", "out", "--allow", "gpu")


def test_cu_files_of_tests_and_bundled_code_are_not_the_packages_own(builder):
    files = {"a.cpp": "", "third_party/eigen/a.cu": "", "tests/a.cu": ""}
    built = builder.run("build", plain(builder, ["a.cpp"], files), "-o", "out")
    assert "trying again" not in built.stderr


def test_a_wheel_that_was_allowed_to_lack_its_kernels_is_not_served_later(builder):
    projects.sdist(builder.files, UNITS, hook=OPTIONAL_KERNEL % "False")
    assert builder.install("demo", "--allow", "gpu").package["installed"]
    assert codes(builder.install("demo", "--reinstall", status=3).package["problems"]) == {"gpu"}


def test_a_compile_error_that_the_build_swallows_is_still_a_failure(builder):
    files = projects.project({"a.cu": "fail\n", "host.cpp": ""})
    files["setup.py"] = files["setup.py"].replace(
        "build_temp, check=True)", "build_temp); objects = objects[1:1] or ['-xc', os.devnull]"
    )
    wheels.make_sdist(builder.files, files)
    assert '"oops" is undefined' in builder.install("demo", status=6).stderr
    assert builder.install("demo", "--allow", "gpu").package["installed"]


def test_a_wheel_that_misfits_is_not_cached(builder):
    projects.sdist(builder.files, UNITS)
    builder.install("demo", recipes=[{"name": "demo", "modules": ["demo._gone"]}], status=3)
    assert not list(builder.cache.glob("v1/built/*/*.whl"))


def test_a_setup_py_that_would_download_a_wheel_is_made_to_compile(builder):
    projects.sdist(builder.files, UNITS, hook='assert os.getenv("DEMO_FORCE_BUILD") == "TRUE"')
    assert builder.install("demo").package["installed"]


def test_a_setup_py_that_cannot_download_is_a_network_error(builder, server):
    hook = f'import urllib.request; urllib.request.urlopen("{server.url}/gone")'
    projects.sdist(builder.files, UNITS, hook=hook)
    message = builder.install("demo", status=4).json["error"]["message"]
    assert "downloads something of its own" in message and "wheelfit build" in message


@pytest.mark.parametrize(
    ("module", "package", "requires"), [("yaml", "pyyaml", []), ("gadget", "gadget", ["gadget"])]
)
def test_an_undeclared_import_is_supplied_outside_the_environment(
    builder, module, package, requires
):
    builder.add_installer()
    files = {f"{module}/__init__.py": ""}
    links = wheels.make_wheel(builder.folder / "links", package, "1", files, tag=wheels.PURE).parent
    projects.sdist(builder.files, UNITS, requires=requires, hook=f"import {module}")
    result = builder.install("demo", "--find-links", links, "--no-deps")
    assert f"imports {module} without declaring it, so trying again with {package}" in result.stderr
    assert result.package["installed"] and not (builder.site / module).exists()


def test_an_unknown_import_is_named_and_not_fetched(builder):
    links = wheels.make_wheel(builder.folder / "links", "gadget", tag=wheels.PURE).parent
    projects.sdist(builder.files, UNITS, hook="import gadget")
    errors = builder.install("demo", "--find-links", links, status=6).stderr
    assert "install the package that has gadget" in errors


def test_a_pinned_tool_that_cannot_be_had_gives_way_to_the_installed_one(builder):
    builder.lend("pip")
    pyproject = f"[build-system]\nrequires = {json.dumps(['setuptools==1.0', 'wheel'])}\n"
    projects.sdist(builder.files, {**UNITS, "pyproject.toml": pyproject}, setuptools=True)
    result = builder.install("demo", "--offline")
    assert (
        result.stderr.count(
            "setuptools==1.0 could not be fetched, so the build tries the installed"
        )
        == 1
    )
    assert result.package["installed"]


def test_a_missing_source_is_seen_before_the_first_unit(builder):
    folder = plain(builder, ["a.cpp", "csrc/b.cpp"], {"a.cpp": "#error compiled\n"})
    package = builder.run("install", folder, "--json", status=3).package
    assert package["problems"] == [{"code": "no-source", "message": "its source lacks csrc/b.cpp"}]


def test_an_empty_submodule_is_named(builder):
    files = {
        "a.cpp": "#include <cute/tensor.hpp>\n",
        ".gitmodules": '[submodule "cutlass"]\r\n\tpath = csrc/cutlass\r\n',
        ".git/HEAD": "",
    }
    errors = builder.run("install", plain(builder, ["a.cpp"], files), status=3).stderr
    assert "submodule csrc/cutlass is empty" in errors and "git submodule update" in errors


def test_a_setup_py_that_runs_nvcc_itself_is_not_stopped(builder):
    before = "import os; os.system('nvcc -c k.cu -o k.o && ar rc libk.a k.o')"
    options = "libraries=['k'], library_dirs=['.']"
    folder = plain(builder, ["a.cpp"], {"a.cpp": "", "k.cu": ""}, before, options)
    assert "trying again" not in builder.run("build", folder, "-o", "out").stderr


def test_a_probe_of_nvcc_is_not_the_packages_gpu_code(builder):
    probe = "os.system('touch probe.cu && nvcc -c probe.cu'); "
    projects.sdist(builder.files, UNITS, hook=probe + OPTIONAL_KERNEL % "False")
    assert codes(builder.install("demo", status=3).package["problems"]) == {"gpu"}


def test_torch_is_left_alone_when_the_target_is_the_visible_gpu(builder):
    builder.add_driver()
    del builder.variables["WHEELFIT_GPU"], builder.variables["CUDA_VISIBLE_DEVICES"]
    result = builder.run("throttle", "--", "sh", "-c", "echo ${PYTHONPATH:-unset}")
    assert "from the visible GPUs" in result.stderr and result.stdout == "unset\n"
