"""`plan` over long listings, in which nothing fits: every wheel is judged and explained."""

import itertools
import json

from reading import milliseconds
from support import real
from support.environment import WHEELFIT, Environment


def listing(count):
    builds = (
        (patch, *rest)
        for patch in itertools.count()
        for rest in itertools.product(range(3, 8), ("TRUE", "FALSE"), range(9, 14))
    )
    base = "https://github.com/Dao-AILab/flash-attention/releases/download"
    return [
        {
            "url": f"{base}/v2.9.{patch}/flash_attn-2.9.{patch}%2Bcu12torch2.{torch}cxx11abi{abi}-cp3{python}-cp3{python}-linux_x86_64.whl",
            "sha256": "ab" * 32,
        }
        for patch, torch, abi, python in itertools.islice(builds, count)
    ]


def plan(folder, data):
    host = Environment(folder).profile(arch="x86_64")
    command = [
        WHEELFIT,
        "plan",
        "flash-attn",
        "--no-default-index",
        "--host",
        host,
        "--cache-dir",
        folder,
    ]
    for count in (10_000, 100_000):
        (folder / "index.json").write_text(json.dumps({"format": 1, "files": listing(count)}))
        for flags in ([], ["--json"]):
            whole = [*command, "--index", folder / "index.json", *flags]
            real.call(
                "sh",
                "-c",
                '"$@" >/dev/null || true',
                "sh",
                "/usr/bin/time",
                "-f",
                "%M",
                "-qo",
                folder / "peak",
                *whole,
            )
            peak = int((folder / "peak").read_text()) * 1024 / 1e6
            yield f"{count} wheels {' '.join(flags)}: {milliseconds(*whole):.0f} ms, {peak:.0f} MB"


USUAL = {"plan": plan}
