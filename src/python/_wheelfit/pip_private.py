"""All that relies on the insides of pip, which has no public API.

tests/real/test_private_parts.py names the versions that it is known to work with.
"""

import functools
import importlib.machinery
import importlib.util
import os
import sys
from typing import Any, Callable, List

PACKAGE = "pip._internal"
COMMANDS = f"{PACKAGE}.commands."
# pip sets this variable when it starts again in the Python that --python names.
RESTARTED = "_PIP_RUNNING_IN_SUBPROCESS"


def load_pip(folder: str) -> None:
    """Takes pip alone from there, since the other packages beside it may be another Python's."""
    spec = importlib.machinery.PathFinder.find_spec("pip", [os.path.dirname(folder)])
    assert spec and spec.loader
    sys.modules["pip"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["pip"])


def internal(module: str) -> Any:
    return importlib.import_module(f"{PACKAGE}.{module}")


@functools.lru_cache(maxsize=None)
def wrap_commands(wrapper: Callable[[str, Any, List[str], Callable[[], int]], int]) -> None:
    """`wrapper` gets a command's name, the command, its arguments and a function that runs it."""
    base = internal("cli.base_command").Command
    run = base.main
    base.main = lambda self, words: wrapper(self.name, self, words, lambda: run(self, words))


def parse(command: Any, arguments: List[str]) -> Any:
    """Returns the options and the operands. Parsing changes a command, so it takes a new one."""
    return type(command)(command.name, command.summary).parse_args(list(arguments))


def is_allowed(finder: Any, candidate: Any) -> bool:
    """Whether pip would take it if its version were pinned, which `only-final` can forbid."""
    pin = importlib.import_module("pip._vendor.packaging.specifiers").SpecifierSet
    evaluator = finder.make_candidate_evaluator(candidate.name, pin(f"=={candidate.version}"))
    return bool(evaluator.get_applicable_candidates([candidate]))


def main(folder: str, package: str, *arguments: str) -> List[str]:
    """Names the files of a package that `pip install` would consider. No command of pip's does."""
    load_pip(folder)
    command = internal("commands").create_command("install")
    # wheelfit judges platforms itself, and the files may be for another machine.
    wheel = internal("models.wheel").Wheel
    wheel.supported = lambda *arguments: True
    wheel.find_most_preferred_tag = lambda *arguments: 0
    try:
        with command.main_context():
            options, _ = command.parse_args(list(arguments))
            session = command.get_default_session(options)
            finder = command._build_package_finder(options, session, ignore_requires_python=True)
            found = finder.find_all_candidates(package)
            return [each.link.filename for each in found if is_allowed(finder, each)]
    except internal("exceptions").PipError as error:
        sys.exit(f"ERROR: {error}")
