"""A denied path that does not exist looks absent, and is in nobody's way."""

import json
import os
import shutil

import pytest

from agents import Agent, needs_agents
from box import wait_until
from policy import Shell, expect, filesystem, tree

REPOSITORY = "git init -q; echo a >tracked; echo junk >.gitignore; git add -A; git commit -qm a;"
FILES = [".bashrc", ".env", ".gitconfig", ".mcp.json", ".zshrc"]
DIRECTORIES = [".claude", ".idea", ".vscode"]


def deny(box, *rules):
    box.settings("user", {"permissions": {"deny": list(rules)}})


def output(box, line):
    result = box.sh(line)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize("rules", [["Edit(./.env)"], ["Edit(./.env)", "Read(./.env)"]])
def test_a_file_looks_absent_and_cannot_be_made(box, rules):
    deny(box, *rules)
    box.write("Makefile", "-include .env\nall:\n\t@echo built\n")
    assert output(box, f"for f in {' '.join(FILES)}; do ! test -e $f || exit; done; make") == (
        "built\n")
    assert "No such file" in box.sh("cat .env").stderr
    said = box.sh("echo x >.env", ["--explain"]).stderr
    assert "Read-only file system" in said and "Edit(./.env)" in said
    for line in ("mv mine .env", "ln -f mine .env", "ln -sf mine .env", "rm .env", "mv .env x",
                 "mkdir .env", "touch $(readlink .env)", "ln -s $PWD/mine $(readlink .env)"):
        assert output(box, f"touch mine; {line} 2>/dev/null || echo refused") == "refused\n", line
    assert tree(box.project) == ["Makefile", "mine"]


@pytest.mark.parametrize("rule", ["Edit(./out/**)", "Edit(./out/)", "Edit(./out/f)"])
def test_the_host_can_fill_what_is_denied_as_a_directory(user, rule):
    deny(user, "Edit(./out)", rule)
    shell = Shell(user)
    user.prepare("mkdir -p out; echo a >out/f")
    shell.wait_for("test -s out/f")
    assert not shell.succeeds("echo >>out/f")


def test_the_host_can_save_by_rename(box):
    shell = Shell(box)
    box.prepare("echo {} >new; mv new .mcp.json")
    shell.wait_for("grep {} .mcp.json && ! test -w .mcp.json")
    shell.end()
    assert tree(box.project) == [".mcp.json"] and box.prepare("cat .mcp.json") == "{}\n"


@needs_agents
def test_claude_adds_a_server_during_a_run_once_there_is_a_file(user):
    Agent(user, "claude")
    shell = Shell(user)
    user.prepare("touch new; mv new .mcp.json; claude mcp add --scope project mine -- true")
    shell.wait_for("grep mine .mcp.json && ! test -w .mcp.json")
    shell.end()
    assert list(json.loads(user.path(".mcp.json").read_text())["mcpServers"]) == ["mine"]


def test_git_cleans_and_stashes_everything(box):
    box.prepare(REPOSITORY)
    result = box.sh("set -e; touch junk new; git stash -aq; test ! -e junk; git stash pop -q;"
                    "ls junk new; git clean -fdxq; git status --short; ! touch .idea/f 2>&-")
    assert result.returncode == 0 and result.stdout.endswith("junk\nnew\n"), result.stderr
    assert "cordon:" not in result.stderr
    assert sorted(os.listdir(box.project)) == [".git", ".gitignore", "tracked"]


def test_a_clean_on_the_host_leaves_files_held(user):
    user.prepare(REPOSITORY)
    shell = Shell(user)
    user.prepare("git clean -fdx")
    assert user.path(".mcp.json").is_socket() and not shell.succeeds("echo >.mcp.json")


@pytest.mark.parametrize("copy", ["cp -r . ~/copy", "cp -a . ~/copy", "tar c . | tar xC ~/copy"])
def test_a_copy_has_no_directory_for_a_file_and_no_made_up_file(user, copy):
    user.prepare(REPOSITORY + "mkdir ~/copy")
    user.settings("user", filesystem(allowWrite=["~/copy"], denyWrite=[str(user.path(".env"))]))
    output(user, copy)
    top = user.path("~/copy")
    assert (top / "tracked").exists() and not any((top / name).exists() for name in FILES)
    assert not any(path.is_file() for name in DIRECTORIES for path in (top / name).rglob("*"))


def test_a_checkout_on_the_host_works_once_the_placeholder_is_removed(user):
    user.prepare(REPOSITORY + "git switch -qc more; echo {} >.mcp.json; git add -A;"
                 "git commit -qm more; git switch -q main")
    shell = Shell(user)
    assert "move or remove" in user.host("git", "switch", "more").stderr
    user.prepare("rm .mcp.json")
    shell.wait_for("test -d .mcp.json")
    with shell.guard_paused():
        user.prepare("git switch -q more")
    shell.wait_for("grep {} .mcp.json && ! test -w .mcp.json")


@pytest.mark.parametrize("order", [["a", "a/b"], ["a", "a/b/c"], ["a/b", "a"]])
def test_runs_that_disagree_on_the_kind_share_one_placeholder(user, order):
    first, second = (Shell(user, "--settings", json.dumps(filesystem(denyWrite=[path])))
                     for path in order)
    assert first.end() == ""
    assert not second.succeeds("rm -rf a || mkdir -p a/b/c") and second.succeeds("touch mine")
    assert second.end() == "" and tree(user.project) == ["mine"]


def test_each_placeholder_goes_with_its_last_run(user):
    other = Shell(user)
    user.sh("true", ["--settings", json.dumps(filesystem(denyWrite=[".env"]))])
    assert other.succeeds("echo a >.env && flock -n . true")


def test_the_directories_that_the_first_release_left_are_removed(box):
    deny(box, "Edit(./.env)")
    for name in FILES + DIRECTORIES:
        box.mkdir(name).chmod(0o1700)
    expect(box, {".mcp.json/f": "-", "mine": "w"})
    assert tree(box.project) == ["mine"]


def test_a_command_that_locks_the_directory_does_not_stop_the_guard(user):
    user.write("kept", "")
    deny(user, "Edit(./kept)")
    shell = Shell(user)
    user.write("lock.py", "import fcntl, os, time\n"
               "fcntl.lockf(os.open('.', os.O_RDONLY), fcntl.LOCK_SH)\n"
               "open('locked', 'w'); time.sleep(60)")
    assert shell.succeeds("(python3 lock.py &)")
    wait_until(user.path("locked").exists)
    os.mknod(user.path("new"), user.path(".mcp.json").stat().st_mode)  # as another run's
    shutil.move(user.own(user.path("new")), user.path("kept"))
    shell.wait_for("test -L kept && ! touch kept")
    assert user.run("true").returncode == 0
