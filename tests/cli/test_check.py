import json

import pytest
from support import native, wheels
from support.environment import codes


def extension_wheel(folder, name="demo", version="1.0", source=native.USES_TORCH_2_8):
    return wheels.make_wheel(
        folder, name, version, {f"{name}/_C.so": native.extension(source)}, ["torch"]
    )


def verdicts(env, *flags, status=0):
    packages = env.run("check", "--json", *flags, status=status).json["packages"]
    return {package["name"]: package for package in packages}


def test_finds_what_links_torch_and_nothing_else(env):
    unrelated = {"plain/_C.so": native.library("_C.so", "").read_bytes()}
    paths = [extension_wheel(env.files), wheels.make_wheel(env.files, "plain", files=unrelated)]
    assert "No torch extension" in env.run("check").stdout
    env.preinstall(*paths)
    assert {name: verdict["fits"] for name, verdict in verdicts(env).items()} == {"demo": True}
    assert "did you mean demo" in env.run("check", "dmeo", status=2).stderr


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("pip", "pip cache remove demo"),
        pytest.param("uv", "uv cache clean demo", marks=native.needs("uv")),
    ],
)
def test_after_torch_changes_names_the_misfit_and_the_stale_cache(env, tool, command):
    wheel = extension_wheel(env.files)
    if tool == "pip":
        env.pip("install", "--no-index", wheel)
    else:
        env.call("uv", "pip", "install", "--offline", "--python", env.python, wheel)
    env.add_torch("2.7.1")
    output = env.run("check", status=3).stdout
    assert f"demo 1.0 does not fit (installed by {command.split()[0]})\n  symbol: " in output
    assert "torch    2.7.1" in output
    assert command in output


def test_fix_replaces_the_misfits_that_it_can(env):
    stale = [extension_wheel(env.folder, name, "2.0") for name in ("demo", "orphan")]
    env.pip(
        "install",
        "--no-index",
        *stale,
        extension_wheel(env.folder, "sound", source=native.USES_TORCH),
    )
    env.add_torch("2.7.1")
    for name in ("demo", "sound"):
        extension_wheel(env.files, name, "1.5", native.USES_TORCH)
    fixed = verdicts(env, "--fix", "--index", wheels.make_index(env.files), status=3)
    assert {name: each.get("fixed") for name, each in fixed.items()} == {
        "demo": True,
        "orphan": False,
        "sound": None,
    }
    after = verdicts(env, status=3)
    assert [(each["version"], each["fits"]) for each in after.values()] == [
        ("1.5", True),
        ("2.0", False),
        ("1.0", True),
    ]
    assert env.really_loads(env.site / "demo/_C.so")


@native.needs("nvcc")
def test_fails_an_image_build_for_a_gpu_that_is_not_there(env):
    binary = native.cuda_extension("-gencode=arch=compute_80,code=sm_80")
    env.run("install", wheels.make_wheel(env.files, files={"demo/_C.so": binary}))
    assert verdicts(env, "--gpu", "sm_86")["demo"]["fits"]
    assert codes(verdicts(env, "--gpu", "sm_90", status=3)["demo"]["problems"]) == {"gpu"}


def test_deep_finds_a_changed_file_and_fix_restores_it(env):
    extension_wheel(env.files)
    env.install("demo")
    (env.site / "demo/__init__.py").write_text("VERSION = '6.6'\n")
    assert verdicts(env)["demo"]["fits"]
    assert "demo/__init__.py" in verdicts(env, "--deep", status=3)["demo"]["problems"][0]["message"]
    env.run("check", "--deep", "--fix", "--index", env.files / "index.json")
    assert env.evaluate("demo", "demo.VERSION") == "1.0"


@pytest.mark.parametrize("damage", ["truncated", "deleted"])
def test_a_damaged_library_is_a_misfit(env, damage):
    env.preinstall(extension_wheel(env.files))
    library = env.site / "demo/_C.so"
    library.write_bytes(library.read_bytes()[:500])
    if damage == "deleted":
        library.unlink()
    assert codes(verdicts(env, status=3)["demo"]["problems"]) == {"damaged"}


def test_audits_editable_and_egg_installs(bare):
    bare.add_torch("2.7.1")
    binary = native.extension(native.USES_TORCH_2_8)
    project = wheels.write_tree(
        bare.folder / "project", {"demo/__init__.py": "", "demo/_C.so": binary}
    )
    files = {
        "demo-1.0.dist-info/METADATA": wheels.metadata("demo", "1.0"),
        "demo-1.0.dist-info/RECORD": "demo.pth,,\n",
        "demo.pth": f"{project}\n",
        "demo-1.0.dist-info/direct_url.json": json.dumps(
            {"url": project.as_uri(), "dir_info": {"editable": True}}
        ),
        "egg-1.0.egg-info/top_level.txt": "egg_cuda\n",
        "egg_cuda.so": binary,
    }
    wheels.write_tree(bare.site, files)
    found = verdicts(bare, status=3)
    assert [codes(found[name]["problems"]) for name in ("demo", "egg")] == [{"symbol"}] * 2
    assert found["demo"]["hints"] == ["rebuild it: wheelfit check --fix demo"]


@pytest.mark.parametrize("pointer", ["demo.pth", "__editable___demo_finder.py", "easy-install.pth"])
def test_finds_libraries_wherever_an_editable_or_an_egg_keeps_them(bare, pointer):
    bare.add_torch("2.7.1")
    root = bare.folder / ("demo-1.0-py3.egg" if "easy" in pointer else "project/python")
    binary = native.extension(native.USES_TORCH_2_8)
    wheels.write_tree(root, {"demo/__init__.py": "", "demo/lib/_C.so": binary})
    origin = {"url": root.parent.as_uri(), "dir_info": {"editable": True}}
    editable = {
        "demo-1.0.dist-info/METADATA": wheels.metadata("demo", "1.0"),
        "demo-1.0.dist-info/RECORD": f"{pointer},,\n",
        "demo-1.0.dist-info/direct_url.json": json.dumps(origin),
    }
    egg = {root / "EGG-INFO/top_level.txt": "demo\n"}
    text = f"{root}\n" if ".pth" in pointer else f"\nMAPPING: dict = {{'demo': '{root}/demo'}}\n"
    wheels.write_tree(bare.site, {pointer: text, **(egg if "easy" in pointer else editable)})
    assert codes(verdicts(bare, status=3)["demo"]["problems"]) == {"symbol"}
