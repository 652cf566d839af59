"""Running the wheelfit program from a build hook."""

import contextlib
import json
import os
import subprocess
import sys
from typing import Any, Collection, Dict, List, NoReturn

from wheelfit import find_program
from wheelfit._installer import users_folder

USAGE, MISFIT, COMPILE_FAILED, RESOURCES = 2, 3, 6, 7


def stop(message: str, status: int) -> NoReturn:
    """`wheelfit install -r` looks for this line and this status in the installer's log."""
    print(f"wheelfit: {message}", file=sys.stderr)
    sys.exit(status)


class Program:
    """It runs in the user's folder, where relative paths start and uv's settings are found."""

    def __init__(self, variables: Dict[str, str]) -> None:
        self.variables = {**variables, "WHEELFIT_BRIEF": "1"}
        self.folder = users_folder()

    def _call(self, arguments: List[str], **options: Any) -> "subprocess.CompletedProcess[bytes]":
        """pip and uv hide a backend's output until it fails, so messages go to the terminal."""
        with contextlib.ExitStack() as files:
            with contextlib.suppress(OSError):
                options["stderr"] = files.enter_context(open("/dev/tty", "w"))
            command = [find_program(), *arguments]
            return subprocess.run(command, env=self.variables, cwd=self.folder, **options)

    def run(self, arguments: List[str], tolerated: Collection[int] = ()) -> Dict[str, Any]:
        """Returns its JSON document. Any other failure ends the hook with its message."""
        done = self._call([*arguments, "--json"], stdout=subprocess.PIPE)
        result: Dict[str, Any] = json.loads(done.stdout or "{}")
        if done.returncode not in (0, *tolerated):
            message = result.get("error", {}).get("message", f"exit status {done.returncode}")
            stop(message, done.returncode)
        return result

    def throttle(self, command: List[str]) -> None:
        """Progress goes to the terminal, and the build's own output to the installer's log."""
        quieted = ["sh", "-c", 'cd "$0" && exec "$@" 2>&1', os.getcwd(), *command]
        status = self._call(["throttle", "--", *quieted]).returncode
        if status:
            kind = RESOURCES if status == RESOURCES else COMPILE_FAILED
            stop(f"the build failed with exit status {status}", kind)
