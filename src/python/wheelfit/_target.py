"""Finding, from inside a build's isolation, the environment that the wheel is for."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, NoReturn, Optional

from wheelfit import _fallback

TEMPORARY = re.compile(r"/(pip-build-env-|build-env-|builds-v\d+/)")
TORCH = re.compile(r"torch(?![\w.-])")
# What an installer sets for a build. The target's Python must see them as the user had them.
ISOLATION = ("PYTHONPATH", "PYTHONNOUSERSITE", "VIRTUAL_ENV")


class Installer(NamedTuple):
    arguments: List[str]
    variables: Dict[str, str]
    folder: Path

    @property
    def is_uv(self) -> bool:
        return os.path.basename(self.arguments[0]) == "uv"

    def option(self, *flags: str) -> Optional[str]:
        for argument, following in zip(self.arguments, [*self.arguments[1:], ""]):
            flag, _, value = argument.partition("=")
            if flag in flags:
                return value or following
            if argument[:2] in flags:
                return argument[2:]
        return None


def _give_up(reason: str) -> NoReturn:
    sys.exit(
        f"wheelfit: cannot tell which torch this wheel is for: {reason}\n"
        "hint: set WHEELFIT_PYTHON to the interpreter of an environment that has that torch"
    )


def _ancestors() -> Iterator[Installer]:
    pid = os.getppid()
    while pid > 0:
        proc = Path(f"/proc/{pid}")
        try:
            words, settings = (
                os.fsdecode((proc / name).read_bytes()).split("\0")[:-1]
                for name in ("cmdline", "environ")
            )
            variables = dict(each.partition("=")[::2] for each in settings)
            yield Installer(words or [""], variables, (proc / "cwd").resolve())
            pid = int((proc / "stat").read_text().rpartition(")")[2].split()[1])
        except OSError:
            return


def _is_pip(process: Installer) -> bool:
    names = [os.path.basename(each) for each in process.arguments[1:6]]
    return any(re.fullmatch(r"(-m)?pip[\d.]*|__pip-runner__\.py", name) for name in names)


def _uv_environment(uv: Installer) -> Optional[Path]:
    """As `uv pip` chooses it. None where that takes a search of uv's own."""
    variables = uv.variables
    named = uv.option("--python", "-p") or variables.get("UV_PYTHON")
    if named:
        return uv.folder / named if "/" in named or (uv.folder / named).is_dir() else None
    if "UV_INTERNAL__PARENT_INTERPRETER" in variables:
        return Path(variables["UV_INTERNAL__PARENT_INTERPRETER"])
    if "--system" in uv.arguments or variables.get("UV_SYSTEM_PYTHON"):
        return None
    if variables.get("VIRTUAL_ENV"):
        return uv.folder / variables["VIRTUAL_ENV"]
    nearby = (each / ".venv" for each in (uv.folder, *uv.folder.parents))
    found = next((each for each in nearby if (each / "pyvenv.cfg").is_file()), None)
    # Whether an active conda environment comes first depends on its name.
    conda = variables.get("CONDA_PREFIX")
    return None if conda and found else found or (Path(conda) if conda else None)


def _installers_python(installer: Optional[Installer]) -> Optional[Path]:
    if installer is None or (installer.is_uv and "pip" not in installer.arguments):
        return None
    if installer.is_uv:
        found = _uv_environment(installer)
        return found / "bin/python" if found and found.is_dir() else found
    name = installer.arguments[0]
    found_on_path = (
        None if "/" in name else shutil.which(name, path=installer.variables.get("PATH"))
    )
    return installer.folder / (found_on_path or name)


def _was_given_torch() -> bool:
    """By the user, as uv's `match-runtime` does; one that the project lists could be any torch."""
    listed = any(map(TORCH.match, _fallback.project()["build-system"]["requires"]))
    return not listed and importlib.util.find_spec("torch") is not None


def _check_torch_stays(installer: Installer, python: str, variables: Dict[str, str]) -> None:
    """Wheels are built before anything is installed, so a torch in the same command comes later."""
    upgrades = {"-U", "--upgrade"} & set(installer.arguments)
    for request in filter(TORCH.match, installer.arguments):
        ask = "from importlib.metadata import version; print(version('torch'))"
        answer = subprocess.run([python, "-c", ask], env=variables, capture_output=True, text=True)
        installed, bound = answer.stdout.strip(), request[len("torch") :].replace(" ", "")
        stays = bound in (f"=={installed}", f"=={installed.partition('+')[0]}")
        if not installed or not (stays or (not bound and not upgrades)):
            _give_up(f"the same command asks for {request}. Install torch first")


def find_target(variables: Dict[str, str]) -> Dict[str, str]:
    """The variables to run the program with, WHEELFIT_PYTHON among them."""
    installer = next((each for each in _ancestors() if each.is_uv or _is_pip(each)), None)
    is_temporary = TEMPORARY.search(sys.prefix)
    if is_temporary or TEMPORARY.search(variables.get("PYTHONPATH", "")):
        original = installer.variables if installer else {}
        variables = {name: value for name, value in variables.items() if name not in ISOLATION}
        variables.update({name: original[name] for name in ISOLATION if name in original})

    named = variables.get("WHEELFIT_PYTHON")
    if named:
        # The hook runs in the source's folder, not in the user's.
        path = (installer.folder if installer else Path()) / named
        named = str(path / "bin/python" if path.is_dir() else path if "/" in named else named)
        return {**variables, "WHEELFIT_PYTHON": named}

    python = sys.executable
    if is_temporary and not _was_given_torch():
        found = _installers_python(installer)
        if not found or not found.is_file():
            _give_up("the build is isolated, and its installer does not name an environment")
        python = str(found)
    if installer:
        _check_torch_stays(installer, python, variables)
    return {**variables, "WHEELFIT_PYTHON": python}
