"""./dev vm is too slow for every run, so this only keeps its list of tests from going stale."""

from box import CHECKOUT


def test_the_core_names_tests_that_exist():
    for line in (CHECKOUT / "tests/vm/core").read_text().splitlines():
        if not line.startswith("#"):
            file, _, name = line.partition("::")
            assert f"def {name}" in (CHECKOUT / "tests/e2e" / file).read_text(), line
