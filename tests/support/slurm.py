"""Real Slurm, with its nodes simulated on this machine."""

import os
import shutil
import subprocess

import pytest

from support.environment import ROOT, WHEELFIT

needed = pytest.mark.skipif(
    os.geteuid() != 0 or not (shutil.which("slurmd", path="/usr/sbin") and shutil.which("ip")),
    reason="needs Slurm, and root",
)


def run(env, script, nodes=2, cpus=2, status=0, cwd=None):
    """A shell script on the login node. $IN runs a command in an allocation of every node."""
    variables = {
        **env.variables,
        "WHEELFIT": str(WHEELFIT),
        "IN": f"salloc -Q --no-kill -N{nodes} -n{nodes} -c{cpus}",
    }
    command = [
        ROOT / "tools/slurm-cluster",
        env.folder / "slurm",
        str(nodes),
        str(cpus),
        "sh",
        "-ec",
        script,
    ]
    done = subprocess.run(
        command, env=variables, cwd=cwd or env.folder, text=True, capture_output=True, timeout=900
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done
