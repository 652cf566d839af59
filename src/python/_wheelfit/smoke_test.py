"""Loads a staged package's libraries, and runs its recipe's test on a GPU, for install/import.c."""

import ctypes
import importlib
import os
import subprocess
import sys
from typing import Any

from .import_test import use_staged

INCONCLUSIVE = 75
BUSY = ("out of memory", "busy or unavailable", "ALLOC_FAILED", "CUBLAS_STATUS_NOT_INITIALIZED")


def target_of(torch: Any, device: int) -> str:
    properties = torch.cuda.get_device_properties(device)
    if torch.version.hip:
        return str(properties.gcnArchName).partition(":")[0]
    return f"sm_{properties.major}{properties.minor}"


def load_in_new_python(library: str) -> None:
    """Windows cannot fork, so torch is imported again."""
    code = "import sys; sys.path[:] = sys.argv[2:]; import ctypes, torch; ctypes.CDLL(sys.argv[1])"
    if subprocess.call([sys.executable, "-B", "-c", code, os.path.normpath(library), *sys.path]):
        sys.exit(1)


def load_apart(library: str) -> None:
    """A package's CPU and GPU libraries may register the same operators, and abort together."""
    if os.name == "nt":
        load_in_new_python(library)
        return
    child = os.fork()
    if child == 0:
        try:
            ctypes.CDLL(library)
        except OSError as error:
            print(error, file=sys.stderr, flush=True)
            os._exit(1)
        os._exit(0)
    status = os.waitpid(child, 0)[1]
    if status:
        sys.exit(f"Python died loading {library}" if os.WIFSIGNALED(status) else 1)


def give_up(reason: str) -> None:
    print(reason, file=sys.stderr)
    sys.exit(INCONCLUSIVE)


def main(staged: str, purelib: str, platlib: str, test: str, gpus: str, *libraries: str) -> None:
    use_staged(staged, purelib, platlib)
    torch = importlib.import_module("torch")
    for library in libraries:
        load_apart(library)
    if not test:
        return
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    devices = [i for i in range(count) if not gpus or target_of(torch, i) in gpus.split()]
    if not devices:
        give_up("its libraries load, but torch sees no GPU that it is for")
    try:
        torch.cuda.set_device(devices[0])
        exec(compile(test, "<the recipe's smoke test>", "exec"), {"torch": torch})
        torch.cuda.synchronize()
    except RuntimeError as error:
        if any(sign in str(error) for sign in BUSY):
            give_up("the GPU is busy or full")
        raise
