"""Changes a module as it is imported. Importing torch takes seconds, so no hook does it itself."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

# Every start of Python may import this file, and importing `typing` would slow that down.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

TORCH_BUILDER = "torch.utils.cpp_extension"


def is_present() -> bool:
    """A process may outlive the folder of its hooks, and can then import no more of them."""
    return os.path.exists(__file__)


def after_import(wanted: str, change: "Callable[[Any], None]") -> None:
    """If several hooks want one module, only the last to ask gets it."""

    class Finder:
        def find_spec(self, name: str, path: "Any" = None, *_: object) -> "ModuleSpec | None":
            spec = PathFinder.find_spec(name, path) if name == wanted and is_present() else None
            loader: Any = spec and spec.loader
            if not loader:
                return None
            execute = loader.exec_module

            def exec_module(module: object) -> None:
                execute(module)
                change(module)

            loader.exec_module = exec_module
            return spec

    sys.meta_path.insert(0, Finder())
