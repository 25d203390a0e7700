"""Signing and pushing through a real ssh-agent and gpg-agent, with the keys out of sight."""

import json
import re

import pytest

import servers
from box import mount, wait_until
from policy import nest

SOCKETS = "sandbox.network.allowUnixSockets"
COMMIT = "git commit -qS --allow-empty -m signed"


def hide(box, directory):
    box.settings("user", nest({"sandbox.filesystem.denyRead": [directory]}))


def follow_cure(box, refused):
    assert refused.returncode != 0
    box.prepare(re.search(r"to allow it: (cordon [^(\n]*)", refused.stderr)[1])


def ssh_agent(box, socket):
    """Commands get the key only from the agent."""
    servers.require(box, "ssh-agent")
    socket = box.path(socket)
    box.mkdir(socket.parent)
    box.spawn("ssh-agent", "-D", "-a", socket)
    box.env["SSH_AUTH_SOCK"] = str(socket)
    box.prepare("test -e ~/key || { mkdir -p ~/.ssh; test -e ~/.ssh/id_ed25519 || "
                "ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_ed25519; mv ~/.ssh/id_ed25519 ~/key; }")
    wait_until(lambda: box.host("ssh-add", box.path("~/key")).returncode == 0, "the agent")


def sign_by_ssh(box):
    box.prepare("""git init -q; git config gpg.format ssh
        git config user.signingKey ~/.ssh/id_ed25519.pub
        git config gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers
        echo "tester@example.test $(cat ~/.ssh/id_ed25519.pub)" >~/.ssh/allowed_signers""")


def test_the_cure_for_ssh_agent_outlives_the_agent(box):
    ssh_agent(box, "/tmp/ssh-one/agent.1")
    sign_by_ssh(box)
    follow_cure(box, box.sh(COMMIT))
    assert box.saved("local") == {"cordon": {"profiles": ["ssh-agent"]}}
    first = box.env["SSH_AUTH_SOCK"]
    ssh_agent(box, "/tmp/ssh-two/agent.2")
    result = box.sh(COMMIT)
    assert (result.returncode, result.stderr) == (0, "")
    box.prepare("git verify-commit HEAD")
    assert f"{SOCKETS} {first}" in box.sh(f"SSH_AUTH_SOCK={first} ssh-add -l").stderr


@pytest.mark.parametrize("socket", ["/tmp/ssh-x/agent.1", "~/.ssh/agent/s.1"])
def test_sign_and_push_with_the_ssh_directory_hidden(user, socket):
    servers.sshd(user, "git.test")
    ssh_agent(user, socket)
    sign_by_ssh(user)
    hide(user, "~/.ssh")
    user.prepare("git init -q --bare ~/origin.git")
    push = "git push -q ssh://git.test:2222/~/origin.git main"
    flags = ["--allow-host=git.test", "--profile=ssh-agent"]
    result = user.sh(f"{COMMIT} && git verify-commit HEAD && ! cat ~/.ssh/host", flags)
    assert result.returncode == 0, result.stderr
    assert user.sh(push, flags[:1]).returncode == 128
    result = user.sh(push, flags)
    assert result.returncode == 0, result.stderr
    assert user.prepare("git -C ~/origin.git log --format=%s") == "signed\n"


@pytest.mark.parametrize("entry", ["$SSH_AUTH_SOCK", "${SSH_AUTH_SOCK}", "$RUNTIME/agent.*"])
def test_a_sockets_entry_expands(user, entry):
    ssh_agent(user, "/tmp/run[1]/agent.1")
    assert user.sh("ssh-add -l").returncode != 0
    saving = user.cordon("config", "add", SOCKETS, entry, env={"SSH_AUTH_SOCK": None})
    assert saving.returncode == 0 and "is not set to a path" in saving.stderr
    result = user.sh("ssh-add -l", env={"RUNTIME": "/tmp/run[1]"})
    assert "ED25519" in result.stdout and result.stderr == ""


@pytest.mark.parametrize("value", [None, "", "agent.1"])
def test_a_variable_that_names_no_path_opens_nothing(user, value):
    ssh_agent(user, "agent.1")
    user.settings("user", nest({SOCKETS: ["$X", "$X/tmp"]}))
    user.settings("project", {"env": {"X": user.env["SSH_AUTH_SOCK"]}})
    assert "blocked socket" in user.sh("ssh-add -l", ["--trust"], env={"X": value}).stderr


def test_the_cure_is_one_that_counts(user):
    ssh_agent(user, "/tmp/ssh-x/agent.1")
    user.settings("project", nest({"cordon.profiles": ["ssh-agent"]}))
    assert "to allow it: cordon trust" in user.sh("ssh-add -l").stderr
    user.settings("managed", nest({"cordon.profiles": [],
                                   "sandbox.allowUnsandboxedCommands": False}))
    follow_cure(user, user.sh("ssh-add -l"))
    assert "$SSH_AUTH_SOCK" in json.dumps(user.saved("user"))
    assert "ED25519" in user.sh("ssh-add -l").stdout


def gpg_agent(box, runtime=False):
    servers.require(box, "gpg", "gpg-agent")
    mount("tmpfs", "/run", "tmpfs", options="mode=755")
    if runtime:
        box.mkdir(f"/run/user/{box.uid}").chmod(0o700)
    box.at_end(lambda: box.host("gpgconf", "--kill", "gpg-agent"))
    box.prepare("""mkdir -pm 700 "${GNUPGHOME:-$HOME/.gnupg}"; git init -q
        gpg -q --batch --passphrase '' --quick-gen-key 'tester <tester@example.test>' ed25519
        gpg -q --check-trustdb""")


@pytest.mark.parametrize("home", [None, "/tmp/home/keys"])
@pytest.mark.parametrize("runtime", [False, True], ids=["in-home", "in-run"])
def test_gpg_signs_but_exports_no_key(box, home, runtime):
    box.env["GNUPGHOME"] = home
    gpg_agent(box, runtime)
    follow_cure(box, box.sh(COMMIT))
    assert box.saved("local") == {"cordon": {"profiles": ["gpg-agent"]}}
    export = "gpg --batch --armor --export-secret-keys"
    assert "PRIVATE KEY" in box.prepare(export)
    for _ in "shown", "hidden":
        result = box.sh(f"{COMMIT} && git verify-commit HEAD")
        assert result.returncode == 0 and "cordon:" not in result.stderr, result.stderr
        box.prepare("git verify-commit HEAD")
        result = box.sh(f"{export}; cat {home or '~/.gnupg'}/private-keys-v1.d/*")
        assert result.stdout == "" and "Forbidden" in result.stderr
        hide(box, home or "~/.gnupg")


def test_a_gpg_agent_that_is_not_running_is_named(user):
    gpg_agent(user)
    user.prepare("gpgconf --kill gpg-agent")
    wait_until(lambda: not list(user.path("~/.gnupg").glob("S.*")), "the agent to end")
    flags = ["--profile=gpg-agent"]
    assert "gpgconf --launch gpg-agent" in user.sh(COMMIT, flags).stderr
    user.prepare("gpgconf --launch gpg-agent")
    assert user.sh(COMMIT, flags).returncode == 0


def test_a_commands_own_gpg_agent_needs_no_profile(user):
    gpg_agent(user)
    result = user.sh("export GNUPGHOME=$(mktemp -d); gpg-connect-agent 'getinfo restricted' /bye;"
                     "gpgconf --kill gpg-agent")
    assert "False" in result.stdout and "blocked" not in result.stderr


def test_the_profile_finds_ssh_agent_in_a_private_tmp(user):
    ssh_agent(user, "/tmp/ssh-x/agent.1")
    user.settings("user", nest({"cordon.privateTmp": True, "cordon.profiles": ["ssh-agent"]}))
    assert "ED25519" in user.sh("ssh-add -l").stdout
