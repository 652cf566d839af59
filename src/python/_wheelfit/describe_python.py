"""Describes the running interpreter to host/python.c. It must not import torch, which is slow."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import platform
import site
import sys
import sysconfig


def real(path: str) -> str:
    """wheelfit spells a path with slashes on Windows too."""
    return os.path.realpath(path).replace(os.sep, "/")


def package_folder(name: str) -> str | None:
    spec = importlib.util.find_spec(name)
    # A namespace package has no origin: it is what an uninstalled package leaves behind.
    if spec is None or not spec.origin or not spec.submodule_search_locations:
        return None
    return real(os.path.dirname(spec.origin))


def abi() -> str:
    if sys.implementation.name != "cpython":
        return "_".join(str(sysconfig.get_config_var("SOABI")).split("-")[:2])
    # Windows has no abiflags. There, the suffix of a module is such as ".cp313t-win_amd64.pyd".
    if os.name == "nt":
        return importlib.machinery.EXTENSION_SUFFIXES[0].split(".")[1].partition("-")[0]
    return f"cp{sys.version_info[0]}{sys.version_info[1]}{sys.abiflags}"


def is_embedded() -> bool:
    """Whether a ._pth file sets the path, as in python.org's embeddable package for Windows."""
    if os.name != "nt":
        return False
    return any(name.endswith("._pth") for name in os.listdir(os.path.dirname(sys.executable)))


def markers() -> dict[str, str]:
    # On Linux, the platform module of Python 3.8 would run a program.
    system, _, release, version, machine = (platform.uname() if os.name == "nt" else os.uname())[:5]
    return {
        "implementation_name": sys.implementation.name,
        "implementation_version": ".".join(map(str, sys.implementation.version[:3])),
        "os_name": os.name,
        "platform_machine": machine,
        "platform_python_implementation": platform.python_implementation(),
        "platform_release": release,
        "platform_system": system,
        "platform_version": version,
        "python_full_version": platform.python_version().rstrip("+"),
        "python_version": ".".join(map(str, sys.version_info[:2])),
        "sys_platform": sys.platform,
    }


def install_paths(virtual: bool, destination: str, folder: str) -> dict[str, str]:
    paths = sysconfig.get_paths()
    # A venv's "include" is the base installation's, so pip uses this instead.
    own_headers = os.path.join(sys.prefix, "include/site/python" + sysconfig.get_python_version())
    paths["headers"] = own_headers if virtual else paths["include"]
    if destination == "user":
        user = sysconfig.get_paths(f"{os.name}_user")
        paths.update({key: user[key] for key in ("purelib", "platlib", "scripts", "data")})
        paths["headers"] = user["include"]
    elif destination == "target":
        paths.update(purelib=folder, platlib=folder, data=folder)
        paths.update(scripts=f"{folder}/bin", headers=f"{folder}/include/python")
    return {key: real(path) for key, path in paths.items()}


def search_path() -> list[str]:
    """With the user's site where it will stand, since it joins only once it exists."""
    path, system = list(sys.path), site.getsitepackages([sys.base_prefix])
    if site.ENABLE_USER_SITE and site.getusersitepackages() not in path:
        place = next((i for i, folder in enumerate(path) if folder in system), len(path))
        path.insert(place, site.getusersitepackages())
    # The same goes for the site of an embedded Python, which comes without one.
    if (
        is_embedded()
        and not sys.flags.no_site
        and not os.path.exists(sysconfig.get_path("purelib"))
    ):
        path.append(sysconfig.get_path("purelib"))
    return [real(folder) for folder in path]


def main(destination: str = "", folder: str = "") -> object:
    """The destination is "user", or "target" with its folder, or else the Python's own site."""
    virtual = sys.prefix != sys.base_prefix
    facts = {
        "abi": abi(),
        "executable": sys.executable.replace(os.sep, "/"),
        "prefix": real(sys.prefix),
        "base_prefix": real(sys.base_prefix),
        "virtual": virtual,
        "embedded": is_embedded(),
        "user_site": bool(site.ENABLE_USER_SITE),
        "paths": install_paths(virtual, destination, folder),
        "path": search_path(),
        "markers": markers(),
        "musl": "musl" in str(sysconfig.get_config_var("HOST_GNU_TYPE")),
        "torch": package_folder("torch"),
        "pip": package_folder("pip"),
    }
    # The reader wants a path's own bytes, whatever this locale takes them for.
    content = os.fsencode(json.dumps(facts, ensure_ascii=False))
    return json.loads(content.decode("utf-8", "surrogateescape"))
