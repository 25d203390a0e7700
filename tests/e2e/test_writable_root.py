"""cordon.writableRoot makes the whole work tree writable, and protects it as a project."""

import pytest

WIDE = {"cordon": {"writableRoot": "repository"}}


def writes(box, path, cwd="packages/a", flags=()):
    result = box.sh(f"echo ran; mkdir -p $(dirname {path}) && echo x >>{path}", flags, cwd=cwd)
    assert result.stdout == "ran\n", result.stderr
    return result.returncode == 0


@pytest.fixture
def tree(box):
    box.prepare("git init -q; mkdir -p packages/a packages/b web/.vscode; touch .envrc")
    return box


def test_the_work_tree_is_writable_and_protected(tree):
    assert not writes(tree, "../../f")
    tree.settings("user", WIDE)
    assert writes(tree, "../../f") and writes(tree, "../b/f")
    for name in (".git/config .git/hooks/x .mcp.json .claude/settings.json .vscode/tasks.json "
                 ".bashrc .envrc packages/.mcp.json web/.vscode/x ../beside").split():
        assert not writes(tree, f"../../{name}"), name
    assert "quarantined" in tree.sh("mkdir ../../.codex", cwd="packages/a").stderr
    assert tree.json("check", "write", "../../f", cwd="packages/a")["verdict"] == "allow"


def test_a_repository_needs_trust_and_obeys_the_locks(tree):
    tree.settings("project", WIDE)
    assert not writes(tree, "../../f") and writes(tree, "../../f", flags=["--trust"])
    for lock in ({"sandbox": {"allowUnsandboxedCommands": False}},
                 {"cordon": {"writableRoot": "directory"}},
                 {"permissions": {"blockReadsOutsideWorkingDirectories": True}}):
        tree.settings("managed", lock)
        assert not writes(tree, "../../f", flags=["--trust"]), lock


def test_a_repository_may_narrow_it_unasked(tree):
    tree.settings("user", WIDE)
    tree.settings("project", {"cordon": {"writableRoot": "directory"}})
    assert not writes(tree, "../../f") and writes(tree, "f")


def test_a_home_under_version_control_is_no_work_tree(user):
    user.prepare("git init -q ~; mkdir ~/p")
    user.settings("user", WIDE)
    assert writes(user, "f", cwd="~/p") and not writes(user, "../f", cwd="~/p")
