"""Calls a project's own PEP 517 backend for backend.c, in the project's folder.

Usage: declared ANSWER | dynamic ANSWER | build ANSWER FOLDER RECORD_NAME RECORD_TEXT
"""

import sys

# `python -c` puts the project first, where its own modules could shadow ours.
if sys.path and not sys.path[0]:
    del sys.path[0]

import base64
import hashlib
import importlib
import json
import os
import shutil
import zipfile
from typing import Any, Dict, List, Optional

LEGACY = {"requires": ["setuptools>=40.8.0"], "build-backend": "setuptools.build_meta:__legacy__"}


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
            return {**LEGACY, **toml.loads(file.read()).get("build-system", {})}
    return None


def load_backend(system: Dict[str, Any]) -> Any:
    sys.path[:0] = [os.path.abspath(folder) for folder in system.get("backend-path", [])]
    module, _, attributes = system["build-backend"].partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def add_to_dist_info(wheel: str, name: str, text: str) -> None:
    content = text.encode()
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    draft = wheel + ".draft"
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as new:
        for member in old.infolist():
            folder, _, rest = member.filename.partition("/")
            if folder.endswith(".dist-info") and rest == "RECORD":
                added = zipfile.ZipInfo(f"{folder}/{name}", member.date_time)
                added.external_attr = 0o100644 << 16
                new.writestr(added, content)
                row = f"{added.filename},sha256={digest},{len(content)}\n"
                new.writestr(member, row.encode() + old.read(member))
                continue
            with old.open(member) as source, new.open(member, "w") as target:
                shutil.copyfileobj(source, target, 1 << 20)
    os.replace(draft, wheel)


def answer(command: str, arguments: List[str]) -> Dict[str, object]:
    system = build_system()
    if system is None:
        return {"requires": ["tomli"], "ask_again": True}
    if command == "declared":
        return {"requires": system["requires"]}
    backend = load_backend(system)
    if command == "dynamic":
        return {"requires": getattr(backend, "get_requires_for_build_wheel", list)()}
    folder, record_name, record_text = arguments
    wheel = os.path.join(folder, backend.build_wheel(folder))
    add_to_dist_info(wheel, record_name, record_text)
    return {"wheel": wheel}


def main(command: str, answer_path: str, *arguments: str) -> None:
    result = answer(command, list(arguments))
    with open(answer_path, "w", encoding="utf-8") as file:
        json.dump({"format": 1, **result}, file)


main(*sys.argv[1:])
