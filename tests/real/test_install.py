import re
from pathlib import Path
from typing import Any

import pytest
from support import native, real
from support.environment import codes

# It is for CUDA 13.2, and torchaudio 2.11.0 for 13.0.
LATER_TORCH = "2.16.0"


def torch_files(python):
    site = Path(real.wheelfit("probe", "--python", python)["torch"]["path"]).parent
    paths = [path for name in ("torch", "nvidia", "triton") for path in (site / name).rglob("*")]
    return {
        path: (path.stat().st_size, path.stat().st_mtime_ns)
        for path in paths
        if path.is_file() and path.suffix != ".pyc"
    }


@pytest.mark.parametrize(
    ("torch", "xformers"), [("2.8.0", "0.0.32.post2"), ("2.9.1", "0.0.33.post2")]
)
def test_xformers_for_each_torch(torch, xformers):
    python = real.python_with(torch)
    pip = [python, "-m", "pip"]
    real.call(*pip, "uninstall", "-y", "xformers")
    before = torch_files(python)

    (package,) = real.wheelfit("install", "xformers", "--only", "pypi", "--python", python)[
        "packages"
    ]
    assert (package["version"], package["action"], package["installed"]) == (
        xformers,
        "wheel",
        True,
    )
    assert torch_files(python) == before
    real.call(
        python,
        "-c",
        "import xformers.ops, xformers._cpp_lib as c; assert c._cpp_library_load_exception is None",
    )
    assert f"xformers=={xformers}" in real.call(*pip, "list", "--format=freeze")
    assert "No broken requirements" in real.call(*pip, "check")
    assert (
        real.wheelfit("install", "xformers", "--only", "pypi", "--python", python)["packages"][0][
            "action"
        ]
        == "keep"
    )
    real.call(*pip, "uninstall", "-y", "xformers")
    assert not list(python.parent.parent.glob("lib/*/site-packages/xformers*"))


@native.needs("nvcc")
def test_causal_conv1d_compiles_for_sm_90_only(tmp_path):
    python = real.layered_on(real.python_with(real.CUDA_13_TORCH), tmp_path)
    flags = ["--only", "pypi", "--gpu", "sm_90", "--build", "always", "--python", python]
    assert real.wheelfit("install", "causal-conv1d", *flags)["packages"][0]["installed"]
    library = real.call(
        python, "-c", "import torch, causal_conv1d_cuda as c; print(c.__file__)"
    ).strip()
    assert set(re.findall(r"sm_\d+", real.call(real.cuobjdump(), "-lelf", "-lptx", library))) == {
        "sm_90"
    }


def install(python: Path, *arguments: str) -> Any:
    return real.wheelfit("install", *arguments, "--only", "pypi", "--python", python)["packages"][0]


@pytest.mark.parametrize("torch", [real.CUDA_13_TORCH, LATER_TORCH])
def test_xformers_is_not_installed_on_its_placeholder(torch: str, tmp_path: Path) -> None:
    package = install(real.layered_on(real.python_with(torch), tmp_path), "xformers<=0.0.36")
    assert (package["action"], codes(package["problems"])) == ("refuse", {"dependency"})
    assert package["hints"][0].endswith("add --only pytorch")


def test_torchaudio_that_does_not_import_names_one_that_does(tmp_path: Path) -> None:
    python = real.layered_on(real.python_with(LATER_TORCH), tmp_path)
    package = install(python, "torchaudio==2.11.0")
    assert package["import"] == "failed"
    assert not list(tmp_path.glob("lib/*/site-packages/torchaudio*"))
    assert install(python, package["hints"][0].split()[-1], "--test")["import"] == "passed"


@pytest.mark.parametrize("wanted", ["gsplat==1.5.3", "nerfacc==0.5.3", "deepspeed==0.20.3"])
def test_compiling_at_first_use_is_reported(wanted: str, tmp_path: Path) -> None:
    python = real.layered_on(real.python_with(LATER_TORCH), tmp_path)
    package = install(python, wanted, "--gpu", "sm_90")
    assert (package["targets"], codes(package["warnings"])) == ([], {"compiles-at-first-use"})
    flags = ["--gpu", "sm_90", "--python", python]
    (checked,) = real.wheelfit("check", package["name"], *flags)["packages"]
    command = checked["hints"][0].partition("wheelfit install ")[2].split()
    planned = real.wheelfit("plan", *command, "--only", "pypi", "--python", python)["packages"][0]
    assert (planned["action"], planned["targets"]) == ("build", ["sm_90"])
