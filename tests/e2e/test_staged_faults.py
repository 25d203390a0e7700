"""A stage under load: kills at random moments, and commands and reviews that race each other."""

import os
import random
import re
import signal
import time

import pytest

from box import wait_until
from processes import children, survivors
from reviewing import changes, having, own_file_system, snapshot, stage, waiting

SEEDS = int(os.environ.get("CORDON_SEEDS", 1))  # more for a longer search
FILES = int(os.environ.get("CORDON_FILES", 5))  # in each directory
DIRECTORIES = 8
LOOK = "find . -mindepth 1 -printf '%p %m\n' | sort; " \
       "find . -type f -print0 | sort -z | xargs -0 md5sum"
# Each of the host's directories that it renames keeps the copier busy.
CHURN = """
$| = 1; print "ready\\n";
for ($n = 0;; $n++) {
    @found = glob "d*"; $old = $found[rand @found];
    open F, ">", "$old/saved.new"; print F "n$n\\n"; close F; rename "$old/saved.new", "$old/saved";
    open F, ">>", "log"; print F "n$n\\n"; close F;
    unlink "gone/$n";
    rename $old, "d-" . rand;
}
"""


def plant(box):
    """Returns the contents of the files that the command only moves."""
    box.prepare(f"mkdir gone; touch log gone/{{0..20}}; for d in d{{1..{DIRECTORIES}}}; do "
                f"mkdir -p $d/sub; for n in $(seq {FILES}); do echo kept $d $n >$d/sub/$n; done;"
                "done")
    return kept(box)


def kept(box):
    return sorted(content for _, content in snapshot(box.project).values()
                  if content and content.startswith(b"kept"))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("victim", ["engine", "init", "command", "all"])
def test_after_a_kill_the_host_is_untouched_and_the_stage_still_serves(user, victim, seed):
    chance = random.Random(f"{victim} {seed}")
    if chance.random() < 0.3:
        own_file_system(user, user.project)
    contents = plant(user)
    start = snapshot(user.project)
    for _ in range(3):
        run = user.spawn("cordon", "run", "--stage", "perl", "-e",
                         f"srand {chance.randrange(1000)};" + CHURN)
        assert run.stdout.readline() == "ready\n", run.stderr.read()
        [init] = children(run.pid)
        time.sleep(chance.uniform(0, 0.004 * FILES))
        for pid in {"engine": [run.pid], "init": [init], "command": children(init),
                    "all": [init, run.pid]}[victim]:
            os.kill(pid, signal.SIGKILL)
        assert run.wait(30) == -signal.SIGKILL
        wait_until(lambda: not survivors(), "every process to end")
        assert snapshot(user.project) == start

    listed = waiting(user)
    assert not having("conflict", listed)
    # Only init can finish a rename that it has begun.
    assert victim in ("init", "all") or not [name for name in listed if ".cordon-" in name]
    seen = stage(user, LOOK).stdout
    changes(user, "apply")
    assert user.prepare(LOOK) == seen and kept(user) == contents and waiting(user) == {}
    if listed:
        changes(user, "undo")
    assert snapshot(user.project) == start and waiting(user) == listed


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_kill_during_the_start_or_the_end_spoils_no_stage(user, seed):
    chance = random.Random(seed)
    plant(user)
    start = snapshot(user.project)
    began = time.monotonic()
    stage(user, "mv d1 moved; echo first >log")
    span = time.monotonic() - began
    listed = waiting(user)
    for _ in range(10):
        run = user.spawn("cordon", "run", "--stage", "-c", "echo again >>log; touch d2/sub/1")
        time.sleep(chance.uniform(0, span))
        run.kill()
        run.wait()
        wait_until(lambda: not survivors(), "every process to end")
        assert waiting(user) == listed
    assert snapshot(user.project) == start
    changes(user, "apply")
    assert re.fullmatch("first\n(again\n)*", user.path("log").read_text())


@pytest.mark.parametrize("seed", range(SEEDS))
def test_commands_in_one_stage_take_turns_or_are_refused(user, seed):
    chance = random.Random(seed)
    user.write("count", "0\n")
    runs = []
    for _ in range(2 * FILES):
        runs.append(user.spawn("cordon", "run", "--stage", "--quiet", "-c",
                               "read -r n <count; echo $((n + 1)) | tee count"))
        time.sleep(chance.uniform(0, 0.02))
    said = [(*run.communicate(timeout=60), run.returncode) for run in runs]
    turns = sorted(int(out) for out, _, status in said if status == 0)
    assert turns == list(range(1, len(turns) + 1)) != []
    assert all((out, status) == ("", 125) and "in use by" in err
               for out, err, status in said if status != 0), said
    assert user.path("count").read_text() == "0\n"
    changes(user, "apply")
    assert user.path("count").read_text() == f"{len(turns)}\n"


# Each version has its number in every file, and in the name of its directory.
WRITE = "mv tree* tree{0}; echo {0} | tee top tree{0}/* >/dev/null"
READ = "(ls -d tree* | cut -c5-; cat top tree*/*) | uniq -c"
REFUSALS = "in use by|no apply to undo|would overwrite later changes"


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kills", [False, True])
def test_runs_and_reviews_that_race_leave_one_whole_version_on_each_side(user, kills, seed):
    chance = random.Random(f"{kills} {seed}")
    if seed % 2:
        own_file_system(user, user.project)
    user.prepare(f"mkdir tree; (cd tree; seq {FILES} | xargs touch); " + WRITE.format(0))
    for round in range(1, 7):
        racers = [["run", "--stage", "--quiet", "-c", WRITE.format(round)],
                  *(["changes", verb] for verb in
                    chance.choices(["apply", "undo", "discard", "diff"], [4, 2, 1, 1], k=3))]
        chance.shuffle(racers)
        processes = []
        for words in racers:
            processes.append(user.spawn("cordon", *words))
            time.sleep(chance.uniform(0, 0.003 * FILES))
            if kills and words[1] in ("apply", "undo") and chance.random() < 0.5:
                processes[-1].kill()
        for process in processes:
            said = process.communicate(timeout=60)[1]
            assert process.returncode in (0, -signal.SIGKILL) or re.search(
                REFUSALS + "|was cut short" * kills, said), (process.args, said)

        assert not having("conflict", waiting(user))
        for text in user.prepare(READ), stage(user, READ).stdout:
            assert re.fullmatch(rf" *{FILES + 2} \d+\n", text), racers
        assert len(os.listdir(user.project)) == 2
