"""Lets this Python use the extensions that `wheelfit run` has built for torch's `load`.

A .pth file imports this at every start, so it loads nothing until torch's builder is imported.
To remove it, delete this folder and the .pth file of the same name.
"""

from .import_hook import TORCH_BUILDER, after_import


def attach(builder: object) -> None:
    from .run_load_record import Hooks

    Hooks().attach(builder)


def start() -> None:
    after_import(TORCH_BUILDER, attach)
