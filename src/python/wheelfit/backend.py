"""A PEP 517 backend that gets its wheel from the wheelfit program; docs/backend.md describes it."""

import os
import re
import shutil
import tempfile
from email.parser import HeaderParser
from pathlib import Path
from typing import List, Optional

from wheelfit import _fallback, _sdist
from wheelfit._program import MISFIT, USAGE, Program, stop
from wheelfit._settings import Settings, variables_for
from wheelfit._target import find_target


def _header(metadata: str, name: str) -> str:
    return str(HeaderParser().parsestr(metadata)[name])


def _program(settings: Settings) -> Program:
    return Program(find_target(variables_for(settings)))


def _in_project(value: str) -> str:
    """The program runs in another folder, so a file of the project needs its whole path."""
    return os.path.abspath(value) if os.path.exists(value) else value


def _sources() -> List[str]:
    """A project's own index comes with its own key, and replaces the built-in publishers."""
    own = _fallback.project().get("tool", {}).get("wheelfit", {})
    if "index" not in own:
        return []
    key = ["--key", _in_project(own["key"])] if "key" in own else []
    return ["--no-default-index", "--index", _in_project(own["index"]), *key]


def _requires(kind: str, settings: Settings) -> List[str]:
    missing = _fallback.missing_requirements()
    return missing or list(_fallback.call(f"get_requires_for_build_{kind}", [], settings))


def get_requires_for_build_wheel(config_settings: Settings = None) -> List[str]:
    """This is only for metadata. The compile runs in the target's Python, with tools of its own."""
    return [] if _sdist.complete_metadata() else _fallback.missing_requirements()


def get_requires_for_build_sdist(config_settings: Settings = None) -> List[str]:
    return _requires("sdist", config_settings)


def get_requires_for_build_editable(config_settings: Settings = None) -> List[str]:
    return _requires("editable", config_settings)


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    metadata = _sdist.complete_metadata()
    if not metadata:
        hook = "prepare_metadata_for_build_wheel"
        return str(_fallback.call(hook, None, metadata_directory, config_settings))
    name = re.sub(r"[-_.]+", "_", _header(metadata, "Name")).lower()
    folder = Path(metadata_directory, f"{name}-{_header(metadata, 'Version')}.dist-info")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "METADATA").write_text(metadata, encoding="utf-8")
    return folder.name


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def _fetch_published(program: Program, metadata: str, flags: List[str]) -> Optional[str]:
    """Returns None if none fits. A network error ends the build, and never turns into a compile."""
    policy = program.variables.get("WHEELFIT_BUILD")
    if policy == "always":
        return None
    request = f"{_header(metadata, 'Name')}=={_header(metadata, 'Version').partition('+')[0]}"
    flags = ["--no-deps", "--build", "never", "--local-torch", *_sources(), *flags]
    result = program.run(["fetch", request, *flags], () if policy == "never" else (MISFIT,))
    return None if "error" in result else str(result["wheels"][0])


def _check_may_compile(program: Program) -> None:
    if program.variables.get("WHEELFIT_BUILD") == "never":
        stop(
            "this is not a released sdist, so it must be compiled, but the setting `build` is `never`",
            MISFIT,
        )


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: Optional[str] = None
) -> str:
    program, released = _program(config_settings), _sdist.unchanged_metadata()
    promised = Path(metadata_directory or "", "METADATA")
    has_promised = metadata_directory and promised.is_file()
    metadata = promised.read_text(encoding="utf-8") if has_promised else released
    os.makedirs(wheel_directory, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=wheel_directory) as folder:
        # pip and uv refuse any other version, and so does pip's cache.
        version = ["--as-version", _header(metadata, "Version")] if metadata else []
        flags = ["-o", os.path.abspath(folder), *version]
        wheel = _fetch_published(program, released, flags) if released else None
        if not wheel:
            _check_may_compile(program)
            wheel = str(program.run(["build", os.getcwd(), *flags])["wheels"][0])
        # A result cannot spell a folder whose name is not UTF-8.
        name = os.path.basename(wheel)
        shutil.move(os.path.join(folder, name), os.path.join(wheel_directory, name))
    return name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    name = str(_fallback.call("build_sdist", None, sdist_directory, config_settings))
    _sdist.seal(Path(sdist_directory, name))
    return name


def _refuse_partial_editable(program: Program) -> None:
    """An editable is built under `wheelfit throttle`, which knows no recipe and omits nothing."""
    for name in ("keep", "without", "for-model", "variant"):
        variable = f"WHEELFIT_{name.upper().replace('-', '_')}"
        if program.variables.get(variable):
            stop(
                f"the setting `{name}` ({variable}) cannot be applied to an editable install "
                "by pip or uv\nhint: remove that setting, or install without -e",
                USAGE,
            )


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: Optional[str] = None
) -> str:
    program = _program(config_settings)
    _refuse_partial_editable(program)
    _check_may_compile(program)
    os.makedirs(wheel_directory, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=wheel_directory) as folder:
        python = program.variables["WHEELFIT_PYTHON"]
        program.throttle(_fallback.editable_command(python, folder, config_settings))
        (wheel,) = Path(folder).glob("*.whl")
        wheel.rename(Path(wheel_directory, wheel.name))
    return wheel.name
