import re
from pathlib import Path

import pytest
from support import native, real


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
