"""Records what release 0.1.0 stores, and checks support/released.py's keys against it.

mkdir /tmp/0.1.0 && git archive c591d0e | tar -x -C /tmp/0.1.0 && make -C /tmp/0.1.0
WHEELFIT_TEST_BUILD=/tmp/0.1.0/build PYTHONPATH=tests python3 tests/compatibility/record.py
"""

import itertools
import shutil
import tempfile
from pathlib import Path

from support import released, wheels
from support.environment import WHEELFIT, Environment
from support.server import Server

# The other areas are named after facts of the machine, and hold nothing that is slow to make.
AREAS = ["archives", "built", "listings", "objects", "wheels"]


def contents(folder, *patterns):
    paths = [path for pattern in patterns for path in folder.glob(pattern) if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def interrupt(env):
    """Kills an upgrade when the old version is gone and part of the new one is there."""
    wheel = env.folder / "ready-2.0-py3-none-any.whl"
    wheel.write_bytes(released.ready_wheel("2.0"))
    before = shutil.copytree(env.site, env.folder / "before")
    for step in itertools.count(1):
        killed = env.call(
            "env", *env.fault(f"kill {step}"), WHEELFIT, "install", wheel, check=False
        )
        assert killed.returncode, "the upgrade was never caught halfway"
        if (env.site / "ready/only_in_2.py").exists():
            return contents(env.site, "ready*/**/*", ".wheelfit-transaction/**/*")
        shutil.rmtree(env.site)
        shutil.copytree(before, env.site)


def record(env, server):
    assert env.run("--version").stdout.split()[1] == "0.1.0"
    binaries = released.publish(env, server)
    values = released.machine(env, binaries)
    env.run("index", "build", "files", "-o", "files/index.json")
    env.run("install", "ready", "demo", *released.INDEX)
    env.run("lock", "ready", "demo", *released.INDEX, "-o", "lock.json")
    (env.folder / "host.json").write_text(env.run("probe", "--json").stdout)
    (env.folder / "options").write_text(env.call(released.build_client(env)).stdout)

    (built,) = env.cache.glob("v1/built/*/*.whl")
    released.write("built-wheel.txt", wheels.unpack(built), binaries, values)
    binaries["built wheel"] = built.read_bytes()
    keys = released.keys(env)
    values.update({**keys, "built hash": wheels.sha256(built)})
    cache = contents(env.cache, *(f"v1/{area}/**/*" for area in AREAS))
    for name, key in keys.items():
        assert key in " ".join(cache), f"the release has another {name}"

    for name, files in {
        "cache.txt": cache,
        "documents.txt": contents(env.folder, "files/index.json", "*.json", "options"),
        "installed.txt": contents(env.site, "ready*/**/*", "demo*/**/*"),
        "interrupted.txt": interrupt(env),
    }.items():
        released.write(name, files, binaries, values)


with tempfile.TemporaryDirectory() as folder:
    builder = Environment(Path(folder))
    builder.add_torch()
    builder.add_standin_toolkit()
    builder.variables["WHEELFIT_GPU"] = "sm_90"
    with Server(builder.files) as running:
        record(builder, running)
