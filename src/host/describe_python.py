"""Describes the running interpreter to python.c. It must not import torch."""

import sys

# `python -c` puts the working folder first, where a json.py or a torch checkout may lie.
if sys.path and not sys.path[0]:
    del sys.path[0]

import importlib.util
import json
import os
import platform
import sysconfig
from typing import Dict, Optional


def package_folder(name: str) -> Optional[str]:
    spec = importlib.util.find_spec(name)
    # A namespace package has no origin: it is what an uninstalled package leaves behind.
    if spec is None or not spec.origin or not spec.submodule_search_locations:
        return None
    return os.path.realpath(os.path.dirname(spec.origin))


def abi() -> str:
    if sys.implementation.name != "cpython":
        return "_".join(str(sysconfig.get_config_var("SOABI")).split("-")[:2])
    return f"cp{sys.version_info[0]}{sys.version_info[1]}{sys.abiflags}"


def markers() -> Dict[str, str]:
    system = os.uname()
    return {
        "implementation_name": sys.implementation.name,
        "implementation_version": ".".join(map(str, sys.implementation.version[:3])),
        "os_name": os.name,
        "platform_machine": system.machine,
        "platform_python_implementation": platform.python_implementation(),
        "platform_release": system.release,
        "platform_system": system.sysname,
        "platform_version": system.version,
        "python_full_version": platform.python_version().rstrip("+"),
        "python_version": ".".join(map(str, sys.version_info[:2])),
        "sys_platform": sys.platform,
    }


def describe() -> Dict[str, object]:
    paths = {key: os.path.realpath(path) for key, path in sysconfig.get_paths().items()}
    prefix = os.path.realpath(sys.prefix)
    virtual = sys.prefix != sys.base_prefix
    # A venv's "include" is the base installation's, so pip uses this instead.
    own_headers = os.path.join(prefix, "include/site/python" + sysconfig.get_python_version())
    return {
        "abi": abi(),
        "executable": sys.executable,
        "prefix": prefix,
        "virtual": virtual,
        "paths": {**paths, "headers": own_headers if virtual else paths["include"]},
        "path": [os.path.realpath(folder) for folder in sys.path],
        "markers": markers(),
        "musl": "musl" in str(sysconfig.get_config_var("HOST_GNU_TYPE")),
        "torch": package_folder("torch"),
        "pip": package_folder("pip"),
    }


# After a marker, because a sitecustomize or a .pth file may print too.
print("\nwheelfit:" + json.dumps(describe()))
