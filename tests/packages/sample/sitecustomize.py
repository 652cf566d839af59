"""Cuts a build down to its first CUDA unit and its binding unit, and ends it once they compile.

Their names then go to the file that $SAMPLED_UNITS names.
"""

import json
import os
import re
import subprocess
from pathlib import Path

BINDING = re.compile(r"PYBIND11_MODULE|TORCH_LIBRARY|RegisterOperators")


def sample(sources):
    kernel = [each for each in sources if each.endswith(".cu")][:1]
    bindings = [each for each in sources if BINDING.search(Path(each).read_text("latin-1"))]
    return sorted({*kernel, *(bindings or sources)[:1]})


def finish(units):
    Path(os.environ["SAMPLED_UNITS"]).write_text(json.dumps([Path(each).name for each in units]))
    os._exit(1)


def check_call(command, **options):
    """For a setup.py that leaves the build to CMake and ninja."""
    if "--build" not in command:
        return subprocess.run(command, check=True, **options).returncode
    folder = Path(options.get("cwd", "."), command[command.index("--build") + 1])
    listed = json.loads(subprocess.check_output(["ninja", "-t", "compdb"], cwd=folder))
    objects = {each["file"]: each["output"] for each in listed if each["output"].endswith(".o")}
    units = sample(sorted(objects, key=lambda source: Path(source).name))
    subprocess.run(["ninja", *(objects[each] for each in units)], cwd=folder, check=True)
    finish(units)


def cut_down_setuptools():
    from setuptools.dist import Distribution

    run_command = Distribution.run_command

    def run_sample(self, name):
        extensions = self.ext_modules if name == "build_ext" and self.ext_modules else []
        with_gpu = [each for each in extensions if any(s.endswith(".cu") for s in each.sources)]
        chosen = next((each for each in with_gpu + extensions if each.sources), None)
        if chosen:
            chosen.sources = sample(chosen.sources)
            extensions[:] = [chosen]
        elif extensions:
            subprocess.check_call = check_call
        run_command(self, name)
        # Some builds catch a compiler's failure.
        if chosen and any(Path(self.get_command_obj(name).build_lib).rglob("*.so")):
            finish(chosen.sources)

    Distribution.run_command = run_sample


if os.path.exists("setup.py"):
    cut_down_setuptools()
