"""kernels/sample, released as its maintainer would and installed as its users would."""

import os
import shutil
import sys

from support import real
from support.environment import DIST, ROOT

NAME = "wheelfit-sample"


class Sample:
    def __init__(self, folder, torch_python, **variables):
        self.folder, self.torch_python = folder, torch_python
        self.project = shutil.copytree(ROOT / "kernels/sample", folder / "project")
        self.variables = {**os.environ, "WHEELFIT_CACHE_DIR": str(folder / "cache"), **variables}
        for name, version in [("setuptools", "80.9.0"), ("wheel", "0.45.1")]:
            real.pypi_wheel(name, version)
        self.sources = ["--no-index", "--no-cache-dir", "-f", DIST, "-f", real.DOWNLOADS]
        self.release()

    def release(self):
        """In isolation, where there is no torch."""
        flags = ["--sdist", "--python", sys.executable, "-o", self.folder / "sdists"]
        real.call("uv", "build", *flags, *self.sources, self.project, env=self.variables)

    def publish_a_wheel(self):
        """Inside the next sdist, so that no server is needed."""
        wheels = self.project / "csrc"
        self.run(["pip", "--python", self.environment("maintainer"), "wheel", "-w", wheels], NAME)
        real.wheelfit("index", "build", wheels, "-o", self.project / "wheels.json")
        self.release()

    def install(self, tool, build):
        """Into a new environment, whose Python it returns. Only the installer is told which."""
        python = self.environment(f"{tool}-{build}")
        installers = {
            "pip": ["pip", "--python", python, "install"],
            "uv": ["uv", "pip", "install", "--python", python],
        }
        self.run(installers[tool], NAME, "-C", f"build={build}")
        return python

    def environment(self, name):
        return real.layered_on(self.torch_python, self.folder / name)

    def run(self, installer, *arguments):
        sources = [*self.sources, "-f", self.folder / "sdists"]
        real.call(*installer, *sources, "--no-deps", *arguments, env=self.variables)

    def installs(self):
        """Under build isolation: compiled by each installer, then prebuilt under each."""
        yield from (self.install(tool, build="auto") for tool in ("pip", "uv"))
        self.publish_a_wheel()
        yield from (self.install(tool, build="never") for tool in ("pip", "uv"))
