"""Whether an installer's command may change torch, which it would do after building our wheel."""

import re
from typing import Callable, Iterator, List, Optional, Set

from wheelfit._installer import Process

TORCH = re.compile(r"torch(?![\w.-])", re.IGNORECASE)
TORCH_WHEEL = re.compile(r"(.*/)?torch-\d[^/]*\.whl(#.*)?")

# With these an installer takes the newest torch, whichever is there.
PIP_RENEWALS = ("force-reinstall", "ignore-installed", "target")
UV_RENEWALS = ("upgrade", "reinstall", "force-reinstall", "target", "prefix")
UV_RENEWALS_OF_ONE = ("--upgrade-package", "--reinstall-package")
SHORT = {"U": "upgrade", "I": "ignore-installed", "t": "target", "P": "upgrade-package"}


def _spelt_out(arguments: List[str]) -> Iterator[str]:
    """Yields those options in their long form, and each value apart from its option."""
    for argument in arguments:
        cluster = re.fullmatch(r"-(?=\w)([qvnUI]*[tP]?)(.*)", argument)
        if cluster:
            yield from (f"--{SHORT[each]}" for each in cluster[1] if each in SHORT)
            if cluster[1].endswith("P") and cluster[2]:
                yield cluster[2]
        else:
            yield from argument.split("=", 1) if argument.startswith("--") else [argument]


def _pip_options(words: List[str], pip: Process) -> Set[str]:
    """pip also takes them abbreviated, and from variables."""
    found = set()
    for option in (*PIP_RENEWALS, "upgrade", "no-deps"):
        value = pip.variables.get(f"PIP_{option.upper().replace('-', '_')}", "")
        is_typed = any(len(each) > len("--no") and f"--{option}".startswith(each) for each in words)
        if is_typed or value.lower() not in ("", "0", "n", "no", "f", "false", "off"):
            found.add(option)
    return found


def _renewal(words: List[str], options: Set[str], installer: Process) -> Optional[str]:
    """Finds the option that makes it choose torch afresh."""
    pairs = list(zip(words, words[1:]))
    if installer.is_uv:
        named = (flag for flag, value in pairs if flag in UV_RENEWALS_OF_ONE and TORCH.match(value))
        return next((f"--{each}" for each in UV_RENEWALS if each in options), next(named, None))
    is_eager = ("--upgrade-strategy", "eager") in pairs or (
        installer.variables.get("PIP_UPGRADE_STRATEGY") == "eager"
    )
    if "upgrade" in options and (is_eager or any(map(TORCH.match, words))):
        return "--upgrade"
    return next((f"--{each}" for each in PIP_RENEWALS if each in options), None)


def risk_to_torch(installer: Process, ask_version: Callable[[], str]) -> Optional[str]:
    """Returns any warning for the user. `ask_version` gives the installed torch's, or nothing."""
    # `uv sync` and `uv pip sync` keep to a file, and `pip wheel` installs nothing.
    words = list(_spelt_out(installer.after("install"))) if installer.is_pip_like else []
    typed = {each[2:] for each in words if each.startswith("--")}
    options = typed if installer.is_uv else _pip_options(words, installer)
    requests = [each for each in words if TORCH.match(each) or TORCH_WHEEL.fullmatch(each)]
    renewal = _renewal(words, options, installer)
    if not requests and (not renewal or "no-deps" in options):
        return None

    installed = ask_version()
    bounds = {each[len("torch") :].replace(" ", "") for each in requests}
    if installed and f"=={installed}" in bounds:
        return None
    if requests and not (installed and bounds <= {"", f"=={installed.partition('+')[0]}"}):
        return f"the same command asks for {' '.join(requests)}. Install torch first"
    if renewal and installed:
        return f"{renewal} may replace torch too. Add --no-deps, or torch=={installed}"
    return None
