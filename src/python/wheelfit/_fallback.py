"""The package's real backend, for the hooks that compile nothing, and for editable installs."""

import json
import os
import sys
from importlib.metadata import EntryPoint
from typing import Any, Dict, List, Optional

from _wheelfit import toml
from _wheelfit.placeholder import has, stand_in_for_missing_torch

# The build environment comes last, so that the target's torch is the one that is found.
EDITABLE = """import json, sys
del sys.path[0]
first, last, backend, folder, settings = json.loads(sys.argv.pop())
sys.path[:] = [*first, *sys.path, *last]
from importlib.metadata import EntryPoint
EntryPoint("", backend, "").load().build_editable(folder, settings)
"""


def project() -> Dict[str, Any]:
    return toml.load("pyproject.toml")


def _name() -> str:
    own = project().get("tool", {}).get("wheelfit", {})
    return str(own.get("fallback", "setuptools.build_meta"))


def missing_requirements() -> List[str]:
    """The default backend need not be listed. Before 70.1 it needs `wheel` too."""
    is_default = _name().startswith("setuptools.")
    return ["setuptools>=64", "wheel"] if is_default and not has("setuptools") else []


def call(hook: str, default: Any, *arguments: Any) -> Any:
    """`default` answers for a backend that lacks the hook; with None it must have it."""
    stand_in_for_missing_torch()
    backend = EntryPoint("", _name(), "").load()
    if default is not None and not hasattr(backend, hook):
        return default
    return getattr(backend, hook)(*arguments)


def editable_command(python: str, folder: str, settings: Optional[Dict[str, Any]]) -> List[str]:
    own = [each for each in sys.path if os.path.basename(each).endswith("-packages")]
    first = [os.path.abspath(each) for each in project()["build-system"].get("backend-path", [])]
    return [python, "-c", EDITABLE, json.dumps([first, own, _name(), folder, settings])]
