import subprocess

import pytest
from support.environment import BUILD, ROOT

PROGRAM = BUILD / "unit-tests"
JSON_READERS = "peek_text get first text count read_texts"
PURE_BASE = ["list", "report", "scope", "table", "text"]


@pytest.mark.parametrize("name", subprocess.check_output([PROGRAM], text=True).split())
def test_unit(name):
    done = subprocess.run([PROGRAM, name], cwd=ROOT, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr


def symbols(*arguments):
    listing = subprocess.check_output(["nm", "--format=just-symbols", *arguments], text=True)
    return {each for each in listing.split() if each.startswith("wf_")}


def test_the_solver_calls_nothing_that_does_io():
    def objects(*patterns):
        paths = [path for each in patterns for path in ROOT.glob(f"src/{each}.c")]
        return [BUILD / path.relative_to(ROOT).with_suffix(".o") for path in paths]

    pure = ["plan/*", "fit/*", "pep/*", "installer/policy", *(f"base/{each}" for each in PURE_BASE)]
    # These read the facts about torch that are compiled in.
    embedded = {"wf_embedded_files", *(f"wf_json_{each}" for each in JSON_READERS.split())}
    assert symbols("-u", *objects("plan/*")) - embedded <= symbols(
        "--defined-only", *objects(*pure)
    )
