"""Protection lasts while the host changes the files under a running command."""

import json
import os
import socket
import time
from pathlib import Path

import pytest

from box import REAL_ROOT, wait_until
from policy import Shell, files, filesystem, link, stopped_before_its_timeout, tree
from processes import children

REPOSITORY = "git init -q; echo a >tracked; git add -A; git commit -qm first;"
# Counts the reads that gave a real secret, until told to stop.
READER = """
import os, sys
print("ready", flush=True)
leaks = 0
while not os.path.exists("stop"):
    try:
        leaks += b"real" in open(sys.argv[1], "rb").read()
    except OSError:
        pass
print(leaks)
"""


def deny(box, **lists):
    box.settings("user", filesystem(**{name: [str(box.path(path)) for path in paths]
                                       for name, paths in lists.items()}))


def mask(box, path):
    box.settings("user", {"sandbox": {"network": {"tlsTerminate": {}}, "credentials": {
        "files": [{"path": str(box.path(path)), "mode": "mask"}]}}})


def save(box, path, content="real\n"):
    box.write(f"{path}.new", content).rename(box.path(path))


def stays_put(path):
    """A line that succeeds if the path cannot be renamed, and undoes the renaming if it can."""
    return f"test -e {path} && ! {{ mv -T {path} {path}.x && mv -T {path}.x {path}; }}"


def settle(box, shell):
    """Returns once the guard has seen all that came before, by way of a hidden file "mark"."""
    save(box, "mark")
    shell.wait_for("! cat mark")


@pytest.mark.parametrize("removed", ["a/b/kept", "a/b", "a"])
def test_a_denied_path_cannot_be_created_once_the_host_has_removed_it(box, removed):
    files(box, "a/b/kept", "a/b/free")
    deny(box, denyWrite=["a/b/kept"])
    shell = Shell(box)
    with shell.guard_paused():
        box.prepare(f"rm -r {removed}")
        unseen_until = time.monotonic()
    shell.wait_for(f"test -d {removed} && ! test -w {removed}")
    assert time.monotonic() - unseen_until > 0.09  # the host has had time to write it anew
    assert not shell.succeeds("mkdir -p a/b && echo x >a/b/kept")
    assert shell.succeeds("echo x >other") and shell.succeeds(stays_put("a"))
    assert removed in shell.end() and not box.path(removed).exists()


@pytest.mark.parametrize("start_without", [False, True])
def test_a_checkout_can_bring_a_denied_path_back(box, start_without):
    files(box, "a/b/kept", "a/b/free")
    box.prepare(REPOSITORY + "git checkout -qb bare; git rm -qr a; git commit -qm bare")
    box.prepare("git checkout -q " + ("bare" if start_without else "main"))
    deny(box, denyWrite=["a/b/kept"])
    shell = Shell(box)
    for _ in range(2):
        with shell.guard_paused():
            box.prepare("git checkout -q bare")
        shell.wait_for("test -d a && ! test -w a")
        with shell.guard_paused():
            box.prepare("git checkout -q main")
        shell.wait_for("test -w a/b/free && grep content a/b/kept && ! test -w a/b/kept")
        assert shell.succeeds(stays_put("a")) and shell.succeeds(stays_put("a/b"))
    shell.end()
    assert box.prepare("git status --porcelain") == ""
    assert box.path("a").stat().st_mode & 0o7777 == 0o755


def test_directories_that_the_host_recreates_are_pinned_again(box):
    files(box, "a/b/kept", "c/hidden", "mark", "spare")
    box.prepare(REPOSITORY)
    deny(box, denyWrite=["a/b/kept"], denyRead=["c/hidden", "mark"])
    shell = Shell(box)
    box.prepare("cp -r c ~/copy; rm -r c; mv ~/copy c")
    with shell.guard_paused():
        box.prepare("for d in a .git; do cp -r $d ~/copy; mv $d ~/old; mv -T ~/copy $d;"
                    "rm -rf ~/old; done")
    settle(box, shell)
    for directory in ("a", "a/b", "c", ".git"):
        assert shell.succeeds(stays_put(directory)), directory
    assert shell.succeeds("! test -w .git/config && ! test -w .git/hooks && ! cat c/hidden")
    assert shell.succeeds("git mv spare a/b/ && git commit -qm moved")


@pytest.mark.parametrize("how", ["hidden", "masked", "hidden beside the work", "nested"])
def test_where_the_command_cannot_write_a_replaced_secret_never_shows(box, how):
    path = {"hidden beside the work": "key", "nested": "~/d/key"}.get(how, "~/key")
    box.write(path, "real\n")
    files(box, "~/outer")
    mask(box, path) if how == "masked" else deny(box, denyRead=[path, "~/outer"])
    reader = box.spawn("cordon", "run", "python3", "-c", READER, box.path(path),
                       cwd=box.mkdir("sub"))
    assert reader.stdout.readline() == "ready\n"
    for _ in range(20):
        save(box, path)
        save(box, "~/outer")
        time.sleep(0.002)
        box.path(path).unlink()
        box.write(path, "real\n")
    box.write("sub/stop", "")
    assert reader.communicate()[0] == "0\n"


def test_the_directory_of_a_secret_follows_the_host_in_all_else(box):
    files(box, "~/key", "~/plain", "~/gone", "~/d/f", "~/out/f", "~/e/hidden")
    link(box, "~/link", "plain")
    deny(box, denyRead=["~/key", "~/later", "~/e/hidden"], allowWrite=["~/out"])
    shell = Shell(box)
    assert shell.succeeds("grep content ~/plain ~/link ~/d/f && echo >~/out/f && ! touch ~/new")
    box.prepare("""cd; echo b >n; mv n plain; rm gone; mv d d2; ln -sf d2/f link; mv key key~
        echo real >key; echo real >later; mv e e2; mkdir e; echo real >e/hidden; echo c >new""")
    shell.wait_for("grep c ~/new && grep b ~/plain && grep content ~/link && ! test -e ~/gone &&"
                   "! test -e ~/d && test -e ~/e/hidden && ! cat ~/e/hidden")
    for path in ("key", "key~", "later", "e2/hidden"):
        assert not shell.succeeds(f"cat ~/{path}"), path
    assert shell.succeeds("echo >~/out/f && ! touch ~/plain")


def test_git_finds_a_repository_whose_top_holds_a_secret(user):
    files(user, ".env", "sub/f")
    user.prepare("echo .env >.gitignore;" + REPOSITORY)
    deny(user, denyRead=[".env"])
    result = user.sh("! cat ../.env 2>&- && echo b >f && git commit -qam b && git status -s",
                     cwd="sub")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("path", ["later", "x/y/later", "~/later", "~/x/later"])
def test_a_hidden_path_that_appears_is_covered(box, path):
    deny(box, denyRead=[path])
    shell = Shell(box)
    assert shell.succeeds("mkdir -p x/y && rm -r x")
    box.write(path, "real\n")
    shell.wait_for(f"test -e {path} && ! cat {path}")
    assert f"{box.path(path)} appeared during the run" in shell.end()


def test_a_masked_file_in_the_project_is_masked_again(user):
    user.write("token", "real\n")
    mask(user, "token")
    shell = Shell(user)
    for _ in range(2):
        save(user, "token")
        shell.wait_for("grep . token && ! grep real token")
    assert shell.end().count("covered again") == 1


def test_a_masked_file_that_appears_is_hidden(user):
    mask(user, "~/token")
    shell = Shell(user)
    user.write("~/token", "real\n")
    shell.wait_for("test -e ~/token && ! cat ~/token")


def test_an_allowed_path_that_appears_stays_open(user):
    files(user, "mark")
    deny(user, denyRead=["later", "mark"], allowRead=["later"])
    shell = Shell(user)
    files(user, "later")
    settle(user, shell)
    assert shell.succeeds("cat later")


@pytest.mark.parametrize("place", ["", "~/"])
def test_a_deny_follows_a_link_that_the_host_points_elsewhere(box, place):
    files(box, *(place + name for name in "one two three plain d1/k d2/k w1 w2".split()))
    for name, target in {"hidden": "one", "d": "d1", "kept": "w1"}.items():
        link(box, place + name, target)
    deny(box, denyRead=[place + name for name in ("hidden", "d/k", "plain")],
         denyWrite=[place + "kept"])
    shell = Shell(box)
    assert shell.succeeds(f"cd {place or '.'}; cat two three d2/k && ! cat hidden")
    box.prepare("ln -s two via; ln -sf via hidden; ln -sfn d2 d; ln -sf w2 kept;"
                "ln -sf three plain", cwd=place)
    shell.wait_for("! cat two && ! cat three && ! cat d2/k && ! test -w w2")
    assert not shell.succeeds("cat hidden || cat d/k || rm hidden || rm via || rm d || rm kept")


def test_links_that_lead_nowhere_good_do_no_harm(user):
    files(user, "mark")
    deny(user, denyRead=["a", "b/k", "c", "d", "e/k", "mark"])
    shell = Shell(user)
    assert shell.succeeds("ln -s /dev/null a; ln -s b/x b; ln -s / c; ln -s /proc d; ln -s . e")
    settle(user, shell)
    assert shell.succeeds("echo >/dev/null && cat /proc/self/status /etc/passwd")
    shell.end()


@pytest.mark.parametrize("renamed", ["/tmp/work/project", "/tmp/work"])
def test_covers_go_along_with_a_renamed_project(box, renamed):
    files(box, "secret", "a/kept")
    deny(box, denyRead=["secret"], denyWrite=["a/kept"])
    shell = Shell(box)
    moved = str(box.project).replace(renamed, renamed + "2")
    os.rename(renamed, renamed + "2")
    for path in (f"{moved}/secret", f"{moved}/a/kept", "secret", f"{moved}/HEAD"):
        save(box, path)
    shell.wait_for(f"! cat secret && ! test -w a/kept && ! cat {box.project}/secret")
    assert shell.succeeds("grep real a/kept && echo >a/free")
    shell.end()
    assert tree(Path(moved)) == ["HEAD.cordon-quarantine", "a", "a/free", "a/kept", "secret"]


def test_a_cover_that_is_renamed_onto_a_hidden_name_hides_too(user):
    files(user, "kept", "secret")
    deny(user, denyRead=["secret"], denyWrite=["kept"])
    shell = Shell(user)
    user.prepare("mv kept secret")
    shell.wait_for("! cat secret")


def test_a_directory_with_many_hidden_files_is_guarded_too(user):
    files(user, *(f"data/{number}.key" for number in range(600)))
    user.settings("project", filesystem(denyRead=["./**/*.key"]))
    shell = Shell(user)
    for _ in range(2):
        save(user, "data/7.key")
        shell.wait_for("! cat data/7.key")
        user.prepare("cp -r data copy; rm -r data; mv copy data")
        shell.wait_for("! grep -r . data | grep .")


def test_two_runs_share_the_placeholder_of_a_removed_parent(user):
    files(user, "a/b/kept")
    deny(user, denyWrite=["a/b/kept"])
    first, second = Shell(user), Shell(user)
    with first.guard_paused(), second.guard_paused():
        user.prepare("rm -r a")
    for shell in (first, second):
        shell.wait_for("test -d a && ! test -w a")
    third = Shell(user)
    first.end()
    for shell in (second, third):
        assert not shell.succeeds("mkdir -p a/b")
        shell.end()
    assert tree(user.project) == []


def test_init_sleeps_while_nothing_happens(user):
    files(user, "secret", "~/key")
    deny(user, denyRead=["secret", "~/key"])
    shell = Shell(user, "--timeout", "100")
    status = Path(f"/proc/{children(shell.process.pid)[0]}/status")

    def stays_asleep():
        before = status.read_text().partition("voluntary")[2]
        time.sleep(0.5)
        return status.read_text().partition("voluntary")[2] == before

    save(user, "secret")
    shell.wait_for("! cat secret")
    wait_until(stays_asleep, "half a second without a wake-up")
    if not REAL_ROOT:
        pytest.skip("it takes real root to list init's descriptors")
    assert "inotify" not in "".join(map(os.readlink, status.with_name("fd").iterdir()))


# Init never waits.

RETRY = """
import os, socket, sys
for _ in range(5000):
    socket.socket(socket.AF_UNIX).connect_ex(os.path.expanduser("~/s"))
open("HEAD", "w").close()
"""


@pytest.fixture
def refused_socket(user):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(user.path("~/s")))
        user.write("retry.py", RETRY)
        yield


def test_the_guard_goes_on_while_cordon_is_stopped_and_its_news_is_kept(user, refused_socket):
    files(user, "secret")
    deny(user, denyRead=["secret"])
    shell = Shell(user)
    user.prepare(f"kill -STOP {shell.process.pid}")
    assert shell.succeeds("timeout 30 python3 retry.py")
    wait_until(user.path("HEAD.cordon-quarantine").exists)
    save(user, "secret")
    shell.wait_for("! cat secret")
    user.prepare(f"kill -CONT {shell.process.pid}")
    said = shell.end()
    assert "quarantined" in said and "covered again" in said and "blocked socket" in said


@pytest.mark.parametrize("flags", [[], ["--trace"]])
def test_the_timeout_holds_while_cordon_is_stopped(user, refused_socket, flags):
    run, (init, *_) = stopped_before_its_timeout(user, "while python3 retry.py; do :; done", *flags)
    wait_until(lambda: not children(init), "the command to be killed", timeout=30)
    user.prepare(f"kill -CONT {run.pid}")
    assert run.wait(30) == 124


def test_a_command_cannot_make_init_wait_in_its_socket(user):
    files(user, "secret")
    deny(user, denyRead=["secret"])
    # Init sets O_NONBLOCK for its connect(), and another process keeps clearing it.
    user.write("stall.py", """
import os, socket
server = socket.socket(socket.AF_UNIX); server.bind("\\0s"); server.listen(0)
first = socket.socket(socket.AF_UNIX); first.connect("\\0s")
second = socket.socket(socket.AF_UNIX)
if os.fork() == 0:
    while True:
        second.setblocking(True)
open("stalling", "w")
while True:
    second.connect_ex("\\0s")
""")
    shell = Shell(user)
    assert shell.succeeds("(python3 stall.py &)")
    wait_until(user.path("stalling").exists)
    time.sleep(0.2)  # for the two to race
    save(user, "secret")
    shell.wait_for("! cat secret")
    shell.end()


# Inherited descriptors.

@pytest.mark.parametrize("path", [".git/config", "plain", "~/notes"])
@pytest.mark.parametrize("nested", [False, True])  # without Landlock
def test_a_file_given_for_reading_stays_so(box, path, nested):
    box.prepare("git init -q; echo text | tee plain >~/notes")
    before = box.path(path).read_text()
    flags = json.dumps({"cordon": {"allowNestedUserNamespaces": nested}})
    output = box.prepare(f"""cordon run --settings '{flags}' --keep-fd 5 -c 'cat; for n in 0 5; do
        echo x >>/proc/self/fd/$n || chmod 777 /proc/self/fd/$n || readlink /proc/self/fd/$n
        done' <{path} 5<{path}""")
    assert output == before + f"{box.path(path)}\n" * 2
    assert box.path(path).read_text() == before and box.path(path).stat().st_mode & 0o777 == 0o644


def test_a_file_given_for_reading_is_shared_with_the_next_reader(user):
    user.write("lines", "1\n2\n3\n")
    assert user.prepare("{ read a; cordon run -c 'read b; echo =$b'; cat; } <lines") == "=2\n3\n"
    assert user.prepare("{ rm lines; cordon run cat; } <lines") == "1\n2\n3\n"


@pytest.mark.parametrize("family, connected", [
    (socket.AF_INET, False), (socket.AF_INET, True), (socket.AF_UNIX, False)])
def test_a_datagram_socket_is_not_passed_on(user, family, connected):
    with socket.socket(family, socket.SOCK_DGRAM) as given:
        if connected:
            given.bind(("127.0.0.1", 0))
            given.connect(given.getsockname())
        result = user.run("echo", "ran", stdin=given)
    assert (result.returncode, result.stdout) == (125, "") and "datagram socket" in result.stderr
    for given in socket.socketpair():
        with given:
            assert user.run("echo", "ran", stdin=given).stdout == "ran\n"


def test_an_inherited_socket_cannot_be_connected_by_sending(user):
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as given:
        result = user.run("python3", "-c", "import socket; socket.socket(fileno=0).sendto("
                          f"b'x', socket.MSG_FASTOPEN, {server.getsockname()})", stdin=given)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "Operation not supported" in result.stderr
