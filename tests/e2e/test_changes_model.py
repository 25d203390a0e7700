"""Applying as a whole: against the same work done directly, and with a mishap at every moment."""

import itertools
import json
import os
import random
import time
from pathlib import Path

import pytest

from box import wait_until
from processes import install
from reviewing import changes, having, own_file_system, snapshot, stage, waiting

SEEDS = int(os.environ.get("CORDON_SEEDS", 8))  # more for a longer search
OPERATIONS = [
    "echo {n} >{a}", "echo {n} >{a}", "echo {n} >>{a}", ": >{a}", "touch {a}", "mkdir -p {a}",
    "mkdir -p {a}; echo {n} >{a}/{name}", "rm -f {a}", "rm -rf {a}", "rm -rf {a}; mkdir {a}",
    "rm -rf {a}; echo {n} >{a}", "rm -rf {a}; ln -s nowhere{n} {a}", "mv -T {a} {b}",
    "cp -aT {a} {name}.copy", "chmod {mode} {a}",
]


def random_script(chance, length):
    def path():
        return "/".join(chance.choices("abc", k=chance.randint(1, 3)))

    lines = [chance.choice(OPERATIONS).format(
        a=path(), b=path(), name=chance.choice("abc"), n=chance.randrange(20),
        mode=chance.choice(["700", "750", "755"])) for _ in range(length)]
    return "set +e; exec 2>/dev/null\n" + "\n".join(lines) + "\ntrue"


@pytest.mark.parametrize("seed", range(SEEDS))
def test_staged_and_applied_equals_direct_and_undone_equals_the_start(user, seed):
    chance = random.Random(seed)
    if seed % 2:
        own_file_system(user, user.project)
    user.prepare(random_script(chance, 40))
    user.prepare("cp -a . /tmp/direct")
    start = snapshot(user.project)
    for _ in range(2):
        script = random_script(chance, 15)
        user.prepare(script, cwd="/tmp/direct")
        stage(user, script)
    wanted, listed = snapshot("/tmp/direct"), waiting(user)
    assert snapshot(user.project) == start and not having("conflict", listed)
    assert set(listed) == {name for name, _ in start.items() ^ wanted.items()}

    changes(user, "apply")
    assert snapshot(user.project) == wanted and waiting(user) == {}
    changes(user, "undo")
    assert snapshot(user.project) == start and waiting(user) == listed

    for name in chance.sample(sorted(listed), min(3, len(listed))):
        user.cordon("changes", "apply", name)
    changes(user, "apply")
    assert snapshot(user.project) == wanted


def each_mishap(box, full):
    """An environment for each moment, until the command gets through them all."""
    library = install(box, "mishap", "-shared", "-fPIC", "-D_GNU_SOURCE")
    for moment in itertools.count(1):
        yield {"LD_PRELOAD": library, "MISHAP_AT": moment, "MISHAP_FULL": "1" if full else None,
               "ASAN_OPTIONS": box.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
        if not Path("/tmp/mishap").exists():
            assert moment > 5
            return
        Path("/tmp/mishap").unlink()


@pytest.mark.parametrize("verb, full, apart", [
    ("apply", False, False), ("apply", False, True), ("apply", True, True), ("undo", False, False),
    ("undo", False, True)])
def test_a_kill_or_a_full_disk_at_any_moment_loses_neither_version(user, verb, full, apart):
    if apart:
        own_file_system(user, user.project)
    user.prepare("mkdir d; echo old | tee f d/f gone")
    old = snapshot(user.project)
    stage(user, "rm -r d gone; mkdir n; echo new | tee f d n/f")
    listed = waiting(user)
    changes(user, "apply")
    new = snapshot(user.project)
    applied = True
    for env in each_mishap(user, full):
        if applied == (verb == "apply"):
            changes(user, "undo" if applied else "apply")
        assert snapshot(user.project) == (old if verb == "apply" else new)
        user.cordon("changes", verb, env=env)
        assert user.path("f").read_text() in ("old\n", "new\n")
        now = waiting(user)
        applied = now == {}
        assert (now, snapshot(user.project)) in [(listed, old), ({}, new)], env


def test_after_a_kill_no_command_runs_in_the_stage_and_later_edits_stay(user):
    user.prepare("echo old | tee a b")
    stage(user, "echo new | tee a b")
    for env in each_mishap(user, False):
        user.cordon("changes", "apply", env=env)
        if user.path("a").read_text() == "new\n":
            break
        changes(user)
    result = user.sh("true", flags=["--stage"])
    assert result.returncode == 125 and "cordon changes" in result.stderr
    user.write("a", "mine")
    assert "stays part done" in changes(user).stderr
    changes(user, "apply")
    assert user.prepare("cat a b") == "minenew\n"


def test_a_disk_that_really_fills_up(user):
    own_file_system(user, user.project, size="256k")
    user.write("a", "old")
    old = snapshot(user.project)
    stage(user, "echo new >a; head -c 1M /dev/urandom >big; truncate -s 1G sparse")
    assert "No space left" in changes(user, "apply", status=1).stderr
    assert snapshot(user.project) == old
    changes(user, "apply", "a", "sparse")
    assert set(waiting(user)) == {"big"}


def test_a_journal_of_another_version_is_left_alone(user):
    stage(user, "touch f")
    changes(user, "apply")
    [journal] = user.path("~/.local/state/cordon/changes").glob("*/applied/*/stage/done")
    journal.write_bytes(b"2" + journal.read_bytes()[1:])
    assert "another version" in changes(user, "undo", status=1).stderr
    assert user.path("f").exists() and journal.exists()


def test_long_work_shows_progress(user):
    stage(user, "mkdir d; touch d/busy d/f")
    [busy] = user.path("~/.local/state/cordon/stages").glob("*/*/upper/**/busy")
    env = {"LD_PRELOAD": install(user, "slow_disk", "-shared", "-fPIC"),
           "ASAN_OPTIONS": user.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
    listing = user.spawn("cordon", "changes", "--json", env=env)
    wait_until(lambda: str(busy.parent) in user.host("ls", "-l", f"/proc/{listing.pid}/fd").stdout)
    time.sleep(1.1)
    busy.unlink()
    out, err = listing.communicate()
    assert err.startswith("cordon: looking: ") and len(json.loads(out)["changes"]) == 2
