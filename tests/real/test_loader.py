"""wheelfit's verdicts against the real loader and cuobjdump. Run with -s to see the table."""

import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support import native, real
from support.environment import codes

TORCHES = ["2.8.0", "2.9.1", "2.10.0", "2.11.0"]
FROM_PYPI = {
    "xformers": ["0.0.31.post1", "0.0.32.post2", "0.0.33", "0.0.34", "0.0.35"],
    "torchvision": ["0.23.0", "0.25.0", "0.26.0"],
    "torchaudio": ["2.8.0", "2.10.0", "2.11.0"],
}
FROM_CONDA = {"flash-attn": ["2.8.3"], "causal-conv1d": ["1.6.0"]}
RELEASES = [
    (name, version)
    for name, versions in {**FROM_PYPI, **FROM_CONDA}.items()
    for version in versions
]
RELEASED_TOGETHER = {
    ("xformers", "0.0.32.post2", "2.8.0"),
    ("xformers", "0.0.34", "2.10.0"),
    ("torchvision", "0.23.0", "2.8.0"),
    ("torchvision", "0.25.0", "2.10.0"),
    ("torchvision", "0.26.0", "2.11.0"),
    *(("torchaudio", version, version) for version in FROM_PYPI["torchaudio"]),
}

LOAD_EACH = """import ctypes, json, os, sys, torch
def loads(path):
    if (child := os.fork()) == 0:
        try:
            ctypes.CDLL(path)
        except OSError as error:
            print(error, file=sys.stderr)
            os._exit(1)
        os._exit(0)
    status = os.waitpid(child, 0)[1]
    return "crashes" if os.WIFSIGNALED(status) else "fails" if status else "loads"
print(json.dumps(list(map(loads, sys.argv[1:]))))
"""


def wheel_of(name, version):
    return (real.conda_wheel if name in FROM_CONDA else real.pypi_wheel)(name, version)


@pytest.mark.parametrize("torch", TORCHES)
@pytest.mark.parametrize(("name", "version"), RELEASES)
def test_the_verdict_on_loading_is_the_loaders(name, version, torch, monkeypatch):
    if name in FROM_CONDA:
        monkeypatch.setenv("LD_LIBRARY_PATH", str(real.conda_runtime()), prepend=":")
    python, wheel = real.python_with(torch), wheel_of(name, version)
    verdict = real.wheelfit("inspect", wheel, "--python", python)
    site = Path(real.wheelfit("probe", "--python", python)["python"]["paths"]["platlib"])
    paths = [site / library["path"] for library in verdict["libraries"]]

    real.call(
        python, "-m", "pip", "install", "--no-deps", "--no-compile", "--force-reinstall", wheel
    )
    # `check` would report this dependency as missing, which `inspect` cannot know.
    if name == "torchvision":
        real.call(python, "-m", "pip", "install", "pillow")
    try:
        # wheelfit takes the driver for granted, so the loader gets one too.
        variables = {
            **os.environ,
            "LD_LIBRARY_PATH": f"{os.environ.get('LD_LIBRARY_PATH', '')}:{native.standin_driver()}",
        }
        outcomes = json.loads(real.call(python, "-c", LOAD_EACH, *paths, env=variables))
        (audit,) = real.wheelfit("check", name, "--python", python)["packages"]
    finally:
        real.call(python, "-m", "pip", "uninstall", "-y", name)

    problems = codes(verdict["problems"])
    print(f"\n{name} {version} with torch {torch}: {dict(Counter(outcomes))}", *sorted(problems))
    assert outcomes
    # A crash comes after linking, in the library's constructors. Only the torch version tells.
    links = [outcome != "fails" for outcome in outcomes]
    assert "crashes" not in outcomes or "torch" in problems
    assert [library["loads"] for library in verdict["libraries"]] == links
    assert [library["loads"] for library in audit["libraries"]] == links
    assert verdict["fits"] or (name, version, torch) not in RELEASED_TOGETHER
    assert audit["fits"] == verdict["fits"]


@pytest.mark.parametrize(("name", "version"), RELEASES)
def test_gpu_targets_are_cuobjdumps(name, version, tmp_path):
    wheel = wheel_of(name, version)
    real.unpack(wheel, tmp_path)
    for library in real.wheelfit("inspect", wheel)["libraries"]:
        command = [real.cuobjdump(), "-lelf", "-lptx", tmp_path / library["path"]]
        listing = subprocess.run(command, text=True, capture_output=True).stdout
        theirs = {
            f"{'sm' if kind == 'cubin' else 'compute'}_{sm}"
            for sm, kind in re.findall(r"sm_(\w+)\.(cubin|ptx)", listing)
        }
        # cuobjdump does not show the suffix of family code.
        assert {target.rstrip("f") for target in library["needs"]["targets"]} == {
            each.rstrip("f") for each in theirs
        }
        (tmp_path / library["path"]).unlink()
