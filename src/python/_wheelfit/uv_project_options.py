"""What becomes of each option and variable of uv's project commands under `wheelfit run`.

A sync is split into steps: uv locks, uv installs all but the extensions, and wheelfit installs
those. An option's class says which steps need it. One that is in no class is refused.
"""

import os
from typing import Dict, List, Set

from . import run_process
from .run_process import Option
from .run_uv_arguments import CommandLine, only


def words(text: str) -> Set[str]:
    return set(text.split())


# These decide what the lock says. Later steps take the lock as it is, and do not get them.
LOCKING = words("""
    locked no-locked frozen no-frozen upgrade no-upgrade upgrade-package upgrade-group resolution
    prerelease prerelease-package pre fork-strategy exclude-newer exclude-newer-package no-sources
    no-sources-package
""")
# These pick packages from the lock. uv says which ones they come to.
FILTERING = words("""
    no-install-project only-install-project no-install-workspace only-install-workspace
    no-install-local only-install-local no-install-package only-install-package
""")
SELECTING = words("""
    extra no-extra all-extras no-all-extras dev no-dev only-dev group no-group only-group
    all-groups no-default-groups package all-packages editable no-editable no-editable-package
    exact inexact
""")
# These bear on how a package is fetched, built or installed, so wheelfit gets them as well as uv.
INSTALLING = words("""
    index default-index index-url extra-index-url no-index keyring-provider offline no-offline
    native-tls no-native-tls system-certs no-system-certs allow-insecure-host config-file no-config
    no-cache cache-dir refresh no-refresh refresh-package reinstall no-reinstall reinstall-package
    config-setting config-settings-package no-build build no-build-package no-binary binary
    no-binary-package no-require-build-hashes quiet verbose
""")
# These find the project and its environment, or shape uv's own work, so only uv needs them.
FOR_UV = words("""
    project directory active no-active python python-preference managed-python no-managed-python
    allow-python-downloads no-python-downloads python-fetch find-links index-strategy link-mode
    compile-bytecode no-compile-bytecode no-build-isolation build-isolation
    no-build-isolation-package no-installer-metadata color no-color no-progress preview no-preview
    preview-features output-format no-check
""")
# uv gets these, but wheelfit cannot obey them, so they are refused if there is an extension.
NOT_FOR_EXTENSIONS = words("python-platform require-build-hashes")
# With these, the command leaves the project's environment alone.
NOT_SYNCING = words("no-sync no-project dry-run check help show-settings")
# With these, uv fills an environment of its own, which wheelfit warns of.
ELSEWHERE = words("isolated script gui-script with with-editable with-requirements")

# These belong to one command, and not to the sync that goes with it.
OWN: Dict[str, Set[str]] = {
    "sync": set(),
    "run": words("module env-file no-env-file show-resolution max-recursion-depth"),
    "check": words("fix ty-version show-version show-command"),
    "add": words("""
        requirements constraints marker dev optional group editable no-editable raw bounds rev tag
        branch lfs extra workspace no-workspace no-editable-package
    """),
    "remove": words("dev optional group"),
    "version": words("bump short output-format"),
}
FOR_SYNC = LOCKING | FILTERING | SELECTING | INSTALLING | FOR_UV | NOT_FOR_EXTENSIONS

# Each step inherits uv's variables. These would contradict the flags that a step adds.
LOCKING_VARIABLES = words("UV_LOCKED UV_NO_SOURCES UV_NO_SOURCES_PACKAGE")
FILTERING_VARIABLES = words("UV_NO_INSTALL_PROJECT UV_NO_INSTALL_WORKSPACE UV_NO_INSTALL_LOCAL")
# `uv pip` does not read these, so wheelfit is given them as options.
BUILDING_VARIABLES = words("UV_NO_BUILD UV_NO_BUILD_PACKAGE UV_NO_BINARY UV_NO_BINARY_PACKAGE")
# wheelfit runs in the workspace's root, where these would name other files.
PATH_OPTIONS = words("config-file cache-dir")
PATH_VARIABLES = words("UV_CONFIG_FILE UV_CACHE_DIR UV_PROJECT")


def variable_for(name: str) -> str:
    return "UV_" + name.upper().replace("-", "_")


def is_on(line: CommandLine, name: str) -> bool:
    """A switch may be given as a flag or by its variable."""
    value = os.environ.get(variable_for(name), "").lower()
    return line.has(name) or value in ("1", "true", "t", "yes", "y", "on")


def unknown(line: CommandLine) -> List[str]:
    known = FOR_SYNC | NOT_SYNCING | ELSEWHERE | OWN[line.command]
    return [each.name for each in line.options if each.name not in known]


def for_sync(line: CommandLine) -> List[Option]:
    """Returns the options of the `uv sync` that leaves the environment as this command would."""
    options = only(line.options, FOR_SYNC - OWN[line.command])
    if line.command == "add":
        options += [Option("extra", each.value) for each in only(line.options, ["optional"])]
        options += only(line.options, ["group"])
        options += [Option("group", "dev") for _ in only(line.options, ["dev"])]
    if line.command not in ("sync", "remove") and not line.has("exact", "inexact"):
        options.append(Option("inexact"))
    return options


def for_wheelfit(line: CommandLine) -> List[str]:
    """Puts the options in the words of `uv pip install`, which are those that wheelfit takes."""
    options = []
    for name, value in only(line.options, INSTALLING):
        if name in PATH_OPTIONS and value:
            options.append(Option(name, os.path.abspath(value)))
        elif variable_for(name) not in BUILDING_VARIABLES and name not in ("build", "binary"):
            options.append(Option(name, value))
    for name, counterpart in (("no-build", "only-binary"), ("no-binary", "no-binary")):
        packages = [each.value or "" for each in only(line.options, [f"{name}-package"])]
        packages = packages or [os.environ.get(variable_for(f"{name}-package"), "")]
        if is_on(line, name) and not line.has(name[len("no-") :]):
            packages = [":all:"]
        options += [Option(counterpart, each) for each in " ".join(packages).split()]
    return run_process.installer_flags("uv", options)
