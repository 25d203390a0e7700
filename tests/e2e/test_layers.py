"""The lint that keeps the folders in order really finds what it is for."""

import subprocess
import sys

import pytest

from box import CHECKOUT


@pytest.mark.parametrize("path, line, complaint", [
    ("engine/run/a.c", '#include "engine/settings/keys.h"', None),
    ("engine/settings/a.c", '#include "engine/run/run.h"', "not below it"),
    ("platform/base/a.c", '#include "platform/net/host.h"', "not below it"),
    ("engine/run/a.c", '#include "proxy/protocol.h"', None),
    ("engine/run/a.c", '#include "proxy/http/head.h"', "for proxy alone"),
    ("engine/run/a.c", '#include "platform/linux/wire.h"', "for platform/linux alone"),
    ("platform/base/a.c", "pipe2(ends, 0);", None),
    ("proxy/a.c", "pipe2(ends, 0);", "only Linux has"),
    ("engine/new/a.c", "", "no place"),
])
def test_layers(tmp_path, path, line, complaint):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(line + "\n")
    result = subprocess.run([sys.executable, CHECKOUT / "tests/lint/layers.py", tmp_path],
                            capture_output=True, text=True)
    assert result.returncode == bool(complaint) and (complaint or "") in result.stderr
