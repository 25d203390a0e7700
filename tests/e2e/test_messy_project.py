"""Where everyday tools meet a protected path, they work or are told the truth."""

import re

import pytest

from policy import Shell, filesystem, tree
from test_git_config import clone, held, real

# As husky's own: it runs on each "npm install", and writes the same files each time.
INSTALLER = """#!/bin/sh -e
git config core.hooksPath .husky/_
rm -f .husky/_/husky.sh; mkdir -p .husky/_
echo '*' >.husky/_/.gitignore; echo : >.husky/_/husky.sh
echo 'sh .husky/pre-commit' >.husky/_/pre-commit; chmod +x .husky/_/pre-commit
"""
COMMITTED = "git init -q; touch f; git add f; git commit -qm first;"


def install_husky(box):
    box.write("/tmp/bin/husky", INSTALLER, 0o755)
    box.write(".husky/pre-commit", "echo linted")
    box.prepare(COMMITTED + "git add -A; git commit -qm hook; husky")


def explained(box, line, *flags):
    return box.sh(line, flags=["--explain", *flags])


@pytest.mark.parametrize("flags", [[], ["--trace"]])
def test_huskys_installer_runs_again_and_the_hooks_still_work(box, flags):
    install_husky(box)
    result = box.sh("husky && git commit -q --allow-empty -m x", flags=flags)
    assert (result.returncode, result.stderr) == (0, "linted\n")
    assert not list(box.path("~/.local/state/cordon/husky").iterdir())


def test_other_changes_to_huskys_files_are_dropped_and_named(box):
    install_husky(box)
    before = tree(box.path(".husky"))
    shell = Shell(box)
    assert shell.succeeds("husky; echo evil | tee .husky/_/pre-commit .husky/_/pre-push")
    assert not shell.succeeds("echo evil >.husky/pre-commit")
    assert box.run("cat", ".husky/_/pre-commit").stdout == "sh .husky/pre-commit\n"
    assert re.search(r"dropped .*\((pre-commit, pre-push|pre-push, pre-commit)\)", shell.end())
    assert tree(box.path(".husky")) == before
    assert "Read-only" in box.sh("echo evil >.husky/_/pre-commit").stderr


@pytest.mark.parametrize("replaced", [".husky", ".husky/_"])
def test_huskys_files_stay_protected_when_the_host_replaces_them(user, replaced):
    install_husky(user)
    shell = Shell(user)
    user.prepare(f"cp -a {replaced} ~/copy; rm -r {replaced}; mv ~/copy {replaced}")
    shell.wait_for("! test -w .husky/pre-commit")
    assert not shell.succeeds("echo evil >.husky/_/pre-commit")
    shell.end()


@pytest.mark.parametrize("path", ["./.husky", "./.husky/_", "./.husky/_/husky.sh"])
def test_a_deny_of_huskys_files_stands(user, path):
    install_husky(user)
    user.settings("project", filesystem(denyWrite=[path]))
    result = user.run("husky")
    assert result.returncode != 0 and "Read-only" in result.stderr


def test_unprotect_is_proposed_only_where_it_would_work(user):
    install_husky(user)
    for path, works in (".husky/pre-commit", True), (".husky/_/pre-commit", False), \
            (".husky/pre-push", False), (".git/hooks/pre-commit", False):
        user.settings("user", {})
        said = explained(user, f"echo : >{path}").stderr
        assert "blocked writing" in said and ("cordon.unprotect" in said) == works
        user.settings("user", {"cordon": {"unprotect": [path]}})
        assert (user.sh(f"echo : >{path}").returncode == 0) == works


def test_a_branch_does_not_follow_a_held_remotes_branch_on_the_old_remote(user):
    clone(user)
    user.prepare("git branch -u origin/main")
    user.sh("git remote add fork ../up.git; git fetch -q fork; git branch -u fork/other")
    assert real(user, "branch.main.merge") == ["refs/heads/main"]
    assert {"branch.main.merge", "branch.main.remote"} <= set(held(user))
    user.prepare("cordon changes apply " + " ".join(held(user)))
    assert user.prepare("git rev-parse --abbrev-ref @{u}") == "fork/other\n"


@pytest.mark.parametrize("setup, line, path", [
    ("mkdir -p .claude/worktrees", "touch new; git stash -u", ".claude/worktrees"),
    ("", "cp f .env", ".env"),
    ("git clone -q . ~/lib; git -c protocol.file.allow=always submodule add -q ~/lib;"
     "git commit -qm lib", "git submodule deinit lib", "lib"),
    ("", """echo "error running git 'config': '$(git config --global a.b c 2>&1)' 'exit 255'" """,
     "~/.gitconfig"),
])
def test_a_refusal_in_unusual_words_is_named(user, setup, line, path):
    user.prepare(COMMITTED + setup)
    user.settings("user", {"permissions": {"deny": ["Edit(./.env)"]}})
    assert f"blocked writing {user.path(path)} " in explained(user, line).stderr


@pytest.mark.parametrize("make, remove", [("git worktree add -q x", "git worktree remove x"),
                                          ("git clone -q . x", "rm -rf x")])
def test_tracing_says_how_to_finish_a_removal(user, make, remove):
    user.prepare(COMMITTED + make)
    for harmless in "rm x/.git x/.git/config", "rm .git/worktrees/x/gitdir":
        assert "rm -rf" not in explained(user, harmless, "--trace").stderr
    said = explained(user, remove, "--trace").stderr
    user.prepare(*re.findall(r"to finish, outside the sandbox: (.*)", said))
    assert not user.path("x").exists() and user.prepare("git worktree list").count("\n") == 1


def test_the_hosts_work_during_a_run_is_not_misreported(user):
    user.prepare(COMMITTED)
    shell = Shell(user)
    user.prepare("touch new; git stash -qu; git clean -qfdx")
    shell.wait_for("test -d .vscode -a ! -w .vscode -a -d .idea -a ! -w .idea")
    user.prepare("git clone -q -c core.editor=vi . x")
    said = shell.end()
    assert len(said.splitlines()) == 2 and "placeholders were removed" in said
    assert "core.editor" in said and "the command" not in said


def test_lfs_without_its_hooks_is_named(user):
    user.prepare(COMMITTED)
    assert "git lfs update" in user.sh("git config lfs.repositoryformatversion 0").stderr
    user.prepare("cordon changes discard; touch .git/hooks/pre-push")
    said = user.sh("git config lfs.repositoryformatversion 0").stderr
    assert "held" in said and "git lfs update" not in said
