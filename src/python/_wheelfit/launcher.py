"""The script that `python -c` gets. It runs a module from memory, so it needs no writable folder.

Usage: [NAME SOURCE]... -- [ARGUMENT]...

The first module's `main` gets the arguments. What it returns is printed as JSON.
"""

import sys

# `python -c` searches the working folder first, where a json.py or a checkout of torch may lie.
if sys.path and not sys.path[0]:
    del sys.path[0]

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# It is not `_wheelfit`, since a build may import that one for wheelfit's backend.
PACKAGE = "_wheelfit_main"


class Importer:
    def __init__(self, sources: "dict[str, str]") -> None:
        self.sources = {PACKAGE: "", **{f"{PACKAGE}.{key}": sources[key] for key in sources}}

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        spec = ModuleSpec(name, self, is_package=name == PACKAGE)  # type: ignore[arg-type]
        return spec if name in self.sources else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python then makes an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.sources[module.__name__], f"<{module.__name__}>", "exec"), vars(module))


if __name__ == "__main__":
    end = sys.argv.index("--")
    pairs, arguments = sys.argv[1:end], sys.argv[end + 1 :]
    del sys.argv[1:]
    sys.meta_path.insert(0, Importer(dict(zip(pairs[::2], pairs[1::2]))))
    answer = import_module(f"{PACKAGE}.{pairs[0]}").main(*arguments)
    if answer is not None:
        # The marker is there because a .pth file or a sitecustomize may print too.
        print("\nwheelfit:" + import_module("json").dumps(answer))
