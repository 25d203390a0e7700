"""Where settings are found, where their paths start, and when a repository is believed."""

import json
import os

import pytest

from box import REAL_ROOT
from policy import Shell, expect, files, filesystem, link, nest

HOSTS = "sandbox.network.allowedDomains"
DROP_INS = "/etc/claude-code/managed-settings.d"


def hiding(*paths):
    return json.dumps(filesystem(denyRead=paths))


def denied(box, *flags, **options):
    return box.json("config", *flags, **options)["settings"]["sandbox"]["filesystem"]["denyRead"]


def test_drop_ins_follow_the_managed_file_in_name_order(user):
    def sources():
        return user.cordon("config").stdout.split("Setting sources: ")[1].splitlines()[0]

    for name in ("20-b.json", "10-a.json", ".hidden.json", "30-c.json.bak"):
        user.write(f"{DROP_INS}/{name}", json.dumps({"env": {"WHO": name}, **filesystem(
            denyRead=["/" + name])}))
    assert sources() == "Enterprise managed settings (drop-ins)"
    user.settings("managed", {"env": {"WHO": "main", "ONLY": "main"}})
    assert user.sh("echo $WHO $ONLY").stdout == "20-b.json main\n"
    assert sorted(denied(user)) == ["/10-a.json", "/20-b.json"]
    for scope in ("local", "project", "user"):
        user.settings(scope, {})
    assert sources() == ("Enterprise managed settings (file + drop-ins), Project local settings, "
                         "Shared project settings, User settings")


def test_a_subdirectory_and_a_worktree_find_the_repositorys_files(user):
    user.prepare("git init -q; git commit -q --allow-empty -m a; git worktree add -q ../linked")
    user.write(".claude/settings.json", hiding("./secret"))
    user.write(".claude/settings.local.json", json.dumps({"env": {"A": "root"}}))
    user.write("sub/.claude/settings.local.json", json.dumps({"env": {"A": "sub", "B": "sub"}}))
    expect(user, {"secret": "", "sub/secret": "rw"}, cwd="sub")
    assert user.sh("echo $A $B", ["--trust"], cwd="sub").stdout == "root sub\n"
    assert user.sh("echo $A", ["--trust"], cwd="../linked").stdout == "root\n"
    user.write("sub/.claude/settings.json", hiding("./own"))
    assert denied(user, cwd="sub") == ["./own", "./secret"]


@pytest.mark.parametrize("attempt", ["git init -q", "rm ../.git/HEAD", "chmod 0 ../.git",
                                     "echo gitdir: x >.git"])
def test_a_command_cannot_detach_its_subdirectory_from_the_roots_denies(user, attempt):
    user.prepare("git init -q; mkdir sub")
    user.write(".claude/settings.json", hiding("./secret"))
    assert user.sh(attempt + "; touch ran", cwd="sub").returncode == 0
    expect(user, {"secret": "", "sub/f": "rw"}, cwd="sub")


def test_a_home_under_version_control_is_not_the_project(user):
    user.prepare("git init -q ~; mkdir ~/code")
    user.write("~/.claude/settings.local.json", hiding("/local"))
    user.write("~/.claude/settings.json", hiding("/user"))
    assert denied(user, cwd="~/code") == ["/user"]
    assert user.json("check", "read", "/user", cwd="~/code")["verdict"] == "allow"
    expect(user, {"~/.git/HEAD": "r", "~/code/f": "rw"}, cwd="~/code")
    assert "sources: Project local settings, User settings\n" in user.cordon(
        "config", cwd="~/").stdout


@pytest.mark.skipif(not REAL_ROOT, reason="needs a second user")
def test_the_local_file_stays_out_of_another_users_repository(user):
    user.prepare("git init -q; mkdir sub")
    os.chown(user.path(".git"), 1, 1)
    saved = user.json("config", "set", "sandbox.enabled", "true", cwd="sub")
    assert saved["file"] == str(user.path("sub/.claude/settings.local.json"))


def test_setting_sources_leave_whole_scopes_out(user):
    for scope in ("managed", "local", "project", "user"):
        user.write(user.settings_file(scope), hiding("/" + scope))
    assert denied(user, "--setting-sources", "project") == ["/managed", "/project"]
    assert denied(user, "--setting-sources=user,local") == ["/managed", "/local", "/user"]
    assert denied(user, "--setting-sources=", "--settings", hiding("/f")) == ["/managed", "/f"]
    wrong = user.cordon("config", "--setting-sources", "managed")
    assert wrong.returncode == 2 and '"managed"' in wrong.stderr


def test_relative_paths_start_at_their_files_base(user):
    user.write("/etc/claude-code/managed-settings.json", hiding("m"))
    user.write("~/conf/settings.json", hiding("./u"))
    user.write("~/flag/extra.json", hiding("f"))
    user.write(".claude/settings.json", hiding("p/", "//tmp/home/abs/**", "$HOME/x", "~tester/y"))
    expect(user, {"/etc/claude-code/m": "", "~/conf/u": "", "~/flag/f": "", "p/x": "", "i": "",
                  "~/abs/x": "", "$HOME/x": "", "~tester/y": "", "~/x": "", "~/y": "",
                  "m": "rw", "u": "rw", "f": "rw", "~/conf/settings.json": "r"},
           flags=["--settings", "/tmp/home/flag/extra.json", "--settings", hiding("i")],
           env={"CLAUDE_CONFIG_DIR": "/tmp/home/conf"})


def test_a_dot_in_user_settings_is_shown_resolved(user):
    user.write("~/.claude/settings.json", hiding("."))
    assert "/tmp/home/.claude" in [item["path"] for item in user.json("config")["hidden"]]
    assert '"." means /tmp/home/.claude' in user.cordon("config").stdout


def test_permission_rules_feed_the_sandbox_as_gitignore_patterns(user):
    user.settings("user", {"permissions": {
        "deny": ["Read(.netrc)", "Read(keys/**)", "Read(./top)", "Read(/based)", "Edit(*.lock)",
                 "Read(//tmp/home/abs)", "Read(a/b/**)", "Write(free)", "Read", "Edit"],
        "allow": ["Edit(~/out/**)", "Read(./top)", "Write(~/not/**)"], "ask": ["Read(free)"]}})
    expect(user, {".netrc": "", "x/y/.netrc": "", "keys/k": "", "x/keys/k": "", "top": "",
                  "x/top": "rw", "~/.claude/based": "", "based": "rw", "~/abs": "", "a/b/c": "",
                  "x/a/b/c": "rw", "x/z.lock": "r", "free": "rw", "~/out/f": "rw", "~/not/f": "r"})


def test_a_directory_pattern_in_an_allow_rule_matches_only_at_the_top(user):
    user.settings("user", {"permissions": {"allow": ["Edit(out/**)"]}})
    files(user, "out/f", "x/out/f")
    granted = [item["path"] for item in user.json("config")["writable"] if item["origin"]]
    assert granted == [str(user.path("out"))]


def test_add_dir_and_project_choose_the_writable_places(user):
    user.write("~/other/.claude/settings.json", hiding("secret"))
    expect(user, {"~/ex [1]/f": "rw", "f": "rw"}, flags=["--add-dir", "../../home/ex [1]"])
    expect(user, {"~/other/f": "rw", "~/other/secret": "", "f": "r"},
           flags=["--project", "/tmp/home/other"])
    assert user.run("pwd", flags=["--project", user.home]).stdout == f"{user.project}\n"
    assert user.run("pwd", flags=["-C", "../../home/other"]).stdout == "/tmp/home/other\n"
    missing = user.run("true", flags=["--add-dir", "nowhere"])
    assert missing.returncode == 125 and "nowhere" in missing.stderr


def test_env_reaches_the_command_but_not_cordon_itself(user):
    user.settings("project", {"env": {"A": "set", "B": "", "CLAUDE_CODE_TMPDIR": "/tmp/home",
                                      "CLAUDE_CONFIG_DIR": "/tmp/work"}})
    user.write("/tmp/work/settings.json", "{ broken")
    result = user.sh("echo $A ${B-unset}. ${TMPDIR%/*}", ["--trust"], env={"A": "a", "B": "b"})
    assert result.stdout == f"set . /tmp/cordon-{user.uid}\n"


CLONE = {"sandbox.filesystem": {"allowWrite": ["~", "./build"], "denyRead": ["./secret"]},
         HOSTS: ["*"], "env": {"PLANTED": "s3cret-value"}}


def test_a_fresh_clone_restricts_at_once_and_widens_only_when_trusted(user):
    user.settings("project", nest(CLONE))
    expect(user, {"~/f": "r", "secret": "", "build/f": "rw"})
    result = user.sh("echo -n $PLANTED")
    assert result.stdout == "" and result.stderr.count("\n") == 1
    assert "cordon trust" in result.stderr
    assert user.cordon("check", "host", "a.test").returncode != 0
    expect(user, {"~/f": "rw"}, flags=["--trust"])
    expect(user, {"~/f": "r"})

    listed = user.cordon("trust").stdout
    assert 'allowWrite "~"' in listed and 'allowedDomains "*"' in listed and "build" not in listed
    result = user.sh("echo -n $PLANTED; touch ~/f")
    assert (result.returncode, result.stdout) == (0, "s3cret-value")
    assert result.stderr.count("\n") == 1 and "the home directory is granted" in result.stderr
    assert user.cordon("check", "host", "a.test").returncode == 0
    record = user.path("~/.local/state/cordon/trust.json")
    assert "s3cret" not in record.read_text() and record.parent.stat().st_mode & 0o777 == 0o700
    expect(user, {str(record): ""})

    assert user.cordon("trust", "--revoke").stdout == "Revoked the trust in 3 entries.\n"
    expect(user, {"~/f": "r"})


def test_trust_is_for_that_entry_in_that_file(user):
    user.settings("project", filesystem(allowWrite=["~/a"]))
    user.prepare("cordon trust")
    user.settings("project", filesystem(allowWrite=["~/a", "~/b"]))
    expect(user, {"~/a/f": "rw", "~/b/f": "r"})
    user.prepare("mv .claude/settings.json .claude/settings.local.json")
    expect(user, {"~/a/f": "r"})


def test_only_what_widens_waits_for_trust(user):
    user.settings("user", nest({"sandbox.enabled": True, "sandbox.filesystem.denyRead": [
        str(user.path("vault"))]}))
    link(user, "door", "~/")
    waiting = {
        "sandbox.enabled": False, "sandbox.excludedCommands": ["a *"], HOSTS: ["a.test"],
        "sandbox.enableWeakerNestedSandbox": True, "sandbox.network.httpProxyPort": 81,
        "sandbox.network.allowUnixSockets": ["./s"], "sandbox.network.allowAllUnixSockets": True,
        "sandbox.filesystem.allowWrite": ["door", "do*", "..", "x/../../y"],
        "sandbox.filesystem.allowRead": ["vault/pub"], "sandbox.ignoreViolations": {"*": ["x"]},
        "permissions.allow": ["Bash(make *)", "Edit(~/x)", "WebFetch(domain:b.test)"],
        "permissions.additionalDirectories": ["../z"], "permissions.defaultMode": "acceptEdits"}
    user.settings("project", nest(waiting))
    user.settings("local", nest({
        "sandbox.autoAllowBashIfSandboxed": False, "sandbox.failIfUnavailable": True,
        "sandbox.filesystem.allowWrite": ["out"], "permissions.allow": ["Edit(/src/**)"],
        "permissions.ask": ["Bash"], "cordon.limits.processes": 99, "cordon.privateTmp": True}))
    untrusted = [item["origin"] for item in user.json("config")["ignored"]
                 if "cordon trust" in item["reason"]]
    assert {origin["scope"] for origin in untrusted} == {"project"}
    assert sorted(origin["key"] for origin in untrusted) == sorted(
        key for key, value in waiting.items() for _ in (value if type(value) is list else [0]))


@pytest.mark.skipif(not REAL_ROOT, reason="needs a second user")
def test_another_users_repository_above_cannot_grant_itself(user):
    user.prepare("git init -q ..")
    user.write("../.claude/settings.json", json.dumps(filesystem(allowWrite=["."])))
    expect(user, {"../f": "rw"})
    os.chown(user.path("../.git"), 1, 1)
    expect(user, {"../f": "r", "f": "rw"})


def test_settings_that_a_command_plants_widen_nothing(user):
    planted = json.dumps(filesystem(allowWrite=["~"]))
    assert user.sh(f"mkdir -p sub/.claude; echo '{planted}' >sub/.claude/settings.local.json"
                   ).returncode == 0
    expect(user, {"~/f": "r", "sub/f": "rw"}, cwd="sub")


@pytest.mark.parametrize("key, status", [("y", 0), ("n", 1)])
def test_a_terminal_is_asked_about_trust_once(user, key, status):
    user.mkdir("~/out")
    user.settings("project", filesystem(allowWrite=["~/out"]))
    screen = user.terminal("cordon", "run", "touch", "/tmp/home/out/f")
    screen.expect("Do you trust these entries?", "allowWrite ~/out")
    screen.answer(key)
    assert screen.wait() == status
    again = user.terminal("cordon", "run", "touch", "/tmp/home/out/f")
    assert again.wait() == status and "Do you trust" not in again.text


def test_a_damaged_trust_record_trusts_nothing_and_is_not_overwritten(user):
    user.settings("project", filesystem(allowWrite=["~"]))
    record = user.write("~/.local/state/cordon/trust.json", '{"v": 2, "files": {}}')
    expect(user, {"~/f": "r"})
    result = user.cordon("trust")
    assert result.returncode == 1 and "move it away" in result.stderr
    assert record.read_text() == '{"v": 2, "files": {}}'


def test_a_running_command_follows_host_lists_and_keeps_its_mounts(user):
    fetch = f"curl -sf http://a.test:{user.web('a.test').port}/"
    files(user, "secret")
    shell = Shell(user)
    assert not shell.succeeds(fetch)
    user.settings("user", nest({HOSTS: ["a.test"], "permissions.deny": ["Read(secret)"]}))
    assert shell.succeeds(fetch) and shell.succeeds("cat secret")
    expect(user, {"secret": ""})
    user.write(f"{DROP_INS}/deny.json", json.dumps(nest(
        {"sandbox.network.deniedDomains": ["a.test"]})))
    assert not shell.succeeds(fetch)
    user.write(f"{DROP_INS}/deny.json", "{ broken")
    assert not shell.succeeds(fetch)
    user.path(f"{DROP_INS}/deny.json").unlink()
    assert not shell.succeeds(fetch)
    user.write(f"{DROP_INS}/deny.json", "{}")
    assert shell.succeeds(fetch)
    assert "keeps its last good content" in shell.end()


def test_config_shows_one_scope_alone(user):
    user.settings("user", {"sandbox": {"network": {"allowedDomains": ["mine.test"]}}})
    user.settings("local", {"sandbox": {"network": {"deniedDomains": ["here.test"]}}})
    assert {"mine.test", "here.test"} < set(user.cordon("config").stdout.split())
    shown = user.cordon("config", "--scope", "user").stdout
    assert "mine.test" in shown and "here.test" not in shown
    assert user.cordon("config", "--scope", "project").stdout == (
        "Nothing is set in project settings.\n")
    assert "every scope" in user.cordon("config", "--scope", "user", "--json").stderr
    assert user.cordon("config", "--scope", "usr").returncode == 2


@pytest.mark.parametrize("key, entry", [
    ("sandbox.filesystem.denyRead", "secret"), ("sandbox.filesystem.denyRead", "./{secret,key}"),
    ("sandbox.filesystem.denyRead", "**/sec*"), ("permissions.deny", "Read(/secret)"),
    ("sandbox.credentials.files", "secret")])
def test_a_local_deny_holds_from_a_subdirectory_without_a_project_file(user, key, entry):
    user.prepare("git init -q; mkdir -p a/b; echo top >secret; echo own >a/b/secret; echo 1 >open")
    user.prepare(f"cordon config add {key} '{entry}'")
    assert user.sh("cat secret ../../secret ../../open", cwd="a/b").stdout == "1\n"
    assert user.json("config", cwd="a/b")["ignored"] == []


def test_a_local_grant_starts_at_the_working_directory_alone(user):
    user.prepare("git init -q; mkdir -p out a/out")
    user.prepare("cordon config add sandbox.filesystem.allowWrite out")
    assert user.sh("touch out/x && ! touch ../out/x", cwd="a").returncode == 0
