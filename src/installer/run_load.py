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

import run_load_lock
import run_load_plain
import run_load_record
import run_process
from run_load_record import ANY_TOOLKIT, Record, Request, read_text, stamp, write_text

NINJA_SCRIPT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "run_load_ninja.py")
# The options that change what is built, and not only how.
DECIDING_OPTIONS = ("gpu", "host", "toolkit", "no-repair")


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
    """What api/throttle.c must find for this build."""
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
    if request.module.CUDA_HOME:
        variables["CUDA_HOME"] = str(request.module.CUDA_HOME)
    output = "shown" if request.arguments.get("verbose") else "kept"
    command = [
        "--json",
        "--",
        sys.executable,
        "-I",
        "-S",
        NINJA_SCRIPT,
        scratch,
        ANY_TOOLKIT,
        output,
    ]
    with contextlib.ExitStack() as stack:
        words = stack.enter_context(
            run_process.wheelfit_command("throttle", sys.executable, command)
        )
        child: Any = stack.enter_context(
            subprocess.Popen(
                words,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[int(words[-1])],
            )
        )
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
    """None if a header was edited during the build, which may have read either version."""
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
    os.makedirs(request.folder, exist_ok=True)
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


def torch_has_built(request: Request) -> bool:
    """Whether a Python outside `run` has left a build that is current, and that will do."""
    if os.path.exists(request.record_path) or deciding_options():
        return False
    has_log = os.path.exists(os.path.join(request.folder, ".ninja_log"))
    return has_log and not run_load_plain.obstacle(request, [])


def is_ready(request: Request) -> bool:
    """Whether our build is current. If ninja merely doubts it, building again ends the doubt."""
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
    def __init__(self) -> None:
        self.repairs = "no-repair" not in deciding_options()

    def prepare(self, module: Any) -> None:
        if hasattr(module, "FileBaton"):
            module.FileBaton = run_load_lock.surviving_kills(module.FileBaton)

    def build(self, request: Request) -> None:
        # A process may outlive its `run`, or be under a throttle already.
        is_ours = os.path.exists(NINJA_SCRIPT) and "_WHEELFIT_SUPERVISOR" not in os.environ
        if not is_ours or request.arguments.get("with_sycl"):
            super().build(request)
            return
        if torch_has_built(request) or is_ready(request):
            return
        record = make(request)
        reason = record and run_load_plain.obstacle(request, record["gpus"], is_new=True)
        if reason:
            run_load_plain.add_startup_module(request.name, reason)

    def loaded(self, name: str, folder: str, module: types.ModuleType) -> None:
        def announce() -> None:
            print(
                f"Repairing {name}: `load` no longer leaves its module in sys.modules",
                file=sys.stderr,
            )
            with contextlib.suppress(OSError):
                write_text(run_load_record.import_mark(name, folder), "")
            run_load_plain.add_startup_module(name, "leaves its builds out of sys.modules")

        if self.repairs:
            sys.meta_path.append(run_load_record.LoadedModule(name, module, announce))
