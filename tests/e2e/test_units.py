"""Runs the cmocka programs, so that one command and one summary cover all tests."""

import subprocess

import pytest

from box import BUILD, CHECKOUT


@pytest.mark.parametrize("name", sorted(path.stem for path in CHECKOUT.glob("tests/unit/*.c")))
def test_unit_program(name, tmp_path):
    result = subprocess.run([BUILD / "tests/unit" / name], cwd=tmp_path, env={"HOME": tmp_path},
                            capture_output=True, text=True, errors="replace", timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "PASSED" in result.stdout + result.stderr
