"""All that relies on the insides of torch's builder, torch.utils.cpp_extension.

tests/real/test_private_parts.py names the versions that it is known to work with.
"""

import contextlib
import copy
import functools
import importlib
import inspect
import os
import re
import sys
import tempfile
import threading
import types
from typing import Any, Callable, Dict, List, Tuple

from .files import read_text

# It stands for CUDA_HOME in a build file that any toolkit may carry out.
ANY_TOOLKIT = "/any-toolkit"

# It holds the functions that this thread has replaced for now. Other threads see torch's own.
replaced = threading.local()
REPLACEABLE = (
    "verify_ninja_availability",
    "get_compiler_abi_compatibility_and_version",
    "_write_ninja_file_to_build_library",
    "_join_cuda_home",
    "_get_cuda_arch_flags",
)


class Written(Exception):
    """Stops torch between writing a build file and running it."""


class Build:
    """One build that torch is about to make."""

    def __init__(self, module: Any, builder: Callable[..., None], arguments: Dict[str, Any]):
        self.module, self.builder, self.arguments = module, builder, arguments
        self.name: str = arguments["name"]
        self.folder: str = os.path.abspath(arguments["build_directory"])
        self.sources: List[str] = [os.path.abspath(each) for each in arguments["sources"]]
        self.is_verbose, self.is_sycl = arguments.get("verbose"), arguments.get("with_sycl")
        self.torch, self.toolkit = module.torch, module.CUDA_HOME

    def leave_to_torch(self) -> None:
        self.builder(**self.arguments)

    def build_file(self, **answers: Callable[..., object]) -> str:
        """Returns the build.ninja that torch would write if these functions replaced its own."""
        write = self.module._write_ninja_file_to_build_library

        def write_and_stop(*arguments: object, **options: object) -> None:
            del replaced._write_ninja_file_to_build_library
            write(*arguments, **options)
            raise Written

        # torch appends to the lists that it is given.
        arguments = {name: copy.copy(value) for name, value in self.arguments.items()}
        vars(replaced).update(
            answers,
            verify_ninja_availability=lambda: None,
            get_compiler_abi_compatibility_and_version=lambda compiler: None,
            _write_ninja_file_to_build_library=write_and_stop,
        )
        try:
            with tempfile.TemporaryDirectory() as folder:
                with contextlib.suppress(Written):
                    self.builder(**{**arguments, "build_directory": folder, "verbose": False})
                return read_text(os.path.join(folder, "build.ninja"))
        finally:
            vars(replaced).clear()

    @functools.cached_property
    def open_build_file(self) -> str:
        """This one leaves open the compilers, the toolkit, and the GPUs that torch would name."""
        text = self.build_file(
            _join_cuda_home=lambda *parts: os.path.join(ANY_TOOLKIT, *parts),
            _get_cuda_arch_flags=lambda *_, **__: [],
        )
        text = re.sub(r"^(cuda_cflags = )-ccbin \S+ ", r"\1", text, flags=re.MULTILINE)
        return re.sub(r"^(cxx|nvcc) = .*", r"\1 =", text, flags=re.MULTILINE)


def replaceable(name: str, function: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(function)
    def either(*arguments: object, **options: object) -> object:
        return getattr(replaced, name, function)(*arguments, **options)

    return either


def hook_load(module: Any, on_build: Callable[..., None], on_import: Callable[..., None]) -> None:
    """`on_build` gets the arguments for a Build, and must see to it. `on_import` gets the name, the
    folder and the module of an extension that `load` has left out of sys.modules."""
    builder: Any = getattr(module, "_write_ninja_file_and_build_library", None)
    importer: Any = getattr(module, "_import_module_from_library", None)
    if not (builder and importer and hasattr(module, "_write_ninja_file_to_build_library")):
        print("warning: wheelfit does not know how this torch builds", file=sys.stderr)
        return

    @functools.wraps(builder)
    def build(*arguments: object, **options: object) -> None:
        named = inspect.signature(builder).bind(*arguments, **options).arguments
        on_build(module, builder, dict(named))

    @functools.wraps(importer)
    def import_library(module_name: str, path: str, *rest: object, **options: object) -> Any:
        result = importer(module_name, path, *rest, **options)
        if isinstance(result, types.ModuleType) and module_name not in sys.modules:
            on_import(module_name, os.path.abspath(path), result)
        return result

    module._write_ninja_file_and_build_library = build
    module._import_module_from_library = import_library
    for name in REPLACEABLE:
        if hasattr(module, name):
            setattr(module, name, replaceable(name, getattr(module, name)))


def replace_lock(module: Any, lock: Callable[[str], Any]) -> None:
    """Has `load` lock its folder by an object like torch's FileBaton, if it still uses that."""
    if hasattr(module, "FileBaton"):
        module.FileBaton = lambda path, *_, **__: lock(path)


def replace_waiting(wait: Callable[[str], None]) -> None:
    """`wait` gets the path of the lock whenever torch is to wait for another process's build."""
    with contextlib.suppress(ImportError):
        baton = importlib.import_module("torch.utils.file_baton").FileBaton
        baton.wait = lambda self: wait(self.lock_file_path)


def ninja_runner(run: Callable[[str], None]) -> Tuple[object, str, Callable[..., None]]:
    """Returns the module and the name of the function by which BuildExtension runs ninja, and a
    replacement that gives `run` the folder."""
    module = sys.modules.get("torch.utils.cpp_extension")
    return module, "_run_ninja_build", lambda build_directory, *_, **__: run(build_directory)
