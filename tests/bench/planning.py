"""`plan` over long listings, in which nothing fits: every wheel is judged and explained."""

import itertools
import json

from reading import megabytes, milliseconds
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
    host, index = Environment(folder).profile(arch="x86_64"), folder / "index.json"
    sources = ["--no-default-index", "--index", index, "--cache-dir", folder]
    command = [WHEELFIT, "plan", "flash-attn", "--host", host, *sources]
    for count in (10_000, 100_000):
        index.write_text(json.dumps({"format": 1, "files": listing(count)}))
        for flags in ([], ["--json"]):
            took, peak = milliseconds(*command, *flags), megabytes(*command, *flags)
            yield f"{count} wheels {' '.join(flags)}: {took:.0f} ms, {peak:.0f} MB"
        index.write_text(json.dumps({"format": 1, "files": [], "ignored": listing(count)}))
        yield f"the floor, with the same JSON parsed and ignored: {milliseconds(*command):.0f} ms"


USUAL = {"plan": plan}
