"""The sitecustomize.py of each start-up hook. base/module.c ends it with a call of `start`."""

import os
import sys
from importlib import import_module, machinery


def run_hidden_sitecustomize(folder: str) -> None:
    """Python imports only the first one, but the user, pip or another hook may have one too."""
    later = sys.path[sys.path.index(folder) + 1 :]
    spec = machinery.PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader and spec.origin != __file__:
        sys.modules["sitecustomize"] = import_module("importlib.util").module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


def start(package: str) -> None:
    """Importing the package starts its hook. As a script, this also calls the hook's `main`."""
    folder = os.path.dirname(os.path.abspath(__file__))
    if __name__ == "__main__":
        sys.path.append(folder)
        hook = import_module(package).hook
        sys.path.pop()
        hook.main(*sys.argv[1:])
        return
    try:
        run_hidden_sitecustomize(folder)
    finally:
        import_module(package)
