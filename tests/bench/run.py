"""Usage: run.py DATA [BENCH...]. docs/performance.md describes each benchmark and its baseline."""

import sys
import tempfile
from pathlib import Path

import flash_units
import reading
import standin_builds

USUAL = {
    "replay": standin_builds.replay,
    "shapes": standin_builds.shapes,
    "overhead": standin_builds.overhead,
    "judge": reading.judge,
    "check": reading.check,
    "probe": reading.probe,
    "one-target": flash_units.one_target,
}
ALL = {**USUAL, "real-units": flash_units.real_units}

for name in sys.argv[2:] or USUAL:
    print(f"== {name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="wheelfit-bench-") as folder:
        for line in ALL[name](Path(folder), Path(sys.argv[1])):
            print(line, flush=True)
