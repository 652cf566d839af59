import collections
import gc
import shutil
import signal

import pytest
from support import native
from support.environment import Environment, version_line
from support.server import Server

# A shell's background job ignores SIGINT, and wheelfit would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# These start first and take turns, so that those that wait run beside those that compute.
LONG_FILES = ("throttle", "toolchains", "interruptions", "slurm", "backend", "downloads")


# These give damaged input to the parsers, so --one-in leaves them whole.
UNSAMPLED_FILES = ("test_bad_wheels", "test_encodings", "test_formats", "test_gate")


def pytest_addoption(parser):
    parser.addoption(
        "--one-in", type=int, default=1, help="run every Nth test of each file in cli/"
    )
    parser.addoption("--rewrite", action="store_true", help="give transcripts the present output")


def pytest_configure(config):
    # Before the workers start, so that they inherit its place.
    native.shared(".")
    if hasattr(config, "workerinput"):
        gc.disable()


def pytest_collection_modifyitems(config, items):
    files = collections.defaultdict(list)
    for item in items:
        files[item.path.stem].append(item)
    # Counting starts in the middle, since a file's first test is often its longest.
    left_out = {
        item
        for name, tests in files.items()
        for place, item in enumerate(tests)
        if (place - len(tests) // 2) % config.getoption("one_in")
        and item.path.parent.name == "cli"
        and name not in UNSAMPLED_FILES
    }
    items[:] = [item for item in items if item not in left_out]
    turns = {}
    for name in LONG_FILES:
        tests = files[f"test_{name}"]
        turns.update({item: place / len(tests) for place, item in enumerate(tests)})
    items.sort(key=lambda item: turns.get(item, 1))


def pytest_collection_finish():
    # All that exists by now stays, so the collector need not walk it again.
    gc.freeze()
    gc.enable()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadScheduling

    class OneAtATime(LoadScheduling):
        """xdist deals dozens of tests at once, which would give all the long ones to one worker."""

        def _send_tests(self, node, num):
            # A worker runs a test only when it knows the next.
            super()._send_tests(node, min(num, 2 - len(self.node2pending[node])))

    return OneAtATime(config, log)


@pytest.fixture
def bare(tmp_path, request):
    """An environment with no torch."""
    environment = Environment(tmp_path)
    environment.hasten()
    failures = request.session.testsfailed
    yield environment
    # Files that have not reached the disk yet cost far less to remove than a later run would pay.
    if request.session.testsfailed == failures:
        shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture
def env(bare):
    bare.add_torch()
    return bare


@pytest.fixture
def builder(env):
    """An environment that can build packages, with a stand-in for nvcc."""
    env.lend("setuptools", "pkg_resources", "_distutils_hack", "wheel", "packaging")
    env.add_standin_toolkit()
    # Each new cache would else hash the whole of g++.
    env.share("digests")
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
    version = version_line(pip).split()[1] if pip else "0"
    if int(version.partition(".")[0]) < 26:
        pytest.skip("needs pip 26 on PATH")
    return pip
