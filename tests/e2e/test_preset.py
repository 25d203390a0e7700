"""sandbox.credentials.preset: the usual credential stores, hidden with one key."""

import pytest

from policy import expect, files, link, nest
from test_key_agents import COMMIT, follow_cure, gpg_agent, sign_by_ssh, ssh_agent

PRESET = "sandbox.credentials.preset"
STANDARD = nest({PRESET: "standard"})
SECRETS = ["~/.ssh/id_test", "~/.aws/credentials", "~/.config/gcloud/token", "~/.azure/token",
           "~/.okta/token", "~/.vault-token", "~/.gnupg/key", "~/.terraformrc",
           "~/.terraform.d/credentials.tfrc.json", "~/.claude/.credentials.json",
           "~/.claude/.device-keys.json"]
HARMLESS = ["~/.ssh/known_hosts", "~/.ssh/allowed_signers", "~/.terraform.d/plugin", "~/.bashrc"]


def test_the_stores_are_hidden_only_when_asked(box):
    expect(box, dict.fromkeys(SECRETS + HARMLESS, "r"))
    box.settings("local", STANDARD)
    expect(box, dict.fromkeys(SECRETS, "") | dict.fromkeys(HARMLESS, "r"))
    assert box.run("true").stderr == ""


def test_stores_that_the_environment_moves(user):
    user.settings("local", STANDARD)
    expect(user, {"~/keys/key": "", "~/other/.credentials.json": "", "~/other/notes": "r"},
           env={"GNUPGHOME": user.path("~/keys"), "CLAUDE_CONFIG_DIR": user.path("~/other")})


def test_absent_stores_are_no_finding(user):
    before = user.cordon("doctor").stdout.count("\n")
    user.settings("user", STANDARD)
    assert user.cordon("doctor").stdout.count("\n") == before


def test_a_repository_cannot_turn_it_off(user):
    user.settings("user", STANDARD)
    user.settings("local", nest({PRESET: "none"}))
    expect(user, {"~/.aws/config": ""}, flags=["--trust"])
    expect(user, {"~/.aws/config": ""}, flags=["--setting-sources=local"])
    expect(user, {"~/.aws/config": "r"},
           flags=["--settings", '{"sandbox": {"credentials": {"preset": "none"}}}'])


def test_a_repository_opens_nothing_that_the_administrator_hides(user):
    user.settings("local", nest({"sandbox.filesystem.allowRead": ["~/.aws"]}))
    user.settings("user", STANDARD)
    expect(user, {"~/.aws/config": "r"}, flags=["--trust"])
    user.settings("managed", STANDARD)
    expect(user, {"~/.aws/config": ""}, flags=["--trust"])


@pytest.mark.parametrize("stricter", [{"sandbox.filesystem.denyRead": ["~/dotfiles"]},
                                      {"permissions.blockReadsOutsideWorkingDirectories": True}])
def test_its_exceptions_undo_no_other_deny(user, stricter):
    files(user, "~/dotfiles/ssh/known_hosts", "~/dotfiles/ssh/id_test")
    link(user, "~/.ssh", "~/dotfiles/ssh")
    user.settings("project", STANDARD)
    expect(user, {"~/.ssh/known_hosts": "r", "~/.ssh/id_test": "", "~/dotfiles/ssh/id_test": ""})
    user.settings("user", nest(stricter))
    expect(user, {"~/dotfiles/ssh/known_hosts": ""})


def test_a_refusal_names_the_preset_and_a_cure(user):
    user.settings("user", STANDARD)
    files(user, "~/.aws/config", "~/.aws/credentials")
    refused = user.sh("cat ~/.aws/config", ["--explain"])
    assert f'{PRESET} "standard"' in refused.stderr
    follow_cure(user, refused)
    expect(user, {"~/.aws/config": "r", "~/.aws/credentials": ""})


@pytest.mark.parametrize("kind", ["ssh", "gpg"])
def test_the_cure_for_a_signed_commit_shows_no_key(user, kind):
    if kind == "ssh":
        ssh_agent(user, "/tmp/ssh-x/agent.1")
        sign_by_ssh(user)
    else:
        gpg_agent(user)
    user.settings("user", STANDARD)
    refused = user.sh(COMMIT, ["--explain"])
    assert PRESET in refused.stderr, refused.stderr
    follow_cure(user, refused)
    assert user.saved("local") == {"cordon": {"profiles": [f"{kind}-agent"]}}
    result = user.sh(f"{COMMIT} && git verify-commit HEAD")
    assert result.returncode == 0 and "cordon:" not in result.stderr, result.stderr
    expect(user, {"~/.ssh/id_test": "", "~/.gnupg/private-keys-v1.d/key": ""})
