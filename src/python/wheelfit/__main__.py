"""`python -m wheelfit` serves the interpreter that runs it."""

import os
import signal
import subprocess
import sys

from wheelfit import find_program

os.environ.setdefault("WHEELFIT_PYTHON", sys.executable)
if os.name == "nt":
    # There, exec neither waits nor quotes. The program gets Ctrl-C too, and must be left to end.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([find_program(), *sys.argv[1:]]))
os.execv(find_program(), ["wheelfit", *sys.argv[1:]])
