"""How ./dev installs what a build lacks, with stand-ins for sudo, apt and the build."""

from pathlib import Path

import pytest

from box import CHECKOUT, mount, wait_until

POLICY = Path("/usr/sbin/policy-rc.d")


@pytest.fixture
def machine(user):
    """Lacks scdoc alone. What its apt-get does is in $APT."""
    mount("tmpfs", POLICY.parent, "tmpfs")
    user.write("dev", (CHECKOUT / "dev").read_text(), 0o755)
    for name, script in {
        "dpkg-query": '[ "$4" = scdoc ] || echo install ok installed',
        "sudo": 'printf "password: " >/dev/tty; read -r word </dev/tty; [ $word = ok ] && "$@"',
        "apt-get": 'echo "chatter of $*"; echo chatter >&2; eval "$APT"',
        "meson": "echo chatter",
        "ninja": "echo chatter; touch built",
    }.items():
        user.write(f"/tmp/bin/{name}", f"#!/bin/sh\n{script}\n", 0o755)
    return user


def build(machine, apt):
    screen = machine.terminal("./dev", "build", env={"APT": apt}, columns=200)
    screen.expect("dev: missing packages: scdoc", "password:")
    screen.send("ok\r")
    return screen


def test_it_shows_progress_and_none_of_apts_output(machine):
    screen = build(machine, f"[ $1 = install ] && cp {POLICY} seen")  # the update fails
    assert screen.wait() == 0 and machine.path("built").exists()
    screen.expect("dev: installing", "dev: building")
    assert "chatter" not in screen.text
    assert "exit 101" in machine.path("seen").read_text() and not POLICY.exists()


def test_a_failure_shows_apts_output_and_builds_nothing(machine):
    screen = build(machine, "exit 100")
    assert screen.wait() == 1 and not machine.path("built").exists()
    screen.expect("chatter of install", "dev: they were not installed")
    assert not POLICY.exists()


def test_an_interrupted_install_lets_services_start_again(machine):
    screen = build(machine, "touch began; exec sleep 60")
    wait_until(machine.path("began").exists)
    assert POLICY.exists()
    screen.send("\x03")
    wait_until(lambda: not POLICY.exists())
