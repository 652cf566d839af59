"""A repair of the whole build reaches the units that other nodes compile."""

import json

from support import native, projects, slurm, wheels

pytestmark = [slurm.needed, native.needs("ninja")]

SETUP = """from backend import Extension, setup
import torch
setup(name="demo", version="1", packages=["demo"], ext_modules=[Extension(
    "demo._C", ["a.cpp"], define_macros=[("_GLIBCXX_USE_CXX11_ABI", "0")],
    libraries=["c10"], library_dirs=[%r])])
"""


def test_a_worker_compiles_with_the_flags_of_a_repeated_build(builder):
    builder.add_torch("2.16.0")
    files = {
        **projects.OWN_BACKEND,
        "setup.py": SETUP % str(native.c10().parent),
        "a.cpp": native.USES_STRING,
        "demo/__init__.py": "",
    }
    wheels.write_tree(builder.folder / "old", files)
    done = slurm.run(builder, '$IN "$WHEELFIT" install ./old --slurm --json -v')
    assert "Sending a.cpp to node" in done.stderr
    repairs = json.loads(done.stdout)["packages"][0]["repairs"]
    assert [each["name"] for each in repairs] == ["old-string-abi"]
