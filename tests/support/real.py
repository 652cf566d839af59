"""Real torch environments and real packages, downloaded once into $WHEELFIT_REAL."""

import html
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path

import pytest

from support import wheels
from support.environment import WHEELFIT

HOME = Path(os.environ.get("WHEELFIT_REAL", Path.home() / ".cache/wheelfit-real"))
DOWNLOADS = HOME / "downloads"
CUDA_13_TORCH = "2.11.0"
BUILD_TOOLS = ("setuptools<81", "wheel", "packaging", "psutil", "ninja", "pybind11")

needs_gpu = pytest.mark.skipif(not list(Path("/dev").glob("nvidia[0-9]*")), reason="needs a GPU")


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), text=True, capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheelfit(*arguments):
    """Its document, whether or not things fit. Its messages stay on our stderr."""
    command = [WHEELFIT, "--json", "--cache-dir", HOME / "cache", *map(str, arguments)]
    done = subprocess.run(command, text=True, stdout=subprocess.PIPE)
    assert done.returncode in (0, 3), done.stdout
    return json.loads(done.stdout)


def newest_torch():
    listed = call(sys.executable, "-m", "pip", "index", "versions", "torch")
    return re.search(r"^torch \((.*)\)", listed, re.M)[1]


def python_with(torch):
    prefix = HOME / f"torch-{torch}"
    python = prefix / "bin/python"
    if not (prefix / "ready").exists():
        call(sys.executable, "-m", "venv", "--clear", prefix)
        uv = shutil.which("uv")
        installer = (
            [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
        )
        call(
            *installer,
            f"torch=={torch}",
            "numpy",
            "pip>=26",
            env={"UV_NATIVE_TLS": "1", **os.environ},
        )
        (prefix / "ready").touch()
    return python


def any_torch(version=None):
    """A Python with that torch, else with our own, else with the newest."""
    if not version and importlib.util.find_spec("torch"):
        return sys.executable
    return python_with(version or newest_torch())


def download_tools(python):
    for tool in BUILD_TOOLS:
        if not list(DOWNLOADS.glob(f"{tool.partition('<')[0]}-*.whl")):
            call(python, "-m", "pip", "download", "-d", DOWNLOADS, tool)


def layered_on(python, prefix):
    """A new environment that sees the packages of `python`, and cannot change them."""
    ask = "import sysconfig; print(sysconfig.get_path('platlib'))"
    call(python, "-m", "venv", "--without-pip", prefix)
    Path(call(prefix / "bin/python", "-c", ask).strip(), "base.pth").write_text(
        call(python, "-c", ask)
    )
    return prefix / "bin/python"


def pypi_wheel(name, version):
    pattern = f"{name}-{version}-*.whl"
    if not list(DOWNLOADS.glob(pattern)):
        call(
            sys.executable,
            "-m",
            "pip",
            "download",
            "--no-deps",
            "--only-binary=:all:",
            "-d",
            DOWNLOADS,
            f"{name}=={version}",
        )
    return next(DOWNLOADS.glob(pattern))


def pypi_sdist(name, version):
    """Not by pip, which would run its setup.py."""
    path = DOWNLOADS / f"{name.replace('-', '_')}-{version}.tar.gz"
    if not path.exists():
        page = f"https://pypi.org/simple/{name}/"
        links = re.findall(r'href="([^"#]+)', urllib.request.urlopen(page).read().decode())
        link = html.unescape(next(each for each in links if each.lower().endswith(path.name)))
        wheels.write_tree(
            DOWNLOADS, {path.name: urllib.request.urlopen(urllib.parse.urljoin(page, link)).read()}
        )
    return path


def from_sdist(name, version):
    return [
        f"{name}=={version}",
        "--no-default-index",
        "--find-links",
        pypi_sdist(name, version).parent,
    ]


CONDA_FORGE = ["--override-channels", "-c", "conda-forge"]


def conda(folder, *packages):
    prefix = HOME / folder
    if not (prefix / "conda-meta").exists():
        call("micromamba", "create", "-qy", "-p", prefix, *CONDA_FORGE, *packages)
    return prefix


def cuobjdump():
    return (
        shutil.which("cuobjdump")
        or conda("cuobjdump", "cuda-cuobjdump", "cuda-nvdisasm") / "bin/cuobjdump"
    )


def conda_wheel(name, version):
    """conda-forge's build, repacked."""
    module = name.replace("-", "_")
    path = DOWNLOADS / f"{module}-{version}-{wheels.TAG}.whl"
    if not path.exists():
        # By its URL: the solver would want a torch and a driver for it, even with --no-deps.
        wanted = f"{name}={version}=*py{wheels.PYTHON[2:]}*"
        builds = json.loads(call("micromamba", "search", "--json", *CONDA_FORGE, wanted))
        newest = max(
            builds["result"]["pkgs"], key=lambda each: (each["build_number"], each["build"])
        )
        prefix = conda(name, newest["url"])
        site = next(prefix.glob(f"lib/python*/site-packages/{module}")).parent
        found = [*site.glob("*.so"), *(site / module).rglob("*.py")]
        files = {str(each.relative_to(site)): each.read_bytes() for each in found}
        wheels.make_wheel(DOWNLOADS / "draft", name, version, files).rename(path)
    return path


def conda_runtime():
    """The folder of a libstdc++ as new as conda-forge's builds need."""
    return conda("runtime", "libstdcxx>=14") / "lib"


def unpack(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder
