"""Wheels that have a library for each version of a system library, as torchcodec has for FFmpeg."""

import pytest
from support import native, wheels
from support.environment import codes


def avutil(version):
    return native.library(f"libavutil.so.{version + 52}", "")


def decoders(source=native.USES_TORCH, *links):
    """Each version has a core, and a library of operators that needs it."""
    files = {}
    for version in (6, 7):
        core = native.library(f"libcore{version}.so", source, native.c10(), avutil(version), *links)
        files[f"demo/{core.name}"] = core.read_bytes()
        files[f"demo/libops{version}.so"] = native.extension("", core, "-Wl,-rpath,$ORIGIN")
    return files


def provide(env, *versions):
    libraries = {each.name: each.read_bytes() for each in map(avutil, versions)}
    env.variables["LD_LIBRARY_PATH"] = str(wheels.write_tree(env.folder / "ffmpeg", libraries))


def inspect(env, files, status=0):
    wheel = wheels.make_wheel(env.files, files=files)
    return env.run("inspect", wheel, "--json", status=status).json


@pytest.mark.parametrize("version", [6, 7])
def test_one_that_loads_is_enough(env, version):
    provide(env, version)
    verdict = inspect(env, decoders())
    assert not verdict["warnings"] and "symbol" not in verdict["skipped"]
    wheels.write_tree(env.site, decoders())
    for library in verdict["libraries"]:
        path = library["path"]
        assert library["loads"] == env.really_loads(env.site / path) == (str(version) in path)


def test_with_no_version_here_it_is_refused_unless_another_part_works(env):
    (problem,) = inspect(env, decoders(), status=3)["problems"]
    assert problem == {
        "code": "library",
        "message": "demo/libcore6.so and its alternatives need one of libavutil.so.58, "
        "libavutil.so.59, and none is here: install FFmpeg's shared libraries",
    }
    wheels.make_wheel(env.files, files={**decoders(), "demo/libimage.so": native.extension()})
    (warning,) = env.install("demo").package["warnings"]
    assert "that part will not work until you install FFmpeg" in warning["message"]
    provide(env, 7)
    assert not env.run("check", "--json").package["warnings"]


def test_the_one_that_would_be_loaded_must_fit_torch(bare):
    bare.add_torch("2.7.1")
    provide(bare, 7)
    (problem,) = inspect(bare, decoders(native.USES_TORCH_2_8), status=3)["problems"]
    assert problem["code"] == "symbol" and "libcore7.so" in problem["message"]


def test_a_library_that_all_of_them_need_is_still_required(env):
    provide(env, 7)
    files = decoders(native.USES_TORCH, native.library("libcommon.so.1", ""))
    (problem,) = inspect(env, files, status=3)["problems"]
    assert "libcore7.so needs libcommon.so.1" in problem["message"]


def test_one_that_a_module_links_is_still_required(env):
    provide(env, 7)
    core = native.library("libcore6.so", native.USES_TORCH, native.c10(), avutil(6))
    files = {**decoders(), "demo/_C.so": native.extension("", core, "-Wl,-rpath,$ORIGIN")}
    (problem,) = inspect(env, files, status=3)["problems"]
    assert "libcore6.so needs libavutil.so.58" in problem["message"]


def test_like_names_alone_make_no_alternatives(env):
    files = {
        "demo/_attn_sm80.so": native.extension(),
        "demo/_attn_sm90.so": native.extension(native.USES_TORCH, avutil(6)),
    }
    assert codes(inspect(env, files, status=3)["problems"]) == {"library"}


@pytest.mark.parametrize(("majors", "status"), [((11, 12), 0), ((11, 13), 3)])
def test_of_an_extension_for_each_cuda_one_must_be_for_torchs(env, majors, status):
    files = {
        f"demo/_cu{each}.so": native.extension(native.USES_TORCH, native.cudart(each))
        for each in majors
    }
    verdict = inspect(env, {**files, "demo/_C.so": native.extension()}, status=status)
    assert codes(verdict["problems"]) == ({"cuda"} if status else set())
