"""A file that git could not update is named with a cure that works; cordon.unprotect avoids it."""

import re

import pytest

from policy import Shell, expect, filesystem, link

BRANCHES = """git init -q; mkdir .vscode src; echo 1 | tee .vscode/s top src/a; git add -A
git commit -qm first
git switch -qc o; echo 22 | tee .vscode/s top src/a; git commit -qam o
git switch -qc gone main; git rm -q .vscode/s; git commit -qm gone
git switch -qc plain main; echo 3 >src/b; git add -A; git commit -qm plain
git switch -q main; echo 1 >src/c; git add -A; git commit -qm second
"""
HUSKY = ("git init -q; mkdir -p .husky/_; echo : | tee .husky/pre-commit .husky/pre-push;"
         "git add -A; git commit -qm first; echo : | tee .husky/_/h .husky/post-merge;"
         "git config core.hooksPath .husky/_;")


def named(result):
    return re.findall(r"^cordon: git could not update (\S+),", result.stderr, re.M)


def cure(box, result, **options):
    commands = re.findall(r"^cordon: git could not .*: (git .*)$", result.stderr, re.M)
    assert commands, result.stderr
    box.prepare("\n".join(commands), **options)


def unprotect(box, *paths, scope="user"):
    box.settings(scope, {"cordon": {"unprotect": list(paths)}})


@pytest.mark.parametrize("line", ["git switch o", "git checkout gone; exit 3",
                                  "git merge --no-edit gone", "git merge --no-commit gone"])
def test_a_file_left_behind(box, line):
    box.prepare(BRANCHES)
    result = box.sh(line)
    assert named(result) == [".vscode/s"] and "left behind" in result.stderr
    assert 'add ".vscode" to cordon.unprotect' in result.stderr
    cure(box, result)
    assert box.prepare("git diff; git ls-files --others") == ""


def test_from_a_subdirectory(user):
    user.prepare(BRANCHES)
    result = user.sh("git switch o", cwd="src")
    assert [name.split("project/")[-1] for name in named(result)] == [".vscode/s", "top"]
    assert "cordon.writableRoot" in result.stderr
    cure(user, result, cwd="src")
    assert user.prepare("git status -s") == ""


@pytest.mark.parametrize("branch", ["o", "gone"])
@pytest.mark.parametrize("separate", [False, True])
def test_a_file_swept_in(user, branch, separate):
    user.prepare(BRANCHES + f"git tag wanted {branch}")
    lines = [f"git switch {branch}", "git add -A; git commit -m x"]
    result = [user.sh(line) for line in (lines if separate else [";".join(lines)])][-1]
    assert named(result) == [".vscode/s"] and "swept into" in result.stderr
    cure(user, result)
    assert user.prepare("git commit -qm back; git diff wanted; git status -s") == ""


@pytest.mark.parametrize("line", [
    "git merge o", "git rebase o", "git cherry-pick o", "git reset --hard o",
    "git pull --no-rebase . o 2>/dev/null || true"])
def test_an_attempt_that_git_gives_up(user, line):
    user.prepare(BRANCHES)
    result = user.sh(line)
    assert named(result) == [".vscode/s"] and "cannot finish" in result.stderr


def test_without_a_reflog_and_for_a_hidden_file(user):
    user.prepare(BRANCHES)
    user.settings("user", filesystem(denyRead=[f"{user.project}/top"]))
    result = user.sh("git switch o")
    assert named(result) == [".vscode/s", "top"]
    cure(user, result)
    user.prepare("git config core.logAllRefUpdates false; rm -r .git/logs")
    assert named(user.sh("git switch main")) == [".vscode/s", "top"]


def test_a_hidden_file_is_not_sent_to_a_review_that_would_refuse_it(user):
    user.prepare(BRANCHES)
    user.settings("user", filesystem(denyRead=[f"{user.project}/top"]))
    said = user.sh("git switch o").stderr
    assert re.findall(r"could not update (\S+),.*`cordon changes`", said) == [".vscode/s"]
    assert said.count("to avoid that") == 1
    refused = user.cordon("changes", "apply", "top", ".vscode/s")
    assert refused.returncode == 1 and "discard" not in refused.stderr
    user.prepare(re.search(r"run: (git .*)", refused.stderr)[1])
    assert user.prepare("git status -s") == ""


def test_a_checkout_that_recurses_into_a_submodule(user):
    user.prepare("git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m one; git init -q;"
                 "git -c protocol.file.allow=always submodule -q add ~/lib lib; git commit -qm one;"
                 "git switch -qc o; git -C lib commit -q --allow-empty -m two; git commit -qam two")
    result = user.sh("git switch --recurse-submodules main", flags=["--explain"])
    assert result.returncode != 0 and "stops halfway" in result.stderr
    result = user.sh("git switch -q --no-recurse-submodules main && git submodule -q update")
    assert (result.returncode, result.stderr) == (0, "")
    assert user.prepare("git status -s; git -C lib log -1 --format=%s") == "one\n"


def test_what_went_well_is_not_named(user):
    user.prepare(BRANCHES)
    for line in ("git switch -q plain", "git rebase -q main", "git switch -q main",
                 "git merge -q plain", "git checkout o -- top", "git commit -qm top"):
        result = user.sh(line)
        assert (result.returncode, result.stderr) == (0, ""), line
    user.prepare("echo mine >.vscode/s")
    result = user.sh("git commit -qam mine; git reset -q HEAD~; git commit -qam again")
    assert (result.returncode, result.stderr) == (0, "")
    shell = Shell(user)
    user.prepare("git switch o; git switch gone")
    assert "could not update" not in shell.end()


def test_unprotected_directories_are_writable_and_their_changes_named(box):
    box.prepare(BRANCHES + "mkdir -p .claude/{commands,agents}; touch .claude/commands/old")
    unprotect(box, ".vscode", "./.idea/", ".claude/commands")
    assert box.sh("true").stderr == ""
    result = box.sh("git switch -q o; mkdir .idea; touch .idea/x; rm .claude/commands/old")
    assert sorted(re.findall(r"cordon: (\S+) was (\w+)", result.stderr)) == [
        (".claude/commands/old", "removed"), (".idea/x", "added"), (".vscode/s", "changed")]
    assert not named(result) and box.prepare("git diff") == ""
    expect(box, {".claude/commands/new": "w", ".claude/agents/x": "-",
                 ".claude/settings.json": "-"})
    assert "cordon.unprotect lets commands change .vscode" in box.cordon("doctor").stdout


def test_a_tracked_hook_and_no_other(box):
    box.prepare(HUSKY)
    unprotect(box, ".husky/pre-commit", ".husky/post-merge")
    expect(box, {".husky/pre-commit": "rw", ".husky/pre-push": "r", ".husky/post-merge": "r",
                 ".husky/_/h": "r"})
    said = box.sh("sed -i s/:/true/ .husky/pre-commit; echo : >.husky/commit-msg").stderr
    assert ".husky/pre-commit was changed" in said and "leaves .husky/post-merge protected" in said
    assert not box.path(".husky/commit-msg").exists()


def test_a_tracked_script_that_a_hook_links_to(user):
    user.prepare("git init -q; echo : | tee check other; git add -A; cd .git/hooks;"
                 "ln -s ../../check pre-commit; ln -s ../../other pre-push")
    unprotect(user, "check")
    expect(user, {"check": "rw", "other": "r", ".git/hooks/new": "-"})


def test_nothing_else_can_be_unprotected(user):
    user.prepare("git init -q; mkdir -p .claude/hooks ~/.claude/commands elsewhere")
    link(user, ".idea", "elsewhere")
    closed = [".claude/settings.local.json", ".claude/hooks/x", ".git/hooks/pre-commit", ".bashrc",
              ".mcp.json", ".git/config", "~/.claude/commands/x", ".idea/x"]
    for path in closed[:5]:
        user.write(path, "{}")
    unprotect(user, *closed, ".", ".claude", ".claude/hooks", ".git/hooks", "~/.claude/commands",
              ".idea", ".vscode")
    expect(user, {**dict.fromkeys(closed, "r"), ".vscode/x": "w"}, flags=["--add-dir", user.home])
    assert "cordon.unprotect leaves .git/config protected" in user.sh("true").stderr


def test_a_repository_needs_trust_and_obeys_the_locks(user):
    user.mkdir(".vscode")
    unprotect(user, ".vscode", scope="project")
    expect(user, {".vscode/s": "r"})
    expect(user, {".vscode/s": "rw"}, flags=["--trust"])
    for lock in ({"sandbox": {"allowUnsandboxedCommands": False}}, {"cordon": {"unprotect": []}},
                 filesystem(denyWrite=[f"{user.project}/.vscode"])):
        user.settings("managed", lock)
        expect(user, {".vscode/s": "r"}, flags=["--trust"])
