"""The import that follows every install, and whose fault its failure is."""

from pathlib import Path
from typing import Any, List

import pytest
from support import native, wheels
from support.environment import Environment, codes

ELSEWHERE = "import os; os.environ['ONLY_SET_ELSEWHERE']"


def offer(env: Environment, code: str, version: str = "2.0", **options: Any) -> None:
    files = {"demo/__init__.py": code, **options.pop("files", {})}
    wheels.make_wheel(env.files, version=version, files=files, **options)


def module(name: str, body: str) -> bytes:
    source = f'#include <cstdlib>\nextern "C" void *PyInit_{name}() {{ {body} }}'
    return bytes(native.extension(source))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            "raise RuntimeError('compiled with different CUDA versions')",
            "raises RuntimeError: compiled with different CUDA versions",
        ),
        ("import torch._six", "No module named 'torch._six'"),
        ("raise OSError('no load') from OSError('why')", "no load, from OSError: why"),
        ("import os; os.abort()", "Python died: Aborted"),
        ("import os; os._exit(0)", "Python exited with status 0"),
    ],
)
def test_its_own_failure_leaves_the_old_version(env: Environment, code: str, message: str) -> None:
    env.run("install", wheels.make_wheel(env.folder))
    before = env.snapshot()
    offer(env, code)
    offer(env, "", "3.0")
    package = env.install("demo==2.0", status=3).package
    assert (package["import"], codes(package["problems"])) == ("failed", {"import"})
    assert package["problems"][0]["message"].endswith(message)
    assert env.snapshot() == before
    assert package["hints"][0].endswith("wheelfit install demo==3.0")
    assert env.install("demo==3.0").package["import"] == "passed"


def test_a_failure_can_be_allowed(env: Environment) -> None:
    offer(env, ELSEWHERE)
    package = env.install("demo", "--allow", "import").package
    assert (package["installed"], package["import"]) == (True, "failed")


@pytest.mark.parametrize(
    "message",
    ["0 active drivers ([]). There should only be one.", "Found no NVIDIA driver on your system"],
)
def test_wanting_a_gpu_is_its_fault_only_beside_one(env: Environment, message: str) -> None:
    offer(env, f"raise RuntimeError({message!r})")
    package = env.install("demo").package
    assert (package["import"], codes(package["warnings"])) == ("inconclusive", {"import"})
    env.add_driver()
    env.install("demo", "--reinstall", status=3)


def test_another_packages_failure_is_a_warning(env: Environment) -> None:
    wheels.write_tree(env.site, {"other.py": "1 / 0"})
    offer(env, "import other")
    assert env.install("demo").package["import"] == "inconclusive"


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("einops", "pip install einops"),
        ("cv2", "pip install opencv-python"),
        ("torch_scatter", "wheelfit install torch-scatter"),
    ],
)
def test_an_undeclared_import_names_its_install(env: Environment, name: str, command: str) -> None:
    offer(env, f"import {name}")
    assert f"without declaring it: {command}\n" in env.install("demo", status=3).stderr
    package = env.install("demo", "--no-deps").package
    assert package["import"] == "inconclusive" and package["hints"][0].endswith(command)


def test_a_module_that_comes_later_in_the_plan_is_no_failure(env: Environment) -> None:
    offer(env, "import other")
    wheels.make_wheel(env.files, "other")
    assert env.install("demo", "other").package["installed"]


def test_a_recipe_adds_what_the_metadata_leaves_out(env: Environment) -> None:
    offer(env, "import other")
    wheels.make_wheel(env.files, "other")
    recipe = {"name": "demo", "stack": "any", "depends": ["other"]}
    packages = env.install("demo", recipes=[recipe]).json["packages"]
    assert {each["name"]: each["import"] for each in packages} == dict.fromkeys(
        ["demo", "other"], "passed"
    )


def test_a_lock_that_predates_the_recipe_still_installs(env: Environment) -> None:
    offer(env, "")
    env.run("lock", "demo", "--index", wheels.make_index(env.files), "-o", "lock.json")
    recipes = [{"name": "demo", "stack": "any", "depends": ["torch-scatter"]}]
    assert env.install("--locked", "lock.json", recipes=recipes).package["installed"]


def test_a_recipe_names_what_must_exist(env: Environment) -> None:
    offer(env, "", files={"demo/ops.py": ""})
    recipe = {"name": "demo", "stack": "any", "imports": ["demo.ops:attention"]}
    result = env.install("demo", recipes=[recipe], status=3)
    assert "`from demo.ops import attention` raises AttributeError" in result.stderr


def test_only_the_named_package_and_real_modules_are_imported(env: Environment) -> None:
    strays = {f"{name}/__init__.py": "1 / 0" for name in ("tests", "hopper")}
    offer(env, "", files={**strays, "libplain.so": native.extension()})
    assert env.install("demo").package["import"] == "passed"
    offer(env, "", "3.0", files={"demo_cuda.so": module("demo_cuda", "abort();")})
    assert "`import demo_cuda`: Python died" in env.install("demo>=3", status=3).stderr


@pytest.mark.parametrize(
    ("others", "status", "outcome"), [(["tests"], 3, "failed"), (["hopper"], 0, "inconclusive")]
)
def test_a_package_of_another_name_counts_if_it_is_the_only_one(
    env: Environment, others: List[str], status: int, outcome: str
) -> None:
    files = {"kernels/__init__.py": "1 / 0", **{f"{each}/__init__.py": "" for each in others}}
    wheels.make_wheel(env.files, "demo.kit", files=files)
    assert env.install("demo-kit", status=status).package["import"] == outcome


def test_it_starts_no_compile(env: Environment) -> None:
    offer(env, "import subprocess; subprocess.run(['sh', '-c', 'ninja -v; touch compiled'])")
    package = env.install("demo").package
    assert "starts a compile" in package["warnings"][0]["message"]
    assert not (env.folder / "compiled").exists()


def test_dependencies_in_a_target_folder_are_seen(env: Environment) -> None:
    offer(env, "import other", requires=["other"])
    wheels.make_wheel(env.files, "other")
    assert env.install("demo", "--target", "there").package["import"] == "passed"


@pytest.mark.parametrize(
    ("label", "is_imported"), [("+cu128torch2.8", False), ("+cu126torch2.8", True), ("", True)]
)
def test_a_wheel_for_this_very_torch_is_not_imported(
    env: Environment, label: str, is_imported: bool
) -> None:
    offer(env, "", f"2.0{label}")
    assert ("import" in env.install("demo").package) == is_imported
    assert Path(env.variables["TORCH_WAS_IMPORTED"]).exists() == is_imported


def test_a_pass_holds_until_torch_changes_or_a_module_goes(env: Environment) -> None:
    wheels.write_tree(env.site, {"other.py": ""})
    offer(env, "import other")
    assert env.install("demo").package["import"] == "passed"
    assert "import" not in env.install("demo", "--reinstall").package
    assert env.install("demo", "--reinstall", "--test").package["import"] == "passed"
    env.add_torch("2.9.0")
    assert env.install("demo", "--reinstall").package["import"] == "passed"
    (env.site / "other.py").unlink()
    env.install("demo", "--reinstall", status=3)


def test_a_copy_from_pip_is_kept_only_if_it_imports(env: Environment) -> None:
    broken = wheels.make_wheel(env.folder, files={"demo/__init__.py": ELSEWHERE})
    env.pip("install", "--no-index", broken)
    assert "import" not in env.run("check", "demo", "--json").package
    assert env.run("check", "demo", "--test", "--json", status=3).package["import"] == "failed"
    offer(env, "")
    assert env.install("demo").package["version"] == "2.0"

    env.preinstall(*env.files.glob("*.whl"))
    package = env.install("demo").package
    assert (package["action"], package["import"]) == ("keep", "passed")
    assert "import" not in env.install("demo").package


def test_a_copy_that_a_new_torch_breaks_is_replaced(env: Environment) -> None:
    offer(env, "import torch; assert torch.version.__version__ == '2.8.0'")
    env.install("demo")
    env.add_torch("2.9.0")
    assert codes(env.install("demo", status=3).package["problems"]) >= {"import"}
    offer(env, "", "1.0")
    assert env.install("demo").package["version"] == "1.0"
