"""Reviewing a stage: the list, risks, conflicts, diffs, and what applying must never do."""

import os

import pytest

from box import CHECKOUT
from reviewing import changes, having, own_file_system, snapshot, stage, waiting

REPOSITORY = "git init -q; echo 1 >f; echo 1 >g; git add -A; git commit -qm first"


def test_an_install_is_listed_applied_in_two_steps_and_undone(box):
    box.prepare("echo old | tee kept touched gone ~/.bashrc")
    before = snapshot(box.project)
    result = stage(box, "echo new >kept; touch touched; rm gone; echo 'PATH=x' >>~/.bashrc;"
                        "mkdir -p ~/.tool/bin; echo 12345 | tee ~/.tool/bin/a ~/.tool/b")
    assert result.stderr == ("cordon: 7 changes staged (4 added, 2 modified, 1 deleted, 27 B, "
                             "1 risky); to review: cordon changes\n")
    listed = waiting(box)
    assert listed["kept"] == {"path": str(box.path("kept")), "kind": "modified", "key": None,
                              "source": "stage", "risk": None, "conflict": False}
    assert "~/.tool/bin/a" in listed and "touched" not in listed
    rows = [line.split() for line in changes(box).stdout.splitlines()]
    assert rows[0] == ["!", "modified", "~/.bashrc"]
    assert " ".join(rows[1]) in (CHECKOUT / "docs/changes.md").read_text()
    assert rows[2:] == [["added", "~/.tool/", "(2", "files,", "12", "B)"], ["deleted", "gone"],
                        ["modified", "kept"]]

    assert "left ~/.bashrc: risky" in changes(box, "apply", status=1).stderr
    assert box.prepare("cat kept ~/.bashrc ~/.tool/b; ls") == "new\nold\n12345\nkept\ntouched\n"
    changes(box, "undo")
    assert snapshot(box.project) == before and waiting(box) == listed
    changes(box, "apply", "--all")
    assert box.path("~/.bashrc").read_text() == "old\nPATH=x\n" and waiting(box) == {}
    changes(box, "undo")
    assert not box.path("~/.tool").exists() and waiting(box) == listed


def test_what_the_host_may_run_or_obey_is_risky_and_a_folded_row_names_it(user):
    user.prepare("git init -q; mkdir tools ~/notes; echo 1 >~/notes/old")
    risky = [".mcp.json", ".vscode/tasks.json", ".git/hooks/pre-push", "new/deep/.envrc", "tools/x",
             "new/.claude/settings.json", "~/.profile", "~/file", "~/notes/new", "~/.cargo/env",
             "~/bin/x", "~/.config/app/rc", "~/.sdk/on-path/x"]
    plain = ["src/a", "new/deep/b", "node_modules/a/.vscode/x", "~/.sdk/lib/x"]
    stage(user, ";".join(f"mkdir -p $(dirname {path}); echo x >{path}" for path in risky + plain))
    env = {"PATH": f"{user.env['PATH']}:{user.project}/tools:{user.home}/.sdk/on-path"}
    found = having("risk", waiting(user, env=env))
    assert found >= set(risky) and not found & set(plain)
    text = changes(user, env=env).stdout
    assert "risky: new/deep/.envrc:" in text and "risky: new/.claude/:" in text

    for words in [], ["."]:
        changes(user, "apply", *words, env=env, status=1)
    assert [path for path in risky + plain if user.path(path).exists()] == plain
    changes(user, "apply", "new", user.path("~/file"), env=env)
    assert user.path("new/deep/.envrc").exists() and user.path("~/file").exists()


def test_a_conflict_is_never_overwritten_unasked(user):
    user.prepare("mkdir d e; echo 1 | tee edited same-size removed calm d/a e/a touched")
    stage(user, "echo 2 | tee edited same-size removed calm both; rm -r d e; mkdir e;touch touched")
    user.prepare("echo mine | tee edited both d/new touched; rm removed;"
                 "cp -p same-size /tmp/t; echo 3 >same-size; touch -r /tmp/t same-size")
    conflicts = {"edited", "same-size", "removed", "both", "d/new"}
    assert having("conflict", waiting(user)) == conflicts
    assert "--force" in changes(user, "apply", "edited", status=1).stderr
    changes(user, "apply", "--all", status=1)
    assert user.prepare("cat calm edited both d/* touched; ls e") == "2\n" + "mine\n" * 4
    changes(user, "apply", "--force")
    assert user.prepare("cat edited both; ls") == (
        "2\n2\nboth\ncalm\ne\nedited\nremoved\nsame-size\ntouched\n")
    changes(user, "undo")
    assert user.prepare("cat edited d/new") == "mine\nmine\n"
    assert having("conflict", waiting(user)) >= conflicts


def test_undo_keeps_later_edits_unless_forced_and_then_they_wait_in_the_stage(user):
    user.write("f", "old")
    stage(user, "echo new | tee f g")
    changes(user, "apply")
    user.write("f", "later")
    assert "conflict: f has changed" in changes(user, "undo", status=1).stderr
    assert user.path("f").read_text() == "later" and user.path("g").exists()
    changes(user, "undo", "--force")
    assert snapshot(user.project) == {"f": ("0o100644", b"old")}
    assert stage(user, "cat f").stdout == "later"


def test_the_hosts_later_mode_of_a_directory_stays(user):
    user.mkdir("d")
    stage(user, "echo 1 >d/f")
    user.path("d").chmod(0o700)
    assert set(waiting(user)) == {"d/f"}
    changes(user, "apply")
    assert user.prepare("stat -c %a d; cat d/f") == "700\n1\n"


def test_no_link_is_followed(box):
    box.prepare("mkdir swapped /tmp/outside; echo 1 >/tmp/outside/f;"
                "ln -s /tmp/outside was-link; ln -s /tmp/outside/f file-link")
    stage(box, "echo x >swapped/f; rm was-link file-link; mkdir was-link;"
               "echo x | tee was-link/f file-link; ln -s /tmp/outside/f planted")
    box.prepare("rmdir swapped; ln -s /tmp/outside swapped")
    assert "+/tmp/outside/f" in changes(box, "diff", "planted").stdout
    changes(box, "apply", "--all", "--force")
    assert box.prepare("cat swapped/f was-link/f file-link; readlink planted") == (
        "x\nx\nx\n/tmp/outside/f\n")
    changes(box, "undo")
    assert snapshot("/tmp/outside") == {"f": ("0o100644", b"1\n")}
    assert box.path("swapped").is_symlink() and box.path("file-link").is_symlink()


def test_no_set_id_bit_socket_or_overlay_mark_arrives(box):
    box.prepare("echo 1 | tee old moved")
    stage(box, "mkdir d; echo x | tee s d/s >>old; chmod 6755 s d/s old d; mv moved d; mkfifo d/p;"
               "python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(\"d/socket\")'")
    changes(box, "apply")
    found = snapshot(box.project)
    assert {name: mode for name, (mode, _) in found.items()} == {
        "d": "0o40755", "d/s": "0o100755", "s": "0o100755", "old": "0o100755",
        "d/moved": "0o100644", "d/p": "0o10644"}
    assert [name for name in found if os.listxattr(box.path(name))] == []


def test_a_hard_link_that_stays_staged_does_not_lead_to_the_host(user):
    stage(user, "echo 1 >a; ln a b; mkdir d; echo 1 >d/a; ln d/a d/b")
    changes(user, "apply", "a", "d")
    stage(user, "echo 2 >>b")
    assert user.path("a").read_text() == "1\n" and user.path("d/a").stat().st_nlink == 2


def test_hidden_masked_and_denied_paths_are_never_touched(box):
    box.prepare("mkdir d; echo secret | tee hidden masked denied d/hidden d/other")
    stage(box, "echo x | tee hidden masked denied fine; rm -r d; mkdir n; touch n/a n/new.pem")
    box.settings("user", {"sandbox": {
        "filesystem": {"denyRead": [f"{box.project}/**/hidden"],
                       "denyWrite": [f"{box.project}/denied", f"{box.project}/**/*.pem"]},
        "credentials": {"files": [{"path": f"{box.project}/masked", "mode": "mask"}]}}})
    assert "secret" not in changes(box, "diff", "hidden", "masked", "d/hidden").stdout
    result = changes(box, "apply", "--force", "hidden", "masked", "denied", "fine", "d", "n",
                     status=1)
    assert "never applied" in result.stderr
    assert box.prepare("cat hidden masked denied d/* fine; ls n") == "secret\n" * 4 + "x\na\n"


def test_undo_does_not_carry_a_hidden_file_into_the_stage(user):
    user.settings("user", {"sandbox": {"filesystem": {"denyRead": [f"{user.project}/*/.env"]}}})
    stage(user, "mkdir d; touch d/f")
    changes(user, "apply")
    user.write("d/.env", "secret")
    assert "the settings hide" in changes(user, "undo", "--force", status=1).stderr
    user.path("d/.env").unlink()
    changes(user, "undo")


def test_a_stage_in_use_is_listed_but_not_changed(user):
    run = user.spawn("cordon", "run", "--stage", "-c", "touch f; echo; read -r; :", stdin=-1)
    run.stdout.readline()
    assert set(waiting(user)) == {"f"}
    for words in ["apply"], ["apply", "f"], ["discard"], ["discard", "f"]:
        assert "in use by" in changes(user, *words, status=1).stderr
    run.communicate("\n")
    changes(user, "apply")
    assert user.path("f").exists()


def test_a_diff_is_unified_and_names_and_content_stay_text(user):
    user.prepare("seq 20 >f; echo bye >gone; echo 1 >mode")
    stage(user, r"sed -i s/^10$/ten/ f; rm gone; printf 'a\tb' >new; chmod +x mode")
    user.prepare("cp -a . /tmp/copy")
    user.prepare("cd /tmp/copy; git apply", input=changes(user, "diff", "f", "gone", "new").stdout)
    assert "new mode 100755" in changes(user, "diff", "mode").stdout
    changes(user, "apply", "f", "gone", "new")
    assert snapshot("/tmp/copy") == snapshot(user.project)

    stage(user, r"printf '\e[2J\r\xe2\x80\xae\xff\n' >$'\e]0;x\a\n+fake\xff'; printf '\0' >binary")
    for words in [], ["diff"]:
        text = changes(user, *words).stdout
        assert r"\x1b]0;x\x07\n+fake\xff" in text and text.replace("\n", "").isprintable()
    assert r"+\x1b[2J\r\u202e\xff" in text and "Binary, and not shown" in text
    assert len(waiting(user)) == 3
    changes(user, "apply")


def test_a_commit_goes_whole_and_git_status_is_no_conflict(user):
    user.prepare(REPOSITORY)
    stage(user, "touch g; git status")
    assert waiting(user) == {}
    stage(user, "echo 2 >f; git commit -qam second")
    user.prepare("touch -d 2001-01-01 g; git status")
    assert not having("conflict", waiting(user)) and not having("risk", waiting(user))
    assert len(changes(user).stdout.splitlines()) == 2
    for verb in "apply", "discard":
        assert "all of .git" in changes(user, verb, ".git/refs", status=1).stderr
    changes(user, "apply")
    assert user.prepare("git fsck; touch -d 2002-01-01 g; git status -s; git log --format=%s") == (
        "second\nfirst\n")
    changes(user, "undo")
    assert user.prepare("git fsck; git status -s; git log --format=%s") == "first\n"
    assert not having("conflict", waiting(user))


@pytest.mark.parametrize("version", [2, 4])
def test_the_hosts_own_git_work_keeps_all_of_a_git_directory_back(user, version):
    user.prepare(f"{REPOSITORY}; echo 1 >h; git add h; git update-index --index-version {version}")
    stage(user, "echo 2 >f; git commit -qam second")
    user.prepare("touch -d 2001-01-01 g; git status")
    assert not having("conflict", waiting(user))
    user.prepare("echo 2 >g; git add g")
    before = snapshot(user.path(".git"))
    changes(user, "apply", "--all", status=1)
    assert snapshot(user.path(".git")) == before and user.path("f").read_text() == "2\n"


def test_a_hook_keeps_a_commit_back_until_it_is_discarded(user):
    user.prepare(REPOSITORY)
    stage(user, "git commit -q --allow-empty -m second; echo x >.git/hooks/pre-push")
    changes(user, "apply", status=1)
    assert user.prepare("git log --format=%s") == "first\n"
    changes(user, "discard", ".git/hooks/pre-push")
    changes(user, "apply")
    assert user.prepare("git log --format=%s") == "second\nfirst\n"
    assert not user.path(".git/hooks/pre-push").exists()


def test_single_changes_leave_removed_and_replaced_directories(user):
    user.prepare("mkdir -p d/e r; echo 1 | tee d/a d/e/a d/e/b r/a r/b")
    stage(user, "rm -r d r; mkdir r; echo 2 | tee r/a r/c")
    user.write("d/a", "mine")
    changes(user, "discard", "d/e/a", "r/a")
    changes(user, "apply", "r/c")
    assert stage(user, "grep -r . d r | sort").stdout == "d/e/a:1\nr/a:1\nr/c:2\n"
    assert set(waiting(user)) == {"d/a", "d/e/b", "r/b"}
    assert having("conflict", waiting(user)) == {"d/a"}


@pytest.mark.parametrize("apart", [False, True])
def test_closed_and_deep_directories(user, apart):
    if apart:
        own_file_system(user, user.project)
    user.prepare("mkdir ro; echo 1 >ro/f; chmod 555 ro")
    stage(user, "echo 2 >ro/f; mkdir -p a/b; echo 3 >a/b/f; chmod 0 a/b/f a/b; chmod 555 a;"
                "mkdir -p $(printf 'deep/%.0s' {1..300})")
    assert "+3" in changes(user, "diff", "a").stdout
    assert "too deep" in changes(user, "apply", "deep", status=1).stderr
    changes(user, "undo")
    changes(user, "discard", "deep")
    changes(user, "apply")
    assert user.prepare("stat -c %a ro a a/b; cat ro/f") == "555\n555\n0\n2\n"
    changes(user, "undo")
    assert user.prepare("ls; cat ro/f") == "ro\n1\n"
    changes(user, "discard")


def test_stages_are_reviewed_by_name_and_undo_finds_the_right_one(user):
    assert "cordon changes --stage=a" in stage(user, "touch in-a", name="a").stderr
    stage(user, "touch plain")
    assert "other stages: a" in changes(user).stderr and set(waiting(user)) == {"plain"}
    changes(user, "apply", "--stage=a")
    assert 'was of the stage "a"' in changes(user, "undo", "--stage=b", status=1).stderr
    assert 'in the stage "a"' in changes(user, "undo", "--stage=a").stdout
    changes(user, "apply", "--stage=a")
    changes(user, "undo")
    assert set(waiting(user, "--stage=a")) == {"in-a"} and set(waiting(user)) == {"plain"}
    changes(user, "discard", "--stage", "a")
    assert waiting(user, "--stage=a") == {} and snapshot(user.project) == {}


def test_a_mistyped_stage_is_an_error_and_an_empty_one_is_none(user):
    stage(user, "touch f", name="mine")
    stage(user, "true", name="idle")
    for verb in "diff", "apply", "discard":
        said = changes(user, verb, "--stage=mien", status=1).stderr
        assert 'no stage "mien"' in said and "other stages: mine" in said
    assert 'no stage "mien"' in changes(user, "--stage=mien").stderr
    assert "Nothing waits" in changes(user, "apply", "--stage=idle").stdout
    assert "only with apply" in changes(user, "--all", status=2).stderr
    changes(user, "apply", "--stage=mine")
    assert (user.project / "f").exists()


def test_a_terminal_is_offered_the_review_and_a_paged_coloured_diff(user):
    screen = user.terminal("cordon", "run", "--stage", "-c", "echo hello >f; exit 3",
                           env={"PAGER": "cat -v"})
    screen.expect("1 change staged", "review them now?")
    screen.answer("y")
    screen.expect("added     f", "see the diff?")
    screen.answer("y")
    screen.expect("^[[32m+hello", "cordon changes apply")
    assert screen.wait() == 3 and not user.path("f").exists()
    assert user.terminal("cordon", "run", "--stage", "--no-prompt", "true").wait() == 0
    assert user.sh("true", flags=["--stage", "--quiet"]).stderr == ""


def test_making_a_repository_of_a_directory_is_risky_and_hides_no_other_risk(user):
    user.write("sub/config", "[core]\nfsmonitor = ./x\n")
    stage(user, "cd sub; mkdir objects refs; echo ref: refs/heads/a >HEAD; touch .envrc")
    listed = waiting(user)
    assert "new git directory" in listed["sub/HEAD"]["risk"] and listed["sub/.envrc"]["risk"]
    changes(user, "apply", status=1)
    assert set(snapshot(user.path("sub"))) == {"config"}


def test_a_clone_survives_git_status_until_it_is_undone(user):
    user.prepare(f"mkdir /tmp/origin; cd /tmp/origin; {REPOSITORY}")
    stage(user, "git clone -q /tmp/origin .")
    assert "risky: .git/hooks/" in changes(user).stdout
    changes(user, "apply", "--all")
    assert user.prepare("git fsck; git status -s; cat f") == "1\n"
    changes(user, "undo")
    assert snapshot(user.project) == {}
