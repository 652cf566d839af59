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
from wheelfit._installer import Process, find_installer
from wheelfit._program import MISFIT, stop

TEMPORARY = re.compile(r"/(pip-build-env-|build-env-|builds-v\d+/)")
TORCH = re.compile(r"torch(?![\w.-])", re.IGNORECASE)
TORCH_WHEEL = re.compile(r"(.*/)?torch-\d[^/]*\.whl(#.*)?")
# What an installer sets for a build. The target's Python must see them as the user had them.
ISOLATION = ("PYTHONPATH", "PYTHONNOUSERSITE", "VIRTUAL_ENV")
# With these an installer takes the newest torch, whichever is there. pip accepts abbreviations.
PIP_RENEWS = r"--(force|ignore-i|target)\S*|-[qvU]*[It]\S*|--upgrade-strategy[ =]eager"
UV_RENEWS = r"--(upgrade|reinstall|force-reinstall)(-package[ =]torch)?|-[qvn]*(U\S*|P ?torch)"


def _give_up(reason: str) -> NoReturn:
    stop(
        f"cannot tell which torch this wheel is for: {reason}\n"
        "hint: set WHEELFIT_PYTHON to the interpreter of an environment that has that torch",
        MISFIT,
    )


def _uvs_python(uv: Process) -> Optional[Path]:
    """Flags, variables and files all steer uv's choice, but it holds a lock on what it chose."""
    if "pip" not in uv.arguments:
        return None
    for lock in uv.open_files():
        is_venv = lock.name == ".lock" and lock.with_name("pyvenv.cfg").is_file()
        if is_venv and not TEMPORARY.search(str(lock)):
            return lock.parent / "bin/python"
        # Its lock for a system or conda Python, which this build's environment is made from.
        if re.fullmatch(r"uv-[0-9a-f]+\.lock", lock.name):
            return Path(sys.base_prefix, "bin", "python{}.{}".format(*sys.version_info))
    return None


def _pips_python(pip: Process) -> Path:
    name = pip.arguments[0]
    found_on_path = None if "/" in name else shutil.which(name, path=pip.variables.get("PATH"))
    return pip.folder / (found_on_path or name)


def _was_given_torch() -> bool:
    """By the user, as uv's `match-runtime` does; one that the project lists could be any torch."""
    listed = any(map(TORCH.match, _fallback.project()["build-system"]["requires"]))
    return not listed and importlib.util.find_spec("torch") is not None


def _check_torch_stays(installer: Process, python: str, variables: Dict[str, str]) -> None:
    """Wheels are built before anything is installed, so a torch in the same command comes later."""
    words = installer.arguments[1:]
    requests = [each for each in words if TORCH.match(each) or TORCH_WHEEL.fullmatch(each)]
    bounds = {each[len("torch") :].replace(" ", "") for each in requests}
    if requests:
        ask = "from importlib.metadata import version; print(version('torch'))"
        answer = subprocess.run([python, "-c", ask], env=variables, capture_output=True, text=True)
        installed = answer.stdout.strip()
        if installed and bounds & {f"=={installed}", f"=={installed.partition('+')[0]}"}:
            return
        if not installed or bounds != {""} or {"-U", "--upgrade"} & set(words):
            _give_up(f"the same command asks for {' '.join(requests)}. Install torch first")

    flags = UV_RENEWS if installer.is_uv else PIP_RENEWS
    renewal = re.search(f" ({flags}) ", f" {' '.join(words)} ")
    # Only `uv pip` chooses anew: a uv project keeps to its lock.
    is_locked = installer.is_uv and "pip" not in words
    if renewal and not is_locked and (requests or "--no-deps" not in words):
        _give_up(f"{renewal[1]} may replace torch too. Add --no-deps, or torch==ITS_VERSION")


def find_target(variables: Dict[str, str]) -> Dict[str, str]:
    """The variables to run the program with, WHEELFIT_PYTHON among them."""
    installer = find_installer()
    is_temporary = TEMPORARY.search(sys.prefix)
    if is_temporary or TEMPORARY.search(variables.get("PYTHONPATH", "")):
        original = installer.variables if installer else {}
        variables = {name: value for name, value in variables.items() if name not in ISOLATION}
        variables.update({name: original[name] for name in ISOLATION if name in original})

    named = variables.get("WHEELFIT_PYTHON")
    if named:
        python = os.path.join(named, "bin/python") if os.path.isdir(named) else named
        return {**variables, "WHEELFIT_PYTHON": python}

    python = sys.executable
    if is_temporary and not _was_given_torch():
        find = _uvs_python if installer and installer.is_uv else _pips_python
        found = find(installer) if installer else None
        if not found or not found.is_file():
            _give_up("the build is isolated, and its installer does not name an environment")
        python = str(found)
    if installer:
        _check_torch_stays(installer, python, variables)
    return {**variables, "WHEELFIT_PYTHON": python}
