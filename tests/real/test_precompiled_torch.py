"""The newest torch's own headers can be cut, and give the object that gcc gives without a cut."""

import os
import sysconfig

from support import real
from support.environment import WHEELFIT

UNIT = """#include <torch/extension.h>
torch::Tensor twice(torch::Tensor x) { return x * 2; }
PYBIND11_MODULE(demo, module) { module.def("twice", twice); }
"""


def test_a_precompiled_header_gives_the_same_code(tmp_path):
    torch = real.wheelfit("probe", "--python", real.python_with(real.newest_torch()))["torch"]
    folders = [f"{torch['path']}/include{rest}" for rest in ("", "/torch/csrc/api/include")]
    flags = [f"-I{each}" for each in (*folders, sysconfig.get_path("include"))]
    (tmp_path / "unit.cpp").write_text(UNIT)
    variables = {**os.environ, "_WHEELFIT_HEADERS": str(tmp_path / "headers")}
    # The first sight of a start is compiled plainly.
    for name in ("plain", "cut"):
        command = [WHEELFIT, "__precompiled", "make", "/usr/bin/g++", *flags, "-std=c++20", "-O2"]
        command += ["-fPIC", "-c", "unit.cpp", "-MD", "-MF", "unit.d", "-o", f"{name}.o"]
        real.call(*command, cwd=tmp_path, env=variables)
    assert len(list(tmp_path.glob("headers/*.gch"))) == 1
    plain, cut = (
        real.call("objdump", "-dr", f"{name}.o", cwd=tmp_path).partition("Disassembly")[2]
        for name in ("plain", "cut")
    )
    assert plain and plain == cut
