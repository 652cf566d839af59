"""`python -m wheelfit` serves the interpreter that runs it."""

import os
import signal
import subprocess
import sys

from wheelfit import find_program

if os.name == "nt":
    # As a flag, the interpreter is repeated in the commands that wheelfit prints as next steps.
    python = [] if "WHEELFIT_PYTHON" in os.environ else ["--python", sys.executable]
    # There, exec neither waits nor quotes. The program gets Ctrl-C too, and must be left to end.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([find_program(), *python, *sys.argv[1:]]))
os.environ.setdefault("WHEELFIT_PYTHON", sys.executable)
os.execv(find_program(), ["wheelfit", *sys.argv[1:]])
