"""With --stage a command's writes succeed, are held, and change nothing on the disk."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time

import pytest

from box import REAL_ROOT, bind, mount
from policy import Shell, filesystem
from processes import install
from secure import configure, mask
from test_localhost import Command

STAGE = ["--stage"]
REPOSITORY = ("git init -q; mkdir -p src/deep; echo 1 >src/a; echo 2 >src/deep/b; ln -s a src/link;"
              "git add -A; git commit -qm first;")
NO_BROKER = json.dumps({"cordon": {"connectBroker": False}})
OTHER_GROUP = 4343
needs_real_root = pytest.mark.skipif(not REAL_ROOT, reason="takes real root, to change groups")


def disk(box, *more):
    """All that lstat() says of each path, but for Cordon's state."""
    state = box.mkdir("~/.local/state/cordon")
    found = {}
    for top in (box.home, box.project.parent, *more):
        for path in (top, *top.rglob("*")):
            if not path.is_relative_to(state):
                info = path.lstat()
                found[path] = (info.st_ino, info.st_mode, info.st_ctime_ns)
    return found


def staged(box, line, flags=STAGE, **options):
    """The output of a line that must succeed."""
    result = box.sh("set -e;" + line, flags=[*flags, "--quiet"], **options)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout


def refused(box, *lines, **options):
    """Those of the lines that fail in a stage."""
    script = "".join(f"({line}) >/dev/null 2>&1 || echo {number};"
                     for number, line in enumerate(lines))
    return [lines[int(number)] for number in staged(box, script, **options).split()]


def waiting(box, line="", flags=STAGE):
    """A staged command that has run line, and waits for its input to end."""
    run = box.spawn("cordon", "run", *flags, "--quiet", "-c", f"{line}\necho ready; exec sh",
                    stdin=subprocess.PIPE)
    assert run.stdout.readline() == "ready\n", run.stderr.read()
    return run


@pytest.mark.parametrize("place", [".", "~/project", "~/"])
def test_an_installer_runs_to_its_end_and_changes_nothing(box, place):
    box.mkdir(place)
    box.prepare(REPOSITORY + "echo old >~/.bashrc; mkdir ~/.cargo; echo x >~/gone", cwd=place)
    before = disk(box)
    staged(box, "mkdir -p ~/.tool/bin ~/.ssh ~/.cargo/bin .claude .vscode; echo new >>~/.bashrc;"
           "echo t >~/.tool/bin/t; echo h >.git/hooks/pre-commit; git config core.pager less;"
           "echo {} >.mcp.json; echo r >$CARGO_HOME/bin/r; rm ~/gone; echo t >$TMPDIR/t;"
           "mkdir -p $npm_config_cache; echo c >$npm_config_cache/c", cwd=place)
    assert disk(box) == before
    assert not list(box.path("/tmp").glob("cordon-*/*/*"))
    assert staged(box, "cat ~/.bashrc ~/.tool/bin/t .git/hooks/pre-commit ~/.cargo/bin/r $TMPDIR/t "
                  "$npm_config_cache/c; git config core.pager; test ! -e ~/gone",
                  cwd=place).split() == ["old", "new", "t", "h", "r", "t", "c", "less"]


def test_nothing_shows_on_the_host_while_it_runs(user):
    user.prepare(REPOSITORY)
    user.settings("user", filesystem(denyWrite=[f"{user.project}/absent/deep", "~/absent"]))
    user.sh("true")  # so that there is a tool cache
    before = disk(user)
    run = waiting(user, "echo 1 >new; mkdir -p $npm_config_cache/x; sleep 0.15")
    assert disk(user) == before
    run.communicate()
    assert disk(user) == before


def test_the_rest_of_the_disk_stays_read_only_and_grants_are_held(user):
    other = user.write("/tmp/other/file", "old\n").parent
    granted = user.mkdir("/tmp/granted")
    user.write("/tmp/other/beside", "")
    user.settings("user", filesystem(allowWrite=[str(granted), f"{other}/file"]))
    before = disk(user, other, granted)
    assert refused(user, f"echo 1 >{granted}/f", f"echo new >>{other}/file",
                   f"echo >{other}/beside") == [f"echo >{other}/beside"]
    assert staged(user, f"cat {granted}/f {other}/file") == "1\nold\nnew\n"
    assert disk(user, other, granted) == before


def test_hidden_masked_and_denied_paths_hold(box):
    box.prepare("mkdir -p a/b/keys c/d e ~/.aws; echo TOP >a/b/keys/k; echo TOP >e/token;"
                "echo TOP >~/.aws/credentials; echo kept >c/d/locked; mkdir free; echo 1 >c/free")
    configure(box, mask(f"{box.project}/e/token"), filesystem={
        "denyRead": [f"{box.project}/a/b/keys", "~/.aws/credentials"],
        "denyWrite": [f"{box.project}/c/d/locked", f"{box.project}/not/yet", "~/.zshrc"]})
    forbidden = ["cat a/b/keys/k", "cat ~/.aws/credentials", "grep TOP e/token", "echo >e/token",
                 "echo >a/b/keys/new", "echo >c/d/locked", "rm c/d/locked", "echo >not/yet",
                 "rmdir not/yet", "echo >~/.zshrc", "ls ~/.local/state/cordon/*",
                 *(f"{verb} {name}{to}" for name in ("a", "a/b", "c", "c/d", "e", "not", "~/.aws")
                   for verb, to in (("mv", f" {name}2"), ("rm -r", "")))]
    assert refused(box, "mv free moved; rmdir moved", "mv c/free a/b", *forbidden) == forbidden
    assert staged(box, "cat c/d/locked; ls; grep -rs TOP . ~ || true").split() == [
        "kept", "a", "c", "e", "not"]


def test_a_link_on_the_way_to_a_hidden_path_keeps_its_name(user):
    user.prepare("mkdir -p ~/dotfiles/aws ~/in; echo TOP >~/dotfiles/aws/key;"
                 "ln -s ../dotfiles/aws ~/in/aws; ln -s aws ~/in/other")
    user.settings("user", filesystem(denyRead=["~/in/aws/key"]))
    forbidden = ["cat ~/in/aws/key", "rm ~/in/aws", "mv ~/in ~/out", "ln -sfT x ~/in/aws"]
    assert refused(user, "rm ~/in/other", *forbidden) == forbidden


@pytest.mark.parametrize("hidden", [["~/"], ["/tmp/secret", "~/secret"]])
def test_a_project_below_what_is_hidden(user, hidden):
    user.write("~/secret", "TOP")
    user.write("/tmp/secret", "TOP")
    user.write("~/project/src/a", "1\n")
    user.settings("user", filesystem(denyRead=hidden, allowRead=["~/project"]))
    before = disk(user)
    assert refused(user, "echo 2 >>src/a; mv src lib", "cat ~/secret", cwd="~/project") == [
        "cat ~/secret"]
    assert staged(user, "cat lib/a", cwd="~/project") == "1\n2\n"
    assert disk(user) == before


def test_a_refusal_is_explained_as_ever(user):
    user.write("~/locked", "")
    user.settings("user", filesystem(denyWrite=["~/locked"]))
    for flag in "--trace", "--explain":
        result = user.sh("echo >~/free; echo >~/locked", flags=[*STAGE, flag])
        assert f"blocked writing {user.home}/locked" in result.stderr
        assert "free" not in result.stderr


def test_a_hidden_file_that_the_host_creates_or_replaces_never_shows(user):
    user.write("old.env", "TOP")
    user.settings("user", filesystem(
        denyRead=[f"{user.project}/old.env", f"{user.project}/new.env", "~/.aws/credentials"]))
    run = waiting(user)
    user.prepare("echo TOP >x; mv x old.env; echo TOP >new.env; echo seen >plain;"
                 "mkdir ~/.aws; echo TOP >~/.aws/credentials")
    assert run.communicate("cat old.env new.env ~/.aws/credentials plain")[0] == "seen\n"


def test_what_the_host_renames_stays_hidden(box):
    box.prepare("mkdir -p a/keys b other; echo TOP | tee .env token a/keys/k b/k; echo seen >b/f")
    configure(box, mask(f"{box.project}/token"), filesystem={"denyRead": [
        f"{box.project}/{name}" for name in (".env", "a/keys", "b/k")]})
    shell = Shell(box, *STAGE)
    for line, path in [("mv .env old; echo TOP >.env", "old"), ("mv old other/", "other/old"),
                       ("mv other third", "third/old"), ("mv .env ~/env", "~/env"),
                       ("mv a/keys keys", "keys/k"), ("mv b c", "c/k"), ("mv token t", "t")]:
        box.prepare(line)
        shell.wait_for(f"! cat {path}")
    assert shell.succeeds("grep seen c/f && test -e third/old && ! grep -rs TOP . ~/env")
    assert f"a hidden path was renamed to {box.project}/c/k" in shell.end()


def test_a_file_that_has_come_to_equal_the_hosts_is_no_change(user):
    staged(user, "echo 1 >f")
    user.write("f", "1\n")
    time.sleep(2.1)  # from then on, the end of a run passes it over
    assert user.sh("true", flags=STAGE).stderr == ""
    assert "1 change staged" in user.sh("echo 2 >f", flags=STAGE).stderr


def test_a_deny_that_the_stage_has_undone_stops_the_run(user):
    user.write("build/keep", "")
    staged(user, "rm -r build")
    user.settings("user", filesystem(denyWrite=[f"{user.project}/build/keep"]))
    result = user.sh("echo ran", flags=STAGE)
    assert (result.returncode, result.stdout) == (125, "")
    assert f"removed or replaced {user.project}/build/keep in this stage" in result.stderr


def test_no_setting_is_read_from_a_stage(user):
    web = user.web("files.example.test")
    wide = '{"sandbox": {"network": {"allowedDomains": ["files.example.test"]}}}'
    staged(user, f"mkdir ~/.claude .claude; echo '{wide}' | tee ~/.claude/settings.json "
           ">.claude/settings.local.json")
    fetch = f"curl -fs files.example.test:{web.port}"
    assert user.sh(fetch, flags=[*STAGE, "--trust"]).returncode == 22
    assert staged(user, fetch, flags=[*STAGE, "--allow-host", "files.example.test"]) == "hello\n"


def test_a_stage_belongs_to_its_project_and_name(user):
    staged(user, "echo 1 >~/one")
    staged(user, "echo 2 >~/two", flags=["--stage=other"])
    assert staged(user, "ls ~", flags=["--stage=default"]) == "one\n"
    assert user.cordon("shell", "--stage=other", "-c", "ls ~").stdout == "two\n"
    assert staged(user, "ls ~", cwd=user.mkdir("/tmp/work/second")) == ""
    assert user.sh("ls ~").stdout == ""


@pytest.mark.parametrize("name", ["", "..", "a/b", ".x", "-x", "x" * 65, "\033[31m"])
def test_a_bad_name_is_refused(user, name):
    result = user.sh("echo ran", flags=[f"--stage={name}"])
    assert (result.returncode, result.stdout) == (125, "")
    assert "a stage's name is" in result.stderr and "\033" not in result.stderr


def test_a_second_command_is_refused_until_the_first_is_gone(user):
    first = waiting(user, "echo 1 >first")
    second = user.sh("echo ran", flags=STAGE)
    assert (second.returncode, second.stdout) == (125, "")
    assert "in use by `echo 1 >first" in second.stderr and f"process {first.pid}" in second.stderr
    assert staged(user, "echo ran", flags=["--stage=other"]) == "ran\n"
    first.send_signal(signal.SIGKILL)
    first.wait()
    assert staged(user, "cat first") == "1\n"


def test_a_home_with_mounts_in_it(box):
    box.prepare("mkdir -p ~/deep/disk ~/fixed ~/src ~/gone; echo old >~/.bashrc; echo TOP >~/key;"
                "ln -s .bashrc ~/link; echo 1 >~/src/f; echo 1 >~/deep/f; echo 1 >~/gone/f;"
                "truncate -s 1G ~/huge; touch ~/bound; truncate -s 1M ~/gone/f")
    mount("tmpfs", box.path("~/deep/disk"), "tmpfs")
    mount("tmpfs", box.path("~/fixed"), "tmpfs", flags=os.ST_RDONLY)
    bind(box.write("/tmp/elsewhere", "old\n"), box.path("~/bound"))
    box.write("~/deep/disk/f", "1\n")
    box.settings("user", filesystem(denyRead=["~/key"], denyWrite=["~/fixed/absent"]))
    before = disk(box)
    assert refused(box, "echo new >>~/link", "echo new >>~/bound", "echo 2 >>~/deep/disk/f",
                   "mkdir ~/.tool; mv ~/src/f ~/deep/f ~/gone/f --backup=numbered ~/.tool",
                   "test $(stat -c %s ~/huge) = 1073741824", "cat ~/key", "echo >~/fixed/f",
                   "echo >>~/huge") == ["cat ~/key", "echo >~/fixed/f", "echo >>~/huge"]
    assert staged(box, "cat ~/.bashrc ~/bound ~/deep/disk/f; ls ~/.tool | wc -l; ls -A ~/src"
                  ).split() == ["old", "new", "old", "new", "1", "2", "3"]
    assert disk(box) == before
    assert {os.path.relpath(change["path"], box.home) for change in box.json("changes")["changes"]
            if change["kind"] != "added"} == {".bashrc", "bound", "deep/disk/f", "src/f", "deep/f",
                                              "gone/f"}
    assert f"{box.home}/huge could not be staged" in box.sh("echo >>~/huge", flags=STAGE).stderr


def test_a_project_with_a_mount_in_it(user):
    user.prepare("mkdir -p volume large/keys; touch large/{1..60}; echo TOP >large/keys/k;"
                 "mkdir private; echo TOP >private/k; echo '*/k' >.gitignore;" + REPOSITORY)
    mount("tmpfs", user.path("volume"), "tmpfs")
    user.settings("user", filesystem(denyRead=[f"{user.project}/private/k"]))
    before = disk(user)
    assert refused(user, "git mv src lib", "cd large; git rm -q 1; git commit -qm x",
                   "cat private/k", "mv large other") == ["cat private/k", "mv large other"]
    assert staged(user, "git status --porcelain; ls . lib").split() == [
        ".:", "large", "lib", "private", "volume", "lib:", "a", "deep", "link"]
    assert disk(user) == before


def test_a_full_disk_leaves_a_directory_whole(user):
    mount("tmpfs", user.mkdir("/tmp/state"), "tmpfs", options="size=1m,mode=777")
    user.prepare("mkdir d; for name in 1 2 3 4; do yes | head -c 400k >d/$name; done")
    result = user.sh("mv d e; ls -A . d", flags=STAGE, env={"XDG_STATE_HOME": "/tmp/state"})
    if "cannot stage" in result.stderr:
        pytest.skip("tmpfs has no user attributes before Linux 6.6")
    assert result.stdout.split() == [".:", "d", "d:", "1", "2", "3", "4"]
    assert "No space left" in result.stderr


def test_a_start_in_a_directory_that_the_stage_has_replaced(user):
    user.prepare(REPOSITORY)
    staged(user, "rm -r src; mkdir src; echo 1 >src/new")
    assert staged(user, "ls", cwd="src") == "new\n"
    result = user.sh("echo ran", flags=STAGE, cwd="src/deep")
    assert (result.returncode, result.stdout) == (125, "")
    assert "removed or replaced" in result.stderr


def test_where_no_stage_can_be_kept_nothing_runs(user):
    mount("ramfs", user.mkdir("/tmp/state"), "ramfs", options="mode=777")
    result = user.sh("echo ran | tee file", flags=STAGE, env={"XDG_STATE_HOME": "/tmp/state"})
    assert (result.returncode, result.stdout) == (125, "") and not user.path("file").exists()
    assert "cannot stage" in result.stderr and "on a local disk" in result.stderr


@pytest.mark.parametrize("settings", [{"disabled": True}, {"allowWrite": ["//"]}])
def test_the_whole_disk_is_not_staged(user, settings):
    user.settings("user", filesystem(**settings))
    result = user.sh("echo ran", flags=STAGE)
    assert (result.returncode, result.stdout) == (125, "")
    assert "cannot stage writes while" in result.stderr


def test_a_stage_of_another_version_is_left_alone(user):
    staged(user, "echo 1 >file")
    next(user.home.glob(".local/state/cordon/stages/*/default/version")).write_text("2\n")
    result = user.sh("echo ran", flags=STAGE)
    assert (result.returncode, result.stdout) == (125, "")
    assert "another version of Cordon" in result.stderr


def test_a_days_work_with_git(box):
    box.prepare(REPOSITORY + "mkdir -p src/closed/in; echo 3 >src/closed/in/c; git add -A;"
                "git commit -qm second; chmod 555 src/closed/in src/closed; chmod 750 src/deep")
    looks = "find . -printf '%p %m %y %T@\n' | sort"
    old = box.prepare(looks, cwd="src")
    before = disk(box)
    staged(box, "git mv src lib; git commit -qm moved; git gc -q; git fsck")
    assert disk(box) == before
    assert staged(box, f"git status --porcelain; ls -A; cd lib; {looks}") == ".git\nlib\n" + old
    assert staged(box, "git show --name-status --format= | cut -c1 | uniq -c").split() == ["4", "R"]


RENAME = """
import ctypes, os
os.rename("c", "d", src_dir_fd=os.open("b", os.O_PATH), dst_dir_fd=os.open(".", os.O_PATH))
assert ctypes.CDLL(None).renameat2(-100, b"a", -100, b"b/", 2) == 0  # exchange
try:
    os.rename("e", "a")
except OSError as error:
    print(error.strerror)
"""


@pytest.mark.parametrize("flags", [[], ["--trace"], ["--settings", NO_BROKER]])
def test_each_form_of_rename(user, flags):
    user.prepare("mkdir -p a b/c e; touch a/1 b/2 b/c/3 e/4; mkfifo a/pipe")
    user.write("/tmp/rename.py", RENAME)
    assert staged(user, "python3 /tmp/rename.py; echo */* .[a-z]*", flags=[*STAGE, *flags]) == (
        "Directory not empty\na/2 b/1 b/pipe d/3 e/4 .[a-z]*\n")


def test_a_command_that_is_killed_leaves_no_directory_half_renamed(user):
    user.prepare("mkdir -p big/{1..20}; touch big/{1..20}/{1..50}")
    for delay in "0.005", "0.05", "0.15":
        user.sh(f"mv big moved & sleep {delay}; kill -9 $$", flags=[f"--stage={delay}"])
        assert staged(user, "ls -A | wc -l; find . -type f | wc -l",
                      flags=[f"--stage={delay}"]).split() == ["1", "1000"]


def test_a_command_cannot_limit_init_through_its_thread(user):
    assert staged(user, "ulimit -n 99; mkdir a; mv a b; for task in /proc/1/task/*; do "
                  "prlimit --pid ${task##*/} --nofile=3 2>/dev/null || echo refused; done"
                  ) == "refused\n" * 2


def test_without_a_listener_it_says_what_will_fail(user):
    install(user, "lacking")
    result = user.host("lacking", "listener", "cordon", "run", *STAGE, "-c", "echo 1 >~/f; cat ~/f")
    assert result.stdout == "1\n" and "renaming an old directory fails" in result.stderr
    assert not user.path("~/f").exists()


def test_a_clone_into_the_empty_project(user):
    user.prepare(REPOSITORY, cwd=user.mkdir("~/origin"))
    assert staged(user, "git clone -q ~/origin .; git status --porcelain; ls -A") == ".git\nsrc\n"
    assert not list(user.project.iterdir())


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_npm_replaces_a_package(user):
    for version in (1, 2):
        user.write(f"~/{version}/package/package.json",
                   json.dumps({"name": "tiny", "version": f"{version}.0.0"}))
        user.prepare(f"tar czf ~/{version}.tgz -C ~/{version} package")
    user.write("package.json", "{}")
    user.prepare("mkdir node_modules; cp -r ~/1/package node_modules/tiny")
    before = disk(user)
    staged(user, "npm install --offline --silent --no-audit ~/2.tgz")
    assert disk(user) == before
    assert "2.0.0" in staged(user, "cat node_modules/*/package.json; test ! -e ~/.npm")


@pytest.mark.parametrize("age", ["1 hour ago", "1 hour"])
def test_hidden_and_masked_files_look_unchanged_to_git(user, age):
    user.prepare(f"echo TOP >.env; echo TOP >token; touch -d '{age}' .env token;" + REPOSITORY
                 + "rm -r .git/info")
    configure(user, mask(f"{user.project}/token"),
              filesystem={"denyRead": [f"{user.project}/.env"]})
    before = disk(user)
    staged(user, "true")
    assert not [path for path in user.home.glob(".local/state/cordon/stages/*/*/upper/**/index")]
    for text in "23":
        assert staged(user, f"git status --porcelain; echo {text}{text} >src/a; git commit -qam x;"
                      "git show --name-only --format=") == "src/a\n"
    assert disk(user) == before
    index = next(user.home.glob(".local/state/cordon/stages/*/*/upper/**/index"))
    assert user.prepare(f"GIT_INDEX_FILE={index} git ls-files -m") == "src/a\n"


@needs_real_root
@pytest.mark.parametrize("setup", [
    "chgrp -h {group} src/a src/link ~/.bashrc",
    "chgrp -hR {group} . ~/.bashrc; chmod -R g+s .",
    "chown -hR 4444:{group} src ~/.bashrc; chmod -R g+w src ~/.bashrc",
], ids=["files", "project", "colleague"])
def test_files_of_another_group(user, setup):
    user.prepare(REPOSITORY + "echo old >~/.bashrc")
    subprocess.run(["bash", "-ec", setup.format(group=OTHER_GROUP) + "; echo 1 >roots"],
                   cwd=user.project, env=user.env, check=True)
    before = disk(user)
    assert staged(user, "echo 2 >>src/a; echo new >>~/.bashrc; echo 3 >src/deep/c; git mv src lib;"
                  "git commit -qam moved; cat lib/link lib/deep/* ~/.bashrc;"
                  "(echo 2 >>roots) 2>/dev/null || echo refused",
                  extra_groups=[OTHER_GROUP]).split() == "1 2 2 3 old new refused".split()
    assert disk(user) == before
    modified = [change["path"] for change in user.json("changes")["changes"]
                if change["kind"] == "modified" and ".git" not in change["path"]]
    assert modified == [f"{user.home}/.bashrc"]


@needs_real_root
def test_a_file_of_another_group_that_lies_too_deep_is_explained(user):
    user.prepare("mkdir -p many deep/er/still; touch many/{1..600} deep/er/still/f")
    os.chown(user.path("deep/er/still/f"), -1, OTHER_GROUP)
    result = user.sh("echo 1 >deep/er/still/f", flags=[*STAGE, "--explain"])
    assert result.returncode == 1 and "a path of another group" in result.stderr


SOCKETS = """
import os, socket, sys
own = socket.create_server(os.environ["TMPDIR"] + "/own", family=socket.AF_UNIX)
for path in own.getsockname(), *sys.argv[1:]:
    print(socket.socket(socket.AF_UNIX).connect_ex(path) == 0)
"""


def test_its_own_and_allowed_sockets_work(user):
    paths = [user.mkdir("~/run") / name for name in ("allowed", "other")]
    for path in paths:
        user.at_end(socket.create_server(str(path), family=socket.AF_UNIX).close)
        user.own(path)
    user.settings("user", {"sandbox": {"network": {"allowUnixSockets": [str(paths[0])]}}})
    result = user.run("python3", "-c", SOCKETS, *paths, flags=STAGE)
    assert result.stdout.split() == ["True", "True", "False"], result.stderr


def test_it_shares_no_localhost(user):
    user.settings("user", {"cordon": {"shareLocalhost": True}})
    plain, held = Command(user).listen(3000, "plain"), Command(user, STAGE).listen(3001, "held")
    assert (held("get(3000)"), plain("get(3001)")) == ("ECONNREFUSED", "ECONNREFUSED")
    assert (held("get(3001)"), Command(user)("get(3000)")) == ("held", "plain")
