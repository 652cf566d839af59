"""Knows a call of torch's `load` or `load_inline` again, by the record that its build left.

run_load_plain.py copies this file into environments, so it imports nothing else of wheelfit's.
"""

import contextlib
import copy
import functools
import hashlib
import importlib.machinery
import inspect
import json
import os
import re
import sys
import tempfile
import threading
import types
from typing import Any, Callable, Dict, List, Optional

FORMAT = 1
# It stands for CUDA_HOME in a build file that any toolkit may carry out.
ANY_TOOLKIT = "/any-toolkit"
COMPILER_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH", "CPLUS_INCLUDE_PATH")

Record = Dict[str, Any]

# torch's functions that this thread has replaced for the moment. Other threads see the real ones.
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


def stamp(path: str) -> Optional[List[int]]:
    with contextlib.suppress(OSError):
        status = os.stat(path)
        return [status.st_size, status.st_mtime_ns]
    return None


def read_text(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def write_text(path: str, text: str) -> None:
    """Replaces the file in one step."""
    draft = f"{path}.{os.urandom(6).hex()}"
    with open(draft, "wb") as file:
        file.write(os.fsencode(text))
    os.replace(draft, path)


def runs_on(code: str, gpu: str) -> bool:
    """Both are spelt as in torch's lists: "8.0", "9.0a+PTX" or "gfx942"."""
    built, wanted = (re.match(r"(\d+)\.(\d)(a?)", each) for each in (code, gpu))
    if not built or not wanted:
        return code.partition(":")[0] == gpu.partition(":")[0]
    own, other = (int(built[1]), int(built[2])), (int(wanted[1]), int(wanted[2]))
    reaches = not built[3] and (own[0] == other[0] or code.endswith("+PTX"))
    return own == other or (reaches and own < other)


class Request:
    """One build that torch is about to make."""

    def __init__(self, module: Any, builder: Callable[..., None], arguments: Dict[str, Any]):
        self.module, self.builder, self.arguments = module, builder, arguments
        self.name: str = arguments["name"]
        self.folder: str = os.path.abspath(arguments["build_directory"])
        self.sources: List[str] = [os.path.abspath(each) for each in arguments["sources"]]
        self.record_path = os.path.join(self.folder, f"{self.name}.wheelfit.json")
        self.is_rocm = bool(module.torch.version.hip)

    def leave_to_torch(self) -> None:
        self.builder(**self.arguments)

    def build_file(self, **answers: Callable[..., object]) -> str:
        """The build.ninja that torch would write, if these functions answered for its own."""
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
        """One that leaves open the compilers, the toolkit, and the GPUs that torch would name."""
        text = self.build_file(
            _join_cuda_home=lambda *parts: os.path.join(ANY_TOOLKIT, *parts),
            _get_cuda_arch_flags=lambda *_, **__: [],
        )
        text = re.sub(r"^(cuda_cflags = )-ccbin \S+ ", r"\1", text, flags=re.MULTILINE)
        return re.sub(r"^(cxx|nvcc) = .*", r"\1 =", text, flags=re.MULTILINE)

    @functools.cached_property
    def key(self) -> str:
        """The sources count by content, since `load_inline` may write them again unchanged."""
        parts = [
            self.open_build_file,
            str(self.module.torch.version.__version__),
            *(os.environ.get(name) for name in COMPILER_VARIABLES),
            *map(read_text, self.sources),
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def gpu_list(self) -> str:
        text = os.environ.get("PYTORCH_ROCM_ARCH" if self.is_rocm else "TORCH_CUDA_ARCH_LIST", "")
        return "" if text == "native" else text

    def visible_gpus(self) -> List[str]:
        cuda = self.module.torch.cuda
        count = cuda.device_count() if cuda.is_available() else 0
        return [
            each.gcnArchName if self.is_rocm else f"{each.major}.{each.minor}"
            for each in map(cuda.get_device_properties, range(count))
        ]

    def is_served_by(self, record: Record) -> bool:
        """Machines with different GPUs may share one build folder."""
        wanted = self.visible_gpus()
        if self.gpu_list() != record["gpu_list"]:
            wanted += self.gpu_list().replace(";", " ").split()
        return all(any(runs_on(code, gpu) for code in record["gpus"]) for gpu in wanted)

    def current_record(self) -> Optional[Record]:
        """The record of a build that is still what this request would make."""
        try:
            record: Record = json.loads(read_text(self.record_path))
            is_current = (
                record["format"] == FORMAT
                and record["key"] == self.key
                and all(
                    stamp(os.path.join(self.folder, path)) == old
                    for path, old in record["files"].items()
                )
                and (not record["gpus"] or self.is_served_by(record))
            )
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return record if is_current else None


class LoadedModule:
    """The last finder of all. It offers a module that `load` has left out of sys.modules."""

    def __init__(self, name: str, module: types.ModuleType, on_use: Callable[[], None]) -> None:
        self.name, self.module, self.on_use = name, module, on_use

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> Optional[importlib.machinery.ModuleSpec]:
        loader: Any = self
        return importlib.machinery.ModuleSpec(name, loader) if name == self.name else None

    def create_module(self, spec: object) -> None:
        """Python makes an empty one, whose place the real one then takes."""

    def exec_module(self, empty: types.ModuleType) -> None:
        sys.modules[self.name] = self.module
        self.on_use()


def import_mark(name: str, folder: str) -> str:
    """A file that says that a script has needed to import this build by its name."""
    return os.path.join(folder, f"{name}.wheelfit.import")


class Hooks:
    """What a Python outside `wheelfit run` does: it uses wheelfit's builds, and makes none."""

    def prepare(self, module: Any) -> None:
        """Called once torch's module has been imported."""

    def build(self, request: Request) -> None:
        if request.current_record():
            return
        try:
            request.leave_to_torch()
        except Exception:
            if os.path.exists(request.record_path):
                print(
                    f"hint: wheelfit's build of {request.name} is out of date, or is for another "
                    "GPU; run this once more under `wheelfit run --`",
                    file=sys.stderr,
                )
            raise

    def loaded(self, name: str, folder: str, module: types.ModuleType) -> None:
        if os.path.exists(import_mark(name, folder)):
            sys.meta_path.append(LoadedModule(name, module, lambda: None))

    def find_spec(self, name: str, path: Any) -> Optional[importlib.machinery.ModuleSpec]:
        """For torch.utils.cpp_extension, which is then hooked as soon as it has been imported."""
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        loader: Any = spec and spec.loader
        if not loader:
            return None
        execute = loader.exec_module

        def exec_module(module: types.ModuleType) -> None:
            execute(module)
            self.attach(module)

        loader.exec_module = exec_module
        return spec

    def attach(self, module: Any) -> None:
        needed = ("_write_ninja_file_and_build_library", "_write_ninja_file_to_build_library")
        if not all(hasattr(module, name) for name in (*needed, "_import_module_from_library")):
            print("warning: wheelfit does not know how this torch builds", file=sys.stderr)
            return
        builder = module._write_ninja_file_and_build_library
        importer = module._import_module_from_library

        @functools.wraps(builder)
        def build(*arguments: object, **options: object) -> None:
            named = inspect.signature(builder).bind(*arguments, **options).arguments
            self.build(Request(module, builder, dict(named)))

        @functools.wraps(importer)
        def import_library(module_name: str, path: str, *rest: object, **options: object) -> Any:
            result = importer(module_name, path, *rest, **options)
            if isinstance(result, types.ModuleType) and module_name not in sys.modules:
                self.loaded(module_name, os.path.abspath(path), result)
            return result

        module._write_ninja_file_and_build_library = build
        module._import_module_from_library = import_library
        for name in REPLACEABLE:
            if hasattr(module, name):
                setattr(module, name, replaceable(name, getattr(module, name)))
        self.prepare(module)


def replaceable(name: str, function: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(function)
    def either(*arguments: object, **options: object) -> object:
        return getattr(replaced, name, function)(*arguments, **options)

    return either
