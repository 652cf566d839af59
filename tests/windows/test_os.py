"""The tests of os.c. They need only mingw-w64 and Wine, and so are the part that CI runs."""

import pytest
from support import wine

PROGRAM = wine.PROGRAMS / "os-tests.exe"


@pytest.mark.parametrize("name", wine.call(PROGRAM).stdout.split())
def test_os(name: str) -> None:
    wine.call(PROGRAM, name)
