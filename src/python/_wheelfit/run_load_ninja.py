"""Carries out a build for run_load.py, as the command of `wheelfit throttle`.

Usage: SCRATCH PLACEHOLDER shown|kept. SCRATCH holds the open build file, where PLACEHOLDER stands
for the toolkit. It gets a result, and the output of ninja unless that is shown.
api/throttle.c sets the variables that name the build's folder, the toolkit and the cache.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from typing import List


def for_ninja(path: str) -> str:
    return shlex.quote(path).replace("$", "$$")


def fill_in(text: str, placeholder: str) -> str:
    """The compilers are shims. The toolkit is named directly, since it outlasts the cache."""
    toolkit = os.environ.get("_WHEELFIT_TOOLKIT_HOME", "")
    gpu_compiler = shutil.which("hipcc" if "-DWITH_HIP" in text else "nvcc") or ""
    text = text.replace("\ncxx =\n", f"\ncxx = {for_ninja(os.environ['CXX'])}\n")
    text = text.replace("\nnvcc =\n", f"\nnvcc = {for_ninja(gpu_compiler)}\n")
    # torch leaves this folder out too, since naming it breaks libstdc++'s #include_next.
    if toolkit == "/usr":
        text = re.sub(f"-(isystem |I){placeholder}/include", "", text)
    if not os.path.exists(f"{toolkit}/lib64"):
        text = text.replace(f"{placeholder}/lib64", f"{placeholder}/lib")
    return text.replace(f"{placeholder}/", f"{for_ninja(toolkit)}/")


def headers() -> List[str]:
    """Those in wheelfit's cache are left out, so that pruning it leaves the build current."""
    listing = os.fsdecode(subprocess.check_output(["ninja", "-t", "deps"]))
    paths = set(re.findall(r"^    (.+)", listing, re.MULTILINE))
    cache = os.environ["_WHEELFIT_CACHE_ROOT"]
    roots = (os.path.join(cache, ""), os.path.join(os.path.realpath(cache), ""))
    return sorted(path for path in paths if not path.startswith(roots))


def main(scratch: str, placeholder: str, output: str) -> int:
    # Our standard input ends with the user's script. Once we exit, the throttle ends the rest.
    threading.Thread(target=lambda: os.read(0, 1) or os._exit(1), daemon=True).start()
    text = fill_in(os.fsdecode(Path(scratch, "build.ninja").read_bytes()), placeholder)
    os.chdir(os.environ["_WHEELFIT_LOAD_FOLDER"])
    Path("build.ninja").write_bytes(os.fsencode(text))
    # The log may call an object current that was made otherwise. The object cache knows better.
    Path(".ninja_log").unlink(missing_ok=True)
    with open(os.path.join(scratch, "output"), "wb") as log:
        status = subprocess.call(
            ["ninja", "-v", "-j", os.environ["MAX_JOBS"]],
            stdin=subprocess.DEVNULL,
            stdout=None if output == "shown" else log,
            stderr=subprocess.STDOUT,
        )
    if status:
        return 1
    gpus = os.environ.get("_WHEELFIT_BUILT_FOR", "").split(";")
    with open(os.path.join(scratch, "result.json"), "w") as result:
        json.dump({"headers": headers(), "gpus": list(filter(None, gpus))}, result)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
