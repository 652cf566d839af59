"""Wheels whose names and hashes are right, and whose binaries are not."""

import random
import struct

import pytest
from support import native, projects, wheels
from support.environment import codes

OTHER_ARCH = "aarch64" if wheels.ARCH == "x86_64" else "x86_64"


def wheel_with(env, binary, name="_C.so", **options):
    return wheels.make_wheel(
        env.files, files={f"demo/{name}": binary, **options.pop("files", {})}, **options
    )


def inspect(env, path, *flags, status=0):
    return env.run("inspect", path, "--json", *flags, status=status).json


def messages(verdict):
    return " ".join(problem["message"] for problem in verdict["problems"])


def versioned(soname, version):
    """An extension that needs a symbol version which no real library of that name has."""
    script = native.compiled("script", f"{version} {{ global: *; }};", "-E", "-P")
    provider = native.library(
        soname,
        'extern "C" int future() { return 0; }',
        "-nostdlib",
        f"-Wl,--version-script={script}",
    )
    source = 'extern "C" int future(); int call() { return future(); }'
    return native.library("_C.so", source, "-nostdlib", native.c10(), provider).read_bytes()


def bundling(*flags):
    helper = native.library("libhelper.so", "int help() { return 1; }")
    binary = native.extension("int help(); int call() { return help(); }", helper, *flags)
    return {"demo/_C.so": binary, "demo.libs/libhelper.so": helper.read_bytes()}


CASES = {
    "fits": lambda: ({"demo/_C.so": native.extension()}, None),
    "weak and Python symbols": lambda: (
        {"demo/_C.so": native.extension(
            '__attribute__((weak)) int gone(); extern "C" int Py_IsInitialized();'
            "int call() { return gone() + Py_IsInitialized(); }")},
        None,
    ),
    "torch's own runtime": lambda: ({"demo/_C.so": native.extension(native.USES_TORCH, native.cudart(12))}, None),
    "bundled, by RUNPATH": lambda: (bundling("-Wl,--enable-new-dtags,-rpath,$ORIGIN/../demo.libs"), None),
    "bundled, by RPATH": lambda: (bundling("-Wl,--disable-new-dtags,-rpath,${ORIGIN}/../demo.libs"), None),
    "not bundled": lambda: ({"demo/_C.so": bundling()["demo/_C.so"]}, "library"),
    "newer torch": lambda: ({"demo/_C.so": native.extension(native.USES_TORCH_2_8)}, "symbol"),
    "does not link torch": lambda: ({"demo/_C.so": native.library("_C.so", native.USES_TORCH).read_bytes()}, "symbol"),
    "newer glibc": lambda: ({"demo/_C.so": versioned("libc.so.6", "GLIBC_2.99")}, "glibc"),
    "newer libstdc++": lambda: ({"demo/_C.so": versioned("libstdc++.so.6", "GLIBCXX_3.4.99")}, "libstdc++"),
    "newer C++ runtime": lambda: ({"demo/_C.so": versioned("libstdc++.so.6", "CXXABI_1.3.99")}, "libstdc++"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_verdict_agrees_with_the_real_loader(bare, case):
    bare.add_torch("2.7.1")
    files, code = CASES[case]()
    verdict = inspect(bare, wheels.make_wheel(bare.files, files=files), status=3 if code else 0)
    assert codes(verdict["problems"]) == ({code} if code else set())
    wheels.write_tree(bare.site, files)
    for library in verdict["libraries"]:
        assert library["loads"] == bare.really_loads(bare.site / library["path"])


@pytest.mark.parametrize(
    ("tags", "loads"), [("--disable-new-dtags", True), ("--enable-new-dtags", False)]
)
def test_rpath_is_inherited_and_runpath_is_not(env, tags, loads):
    deep = native.library("libdeep.so", "int deep;")
    middle = native.library("libmiddle.so", "", deep)
    wheels.write_tree(
        env.site / "vendor", {path.name: path.read_bytes() for path in (deep, middle)}
    )
    binary = native.extension(native.USES_TORCH, middle, f"-Wl,{tags},-rpath,$ORIGIN/../vendor")
    assert inspect(env, wheel_with(env, binary), status=0 if loads else 3)["fits"] == loads
    assert (
        env.really_loads(wheels.write_tree(env.site, {"demo/_C.so": binary}) / "demo/_C.so")
        == loads
    )


@pytest.mark.parametrize("folder", ["lib/python*/site-packages/nvidia/extra/lib", "lib"])
def test_a_library_off_the_loaders_path_is_a_warning(env, folder):
    extra = native.library("libextra.so.1", "")
    (env.prefix / "conda-meta").mkdir()
    place = env.prefix / folder.replace("python*", env.site.parent.name)
    wheels.write_tree(place, {extra.name: extra.read_bytes()})
    verdict = inspect(env, wheel_with(env, native.extension(native.USES_TORCH, extra)))
    assert f"add {place} to LD_LIBRARY_PATH" in verdict["warnings"][0]["message"]


def test_a_missing_symbol_is_demangled_and_explained(bare):
    bare.add_torch("2.7.1")
    verdict = inspect(bare, wheel_with(bare, native.extension(native.USES_TORCH_2_8)), status=3)
    assert "`c10::added_in_2_8()`: it was built for another torch than 2.7.1" in messages(verdict)


def test_a_wheel_labelled_for_the_old_abi_that_needs_cxx11_symbols(bare):
    bare.add_torch("2.6.0", cxx11_abi=False)
    wheel_with(bare, native.extension(native.USES_STRING), version="1.0+cu12torch2.6cxx11abiFALSE")
    problems = bare.install("demo", status=3).package["rejected"][0]["problems"]
    assert codes(problems) == {"torch-abi", "symbol"}
    assert "std::__cxx11::string const&)`: it was built for the C++11 ABI" in problems[1]["message"]


def test_a_library_for_another_cpu(env):
    wheel = wheel_with(env, native.extension(), tag=f"py3-none-linux_{OTHER_ARCH}")
    del env.variables["WHEELFIT_PYTHON"]
    verdict = inspect(env, wheel, "--host", env.profile(arch=OTHER_ARCH), status=3)
    assert messages(verdict) == f"demo/_C.so is for {wheels.ARCH}, this machine is {OTHER_ARCH}"


def test_a_module_for_another_python_unless_ours_is_there_too(env):
    theirs, ours = (
        f"_C.cpython-{tag}-{wheels.ARCH}-linux-gnu.so" for tag in ("37m", wheels.PYTHON[2:])
    )
    assert codes(
        inspect(env, wheel_with(env, native.extension(), theirs), status=3)["problems"]
    ) == {"python"}
    assert inspect(
        env, wheel_with(env, native.extension(), theirs, files={f"demo/{ours}": native.extension()})
    )["fits"]


def test_a_cuda_12_library_beside_a_cuda_13_torch(bare):
    bare.add_torch("2.9.0", cuda="13.0")
    verdict = inspect(
        bare, wheel_with(bare, native.extension(native.USES_TORCH, native.cudart(12))), status=3
    )
    assert "is for CUDA 12, this torch is for CUDA 13.0" in messages(verdict)


def test_a_missing_driver_is_no_problem(env):
    driver = native.library("libcuda.so.1", 'extern "C" int cuInit(unsigned) { return 0; }')
    binary = native.extension(
        'extern "C" int cuInit(unsigned); int call() { return cuInit(0); }', driver
    )
    assert inspect(env, wheel_with(env, binary))["fits"]


@native.needs("nvcc")
@pytest.mark.parametrize(
    ("code", "gpu", "driver", "problem"),
    [
        ("compute_80,code=sm_80", "sm_89", "13.0", None),
        ("compute_80,code=sm_80", "sm_90", "13.0", "gpu"),
        ("compute_80,code=sm_80", "sm_87", "13.0", "gpu"),
        ("compute_120a,code=sm_120a", "sm_120", "13.0", None),
        ("compute_120a,code=sm_120a", "sm_121", "13.0", "gpu"),
        ("compute_120f,code=sm_120f", "sm_121", "13.0", None),
        ("compute_80,code=compute_80", "sm_120", "14.0", None),
        ("compute_80,code=compute_80", "sm_120", "12.8", "driver"),
    ],
)
def test_gpu_coverage(env, code, gpu, driver, problem):
    wheel = wheel_with(env, native.cuda_extension(f"-gencode=arch={code}"))
    verdict = inspect(env, wheel, "--gpu", gpu, "--driver-cuda", driver, status=3 if problem else 0)
    assert verdict["needs"]["targets"] == [code.partition("=")[2]]
    assert codes(verdict["problems"]) == ({problem} if problem else set())


@native.needs("nvcc")
def test_zstd_compressed_code_needs_a_newer_driver(env):
    flags = ["--gpu", "sm_80", "--driver-cuda", "12.2"]
    code = "-gencode=arch=compute_80,code=sm_80"
    assert inspect(env, wheel_with(env, native.cuda_extension(code)), *flags)["fits"]
    packed = native.cuda_extension(code, "-Xfatbin=-compress-all", "--compress-mode=size")
    assert "driver for CUDA 12.4" in messages(
        inspect(env, wheel_with(env, packed), *flags, status=3)
    )


@native.needs("nvcc")
def test_partial_coverage_is_a_warning(env):
    ampere, blackwell = (
        native.cuda_extension(f"-gencode=arch=compute_{sm},code=sm_{sm}") for sm in ("80", "120a")
    )
    verdict = inspect(
        env, wheel_with(env, ampere, files={"demo/_new.so": blackwell}), "--gpu", "sm_80"
    )
    assert (verdict["needs"]["targets"], codes(verdict["warnings"])) == (
        ["sm_80", "sm_120a"],
        {"gpu"},
    )


@native.needs("hipcc")
def test_hip_bundles(bare):
    targets = ["--offload-arch=gfx90a:xnack-", "--offload-arch=gfx1030"]
    flags = ["-shared", "-fPIC", "-nogpuinc", *targets]
    library = native.compiled("_C.so", native.HIP_CODE, *flags, compiler="hipcc")
    assert inspect(bare, library, "--gpu", "gfx90a")["needs"]["targets"] == [
        "gfx1030",
        "gfx90a:xnack-",
    ]
    assert codes(inspect(bare, library, "--gpu", "gfx1100", status=3)["problems"]) == {"gpu"}
    compressed = bare.folder / "compressed.so"
    compressed.write_bytes(
        library.read_bytes().replace(b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB".ljust(24, b"\1"))
    )
    verdict = inspect(bare, compressed, "--gpu", "gfx1100")
    assert ("targets" in verdict["needs"], "gpu" in verdict["skipped"]) == (False, True)


def test_a_wheel_without_the_extension_that_its_recipe_names(env):
    wheels.make_wheel(env.files, "causal-conv1d", "1.6.0+cu12torch2.8")
    package = env.install("causal-conv1d", status=3).package
    assert codes(package["rejected"][0]["problems"]) == {"no-extension"}


def test_a_recipe_may_name_libraries_that_need_not_load(env):
    wheel_with(env, native.extension(), files={"demo/_plugin.so": bundling()["demo/_C.so"]})
    env.install("demo", status=3)
    recipe = {"name": "demo", "stack": "any", "optional": ["*/_plugin.so"]}
    assert env.install("demo", recipes=[recipe]).package["installed"]


@native.needs("ninja")
def test_a_misfit_is_downloaded_once_and_the_next_wheel_is_tried_then_the_compile(builder, server):
    builder.add_torch("2.7.1")
    bad = wheel_with(builder, native.extension(native.USES_TORCH_2_8), version="2.0+torch2.7")
    good = wheel_with(builder, native.extension(), version="1.0+torch2.7")
    projects.sdist(builder.files, {"a.cu": ""}, version="2.0")
    flags = ["--json", "--index-url", server.publish()]
    result = builder.run("install", "demo", *flags)
    assert result.package["version"].startswith("1.0")
    assert [
        line.count("added_in_2_8") for line in result.stderr.splitlines() if "Passing over" in line
    ] == [1]
    assert builder.run("plan", "demo==2.0", *flags).package["action"] == "build"
    assert builder.run("install", "demo==2.0", *flags).package["installed"]
    assert server.downloads() == [bad.name, good.name]


def test_inspect_with_no_host_gives_the_needs_and_says_what_it_skipped(bare):
    del bare.variables["WHEELFIT_PYTHON"]
    bare.variables["VIRTUAL_ENV"] = str(bare.prefix)
    wheel = wheel_with(bare, native.extension(native.USES_STRING, native.cudart(12)))
    verdict = inspect(bare, wheel)
    assert (verdict["needs"]["cuda"], verdict["needs"]["cxx11_abi"]) == ("12", True)
    assert {"libc10.so", "libcudart.so.12"} <= set(verdict["libraries"][0]["needed"])
    assert {"torch", "symbol"} <= set(verdict["skipped"])
    assert "not checked: library, libstdc++, symbol" in bare.run("inspect", wheel).stdout
    assert "no-torch" in codes(inspect(bare, wheel, "--python", bare.python, status=3)["problems"])


@pytest.mark.parametrize("size", [0, 3, 40, 1000, -100])
def test_a_truncated_library_is_invalid(env, size):
    assert (
        "demo/_C.so"
        in env.run("install", wheel_with(env, native.extension()[:size]), status=5).stderr
    )


@native.needs("nvcc")
def test_a_corrupt_fatbin_is_invalid_and_no_damage_crashes(env):
    whole = native.cuda_extension("-gencode=arch=compute_80,code=sm_80")
    start, path, chance = (
        whole.rindex(struct.pack("<IHH", 0xBA55ED50, 1, 16)),
        env.folder / "_C.so",
        random.Random(5),
    )
    path.write_bytes(whole[: start + 8] + b"\xff" * 8 + whole[start + 16 :])
    assert "fatbin is damaged" in env.run("inspect", path, status=5).stderr
    for _ in range(20):
        changed = bytearray(whole)
        for place in (
            chance.randrange(64),
            start + chance.randrange(80),
            -chance.randrange(1, 2000),
        ):
            changed[place] = chance.randrange(256)
        path.write_bytes(changed)
        with env.start("inspect", path) as process:
            process.communicate()
        assert process.returncode in (0, 3, 5)


def test_a_bundled_librarys_version_may_end_in_a_letter(env):
    bundled = native.library("libcrypto-d357.so.1.0.2k", "")
    files = {f"demo.libs/{bundled.name}": bundled.read_bytes(), "demo/._C.so": b"\0\5\26\7"}
    binary = native.extension(native.USES_TORCH, bundled, "-Wl,-rpath,$ORIGIN/../demo.libs")
    env.run("install", wheel_with(env, binary, files=files))
    assert env.really_loads(env.site / "demo/_C.so")


@pytest.mark.parametrize(("majors", "status"), [(["11", "12"], 0), (["11"], 3)])
def test_plug_ins_for_other_cudas_do_no_harm_beside_one_for_this(env, majors, status):
    files = {
        f"demo/libdemo_cuda{each}.so": native.library("a.so", "", native.cudart(each)).read_bytes()
        for each in majors
    }
    assert inspect(env, wheels.make_wheel(env.files, files=files), status=status)["fits"] != bool(
        status
    )


def test_beside_a_torch_for_the_cpu_only_the_plug_in_for_the_cpu_must_load(bare):
    bare.add_torch(cuda=None)
    files = {"demo/lib_cuda12.so": native.library("a.so", "", native.cudart(12)).read_bytes()}
    inspect(bare, wheels.make_wheel(bare.files, files=files), status=3)
    files["demo/lib_cpu.so"] = native.library("a.so", "").read_bytes()
    assert not inspect(bare, wheels.make_wheel(bare.files, files=files))["warnings"]


def test_modules_are_required_even_of_a_version_that_lacks_the_gpu(env):
    variants = [{"name": "new", "gpus": [">=sm_80"]}, {"name": "old", "versions": "<1"}]
    recipe = {"name": "demo", "modules": ["demo._C"], "variants": variants}
    wheels.make_wheel(env.files)
    index = wheels.make_index(env.files, [recipe], needs={"targets": ["sm_70"]})
    done = env.run("install", "demo", "--index", index, "--gpu", "sm_70", status=3)
    assert "lacks the extension module" in done.stderr
