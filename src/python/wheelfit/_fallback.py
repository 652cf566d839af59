"""The package's real backend, for the hooks that compile nothing, and for editable installs."""

import functools
import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any, Dict, List, Optional

from wheelfit._placeholder import has, stand_in_for_missing_torch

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
    return ["setuptools>=64", "wheel"] if is_default and not has("setuptools") else []


def call(hook: str, default: Any, *arguments: Any) -> Any:
    """`default` answers for a backend that lacks the hook; with None it must have it."""
    stand_in_for_missing_torch()
    module, _, attributes = _name().partition(":")
    path = filter(None, attributes.split("."))
    backend = functools.reduce(getattr, path, importlib.import_module(module))
    if default is not None and not hasattr(backend, hook):
        return default
    return getattr(backend, hook)(*arguments)


def editable_command(python: str, folder: str, settings: Optional[Dict[str, Any]]) -> List[str]:
    own = [each for each in sys.path if os.path.basename(each).endswith("-packages")]
    return [python, "-c", EDITABLE, json.dumps([_backend_path(), own, _name(), folder, settings])]
