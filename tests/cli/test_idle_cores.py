"""Threads for nvcc, and the estimate before a compile."""

import json
import re

import pytest
from support import native, projects, wheels

pytestmark = native.needs("ninja")

UNITS = {"long.cu": "", "short.cu": ""}
TIMES = {"unit_seconds": {"long.cu": 900, "*.cu": 100}, "unit_memory": "100M"}


def splits(env):
    flags = {}
    for command in env.compiler_commands():
        found = re.search(r"(\w+)\.cu .*?(\S*--split-compile=\d+|$)", command)
        flags[found[1]] = found[2]
    return flags


def install(env, *flags, **build):
    return env.install("demo", *flags, recipes=[{"name": "demo", "build": {**TIMES, **build}}])


@pytest.mark.parametrize(
    ("release", "is_whole", "flag"),
    [
        ("12.4", True, ""),
        ("12.9", True, "-Xptxas=--split-compile=9"),
        ("13.0", False, "-Xptxas=--split-compile=9"),
        ("13.0", True, "--split-compile=9"),
    ],
)
def test_a_unit_gets_cores_by_its_share_of_the_time(builder, release, is_whole, flag):
    builder.add_torch(cuda=release)
    builder.add_standin_toolkit(release)
    projects.sdist(builder.files, UNITS)
    install(builder, "--jobs", "10", split_compile=is_whole)
    # It has all ten if the short unit is over by then.
    assert splits(builder)["long"].replace("=10", "=9") == flag


def test_the_users_own_choice_stands(builder):
    builder.variables["NVCC_APPEND_FLAGS"] = "--split-compile=3"
    projects.sdist(builder.files, UNITS)
    install(builder, "--jobs", "10")
    assert [each.count("split-compile") for each in builder.compiler_commands()] == [1, 1]


def test_a_killed_unit_is_tried_on_one_thread(builder):
    projects.sdist(builder.files, {"long.cu": "kill 1\n"})
    install(builder, "--jobs", "4")
    assert ["split-compile=4" in each for each in builder.compiler_commands()] == [True, False]


def test_threads_do_not_change_an_objects_key(builder):
    projects.sdist(builder.files, UNITS)
    install(builder, "--jobs", "10")
    projects.sdist(builder.files, UNITS, version="2.0")
    assert install(builder, "-U", "--jobs", "1").package["compile"]["cached"] == 2


PARTS = {f"{g}{n}": {"group": g, "units": "x", "symbols": "x"} for g in "ab" for n in range(4)}
COSTS = {
    "unit_seconds": {"*.cu": 400, "*.cpp": 80},
    "unit_counts": {"*.cu": 64, "*.cpp": 1},
    "unit_memory": "4G",
    "features": {**PARTS, "slow": {"percent_saved": 75}},
}


@pytest.mark.parametrize(
    ("flags", "seconds", "text"),
    [
        ("", 25680 / 16, "27 minutes"),
        ("--jobs 2", 25680 / 2, "4 hours"),
        ("--memory 10G", 25680 / 4, "105 minutes"),
        ("--gpu sm_80,sm_90", 51280 / 16, "55 minutes"),
        ("--keep a0,b0", 320 + 80 / 16, "6 minutes"),
        ("--keep a0,a3,b1 --jobs 1", 8 * 400 + 80, "55 minutes"),
        ("--keep a0,b0 --without slow", 80 + 20 / 16, "2 minutes"),
    ],
)
def test_plan_estimates_the_compile(builder, flags, seconds, text):
    projects.sdist(builder.files, UNITS)
    profile = builder.profile(cpus=16, memory=128 << 30)
    index = wheels.make_index(builder.files, recipes=[{"name": "demo", "build": COSTS}])
    command = ["plan", "demo", "--index", index, "--host", profile, "--no-deps", *flags.split()]
    (package,) = json.loads(builder.run(*command, "--json").stdout)["packages"]
    assert package["estimate"] == {"seconds": int(seconds) + 25, "text": text}
    assert f"in about {text}" in builder.run(*command).stdout


def test_a_compile_is_announced_with_its_estimate(builder):
    projects.sdist(builder.files, UNITS)
    errors = install(builder, "--jobs", "1", unit_counts={"long.cu": 1, "*.cu": 1}).stderr
    assert "takes about 17 minutes" in errors


def test_another_versions_counts_give_no_estimate(builder):
    projects.sdist(builder.files, UNITS)
    result = install(builder, unit_counts={"*.cu": 2}, counted_versions=">=2")
    assert "takes about" not in result.stderr and "estimate" not in result.package
