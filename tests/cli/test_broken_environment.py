"""Requirements that are not met, and files that are not as they were installed."""

import shutil
from pathlib import Path
from typing import Any

from support import native, wheels
from support.environment import WHEELFIT, Environment, codes


def extension(env: Environment, name: str, version: str = "1.0", *requires: str) -> Path:
    files = {f"{name}/_C.so": native.extension(native.USES_TORCH)}
    return wheels.make_wheel(env.files, name, version, files, ["torch==2.8.0", *requires])


def plain(env: Environment, name: str, version: str = "1.0", *requires: str) -> Path:
    files = {f"{name}/core.py": "CORE = 1\n", f"{name}/tests/test_core.py": "assert True\n"}
    # What an index of wheelfit's own lists, it would not leave to pip.
    env.variables["WHEELFIT_FIND_LINKS"] = str(links := env.folder / "links")
    return wheels.make_wheel(links, name, version, files, requires, wheels.PURE)


def unpack(env: Environment, *paths: Path) -> None:
    """Leaves what another installer would, and takes none of its time."""
    for path in paths:
        wheels.write_tree(env.site, wheels.unpack(path))


def check(env: Environment, *flags: object, status: int = 0) -> dict[str, Any]:
    index = wheels.make_index(env.files)
    found = env.run("check", "--json", "--index", index, *flags, status=status).json
    return {package["name"]: package for package in found["packages"]}


def said(packages: dict[str, Any], kind: str) -> dict[str, list[str]]:
    messages = {name: [each["message"] for each in one[kind]] for name, one in packages.items()}
    return {name: texts for name, texts in messages.items() if texts}


def test_a_requirement_that_an_install_breaks_is_told_found_and_mended(env: Environment) -> None:
    extension(env, "core", "1.0")
    extension(env, "core", "2.0")
    extension(env, "top", "1.0", "core==1.0")
    assert "requires" not in env.install("top").stderr
    broken = "requires core==1.0, but core 2.0 is installed"
    assert f"warning: top 1.0 {broken}" in env.install("core==2.0").stderr
    assert "requires" not in env.install("core==2.0", "--reinstall").stderr
    assert said(check(env, status=3), "problems") == {"top": [broken]}
    assert said(check(env, "core", status=3), "problems") == {"top": [broken]}
    assert check(env, "--allow", "dependency")["top"]["fits"]

    unpack(env, plain(env, "app", "1.0", "core>=2"))
    assert not check(env, "--fix", status=3)["top"]["fixed"]
    shutil.rmtree(env.site / "app-1.0.dist-info")
    assert check(env, "--fix")["top"]["fixed"]
    assert check(env)["core"]["version"] == "1.0"


def test_only_requirements_that_concern_an_extension_fail_the_check(env: Environment) -> None:
    with open(env.site / "torch-2.8.0.dist-info/METADATA", "a") as torch:
        torch.write("Requires-Dist: triton\n")
    lib = ["deep>=2", "fast; extra == 'fast'", "slow; extra == 'slow'", "win; os_name == 'nt'"]
    unpack(
        env,
        extension(env, "demo", "1.0", "lib[fast]"),
        plain(env, "lib", "1.0", *lib),
        plain(env, "deep"),
        plain(env, "app", "1.0", "demo<1", "not a requirement!", "other"),
        plain(env, "unrelated", "1.0", "absent"),
    )
    found = check(env, status=3)
    assert said(found, "problems") == {
        "lib": [
            "requires deep>=2, but deep 1.0 is installed",
            "requires fast, which is not installed",
        ],
        "app": ["requires demo<1, but demo 1.0 is installed"],
    }
    assert said(found, "warnings") == {
        "torch": ["requires triton, which is not installed"],
        "app": ["requires other, which is not installed"],
    }
    assert [name for name, each in found.items() if each.get("extension", True)] == ["demo"]

    shutil.rmtree(env.site / "app-1.0.dist-info")
    plain(env, "deep", "2.0")
    plain(env, "fast")
    env.add_installer()
    fixed = check(env, "--fix")
    assert fixed["lib"]["fix"]["dependencies"] == ["deep 2.0", "fast 1.0"]
    assert not said(check(env), "problems")


def test_a_torn_or_emptied_package_is_found_and_put_back_as_it_was(env: Environment) -> None:
    unpack(env, plain(env, "lib", "1.0", "deep"), plain(env, "deep"))
    extension(env, "demo", "1.0", "lib")
    env.install("demo")
    for name in ("lib", "deep"):
        plain(env, name, "2.0")
        shutil.rmtree(env.site / name / "tests")
    assert list(check(env)) == ["demo"]

    def cut_power(*patterns: str) -> None:
        for path in [path for each in patterns for path in env.site.glob(each) if path.is_file()]:
            path.write_bytes(b"")

    def assert_whole() -> None:
        assert list(check(env, "--deep")) == ["demo"]
        assert not list(env.site.glob("*-2.0.dist-info"))

    (env.site / "deep/core.py").unlink()
    cut_power("demo/__init__.py")
    assert said(check(env, status=3), "problems") == {
        "demo": ["demo/__init__.py has been emptied"],
        "deep": ["deep/core.py is missing"],
    }
    actions = {each["name"]: each["action"] for each in env.install("demo").json["packages"]}
    assert actions == {"demo": "wheel", "deep": "wheel"}
    assert_whole()

    extension(env, "demo", "2.0")
    cut_power("lib*/*", "demo*/*")
    found = check(env, status=3)
    assert [codes(found[name]["problems"]) for name in ("demo", "lib")] == [{"damaged"}] * 2
    check(env, "--fix")
    assert_whole()

    (env.site / "lib-1.0.dist-info/METADATA").unlink()
    assert "lib" in check(env, status=3)
    env.install("demo")
    assert_whole()

    cut_power("torch/__init__.py")
    assert not check(env, "--fix", status=3)["torch"]["fixed"]


def test_an_overwritten_package_is_not_kept_and_the_way_back_works(env: Environment) -> None:
    def shipping(name: str, folder: Path) -> Path:
        files = {"pops.py": f"KIND = {name!r}", "tests/__init__.py": f"# {name}"}
        return wheels.make_wheel(folder, name, files=files)

    cls = shipping("cls", env.folder / "my wheels")
    shipping("seg", env.files)
    env.run("install", cls)
    way_back = env.install("seg").stderr.partition("to restore that: wheelfit ")[2].split("\n")[0]
    found = check(env, status=3)
    assert said(found, "problems") == {"cls": ["seg 1.0 has overwritten pops.py and 1 more file"]}
    env.call("sh", "-c", f'"$0" {way_back}', WHEELFIT)
    assert env.evaluate("pops", "pops.KIND") == "cls"

    # Neither of these may flip the file from one run to the next.
    assert not check(env, "--fix", status=3)["seg"]["fixed"]
    both = env.install(cls, "seg").json["packages"]
    assert [each["action"] for each in both] == ["keep", "keep"]
    assert codes(both[1]["warnings"]) == {"overwritten"}

    assert "seg overwrites pops.py" in env.install("seg").stderr
    assert check(env, "--fix", "cls")["cls"]["fixed"]
    assert env.evaluate("pops", "pops.KIND") == "cls"


def test_an_egg_is_read_even_if_zipped_and_is_never_swapped_for_a_namesake(
    bare: Environment,
) -> None:
    bare.add_torch("2.7.1")
    files = {
        "demo_cuda.so": native.extension(native.USES_TORCH_2_8),
        "EGG-INFO/requires.txt": "pure\nabsent\n\n[docs]\nsphinx\n\n[:os_name == 'nt']\nwin\n",
    }
    wheels.pack(bare.site / "demo-1.0-py3-linux.egg", files)
    wheels.pack(bare.site / "pure-1.0-py3.egg", {"pure.py": ""})
    (bare.site / "easy-install.pth").write_text("./demo-1.0-py3-linux.egg\n./pure-1.0-py3.egg\n")
    wheels.make_wheel(bare.files)
    demo = check(bare, status=3)["demo"]
    assert [each["code"] for each in demo["problems"]] == ["symbol", "dependency"]
    assert demo["problems"][1]["message"] == "requires absent, which is not installed"
    assert "is an egg" in demo["warnings"][0]["message"]
    assert "source folder" in demo["hints"][0]
    assert not check(bare, "--fix", status=3)["demo"]["fixed"]
    assert not (bare.site / "demo").exists()
