"""Usage: run.py DATA [BENCH...]. docs/performance.md describes each benchmark and its baseline.

Each module here lists its benchmarks in USUAL, and in ON_REQUEST those that take long.
"""

import importlib
import sys
import tempfile
from pathlib import Path

usual, on_request = {}, {}
for path in sorted(Path(__file__).parent.glob("*.py")):
    if path.stem != "run":
        module = importlib.import_module(path.stem)
        usual.update(getattr(module, "USUAL", {}))
        on_request.update(getattr(module, "ON_REQUEST", {}))

for name in sys.argv[2:] or usual:
    print(f"== {name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="wheelfit-bench-") as folder:
        for line in {**usual, **on_request}[name](Path(folder), Path(sys.argv[1])):
            print(line, flush=True)
