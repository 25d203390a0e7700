"""A walk lists only what has changed since the last one, and misses nothing for that."""

import os
import time

from box import bind, mount
from processes import install

SCANS = "~/.local/state/cordon/scans"
BALLAST = "mkdir -p tree/ballast; touch tree/ballast/{1..1200};"


def deny(box, *globs, **more):
    denied = [f"{box.project}/{glob}" for glob in globs]
    box.settings("user", {"sandbox": {"filesystem": {"denyRead": denied, **more}}})


def settle(box):
    """Only a directory that has not changed for two seconds is remembered."""
    time.sleep(2.1)
    assert box.run("true").returncode == 0


def readable(box, *paths, **options):
    result = box.sh(f"for f in {' '.join(paths)}; do cat $f && echo $f; done; echo ran", **options)
    *shown, last = result.stdout.split()
    assert last == "ran", result.stderr
    return shown


def listed(box):
    """The directories in ./tree that a run lists."""
    box.write("~/listed", "")
    assert box.run("true", env={
        "LD_PRELOAD": install(box, "note_listings", "-shared", "-fPIC"),
        "ASAN_OPTIONS": box.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}).returncode == 0
    top = f"{box.project}/tree/"
    return {line.removeprefix(top) for line in box.path("~/listed").read_text().splitlines()
            if line.startswith(top)}


def test_every_kind_of_change_is_seen(box):
    deny(box, "**/*.key", "tree/*/sub/*.pem")
    box.prepare(BALLAST + """
        mkdir -p tree/{new,old/sub,covered,closed,repository} ~/{other,linked/sub}
        touch tree/{old/sub,closed}/a.key tree/{old/a.txt,closed/a.txt} ~/other/a.key
        touch ~/linked/sub/a.key; ln -s ~/linked tree/link""")
    settle(box)
    assert listed(box) == set()
    assert readable(box, "tree/{old/sub,link/sub}/a.key") == ["tree/link/sub/a.key"]

    made = box.sh("touch -r tree/new t; touch tree/new/a.key; touch -r t tree/new")
    assert made.returncode == 0, made.stderr
    assert listed(box) == {"new"}
    # Below a link, "**" wanted nothing. That must not hold for the directory in its place.
    box.prepare("mv tree/old tree/moved; rm tree/link; mv ~/linked tree/link;"
                "chmod 300 tree/closed; git init -q tree/repository")
    bind(box.path("~/other"), box.path("tree/covered"))
    assert readable(box, "tree/{new,moved/sub,link/sub,covered,closed}/a.key",
                    "tree/moved/a.txt") == ["tree/moved/a.txt"]
    assert box.sh("touch tree/repository/{a,.git/hooks/a}").returncode == 1
    assert box.path("tree/repository/a").exists()
    assert not box.path("tree/repository/.git/hooks/a").exists()

    deny(box, "**/*.key", "**/7")
    assert readable(box, "tree/ballast/{7,8}") == ["tree/ballast/8"]


def test_no_command_reaches_a_memo_and_a_damaged_one_is_not_used(user):
    deny(user, "**/*.key", allowWrite=["~/.local", SCANS], allowRead=[SCANS])
    user.prepare(BALLAST + "touch tree/ballast/a.key")
    settle(user)
    memos = {memo: memo.read_bytes() for memo in user.path(SCANS).iterdir()}
    [memo] = [memo for memo, content in memos.items() if b"a.key" in content]
    for flags in [], ["--stage"]:
        result = user.sh(f"cat {memo}; echo >{memo}; rm -r {SCANS}; mv ~/.local/state ~/.local/x;"
                         "touch ~/.local/free && echo ran", flags=flags)
        assert result.stdout == "ran\n", result.stderr
        assert memo.read_bytes() == memos[memo]

    whole = memos[memo]
    for damaged in b"", whole[:-9], whole.replace(b"a.key", b"b.key"), b"2" + whole[1:], whole * 2:
        memo.write_bytes(damaged)
        runs = [user.spawn("cordon", "run", "cat", "tree/ballast/a.key") for _ in range(3)]
        assert all("Permission denied" in run.communicate()[1] for run in runs)
        assert memo.read_bytes() != damaged and b"a.key" in memo.read_bytes()

    old = user.write(f"{SCANS}/old", "")
    memo.unlink()
    for path in old, old.parent:
        os.utime(path, (0, 0))
    assert readable(user, "tree/ballast/{a.key,1}") == ["tree/ballast/1"]
    assert memo.exists() and not old.exists()


def test_a_memo_that_does_not_fit_leaves_the_room_free(user):
    deny(user, "**/*.key")
    mount("tmpfs", user.mkdir(SCANS), "tmpfs", options="size=8k")
    user.prepare(BALLAST + "touch tree/ballast/{1..40}-$(printf %0200d 0).key")
    settle(user)
    assert not any(b"0.key" in memo.read_bytes() for memo in user.path(SCANS).iterdir())
    assert readable(user, "tree/ballast/{1-*.key,1}") == ["tree/ballast/1"]


def test_what_could_change_unnoticed_is_listed_each_time(user):
    deny(user, "**/*.key")
    user.prepare(BALLAST + "mkdir tree/{unknown,overlay,recent} ~/{top,bottom}")
    mount("ramfs", user.path("tree/unknown"), "ramfs")
    mount("overlay", user.path("tree/overlay"), "overlay",
          options=f"lowerdir={user.home}/top:{user.home}/bottom")
    time.sleep(2.1)
    user.write("tree/recent/file", "")
    time.sleep(0.05)
    assert listed(user) == {"ballast", "unknown", "overlay", "recent"}
    if time.time() - user.path("tree/recent").stat().st_ctime < 1.9:
        assert listed(user) == {"unknown", "overlay", "recent"}
    assert listed(user) - {"recent"} == {"unknown", "overlay"}
