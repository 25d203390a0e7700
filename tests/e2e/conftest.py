"""Fixtures. Every test gets its own mount and network namespace, HOME and project."""

import os
import signal

import pytest

from box import SCRATCH, Box, stage_obstacle


def pytest_configure():
    # A background job ignores these, and so would every command that a test starts.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(config, items):
    """With CORDON_ONE_CASE set, a test function runs with its first parameters only."""
    if not os.environ.get("CORDON_ONE_CASE"):
        return
    first = {}
    for item in items:
        first.setdefault(item.function, item)
    config.hook.pytest_deselected(items=[item for item in items if first[item.function] != item])
    items[:] = first.values()


class SkippingBox(Box):
    """Skips a test at its first use of a stage, on a machine that can hold none."""

    def spawn(self, *argv, **options):
        words = (os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in argv)
        if any("--stage" in word for word in words) and stage_obstacle():
            pytest.skip(f"the file system of {SCRATCH} cannot hold a stage: {stage_obstacle()}")
        return super().spawn(*argv, **options)


def _box(as_root):
    box = SkippingBox(as_root)
    try:
        box.enter()
        yield box
    finally:
        box.leave()


@pytest.fixture(params=["user", "root"])
def box(request):
    """Runs the test twice: as an ordinary user and as root."""
    yield from _box(request.param == "root")


@pytest.fixture
def user():
    """For what cannot depend on who runs it: once, as an ordinary user."""
    yield from _box(False)
