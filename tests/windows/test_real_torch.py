"""PyPI's own wheels for Windows, which are downloaded once."""

from __future__ import annotations

from pathlib import Path

import pytest
from support import wine
from support.environment import codes
from support.wine import Environment

TORCH = "2.16.0"
NMS = "torchvision.ops.nms(torch.tensor([[0.,0,9,9],[1,1,9,9],[20,20,30,30]]), torch.tensor([.9,.8,.7]), .5)"


@pytest.fixture(scope="module")
def with_torch(tmp_path_factory: pytest.TempPathFactory) -> Environment:
    env = Environment(tmp_path_factory.mktemp("real"))
    env.add_pip()
    del env.variables["WHEELFIT_NO_DEFAULT_INDEX"]
    env.variables["WHEELFIT_ONLY"] = "pypi"
    # PyPI's torch for Windows is for the CPU, so the stand-in driver shows no GPU.
    env.variables["STANDIN_DRIVER"] = "100"
    # NumPy 2 calls a function that Wine 8 lacks.
    torch = wine.pypi_wheel(f"torch=={TORCH}")
    env.call(env.python, "-m", "pip", "install", "--no-compile", torch, "numpy<2")
    return env


def test_torchvision_is_installed_and_runs_and_an_old_one_is_refused(
    with_torch: Environment,
) -> None:
    env = with_torch
    env.run("install", "torchvision")
    assert env.evaluate("torch, torchvision", f"{NMS}.tolist()") == "[0, 2]"
    assert env.run("check", "--json", "torchvision").package["fits"]

    # Its metadata asks for another torch too, so that is overruled, and its binaries must tell.
    old = wine.pypi_wheel("torchvision==0.20.1")
    refused = env.run("install", "--json", old, "--no-deps", "--allow", "torch", status=3)
    assert codes(refused.package["problems"]) == {"symbol"}
    assert "built for another torch" in refused.package["problems"][0]["message"]
    assert env.evaluate("torch, torchvision", f"{NMS}.tolist()") == "[0, 2]"


def test_packages_that_load_one_of_several_dlls_are_installed(with_torch: Environment) -> None:
    env, wanted = with_torch, ["torchcodec==1.0.0", "bitsandbytes==0.51.0"]
    packages = env.run("install", "--json", "--build", "never", *wanted).json["packages"]
    (warning,) = [warning for each in packages for warning in each["warnings"]]
    assert "until you install FFmpeg" in warning["message"]
    assert env.evaluate("torchcodec, bitsandbytes", "torchcodec.ffmpeg_major_version") == "None"


def test_inspect_reads_the_gpu_code_of_xformers(tmp_path: Path) -> None:
    wheel = wine.pypi_wheel("xformers==0.0.29.post3")
    found = wine.call(wine.WHEELFIT, "inspect", "--json", "--no-cache", wheel).json
    # These are what cuobjdump lists for the same bytes.
    machine_code = ["sm_60", "sm_70", "sm_75", "sm_80", "sm_90a"]
    assert found["needs"]["targets"] == [*machine_code, "compute_60", "compute_80"]
    assert found["needs"]["cuda"] == "12"
