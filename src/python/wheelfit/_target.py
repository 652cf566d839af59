"""Finding, from inside a build's isolation, the environment that the wheel is for."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Dict, NoReturn, Optional

from wheelfit import _fallback
from wheelfit._installer import Process, find_installer, users_folder
from wheelfit._program import MISFIT, stop
from wheelfit._torch_change import TORCH, risk_to_torch

TEMPORARY = re.compile(r"/(pip-build-env-|build-env-|builds-v\d+/)")
# What an installer sets for a build. The target's Python must see them as the user had them.
ISOLATION = ("PYTHONPATH", "PYTHONNOUSERSITE", "VIRTUAL_ENV")


def _give_up(reason: str) -> NoReturn:
    stop(
        f"cannot tell which torch this wheel is for: {reason}\n"
        "hint: set WHEELFIT_PYTHON to the interpreter of an environment that has that torch",
        MISFIT,
    )


def _installers_python(installer: Process) -> Optional[Path]:
    if not installer.is_uv:
        return _as_typed(installer.arguments[0], installer)
    # Flags, variables and files all steer uv's choice, but it holds a lock on what it chose.
    for lock in installer.open_files() if installer.is_pip_like else ():
        is_venv = lock.name == ".lock" and lock.with_name("pyvenv.cfg").is_file()
        if is_venv and not TEMPORARY.search(str(lock)):
            return lock.parent / "bin/python"
        # Its lock for a system or conda Python, which this build's environment is made from.
        if re.fullmatch(r"uv-[0-9a-f]+\.lock", lock.name):
            return Path(sys.base_prefix, "bin", "python{}.{}".format(*sys.version_info))
    return None


def _as_typed(name: str, installer: Process) -> Path:
    """Finds a program by the user's PATH and folder, since a build has others."""
    path = installer.variables.get("PATH")
    return installer.folder / (("/" not in name and shutil.which(name, path=path)) or name)


def _was_given_torch() -> bool:
    """uv's `match-runtime` gives a build the user's torch. A listed one could be any torch."""
    listed = any(map(TORCH.match, _fallback.project()["build-system"]["requires"]))
    return not listed and importlib.util.find_spec("torch") is not None


def _torch_version(python: str, variables: Dict[str, str]) -> str:
    ask = "from importlib.metadata import version; print(version('torch'))"
    answer = subprocess.run([python, "-c", ask], env=variables, capture_output=True, text=True)
    return answer.stdout.strip()


def find_target(variables: Dict[str, str]) -> Dict[str, str]:
    """Returns the variables to run the program with, WHEELFIT_PYTHON among them."""
    installer = find_installer()
    is_temporary = TEMPORARY.search(sys.prefix)
    if is_temporary or TEMPORARY.search(variables.get("PYTHONPATH", "")):
        original = installer.variables if installer else {}
        variables = {name: value for name, value in variables.items() if name not in ISOLATION}
        variables.update({name: original[name] for name in ISOLATION if name in original})

    named = variables.get("WHEELFIT_PYTHON")
    if named:
        if os.path.exists(users_folder() / named):
            named = str(users_folder() / named)
        elif installer:
            named = str(_as_typed(named, installer))
        is_prefix = os.path.isabs(named) and os.path.isdir(named)
        python = os.path.join(named, "bin/python") if is_prefix else named
        return {**variables, "WHEELFIT_PYTHON": python}

    python = sys.executable
    if is_temporary and not _was_given_torch():
        found = _installers_python(installer) if installer else None
        if not found or not found.is_file():
            _give_up("the build is isolated, and its installer does not name an environment")
        python = str(found)
    risk = installer and risk_to_torch(installer, lambda: _torch_version(python, variables))
    if risk:
        _give_up(risk)
    return {**variables, "WHEELFIT_PYTHON": python}
