import pytest
from support.environment import Environment
from support.server import Server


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
        running.shutdown()
