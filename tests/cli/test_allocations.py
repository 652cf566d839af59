"""When an allocation fails, a command says so and loses nothing, or else does all of its work.

`make test-allocations` fails each place in the code that allocates. Otherwise a few are failed.
"""

import os
import random
import re
import shutil
import subprocess

import pytest
from support import native, wheels
from support.environment import BUILD

OUT_OF_RESOURCES = 7
COMMANDS = {
    "probe": "probe",
    "inspect": f"inspect files/demo-2.0-{wheels.TAG}.whl",
    "plan": "plan demo --json --upgrade --index {index}",
    "lock": "lock demo -o out/lock.json --index {index}",
    "install": "install demo --upgrade --index {index}",
    "check": "check",
    "uninstall": "uninstall demo",
}


def contents(folder):
    paths = [each for each in folder.rglob("*") if each.is_file() and each.name != ".lock"]
    return {str(each.relative_to(folder)): each.read_bytes() for each in paths}


def steady(output):
    """Without the free memory, which varies."""
    return re.sub(r"[\d.]+ [GM]iB", "", output)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_failed_allocation_is_reported_and_loses_nothing(env, server, command):
    library = {"demo/_C.so": native.extension()}
    wheels.make_wheel(env.files, files=library, requires=["torch==2.8.0"])
    env.install("demo")
    wheels.make_wheel(env.files, version="2.0", files=library, requires=["torch==2.8.0", "dep"])
    wheels.make_wheel(env.files, version="3.0", requires=["dep>=2"])
    wheels.make_wheel(env.files, "dep", requires=["torch==2.8.0"])
    wheels.make_index(env.files)
    (env.folder / "out").mkdir()
    arguments = COMMANDS[command].format(index=f"{server.url}/index.json").split()
    changed = [env.site, env.cache, env.folder / "out"]
    saved = [shutil.copytree(each, env.folder / "saved" / each.name) for each in changed]

    def state():
        return contents(env.site), contents(env.folder / "out")

    def attempt(**variables):
        for folder, copy in zip(changed, saved):
            if contents(folder) != contents(copy):
                shutil.rmtree(folder)
                shutil.copytree(copy, folder)
        return subprocess.run(
            [BUILD / "failing-wheelfit", *arguments],
            env={**env.variables, **variables},
            cwd=env.folder,
            capture_output=True,
            text=True,
            timeout=60,
        )

    before, log = state(), env.folder / "places"
    whole = attempt(ALLOCATION_LOG=str(log))
    assert whole.returncode == 0, whole.stderr
    after, places = state(), log.read_text().split()
    assert len(places) > 30
    wanted = os.environ.get("WHEELFIT_TEST_ALLOCATIONS", "3")
    if wanted != "all":
        places = random.Random(command).sample(places, min(int(wanted), len(places)))

    faults = []
    for number in places:
        done = attempt(FAIL_ALLOCATION=number)
        is_reported = done.returncode == OUT_OF_RESOURCES and "memory" in done.stderr
        if done.returncode == 0 and steady(done.stdout) != steady(whole.stdout):
            faults.append(f"{number}: another result")
        elif done.returncode == 0 and state() != after:
            faults.append(f"{number}: the work is not done")
        elif done.returncode and not is_reported:
            faults.append(f"{number}: status {done.returncode}: {done.stderr[:2000]}")
        elif state() not in (before, after):
            # As after a kill, the next command undoes what was begun.
            env.run("uninstall", "absent")
            if state() not in (before, after):
                faults.append(f"{number}: the environment is neither the old nor the new one")
    assert not faults, f"{len(faults)} of {len(places)}:\n" + "\n".join(faults)
