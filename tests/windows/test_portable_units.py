"""The tests of tests/unit, compiled for Windows."""

import pytest
from support import wine
from support.environment import ROOT

PROGRAM = wine.PROGRAMS / "unit-tests.exe"


@pytest.mark.parametrize("name", wine.call(PROGRAM).stdout.split())
def test_unit(name: str) -> None:
    wine.call(PROGRAM, name, cwd=ROOT)
