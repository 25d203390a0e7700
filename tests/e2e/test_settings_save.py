"""`cordon config` edits: only the value changes, and never half-way."""

import errno
import json
import os
import signal

import pytest

from box import mount
from policy import expect, filesystem, link, lookup, tree
from processes import install

HOSTS = "sandbox.network.allowedDomains"
LOCAL = ".claude/settings.local.json"
WRITTEN = """// mine
{
\t"model": "opus", /* foreign */ "n": 1.50e1,
\t"Sandbox": {
\t\t"enabled": false, // for now
\t\t"network": {
\t\t\t"allowed_domains": [
\t\t\t\t"é.test", // first
\t\t\t],
\t\t}
\t}
}
"""


def edit(box, *words, **options):
    result = box.cordon("config", *words, **options)
    assert result.returncode == 0, result.stderr
    return result


def test_each_verb_edits_the_chosen_scope(user):
    for scope in ("local", "project", "user"):
        for words in (["add", HOSTS, "a.test"], ["add", HOSTS, "b.test"], ["add", HOSTS, "b.test"],
                      ["remove", HOSTS, "a.test"], ["set", "sandbox.enabled", "true"],
                      ["set", "env.PORT", "80"], ["set", "cordon.limits.cpuSeconds", "9"],
                      ["set", "permissions.deny", '["Bash(a)", "Bash(b)"]'],
                      ["set", "env.GONE", "x"], ["unset", "env.GONE"]):
            edit(user, *words, "--scope", scope)
        assert user.saved(scope) == {
            "sandbox": {"network": {"allowedDomains": ["b.test"]}, "enabled": True},
            "env": {"PORT": "80"}, "cordon": {"limits": {"cpuSeconds": 9}},
            "permissions": {"deny": ["Bash(a)", "Bash(b)"]}}
        text = user.settings_file(scope).read_text()
        assert text.startswith('{\n  "sandbox": {\n    "network": {\n') and text.endswith("\n}\n")
    assert user.json("config")["ignored"] == []  # what the user saves is trusted


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"),
                                               ("utf-16", "\r\n")])
def test_only_the_bytes_of_the_value_change(user, encoding, newline):
    def saved_as(text):
        return text.replace("\n", newline).encode(encoding)

    file = user.write(LOCAL, saved_as(WRITTEN), mode=0o640)
    edit(user, "set", "sandbox.enabled", "true")
    text = WRITTEN.replace("false", "true")
    assert file.read_bytes() == saved_as(text)
    edit(user, "add", HOSTS, "b.test")
    assert file.read_bytes() == saved_as(text.replace("first\n", 'first\n\t\t\t\t"b.test",\n'))
    edit(user, "remove", HOSTS, "b.test")
    assert file.read_bytes() == saved_as(text) and file.stat().st_mode & 0o777 == 0o640


def test_a_save_goes_through_a_link_and_replaces_a_stale_mask(user):
    target = user.write("~/dots/local.json", "{}")
    link(user, LOCAL, str(target))
    user.write(".claude/settings.json", "", mode=0o444)
    for scope in ("local", "project"):
        edit(user, "set", "sandbox.enabled", "true", "--scope", scope)
        assert user.saved(scope) == {"sandbox": {"enabled": True}}
    assert user.path(LOCAL).is_symlink() and "enabled" in target.read_text()


def test_a_bad_edit_changes_nothing_and_says_why(user):
    for words, status, cause in [
        (["set", "sandbox.enabld", "true"], 2, "did you mean sandbox.enabled?"),
        (["set", "sandbox.enabled", "yes"], 2, "true or false"),
        (["add", "sandbox.enabled", "true"], 2, "not a list"),
        (["add", HOSTS, "https://a.test/"], 2, "write a.test"),
        (["add", "permissions.deny", "Read(x"], 2, "Tool(specifier)"),
        (["set", "sandbox.network.strictAllowlist", "true"], 2, "--scope user"),
        (["set", "sandbox.enabled", "true", "--scope", "managed"], 2, "local, project or user"),
        (["set", "sandbox.enabled"], 2, "a key and one value"),
        (["remove", HOSTS, "a.test"], 1, "no such entry"),
        (["frobnicate"], 2, "none of set"),
    ]:
        result = user.cordon("config", *words)
        assert result.returncode == status and cause in result.stderr, (words, result.stderr)
    assert tree(user.project) == []
    for content in ('{"a": 1 "b": 2}', '{"sandbox": 7}', '{"sandbox": {}, "sandbox": {}}'):
        file = user.write(LOCAL, content)
        result = user.cordon("config", "add", HOSTS, "a.test")
        assert result.returncode == 1 and str(file) in result.stderr, content
        assert file.read_text() == content


def test_an_edit_that_a_lock_defeats_says_so(user):
    user.settings("managed", {"sandbox": {"allowUnsandboxedCommands": False, "enabled": True}})
    assert "admin-required" in edit(user, "add", HOSTS, "a.test").stderr
    assert "managed value decides" in edit(user, "set", "sandbox.enabled", "false").stderr
    assert edit(user, "add", HOSTS, "a.test", "--scope", "user").stderr == ""


def test_a_save_trusts_only_what_it_adds(user):
    user.settings("local", filesystem(allowWrite=["~/planted"]))
    missing = edit(user, "add", "sandbox.filesystem.allowWrite", "~/a")
    assert "mkdir -p /tmp/home/a" in missing.stderr
    edit(user, "add", "--create", "sandbox.filesystem.allowWrite", "~/b/c")
    expect(user, {"~/planted/f": "r", "~/a/f": "-", "~/b/c/f": "w"})


def test_on_a_terminal_a_missing_grant_can_be_created_at_once(user):
    screen = user.terminal("cordon", "config", "add", "sandbox.filesystem.allowWrite", "~/new")
    screen.expect("/tmp/home/new", "1. Yes")
    screen.answer("y")
    assert screen.wait() == 0 and user.path("~/new").is_dir()


def test_a_sandboxed_command_cannot_save_or_trust(user):
    user.settings("project", filesystem(allowWrite=["~"]))
    result = user.sh(f"cordon config add {HOSTS} a.test; cordon trust")
    assert result.stderr.count("run this outside") == 2 and not user.path(LOCAL).exists()


@pytest.mark.parametrize("setup, excludes", [
    ("true", "~/.config/git/ignore"),
    ("printf old >~/excl; git config --global core.excludesFile '~/excl'", "~/excl"),
    ("echo .claude/ >.gitignore", None),
    ("echo '*.local.json' >.git/info/exclude", None),
])
def test_the_local_file_is_kept_out_of_git(user, setup, excludes):
    user.prepare("git init -q;" + setup)
    for host in ("a.test", "b.test"):
        edit(user, "add", HOSTS, host)
    assert ".claude" not in user.prepare("git status --porcelain")
    assert user.path("~/.config/git/ignore").exists() == (excludes == "~/.config/git/ignore")
    if excludes:
        assert user.path(excludes).read_text().split().count("**/" + LOCAL) == 1


def test_twenty_saves_at_once_lose_no_entry(user):
    hosts = [f"h{index:02}.test" for index in range(20)]
    saves = [user.spawn("cordon", "config", "add", HOSTS, host) for host in hosts]
    assert [save.wait() for save in saves] == [0] * 20
    assert sorted(lookup(user.json("config")["settings"], HOSTS)) == hosts
    assert tree(user.project) == [".claude", LOCAL]


def test_a_full_disk_leaves_the_old_file_whole(user):
    mount("tmpfs", user.mkdir(".claude"), "tmpfs", options="size=16k")
    file = user.write(LOCAL, WRITTEN)
    with pytest.raises(OSError) as full:
        user.write(".claude/filler", "x" * 100000)
    assert full.value.errno == errno.ENOSPC
    result = user.cordon("config", "add", HOSTS, "a.test")
    assert result.returncode == 1 and "No space left" in result.stderr
    assert file.read_text() == WRITTEN and len(os.listdir(file.parent)) == 2


def test_a_size_limit_or_a_kill_in_mid_save_leaves_the_old_file_whole(user):
    old = json.dumps({"padding": "x" * 20000})
    file = user.write(LOCAL, old)
    limited = user.host("bash", "-c", f"ulimit -f 8; exec cordon config add {HOSTS} a.test")
    assert limited.returncode == 1 and "File too large" in limited.stderr
    # The first call that it counts gives the finished draft a name.
    killed = user.cordon("config", "add", HOSTS, "a.test", env={
        "LD_PRELOAD": install(user, "mishap", "-shared", "-fPIC"), "MISHAP_AT": 1,
        "ASAN_OPTIONS": user.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"})
    assert killed.returncode == -signal.SIGKILL
    assert file.read_text() == old and tree(user.project) == [".claude", LOCAL]
    edit(user, "add", HOSTS, "a.test")
    assert lookup(user.saved("local"), HOSTS) == ["a.test"]
