"""Repairs the modules of one folder as they are imported, since its files must not be changed.

An editable carries a copy that is imported whenever Python starts, so this imports little.
"""

from __future__ import annotations

import io
import os
from importlib.machinery import SourceFileLoader
from types import CodeType


def is_in(folder: str, path: str) -> bool:
    """An environment, or Python itself, may well lie in the project's folder."""
    path, starts = os.path.abspath(path), (folder + os.sep, os.path.realpath(folder) + os.sep)
    return not path.startswith(os.path.dirname(os.__file__) + os.sep) and any(
        path.startswith(start) and "-packages/" not in path[len(start) :] for start in starts
    )


def repaired(path: str, names: str) -> bytes | None:
    import json

    from .old_names import repair

    with open(path, "rb") as file:
        changed = repair({path: file.read()}, json.loads(names), set())
    return changed.get(path)


def repair_texts(folder: str, names: str) -> None:
    """setuptools reads a setup.py by this function, and TorchScript a function's source."""
    import tokenize

    plain = tokenize.open

    def open_repaired(path: str) -> object:
        source = is_in(folder, os.fsdecode(path)) and repaired(path, names)
        if not source:
            return plain(path)
        encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
        return io.TextIOWrapper(io.BytesIO(source), encoding)

    if getattr(plain, "__module__", None) != __name__:
        setattr(tokenize, "open", open_repaired)  # noqa: B010


def start(folder: str, names: str, is_build: bool) -> None:
    plain = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, name: str) -> CodeType | None:
        source = is_in(folder, self.path) and repaired(self.path, names)
        if not source:
            return plain(self, name)
        repair_texts(folder, names)
        # No bytecode is written, since other environments share the folder.
        return self.source_to_code(source, self.path)

    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010
    if is_build:
        repair_texts(folder, names)
