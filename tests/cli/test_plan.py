import json
import os
import sysconfig
import urllib.parse

import pytest
from support import native, projects, wheels
from support.environment import codes

LABEL = "cu12torch2.8cxx11abiTRUE"


def name(version, tag=wheels.TAG, package="demo"):
    return f"{package}-{version}-{tag}.whl"


def plan(env, files, *arguments, recipes=(), status=0, **host):
    """The files are never opened: their labels say enough."""
    entries = [{"url": each} if isinstance(each, str) else each for each in files]
    index = env.folder / "index.json"
    index.write_text(json.dumps({"format": 1, "files": entries, "packages": list(recipes)}))
    arguments = arguments or ["demo"]
    return env.run(
        "plan", "--json", "--index", index, "--host", env.profile(**host), *arguments, status=status
    ).package


def chosen(package):
    return os.path.basename(urllib.parse.unquote(package["url"]))


@pytest.mark.parametrize(
    ("entry", "code", "values"),
    [
        ({"url": name("1.0+cu12torch2.7")}, "torch", ["2.7", "2.8.0"]),
        ({"url": name("1.0+cu118torch2.8")}, "cuda", ["11.8", "12.8"]),
        ({"url": name("1.0+rocm64torch2.8")}, "cuda", ["ROCm 6.4", "CUDA 12.8"]),
        ({"url": name("1.0+cu12torch2.8cxx11abiFALSE")}, "torch-abi", ["old", "C++11"]),
        (
            {"url": name(f"1.0+{LABEL}", f"cp37-cp37m-linux_{wheels.ARCH}")},
            "python",
            ["cp37", wheels.PYTHON],
        ),
        ({"url": name(f"1.0+{LABEL}", "py3-none-win_amd64")}, "platform", ["win_amd64", "linux"]),
        ({"url": name(f"1.0+{LABEL}"), "needs": {"glibc": "2.39"}}, "glibc", ["2.39", "2.35"]),
        ({"url": name(f"1.0+{LABEL}"), "needs": {"targets": ["sm_80"]}}, "gpu", ["sm_80", "sm_90"]),
    ],
)
def test_a_refusal_names_its_cause_with_both_values(env, entry, code, values):
    package = plan(env, [entry], status=3)
    assert package["action"] == "refuse"
    (problem,) = package["rejected"][0]["problems"]
    assert problem["code"] == code
    assert all(value in problem["message"] for value in values)
    assert code in codes(package["problems"])


def test_takes_the_newest_version_with_a_wheel_and_mentions_a_newer_source(env):
    files = [
        name(f"1.0+{LABEL}"),
        name(f"1.1+{LABEL}"),
        name("1.2+cu12torch2.9"),
        "demo-1.2.tar.gz",
    ]
    package = plan(env, files)
    assert (package["action"], package["version"]) == ("wheel", "1.1+cu12torch2.8cxx11abitrue")
    assert "1.2 is newer" in package["hints"][0]
    assert plan(env, files, "Demo==1.2")["action"] == "build"
    assert plan(env, files, "demo<1.1")["version"].startswith("1.0")


def test_within_a_version_prefers_the_exact_torch_then_the_nearest_cuda(env):
    labels = ["cu128torch2.8.1", "cu121torch2.8.0", "cu126torch2.8.0"]
    assert chosen(plan(env, [name(f"1.0+{label}") for label in labels])) == name(
        "1.0+cu126torch2.8.0"
    )


def test_a_snapshot_of_torch_is_not_the_release(env):
    torch = {"version": "2.8.0a0+5228986c39.nv25.06", "cuda": "12.9", "cxx11_abi": True}
    package = plan(env, [name(f"1.0+{LABEL}"), "demo-1.0.tar.gz"], torch=torch)
    assert package["action"] == "build"
    assert "snapshot" in package["hints"][0]


def test_pre_releases_and_versions_below_the_oldest_must_be_asked_for(env):
    files = [name(f"{version}+{LABEL}") for version in ("1.0", "3.0rc1")] + ["demo-2.0.tar.gz"]
    recipes = [{"name": "demo", "oldest": "2.0"}]
    assert plan(env, files, recipes=recipes)["version"] == "2.0"
    assert plan(env, files, "demo==1.0", recipes=recipes)["action"] == "wheel"
    assert plan(env, files, "demo>=3.0rc1", recipes=recipes)["action"] == "wheel"
    assert "before 2.0" in plan(env, files[:1], recipes=recipes, status=3)["problems"][0]["message"]


def test_an_unsupported_gpu_is_ignored_beside_a_supported_one_and_refused_alone(env):
    files, volta = ["flash_attn-2.8.3.tar.gz"], {"target": "sm_70"}
    package = plan(env, files, "flash-attn", gpus=[volta, {"target": "sm_86"}])
    assert (package["targets"], "gpu" in codes(package["warnings"])) == (["sm_86"], True)
    assert codes(plan(env, files, "flash-attn", gpus=[volta], status=3)["problems"]) == {"gpu"}


def test_with_no_gpu_a_wheel_installs_and_a_compile_stops(env):
    package = plan(env, [{"url": name(f"1.0+{LABEL}"), "needs": {"targets": ["sm_80"]}}], gpus=[])
    assert (package["targets"], "gpu" in package["skipped"]) == (["sm_80"], True)
    package = plan(env, ["demo-1.0.tar.gz"], gpus=[], status=3)
    assert codes(package["problems"]) == {"no-gpu-target"}
    assert "--gpu" in package["hints"][0]


def test_a_compile_needs_pythons_headers(builder):
    missing = builder.folder / "no-headers"
    redirect = f"lambda *a, own=sysconfig.get_paths: {{**own(*a), 'include': {str(missing)!r}}}"
    (builder.site / "bare.pth").write_text(f"import sysconfig; sysconfig.get_paths = {redirect}\n")
    projects.sdist(builder.files, {"a.cu": ""})
    flags = ["demo", "--json", "--index", wheels.make_index(builder.files)]
    for command in ("plan", "install"):
        package = builder.run(command, *flags, status=3).package
        assert codes(package["problems"]) == {"compiler"}
        assert f"no Python.h in {missing}" in package["problems"][0]["message"]
        assert f"python{sysconfig.get_python_version()}-dev on Debian" in package["hints"][0]
    assert not builder.compiler_commands()

    assert "compiler" in codes(builder.run("plan", *flags, "--allow=compiler").package["warnings"])
    builder.run("plan", *flags, "--host", builder.profile())
    builder.run("lock", *flags, "-o", "demo.lock")
    wheels.make_index(builder.files, [{"name": "demo", "build": {"compiles": False}}])
    builder.run("plan", *flags)
    wheels.make_index(builder.files)
    builder.variables["CPATH"] = str(wheels.write_tree(builder.folder / "own", {"Python.h": ""}))
    builder.run("plan", *flags)


def test_build_never_and_always(env):
    files = [name(f"1.0+{LABEL}"), "demo-1.0.tar.gz"]
    assert plan(env, files, "demo", "--build", "always")["action"] == "build"
    assert plan(env, files[1:], "demo", "--build", "never", status=3)["action"] == "refuse"


@pytest.mark.parametrize(
    ("versions", "gpu", "cuda", "message"),
    [
        (["12.0"], "sm_86", "11.8", "does not match this torch"),
        (["12.4"], "sm_120", "12.8", "cannot compile for sm_120"),
        (["13.0"], "sm_70", "13.0", "cannot compile for sm_70"),
        ([], "sm_90", "12.8", "none was found"),
        (["12.0", "11.8"], "sm_86", "11.8", None),
        (["12.4", "12.8"], "sm_120", "12.8", None),
        (["11.7"], "sm_89", "11.7", "cannot compile for sm_89"),
    ],
)
def test_a_compile_needs_a_toolkit_that_suits_torch_and_the_gpu(env, versions, gpu, cuda, message):
    package = plan(
        env,
        ["demo-1.0.tar.gz"],
        status=3 if message else 0,
        toolkits=[{"kind": "nvcc", "version": each, "path": f"/opt/{each}"} for each in versions],
        torch={"version": "2.8.0", "cuda": cuda},
        gpus=[{"target": gpu}],
    )
    assert package["action"] == ("refuse" if message else "build")
    if message:
        assert message in package["problems"][0]["message"]
        assert f"install a toolkit for CUDA {cuda}" in package["hints"][0]


@pytest.mark.parametrize(
    ("gpu", "flags", "variant"),
    [
        ("gfx942", [], "ck"),
        ("gfx1100", [], "triton"),
        ("gfx942", ["--variant", "triton"], "triton"),
    ],
)
def test_on_rocm_takes_a_variant_that_supports_the_gpu(env, gpu, flags, variant):
    package = plan(
        env,
        ["flash_attn-2.8.3.tar.gz"],
        "flash-attn",
        *flags,
        torch={"version": "2.8.0+rocm6.4", "cuda": None, "hip": "6.4.43482"},
        toolkits=[{"kind": "hipcc", "version": "6.4", "path": "/opt/rocm"}],
        gpus=[{"target": gpu}],
    )
    assert (package["action"], package["variant"], package["targets"]) == ("build", variant, [gpu])


def test_targets_that_cannot_share_a_build_are_refused(env):
    recipes = [{"name": "demo", "build": {"solitary_gpus": ["sm_90"]}}]
    assert plan(env, ["demo-1.0.tar.gz"], recipes=recipes)["action"] == "build"
    package = plan(env, ["demo-1.0.tar.gz"], "demo", "--gpu", "8.0;9.0", recipes=recipes, status=3)
    assert "sm_90 needs its own" in package["problems"][0]["message"]


def test_allow_turns_a_problem_into_a_warning(env):
    package = plan(env, [name("1.0+cu12torch2.7")], "demo", "--allow", "torch")
    assert "allowed by --allow torch" in package["warnings"][0]["message"]


def test_a_missing_hash_warns_unless_hashes_are_required(env):
    files = [name(f"1.0+{LABEL}")]
    assert codes(plan(env, files)["warnings"]) == {"no-hash"}
    assert "no-hash" in codes(plan(env, files, "demo", "--require-hashes", status=3)["problems"])


def test_an_unknown_name_gets_the_nearest_known_one(env):
    assert plan(env, [], "flash-atn", status=3)["hints"] == ["did you mean flash-attn?"]
    assert (
        "the newest is 1.0"
        in plan(env, ["demo-1.0.tar.gz"], "demo>2", status=3)["problems"][0]["message"]
    )


def test_plan_changes_nothing_and_reads_a_local_wheels_metadata(env):
    wheels.make_wheel(env.files, version="2.0", requires=["torch==2.9.0"])
    wheels.make_wheel(env.files, version="1.0", requires=["torch==2.8.0"])
    before = env.snapshot()
    assert env.run("plan", "demo", "--find-links", env.files).stdout.startswith("wheel demo 1.0\n")
    assert env.snapshot() == before


def test_a_profiles_words_may_be_in_any_case_and_must_be_words(env):
    wheels.make_wheel(env.files, tag=f"{wheels.PYTHON}-{wheels.PYTHON}-manylinux_2_28_x86_64")
    flags = ["demo", "--index", wheels.make_index(env.files), "--host"]
    libc = {"kind": "GLIBC", "version": "2.35"}
    env.run("plan", *flags, env.profile(os=" Linux", arch="AMD64", libc=libc))
    assert '"os" cannot be' in env.run("plan", *flags, env.profile(os=""), status=2).stderr


def test_a_version_that_dropped_the_gpu_gives_way_to_an_older_one(env):
    variants = [
        {"name": "new", "versions": ">=2", "gpus": [">=sm_75"]},
        {"name": "old", "versions": "<2"},
    ]
    files, recipes = (
        [name(f"{each}+{LABEL}") for each in "12"],
        [{"name": "demo", "variants": variants}],
    )
    assert chosen(plan(env, files, recipes=recipes, gpus=[{"target": "sm_70"}])) == files[0]


def test_a_build_for_the_cpu_is_no_answer_for_a_gpu(env):
    files = [name("1.0+cu12torch2.8"), name("2.0+pt28cpu")]
    assert chosen(plan(env, files)) == files[0]
    assert "gpu" in codes(plan(env, files, gpus=[])["warnings"])
    assert chosen(plan(env, files, torch={"version": "2.8.0", "cuda": None})) == files[1]


@pytest.mark.parametrize(
    ("label", "status"),
    [("cu128", 0), ("cu121.with.pypi.cudnn", 0), ("metax3.3", 3), ("cu128.git1f", 3)],
)
def test_a_vendors_torch_is_not_the_release(env, label, status):
    torch = {"version": f"2.8.0+{label}", "cuda": "12.8"}
    package = plan(env, [name(f"1.0+{LABEL}")], torch=torch, status=status)
    assert ("torch" in codes(package["problems"])) == bool(status)


@pytest.mark.parametrize(("version", "variant"), [("2.8.3", "triton"), ("2.8.4", "ck")])
def test_a_radeon_gets_the_variant_that_its_version_supports(env, version, variant):
    host = {
        "torch": {"version": "2.8.0", "cuda": None, "hip": "6.4"},
        "gpus": [{"target": "gfx1100"}],
        "toolkits": [{"kind": "hipcc", "version": "6.4"}],
    }
    assert plan(env, [f"flash_attn-{version}.tar.gz"], "flash-attn", **host)["variant"] == variant


@pytest.mark.parametrize("way", ["local", "ranges", "whole"])
def test_a_wheel_is_confirmed_by_its_binaries_or_marked(env, server, way):
    """The newest wheel's name and metadata fit, and its library does not."""
    env.add_torch("2.7.1")
    for version, source in [("1.0", native.USES_TORCH), ("2.0", native.USES_TORCH_2_8)]:
        files = {"demo/_C.so": native.extension(source)}
        wheels.make_wheel(env.files, version=version, files=files)
    index = wheels.make_index(env.files)
    server.has_ranges = way == "ranges"
    flags = [
        "demo",
        "--no-deps",
        "--index",
        index if way == "local" else f"{server.url}/index.json",
    ]
    planned = env.run("plan", *flags).stdout.splitlines()[0]
    if way == "whole":
        assert planned == "wheel demo 2.0 (unconfirmed)"
    else:
        assert planned == "wheel demo 1.0"
    assert env.run("install", *flags, "--json").package["version"] == "1.0"
