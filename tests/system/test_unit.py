"""Runs the C unit tests, so that one command and one count cover everything."""

import pytest
from harness import BUILD, ROOT, run


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c")))
@pytest.mark.threaded
def test_unit(name):
    result = run(BUILD / "tests/unit" / name, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
