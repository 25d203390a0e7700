"""The user goes on working on the host while a command runs, and neither comes to harm."""

import os
import shutil
import signal
import time

import pytest

from box import wait_until
from policy import Shell, expect, files, filesystem, link, tree
from processes import children, state

REPOSITORY = ("git init -q; mkdir -p a b; echo a >a/f; echo b >b/f; git add -A;"
              "git commit -qm first;")
SCRIPT = "#!/bin/sh\n"


def quarantined(box):
    return [path for path in tree(box.project.parent) if path.endswith(".cordon-quarantine")]


def remove_in_time(box, shell, line):
    """The guard gives the host 100 ms to finish a removal. Under load, only stopping it does."""
    [init] = children(shell.process.pid)
    os.kill(init, signal.SIGSTOP)
    try:
        wait_until(lambda: state(init) == "T", "init to stop")
        box.prepare(line)
    finally:
        os.kill(init, signal.SIGCONT)


def wait_for_guard(box, shell):
    """Until it has dealt with all earlier removals, which the first round may overtake."""
    for _ in range(2):
        began = time.monotonic()
        shutil.rmtree(box.path(".vscode"))
        shell.wait_for("test -d .vscode && ! test -w .vscode")
        assert time.monotonic() - began > 0.09  # it left the host that time


@pytest.mark.parametrize("directory, git", [(".", ".git"), ("../linked", ".git/worktrees/linked")])
def test_the_hosts_first_sparse_checkout_stays_and_is_protected(box, directory, git):
    box.prepare(REPOSITORY + "git worktree add -q ../linked")
    config = box.path(git) / "config.worktree"
    shell = Shell(box, cwd=directory)
    assert not shell.succeeds(f"echo '[core]' >>{config}")
    box.prepare("git sparse-checkout init --cone; git sparse-checkout set a", cwd=directory)
    shell.wait_for(f"test -s {config} && ! test -w {config}")
    assert shell.succeeds("git commit --allow-empty -m inside && ! test -e b")
    shell.end()
    assert box.prepare("git sparse-checkout list", cwd=directory) == "a\n"
    assert quarantined(box) == [] and config.stat().st_mode & 0o7777 == 0o644


def test_the_last_run_removes_the_empty_worktree_configuration(box):
    box.prepare(REPOSITORY)
    before = tree(box.project)
    assert box.json("check", "write", ".git/config.worktree")["reason"].startswith("read-only")
    first, second = Shell(box), Shell(box)
    assert first.end() == ""
    assert second.succeeds("test -f .git/config.worktree && ! test -w .git/config.worktree")
    assert second.end() == "" and tree(box.project) == before


def test_an_empty_worktree_configuration_that_a_power_cut_left_goes_with_the_next_run(user):
    user.prepare(REPOSITORY + "touch .git/config.worktree")
    assert user.sh("! test -w .git/config.worktree").returncode == 0
    assert not user.path(".git/config.worktree").exists()


@pytest.mark.parametrize("name, content", [(".cursor", ".cursor/rules/r"), ("tools/pc", "tools/pc"),
                                           ("tools/monitor", "tools/monitor")])
def test_what_a_checkout_removes_is_held_until_one_brings_it_back(box, name, content):
    box.prepare(REPOSITORY + "git switch -qc full")
    box.write(content, SCRIPT, 0o755)
    box.prepare("git add -A; git commit -qm more; git config core.editor ./tools/monitor")
    link(box, ".git/hooks/pre-push", "../../tools/pc")
    shell = Shell(box)
    remove_in_time(box, shell, "git switch -q main")
    top = name.split("/")[0]
    shell.wait_for(f"test -d {top} && ! test -w {top}")
    assert shell.succeeds("touch mine") and not shell.succeeds(f"mv mine {content}")
    box.prepare("git switch -q full")
    shell.wait_for(f"test -s {content} && ! test -w {content}")
    shell.end()
    assert box.prepare("git status --short") == "?? mine\n" and quarantined(box) == []


@pytest.mark.parametrize("removed, path", [
    ("opencode.json", "opencode.json"), ("conf/git", "conf/git"), ("conf", "conf/git"),
    ("opencode.jsonc", "opencode.jsonc"), (".git/config.worktree", ".git/config.worktree")])
def test_a_removed_file_that_can_have_no_placeholder_is_quarantined(user, removed, path):
    for name in ("opencode.json", "conf/git", "a/linked", ".vscode/s"):
        user.write(name, "\n")
    link(user, "opencode.jsonc", "a/linked")
    user.prepare(REPOSITORY + "git config include.path ../conf/git")
    shell = Shell(user)
    remove_in_time(user, shell, f"rm -r {removed}")
    wait_for_guard(user, shell)
    assert shell.succeeds(f"mkdir -p conf; echo '#' >mine; mv mine {path}")
    wait_until(lambda: not user.path(path).exists())
    assert f"quarantined {user.path(path)}" in shell.end()


@pytest.mark.parametrize("setup", ["", "git sparse-checkout set a;"])
def test_a_worktree_that_the_host_makes_again_is_left_alone(user, setup):
    user.prepare(REPOSITORY + setup + "git worktree add -q w; mkdir .vscode")
    shell = Shell(user)
    remove_in_time(user, shell, "git worktree remove w")
    wait_for_guard(user, shell)
    user.prepare("git worktree add -q w w")
    shell.end()
    assert user.prepare("git branch --show-current", cwd="w") == "w\n" and quarantined(user) == []


def test_hooks_that_the_host_removes_and_installs_again_show_inside(user):
    user.write("a/pc", SCRIPT, 0o755)
    link(user, ".husky/pre-commit", "../a/pc")
    user.prepare(REPOSITORY + "git config core.hooksPath .husky/_")
    shell = Shell(user)
    remove_in_time(user, shell, "rm -r .husky")
    shell.wait_for("test -d .husky && ! test -w .husky")
    user.prepare("git checkout -q .")
    shell.wait_for("test -s .husky/pre-commit")
    assert not shell.succeeds("touch .husky/new")


@pytest.mark.parametrize("install, named", [
    ("git config core.hooksPath tools", "tools (core.hookspath)"),
    ("git config --global core.editor ./tools/x", "tools/x (core.editor)"),
    ("git config include.path ../tools/x", "tools/x (include.path)"),
    ("ln -s ../../tools/x .git/hooks/pre-push", "tools/x (a hook links to it)")])
def test_what_the_host_has_git_run_during_a_run_is_named(user, install, named):
    user.write("tools/x", SCRIPT, 0o755)
    user.prepare(REPOSITORY)
    shell = Shell(user)
    user.prepare(install)
    assert shell.succeeds("echo '#' >>tools/x")
    assert f"git now runs or obeys {user.project}/{named}" in shell.end()
    expect(user, {"tools/x": "r", "a/f": "rw"})
    assert user.run("true").stderr == ""


def plant(path):
    return f"git init -q --template= {path}; git -C {path} config core.pager x;"


def test_the_search_at_exit_goes_ten_levels_down(user):
    ten, eleven = "/".join("a" * 10), "/".join("b" * 11)
    result = user.sh(plant(ten) + plant(eleven) + plant("node_modules/m"))
    assert result.returncode == 0 and user.path(eleven + "/.git/config").exists()
    assert f"{ten}/.git" in result.stderr and result.stderr.count("core.pager") == 1


@pytest.mark.parametrize("count, named", [(2000, True), (2001, False)])
def test_the_search_at_exit_opens_2000_directories(user, count, named):
    result = user.sh(f"mkdir $(seq -f d%04g {count - 1});" + plant("z"))
    assert result.returncode == 0 and user.path("z/.git/config").exists()
    assert ("core.pager" in result.stderr) == named


def test_a_file_inherited_for_writing_can_be_read_truncated_and_given_a_mode(box):
    path = box.write("~/log", "earlier\n")
    box.settings("user", filesystem(denyRead=["~/log"]))
    box.prepare("cordon run -c '! cat ~/log && cat 3>&1 /dev/fd/3 >seen &&"
                "truncate -s 0 /dev/fd/1 && chmod 600 /dev/fd/1' >>~/log")
    assert box.path("seen").read_text() == "earlier\n"
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("", 0o600)


@pytest.mark.parametrize("settings", [
    {"permissions": {"deny": ["Read(./secrets:*)"]}}, filesystem(denyRead=["secrets:*"]),
    filesystem(denyRead=["Read(./secrets/**)"]), filesystem(denyRead=["Read(a), Read(secrets)"])])
def test_a_path_in_the_spelling_of_a_rule_is_denied(user, settings):
    files(user, "secrets/key")
    user.settings("project", settings)
    expect(user, {"secrets/key": "", "open": "rw"})
