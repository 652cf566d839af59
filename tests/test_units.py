import subprocess

import pytest
from support.environment import BUILD

PROGRAM = BUILD / "unit-tests"


@pytest.mark.parametrize("name", subprocess.check_output([PROGRAM], text=True).split())
def test_unit(name):
    done = subprocess.run([PROGRAM, name], text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
