"""An entry that is saved but cannot count says why, on the command line and in the panel."""

import pytest

from policy import link, nest

WRITE = "sandbox.filesystem.allowWrite"
HIDE = "sandbox.filesystem.denyRead"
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
                       (HIDE, "~/out/*.pem"), (HIDE, "~/locked"),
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


def test_a_deny_of_what_is_not_there_is_pointed_out(user):
    assert "secrte does not exist" in user.cordon("config", "add", HIDE, "secrte").stderr


API = "packages/api"
MONOREPO = f"git init -q; mkdir -p {API}; echo key | tee .env {API}/.env {API}/a.pem"


def readable(user, path):
    """From which of three directories."""
    return [user.sh(f"cat {user.project}/{path}; echo ran", cwd=cwd).stdout != "ran\n"
            for cwd in (".", "packages", API)]


@pytest.mark.parametrize("key, typed, path", [
    (HIDE, ".env", ".env"), (HIDE, "*.pem", "a.pem"), (HIDE, "../../.env", "../../.env"),
    ("sandbox.credentials.files", ".env", ".env")])
def test_a_path_typed_in_a_package_means_the_same_from_everywhere(user, key, typed, path):
    user.prepare(MONOREPO)
    assert "written out as" in user.cordon("config", "add", key, typed, cwd=API).stderr
    assert readable(user, f"{API}/{path}") == [False] * 3
    assert user.cordon("config", "remove", key, typed, cwd=API).returncode == 0
    assert readable(user, f"{API}/{path}") == [True] * 3


def test_a_grant_typed_in_a_package_does_not_climb(user):
    user.prepare(MONOREPO)
    user.prepare(f"cordon config add {WRITE} ../..", cwd=API)
    assert user.run("touch", "../../made", cwd=API).returncode == 0
    assert user.sh("touch again; touch ../above").returncode == 1 and user.path("again").exists()


def test_the_panel_writes_such_a_path_out_too(user):
    user.prepare(MONOREPO)
    screen = user.terminal("cordon", columns=200, rows=50, cwd=API)
    screen.expect("2 Overrides")
    screen.send("3Adenyread\r.env")
    screen.expect("written out as")
    screen.send("\r")
    screen.expect("Saved")
    assert readable(user, f"{API}/.env") == [False] * 3


@pytest.mark.parametrize("scope", ["local", "project"])
def test_beside_a_project_file_a_path_starts_at_the_top_and_says_so(user, scope):
    user.prepare(MONOREPO)
    user.settings("project", {})
    said = user.cordon("config", "add", "--scope", scope, HIDE, ".env", cwd=API).stderr
    assert f'write "{API}/.env"' in said
    assert readable(user, ".env") == [False] * 3 and readable(user, f"{API}/.env") == [True] * 3


def test_a_rule_saved_from_a_package_says_what_it_leaves_open(user):
    user.prepare(MONOREPO)
    said = user.cordon("config", "add", "permissions.deny", "Read(.env)", cwd=API).stderr
    assert "leaves the rest of" in said


def test_setting_a_list_names_what_it_drops(project):
    said = project.cordon("config", "set", "--scope", "user", HIDE, "~/out").stderr
    assert 'no longer has "~/hidden"' in said
    wider = project.cordon("config", "set", "--scope", "user", HIDE, '["~/out", "~/hidden"]')
    assert (wider.returncode, wider.stderr) == (0, "")


def test_check_names_the_glob_that_will_deny_a_new_file(user):
    user.settings("project", {"permissions": {"deny": ["Read(.env*)", "Edit(*.lock)"]}})
    for kind, name, rule in ("read", ".env.a", "Read(.env*)"), ("write", "a.lock", "Edit(*.lock)"):
        assert rule in user.json("check", kind, name)["cure"]
        user.write(name, "")
        assert user.json("check", kind, name)["verdict"] == "deny"
        assert "cure" not in user.json("check", kind, "other")


def test_doctor_says_when_a_deny_misses_another_worktree(user):
    user.settings("project", nest({HIDE: ["**/.env"]}))
    user.prepare("git init -q; git add -A; git commit -qm first; echo key >.env")
    assert "other checkouts" not in user.cordon("doctor").stdout
    user.prepare("git worktree add -q ~/tree")
    assert user.run("cat", f"{user.project}/.env", cwd="~/tree").stdout == "key\n"
    for cwd in ".", "~/tree":
        assert "other checkouts" in user.cordon("doctor", cwd=cwd).stdout
    user.settings("user", nest({HIDE: [f"{user.project}/**/.env", "~/tree/**/.env"]}))
    assert user.sh(f"cat {user.project}/.env; echo ran", cwd="~/tree").stdout == "ran\n"
    for cwd in ".", "~/tree":
        assert "other checkouts" not in user.cordon("doctor", cwd=cwd).stdout
