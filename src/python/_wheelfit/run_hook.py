"""The start-up hook of `wheelfit run`, whose folder run_hooks.h describes.

Every Python under `run` imports this, however old, so it loads nothing more until it sees an
installer or torch's builder.
"""

import os
import sys

from .import_hook import TORCH_BUILDER, after_import, is_present


class InstallerWatcher:
    """A finder that finds nothing. It notices pip and uv's module, however they were started."""

    def find_spec(self, name: str, *_: object) -> None:
        if name.startswith("pip._") and is_present():
            from . import run_pip

            run_pip.on_import(name)
        elif name == "uv.__main__" and is_present():
            from . import run_process

            run_process.redirect_uv_module()


def attach(builder: object) -> None:
    from .run_load import Hooks

    Hooks().attach(builder)


def start() -> None:
    if sys.version_info[:2] < (3, 8):
        return
    if "_WHEELFIT_LOCKING" in os.environ:
        from . import placeholder

        placeholder.stand_in_for_missing_torch()
    elif "_WHEELFIT_RUN" in os.environ:
        sys.meta_path.insert(0, InstallerWatcher())
        after_import(TORCH_BUILDER, attach)
        if os.path.basename(sys.argv[0]) == "setup.py":
            from . import run_process

            run_process.throttle_setup_py()


def main(tool: str, program: str, *arguments: str) -> None:
    """helper/stand_in.c comes here in the place of uv, and of the Python that is to run pip."""
    if tool == "uv":
        from . import run_uv

        run_uv.main(program, list(arguments))
    import runpy

    sys.argv = [program, *arguments]
    runpy.run_path(program, run_name="__main__")
