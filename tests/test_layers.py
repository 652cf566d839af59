"""A folder of src/ includes only those below it, and no files call one another in a circle."""

import re
import subprocess

import graphlib
from support.environment import BUILD, ROOT

LAYERS = [
    "cli", "helper", "api", "driver", "request", "artifact", "job", "plan", "lock", "builder", "slurm",
    "throttle", "prune", "toolchain", "repair", "installer", "commit", "install", "catalog", "host", "binary",
    "wheel", "net", "store", "fit", "pep", "base", "os",
]  # fmt: skip
SOURCES = sorted(ROOT.glob("src/*/*.[ch]"))


def test_the_layers_are_the_folders_and_the_docs_list_them_in_order():
    assert {path.parent.name for path in SOURCES} == set(LAYERS)
    section = (ROOT / "docs/architecture.md").read_text().partition("## Layers")[2]
    assert re.findall(r"^\| `(\w+)/` \|", section.partition("\n## ")[0], re.M) == LAYERS


def test_no_folder_includes_one_above_it():
    upward = []
    for path in SOURCES:
        own = path.parent.name
        allowed = LAYERS[LAYERS.index(own) :] if own in LAYERS else []
        for folder, header in re.findall(r'^#\s*include "(.*?)/(.*)"', path.read_text(), re.M):
            if folder not in allowed:
                upward.append(f"{own}/{path.name} includes {folder}/{header}")
    assert SOURCES and not upward, "\n".join(upward)


def is_compiled(path):
    return path.suffix == ".c" and not path.match("os/windows_*")


def symbols(kind):
    """Pairs of an object file and a symbol. One nm reads all the files, since it starts slowly."""
    sources = [path.relative_to(ROOT) for path in SOURCES if is_compiled(path)]
    command = ["nm", "-gAP", kind, *(path.with_suffix(".o") for path in sources)]
    lines = subprocess.check_output(command, cwd=BUILD, text=True).splitlines()
    return [line.split()[:2] for line in lines]


def test_no_files_call_one_another_in_a_circle():
    homes = {name: file for file, name in symbols("--defined-only")}
    calls = {file: set() for file in homes.values()}
    for file, name in symbols("--undefined-only"):
        if name in homes:
            calls[file].add(homes[name])
    assert homes["wf_solve"] in calls[homes["wf_run_loop"]]
    # It raises an error that lists the files of a circle.
    assert len(list(graphlib.TopologicalSorter(calls).static_order())) == len(calls)
