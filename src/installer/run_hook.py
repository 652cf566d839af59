"""The way into the hooks of `wheelfit run`, whose folder run_hooks.h describes.

Every Python under `run` imports this as its sitecustomize, so it loads nothing more until it sees
an installer or torch's builder. The stand-ins of helper/stand_in.c run it as a script.
"""

import os
import sys

SITE = os.path.dirname(os.path.abspath(__file__))
MODULES = os.path.join(os.path.dirname(SITE), "modules")


def call(module: str, function: str, *arguments: object) -> None:
    """Our modules are on the path only while they load, so that they hide none of the user's."""
    # A process may outlive its `run`.
    if not os.path.isdir(MODULES):
        return
    sys.path.insert(0, MODULES)
    try:
        loaded = __import__(module)
    finally:
        sys.path.remove(MODULES)
    getattr(loaded, function)(*arguments)


class BuilderWatcher:
    """Hooks the module that has torch's `load`, as it is imported."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name != "torch.utils.cpp_extension" or not os.path.isdir(MODULES):
            return None
        # This is the user's own program, whose modules may have the names of ours.
        ours = [os.path.splitext(each)[0] for each in os.listdir(MODULES)]
        hidden = {each: sys.modules.pop(each) for each in ours if each in sys.modules}
        sys.path.insert(0, MODULES)
        try:
            return __import__("run_load").Hooks().find_spec(name, path)
        finally:
            sys.path.remove(MODULES)
            for each in ours:
                sys.modules.pop(each, None)
            sys.modules.update(hidden)


class InstallerWatcher:
    """A finder that finds nothing. It notices pip and uv's module, however they were started."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pip._internal":
            call("run_pip", "stay_in_this_python")
        elif name.startswith("pip._internal.commands."):
            call("run_pip", "intercept")
        elif name == "uv.__main__":
            call("run_process", "redirect_uv_module")


def run_hidden_sitecustomize() -> None:
    """A distribution may have a sitecustomize of its own, which ours would hide."""
    from importlib.machinery import PathFinder

    spec = PathFinder.find_spec("sitecustomize", sys.path[sys.path.index(SITE) + 1 :])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


def as_sitecustomize() -> None:
    if sys.version_info[:2] < (3, 8):
        return
    if "_WHEELFIT_LOCKING" in os.environ:
        call("_placeholder", "stand_in_for_missing_torch")
    elif "_WHEELFIT_RUN" in os.environ:
        sys.meta_path[:0] = [InstallerWatcher(), BuilderWatcher()]  # type: ignore[list-item]
        if os.path.basename(sys.argv[0]) == "setup.py":
            call("run_process", "throttle_setup_py")


def as_script(tool: str, program: str, *arguments: str) -> None:
    if tool == "uv":
        call("run_uv", "main", program, list(arguments))
        return
    import runpy

    if sys.version_info[:2] >= (3, 8):
        sys.meta_path.insert(0, InstallerWatcher())
    sys.argv = [program, *arguments]
    runpy.run_path(program, run_name="__main__")


if __name__ == "__main__":
    as_script(*sys.argv[1:])
else:
    try:
        as_sitecustomize()
    finally:
        run_hidden_sitecustomize()
