"""A repository as an argument: the extensions below it, and the layouts that papers' code has."""

import re
import shlex
from pathlib import Path
from typing import Any, Dict, List

from support import native, wheels
from support.environment import TORCH, Environment, Result
from support.repositories import commit

pytestmark = native.needs("git", "uv")

SETUP = """from setuptools import Extension, find_packages, setup
import torch
setup(  # It's the name that counts, wherever it stands.
    ext_modules=[Extension(name={module!r}, sources={sources!r})],
    packages=find_packages(), version="1.0",
    name={name},
)
"""
# A module that needs none of Python's headers, which take longer to compile than all the rest.
MODULE = """void *PyModuleDef_Init(void *);
static struct {{ long base[5]; const char *name; long rest[7]; }} module = {{{{1}}, "{0}"}};
void *PyInit_{0}(void) {{ return PyModuleDef_Init(&module); }}
"""
SUBMODULE = '[submodule "knn"]\n\tpath = third_party/knn\n\turl = ../knn\n'


def extension(folder: str, name: str, module: str = "", spelling: str = "") -> Dict[str, str]:
    """`spelling` is the Python expression for its name."""
    module = module or name
    setup = SETUP.format(module=module, sources=["k.c"], name=spelling or repr(name))
    return {f"{folder}/setup.py": setup, f"{folder}/k.c": MODULE.format(module.rpartition(".")[2])}


def sources(result: Result, top: Path) -> Dict[str, str]:
    urls = {each["name"]: each["url"] for each in result.json["packages"]}
    return {name: url.partition(f"{top}/")[2] for name, url in urls.items()}


def refusal(env: Environment, *arguments: Any, status: int = 2) -> Dict[str, Any]:
    error: Dict[str, Any] = env.run(*arguments, "--json", status=status).json["error"]
    return error


def command_in(hint: str) -> List[str]:
    return shlex.split(hint.partition(": wheelfit ")[2])


def files_in(folder: Path) -> Dict[Path, bytes]:
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def test_the_extensions_below_a_folder_go_in_together_or_not_at_all(builder: Environment) -> None:
    files = {
        # Neither says its name until it is run, and their folders have the same one.
        **extension("models/ops", "deform", spelling='"de" + "form"'),
        **extension("lib/ops", "knn", "knn._C", spelling='"k" + "nn"'),
        "models/ops/modules/__init__.py": "from ..functions import x",
        "models/ops/attention/__init__.py": "from ..functions import x",
        "pyproject.toml": "[tool.ruff]\nline-length = 100\n",
    }
    repo = wheels.write_tree(builder.folder / "my repo", {**files, "lib/ops/k.c": "broken"})
    before = builder.snapshot()
    builder.run("install", ".", cwd=repo, status=6)
    assert builder.snapshot() == before

    before = files_in(wheels.write_tree(repo, files))
    result = builder.run("install", ".", "--json", cwd=repo)
    assert "contains 2 extensions:\n  lib/ops\n  models/ops\n" in result.stderr
    outcomes = {each["name"]: each["import"] for each in result.json["packages"]}
    assert outcomes == {"deform": "passed", "knn": "passed"}
    assert builder.evaluate("deform, knn._C", "deform.__name__") == "deform"
    assert files_in(repo) == before


def test_environments_examples_and_copies_are_left_out(builder: Environment) -> None:
    files = {
        **extension("a/ops", "deform"),
        **extension("b/ops", "deform"),
        **extension("bindings/torch", "grid", spelling="NAME"),
        **extension("bindings/torch/vendored", "inner"),
        **extension("examples/toy", "toy"),
        **extension("env/src/other", "other"),
        **extension(".hidden", "hidden"),
        **extension("third_party/pytorch", "torch"),
        "env/pyvenv.cfg": "",
        "tools/setup.py": "import torch, setuptools\nsetuptools.setup(name='tools')",
        "nms/setup.py": "import setuptools\nsetuptools.setup(ext_modules=[])",
        ".gitmodules": SUBMODULE,
        ".git/HEAD": "",
    }
    repo = wheels.write_tree(builder.folder / "repo", files)
    (repo / "third_party/knn").mkdir(parents=True)
    (repo / "loop").symlink_to(repo)
    (builder.folder / "r.txt").write_text("./repo\n")
    for request in (["./repo"], ["-r", "r.txt"], ["-e", "repo"]):
        result = builder.run("plan", *request, "--json")
        assert sources(result, repo) == {"deform": "a/ops", "bindings-torch": "bindings/torch"}
        assert ("editable" in result.package) == ("-e" in request)
    for words in ["b/ops, which is a copy of a/ops", "examples: examples/toy", "torch: nms\n"]:
        assert words in result.stderr
    assert "git -C ./repo submodule update --init --recursive" in result.stderr
    named = builder.run("plan", f"deform @ {repo.as_uri()}", "--json")
    assert sources(named, repo) == {"deform": "a/ops"}

    (repo / "b/ops/k.c").write_text("another")
    error = refusal(builder, "plan", "./repo")
    assert "a/ops and b/ops differ, and both build deform" in error["message"]
    assert len(builder.run(*command_in(error["hints"][0]), "--json").json["packages"]) == 2


def test_a_folder_with_nothing_to_build_says_what_would_help(builder: Environment) -> None:
    files = {".gitmodules": SUBMODULE, ".git/HEAD": "", "requirements.txt": ""}
    repo = wheels.write_tree(builder.folder / "repo", {**files, **extension("demo/toy", "toy")})
    (repo / "third_party/knn").mkdir(parents=True)
    error = refusal(builder, "plan", "./repo")
    assert "no torch extension below it" in error["message"]
    submodules, examples, requirements = error["hints"]
    assert "third_party/knn" in submodules and requirements.endswith("-r ./repo/requirements.txt")
    assert builder.run(*command_in(examples), "--json").package["name"] == "toy"
    (hint,) = refusal(builder, "install", "./repo/third_party/knn")["hints"]
    assert hint.endswith("git -C ./repo submodule update --init --recursive")


def test_a_git_url_and_an_archive_stand_for_their_extensions(builder: Environment) -> None:
    files = {**extension("ops", "deform"), **extension("third party/knn", "knn")}
    pinned = commit(builder.folder / "forge/paper", files, "v1")
    builder.run("lock", f"git+file://{builder.folder}/forge/paper@v1", "-o", "lock.json")
    locked = (builder.folder / "lock.json").read_text()
    assert re.findall(f'@{pinned}#subdirectory=([^"]+)', locked) == ["ops", "third%20party/knn"]

    archive = wheels.make_sdist(builder.folder / "team/paper/archive", files)
    archive = archive.rename(archive.with_name("main.tar.gz"))
    planned = builder.run("plan", archive, "--json").json["packages"]
    assert [each["name"] for each in planned] == ["deform", "knn"]


def test_a_package_names_the_extensions_that_its_build_left_out(builder: Environment) -> None:
    files = {
        **extension(".", "paper", "paper.fast"),
        **extension("paper/fast_src", "fast"),
        **extension("csrc/norm", "norm"),
        "paper/__init__.py": "",
    }
    wheels.write_tree(builder.folder / "repo", files)
    (hint,) = builder.run("install", "./repo", "--json").package["hints"]
    assert hint.startswith("its build leaves out the extension in csrc/norm;")
    builder.run(*command_in(hint))
    assert builder.evaluate("norm", "norm.__name__") == "norm"
    assert not builder.run("install", "./repo", "--json").package["hints"]


def test_sources_above_a_folder_named_torch_outside_git(builder: Environment) -> None:
    setup = SETUP.format(module="grid", sources=["../../../src/k.c"], name='"gr" + "id"')
    files = {"py/bindings/torch/setup.py": setup, "src/k.c": MODULE.format("grid")}
    repo = wheels.write_tree(builder.folder / "repo", files)
    before = files_in(repo)
    result = builder.run("install", "./repo/py/bindings/torch", "--json")
    assert (result.package["name"], result.package["import"]) == ("grid", "passed")
    assert files_in(repo) == before
    (repo / "src/k.c").write_text("broken")
    builder.run("install", "./repo/py/bindings/torch", status=6)


def test_an_editable_whose_module_has_no_package(builder: Environment) -> None:
    module = "near.ops._C"
    folder = wheels.write_tree(
        builder.folder / "ext", {**extension(".", "near", module), "near/.keep": ""}
    )
    builder.run("install", "-e", "ext")
    (built,) = folder.rglob("*.so")
    assert builder.evaluate(module, f"{module}.__file__") == str(built)
    built.unlink()
    assert built.name in builder.run("check", status=3).stdout


def test_a_bare_name_is_a_package_even_beside_its_folder(builder: Environment) -> None:
    wheels.write_tree(builder.folder, {**extension("knn", "knn"), "plots/__init__.py": ""})
    wheels.make_wheel(builder.files, "plots", tag=wheels.PURE)
    assert "folder" not in builder.run("plan", "plots", "-f", "files").stderr
    result = builder.run("install", "knn", "-f", "files", "--json", status=3)
    assert "write ./knn" in result.stderr and "write ./knn" in result.json["error"]["hints"][-1]


def test_an_old_libstdcxx_in_conda_is_named_before_the_compile(builder: Environment) -> None:
    conda = wheels.write_tree(builder.folder / "conda", {"conda-meta/history": "", "lib/x": ""})
    script = builder.folder / "versions"
    script.write_text("GLIBCXX_3.4 {}; GLIBCXX_3.4.19 { *; };")
    old = ["-shared", "-Wl,-soname,libstdc++.so.6", f"-Wl,--version-script={script}"]
    made = native.compiled("libstdc++.so.6", "int old;", *old, compiler="gcc", suffix=".c")
    (conda / "lib/libstdc++.so.6").symlink_to("libstdc++.so.6.0.19")
    (conda / "lib/libstdc++.so.6.0.19").write_bytes(made.read_bytes())
    flags = ["-shared", "-Wl,--no-as-needed", made, f"-Wl,-rpath,{conda}/lib"]
    loader = native.compiled("deps.so", "", *flags, compiler="gcc", suffix=".c")
    (builder.site / "torch/lib/libtorch_global_deps.so").write_bytes(loader.read_bytes())
    # This library is too bare for Python itself to load.
    (builder.site / "torch/__init__.py").write_text(TORCH.replace("ctypes.CDLL", "print"))

    files = extension("ext", "waiter")
    # This is std::random_device::_M_init(std::string const &), from GLIBCXX_3.4.21.
    symbol = "_ZNSt13random_device7_M_initERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
    files["ext/k.c"] += f"void {symbol}(void); void use(void) {{ {symbol}(); }}"
    files["ext/setup.py"] = files["ext/setup.py"].replace("'])", "'], libraries=['stdc++'])")
    wheels.write_tree(builder.folder, files)
    result = builder.run("install", "./ext", "--json", status=3)
    command = f" install -p {conda} -c conda-forge 'libstdcxx-ng>="
    assert command in result.stderr.partition("Compiling")[0]
    error = result.json["error"]
    assert error["problem"] == "libstdc++" and command in error["hints"][0]
