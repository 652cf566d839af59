"""Calls a project's own PEP 517 backend for builder/hooks.c, in the project's folder."""

import json
import os
import re
import sys
import sysconfig
import tempfile
from importlib.metadata import EntryPoint
from typing import Any, Dict, List, Optional

from . import parallel_compile, setuptools_private, toml

LEGACY = {"requires": ["setuptools>=40.8.0"], "build-backend": "setuptools.build_meta:__legacy__"}


def build_system(project: Dict[str, Any]) -> Dict[str, Any]:
    """wheelfit's own backend would only call wheelfit again."""
    system = {**LEGACY, **project.get("build-system", {})}
    if system["build-backend"] != "wheelfit.backend":
        return system
    fallback = project.get("tool", {}).get("wheelfit", {}).get("fallback", "setuptools.build_meta")
    requires = [each for each in system["requires"] if not re.match(r"wheelfit(?![\w.-])", each)]
    if fallback.startswith("setuptools."):
        requires.append("setuptools>=61")
    return {**system, "build-backend": fallback, "requires": requires}


class Stop(BaseException):
    """Its argument is the answer. It is no Exception, since some builds catch those."""


def review(extensions: List[Any], needs_gpu_code: bool) -> None:
    sources = [os.fspath(source) for extension in extensions for source in extension.sources]
    for source in sources:
        if not os.path.exists(source):
            raise Stop({"missing": source})
    # setup.py may have run nvcc itself.
    links_more = any(
        extension.extra_objects
        or any(not name.startswith(("c10", "torch")) for name in extension.libraries)
        or any(re.search(r"^-L|\.[ao]$", flag) for flag in extension.extra_link_args)
        for extension in extensions
    )
    has_gpu_code = any(source.endswith((".cu", ".hip")) for source in sources)
    if needs_gpu_code and sources and not has_gpu_code and not links_more:
        raise Stop({"lacks_gpu_code": True})


def lists_the_same_for_every_command(system: Dict[str, Any]) -> bool:
    """A setup.py that looks at its command may make its sources only for a wheel."""
    if not system["build-backend"].startswith("setuptools.") or not os.path.isfile("setup.py"):
        return False
    with open("setup.py", "rb") as file:
        return b"argv" not in file.read()


def config_settings(text: str) -> Optional[Dict[str, Any]]:
    """As in pip, a key that is given twice has a list."""
    lists: Dict[str, List[str]] = {}
    for key, _, value in (each.partition("=") for each in json.loads(text)["settings"]):
        lists.setdefault(key, []).append(value)
    return {key: values if values[1:] else values[0] for key, values in lists.items()} or None


def drop_pythons_debug_flag() -> None:
    """setuptools passes on the flags that Python was built with. Anyone else's -g stays."""
    variables = sysconfig.get_config_vars()
    for name in ("CFLAGS", "OPT"):
        variables[name] = re.sub(r"(?<!\S)-g(?!\S)", "", variables.get(name) or "")


def describe(backend: Any, settings: Optional[Dict[str, Any]]) -> Optional[str]:
    if not hasattr(backend, "prepare_metadata_for_build_wheel"):
        return None
    folder = tempfile.mkdtemp()
    info = backend.prepare_metadata_for_build_wheel(folder, settings)
    with open(os.path.join(folder, info, "METADATA"), encoding="utf-8") as file:
        return file.read()


def answer(command: str, kind: str, text: str, folder: str = "") -> Dict[str, object]:
    system = build_system(toml.load("pyproject.toml") if os.path.isfile("pyproject.toml") else {})
    if command == "declared":
        # setuptools has had a hook for editables only since version 64.
        is_setuptools = kind == "editable" and system["build-backend"].startswith("setuptools.")
        return {"requires": system["requires"] + ["setuptools>=64"] * is_setuptools}
    if kind == "wheel":
        drop_pythons_debug_flag()
    sys.path[:0] = map(os.path.abspath, system.get("backend-path", []))
    backend, settings = EntryPoint("", system["build-backend"], "").load(), config_settings(text)
    if "setuptools" in sys.modules:
        setuptools_private.review_before_compiling(
            lambda extensions, is_next: review(extensions, is_next and command == "build-gpu"),
            lists_the_same_for_every_command(system),
        )
        if folder and parallel_compile.ANNOUNCE:
            setuptools_private.put_off_compiling(parallel_compile.Backlog())
    if command == "dynamic":
        ask = getattr(backend, f"get_requires_for_build_{kind}", None)
        return {"requires": ask(settings) if ask else []}
    if command == "describe":
        return {"metadata": describe(backend, settings)}
    return {"wheel": os.path.join(folder, getattr(backend, f"build_{kind}")(folder, settings))}


def main(command: str, answer_path: str, *arguments: str) -> None:
    """The commands are declared, dynamic, describe, build and build-gpu. Our output is the log."""
    try:
        result = answer(command, *arguments)
    except Stop as stop:
        result = stop.args[0]
    with open(answer_path, "w", encoding="utf-8") as file:
        json.dump({"format": 1, **result}, file)
