"""What each release promised, as kept in released/VERSION. See released/README.md."""

import json
import re
from pathlib import Path

import pytest

RELEASES = sorted(path for path in Path(__file__).with_name("released").iterdir() if path.is_dir())
TYPES = {"<string>": (str,), "<number>": (int, float), "<boolean>": (bool,), "<list>": (list,)}

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def each_section(name):
    """Runs a test on the text of each "## title" of every release's file of that name."""
    return pytest.mark.parametrize("section", [
        pytest.param(text, id=f"{release.name}-{title.replace(' ', '-')}")
        for release in RELEASES
        for title, text in re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)",
                                      (release / name).read_text(), re.M | re.S)])


def fill(box, text):
    for name, path in ("@PROJECT@", box.project), ("@HOME@", box.home), ("@BIN@", "/tmp/bin"):
        text = text.replace(name, str(path))
    return text


def load(box, path):
    return json.loads(fill(box, path.read_text()))


def lines(box, section):
    """Without comments and blank lines. An indented line belongs to the one before it."""
    return re.findall(r"^[^#\s].*(?:\n .*)*", fill(box, section), re.M)


def lacks(found, promised, where=""):
    """Names what found lacks of promised, if anything. It may always have more."""
    if isinstance(promised, dict) and isinstance(found, dict):
        faults = (lacks(found[name], value, f"{where}.{name}") if name in found
                  else f"{where}.{name} is gone" for name, value in promised.items())
        return next(filter(None, faults), None)
    if isinstance(promised, list) and isinstance(found, list) and promised:
        return next((f"{where} has no {item} among {found}" for item in promised
                     if all(lacks(each, item) for each in found)), None)
    if isinstance(promised, str) and promised in TYPES:
        kept = type(found) in TYPES[promised]
    elif isinstance(promised, str) and isinstance(found, str):
        kept = re.fullmatch(".+".join(map(re.escape, promised.split("..."))), found, re.S)
    else:
        kept = type(found) is type(promised) and found == promised
    return None if kept else f"{where} is {found!r}, not {promised!r}"


def assert_keeps(found, promised, where=""):
    fault = lacks(found, promised, where)
    assert not fault, fault
