"""`wheelfit switch`: torch and its extensions change together, or nothing does."""

import random
import re
import shutil

import pytest
from support import native, power_cut, projects, wheels

pytestmark = native.needs("uv", "ninja")

RUNTIME = "nvidia-cuda-runtime-cu12==12.8.90"
# Each torch has a library of its own, and the two have a file of the same name.
PARTS = {"2.8.0": "nvidia-old", "2.9.0": "nvidia-new"}
# The compiled library then differs with the torch that it was built for.
MARK = "open('k.cpp', 'w').write(f'const char *made_for = \"{torch.version.__version__}\";')"


def extension(env, name, version, torch, requires=(), code=""):
    files = {f"{name}/_C.so": native.extension(), f"{name}/__init__.py": code}
    return wheels.make_wheel(env.files, name, version, files, [f"torch=={torch}", *requires])


@pytest.fixture
def shop(builder):
    """Torch 2.8 with an extension that has a release for 2.9 too."""
    for folder in [*builder.site.glob("torch*"), builder.site / "nvidia"]:
        shutil.rmtree(folder)
    wheels.make_wheel(builder.files, *RUNTIME.split("=="), tag=wheels.PURE)
    for (torch, part), version in zip(PARTS.items(), ("1.0", "2.0")):
        builder.make_torch_wheel(builder.files, torch, [RUNTIME, part])
        wheels.make_wheel(builder.files, part, files={"nvidia/both/lib.txt": part}, tag=wheels.PURE)
        extension(builder, "vision", version, torch, [f"lib=={version}"], "import lib")
        wheels.make_wheel(builder.files, "lib", version, tag=wheels.PURE)
    builder.variables["WHEELFIT_FIND_LINKS"] = str(builder.files)
    builder.run("install", "torch==2.8.0", "vision")
    return builder


def versions(env):
    return dict(each.stem.split("-") for each in env.site.glob("*.dist-info"))


def source(env, name, **options):
    files = projects.project({"a.cu": "", "k.cpp": ""}, name, hook=MARK, **options)
    return wheels.write_tree(env.folder / "sources" / name, files)


def made_for(folder):
    content = next(folder.glob("_C*.so")).read_bytes()
    return [torch for torch in PARTS if torch.encode() in content]


@pytest.mark.parametrize("tool", ["uv", "pip"])
def test_there_and_back_with_a_wheel_and_a_folder(shop, tool):
    shop.run("install", source(shop, "kern"))
    shop.lend(*["pip"] * (tool == "pip"))
    old, before = versions(shop), shop.snapshot()
    said = shop.run("switch", "torch==2.9.0", "--dry-run").stdout
    assert all(each in said for each in ("torch 2.8.0 to 2.9.0", "wheel vision 2.0", "build kern"))
    assert "Compiling would take about" in said and shop.snapshot() == before

    result = shop.run("switch", "torch==2.9.0", "--json").json
    assert result["removed"] == ["nvidia-old 1.0"]
    new = {"torch": "2.9.0", "nvidia_new": "1.0", "vision": "2.0", "lib": "2.0"}
    assert versions(shop).items() >= new.items() and made_for(shop.site / "kern") == ["2.9.0"]
    assert (shop.site / "nvidia/both/lib.txt").read_text() == PARTS["2.9.0"]
    texts = [text for path, text in shop.snapshot().items() if text and path.suffix != ".pyc"]
    assert not any(b".wheelfit-transaction" in text for text in texts)
    shop.run("check", "--deep", "--test")

    compiled = shop.compiler_commands()
    assert "Switched torch from 2.9.0 to 2.8.0" in shop.run("switch", "torch<2.9").stdout
    assert versions(shop) == old and made_for(shop.site / "kern") == ["2.8.0"]
    assert [each for each in shop.compiler_commands()[len(compiled) :] if "a.cu" in each] == []


def test_an_editable_follows_and_is_put_back_if_another_cannot(shop):
    folder = source(shop, "kern", setuptools=True)
    shop.run("install", "-e", folder)
    shop.run("install", extension(shop, "late", "1.0", "2.8.0"))
    broken = extension(shop, "late", "2.0", "2.9.0", code="raise RuntimeError('broken')")
    before = shop.snapshot()
    said = shop.run("switch", "torch==2.9.0", status=3).stderr
    assert "late cannot be installed for torch 2.9.0" in said and "wheelfit uninstall late" in said
    assert shop.snapshot() == before and made_for(folder / "kern") == ["2.8.0"]

    broken.unlink()
    shop.run("uninstall", "late")
    shop.run("switch", "torch==2.9.0")
    assert made_for(folder / "kern") == ["2.9.0"]
    assert shop.evaluate("kern", "kern.__file__") == str(folder / "kern/__init__.py")


def test_what_cannot_follow_is_named_before_torch_is_fetched(shop):
    before = shop.snapshot()
    shop.run("install", extension(shop, "stuck", "1.0", "2.8.0"))
    shop.run("install", wheels.make_wheel(shop.files, "app", requires=["torch<2.9"]))
    said = shop.run("switch", "torch==2.9.0", status=3).stderr
    assert "stuck, app cannot be installed for torch" in said and "Fetching torch" not in said
    shop.run("uninstall", "stuck", "app")
    assert "CUDA 12.8" in shop.run("switch", "torch==2.9.0", "--driver-cuda=11.8", status=3).stderr
    shop.run("switch", "torch==9.9", status=3)
    assert "installed already" in shop.run("switch", "torch==2.8.0").stdout
    assert shop.snapshot() == before


def test_a_build_sees_the_new_version_of_what_it_requires(shop):
    hook = """import kern, lib; made = open(glob.glob(kern.__path__[0] + '/_C*')[0], 'rb').read()
        seen = lib.VERSION, torch.version.__version__.encode() in made
        open(self.build_lib + '/top/seen', 'w').write(repr(seen))"""
    files = projects.project({"a.cu": ""}, "top", requires=["kern"], hook=hook)
    shop.run("install", source(shop, "kern"))
    shop.run("install", wheels.write_tree(shop.folder / "sources/top", files))
    shop.run("switch", "torch==2.9.0")
    assert (shop.site / "top/seen").read_text() == "('2.0', True)"


def test_what_stays_keeps_what_it_requires(shop):
    shop.run("install", wheels.make_wheel(shop.files, "app", requires=["lib<2"]))
    assert (
        "vision cannot be installed for torch"
        in shop.run("switch", "torch==2.9.0", status=3).stderr
    )
    shop.run("switch", "torch==2.9.0", "--no-deps")
    assert versions(shop).items() >= {"lib": "1.0", "nvidia_new": "1.0", "vision": "2.0"}.items()


def test_a_library_that_another_torchs_had_overwritten_is_put_back(shop):
    shop.run("install", wheels.make_wheel(shop.files, "app", requires=["nvidia-old"]))
    assert "overwrites nvidia/both/lib.txt" in shop.run("switch", "torch==2.9.0").stderr
    shop.run("switch", "torch==2.8.0")
    assert (shop.site / "nvidia/both/lib.txt").read_text() == "nvidia-old"


def test_a_named_wheel_is_taken_though_its_version_is_installed(shop):
    wheel = shop.make_torch_wheel(shop.folder / "mine", "2.8.0")
    shop.run("switch", wheel)
    assert "/mine/" in (shop.site / "torch-2.8.0.dist-info/direct_url.json").read_text()


def test_a_torch_that_does_not_import_does_not_go_in(shop):
    wheels.make_wheel(shop.files, "torch", "2.10.0", {"torch/__init__.py": "raise OSError('no')"})
    shop.run("uninstall", "vision")
    before = shop.snapshot()
    assert "OSError: no" in shop.run("switch", "torch", status=3).stderr
    assert shop.snapshot() == before


def test_a_refusal_prints_the_switch_that_mends_it(shop):
    shop.make_torch_wheel(shop.files, "2.10.0", [RUNTIME])
    extension(shop, "fast", "1.0", "2.9.0")
    del shop.variables["WHEELFIT_PYTHON"], shop.variables["WHEELFIT_FIND_LINKS"]
    flags = ["--python", shop.python, "--find-links", "files"]
    hints = shop.run("install", "fast", "--json", *flags, status=3).json["error"]["hints"]
    command = next(each for each in hints if "switch" in each).partition("wheelfit ")[2].split()
    extension(shop, "slow", "1.0", "2.8.0")
    assert "has none of slow" in shop.run(*command, "slow", status=3).stderr
    shop.run(*command)
    assert versions(shop).items() >= {"torch": "2.9.0", "fast": "1.0", "vision": "2.0"}.items()
    said = shop.run("install", "torch==2.8.0", *flags, status=3).stderr
    assert f"wheelfit switch --python {shop.python} --find-links files torch==2.8.0" in said


def test_a_label_that_no_index_has_is_named(shop):
    said = shop.run("switch", "torch==2.9.0+cu999", status=3).stderr
    assert "no index has a wheel of torch==2.9.0+cu999 for Python 3." in said
    assert "labels such as +cu999; PyPI's build is torch==2.9.0\n" in said
    shop.run("uninstall", "vision", "torch")
    said = shop.run("install", "torch==2.9.0+cu999", status=3).stderr
    shop.run("install", re.search(r"PyPI's build is (\S+)", said)[1])
    assert versions(shop)["torch"] == "2.9.0"


def test_a_power_cut_leaves_one_torch_with_its_own_extensions(shop):
    def files():
        return {path: content for path, content in shop.snapshot().items() if content is not None}

    before = files()
    trace = power_cut.Trace(shop, "switch", "torch==2.9.0")
    after = files()
    for disk in random.Random(1).sample(trace.disks(), 15):
        trace.restore(disk)
        shop.run("uninstall", "absent")
        assert files() in (before, after)


def test_it_says_what_it_needs(env):
    assert "--for" in env.run("switch", status=2).stderr
    assert "names no torch" in env.run("switch", "flash-attn", status=2).stderr
    (env.site / "torch-2.8.0.dist-info/INSTALLER").write_text("conda")
    assert "only conda" in env.run("switch", "torch==2.9.0", status=2).stderr
