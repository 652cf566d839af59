"""Tries a staged package for smoke.c. Usage: TEST GPUS LIBRARY..."""

import sys

if sys.path and not sys.path[0]:
    del sys.path[0]

import ctypes
import importlib
from typing import Any, List, Optional

INCONCLUSIVE = 75
BUSY = ("out of memory", "busy or unavailable", "ALLOC_FAILED", "CUBLAS_STATUS_NOT_INITIALIZED")


def target_of(torch: Any, device: int) -> str:
    properties = torch.cuda.get_device_properties(device)
    if torch.version.hip:
        return str(properties.gcnArchName).partition(":")[0]
    return f"sm_{properties.major}{properties.minor}"


def choose_device(torch: Any, gpus: List[str]) -> Optional[int]:
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return next((i for i in range(count) if not gpus or target_of(torch, i) in gpus), None)


def give_up(reason: str) -> None:
    print(reason, file=sys.stderr)
    sys.exit(INCONCLUSIVE)


def main(test: str, gpus: str, *libraries: str) -> None:
    torch = importlib.import_module("torch")
    for library in libraries:
        ctypes.CDLL(library)
    if not test:
        return
    device = choose_device(torch, gpus.split())
    if device is None:
        give_up("its libraries load, but torch sees no GPU that it is for")
    try:
        torch.cuda.set_device(device)
        exec(compile(test, "<the recipe's smoke test>", "exec"), {"torch": torch})
        torch.cuda.synchronize()
    except RuntimeError as error:
        if any(sign in str(error) for sign in BUSY):
            give_up("the GPU is busy or full")
        raise


main(*sys.argv[1:])
