"""Installs the real packages in packages.json, on real torches. docs/packages.md has the method."""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.parse
from pathlib import Path

from support import real, wheels
from support.environment import ROOT, WHEELFIT

HERE = Path(__file__).parent
CORPUS = json.loads((HERE / "packages.json").read_text())
RESULTS = real.HOME / "corpus/results"
GPU = "sm_90"


def confined(port):
    """Only the registries can be reached, so that no setup.py fetches what it should compile."""
    pypi = json.loads((ROOT / "index/publishers/pypi.json").read_text())
    hosts = [urllib.parse.urlsplit(url).hostname for url in pypi["urls"] + pypi["files"]]
    proxies = dict.fromkeys(["http_proxy", "https_proxy"], f"http://127.0.0.1:{port}")
    return {**os.environ, **proxies, "no_proxy": ",".join([*hosts, "anaconda.org"])}


class Trial:
    """One package in a new environment, whose path is always the same so that objects are reused."""

    def __init__(self, package, torch, variables, is_quick):
        # One with no version is left to wheelfit, since each torch has its own.
        self.package = package
        self.request = "==".join(package[key] for key in ("name", "version") if key in package)
        self.prefix = real.HOME / "corpus" / torch / package["name"]
        shutil.rmtree(self.prefix, ignore_errors=True)
        self.python = real.layered_on(real.python_with(torch), self.prefix)
        if "undeclared" in package:
            real.call(self.python, "-m", "pip", "install", *package["undeclared"])
        self.marker, self.variables = self.prefix / "sampled.json", dict(variables)
        if is_quick:
            self.variables.update(PYTHONPATH=str(HERE / "sample"), SAMPLED_UNITS=str(self.marker))

    def run(self, *command, **variables):
        with open(self.prefix / "log", "a") as log:
            options = {"cwd": self.prefix, "env": {**self.variables, **variables}, "text": True}
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=log, **options)
            log.write(done.stdout)
        return done

    def wheelfit(self, *arguments):
        flags = ["--json", "--brief", "--only", "pypi", "--gpu", GPU, "--python", self.python]
        flags += ["--cache-dir", real.HOME / "cache"]
        return json.loads(self.run(WHEELFIT, *arguments, *flags).stdout)

    def sampled(self):
        if self.marker.exists():
            has_kernel = any(each.endswith(".cu") for each in json.loads(self.marker.read_text()))
            return "compiles" if has_kernel else "no GPU code"

    def installed(self):
        if self.run(self.python, "-c", f"import torch, {self.package['module']}").returncode:
            return "does not import"
        (checked,) = self.wheelfit("check", self.package["name"])["packages"]
        if not checked["fits"]:
            return "does not fit"
        if "compiles-at-first-use" in [each["code"] for each in checked["warnings"]]:
            return "compiles at first use"
        return "installed" if checked["needs"].get("targets") else "no GPU code"

    def with_wheelfit(self):
        error = self.wheelfit("install", self.request, *self.package.get("flags", [])).get("error")
        outcome = self.sampled() or ("refused" if error else self.installed())
        return outcome, error["message"] if outcome == "refused" else ""

    def with_pip(self):
        command = [self.python, "-m", "pip", "install", "--no-build-isolation", "--no-cache-dir"]
        held = self.prefix / "torch.txt"
        held.write_text(f"torch=={self.prefix.parent.name}\n")
        path = os.pathsep.join([str(self.python.parent), os.environ["PATH"]])
        variables = {"TORCH_CUDA_ARCH_LIST": "9.0", "MAX_JOBS": "2", "PATH": path}
        done = self.run(*command, "-c", held, self.request, **variables)
        outcome = self.sampled() or ("fails" if done.returncode else self.installed())
        sign = (
            r"^.*(?:[\d)]: (?:fatal )?error|fatal +:|\wError\b|ninja: error|CMake Error|ERROR).*$"
        )
        errors = re.findall(sign, (self.prefix / "log").read_text(), re.M)
        return outcome, errors[0].strip()[-200:] if outcome == "fails" and errors else ""


def is_as_expected(package, torch, outcome, message):
    cause = package.get("refused", {}).get(torch) or package.get("refused", {}).get("*")
    if cause:
        return outcome == "refused" and cause in message and "\nhint: " in message
    return outcome in ("compiles", package.get("outcome", "installed"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["quick", "full", "pip"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--torch", nargs="*", help="by default, the newest and those in the list")
    options = parser.parse_args()
    packages = {each["name"]: each for each in CORPUS["packages"]}
    # Bound and never listening, so that every connection to it is refused.
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    variables, verdicts = confined(closed.getsockname()[1]), []
    for torch in options.torch or [real.newest_torch(), CORPUS["cuda13"], CORPUS["cuda12"]]:
        for name in options.names or packages:
            package = packages[name]
            if torch == CORPUS["cuda12"] and not package.get("cuda12") and not options.names:
                continue
            trial, start = Trial(package, torch, variables, options.mode != "full"), time.time()
            is_pip = options.mode == "pip"
            outcome, message = trial.with_pip() if is_pip else trial.with_wheelfit()
            seconds = round(time.time() - start)
            result = json.dumps({"outcome": outcome, "message": message, "seconds": seconds})
            wheels.write_tree(RESULTS, {f"{name}_{torch}_{options.mode}.json": result})
            verdicts.append(is_pip or is_as_expected(package, torch, outcome, message))
            print("ok  " if verdicts[-1] else "FAIL", name, f"on {torch}: {outcome}, {seconds} s")
            print(*(f"     {line}\n" for line in message.splitlines()), sep="", end="", flush=True)
    print(f"{sum(verdicts)} passed, {verdicts.count(False)} failed")
    return not all(verdicts)


sys.exit(main())
