"""NVIDIA's compiler wheels, with a stand-in for nvcc inside. tests/real has the real ones."""

import json
import zipfile

import pytest
from support import native, projects, wheels
from support.environment import ROOT, codes

NAMES = json.loads((ROOT / "index/toolkits.json").read_text())["wheels"]["packages"]


@pytest.fixture
def toolless(builder, server):
    """Its torch is for CUDA 14, which no installed toolkit suits."""
    builder.add_torch(cuda="14.1")
    del builder.variables["WHEELFIT_TOOLKIT"]
    for minor in ("14.0", "14.1", "14.2"):
        nvcc = native.standin("compiler", "nvcc", f'-DRELEASE="{minor}"').read_bytes()
        for name in NAMES:
            files = (
                {"nvidia/cu14/bin/nvcc": nvcc}
                if name == NAMES[0]
                else {f"nvidia/cu14/include/{name}.h": ""}
            )
            wheel = wheels.make_wheel(
                builder.files, name, f"{minor}.7", files, tag=f"py3-none-linux_{wheels.ARCH}"
            )
            with zipfile.ZipFile(wheel, "a") as archive:
                for member in archive.infolist():
                    member.external_attr = 0o100755 << 16
                archive.comment = b""
    hook = 'assert os.path.exists(os.environ["CUDA_HOME"] + "/lib64/libcudart.so")'
    projects.sdist(builder.files, {"a.cu": ""}, hook=hook)
    builder.variables.update(
        WHEELFIT_NO_DEFAULT_INDEX="0", WHEELFIT_ONLY="pypi", PIP_INDEX_URL=server.publish()
    )
    return builder


def test_the_compiler_for_torchs_minor_goes_into_the_cache_alone(toolless, server):
    package = toolless.run("plan", "demo", "--json").package
    assert package["toolkit"] == {"version": "14.1", "from": "wheels"} and not server.downloads()
    before = set(toolless.site.iterdir())
    assert "with nvcc 14.1" in toolless.run("install", "demo").stderr
    assert {each.name for each in set(toolless.site.iterdir()) - before} == {
        "demo",
        "demo-1.0.dist-info",
    }


def test_without_that_minor_the_nearest_older_one_is_taken(toolless):
    toolless.add_torch(cuda="14.4")
    assert toolless.run("plan", "demo", "--json").package["toolkit"]["version"] == "14.2"


@pytest.mark.parametrize("flag", ["--offline", "--no-default-index", "--toolkit=cuda-12.8"])
def test_some_flags_turn_it_off(toolless, flag):
    package = toolless.run("plan", "demo", "--json", "-f", "files", flag, status=3).package
    assert codes(package["problems"]) == {"toolkit"}


@pytest.mark.parametrize(
    ("cuda", "gpu", "command"),
    [
        ("12.6", "sm_90", "cuda-version=12.6"),
        ("12.1", "sm_120", "cuda-version=12.8"),
        ("11.8", "sm_90", "nvidia/label/cuda-11.8.0"),
    ],
)
def test_with_no_conda_the_commands_are_printed(toolless, cuda, gpu, command):
    toolless.variables["WHEELFIT_GPU"] = gpu
    host = toolless.profile(torch={"version": "2.6.0", "cuda": cuda}, toolkits=[])
    toolless.variables["PATH"] = "/nowhere"
    (hint,) = toolless.run("plan", "demo", "--json", "--host", host, status=3).package["hints"]
    assert "conda create" in hint and command in hint and "--toolkit" in hint


def test_throttle_fetches_it_too(toolless):
    assert "release 14.1" in toolless.run("throttle", "--", "nvcc", "--version").stdout


def test_a_library_that_torch_did_not_bring_comes_at_the_version_for_that_cuda(toolless, server):
    pins = ["nvidia-curand==10.4.*; extra == 'curand'", "nvidia-cufft==1; extra == 'cufft'"]
    wheels.make_wheel(toolless.files, "cuda-toolkit", "14.1.0", requires=pins, tag=wheels.PURE)
    for name, version in [("curand", "10.4.2"), ("curand", "10.5"), ("cufft", "1")]:
        files = {"nvidia/cu14/include/curand_kernel.h": version}
        wheels.make_wheel(toolless.files, f"nvidia-{name}", version, files, tag=wheels.PURE)
    wheels.write_tree(toolless.site, {"nvidia/runtime/include/cufft.h": ""})
    server.publish()
    show = "cat $CUDA_HOME/include/curand_kernel.h"
    assert toolless.run("throttle", "--", "sh", "-c", show).stdout == "10.4.2"
    assert not [name for name in server.downloads() if "cufft" in name]


def test_throttle_runs_its_command_even_if_the_toolkit_cannot_be_had(toolless):
    next(toolless.files.glob("nvidia_nvvm-14.1*")).unlink()
    result = toolless.run("throttle", "--", "echo", "ran")
    assert result.stdout == "ran\n" and "going on without that toolkit" in result.stderr
