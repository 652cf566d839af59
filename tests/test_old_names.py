"""The replacement of removed names in Python, by the real rules."""

import json
import random
import sys
import types

import pytest
from _wheelfit.old_names import repair as repair_all
from support.environment import ROOT

RULES = json.loads((ROOT / "index/repairs.json").read_text())["repairs"]
NAMES = {name: value for rule in RULES for name, value in rule.get("names", {}).items()}


def repair(source, **others):
    sources = {"a": source, **others}
    sources = {key: each if type(each) is bytes else each.encode() for key, each in sources.items()}
    return repair_all(sources, dict(NAMES), set()).get("a", sources["a"])


def outcome(source, monkeypatch, is_old):
    """What `found` becomes, beside modules that have or lack the old names."""
    modules = {name: types.ModuleType(name) for name in ("numpy", "other", "torch", "torch.jit")}
    modules["torch"].jit = modules["torch.jit"]
    modules["torch.jit"]._script = types.SimpleNamespace(script=abs)
    modules["torch.jit"].export = min
    modules["numpy"].inf = 1e999
    vars(modules["other"]).update(__all__=["float"], float=int, np=modules["numpy"])
    if is_old:
        modules["torch"]._six = modules["torch._six"] = types.ModuleType("torch._six")
        vars(modules["torch._six"]).update(PY3=True, inf=1e999, string_classes=(str, bytes))
        vars(modules["numpy"]).update(float=float, str=str, Inf=1e999)
        modules["torch.jit"].script = abs
    with monkeypatch.context() as patch:
        for name, module in modules.items():
            patch.setitem(sys.modules, name, module)
        scope = {"found": [], "sys": sys}
        exec(source, scope)
    return scope["found"]


STEPS = [
    "import numpy as np\nfound.append(np.float)",
    "import numpy\nfound.append(('é', numpy.Inf, numpy.str)); found.append(1)",
    "import numpy as xp\nfound.append((xp\n    .float))",
    "import numpy as np\nfound.append(f'{np.float(1)} {np.Inf}')",
    "import numpy as np\ndef f(str, float=2): return np.str, np.float\nfound.append(f(1))",
    "from numpy import (\n    Inf as big,\n    inf,\n); found.append((big, inf))",
    "import torch\nfound.append(torch.jit.script)",
    "import torch as th\n@th.jit.script.__class__.__call__.__get__(repr)\ndef g(): pass",
    "from torch import jit\nfound.append(jit.script)",
    "from torch.jit import export, script as s\nfound.append((export, s))",
    "import torch._six\nfound.append(torch._six.PY3)",
    "import os, torch._six as six\nfound.append((six.inf, os.sep))",
    "from torch import _six, jit\nfound.append(_six.string_classes)",
    "if True: from torch._six import inf, string_classes\nfound.append(string_classes)",
    "import numpy as np\ndef f(np): return np.float\nfound.append(f(type('T', (), {'float': 1})))",
    "import numpy, other\nother.str = 2\nfor on in 0, 1:\n  xp = numpy if on else other\n  found.append(xp.str)",
    "try:\n  import absent as np\nexcept ImportError:\n  import numpy as np\nfound.append(np.Inf)",
    "from other import *\nimport numpy\nfound.append(numpy.float)",
    "from other import np\nfound.append(np.float)",
    "from torch._six import *\nfound.append(PY3)",
    "found.append('np.float')  # np.float\n\f",
]


def test_a_repaired_module_does_what_it_did_and_keeps_its_lines(monkeypatch):
    chance = random.Random(25)
    for _ in range(150):
        steps = chance.sample(STEPS, chance.randint(1, 5))
        text = "\n".join(f"{step}\nfound.append(sys._getframe().f_lineno)" for step in steps)
        encoding, start = chance.choice(
            [("utf-8", ""), ("utf-8-sig", ""), ("latin-1", "# coding: latin-1\n")]
        )
        source = (start + text).replace("\n", chance.choice(["\n", "\r\n"])).encode(encoding)
        expected = outcome(source, monkeypatch, is_old=True)
        assert outcome(repair(source), monkeypatch, is_old=False) == expected, text


@pytest.mark.parametrize(
    "source",
    [
        "import jax.numpy as np\nnp.float",
        "import numpy as np\nnp.float32, np.bool, x.float()",
        "from . import numpy\nnumpy.float",
        "import numpy as np\nx = np.float if hasattr(np, 'float') else float",
        "try:\n    from torch._six import inf\nexcept:\n    from math import inf",
        "import numpy as np\ntry:\n    x = np.float\nexcept AttributeError:\n    x = 1",
        "import torch\ntorch.jit.script = abs\ntorch.jit.script(1)",
        "import numpy as np\nprint np.float",
        b"import numpy as np\nnp.float # \xff\0",
        "import numpy as np, torch\ndef f():\n    np = torch\n    return np.int",
        "import numpy as np\nfor name in ['float']: setattr(np, name, 1)\nnp.float",
        "import numpy as np\nmatch x:\n    case np.float: pass",
    ],
)
def test_what_needs_no_repair_is_left_as_it_is(source):
    assert repair(source) == (source if type(source) is bytes else source.encode())


def test_a_name_that_another_module_supplies_is_left():
    source = "import torch\ntorch.jit.script"
    assert repair(source, b="import torch\nsetattr(torch.jit, 'script', abs)") == source.encode()


def test_a_handler_for_any_error_does_not_hide_a_use():
    source = "import numpy as np\ntry:\n    x = np.float\nexcept Exception:\n    raise"
    assert b"x = float" in repair(source)


def test_a_star_brings_the_old_names_that_the_module_uses():
    repaired = repair("from numpy import *\nx = Inf, float")
    assert repaired.startswith(
        b"from numpy import *; Inf = __import__('numpy', fromlist=['_']).inf\n"
    )
