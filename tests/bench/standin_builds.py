"""The scheduler, with stand-in compilers that replay memory curves."""

import csv
import json
import shutil
import subprocess
import time

from support import projects, wheels
from support.environment import Environment
from support.processes import MIB, watch

MEMORY_SCALE, TIME_SCALE = 1 / 8, 1 / 30
LIMIT = int(16384 * MEMORY_SCALE) * MIB


def rows(path):
    with open(path) as file:
        return list(csv.DictReader(file, delimiter="\t"))


def builder(folder):
    env = Environment(folder)
    env.add_standin_toolkit()
    env.variables["PATH"] = f"{env.variables['WHEELFIT_TOOLKIT']}/bin:{env.variables['PATH']}"
    return env


def throttled(env, units):
    """With an empty cache, so that it has learnt nothing."""
    folder = projects.makefile(env.folder / "throttled", units)
    flags = ["--json", "--no-cache", "--memory", LIMIT, "--jobs", 16]
    start = time.monotonic()
    with env.start(
        "throttle", *flags, "--", "make", "-s", "-j16", cwd=folder, stderr=subprocess.DEVNULL
    ) as process:
        peak = watch(process, timeout=3000)[0]
        summary = json.load(process.stdout)["compile"]
    assert summary["compiled"] == len(units)
    shutil.rmtree(folder)
    seconds = time.monotonic() - start
    verdict = "inside" if peak <= LIMIT else "OVER"
    return (
        seconds,
        f"{seconds:.0f} s, peak {peak // MIB} MiB, {verdict} {LIMIT // MIB}; {summary['retried']} restarted",
    )


def flash_attn_units(data):
    """Each unit gets one of the two measured curves, stretched to its own time and peak."""
    curves = [
        [(float(row["seconds"]), float(row["rss_mib"])) for row in rows(path)]
        for path in sorted(data.glob("flash-attn-curve-*.tsv"))
    ]
    units = {}
    for place, row in enumerate(rows(data / "flash-attn-units.tsv")):
        points = curves[place % len(curves)]
        across = TIME_SCALE * float(row["wall_s"]) / points[-1][0]
        up = MEMORY_SCALE * float(row["peak_mib"]) / max(mib for _, mib in points)
        units[row["unit"][:-1] + "cu"] = projects.curve(
            *((at * across, mib * up) for at, mib in points)
        )
    return dict(sorted(units.items()))


def replay(folder, data):
    env, units = builder(folder), flash_attn_units(data)
    ours, text = throttled(env, units)
    yield f"wheelfit: {text}"
    peak, jobs = 0, 2
    while peak <= LIMIT:
        start = time.monotonic()
        tree = projects.makefile(folder / f"fixed{jobs}", units)
        with subprocess.Popen(["make", "-s", f"-j{jobs}"], cwd=tree, env=env.variables) as process:
            peak = watch(process, timeout=3000)[0]
        seconds = time.monotonic() - start
        verdict = (
            f"wheelfit is {seconds / ours:.2f} times faster" if peak <= LIMIT else "over the limit"
        )
        yield f"make -j{jobs}: {seconds:.0f} s, peak {peak // MIB} MiB; {verdict}"
        jobs += 1


def shapes(folder, data):
    env = builder(folder)
    for name, points in {
        "flat": [(0.1, 0.6), (0.2, 1), (1, 1)],
        "late spike": [(0.1, 0.4), (0.12, 0.1), (0.6, 0.1), (0.95, 1), (1, 0.1)],
        "ever growing": [(1, 1)],
    }.items():
        units = {
            f"unit{i:02}.cu": projects.curve(
                *((at * (4 + i % 5), share * (400 + i * 37 % 440)) for at, share in points)
            )
            for i in range(32)
        }
        yield f"{name}: {throttled(env, units)[1]}"


def overhead(folder, data, count=3000):
    env = builder(folder)
    edges = "".join(f"build {i}.o: cuda_compile {i}.cu\n" for i in range(count))
    text = f"ninja_required_version = 1.3\npost_cflags =\nrule cuda_compile\n  command = nvcc -c $in -o $out\n{edges}"
    seconds = []
    for name, prefix in [("plain", []), ("throttled", ["throttle", "--gpu", "sm_90", "--"])]:
        tree = wheels.write_tree(
            folder / name, {"build.ninja": text, **{f"{i}.cu": "" for i in range(count)}}
        )
        start = time.monotonic()
        if prefix:
            env.run(*prefix, "ninja", "-j1", cwd=tree, timeout=600)
        else:
            subprocess.run(
                ["ninja", "-j1"], cwd=tree, env=env.variables, check=True, capture_output=True
            )
        seconds.append(time.monotonic() - start)
    yield f"{count} units one at a time: ninja {seconds[0]:.1f} s, under wheelfit {seconds[1]:.1f} s"
    yield f"overhead: {(seconds[1] - seconds[0]) / count * 1000:.1f} ms a unit"


USUAL = {"replay": replay, "shapes": shapes, "overhead": overhead}
