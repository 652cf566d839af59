"""Lets this Python use the extensions that `wheelfit run` has built for torch's `load`.

A .pth file imports this at every start, so it loads nothing until torch's builder is imported.
To remove it, delete this folder and the .pth file of the same name.
"""

import sys


class BuilderWatcher:
    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name != "torch.utils.cpp_extension":
            return None
        return __import__(f"{__name__}.record", fromlist=["Hooks"]).Hooks().find_spec(name, path)


# It goes ahead of Python's own finders. That of a `wheelfit run` comes later, and so ahead of it.
sys.meta_path.insert(0, BuilderWatcher())  # type: ignore[arg-type]
