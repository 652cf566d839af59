"""Enough of torch for a setup.py to describe its extensions, for the backend and for `run`."""

import importlib
import importlib.util
import sys
import types
from typing import Any, Dict, List


def has(module: str) -> bool:
    return module in sys.modules or importlib.util.find_spec(module) is not None


def stand_in_for_missing_torch() -> None:
    if has("torch") or not has("setuptools"):
        return
    setuptools = importlib.import_module("setuptools")
    build_ext = importlib.import_module("setuptools.command.build_ext").build_ext
    build_extension: Any = type("BuildExtension", (build_ext,), {})
    build_extension.with_options = lambda **options: build_extension

    def extension(name: str, sources: List[str], *arguments: Any, **options: Any) -> Any:
        return setuptools.Extension(name, sources, depends=options.get("depends", []))

    members: Dict[str, Dict[str, Any]] = {
        "torch": {"__version__": "0.0.0"},
        "torch._C": {"_GLIBCXX_USE_CXX11_ABI": True},
        "torch.cuda": {"is_available": lambda: False, "device_count": lambda: 0},
        "torch.version": {"cuda": None, "hip": None},
        "torch.utils": {},
        "torch.utils.cpp_extension": {
            **dict.fromkeys(["CUDAExtension", "CppExtension"], extension),
            **dict.fromkeys(["CUDA_HOME", "ROCM_HOME", "IS_HIP_EXTENSION"]),
            **dict.fromkeys(["include_paths", "library_paths"], lambda *arguments, **options: []),
            "BuildExtension": build_extension,
        },
    }
    for name, contents in members.items():
        module = sys.modules[name] = types.ModuleType(name)
        vars(module).update(contents, __path__=[])
        parent, _, own = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], own, module)
