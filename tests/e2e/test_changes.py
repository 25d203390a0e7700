"""cordon changes: its command line, and the changes that come from no stage."""

import pytest

from reviewing import changes, having, snapshot, waiting

BRANCHES = """git init -q; mkdir .vscode; echo 1 | tee .vscode/s .vscode/gone; git add -A
git commit -qm first; git switch -qc o; echo 22 >.vscode/s; git rm -q .vscode/gone
git commit -qam o; git switch -q main"""


def test_with_nothing_waiting_it_says_so_and_succeeds(user):
    assert user.json("changes") == {"changes": []}
    for verb in [], ["apply"], ["discard"]:
        result = user.cordon("changes", *verb)
        assert (result.returncode, result.stdout) == (0, "Nothing waits for review.\n")
    for words, text in [(["undo"], "no apply to undo"), (["apply", "f"], 'no change waits at "f"')]:
        result = user.cordon("changes", *words)
        assert result.returncode == 1 and text in result.stderr


@pytest.mark.parametrize("words", ["aply", "undo f", "discard --force", "diff --json", "--all"])
def test_words_that_would_do_nothing_are_a_usage_error(user, words):
    result = user.cordon("changes", *words.split())
    assert result.returncode == 2 and "cordon changes --help" in result.stderr


def test_a_checkout_is_finished_by_name_and_undone(box):
    box.prepare(BRANCHES)
    before = snapshot(box.path(".vscode"))
    assert "`cordon changes`" in box.sh("git switch o").stderr
    listed = waiting(box)
    assert {name: (each["source"], each["kind"]) for name, each in listed.items()} == {
        ".vscode/s": ("git-checkout", "modified"), ".vscode/gone": ("git-checkout", "deleted")}
    assert having("risk", listed) == set(listed) and not having("conflict", listed)
    assert "-1\n+22\n" in changes(box, "diff").stdout
    assert "must be named" in changes(box, "apply", "--all", status=1).stderr
    changes(box, "apply", *listed)
    assert box.prepare("git status -s") == "" and waiting(box) == {}
    changes(box, "undo")
    assert snapshot(box.path(".vscode")) == before and waiting(box) == listed
    changes(box, "discard", ".vscode/s")
    box.prepare("git switch -qf main")
    assert waiting(box) == {}


def test_a_checkout_is_not_finished_over_the_users_own_edit(user):
    user.prepare(BRANCHES)
    user.sh("git switch o")
    user.write(".vscode/s", "mine")
    assert having("conflict", waiting(user)) == {".vscode/s"}
    changes(user, "apply", ".vscode/s", status=1)
    assert user.path(".vscode/s").read_text() == "mine"
    changes(user, "apply", "--force", ".vscode/s")
    assert user.path(".vscode/s").read_text() == "22\n"


def test_a_quarantined_path_gets_its_name_back_or_is_removed(box):
    result = box.sh("mkdir d; echo x >d/rules; chmod u+s d/rules; mv d .cursor;"
                    "echo y >h; mv h HEAD")
    assert "`cordon changes`" in result.stderr
    listed = waiting(box)
    assert {name: each["source"] for name, each in listed.items()} == {
        ".cursor": "quarantine", "HEAD": "quarantine"}
    assert "+++ b/.cursor/rules" in changes(box, "diff").stdout
    changes(box, "apply", "--all", ".", status=1)
    box.write("HEAD", "mine")
    changes(box, "apply", ".cursor", "HEAD", status=1)
    assert snapshot(box.path(".cursor")) == {"rules": ("0o100644", b"x\n")}
    changes(box, "undo")
    assert set(waiting(box)) == set(listed)
    changes(box, "discard")
    assert snapshot(box.project) == {"HEAD": ("0o100644", b"mine")}


def test_a_quarantined_path_that_the_user_denied_stays_out(user):
    user.settings("user", {"cordon": {"holdAbsentPaths": False},
                           "sandbox": {"filesystem": {"denyWrite": [f"{user.project}/no"]}}})
    user.sh("echo x >no")
    assert "deny writing" in changes(user, "apply", "--force", "no", status=1).stderr
    assert not user.path("no").exists()


def test_where_gits_configuration_cannot_be_read_nothing_passes_for_safe(user):
    user.prepare("git init -q x; cordon run --stage -- touch a")
    assert user.cordon("check", "write", "a").returncode == 0
    assert "git may run it" not in user.cordon("changes").stdout
    user.prepare("truncate -s 17M x/.git/config")
    assert "x/.git/config" in user.cordon("check", "write", "a").stderr
    assert "x/.git/config" in user.cordon("doctor").stdout
    assert "git may run it" in user.cordon("changes").stdout
