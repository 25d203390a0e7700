"""Profiles as a source of settings: who may choose one, what counts of it, and faults."""

import json

import pytest

from box import CHECKOUT
from panel import open_panel, select
from policy import Shell, expect, link, nest

KEY = "cordon.profiles"
HOSTS = "sandbox.network.allowedDomains"
DIRECTORY = "~/.config/cordon/profiles"
WORK = {"description": "The office", HOSTS: ["a.test"],
        "sandbox.filesystem.allowWrite": ["$HOME/out"], "sandbox.filesystem.denyRead": ["./key"]}
CHOSEN = {KEY: ["work"]}


def profile(box, name="work", content=WORK):
    text = content if isinstance(content, str) else json.dumps(nest(content))
    return box.write(f"{DIRECTORY}/{name}.json", text)


def host(box, *flags, **options):
    return box.json("check", *flags, "host", "a.test", **options)


@pytest.mark.parametrize("scope", ["flag", "user", "local", "project"])
def test_entries_count_in_the_scope_that_chose_the_profile(user, scope):
    file = profile(user)
    expect(user, {"~/out/f": "r", "key": "rw"})
    flags = ["--profile", "work"] if scope == "flag" else []
    if scope != "flag":
        assert user.cordon("config", "add", "--scope", scope, KEY, "work").stderr == ""
    expect(user, {"~/out/f": "rw", "key": ""}, flags=flags)
    assert host(user, *flags)["origin"] == {
        "scope": scope, "file": str(file), "profile": "work", "key": HOSTS, "entry": "a.test"}
    shown = user.cordon("config", *flags).stdout
    assert "profile work: allowedDomains" in shown and "Cautions" not in shown
    assert user.run("true", flags=flags).stderr == ""


def test_a_repositorys_choice_waits_for_trust(user):
    profile(user)
    user.settings("project", nest(CHOSEN))
    assert host(user)["verdict"] == "ask" and "cordon trust" in user.run("true").stderr
    assert host(user, "--trust")["verdict"] == "allow"
    assert 'cordon.profiles "work"' in user.cordon("trust").stdout
    assert host(user)["verdict"] == "allow"
    user.cordon("trust", "--revoke")
    assert host(user)["verdict"] == "ask"


STRICT = {"sandbox.allowUnsandboxedCommands": False}
ONLY = {"sandbox.network.allowManagedDomainsOnly": True}
LOCKED = {"sandbox.network.strictAllowlist": True}


@pytest.mark.parametrize("scopes, allowed", [
    ({"managed": STRICT, "project": CHOSEN}, False),
    ({"managed": STRICT, "user": CHOSEN}, True),
    ({"managed": STRICT, "user": CHOSEN, "local": CHOSEN}, True),
    ({"managed": {KEY: []}, "user": CHOSEN}, False),
    ({"managed": {KEY: ["ssh-agent"]}, "user": CHOSEN}, False),
    ({"managed": CHOSEN}, True),
    ({"managed": ONLY, "user": CHOSEN}, False),
    ({"managed": {**ONLY, **CHOSEN}}, False),
    ({"user": LOCKED, "local": CHOSEN}, False),
    ({"user": {**LOCKED, **CHOSEN}}, True),
    ({"user": {**CHOSEN, "sandbox.network.deniedDomains": ["a.test"]}}, False),
])
def test_locks(user, scopes, allowed):
    profile(user)
    for scope, value in scopes.items():
        user.settings(scope, nest(value))
    assert (host(user, "--trust")["verdict"] == "allow") == allowed


def test_a_profile_can_lock_a_repositorys_profile_out(user):
    profile(user)
    profile(user, "strict", STRICT)
    user.settings("project", nest(CHOSEN))
    expect(user, {"~/out/f": "r", "key": "rw"}, flags=["--trust", "--profile=strict"])


def test_a_managed_list_displaces_the_option_aloud(user):
    user.settings("managed", nest({KEY: []}))
    result = user.run("true", flags=["--quiet", "--profile=ssh-agent"])
    assert result.returncode == 0 and "ssh-agent is left out: managed" in result.stderr


def test_the_users_own_replaces_a_built_in_one_but_not_for_managed_settings(user):
    profile(user, "ssh-agent")
    assert host(user, "--profile=ssh-agent")["verdict"] == "allow"
    user.settings("managed", nest({KEY: ["ssh-agent"]}))
    assert host(user)["verdict"] == "ask"


def test_a_file_beats_its_profile_and_the_profile_beats_a_weaker_scope(user):
    profile(user, content={"env": {"A": "profile", "B": "profile"}})
    user.settings("user", {"env": {"A": "user", "B": "user"}})
    user.settings("local", nest({**CHOSEN, "env": {"A": "local"}}))
    assert user.sh("echo $A $B", ["--trust"]).stdout == "local profile\n"


def test_its_denies_hold_below_settings_that_take_the_roots_place(user):
    profile(user)
    user.prepare("git init -q; cordon config add --scope project cordon.profiles work")
    user.write("sub/.claude/settings.json", "{}")
    expect(user, {"key": "", "~/out/f": "r"}, cwd="sub")


@pytest.mark.parametrize("name, content", [
    ("absent", None), ("../work", None), ("Work", None), ("bad", "{"), ("bad", "[]"),
    ("bad", {"sandbox.filesystem.allowWrite": 5}), ("bad", {"sandbox.filesystem.denyReads": ["a"]}),
    ("bad", CHOSEN),
])
def test_an_unknown_or_broken_profile_runs_nothing_and_is_named(user, name, content):
    profile(user)
    if content is not None:
        profile(user, name, content)
    saving = user.cordon("config", "add", KEY, name)
    assert saving.returncode == 2 and name in saving.stderr
    assert not user.settings_file("local").exists()
    by_option = user.run("touch", "ran", flags=["--quiet", "--profile", name])
    user.settings("user", nest({KEY: ["work", name]}))
    for result in by_option, user.run("touch", "ran"):
        assert result.returncode == 125 and name in result.stderr
    assert not user.path("ran").exists()
    assert user.cordon("config", "remove", "--scope=user", KEY, name).returncode == 0
    assert user.run("true").returncode == 0


def test_a_choice_that_is_no_name_runs_nothing(user):
    user.settings("user", nest({KEY: [5]}))
    result = user.run("true")
    assert result.returncode == 125 and KEY in result.stderr


@pytest.mark.parametrize("present", [False, True])
def test_commands_cannot_write_profiles(box, present):
    box.mkdir("~/.config")
    access = {f"{DIRECTORY}/new.json": "-", "~/.config/other": "w"}
    if present:
        profile(box)
        box.write("kept.json", "{}")
        link(box, f"{DIRECTORY}/linked.json", str(box.path("kept.json")))
        access |= {f"{DIRECTORY}/work.json": "r", "kept.json": "r"}
    expect(box, access, flags=["--add-dir", box.path("~/.config")])


def test_the_rest_of_an_absent_config_directory_stays_writable(user):
    expect(user, {f"{DIRECTORY}/new.json": "-", "~/.config/other/f": "w"}, cwd="~/")


def test_the_directory_follows_xdg_config_home(user):
    user.write("conf/cordon/profiles/work.json", json.dumps(nest(WORK)))
    env = {"XDG_CONFIG_HOME": user.path("conf")}
    assert host(user, "--profile=work", env=env)["verdict"] == "allow"
    expect(user, {"conf/cordon/profiles/new.json": "-", "conf/other": "w"}, env=env)


def test_a_running_command_follows_its_profile_and_outlives_its_loss(user):
    port = user.web("a.test", "b.test").port
    file = profile(user)
    shell = Shell(user, "--profile=work")
    assert not shell.succeeds(f"curl -f b.test:{port}")
    profile(user, content={HOSTS: ["b.test"]})
    shell.wait_for(f"curl -f b.test:{port}")
    file.unlink()
    assert shell.succeeds(f"curl -f b.test:{port}")
    assert "keeps its last good content" in shell.end()


def test_the_list(user):
    file = profile(user)
    profile(user, "bad", "{")
    listed = {each["name"]: each for each in user.json("config", "--profile=work", "profiles")}
    built_in = {path.stem for path in CHECKOUT.glob("assets/profiles/*.json")}
    assert set(listed) == built_in | {"work", "bad"}
    assert listed["work"] == {
        "name": "work", "description": "The office", "file": str(file), "active": True,
        "error": None, "entries": [{"key": "sandbox.filesystem.allowWrite", "entry": "$HOME/out"},
                                   {"key": "sandbox.filesystem.denyRead", "entry": "./key"},
                                   {"key": HOSTS, "entry": "a.test"}]}
    assert "bad.json" in listed["bad"]["error"]
    text = user.cordon("config", "profiles").stdout
    assert "allowUnixSockets $SSH_AUTH_SOCK" in text and "bad.json:1" in text
    for name in built_in:
        each = listed[name]
        assert each["description"] and each["entries"] and not each["active"] and not each["file"]
        result = user.run("true", flags=["--profile", name])
        assert (result.returncode, result.stderr) == (0, "")


def test_the_option_reaches_a_hooks_command(user):
    profile(user)
    user.mkdir("~/out")
    for _ in range(2):
        user.prepare("cordon hook --install --profile work")
    (group,) = user.saved("local")["hooks"]["PreToolUse"]
    call = {"tool_name": "Bash", "tool_input": {"command": "touch ~/out/f"}}
    reply = json.loads(user.prepare(group["hooks"][0]["command"], input=json.dumps(call)))
    user.prepare(reply["hookSpecificOutput"]["updatedInput"]["command"])
    assert user.path("~/out/f").exists()
    user.prepare("cordon hook --uninstall")
    assert user.cordon("hook", "--install", "--profile=absent").returncode == 2
    assert not user.settings_file("local").exists()


def test_the_option_reaches_the_commands_of_serve(user):
    profile(user, content={"env": {"A": "from the profile"}, "sandbox.enabled": True})
    server = user.spawn("cordon", "serve", "--profile=work", stdin=-1)
    request = {"jsonrpc": "2.0", "id": 1, "method": "run", "params": {"command": "printenv A"}}
    print(json.dumps(request), file=server.stdin, flush=True)
    reply = next(each for each in map(json.loads, server.stdout) if each.get("id") == 1)
    assert "from the profile" in json.dumps(reply["result"])


def test_the_panel_leaves_a_profiles_entries_alone_and_hands_the_option_on(user):
    file = profile(user, content={**WORK, "env": {"A": "handed-on"}})
    before = file.read_text()
    screen = open_panel(user, "--profile=work")
    screen.send("3")
    select(screen, "a.test")
    screen.send("d")
    screen.expect("This comes with the profile work")
    screen.send("6")
    screen.expect("$")
    screen.send("echo got-$A\r")
    screen.expect("got-handed-on")
    assert file.read_text() == before
