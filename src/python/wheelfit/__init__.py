"""Installs compiled PyTorch extensions that fit this machine. The work is the program's."""

import os
import shutil
from importlib import metadata


def find_program() -> str:
    """Finds the wheelfit program that was installed with this package, or else the one on PATH."""
    try:
        files = metadata.files("wheelfit") or []
    except metadata.PackageNotFoundError:
        files = []
    names = ("wheelfit", "wheelfit.exe")
    installed = [os.path.abspath(str(file.locate())) for file in files if file.name in names]
    for path in [*installed, "wheelfit"]:
        found = shutil.which(path)
        if found:
            return found
    raise FileNotFoundError("the wheelfit program is neither beside its package nor on PATH")
