"""Under `wheelfit run`, has the throttle make the builds of torch's `load` and `load_inline`."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import types
from typing import Any, Dict, List, Optional

from . import run_load_ninja, run_load_plain, run_load_record, run_process, torch_private
from .files import read_text, stamp, write_text
from .import_hook import is_present
from .run_load_lock import Lock
from .run_load_record import Record, Request

# The options that change what is built, and not only how.
DECIDING_OPTIONS = ("gpu", "host", "toolkit", "no-repair", "no-shortcuts")


def deciding_options() -> Dict[str, str]:
    """A script may have set one by its variable, over which the flags of `run` win."""
    flags = dict(flag[2:].partition("=")[::2] for flag in run_process.settings()["throttle"])
    options = {}
    for name in DECIDING_OPTIONS:
        value = os.environ.get(f"WHEELFIT_{name.upper().replace('-', '_')}", "")
        if name in flags:
            options[name] = flags[name] or "1"
        elif value.lower() not in ("", "0", "false", "no", "off"):
            options[name] = value
    return options


def need_of(request: Request) -> str:
    """Says what api/throttle.c must find for this build."""
    flags = re.search(r"^cuda_cflags = .*", request.open_build_file, re.MULTILINE)
    if not flags:
        return "compiler"
    option = "gencode|generate-code|arch|gpu-architecture|offload-arch"
    names_targets = re.search(f" --?({option})[= ](?!native)", flags[0])
    return "toolkit" if names_targets else "gpu"


def throttle(request: Request, scratch: str) -> Dict[str, Any]:
    """Returns wheelfit's document. Its messages go to our standard error."""
    variables = run_process.unhooked()
    variables.update(_WHEELFIT_LOAD_FOLDER=request.folder, _WHEELFIT_LOAD_NEEDS=need_of(request))
    # A script may have pointed torch at a toolkit of its own.
    if request.toolkit:
        variables["CUDA_HOME"] = str(request.toolkit)
    script = [sys.executable, "-IS", run_load_ninja.__file__, scratch, torch_private.ANY_TOOLKIT]
    command = ["--json", "--", *script, "shown" if request.is_verbose else "kept"]
    with run_process.wheelfit_command("throttle", sys.executable, command) as words:
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        child: Any = subprocess.Popen(words, env=variables, pass_fds=[int(words[-1])], **pipes)
    with child:
        try:
            document = child.stdout.read()
        except BaseException:
            # torch is about to give up its lock, so the build must have ended by then.
            child.terminate()
            child.wait()
            raise
    if not document:
        return {"error": {"message": f"wheelfit ended with status {child.returncode}", "hints": []}}
    return dict(json.loads(document))


def failure_of(request: Request, scratch: str, document: Dict[str, Any]) -> RuntimeError:
    """It starts as torch's own does, since callers catch that and fall back to slower code."""
    lines = []
    if "error" in document:
        lines = [document["error"]["message"], *(f"hint: {x}" for x in document["error"]["hints"])]
    with contextlib.suppress(OSError), open(f"{scratch}/output", errors="replace") as output:
        lines.append(output.read())
    return RuntimeError(f"Error building extension '{request.name}': " + "\n".join(lines))


def record_of(request: Request, result: Dict[str, List[str]], started: int) -> Optional[Record]:
    """Returns None if a header was edited during the build, which may have read either version."""
    headers = set(result["headers"]) - set(request.sources)
    files = {path: stamp(os.path.join(request.folder, path)) for path in sorted(headers)}
    now = time.time_ns()
    if any(not each or started < each[1] <= now for each in files.values()):
        return None
    for library in re.findall(r"^default (.+)", request.open_build_file, re.MULTILINE):
        files[library] = stamp(os.path.join(request.folder, library))
    return {
        "format": run_load_record.FORMAT,
        "options": deciding_options(),
        "gpus": result["gpus"],
        "gpu_list": request.gpu_list(),
        "files": files,
    }


def make(request: Request) -> Optional[Record]:
    print(f"Building {request.name} in {request.folder}", file=sys.stderr, flush=True)
    sys.stdout.flush()
    # The key is of the sources as they are before the build.
    started, key = time.time_ns(), request.key
    # An empty record says that whatever a failure leaves here is ours, and is not to be used.
    write_text(request.record_path, "{}")
    with tempfile.TemporaryDirectory(dir=run_process.FOLDER) as scratch:
        write_text(os.path.join(scratch, "build.ninja"), request.open_build_file)
        document = throttle(request, scratch)
        if "error" in document or document["status"]:
            raise failure_of(request, scratch, document)
        result = json.loads(read_text(os.path.join(scratch, "result.json")))
    record = record_of(request, result, started)
    if record:
        write_text(request.record_path, json.dumps({**record, "key": key}))
    return record


def is_ready(request: Request) -> bool:
    """Whether the folder has a current build. If ninja doubts ours, it is made again."""
    # A Python outside `run` may have left one.
    if not os.path.exists(request.record_path) and not deciding_options():
        has_log = os.path.exists(os.path.join(request.folder, ".ninja_log"))
        return has_log and not run_load_plain.obstacle(request, [])
    record = request.current_record()
    if not record or record.get("options") != deciding_options():
        return False
    reason = run_load_plain.obstacle(request, record["gpus"])
    if reason == run_load_plain.OUT_OF_DATE and not run_load_plain.has_startup_module():
        return False
    if reason:
        run_load_plain.add_startup_module(request.name, reason)
    return True


class Hooks(run_load_record.Hooks):
    def attach(self, module: Any) -> None:
        super().attach(module)
        torch_private.replace_lock(module, Lock)

    def build(self, request: Request) -> None:
        # A process may outlive its `run`, or be under a throttle already.
        if not is_present() or "_WHEELFIT_SUPERVISOR" in os.environ or request.is_sycl:
            super().build(request)
            return
        if is_ready(request):
            return
        record = make(request)
        reason = record and run_load_plain.obstacle(request, record["gpus"], is_new=True)
        if reason:
            run_load_plain.add_startup_module(request.name, reason)

    def loaded(self, name: str, folder: str, module: types.ModuleType) -> None:
        def announce() -> None:
            cause = "`load` no longer leaves its module in sys.modules"
            print(f"Repairing {name}: {cause}", file=sys.stderr)
            with contextlib.suppress(OSError):
                write_text(run_load_record.import_mark(name, folder), "")
            run_load_plain.add_startup_module(name, "leaves its builds out of sys.modules")

        if is_present() and "no-repair" not in deciding_options():
            sys.meta_path.append(run_load_record.LoadedModule(name, module, announce))
