"""`python -m wheelfit` serves the interpreter that runs it."""

import os
import sys

from wheelfit import find_program

os.environ.setdefault("WHEELFIT_PYTHON", sys.executable)
os.execv(find_program(), ["wheelfit", *sys.argv[1:]])
