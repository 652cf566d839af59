"""A start-up hook that notes what a build's Python processes read, for trace.c.

Each line of the file _WHEELFIT_TRACE is a kind from throttle/trace.h, a space and a name.
The project's own code is that in _WHEELFIT_PROJECT or beside the trace.
"""

import atexit
import builtins
import functools
import importlib
import os
import re
import sys
from types import FrameType
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

TRACE = os.environ.get("_WHEELFIT_TRACE", os.devnull)
PROJECT = os.environ.get("_WHEELFIT_PROJECT", os.devnull)
OWN_FOLDERS = tuple(
    each + os.sep
    for folder in (PROJECT, os.path.dirname(TRACE))
    for each in (folder, os.path.realpath(folder))
)
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep

# These drive a build and leave nothing of themselves in it. torch is in every key already.
DRIVERS = """torch setuptools distutils _distutils_hack pkg_resources wheel packaging pip build ninja
cmake skbuild scikit_build_core setuptools_scm tomli toml typing_extensions psutil requests tqdm"""

# How a shell, make, CMake and Cargo spell a variable.
VARIABLE = r"""(?:\$?ENV\{|\$env\{|\$[({]?|\bifn?def +|\bprintenv +|\bvar(?:_os)?\("|env!\(")([A-Za-z_]\w*)"""
# The files that each program reads without being told their names, and its own variables.
PROGRAMS = {
    "cmake": (r"CMakeLists\.txt|.*\.cmake|CMakePresets\.json", ["CMAKE_*", "PKG_CONFIG_*"]),
    "make": (r"(GNU)?[Mm]akefile.*|.*\.mk", ["LDLIBS", "ASFLAGS", "TARGET_ARCH"]),
    "cargo": (r".*\.rs", ["RUSTFLAGS", "CARGO_BUILD_TARGET", "CARGO_PROFILE_*"]),
    "meson": (r"meson\.build", ["PKG_CONFIG_*"]),
    "pkg-config": (r"", ["PKG_CONFIG_*"]),
}

noted: Set[Tuple[str, str]] = set()
imported: Set[str] = set()
searched: Set[str] = set()


def note(kind: str, name: str) -> None:
    if (kind, name) in noted:
        return
    noted.add((kind, name))
    try:
        trace = os.open(TRACE, os.O_WRONLY | os.O_APPEND)
    except FileNotFoundError:
        return  # This process has outlived its build.
    os.write(trace, os.fsencode(f"{kind} {name}\n"))
    os.close(trace)


def is_standard(path: str) -> bool:
    return path.startswith(("<frozen", STANDARD_LIBRARY)) and "-packages" not in path


def is_own(path: str) -> bool:
    return os.path.abspath(path).startswith(OWN_FOLDERS) and "-packages" not in path


def callers() -> Iterator[FrameType]:
    frame: Optional[FrameType] = sys._getframe()
    while frame:
        if frame.f_globals is not globals() and not is_standard(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def own_caller() -> Optional[FrameType]:
    """Returns the nearest caller outside the standard library, if that is the project's code."""
    frame = next(callers(), None)
    if frame is None or frame.f_globals.get("__package__") == __package__:
        return None
    path = frame.f_globals.get("__file__")
    is_projects = is_own(path) if path else frame.f_globals.get("__name__") == "__main__"
    return frame if is_projects else None


def text_of(path: str, first: str = "") -> str:
    """The text is empty unless the file can be read and starts with `first`."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, errors="replace") as file:
        return file.read() if file.read(len(first)) == first else ""


def note_variable(name: str) -> None:
    # While it is imported, torch reads its settings for run time.
    if ("variable", name) not in noted and not any(
        frame.f_globals.get("__name__") == "torch" for frame in callers()
    ):
        note("variable", name)


@functools.lru_cache(maxsize=None)
def note_names_in_code(path: str) -> None:
    """Code that copies or searches the environment must spell out what it looks for."""
    text = text_of(path)
    for name in re.findall(r"""["']([A-Z][A-Z0-9_]+)["']""", text):
        note("variable", name)
    for start in re.findall(r"""["'^]([A-Z][A-Z0-9_]*_)\W""", text):
        note("variable", f"{start}*")
    for end in re.findall(r"""["'}](_[A-Z][A-Z0-9_]+)["'$]""", text):
        note("variable", f"*{end}")
    for part in re.findall(r"""(?:with|match|search)\(+r?["']\^?([A-Z_][A-Z0-9_]+)""", text):
        note("variable", f"*{part}*")


def watch_variables() -> None:
    mapping: Any = type(os.environ)
    get, iterate = mapping.__getitem__, mapping.__iter__
    listed: Dict[object, object] = {}

    def get_noted(self: object, name: Any) -> object:
        # A copy of the environment, as for a child, gets every name that it has just been given.
        if isinstance(name, (str, bytes)) and listed.get(name) is not name:
            note_variable(os.fsdecode(name))
        return get(self, name)

    def iterate_noted(self: object) -> Iterator[object]:
        frame = own_caller()
        if frame:
            note_names_in_code(frame.f_globals.get("__file__") or "")
        for name in iterate(self):
            listed[name] = name
            yield name

    mapping.__getitem__, mapping.__iter__ = get_noted, iterate_noted


@functools.lru_cache(maxsize=None)
def project_files() -> Dict[str, List[str]]:
    """Maps each file name in the project to the paths that have it."""
    paths: Dict[str, List[str]] = {}
    for folder, inner, names in os.walk(PROJECT):
        inner[:] = [each for each in inner if each != ".git" and "-packages" not in each]
        for name in names:
            paths.setdefault(name, []).append(os.path.join(folder, name))
    return paths


def scripts_named(word: str, folder: str) -> Iterator[str]:
    name = os.path.basename(word)
    if name in PROGRAMS:
        pattern, variables = PROGRAMS[name]
        for variable in variables:
            note("variable", variable)
        for other, paths in project_files().items():
            yield from paths if re.fullmatch(pattern, other) else []
    elif re.fullmatch(r"[\w-]+(\.(sh|bash|mk|cmake))?", name):
        yield os.path.join(folder, word)
        yield from project_files().get(name, [])


def note_command(command: str, folder: str) -> None:
    """Other programs cannot be watched, so every variable that their scripts name counts."""
    texts = [command]
    while texts:
        text = texts.pop()
        for name in re.findall(VARIABLE, text):
            note("variable", name)
        for name in re.findall(r"(?i)find_package *\(\s*(\w+)", text):
            for variable in (f"{name}_ROOT", f"{name.upper()}_ROOT", f"{name}_DIR"):
                note("variable", variable)
        for word in set(re.findall(r"[\w./+-]+", text.replace("$(MAKE)", "make"))):
            for path in scripts_named(word, folder):
                if path not in searched:
                    searched.add(path)
                    texts.append(script_text(path))


def script_text(path: str) -> str:
    """A compiler's wrapper is not the project's, and a file with no suffix may be anything."""
    name = os.path.basename(path)
    if "." in name or "akefile" in name:
        text = text_of(path)
    else:
        text = text_of(path, "#!") if is_own(path) else ""
    if text:
        note("file", os.path.abspath(path))
    return text


def note_module(name: str) -> None:
    top = name.partition(".")[0]
    if top not in DRIVERS.split() and top not in sys.builtin_module_names:
        imported.add(top)


def note_open(path: str, flags: int) -> None:
    path = os.path.abspath(path)
    metadata = re.search(r"([^/-]+)[^/]*\.(dist|egg)-info/", path)
    if flags & (os.O_WRONLY | os.O_RDWR):
        note("written", path)
    elif is_standard(path) or not own_caller():
        return
    elif metadata:
        note_module(metadata[1])
    else:
        note("file", path)


def audit(event: str, arguments: Tuple[Any, ...]) -> None:
    if event == "open":
        # The files that an import opens are counted with their module.
        opener = sys._getframe().f_back
        if (
            opener
            and opener.f_globals is not globals()
            and "importlib._bootstrap" not in opener.f_code.co_filename
            and not isinstance(arguments[0], int)
        ):
            note_open(os.fsdecode(arguments[0]), arguments[2])
    elif event == "subprocess.Popen":
        words = arguments[1] if isinstance(arguments[1], (list, tuple)) else [arguments[1]]
        note_command(" ".join(map(os.fsdecode, words)), os.fsdecode(arguments[2] or "."))
    elif event == "os.system":
        note_command(os.fsdecode(arguments[0]), ".")


class ModuleWatcher:
    """Finds nothing. It hears of the modules that importlib is asked for."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if path is None and own_caller():
            note_module(name)


def watch_imports() -> None:
    """A finder does not hear of a module that is loaded already, as torch loads numpy."""
    original = builtins.__import__

    def import_noted(name: str, *arguments: Any, **options: Any) -> Any:
        importer = sys._getframe().f_back
        path = importer.f_code.co_filename if importer else ""
        is_relative = arguments[3] if arguments[3:] else options.get("level")
        if not (is_relative or is_standard(path) or "-packages" in path) and own_caller():
            note_module(name)
        return original(name, *arguments, **options)

    builtins.__import__ = import_noted
    sys.meta_path.insert(0, ModuleWatcher())


def note_imported() -> None:
    """A module outside any site, such as an editable's, has no version that follows its files."""
    installed = imported - set(getattr(sys, "stdlib_module_names", ()))
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        path = getattr(module, "__file__", None) if top in imported else None
        if path and (is_standard(path) or is_own(path)):
            installed.discard(top)
        if path and not is_standard(path) and "-packages" not in path:
            note("file", os.path.abspath(path))
    for name in installed:
        note("module", name)


def start() -> None:
    for repair in os.environ.get("_WHEELFIT_REPAIR_MODULES", "").split():
        importlib.import_module(repair)
    note("started", sys.executable)
    watch_variables()
    watch_imports()
    sys.addaudithook(audit)
    atexit.register(note_imported)
    # Its hook must come last, or it would take the files that ours opens for the build's next step.
    if os.environ.get("_WHEELFIT_GUARD"):
        from . import guard_writes

        guard_writes.start()
