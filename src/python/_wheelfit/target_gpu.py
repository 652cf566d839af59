"""A start-up hook that gives a build the answers of the GPU it is for, which may not be here.

overlay.c sets _WHEELFIT_GPUS to names such as "sm_90 gfx942".
"""

import functools
import os
import re
import sys
import types
from typing import Any, Callable, Dict, List

from .import_hook import after_import


def properties_of(name: str) -> types.SimpleNamespace:
    parts = re.match(r"sm_(\d+)(\d)" if name.startswith("sm_") else r"gfx(\d+)(\d).", name)
    major, minor = map(int, parts.groups()) if parts else (0, 0)
    return types.SimpleNamespace(name=name, gcnArchName=name, major=major, minor=minor)


def answers_of(gpus: List[types.SimpleNamespace]) -> Dict[str, Callable[..., object]]:
    def properties(device: object = None) -> types.SimpleNamespace:
        return gpus[int(re.sub(r"\D", "", str(device)) or 0)]

    def capability(device: object = None) -> object:
        return properties(device).major, properties(device).minor

    return {
        "is_available": lambda: True,
        "is_bf16_supported": lambda *_, **__: all(gpu.major >= 8 for gpu in gpus),
        "device_count": lambda: len(gpus),
        "current_device": lambda: 0,
        "get_device_name": lambda device=None: properties(device).name,
        "get_device_capability": capability,
        "get_device_properties": properties,
    }


def stand_in(torch: Any, names: List[str]) -> None:
    real = types.SimpleNamespace(**vars(torch.cuda))
    site = os.path.dirname(torch.__path__[0]) + os.sep
    gpus = [properties_of(name) for name in names]

    @functools.lru_cache(maxsize=None)
    def is_here() -> bool:
        count = real.device_count() if real.is_available() else 0
        present = {
            (each.major, each.minor) for each in map(real.get_device_properties, range(count))
        }
        return all((gpu.major, gpu.minor) in present for gpu in gpus)

    def either(own: Callable[..., object], answer: Callable[..., object]) -> object:
        @functools.wraps(own)
        def ask(*arguments: object, **options: object) -> object:
            # If they were told of a GPU, torch and other installed libraries would go on to use it.
            is_library = sys._getframe(1).f_code.co_filename.startswith(site)
            return (own if is_library or is_here() else answer)(*arguments, **options)

        return ask

    for name, answer in answers_of(gpus).items():
        if hasattr(real, name):
            setattr(torch.cuda, name, either(getattr(real, name), answer))


def start() -> None:
    after_import("torch", lambda torch: stand_in(torch, os.getenv("_WHEELFIT_GPUS", "").split()))
