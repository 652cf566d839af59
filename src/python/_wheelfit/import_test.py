"""Imports a package for install/import.c, and says whose fault it is if that fails."""

import importlib
import json
import os
import re
import site
import sys
import traceback
from typing import Any, Dict, Iterator, List, NoReturn, Optional, Tuple

from . import torch_private

# Wheels carry these by accident, and importing them may run anything.
STRAYS = re.compile(r"(tests?|testing|bench\w*|examples?|docs?|scripts|tools|setup|conftest)$")
# find_packages() sweeps these up beside an extension, although they belong to the code around it.
GENERIC = re.compile(
    r"(functions?|modules?|models?|layers|ops|utils?|src|lib|configs?|data\w*|build)$"
)
# The gate has resolved the wheel's libraries where they will be, which is not where they are now.
MACHINE = re.compile(
    r"cannot open shared object file|out of memory|MemoryError|busy or unavailable|CUDA_HOME"
)
NO_GPU = re.compile(
    r"(nvidia|cuda|active) driver|libcuda\b|nvml|is_available|not compiled with cuda"
    r"|\b(no|requires?|needs?|without)( an?)? (\w+ )?(gpu|cuda|hip)"
    r"|(gpu|cuda|device)s?( \w+)? (not |un)(available|found|detected)",
    re.IGNORECASE,
)
COMPILER = re.compile(r'(^|[/\\"])(ninja|nvcc)(\.exe)?"?$')


class WouldCompile(BaseException):
    """It is raised in place of exiting, so that torch gives up the lock on its build folder."""


class WouldWait(WouldCompile):
    """Its argument is the lock file of another build, which a kill may have left for good."""


def use_staged(staged: str, *replaced: str) -> None:
    """It takes the site's place, since at the front an old backport would hide Python's module."""
    if staged:
        staged, sites = os.path.normpath(staged), [os.path.normpath(each) for each in replaced]
        sys.path[:] = [staged if os.path.realpath(each) in sites else each for each in sys.path]
        site.addsitedir(staged)


def forbid_waiting(lock: str) -> None:
    if os.path.exists(lock):
        raise WouldWait(lock)


def forbid_compiling(event: str, arguments: Tuple[Any, ...]) -> None:
    """Stops a compile that an import starts, since nothing would announce or throttle it."""
    if event == "subprocess.Popen":
        command = arguments[1] if isinstance(arguments[1], (list, tuple)) else [arguments[1]]
        words = " ".join(map(str, command)).split()
        is_query = "--version" in words or "-V" in words
        if not is_query and any(COMPILER.search(word) for word in words[:3]):
            raise WouldCompile


def answer(**facts: Any) -> NoReturn:
    os.write(1, f"\nwheelfit:{json.dumps(facts)}\n".encode())
    # The package may have started threads, which Python would wait for.
    os._exit(0)


def choose_modules(name: str, roots: List[str], extensions: List[str]) -> Dict[str, bool]:
    """Maps each module to import to whether the package is of no use without it."""
    found = [
        re.sub(r"\.py$", "", os.path.basename(root))
        for root in roots
        if root.endswith(".py") or os.path.isfile(os.path.join(root, "__init__.py"))
    ]
    named = [each for each in found if each.lower().replace("_", "-") == name]
    holders = {each.partition(".")[0] for each in extensions}
    others = [each for each in found if each.isidentifier() and not STRAYS.match(each)]
    others = [each for each in others if not holders or each in holders or not GENERIC.match(each)]
    # No package imports a module whose folder has no __init__.py.
    others += [each for each in extensions if "." in each and each.partition(".")[0] not in found]
    at_top = [each for each in extensions if "." not in each]
    guessed = dict.fromkeys(others, len(others) == 1 and not at_top)
    return {**({} if named else guessed), **dict.fromkeys(named + at_top, True)}


def causes(error: Optional[BaseException]) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def missing_module(error: BaseException) -> Optional[str]:
    names = [each.name for each in causes(error) if isinstance(each, ModuleNotFoundError)]
    return names[0] if names and names[0] and "." not in names[0] else None


def is_under(path: str, roots: List[str]) -> bool:
    return any(path == root or path.startswith(root + os.sep) for root in roots)


def is_own(error: BaseException, roots: List[str], torch: Any) -> bool:
    """Whether the package is to blame, and neither the machine nor another package."""
    frames = traceback.extract_tb(error.__traceback__)
    importers = [each.filename for each in frames[1:] if each.name == "<module>"]
    if importers and os.path.isabs(importers[-1]) and not is_under(importers[-1], roots):
        return False
    text = " ".join(f"{type(each).__name__}: {each}" for each in causes(error))
    if MACHINE.search(text):
        return False
    if missing_module(error):
        return True
    asked_for_gpu = NO_GPU.search(f"{text} {frames[-1].line}") or any(
        re.search(r"/torch/cuda/|/triton/.*driver", each.filename.replace(os.sep, "/"))
        for each in frames
    )
    return not asked_for_gpu or bool(torch.cuda.is_available())


def describe(wanted: str, error: BaseException) -> str:
    name, _, attribute = wanted.partition(":")
    statement = f"from {name} import {attribute}" if attribute else f"import {name}"
    if isinstance(error, WouldWait):
        outcome = f"waits for {error}; delete that file if no compile is running"
    elif isinstance(error, WouldCompile):
        outcome = "starts a compile, which was stopped"
    else:
        chain = list(causes(error))
        texts = [f"{type(each).__name__}: {each}" for each in (chain[0], *chain[1:][-1:])]
        outcome = "raises " + ", from ".join(" ".join(each.split())[:400] for each in texts)
    return f"`{statement}` {outcome}".encode(errors="replace").decode()


def used_entries(roots: List[str]) -> List[str]:
    """Names the files and folders on sys.path from which other packages have been imported."""
    entries = set()
    for name, module in list(sys.modules.items()):
        is_plain = "." not in name and type(module) is type(sys)
        path = vars(module).get("__file__") if is_plain else None
        if isinstance(path, str) and not is_under(path, roots):
            parent, entry = os.path.split(os.path.dirname(path) if "__init__." in path else path)
            if parent in sys.path:
                entries.add(entry)
    return sorted(entries)


def main(staged: str, purelib: str, platlib: str, text: str) -> None:
    use_staged(staged, purelib, platlib)
    request = json.loads(text)
    roots = [os.path.normpath(os.path.join(request["site"], each)) for each in request["entries"]]
    try:
        torch = importlib.import_module("torch")
    except Exception as error:
        answer(message=describe("torch", error))
    sys.addaudithook(forbid_compiling)
    torch_private.replace_waiting(forbid_waiting)
    modules = dict.fromkeys(request["wanted"], True) or choose_modules(
        request["name"], roots, request["extensions"]
    )
    doubt: Dict[str, Any] = {} if modules else {"message": "it has no top-level module to import"}
    for module, is_needed in modules.items():
        name, _, attribute = module.partition(":")
        if is_needed:
            os.write(1, f"\nwheelfit imports {name}\n".encode())
        try:
            loaded = importlib.import_module(name)
            if attribute:
                getattr(loaded, attribute)
        except BaseException as error:
            traceback.print_exc()
            # It is written to be imported as a part of the repository that it came from.
            if not is_needed and "beyond top-level package" in str(error):
                continue
            facts = {"message": describe(module, error), "missing": missing_module(error)}
            if is_needed:
                is_compile = isinstance(error, WouldCompile)
                answer(**facts, is_own=not is_compile and is_own(error, roots, torch))
            doubt = doubt or facts
    answer(**doubt, used=used_entries(roots))
