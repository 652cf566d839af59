import subprocess

import pytest
from support.environment import BUILD, ROOT

PROGRAM = BUILD / "unit-tests"


@pytest.mark.parametrize("name", subprocess.check_output([PROGRAM], text=True).split())
def test_unit(name):
    done = subprocess.run([PROGRAM, name], cwd=ROOT, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
