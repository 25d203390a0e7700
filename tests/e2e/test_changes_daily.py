"""A stage in a day's work: beside a busy host, from other directories, and in few words."""

import re
import shutil

import pytest

from policy import filesystem
from reviewing import changes, having, own_file_system, snapshot, stage, waiting

REPOSITORY = "git init -q; echo 1 >f; echo 1 >g; git add -A; git commit -qm first"
needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")


def calls_of(box, *words):
    box.prepare(f"strace -y -o /tmp/calls cordon changes {' '.join(words)}",
                env={"ASAN_OPTIONS": box.env["ASAN_OPTIONS"] + ":detect_leaks=0"})
    return box.path("/tmp/calls").read_text().splitlines()


def first(calls, pattern):
    return next(number for number, call in enumerate(calls) if re.match(pattern, call))


def test_a_renamed_directory_can_be_applied_in_parts(box):
    box.prepare("mkdir -p old/sub; echo 1 | tee old/a old/b old/sub/c old/sub/d")
    before = snapshot(box.path("old"))
    stage(box, "mv old new")
    changes(box, "apply", "new/a", "new/sub/c")
    assert {name for name in waiting(box) if name.startswith("new")} == {"new/b", "new/sub/d"}
    assert stage(box, "cat new/a new/sub/c").stdout == "1\n1\n"
    changes(box, "apply", "--force")
    assert snapshot(box.path("new")) == before


def test_what_the_host_deletes_during_the_run_is_a_conflict(box):
    box.prepare(f"{REPOSITORY}; mkdir d; echo 1 | tee edited moved d/f")
    run = box.spawn("cordon", "run", "--stage", "-c", "echo 2 | tee -a edited d/f new >/dev/null;"
                    "sed -i s/1/2/ f g; mv moved renamed; mkdir n; echo; read -r; :", stdin=-1)
    run.stdout.readline()
    box.prepare("rm -r edited f d")
    run.communicate("\n")
    assert having("conflict", waiting(box)) == {"edited", "f", "d", "d/f"}
    changes(box, "apply", status=1)
    assert box.prepare("ls") == "g\nn\nnew\nrenamed\n"


def test_a_review_from_a_subdirectory_judges_as_the_run_did(user):
    user.prepare(f"{REPOSITORY}; mkdir sub")
    stage(user, "echo 2 | tee f sub/new sub/.envrc .mcp.json")
    assert waiting(user, cwd="sub") == waiting(user)
    assert "  added     new\n" in changes(user, cwd="sub").stdout
    changes(user, "apply", ".", cwd="sub", status=1)
    changes(user, "apply", cwd="sub", status=1)
    assert set(waiting(user)) == {"sub/.envrc", ".mcp.json"}


def test_the_target_of_a_linked_start_up_file_is_risky(user):
    user.prepare("echo 1 | tee zshrc notes; ln -s $PWD/zshrc ~/.zshrc")
    stage(user, "echo 2 | tee -a ~/.zshrc notes")
    listed = waiting(user)
    assert having("risk", listed) == {"zshrc"}
    assert "it is a link, so try: zshrc" in changes(user, "diff", "~/.zshrc", status=1).stderr


def test_a_row_names_a_risk_once_and_the_place_of_a_conflict(user):
    user.prepare(f"{REPOSITORY}; mkdir d; echo 1 | tee d/a d/b")
    stage(user, "git clone -q . ~/.nvm; rm -r d")
    user.write("d/b", "mine")
    remarks = re.findall(r"^ +(?:risky|conflict): (.*)", changes(user).stdout, re.M)
    assert remarks == ["the host runs or obeys what is there",
                       "~/.nvm/.git/: a new git directory, whose configuration and hooks git obeys",
                       "d/b has changed on the host since"]
    assert "left d/: it has changed" in changes(user, "apply", status=1).stderr


def test_a_diff_shows_the_work_before_gits_data(user):
    user.prepare(REPOSITORY)
    stage(user, "echo 2 >f; git commit -qam second; echo x >.git/hooks/pre-push")
    shown = re.findall(r"^diff (.*)", changes(user, "diff").stdout, re.M)
    assert shown[:2] == [".git/hooks/pre-push", "f"] and ".git/index" in shown


def test_only_stages_with_changes_are_pointed_out(user):
    stage(user, "true", name="empty")
    stage(user, "touch f", name="full")
    for words in [], ["apply"], ["diff"], ["discard"]:
        assert "other stages: full;" in changes(user, *words).stderr


def test_a_hidden_path_that_a_stage_made_is_remarked_on_once(user):
    user.settings("user", filesystem(denyRead=["~/.secret"]))
    until_covered = "while grep -qs x ~/.secret; do sleep .02; done"  # it is the command's own
    assert "was hidden" in stage(user, f"echo x >~/.secret; {until_covered}").stderr
    later = stage(user, f"{until_covered}; cat ~/.secret || true")
    assert "was hidden" not in later.stderr and "x" not in later.stdout


def test_a_staged_shell_reads_the_history_and_stages_none(user):
    user.write("~/.bash_history", "echo earlier\n")
    screen = user.terminal("cordon", "shell", "--stage=mine", "--no-prompt")
    screen.expect("(cordon)")
    screen.send("history; echo in-$CORDON_STAGE >f; cat f; exit\r")
    screen.expect("echo earlier", "in-mine")
    assert screen.wait() == 0 and set(waiting(user, "--stage=mine")) == {"f"}


@needs_strace
def test_an_old_version_goes_only_when_what_takes_its_place_is_on_the_disk(user):
    own_file_system(user, user.project)
    user.write("f", "old")
    stage(user, "echo new | tee f g")
    calls = calls_of(user, "apply", "f")
    assert first(calls, r"fsync\(.*/old/") < first(calls, r'renameat2?\(.*project>, "f".* = 0')
    calls = calls_of(user, "apply", "g")
    assert first(calls, r"fsync\(.*/project/f>") < first(calls, r'unlinkat\(.*/old>, "0"')


@needs_strace
def test_an_edited_file_takes_few_system_calls(user):
    def count(files):
        user.prepare(f"seq {files} | xargs touch")
        stage(user, f"echo {files} | tee *")
        calls = calls_of(user, "apply")
        changes(user, "undo")
        changes(user, "discard")
        return sum("project" in call for call in calls)

    few = count(10)
    assert 100 < count(110) - few <= 100 * 16  # cp -a takes 17
