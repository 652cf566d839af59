"""Calls a project's own PEP 517 backend for hooks.c, in the project's folder.

Usage: declared|dynamic|describe|build|build-gpu ANSWER wheel|editable SETTINGS [FOLDER [SCRIPT]]

SCRIPT is run once the backend is loaded.
"""

import sys

# `python -c` puts the project first, where its own modules could shadow ours.
if sys.path and not sys.path[0]:
    del sys.path[0]

import importlib
import json
import os
import re
import sysconfig
import tempfile
from typing import Any, Dict, List, Optional

# trace_reads.py would take this script for one that the project runs.
IS_WHEELFITS_OWN = True

LEGACY = {"requires": ["setuptools>=40.8.0"], "build-backend": "setuptools.build_meta:__legacy__"}


def real_system(project: Dict[str, Any]) -> Dict[str, Any]:
    """wheelfit's own backend would only call wheelfit again."""
    system = {**LEGACY, **project.get("build-system", {})}
    if system["build-backend"] != "wheelfit.backend":
        return system
    fallback = project.get("tool", {}).get("wheelfit", {}).get("fallback", "setuptools.build_meta")
    requires = [each for each in system["requires"] if not re.match(r"wheelfit(?![\w.-])", each)]
    if fallback.startswith("setuptools."):
        requires.append("setuptools>=61")
    return {**system, "build-backend": fallback, "requires": requires}


def build_system() -> Optional[Dict[str, Any]]:
    """None if there is a pyproject.toml and nothing to read it with."""
    if not os.path.isfile("pyproject.toml"):
        return LEGACY
    for name in ("tomllib", "tomli", "pip._vendor.tomli"):
        try:
            toml = importlib.import_module(name)
        except ImportError:
            continue
        with open("pyproject.toml", encoding="utf-8") as file:
            return real_system(toml.loads(file.read()))
    return None


def load_backend(system: Dict[str, Any]) -> Any:
    sys.path[:0] = [os.path.abspath(folder) for folder in system.get("backend-path", [])]
    module, _, attributes = system["build-backend"].partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


class Stop(BaseException):
    """Its argument is the answer. It is no Exception, since some builds catch those."""


def is_plain(command: type) -> bool:
    """Whether it will compile the listed sources at most, and generate none."""
    known = ("builtins", "distutils", "setuptools", "torch")
    return all(each.__module__.partition(".")[0] in known for each in command.__mro__)


def review(extensions: List[Any], needs_gpu_code: bool) -> None:
    sources = [os.fspath(source) for extension in extensions for source in extension.sources]
    for source in sources:
        if not os.path.exists(source):
            raise Stop({"missing": source})
    # setup.py may have run nvcc itself.
    links_more = any(
        extension.extra_objects
        or any(not name.startswith(("c10", "torch")) for name in extension.libraries)
        or any(
            flag.endswith((".a", ".o")) or flag.startswith("-L")
            for flag in extension.extra_link_args
        )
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


def add_extension_packages(distribution: Any) -> None:
    """An editable finds a module only in a package that is listed, and built only into a folder
    that is there. A wheel needs neither, so many a setup.py has neither."""
    # Its search for packages would not be made once some are listed.
    distribution.set_defaults()
    packages = list(distribution.packages or [])
    for extension in distribution.ext_modules or []:
        parts = extension.name.split(".")
        parts[:0] = filter(None, (distribution.ext_package or "").split("."))
        for count in range(1, len(parts)):
            package = ".".join(parts[:count])
            if package not in packages:
                packages.append(package)
                builder = distribution.get_command_class("build_py")(distribution)
                builder.package_dir = distribution.package_dir or {}
                os.makedirs(builder.get_package_dir(package), exist_ok=True)
                distribution.packages = packages


def keep_objects_inside(command: Any) -> None:
    """The object of "../../../a.cu" would lie as far above the build's folder, among the user's."""
    command.ensure_finalized()
    sources = [
        source for each in getattr(command, "extensions", None) or [] for source in each.sources
    ]
    levels = max((os.path.normpath(each).split("/").count("..") for each in sources), default=0)
    if levels > 2:
        command.build_temp = os.path.join(command.build_temp, *["_"] * levels)


def review_before_compiling(needs_gpu_code: bool, is_static: bool) -> None:
    """setuptools knows every source before it compiles the first."""
    if "setuptools" not in sys.modules:
        return
    distribution = importlib.import_module("setuptools.dist").Distribution
    run_command = distribution.run_command

    def run_reviewed(self: Any, name: str) -> None:
        if name == "editable_wheel":
            add_extension_packages(self)
        if name == "build_ext" and not self.have_run.get(name):
            keep_objects_inside(self.get_command_obj(name))
        if name == "build_ext" and is_plain(type(self.get_command_obj(name))):
            review(self.ext_modules or [], needs_gpu_code)
        if name == "egg_info" and is_static and all(map(is_plain, self.cmdclass.values())):
            review(self.ext_modules or [], False)
        run_command(self, name)

    distribution.run_command = run_reviewed


def config_settings(text: str) -> Optional[Dict[str, Any]]:
    """As pip passes them: a key that is given twice has a list."""
    lists: Dict[str, List[str]] = {}
    for setting in json.loads(text)["settings"]:
        key, _, value = setting.partition("=")
        lists.setdefault(key, []).append(value)
    return {key: values if values[1:] else values[0] for key, values in lists.items()} or None


def drop_pythons_debug_flag() -> None:
    """setuptools passes on the flags that Python was built with. The user's and the package's stay."""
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


def answer(
    command: str, kind: str, text: str, folder: str = "", script: str = ""
) -> Dict[str, object]:
    system = build_system()
    if system is None:
        return {"requires": ["tomli"], "ask_again": True}
    if command == "declared":
        # Earlier ones have no editable hook.
        is_setuptools = kind == "editable" and system["build-backend"].startswith("setuptools.")
        return {"requires": system["requires"] + ["setuptools>=64"] * is_setuptools}
    if kind == "wheel":
        drop_pythons_debug_flag()
    backend, settings = load_backend(system), config_settings(text)
    review_before_compiling(command == "build-gpu", lists_the_same_for_every_command(system))
    exec(script, {"__name__": "wheelfit"})
    try:
        if command == "dynamic":
            ask = getattr(backend, f"get_requires_for_build_{kind}", None)
            return {"requires": ask(settings) if ask else []}
        if command == "describe":
            return {"metadata": describe(backend, settings)}
        return {"wheel": os.path.join(folder, getattr(backend, f"build_{kind}")(folder, settings))}
    except Stop as stop:
        return dict(stop.args[0])


def main(command: str, answer_path: str, *arguments: str) -> None:
    result = answer(command, *arguments)
    with open(answer_path, "w", encoding="utf-8") as file:
        json.dump({"format": 1, **result}, file)


main(*sys.argv[1:])
