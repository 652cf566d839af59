"""An old source's own pins: they are named, and the printed command goes on without them."""

import shlex
from typing import Any, Dict, List, Sequence

import pytest
from support import native, wheels
from support.environment import Environment, Result

pytestmark = native.needs("uv")

BACKEND = """import base64, hashlib, os, torch, zipfile
def prepare_metadata_for_build_wheel(folder, *_):
    os.mkdir(f"{folder}/old-1.0.dist-info")
    open(f"{folder}/old-1.0.dist-info/METADATA", "w").write(open("metadata").read())
    return "old-1.0.dist-info"
def build_wheel(folder, *_):
    files = {
        "old/__init__.py": b"",
        "old-1.0.dist-info/METADATA": open("metadata", "rb").read(),
        "old-1.0.dist-info/WHEEL": b"Wheel-Version: 1.0\\nTag: py3-none-any\\n",
    }
    digest = lambda data: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode()[:-1]
    rows = "".join(f"{path},sha256={digest(data)},{len(data)}\\n" for path, data in files.items())
    with zipfile.ZipFile(f"{folder}/old-1.0-py3-none-any.whl", "w") as archive:
        for path, data in {**files, "old-1.0.dist-info/RECORD": rows}.items():
            archive.writestr(path, data)
    return "old-1.0-py3-none-any.whl"
"""


def source(requires: Sequence[str], tools: Sequence[str] = ()) -> Dict[str, str]:
    system = f'requires = {["torch==1.4.0", *tools]}\nbuild-backend = "backend"\n'
    return {
        "pyproject.toml": f'[build-system]\n{system}backend-path = ["."]\n',
        "backend.py": BACKEND,
        "metadata": wheels.metadata("old", "1.0", requires),
    }


def offer_arrays(env: Environment) -> None:
    """As with numpy, the old release has only an sdist, which no longer builds."""
    system = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    files = {"pyproject.toml": system, "backend.py": "raise SystemExit('too old to build')"}
    wheels.make_sdist(env.files, files, "arrays", "1.19")
    wheels.make_wheel(env.files, "arrays", "2.0")


def refusal(env: Environment, *arguments: Any, status: int = 3) -> Dict[str, Any]:
    error: Dict[str, Any] = env.run(*arguments, "--json", status=status).json["error"]
    return error


def paste(env: Environment, error: Dict[str, Any]) -> Result:
    program, *words = shlex.split(error["hints"][0].partition(": ")[2])
    assert program == "wheelfit"
    result: Result = env.run(*words)
    return result


def required(env: Environment) -> List[str]:
    lines = (env.site / "old-1.0.dist-info/METADATA").read_text().splitlines()
    return [each.partition(": ")[2] for each in lines if each.startswith("Requires-Dist")]


def test_every_pin_in_the_way_is_named_at_once_and_no_other(builder: Environment) -> None:
    offer_arrays(builder)
    wheels.make_wheel(builder.files, "plots", "1.0", tag=wheels.PURE)
    wheels.make_wheel(builder.files, "plots", "2.0", tag=wheels.PURE)
    requires = ["torch (>=1.4,<2.8)", "arrays==1.19; os_name == 'posix'", "plots<2"]
    wheels.write_tree(builder.folder / "it's old", source(requires))
    error = refusal(builder, "install", "./it's old", "-f", "files", "--installer", "uv")
    assert "old 1.0 pins torch>=1.4,<2.8, and this environment has 2.8.0" in error["message"]
    assert "old 1.0 pins arrays==1.19, which has no wheel for Python 3." in error["message"]
    assert "plots" not in error["message"] and error["problem"] == "torch"

    assert "ignoring its pins on torch>=1.4,<2.8 and arrays==1.19" in paste(builder, error).stderr
    assert required(builder) == ["torch>=1.4", "arrays>=1.19; os_name == 'posix'", "plots<2"]
    assert builder.evaluate("arrays, plots", "arrays.VERSION, plots.VERSION") == "2.0 1.0"
    builder.run("check")

    # The package's record has what was ignored, so a repair needs no flag.
    (builder.site / "old/__init__.py").unlink()
    builder.run("check", "--fix", "-f", "files", "--installer", "uv")
    assert (builder.site / "old/__init__.py").exists() and required(builder)[0] == "torch>=1.4"


@pytest.mark.parametrize("tool, is_for_build", [("pip", False), ("uv", True)])
def test_a_pin_on_a_release_that_no_longer_builds(
    builder: Environment, tool: str, is_for_build: bool
) -> None:
    if tool == "pip":
        builder.lend("pip")
    offer_arrays(builder)
    requires, tools = ([], ["arrays<1.20"]) if is_for_build else (["arrays<1.20"], [])
    wheels.make_sdist(builder.files, source(requires, tools), "old", "1.0", requires)
    error = refusal(builder, "install", "old", "-f", "files", "--installer", tool, status=1)
    assert error["message"].startswith("old 1.0 pins arrays<1.20, which has no wheel for Python")
    assert "too old to build" not in error["message"]
    paste(builder, error)
    assert required(builder) == ([] if is_for_build else ["arrays"])


def test_a_pin_that_passes_the_dry_run_still_fails_before_the_compile(builder: Environment) -> None:
    offer_arrays(builder)
    files = {**source([]), "metadata": wheels.metadata("arrays", "1.19")}
    backend = files["backend.py"].replace("old-1.0", "arrays-1.19").replace(", torch", "")
    files["backend.py"] = backend + "def build_wheel(*_):\n    raise SystemExit('too old')\n"
    files["pyproject.toml"] = files["pyproject.toml"].replace("'torch==1.4.0'", "")
    wheels.make_sdist(builder.files, files, "arrays", "1.19")
    wheels.write_tree(builder.folder / "src", source(["arrays<1.20"]))
    result = builder.run("install", "./src", "-f", "files", "--installer", "uv", status=1)
    assert "builds it first" in result.stderr and "Compiling" not in result.stderr
    assert "--ignore-pin arrays" in result.stderr


def test_a_pin_that_conflicts_with_another_line(builder: Environment) -> None:
    for version in ("1.0", "2.0"):
        wheels.make_wheel(builder.files, "plots", version, tag=wheels.PURE)
    wheels.make_wheel(builder.files, "charts", requires=["plots>=2"], tag=wheels.PURE)
    wheels.make_sdist(builder.files, source(["plots~=1.0"]), "old", "1.0", ["plots~=1.0"])
    (builder.folder / "r.txt").write_text("charts\nold\n")
    error = refusal(builder, "install", "-r", "r.txt", "-f", "files", "--installer", "uv")
    assert "old 1.0 pins plots~=1.0, which conflicts with the other packages" in error["message"]
    paste(builder, error)
    assert builder.evaluate("old, charts, plots", "plots.VERSION") == "2.0"


def test_a_plan_names_the_pins_on_torch_and_on_its_extensions(builder: Environment) -> None:
    for version, torch in [("0.5", "1.4.0"), ("0.23", "2.8.0")]:
        files = {"vision/_C.so": native.extension()}
        wheels.make_wheel(builder.files, "vision", version, files, requires=[f"torch=={torch}"])
    table = '[project]\nname = "app"\nversion = "1"\ndependencies = ["torch<2", "vision==0.5"]\n'
    wheels.write_tree(builder.folder / "app", {"pyproject.toml": table})
    arguments = ["plan", "./app", "-f", "files", "--installer", "uv"]
    package = builder.run(*arguments, "--json", status=3).package
    assert "app 1 pins vision==0.5, which has no wheel for this torch" in package["hints"][1]
    assert "wheel vision 0.23" in paste(builder, package).stdout


def test_a_need_for_a_newer_torch_is_no_pin(builder: Environment) -> None:
    wheels.write_tree(builder.folder / "new", source(["torch>=2.9,<3"]))
    for flags in ([], ["--ignore-pin", ":all:"]):
        error = refusal(builder, "install", "./new", *flags)
        assert "needs torch>=2.9" in error["message"] and "--ignore-pin" not in str(error)
