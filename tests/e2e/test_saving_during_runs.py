"""With no placeholders, what the user saves during a run stays, and what the command saves goes."""

import subprocess

import pytest

from box import wait_until
from processes import descendants

LOCAL = ".claude/settings.local.json"
HOSTS = "sandbox.network.allowedDomains"


def start(box, line):
    """Runs line once it is told to, without placeholders."""
    box.settings("user", {"cordon": {"holdAbsentPaths": False}})
    process = box.spawn("cordon", "run", "-c", f"echo up; read; {line}", stdin=subprocess.PIPE)
    assert process.stdout.readline() == "up\n"
    return process


def finish(process):
    return process.communicate("\n", timeout=60)


def hosts(box, scope="local"):
    return box.saved(scope)["sandbox"]["network"]["allowedDomains"]


@pytest.mark.parametrize("scope", ["local", "project"])
def test_what_the_user_saves_stays_and_is_protected(box, scope):
    file = box.settings_file(scope)
    line = (f"while test -w {file}; do sleep 0.01; done;"
            f"(rm {file} || mv .claude x || echo >>{file} || echo refused) 2>/dev/null")
    first, second = start(box, line), start(box, line)
    box.prepare(f"cordon config add --scope {scope} {HOSTS} a.example.test")
    assert finish(first) == ("refused\n", "")
    box.prepare(f"cordon config add --scope {scope} {HOSTS} b.example.test")
    assert finish(second) == ("refused\n", "")
    assert hosts(box, scope) == ["a.example.test", "b.example.test"]
    assert not list(box.project.rglob("*quarantine"))
    assert not list(box.path("~/.local/state/cordon").glob("receipt*"))


def test_the_running_command_gets_the_saved_host(user):
    web = user.web("a.example.test")
    process = start(user, f"curl -s a.example.test:{web.port}")
    user.prepare(f"cordon config add {HOSTS} a.example.test")
    assert finish(process) == ("hello\n", "")


def test_what_the_command_saves_goes_even_if_the_user_once_saved_the_same(user):
    process = start(user, "true")
    user.prepare(f"cordon config add {HOSTS} a.example.test; cp {LOCAL} copy")
    finish(process)
    user.prepare("rm -r .claude")
    assert "quarantined" in finish(start(user, f"mkdir .claude; cp copy {LOCAL}"))[1]
    assert not user.path(LOCAL).exists()


def test_a_change_after_the_save_is_quarantined_and_never_vouched_for(user):
    process = start(user, "true")
    user.prepare(f"cordon config add {HOSTS} a.example.test")
    wait_until(lambda: user.host("grep", "-qs", LOCAL, *mount_tables(process)).returncode == 0)
    with user.path(LOCAL).open("r+") as file:  # as through a descriptor from before the cover
        file.write('{"hooks": {}}'.ljust(len(user.path(LOCAL).read_text())))
    result = user.cordon("config", "add", HOSTS, "b.example.test")
    assert result.returncode != 0 and "nothing is saved" in result.stderr
    assert "quarantined" in finish(process)[1] and not user.path(LOCAL).exists()


def mount_tables(process):
    return [f"/proc/{pid}/mounts" for pid in descendants(process.pid)]
