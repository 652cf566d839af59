"""The user's settings for a build, as the variables that the program reads."""

import os
import re
import shutil
from typing import Any, Dict, Optional

from wheelfit._installer import find_installer

Settings = Optional[Dict[str, Any]]

INSTALLER_FLAGS = ("--offline", "--no-index", "--require-hashes")


def variables_for(settings: Settings) -> Dict[str, str]:
    """The installer has chosen this version, and its rules for the network and hashes hold."""
    installer, variables = find_installer(), {"WHEELFIT_RESOLVED": "1"}
    if installer and installer.is_uv and shutil.which("uv"):
        variables["WHEELFIT_INSTALLER"] = "uv"
    flags = [each for each in installer.arguments if each in INSTALLER_FLAGS] if installer else []
    variables = {**variables, "WHEELFIT_INSTALLER_OPTION": " ".join(flags), **os.environ}
    for key, value in (settings or {}).items():
        name = re.sub(r"^(--|wheelfit\.)", "", key).replace("-", "_").upper()
        variables[f"WHEELFIT_{name}"] = " ".join(value) if isinstance(value, list) else value or "1"
    return variables
