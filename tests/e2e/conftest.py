"""Fixtures. Every test gets its own mount and network namespace, HOME and project."""

import signal

import pytest

from box import Box


def pytest_configure():
    # A background job ignores these, and so would every command that a test starts.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def _box(as_root):
    box = Box(as_root)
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
