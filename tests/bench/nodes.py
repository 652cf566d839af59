"""Slurm, with compilers that sleep and nodes that are simulated on this machine."""

import json

from standin_builds import builder
from support import projects, slurm


def nodes(folder, data, count=64, seconds=2):
    taken = {}
    for size in (1, 4):
        # Each run has its own cache, or the second would reuse the first one's objects.
        env = builder(folder / str(size))
        env.variables["WHEELFIT_GPU"] = "sm_90"
        tree = projects.makefile(
            env.folder / "tree", {f"u{i}.cu": projects.curve((seconds, 1)) for i in range(count)}
        )
        done = slurm.run(
            env,
            '$IN "$WHEELFIT" throttle --json --slurm -- make -sj16',
            nodes=size,
            cpus=2,
            cwd=tree,
        )
        summary = json.loads(done.stdout)["compile"]
        assert summary["compiled"] == count
        taken[size] = summary["milliseconds"] / 1000
        yield f"{count} units of {seconds} s on {size} nodes of 2 cores: {taken[size]:.1f} s"
    yield f"{taken[1] / taken[4]:.2f} times faster"


USUAL = {"nodes": nodes}
