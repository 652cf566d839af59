"""Each package has the same code with the shortcuts as without. This needs nvcc, but no GPU."""

import json
import os

import pytest
from support import real, same_code
from support.environment import ROOT, WHEELFIT

CORPUS = json.loads((ROOT / "tests/packages/packages.json").read_text())["packages"]
# `make bench BENCHES=shortcuts` compares five larger ones with pip's builds.
NAMES = [
    "torchsort", "torch-spline-conv", "diso", "warp-rnnt", "torch-discounted-cumsum", "cumcubes",
    "sam2", "torchlpc", "dcnv2", "modulated-deform-conv", "svox",
]  # fmt: skip

# gcc's choice of what to inline depends on the whole unit. Without its optimiser, a function's code
# shows just what the function means: which overloads it calls, and where each member lies.
UNOPTIMISING = '#!/bin/sh\nexec g++ "$@" -O0\n'


def build(name, folder, *flags):
    version = next(each["version"] for each in CORPUS if each["name"] == name)
    python = real.any_torch()
    real.download_tools(python)
    flags = [*flags, "--gpu=sm_90", "--python", python, "--cache-dir", folder / "cache"]
    variables = {**os.environ, "CXX": str(folder.parent / "g++")}
    real.call(
        WHEELFIT, "build", *real.from_sdist(name, version), *flags, "-o", folder, env=variables
    )
    return real.unpack(next(folder.glob("*.whl")), folder / "files")


@pytest.mark.parametrize("name", NAMES)
def test_the_kernels_and_functions_are_the_same(name, tmp_path):
    (tmp_path / "g++").write_text(UNOPTIMISING)
    (tmp_path / "g++").chmod(0o755)
    folders = build(name, tmp_path / "a"), build(name, tmp_path / "b", "--no-shortcuts")
    for kind in (same_code.kernels, same_code.exports):
        quick, plain = (same_code.collect(kind, each) for each in folders)
        print(name, sum(quick.values()), kind.__name__)
        assert quick and not same_code.differing(quick, plain)
    # A library has only one of its units' copies of an inline function, so this reads the objects.
    quick, plain = (
        {
            found
            for unit in each.parent.glob("cache/v1/objects/*.o")
            for found in same_code.functions(unit)
        }
        for each in folders
    )
    print(name, len(quick), "functions")
    assert quick and not same_code.names(quick - plain)
    assert not [each.read_text() for each in tmp_path.glob("a/cache/v1/objects/*.whole")]
