"""The package's real backend, for the hooks that compile nothing, and for editable installs."""

import functools
import importlib
import importlib.util
import json
import os
import sys
import types
from pathlib import Path
from typing import Any, Dict, List, Optional

# The build environment comes last, so that the target's torch is the one that is found.
EDITABLE = """import importlib, json, sys
del sys.path[0]
first, last, backend, folder, settings = json.loads(sys.argv.pop())
sys.path[:] = [*first, *sys.path, *last]
module, _, attributes = backend.partition(":")
backend = importlib.import_module(module)
for attribute in filter(None, attributes.split(".")):
    backend = getattr(backend, attribute)
backend.build_editable(folder, settings)
"""


def project() -> Dict[str, Any]:
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    return dict(toml.loads(Path("pyproject.toml").read_text(encoding="utf-8")))


def _name() -> str:
    own = project().get("tool", {}).get("wheelfit", {})
    return str(own.get("fallback", "setuptools.build_meta"))


def _backend_path() -> List[str]:
    return [os.path.abspath(each) for each in project()["build-system"].get("backend-path", [])]


def missing_requirements() -> List[str]:
    """The default backend need not be listed. Before 70.1 it needs `wheel` too."""
    is_default = _name().startswith("setuptools.")
    return ["setuptools>=64", "wheel"] if is_default and not _has("setuptools") else []


def _has(module: str) -> bool:
    return module in sys.modules or importlib.util.find_spec(module) is not None


def _stand_in_for_torch() -> None:
    """Enough of it for a setup.py to describe its extensions."""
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


def call(hook: str, default: Any, *arguments: Any) -> Any:
    """`default` answers for a backend that lacks the hook; with None it must have it."""
    if not _has("torch") and _has("setuptools"):
        _stand_in_for_torch()
    module, _, attributes = _name().partition(":")
    path = filter(None, attributes.split("."))
    backend = functools.reduce(getattr, path, importlib.import_module(module))
    if default is not None and not hasattr(backend, hook):
        return default
    return getattr(backend, hook)(*arguments)


def editable_command(python: str, folder: str, settings: Optional[Dict[str, Any]]) -> List[str]:
    own = [each for each in sys.path if os.path.basename(each).endswith("-packages")]
    return [python, "-c", EDITABLE, json.dumps([_backend_path(), own, _name(), folder, settings])]
