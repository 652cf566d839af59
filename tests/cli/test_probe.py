import os
import shutil
import sys
from pathlib import Path

import pytest
from support import native, wheels


def test_reads_torch_without_importing_it(env):
    host = env.run("probe", "--json").json
    assert host["torch"] == {
        "snapshot": False,
        "version": "2.8.0",
        "cuda": "12.8",
        "hip": None,
        "cxx11_abi": True,
        "path": str(env.site / "torch"),
    }
    assert host["python"]["abi"] == wheels.PYTHON
    assert host["python"]["paths"]["platlib"] == str(env.site)
    assert (host["os"], host["arch"]) == ("linux", wheels.ARCH)
    assert not Path(env.variables["TORCH_WAS_IMPORTED"]).exists()


def test_the_abi_comes_from_libc10_not_from_the_version(bare):
    bare.add_torch("2.8.0", cxx11_abi=False)
    assert bare.run("probe", "--json").json["torch"]["cxx11_abi"] is False


def test_finds_a_torch_that_a_pth_file_supplies(bare):
    elsewhere = bare.folder / "elsewhere"
    bare.add_torch("2.7.1+rocm6.3", cuda=None, hip="6.3.42131-fa1d09cbd", site=elsewhere)
    (bare.site / "torch.pth").write_text(f"{elsewhere}\n")
    torch = bare.run("probe", "--json").json["torch"]
    assert (torch["version"], torch["cuda"], torch["hip"]) == ("2.7.1+rocm6.3", None, "6.3.42131")


def test_a_torch_checkout_in_the_working_folder_is_not_the_environments(bare):
    bare.add_torch(site=bare.folder)
    assert bare.run("probe", "--json").json["torch"] is None


def test_the_default_python_is_the_active_environments(env):
    del env.variables["WHEELFIT_PYTHON"]
    env.variables["VIRTUAL_ENV"] = str(env.prefix)
    assert env.run("probe", "--json").json["python"]["executable"] == str(env.python)


@native.needs("uv")
@pytest.mark.parametrize("inner", [".", "src/models"])
@pytest.mark.parametrize("conda", [None, "base", "research"])
def test_with_no_active_venv_the_environment_is_the_one_that_uv_takes(bare, inner, conda):
    project, prefix = bare.folder / "project", bare.folder / "miniconda3"
    prefix = prefix / "envs/research" if conda == "research" else prefix
    for each in (project / ".venv", prefix):
        bare.call(bare.python, "-m", "venv", "--without-pip", each)
    (prefix / "conda-meta").mkdir()
    (project / inner).mkdir(parents=True, exist_ok=True)
    del bare.variables["WHEELFIT_PYTHON"]
    if conda:
        bare.variables.update(CONDA_PREFIX=str(prefix), CONDA_DEFAULT_ENV=conda)
    done = bare.run("probe", "--json", cwd=project / inner)
    uvs = bare.call("uv", "python", "find", "--directory", project / inner).stdout.strip()
    expected = prefix if conda == "research" else project / ".venv"
    assert os.path.dirname(done.json["python"]["executable"]) == os.path.dirname(uvs)
    assert os.path.dirname(uvs) == f"{expected}/bin"
    assert (f"Using {expected};" in done.stderr) == (conda != "research")


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a folder away")
def test_another_users_venv_in_a_folder_above_is_not_run(bare):
    planted = bare.folder / ".venv"
    bare.call(bare.python, "-m", "venv", "--without-pip", planted)
    os.chown(planted, 12345, 12345)
    del bare.variables["WHEELFIT_PYTHON"]
    host = bare.run("probe", "--json", cwd=bare.files).json
    assert not host["python"]["executable"].startswith(str(planted))


def test_condas_base_serves_where_there_is_no_project(bare):
    del bare.variables["WHEELFIT_PYTHON"]
    bare.variables.update(CONDA_PREFIX=str(bare.prefix), CONDA_DEFAULT_ENV="base")
    done = bare.run("probe", "--json")
    assert done.json["python"]["executable"] == str(bare.python)
    assert f"Using {bare.prefix};" in done.stderr


def test_lists_each_gpu_and_tests_it(env):
    env.add_driver()
    host = env.run("probe", "--json", "--test").json
    assert host["driver"] == {"cuda": "12.8"}
    assert [(gpu["target"], gpu["test"]) for gpu in host["gpus"]] == [
        ("sm_90", "passed"),
        ("sm_86", "passed"),
    ]
    assert "sm_86, Stand-in 1, 80.0 GiB" in env.run("probe").stdout


def test_a_gpu_that_miscomputes_fails_the_test(env):
    env.add_driver("miscompute")
    assert "thread 7 computed" in env.run("probe", "--test", status=3).stderr


@pytest.mark.parametrize(
    ("mode", "code", "driver"),
    [
        ("hang", "timeout", None),
        ("crash", "crashed", None),
        ("34", "stub", None),
        ("803", "error", None),
        ("100", "no-device", {"cuda": "12.8"}),
    ],
)
def test_trouble_with_the_driver_is_reported_and_not_fatal(env, mode, code, driver):
    env.add_driver(mode)
    host = env.run("probe", "--json", "--driver-timeout", "1" if mode == "hang" else "60").json
    assert (host["driver"], host["driver_problem"]["code"], host["gpus"]) == (driver, code, [])
    assert host["torch"]["version"] == "2.8.0"


@native.needs("nvcc")
def test_recognises_the_toolkits_own_stub(env):
    toolkit = Path(env.run("probe", "--json").json["toolkits"][0]["path"])
    stubs = [*toolkit.glob("lib64/stubs/libcuda.so"), *Path("/usr/lib").glob("*/stubs/libcuda.so")]
    shutil.copy(stubs[0], env.folder / "libcuda.so.1")
    env.variables["LD_LIBRARY_PATH"] = str(env.folder)
    assert env.run("probe", "--json").json["driver_problem"]["code"] == "stub"


def test_lists_every_nvcc(env):
    old, new = (
        native.standin_toolkit(env.folder / release, release) for release in ("11.8", "12.8")
    )
    env.variables.update(CUDA_HOME=str(new), PATH=f"{old}/bin:{env.variables['PATH']}")
    toolkits = env.run("probe", "--json").json["toolkits"]
    assert [(each["version"], each["path"]) for each in toolkits[:2]] == [
        ("12.8", str(new)),
        ("11.8", str(old)),
    ]


def test_gpus_come_from_the_flag_then_the_profile_then_the_driver_then_torchs_variable(env):
    def source(*flags):
        host = env.run("probe", "--json", *flags).json
        return host["gpu_source"], host["gpus"][0]["target"]

    env.variables["TORCH_CUDA_ARCH_LIST"] = "7.5+PTX"
    assert source() == ("TORCH_CUDA_ARCH_LIST", "sm_75")
    env.add_driver()
    assert source() == ("the visible GPUs", "sm_90")
    profile = env.profile(gpus=[{"target": "sm_100"}])
    assert source("--host", profile) == ("--host", "sm_100")
    assert source("--host", profile, "--gpu", "12.0") == ("--gpu", "sm_120")


def test_a_saved_profile_plans_like_the_machine_it_came_from(env):
    env.add_driver()
    wheel = wheels.make_wheel(env.files, version="1.0+cu128torch2.8cxx11abiTRUE")
    profile = env.folder / "saved.json"
    profile.write_text(env.run("probe", "--json").stdout)
    here = env.run("plan", wheel, "--json").package
    env.variables["WHEELFIT_PYTHON"] = sys.executable
    assert env.run("plan", wheel, "--json", "--host", profile).package == here


KFD = "sys/class/kfd/kfd/topology/nodes"


@pytest.mark.parametrize(
    ("files", "facts"),
    [
        ({"etc/nv_tegra_release": "# R36 (release)\n", "proc/device-tree/model": "NVIDIA Jetson AGX Orin\0"}, {"jetson": True, "model": "NVIDIA Jetson AGX Orin"}),
        ({"sys/class/dmi/id/product_name": "NVIDIA_DGX_Spark\n"}, {"jetson": False, "model": "NVIDIA_DGX_Spark"}),
        ({"proc/sys/kernel/osrelease": "5.15.167.4-microsoft-standard-WSL2\n"}, {"wsl": True, "jetson": False}),
        ({"etc/os-release": 'PRETTY_NAME="Rocky Linux 8.10"\n'}, {"wsl": False, "distribution": "Rocky Linux 8.10"}),
    ],
)  # fmt: skip
def test_tells_machines_apart(env, files, facts):
    root = wheels.write_tree(env.folder / "root", files)
    assert facts.items() <= env.run("probe", "--json", "--sysroot", root).json.items()


@pytest.mark.parametrize(
    ("variables", "targets"),
    [
        ({}, ["gfx90a", "gfx1100"]),
        ({"HIP_VISIBLE_DEVICES": "1"}, ["gfx1100"]),
        ({"ROCR_VISIBLE_DEVICES": "1,0", "CUDA_VISIBLE_DEVICES": "1"}, ["gfx90a"]),
        ({"ROCR_VISIBLE_DEVICES": ""}, []),
        ({"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}, ["gfx1030", "gfx1030"]),
        ({"HSA_OVERRIDE_GFX_VERSION_2": "11.0.2", "HIP_VISIBLE_DEVICES": "1"}, ["gfx1102"]),
        (
            {"HSA_OVERRIDE_GFX_VERSION": "10.3.0", "HSA_OVERRIDE_GFX_VERSION_1": "9.0.12"},
            ["gfx90c", "gfx1030"],
        ),
        ({"HSA_OVERRIDE_GFX_VERSION": "gfx1030"}, ["gfx90a", "gfx1100"]),
    ],
)
def test_amd_gpus_come_from_the_kfd_topology(bare, variables, targets):
    bare.add_torch("2.8.0+rocm6.4", cuda=None, hip="6.4.43482")
    nodes = {
        f"{KFD}/{i}/properties": f"simd_count 4\ngfx_target_version {each}\n"
        for i, each in enumerate([0, 90010, 110000])
    }
    del bare.variables["CUDA_VISIBLE_DEVICES"]
    bare.variables.update(variables)
    host = bare.run(
        "probe", "--json", "--sysroot", wheels.write_tree(bare.folder / "root", nodes)
    ).json
    assert [gpu["target"] for gpu in host["gpus"]] == targets


def test_conda_and_ngc_are_named(bare):
    bare.add_torch("2.8.0a0+5228986c39.nv25.06")
    (bare.prefix / "conda-meta").mkdir()
    report = bare.run("probe").stdout
    assert ", conda)" in report and "a snapshot from NGC 25.06" in report
