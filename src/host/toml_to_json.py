"""Prints a TOML file as JSON for toml.c, after a marker since a .pth file may print too."""

import importlib
import json
import sys

for name in ("tomllib", "tomli", "pip._vendor.tomli"):
    try:
        toml = importlib.import_module(name)
    except ImportError:
        continue
    with open(sys.argv[1], encoding="utf-8", newline="") as file:
        try:
            print("\nwheelfit:" + json.dumps(toml.loads(file.read()), default=str))
        except (ValueError, RecursionError) as error:
            print(f"\nwheelfit:{error}")
            sys.exit(2)
    break
