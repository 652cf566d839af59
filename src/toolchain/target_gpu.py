"""A sitecustomize that gives a build the answers of the GPU it is for, which may not be here.

overlay.c sets _WHEELFIT_GPUS to names such as "sm_90 gfx942".
"""

import functools
import importlib.machinery
import importlib.util
import os
import re
import sys
import types
from typing import Any, Callable, Dict, List, Optional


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
        present = [real.get_device_properties(device) for device in range(count)]
        return {(gpu.major, gpu.minor) for gpu in gpus} <= {
            (gpu.major, gpu.minor) for gpu in present
        }

    def either(name: str, answer: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(getattr(real, name))
        def ask(*arguments: object, **options: object) -> object:
            # Told of a GPU, torch and other installed libraries would go on to use it.
            is_library = sys._getframe(1).f_code.co_filename.startswith(site)
            return (getattr(real, name) if is_library or is_here() else answer)(
                *arguments, **options
            )

        return ask

    for name, answer in answers_of(gpus).items():
        if hasattr(real, name):
            setattr(torch.cuda, name, either(name, answer))


class TorchFinder:
    """Importing torch takes seconds, so it is left to the programs that want it."""

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> Optional[importlib.machinery.ModuleSpec]:
        spec = importlib.machinery.PathFinder.find_spec(name) if name == "torch" else None
        loader: Any = spec and spec.loader
        if not loader:
            return None
        execute = loader.exec_module

        def exec_module(torch: types.ModuleType) -> None:
            execute(torch)
            stand_in(torch, os.environ.get("_WHEELFIT_GPUS", "").split())

        loader.exec_module = exec_module
        return spec


def run_hidden_sitecustomize() -> None:
    """Distributions and pip's build isolation have their own."""
    later = sys.path[sys.path.index(os.path.dirname(__file__)) + 1 :]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader and spec.origin != __file__:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


# One wheelfit may run under another.
if not any(type(finder).__name__ == "TorchFinder" for finder in sys.meta_path):
    sys.meta_path.insert(0, TorchFinder())
run_hidden_sitecustomize()
