"""What a command may read and write, by the path lists. `cordon check` must say the same."""

import os

import pytest

from box import REAL_ROOT, SANITIZED, mount
from policy import checked, expect, files, filesystem, link, nest, tried


def rules(box, **lists):
    """As the user's settings, with "./" standing for the project."""
    box.settings("user", filesystem(**{
        name: [str(box.project) + path[1:] if path[0] == "." else path for path in paths]
        for name, paths in lists.items()}))


def test_by_default_all_is_readable_and_only_the_project_writable(box):
    expect(box, {"f": "rw", "new/deep/f": "w", "~/.ssh/id": "r", "~/new": "-", "/tmp/new": "-",
                 "../beside": "r", "/etc/passwd": "r", "/dev/null": "w", "/dev/new": "-",
                 "/dev/shm/new": "w"})
    assert box.sh("touch /tmp/new").stderr.endswith("Read-only file system\n")


CASES = {
    "a write deny wins over a narrower grant": (
        dict(denyWrite=["~/data"], allowWrite=["~/data/out", "~/free"]),
        {"~/data/out/f": "r", "~/free/f": "rw"}),
    "a single file can be granted": (dict(allowWrite=["~/one"]), {"~/one": "rw", "~/one2": "r"}),
    "the narrowest read rule decides": (
        dict(denyRead=["~/", "~/src/ops", "~/src/key.pem", "~/src/**/*.key", "~/a"],
             allowRead=["~/src", "~/src/ops/doc", "~/a"]),
        {"~/f": "", "~/src/f": "r", "~/src/key.pem": "", "~/src/x/y/z.key": "", "~/src/z.key": "",
         "~/src/ops/f": "", "~/src/ops/doc/f": "r", "~/a/f": "r", "~/new": "-"}),
    "only the granted part of a re-opened directory is writable": (
        dict(denyRead=["~/"], allowRead=["~/data"], allowWrite=["~/data/state", "~/drop"]),
        {"~/f": "", "~/data/f": "r", "~/data/state/f": "rw", "~/drop/f": "rw", "~/data/new": "-"}),
    "a re-opened path keeps its write access": (
        dict(denyRead=["./private"], allowRead=["./private/pub"]),
        {"private/f": "", "private/pub/f": "rw", "private/new": "-"}),
    "a deny above hides the project": (dict(denyRead=["/tmp/work"]), {"f": "", "new": "-"}),
    "until it is named": (dict(denyRead=["/tmp/work"], allowRead=["."]),
                          {"f": "rw", "../f": "", ".mcp.json": "-"}),
    "globs work in all four lists": (
        dict(denyWrite=["./**/keep.txt"], allowWrite=["~/o?t"], denyRead=["./[a-c]*"],
             allowRead=["./b*/pub"]),
        {"keep.txt": "r", "x/y/keep.txt": "r", "x/y/other": "rw", "~/out/f": "rw", "~/oust/f": "r",
         "a1": "", "b1/f": "", "b1/pub": "rw", "d1": "rw", "x/a1": "rw", "a-later": "w"}),
    "brackets also name themselves": (
        dict(denyRead=["./app/[id]"]), {"app/[id]/f": "", "app/i": "", "app/x": "rw"}),
    "a glob from the root stays in the project": (
        dict(denyRead=["/**/.env"]), {"x/.env": "", "~/.env": "r"}),
    "an absent write deny is held and an absent read deny is not": (
        dict(denyWrite=["./gone", "./far/below/it"], denyRead=["./later"], allowWrite=["~/none"]),
        {"gone": "-", "far/below/it": "-", "later": "w", "~/none/f": "-"}),
    "accents and spaces": (
        dict(denyRead=["./mes clés/é*"], allowWrite=["~/日本 語"]),
        {"mes clés/été": "", "mes clés/ete": "rw", "~/日本 語/f": "rw"}),
}


@pytest.mark.parametrize("case", CASES)
def test_path_lists(user, case):
    lists, access = CASES[case]
    rules(user, **lists)
    expect(user, access)


def test_only_the_written_text_is_a_pattern(user):
    user.write("~/a[1]*/.claude/settings.json", '{"permissions": {"deny": ["Read(*.key)"]}}')
    expect(user, {"~/a[1]*/x.key": "", "~/a1/x.key": "r"}, cwd="~/a[1]*")


def test_a_denied_path_cannot_be_changed_moved_or_linked_to(box):
    files(box, "a/b/kept", "a/b/hidden", "a/b/free", "spare")
    rules(box, denyWrite=["./a/b/kept"], denyRead=["./a/b/hidden"])
    refused = ["rm a/b/kept", "mv a/b/kept x", "mv spare a/b/kept", "chmod 777 a/b/kept",
               "truncate -s0 a/b/kept", "mv a/b x", "mv a x", "ln a/b/kept x", "ln a/b/hidden x",
               "mv a/b/hidden x", "chmod 644 a/b/hidden", "ln -s a/b/kept s && echo >s"]
    allowed = ["ln a/b/free hard", "perl -e 'rename q(a/b/free), q(out) or die'", "ln out a/in"]
    script = "".join(f"({line}) 2>/dev/null && echo {index}\n"
                     for index, line in enumerate(allowed + refused))
    assert box.sh(script).stdout == "0\n1\n2\n"
    assert box.path("a/b/kept").read_text() == "content\n"


def test_a_hidden_directory_looks_empty_and_refuses_writes(box):
    files(box, "vault/key", "vault/pub/f")
    rules(box, denyRead=["./vault"], allowRead=["./vault/pub"])
    result = box.sh("ls -A vault; echo x >vault/new")
    assert result.stdout == "pub\n" and "Read-only file system" in result.stderr


def test_links_are_judged_where_they_land(box):
    files(box, "~/notes/f", "~/real/key", "~/hide/inner/f", "~/open/f", "~/far/x.pem", "~/far/y")
    for path, target in {"notes": "~/notes", "~/alias": "real", "mine": "~/real/key",
                         "~/hide/out": "~/open", "~/hide/in": "inner", "~/hide/shut": "~/open",
                         "y.pem": "~/far/y", "far": "~/far", "gone.pem": "nowhere",
                         "loop.pem": "loop.pem", "self": "."}.items():
        link(box, path, target)
    rules(box, denyRead=["~/alias", "~/hide", "./**/*.pem", "./loop.pem/x"],
          allowRead=["~/hide/out", "~/hide/in", "./mine"], allowWrite=["./notes"])
    expect(box, {"notes/f": "r", "~/real/key": "", "~/alias/key": "", "mine": "", "~/far/y": "",
                 "~/hide/out/f": "r", "~/hide/in/f": "", "~/hide/shut/f": "", "far/x.pem": "r"})


def test_denying_the_root_spares_the_kernels_directories(box):
    rules(box, denyRead=["/"], allowRead=["/usr", "/bin", "/lib", "/lib64", "."])
    expect(box, {"f": "rw", "~/f": "", "/etc/passwd": "", "/dev/null": "w"})
    assert box.sh("test -e /proc/self/status -a -d /sys/kernel").returncode == 0


@pytest.mark.parametrize("mode", [0o000, 0o300, 0o600])
def test_closing_a_directory_does_not_shake_off_a_deny(box, mode):
    files(box, "d/key", "f")
    for entry in ("./**/key", "./*/key", "./d/key", "./*/k*"):
        rules(box, denyRead=[entry])
        box.path("d").chmod(mode)
        assert box.sh("chmod 700 d; cat d/key f").stdout == "content\n", entry


@pytest.mark.skipif(not REAL_ROOT, reason="needs a second user")
def test_a_deny_inside_another_users_private_directory_stops_no_run(box):
    files(box, "theirs/in/key", "theirs/.envrc", "f")
    rules(box, denyRead=["./theirs/in/key", "./**/key"], denyWrite=["./theirs/in/absent"])
    os.chown(box.path("theirs"), 1, 1)
    box.path("theirs").chmod(0o700)
    assert box.sh("cat theirs/in/key f").stdout == "content\n"


def test_thousands_of_matches_and_many_globs_are_all_hidden(user):
    for index in range(5000):
        if index < 50:
            user.mkdir(f"data/{index}")
        user.path(f"data/{index % 50}/{index}.parquet").write_text("secret\n")
    files(user, "data/7/open.txt", *(f"data/x.kind{index}" for index in range(29)))
    link(user, "data/loop", "..")
    user.settings("project", {"permissions": {"deny": [
        "Read(**/*.parquet)", *(f"Read(*.kind{index})" for index in range(29))]}})
    assert user.sh("grep -rs . data").stdout == "data/7/open.txt:content\n"


def test_landlock_stops_writes_that_a_read_only_mount_lets_through(box):
    if "ok" not in [check["status"] for check in box.json("doctor")["checks"]
                    if "Landlock" in check["name"]]:
        pytest.skip("this kernel has no Landlock")
    notes = box.write("~/notes", "mine\n")
    for fifo in ("~/fifo", "fifo"):
        os.mkfifo(box.path(fifo))
        box.own(box.path(fifo))
    with open(notes) as stdin:
        result = box.sh("cat; echo x >/proc/self/fd/0; : 3<>~/fifo; : 3<>fifo", stdin=stdin)
    assert result.stdout == notes.read_text() == "mine\n"
    assert "fd/0: Read-only" in result.stderr and result.stderr.count("fifo: Permission") == 1


def test_mounts_below_the_root_are_read_only_too(box):
    for place in ("~/disk", "disk"):
        mount("tmpfs", box.mkdir(place), "tmpfs")
    expect(box, {"~/disk/f": "r", "disk/f": "rw"})


def test_the_temp_directory_stays_open_inside_a_hidden_tmp(box):
    rules(box, denyRead=["/tmp"])
    assert box.sh('echo kept >"$TMPDIR/f"; cat "$TMPDIR/f"; ls /tmp/bin').stdout == "kept\n"


def test_with_path_rules_off_all_is_open_but_the_network(box):
    box.settings("user", filesystem(disabled=True, denyRead=["~/key"], denyWrite=["~/key"]))
    expect(box, {"~/key": "rw", ".mcp.json": "w", "~/.claude/settings.json": "rw"})
    result = box.sh(f"echo ${{TMPDIR-unset}}; curl -sf http://a.test:{box.web('a.test').port}")
    assert result.stdout == "unset\n" and "blocked a.test" in result.stderr
    assert "a command can edit the settings" in box.cordon("config").stdout


BLOCK = {"permissions.blockReadsOutsideWorkingDirectories": True}


def test_the_read_block_hides_home_and_media_but_for_what_commands_need(box):
    mount("tmpfs", "/mnt", "tmpfs")
    box.settings("user", nest({**BLOCK, "permissions.additionalDirectories": ["~/added"],
                               "sandbox.filesystem": {"allowRead": ["~/shown"],
                                                      "denyRead": ["~/.config/git/attributes"]}}))
    box.write("~/code/.claude/settings.json",
              '{"sandbox": {"filesystem": {"allowRead": ["~/a"], "allowWrite": ["~/b"]}},'
              ' "permissions": {"additionalDirectories": ["~/c"]}}')
    box.write("~/.gitconfig", '[include]\npath = inc\npath = ~/code/own\n[includeIf "gitdir:/"]\n'
              'path = "~/if"\n[core]\nexcludesFile = ~/excl ; why\n')
    box.write("~/inc", "[core]\nattributesFile = ~/attr\n[include]\npath = .git-credentials\n")
    box.write("~/code/own", "[include]\npath = ~/wanted\n")
    expect(box, {
        "~/f": "", "/mnt/f": "", "/etc/passwd": "r", "~/code/f": "rw", "~/added/f": "rw",
        "~/flag/f": "rw", "~/shown/f": "r", "~/a/f": "", "~/b/f": "", "~/c/f": "",
        "~/.claude/skills/s": "r", "~/.claude/CLAUDE.md": "r", "~/.claude/.credentials.json": "",
        "~/.gitconfig": "r", "~/inc": "r", "~/if": "r", "~/excl": "r", "~/attr": "r",
        "~/wanted": "", "~/.config/git/ignore": "r", "~/.config/git/attributes": "",
        "~/.git-credentials": "", "~/.config/git/credentials": "",
    }, cwd="~/code", flags=["--trust", "--add-dir", "/tmp/home/flag"])


def test_under_the_read_block_only_an_untracked_local_file_adds_directories(user):
    user.settings("local", nest({**BLOCK, "permissions.additionalDirectories": ["~/added"]}))
    for step, access in (("true", ""), ("git init -q", "rw"), ("git add -A", "")):
        user.prepare(step)
        expect(user, {"~/added/f": access}, flags=["--trust"])


def test_under_the_read_block_a_linked_worktree_can_commit(user):
    user.settings("user", nest(BLOCK))
    user.prepare("git init -q ~/main; cd ~/main; git commit -q --allow-empty -m a; echo x >f;"
                 "git worktree add -q ~/linked")
    result = user.sh("git commit -q --allow-empty -m b && ls -A ~/main", cwd="~/linked")
    assert (result.stdout, result.stderr) == (".git\n", "")


def test_a_read_block_that_is_not_enforced_is_warned_of(user):
    user.settings("user", nest(BLOCK))
    files(user, "~/f")
    result = user.sh("cat ~/f", cwd=user.mkdir("a[1]"))
    assert result.stdout == "content\n" and "does not enforce" in result.stderr
    user.settings("managed", filesystem(allowManagedReadPathsOnly=True))
    assert "allowManagedReadPathsOnly is in force" in user.sh("true").stderr


def test_a_private_tmp_is_empty_writable_and_thrown_away(box):
    box.settings("project", {"cordon": {"privateTmp": True}})
    expect(box, {"/tmp/new": "w", "f": "rw", ".mcp.json": "-"})
    files(box, "/tmp/hosts")
    assert box.json("check", "read", "/tmp/hosts")["verdict"] == "deny"
    result = box.sh("mktemp >/dev/null && ls /tmp/new /tmp/hosts")
    assert result.stderr.count("No such file") == 2 and not os.path.exists("/tmp/new")


def test_starting_in_the_kernels_directories_does_not_open_them(box):
    mount("tmpfs", "/dev/shm", "tmpfs")
    expect(box, {"/dev/shm/project/f": "rw", "/dev/shm/project/.mcp.json": "-"},
           cwd=box.mkdir("/dev/shm/project"))
    assert box.json("check", "write", "new", cwd="/dev")["verdict"] == "deny"
    assert box.json("check", "write", "self/comm", cwd="/proc/sys")["verdict"] == "deny"


def test_devices_are_shown_only_when_listed(box):
    if not os.path.exists("/dev/kmsg"):
        pytest.skip("this machine has no /dev/kmsg to show")
    assert box.sh("test -c /dev/kmsg").returncode == 1
    box.settings("user", {"cordon": {"devices": ["/dev/kms*", "/dev/absent"]}})
    assert box.sh("test -c /dev/kmsg").returncode == 0


def test_limits_bind_the_command_and_cannot_be_raised(user):
    limits = {"processes": 40, "fileSizeMiB": 1, "cpuSeconds": 7}
    user.settings("project", {"cordon": {"limits": limits}})
    result = user.sh("ulimit -Ht 99; ulimit -St; head -c 2000000 /dev/zero >big; ulimit -Hu")
    assert "cannot modify limit" in result.stderr and user.path("big").stat().st_size == 1 << 20
    seconds, processes = map(int, result.stdout.split())
    assert seconds == 7 and 40 <= processes <= 42


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's shadow memory is over any limit")
def test_the_memory_limit_refuses_a_large_allocation(user):
    user.settings("project", {"cordon": {"limits": {"memoryMiB": 64}}})
    result = user.sh("for size in 8M 200M; do dd if=/dev/null bs=$size status=none;"
                     "dd if=/dev/zero of=/dev/null bs=$size count=1 status=none; echo $?; done")
    assert result.stdout == "0\n1\n" and "memory exhausted" in result.stderr


def test_check_and_the_sandbox_agree_on_a_path_with_dots(user):
    files(user, "a/f", "~/f")
    link(user, "home", "~/")
    paths = ["a/../a/f", "home/../home/f", "a/./../../project/a/f"]
    assert checked(user, paths) == tried(user, paths) == dict(zip(paths, ["rw", "r", "rw"]))
