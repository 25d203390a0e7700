"""Git saves its configuration to a stand-in: harmless keys reach the host, and the rest wait."""

import json
import random
import re

import pytest

from box import wait_until
from policy import Shell, filesystem, tree

CLONE = """git init -q --bare ../up.git; git init -q; mkdir d e; echo 1 | tee d/a e/b; git add -A
git commit -qm first; git remote add origin ../up.git; git push -q origin main main:other
"""


def clone(box):
    box.prepare(CLONE)
    box.settings("user", filesystem(allowWrite=["/tmp/work/up.git"]))


def real(box, key, **options):
    return box.host("git", "config", "--get-all", key, **options).stdout.splitlines()


def inside(box, key, **options):
    result = box.run("git", "config", "--get-all", key, **options)
    assert result.stderr == ""
    return result.stdout.splitlines()


def held(box):
    changes = box.json("changes")["changes"]
    return sorted(change["key"] for change in changes if change["source"] == "git-config")


def quietly(box, line, **options):
    result = box.sh(line, **options)
    assert result.returncode == 0 and "cordon:" not in result.stderr, result.stderr
    return result.stdout


def test_tracking_is_saved(box):
    clone(box)
    before = box.path(".git/config").stat()
    quietly(box, "git switch -c x && git push -u origin x && git checkout other")
    assert real(box, "branch.x.remote") == ["origin"]
    assert real(box, "branch.other.merge") == ["refs/heads/other"]
    assert quietly(box, "git rev-parse --abbrev-ref x@{u}") == "origin/x\n"
    after = box.path(".git/config").lstat()
    assert (after.st_mode, after.st_uid) == (before.st_mode, before.st_uid)

    box.prepare("git config branch.x.mergeOptions --no-ff")
    quietly(box, "git branch -m x y && git switch -q main && git branch -D other")
    assert box.prepare("git config --get-regexp ^branch.").split() == [
        "branch.y.remote", "origin", "branch.y.merge", "refs/heads/x",
        "branch.y.mergeoptions", "--no-ff"]


def test_a_run_that_changes_nothing_leaves_nothing(box):
    clone(box)
    before = tree(box.path(".git")), box.path(".git/config").stat().st_ctime_ns
    quietly(box, "git log; git config --list")
    assert (tree(box.path(".git")), box.path(".git/config").stat().st_ctime_ns) == before


def test_comments_and_includes_stay(user):
    clone(user)
    user.write(".git/more", "[a]\nb = included\n")
    user.prepare(r"printf '# mine\r\n[include]\r\n\tpath = more ; why\r\n' >>.git/config")
    before = user.path(".git/config").read_bytes()
    assert quietly(user, "git config user.name Zoë; git config a.b") == "included\n"
    assert user.path(".git/config").read_bytes() == before + "[user]\n\tname = Zoë\n".encode()


def test_sparse_checkout(box):
    clone(box)
    quietly(box, "git sparse-checkout set d")
    assert not box.path("e").exists()
    assert quietly(box, "git sparse-checkout list") == box.prepare("git sparse-checkout list")
    assert real(box, "core.sparseCheckout") == ["true"]
    assert "core.fsmonitor" in box.sh("git config --worktree core.fsmonitor ./x").stderr
    assert real(box, "core.fsmonitor") == [] and inside(box, "core.fsmonitor") == ["./x"]


@pytest.mark.parametrize("line, key", [
    ("git config core.hooksPath .husky/_", "core.hookspath"),
    ("git config alias.st '!evil'", "alias.st"),
    ("git config include.path ../evil", "include.path"),
    ("git remote add up https://up.test/x", "remote.up.url"),
    ("git remote set-url origin https://up.test/x", "remote.origin.url"),
    ("git config --add remote.origin.url https://up.test/x", "remote.origin.url"),
    ("git config --unset core.fileMode", "core.filemode"),
    ("git config branch.main.remote ./evil", "branch.main.remote"),
    ("git config remote.up.url ./evil; git config branch.main.pushRemote up",
     "branch.main.pushremote"),
    ("git config branch.main.mergeOptions -sevil", "branch.main.mergeoptions"),
    ("chmod u+w .git/config; printf '[core] pager = evil' >>.git/config", "core.pager"),
])
def test_any_other_key_is_held(user, line, key):
    clone(user)
    before = real(user, key)
    result = user.sh(f"{line}; git config user.name saved; git config --get-all {key}")
    assert re.search(rf"^cordon: held .*{key}.*cordon changes$", result.stderr, re.M)
    assert real(user, key) == before and real(user, "user.name")[-1] == "saved"
    assert inside(user, key) == result.stdout.splitlines() != before
    assert key in held(user)


def test_a_held_remote_works_inside_and_outlasts_the_hosts_edits(box):
    clone(box)
    box.sh("git remote add up /tmp/work/up.git")
    box.prepare("git config pull.ff only")
    assert quietly(box, "git fetch -q up; git rev-parse up/main; git config pull.ff").split() == [
        box.prepare("git rev-parse main").strip(), "only"]
    quietly(box, "git remote remove up")
    assert held(box) == []


def test_a_held_key_goes_once_the_host_sets_it_or_clones_anew(user):
    clone(user)
    user.sh("git config a.b 1; git config a.c 2")
    user.prepare("git config a.b 1")
    assert held(user) == ["a.c"]
    user.prepare("rm -rf .git; git init -q")
    assert inside(user, "a.c") == [] and held(user) == []


def test_applying_discarding_and_undoing(box):
    clone(box)
    box.sh("git remote set-url origin https://up.test/x; git config core.hooksPath .husky/_")
    change = box.json("changes")["changes"][0]
    assert change.pop("risk") and change == {
        "path": "/tmp/work/project/.git/config", "kind": "added", "source": "git-config",
        "key": "core.hookspath", "conflict": False}
    assert "-remote.origin.url = ../up.git\n+remote.origin.url = https://up.test/x\n" in \
        box.cordon("changes", "diff").stdout
    assert box.cordon("changes", "apply", "--all").returncode == 1 and len(held(box)) == 2

    assert box.cordon("changes", "apply", "core.hooksPath").returncode == 0
    assert real(box, "core.hooksPath") == [".husky/_"] and held(box) == ["remote.origin.url"]
    assert box.cordon("changes", "undo").returncode == 0
    assert real(box, "core.hooksPath") == [] and inside(box, "core.hooksPath") == [".husky/_"]
    assert box.cordon("changes", "discard").returncode == 0
    assert held(box) == [] and inside(box, "remote.origin.url") == ["../up.git"]


def test_a_key_that_the_host_has_changed_since_is_a_conflict(user):
    clone(user)
    user.sh("git config a.b inside")
    user.prepare("git config a.b host")
    assert user.cordon("changes", "apply", "a.b").returncode == 1 and real(user, "a.b") == ["host"]
    assert user.cordon("changes", "apply", "--force", "a.b").returncode == 0
    user.prepare("git config a.b later")
    assert user.cordon("changes", "undo").returncode != 0 and real(user, "a.b") == ["later"]
    user.prepare("git config a.b inside; cordon changes undo")
    assert real(user, "a.b") == ["host"]


def test_another_project_does_not_get_held_keys(user):
    clone(user)
    user.prepare("git worktree add -q ../tree")
    user.sh("git config a.b 1")
    assert inside(user, "a.b") == ["1"] and inside(user, "a.b", cwd="../tree") == []


@pytest.mark.parametrize("listed, url, saved", [
    ("https://up.test/lib", "https://up.test/lib", True),
    ("git@up.test:lib", "git@up.test:lib", True),
    ("../lib.git", "git@up.test:team/lib.git", True),
    ("https://up.test/lib", "https://other.test/lib", False),
    ("/tmp/work/lib", "/tmp/work/lib", False),
    ("ext::sh -c evil", "ext::sh -c evil", False),
    ("http://up.test/lib", "http://up.test/lib", False),
])
def test_a_submodules_url(user, listed, url, saved):
    user.prepare("git init -q; git remote add origin git@up.test:team/app.git;"
                 f"git config -f .gitmodules submodule.lib.url '{listed}'")
    user.sh(f"git config submodule.lib.url '{url}'; git config submodule.lib.active true")
    assert real(user, "submodule.lib.url") == [url] * saved
    assert held(user) == ([] if saved else ["submodule.lib.active", "submodule.lib.url"])


def test_the_real_file_cannot_be_written(box):
    clone(box)
    before = box.path(".git/config").read_text()
    for line in ("echo x >>.git/config", "rm .git/config", "echo x >new; mv new .git/config",
                 "mv .git/cordon-config .git/other", "mv .git other"):
        assert box.sh(f"echo ran; {line}").stdout == "ran\n" and box.sh(line).returncode != 0, line
    assert box.path(".git/config").read_text() == before
    result = box.sh("echo x >>.git/config", flags=["--explain"])
    assert "change it with `git config`" in result.stderr


def test_a_planted_lock_never_becomes_the_real_file(user):
    clone(user)
    result = user.sh("echo '[a] b = evil' >.git/config.lock; git config user.name me")
    assert "config.lock" in result.stderr and held(user) == ["user.name"]
    assert real(user, "a.b") == [] and inside(user, "user.name")[-1] == "me"


@pytest.mark.parametrize("line, cause", [
    ("echo '[' >>$copy", "git finds a fault"),
    ("yes '#' | head -c 2000000 >>$copy", "over 1 MiB"),
    ("(echo [a]; seq -f 'k%g=1' 1001) >>$copy", "over 1000 values"),
    ("(echo [a]; seq -f 'k%g=1' 201) >>$copy", "at most 200 values"),
    ("rm $copy; mkfifo $copy", "not a plain file"),
    ("ln -sf ~/secret $copy", "cannot read it"),
])
def test_a_spoiled_stand_in_is_named_and_harms_nothing(user, line, cause):
    clone(user)
    user.write("~/secret", "[user]\nname = secret\n")
    before = user.path(".git/config").read_text()
    result = user.sh(f"copy=.git/cordon-config/config; chmod u+w $copy; {line}")
    assert result.returncode == 0 and re.search(f"are lost: .*{cause}", result.stderr)
    assert user.path(".git/config").read_text() == before == quietly(user, "cat .git/config")


def test_any_bytes_arrive_as_they_were_set(user):
    clone(user)
    chance = random.Random(14)
    pieces = ['"', "\\", "\n", "\t", " ", "#", ";", "[core]", "pager=x", "-", "é", "\udcff"]
    values = ["".join(chance.choices(pieces, k=6)).encode(errors="surrogateescape")
              for _ in range(12)]
    script = 'i=0; for v; do i=$((i+1)); git config -- branch.b$i.description "$v"; ' \
             'git config -- held.k$i "$v"; done; git config -z --list --local'
    wanted = set(user.run("sh", "-c", script, "-", *values, text=False).stdout.split(b"\0"))
    listing = "git", "config", "-z", "--list", "--local"
    assert len(wanted) > 24 and set(user.run(*listing, text=False).stdout.split(b"\0")) == wanted
    assert set(user.host(*listing, text=False).stdout.split(b"\0")) == {
        record for record in wanted if not record.startswith(b"held.")}


def test_a_long_command_and_the_host_see_each_others_keys(user):
    clone(user)
    shell = Shell(user)
    assert shell.succeeds("git config branch.main.rebase true; git config a.held 1")
    wait_until(lambda: user.host("git", "config", "a.host", "2").returncode == 0,
               "Cordon to be between saves")
    wait_until(lambda: real(user, "branch.main.rebase") == ["true"])
    wait_until(lambda: shell.succeeds("git config a.host"))
    assert shell.succeeds("git config a.held") and not shell.succeeds("echo x >>.git/config")
    assert real(user, "a.host") == ["2"] and real(user, "a.held") == []


def test_commands_at_once_lose_no_key(user):
    clone(user)
    line = "git config branch.b{0}.rebase true; git config held.k{0} 1"
    for process in [user.spawn("cordon", "run", "-c", line.format(i)) for i in range(6)]:
        assert process.wait() == 0
    assert len(user.prepare("git config --get-regexp ^branch.b").splitlines()) == 6
    assert held(user) == [f"held.k{i}" for i in range(6)]


def test_a_copy_made_inside_has_a_configuration_of_its_own(user):
    clone(user)
    quietly(user, "mkdir copy; cp -r .git copy; git -C copy config user.name copy")
    assert real(user, "user.name")[-1] == "tester"
    assert real(user, "remote.origin.url", cwd="copy") == ["../up.git"]
    quietly(user, "git config user.name again", cwd="copy")
    assert real(user, "user.name", cwd="copy")[-1] == "again"


@pytest.mark.parametrize("settings", [{"cordon": {"gitConfig": "readonly"}},
                                      filesystem(denyWrite=["/tmp/work/project/.git/config"])])
def test_read_only(user, settings):
    user.prepare(CLONE)
    user.settings("user", settings)
    user.settings("project", {"cordon": {"gitConfig": "filter"}})  # waits for trust
    result = user.sh("git config user.name x || git config remote.origin.url")
    assert result.stdout == "../up.git\n" and real(user, "user.name") == ["tester"]


def test_srt_has_no_stand_in(user):
    user.prepare(CLONE)
    file = user.write("~/srt.json", json.dumps({
        "network": {"allowedDomains": [], "deniedDomains": []},
        "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}))
    result = user.cordon("srt", "--settings", file, "-c", "git config user.name x || echo refused")
    assert result.stdout == "refused\n" and real(user, "user.name") == ["tester"]


@pytest.mark.parametrize("has_claude", [False, True])
def test_the_first_worktree_in_dot_claude(user, has_claude):
    clone(user)
    if has_claude:
        user.settings("project", {})
    user.write("script", "git worktree add -q --detach .claude/worktrees/x")
    assert "mkdir -p /tmp/work/project/.claude/worktrees" in user.sh(
        "sh script", flags=["--explain"]).stderr
    quietly(user, "git worktree add .claude/worktrees/x && ! touch .claude/settings.local.json")
    assert user.path(".claude/worktrees/x/d/a").exists()


@pytest.mark.parametrize("layout", ["git init -q --separate-git-dir ../apart.git",
                                    "git init -q; mv .git ../apart.git; ln -s ../apart.git .git"])
def test_a_git_directory_elsewhere_names_its_grant(user, layout):
    user.prepare(layout)
    line = "git commit -q --allow-empty -m x"
    cure = re.search("to allow it: (.*apart.git)$", user.sh(line, flags=["--explain"]).stderr)
    user.prepare(cure[1] + " --scope user")
    quietly(user, f"{line} && git config user.name me && ! touch .git/hooks/x ../apart.git/hooks/x")
    assert real(user, "user.name")[-1] == "me"


def test_a_commit_in_a_sparse_submodule(user):
    clone(user)
    user.prepare("git -c protocol.file.allow=always submodule add -q /tmp/work/up.git lib;"
                 "git -C lib sparse-checkout set d")
    quietly(user, "echo 2 >d/a; git commit -qam second", cwd="lib")
    assert user.prepare("git -C lib log -1 --format=%s") == "second\n"
