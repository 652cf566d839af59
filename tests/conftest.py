import shutil
import signal
import subprocess

import pytest
from support.environment import Environment
from support.server import Server

# A shell's background job ignores SIGINT, and wheelfit would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def bare(tmp_path):
    """An environment with no torch."""
    return Environment(tmp_path)


@pytest.fixture
def env(bare):
    bare.add_torch()
    return bare


@pytest.fixture
def builder(env):
    """An environment that can build packages, with a stand-in for nvcc."""
    env.lend("setuptools", "pkg_resources", "_distutils_hack", "wheel", "packaging")
    env.add_standin_toolkit()
    env.variables["WHEELFIT_GPU"] = "sm_90"
    return env


@pytest.fixture
def server(bare):
    with Server(bare.files) as running:
        yield running


@pytest.fixture(scope="session")
def current_pip():
    """Debian's pip is older than pylock.toml, and than what users run."""
    pip = shutil.which("pip")
    version = subprocess.check_output([pip, "--version"], text=True).split()[1] if pip else "0"
    if int(version.partition(".")[0]) < 26:
        pytest.skip("needs pip 26 on PATH")
    return pip
