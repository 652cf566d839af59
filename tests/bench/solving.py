"""`plan` over 100 packages of 200 versions, in shapes that make a solver go back a long way."""

import json
import shutil
import subprocess

from reading import megabytes, milliseconds
from support import wheels
from support.environment import WHEELFIT, Environment

PACKAGES, VERSIONS = 100, 200
LAST = PACKAGES - 1
ALL = [f"p{number}" for number in range(PACKAGES)]


def chain(operator, last=1):
    """Version N requires the next package's N, and the last package has one version."""
    for number in range(LAST):
        for version in range(1, VERSIONS + 1):
            yield f"p{number}", version, [f"p{number + 1}{operator}{version}"]
    yield f"p{LAST}", last, []


def star(operator):
    """Version N of every package requires the last package's N."""
    for number in range(PACKAGES):
        for version in range(1, VERSIONS + 1):
            yield f"p{number}", version, [f"p{LAST}{operator}{version}"] * (number < LAST)


# Each has its releases, the request, and the version of every package in the plan.
SHAPES = {
    "a chain of exact versions": (lambda: chain("=="), ["p0"], "1"),
    "a chain of lower bounds": (lambda: chain(">="), ["p0"], "1"),
    "a chain with no solution": (lambda: chain("==", last=0), ["p0"], None),
    "lower bounds on one package": (lambda: star(">="), [*ALL[:-1], f"p{LAST}<=15"], "15"),
    "exact versions of one package": (lambda: star("=="), [f"p{LAST}<=15", *ALL[:-1]], "15"),
}


def solve(folder, data):
    env = Environment(folder)
    env.add_torch()
    for title, (releases, request, expected) in SHAPES.items():
        place = folder / "wheels"
        for name, version, requires in releases():
            wheels.make_wheel(place, name, str(version), requires=requires)
        sources = ["--no-default-index", "--index", wheels.make_index(place)]
        command = [WHEELFIT, "plan", *request, "--python", env.python, *sources]
        command += ["--cache-dir", folder / "cache"]
        printed = subprocess.run([*command, "--json"], capture_output=True).stdout
        assert {each["version"] for each in json.loads(printed)["packages"]} == {expected}
        took, peak = milliseconds(*command, rounds=3), megabytes(*command)
        yield f"{title}: {took:.0f} ms, {peak:.0f} MB"
        shutil.rmtree(place)


def freeze(folder, data):
    env, count = Environment(folder), 2000
    env.add_torch()
    for number in range(count):
        wheels.make_wheel(folder / "wheels", f"p{number}", tag=wheels.PURE)
    frozen = folder / "requirements.txt"
    frozen.write_text("".join(f"p{number}==1.0\n" for number in range(count)))
    sources = ["--no-index", "--find-links", folder / "wheels", "--cache-dir", folder / "cache"]
    command = [WHEELFIT, "plan", "-r", frozen, "--python", env.python, "--installer=uv", *sources]
    took, peak = milliseconds(*command, rounds=3), megabytes(*command)
    yield f"{count} lines beside as many wheels: {took:.0f} ms, {peak:.0f} MB"


USUAL = {"solve": solve, "freeze": freeze}
