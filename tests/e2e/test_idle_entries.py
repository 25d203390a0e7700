"""An entry that is saved but cannot count says why, on the command line and in the panel."""

import pytest

from policy import link, nest

WRITE = "sandbox.filesystem.allowWrite"
HOSTS = "sandbox.network.allowedDomains"
SOCKETS = "sandbox.network.allowUnixSockets"


@pytest.fixture
def project(user):
    user.prepare("git init -q; mkdir -p ~/out ~/locked/sub ~/hidden ~/shown")
    link(user, "shortcut", "~/out")
    user.settings("user", nest({
        "sandbox.filesystem.denyWrite": ["~/locked"], "sandbox.filesystem.denyRead": ["~/hidden"],
        "sandbox.filesystem.allowRead": ["~/shown"], "permissions.deny": ["Bash(curl *)"],
        "sandbox.network.deniedDomains": ["*.bad.test", "ports.test:22", "10.0.0.0/8"]}))
    return user


@pytest.mark.parametrize("key, value, why", [
    (WRITE, ".git/hooks", "protected: git"),
    (WRITE, ".git/hooks/absent", "protected: git"),
    (WRITE, ".git/hooks/*", "protected: git"),
    (WRITE, ".mcp.json", "protected: agent"),
    (WRITE, "~/.config/cordon/profiles", "protected: Cordon's profiles"),
    (WRITE, "~/locked/sub", 'denyWrite "~/locked"'),
    (WRITE, "shortcut", "name its target"),
    (WRITE, "/proc/sys", "the sandbox's own"),
    ("permissions.additionalDirectories", "~/locked", "write-denied"),
    ("permissions.allow", "Edit(.git/hooks/**)", "protected: git"),
    ("permissions.allow", "Bash(curl *)", "permissions.deny"),
    ("sandbox.filesystem.allowRead", "~/.local/state/cordon", "always hidden"),
    ("sandbox.filesystem.denyRead", "~/shown", "an allow for the very same path"),
    (SOCKETS, "~/hidden/socket", "hidden"),
    (HOSTS, "a.bad.test", '"*.bad.test"'),
    (HOSTS, "*.a.bad.test", '"*.bad.test"'),
    (HOSTS, "ports.test:22", '"ports.test:22"'),
    (HOSTS, "10.1.0.0/16", '"10.0.0.0/8"'),
    ("sandbox.network.allowMachLookup", "x", "macOS"),
])
def test_config_add_says_why_not(project, key, value, why):
    result = project.cordon("config", "add", "--create", key, value)
    assert result.returncode == 0 and "no effect" in result.stderr and why in result.stderr
    assert not project.path(".mcp.json").exists()


def test_config_set_says_it_of_a_list(project):
    assert "protected" in project.cordon("config", "set", WRITE, '["~/out", ".git/hooks"]').stderr


def test_what_counts_or_will_count_is_saved_without_a_word(project):
    for key, value in [(WRITE, "~/out"), (WRITE, "~/later*"), (HOSTS, "bad.test"),
                       (HOSTS, "ports.test"), (HOSTS, "10.0.0.0/7"), (SOCKETS, "~/socket"),
                       ("sandbox.filesystem.denyRead", "~/later"),
                       ("permissions.allow", "Bash(make *)")]:
        result = project.cordon("config", "add", key, value)
        assert (result.returncode, result.stderr) == (0, ""), value


def test_the_panel_says_why_not(project):
    screen = project.terminal("cordon", columns=200, rows=50)
    screen.expect("2 Overrides")
    screen.send("3Aallowwrite\r.mcp.json\r")
    screen.expect("but it has no effect", "protected: agent")
    assert "create it" not in screen.text


def test_doctor_says_when_a_rule_misses_the_rest_of_a_monorepo(user):
    user.prepare("git init -q; mkdir -p secrets packages/api; echo key >secrets/db")
    for rule, shown in ("Read(./secrets/**)", True), ("Read(/secrets)", False):
        user.settings("project", {"permissions": {"deny": [rule]}})
        result = user.sh("cat ../../secrets/db; echo ran", cwd="packages/api")
        assert result.stdout == "key\n" * shown + "ran\n"
        assert ("leaves the rest of" in user.cordon("doctor", cwd="packages/api").stdout) == shown
        assert "leaves the rest of" not in user.cordon("doctor").stdout
