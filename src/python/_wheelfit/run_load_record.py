"""Knows a call of torch's `load` or `load_inline` again, by the record that its build left.

Environments get a copy of this file and of all that it imports, so it imports little of wheelfit's.
"""

import functools
import hashlib
import importlib.abc
import importlib.machinery
import json
import os
import re
import sys
import types
from typing import Any, Callable, Dict, Optional

from . import torch_private
from .files import read_text, stamp

FORMAT = 1
COMPILER_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH", "CPLUS_INCLUDE_PATH")

Record = Dict[str, Any]


def runs_on(code: str, gpu: str) -> bool:
    """Both are spelt as in torch's lists: "8.0", "9.0a+PTX" or "gfx942"."""
    built, wanted = (re.match(r"(\d+)\.(\d)(a?)", each) for each in (code, gpu))
    if not built or not wanted:
        return code.partition(":")[0] == gpu.partition(":")[0]
    own, other = (int(built[1]), int(built[2])), (int(wanted[1]), int(wanted[2]))
    reaches = not built[3] and (own[0] == other[0] or code.endswith("+PTX"))
    return own == other or (reaches and own < other)


class Request(torch_private.Build):
    """A build that torch is about to make, beside the record of the last one in its folder."""

    @property
    def record_path(self) -> str:
        return os.path.join(self.folder, f"{self.name}.wheelfit.json")

    @functools.cached_property
    def key(self) -> str:
        """The sources count by content, since `load_inline` may write them again unchanged."""
        parts = [
            self.open_build_file,
            str(self.torch.version.__version__),
            *(os.environ.get(name) for name in COMPILER_VARIABLES),
            *map(read_text, self.sources),
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def gpu_list(self) -> str:
        name = "PYTORCH_ROCM_ARCH" if self.torch.version.hip else "TORCH_CUDA_ARCH_LIST"
        text = os.environ.get(name, "")
        return "" if text == "native" else text

    def is_served_by(self, record: Record) -> bool:
        """Machines with different GPUs may share one build folder."""
        cuda, is_rocm = self.torch.cuda, self.torch.version.hip
        gpus = map(cuda.get_device_properties, range(cuda.is_available() and cuda.device_count()))
        wanted = [gpu.gcnArchName if is_rocm else f"{gpu.major}.{gpu.minor}" for gpu in gpus]
        if self.gpu_list() != record["gpu_list"]:
            wanted += self.gpu_list().replace(";", " ").split()
        return all(any(runs_on(code, gpu) for code in record["gpus"]) for gpu in wanted)

    def current_record(self) -> Optional[Record]:
        """Returns the record if its build is still what this request would make."""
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


class LoadedModule(importlib.abc.Loader):
    """As the last finder of all, it offers a module that `load` has left out of sys.modules."""

    def __init__(self, name: str, module: types.ModuleType, on_use: Callable[[], None]) -> None:
        self.name, self.module, self.on_use = name, module, on_use

    def find_spec(self, name: str, *_: object) -> Optional[importlib.machinery.ModuleSpec]:
        return importlib.machinery.ModuleSpec(name, self) if name == self.name else None

    def exec_module(self, empty: types.ModuleType) -> None:
        sys.modules[self.name] = self.module
        self.on_use()


def import_mark(name: str, folder: str) -> str:
    """Names the file that says that a script has needed to import this build by its name."""
    return os.path.join(folder, f"{name}.wheelfit.import")


class Hooks:
    """What a Python outside `wheelfit run` does: it uses wheelfit's builds, and makes none."""

    def attach(self, module: Any) -> None:
        torch_private.hook_load(module, lambda *call: self.build(Request(*call)), self.loaded)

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
