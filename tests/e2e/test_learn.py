"""--trace names each refused path, and cordon learn proposes the settings that cover them."""

import json
import re
import socket

import pytest


def blocked(result):
    return [line.removeprefix("cordon: blocked ") for line in result.stderr.splitlines()
            if line.startswith("cordon: blocked ")]


def named_paths(result):
    return [re.match(r"\w+ (.*?) \(", line)[1] for line in blocked(result)]


def learned(box, scope="local"):
    return sorted(box.saved(scope)["sandbox"]["filesystem"]["allowWrite"])


def test_trace_names_the_path_the_process_and_the_rule(box):
    box.write("~/secret/key", "hidden")
    box.write("deploy/plan", "")
    box.settings("user", {"sandbox": {"filesystem": {
        "denyRead": ["~/secret"], "denyWrite": [str(box.project / "deploy")]}}})
    line = "touch ~/x mine; cat ~/secret/key; rm deploy/plan; mkdir .vscode/a; tee .mcp.json"
    assert blocked(box.sh(line)) == []
    outside, hidden, denied, *_, protected = blocked(box.sh(line, flags=["--trace"]))
    assert outside == f"writing {box.home}/x (touch): outside the writable directories"
    assert hidden.startswith(f"reading {box.home}/secret/key (cat): hidden")
    assert denied.startswith(f"writing {box.project}/deploy/plan (rm): read-only")
    assert "denyRead" in hidden and "denyWrite" in denied and "settings.json" in denied
    assert protected.startswith(f"writing {box.project}/.mcp.json (tee)")
    assert "protected" in protected


def test_trace_sees_each_kind_of_change_however_the_path_is_written(user):
    user.prepare("cd; mkdir d empty; touch removed moved mode size target d/inner; "
                 f"ln -s target link; ln -s ~/target {user.project}/through")
    user.write("probe.py", """
import os, threading
os.chdir(os.environ["HOME"])
directory = os.open("d", os.O_RDONLY)
def attempt(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except OSError:
        pass
attempt(os.mkdir, "made/")
attempt(os.mkfifo, "d/../fifo")
attempt(os.symlink, "x", "new-link")
attempt(os.unlink, "removed")
attempt(os.unlink, "link")
attempt(os.rmdir, "empty/")
attempt(os.rename, "moved", "renamed")
attempt(os.chmod, "mode", 0o600)
attempt(os.truncate, "size", 0)
attempt(os.unlink, "inner", dir_fd=directory)
attempt(open, "/tmp/work/project/through", "w")
threading.Thread(target=attempt, args=(open, "threaded", "x")).start()
""")
    result = user.run("python3", "-IB", "probe.py", flags=["--trace"])
    expected = ("made fifo new-link removed link empty moved renamed mode size d/inner target "
                "threaded")
    assert named_paths(result) == [f"{user.home}/{name}" for name in expected.split()]
    assert all("(python3)" in line for line in blocked(result))


def test_trace_is_silent_about_what_works_or_would_fail_anyway(user):
    user.prepare("mkdir ~/locked; touch ~/locked/old; chmod 555 ~/locked")
    locked = "touch ~/locked/new; rm -f ~/locked/old"
    result = user.sh(f"(cat ~/absent; rm ~/absent; touch ~/no/way; mkdir ~; {locked}) 2>&-;"
                     "git init -q; echo a >f; git add f; git commit -qm m; mkdir -p $TMPDIR/a/b;"
                     "echo >/dev/null; echo out >/dev/fd/3 3>&1; cat f", flags=["--trace"])
    assert result.stdout.endswith("a\n") and "cordon:" not in result.stderr


def test_each_refusal_is_named_once_escaped_and_within_bounds(user):
    user.write("~/old", "")
    result = user.sh("exec 2>&-; for i in 1 2 3; do : >~/old; done; perl -e "
                     "'truncate $_, 0 or chmod 0, $_ for @ARGV' ~/old; : >~/$'a\\e[2J\\nb';"
                     "for i in {1..200}; do : >~/n$i; done", flags=["--trace"])
    assert named_paths(result)[:2] == [f"{user.home}/old"] * 2  # once for each process
    assert "\x1b" not in result.stderr
    assert all(line.startswith("cordon: ") for line in result.stderr.splitlines())
    assert len(blocked(result)) == 50 and "and 153 more refusals" in result.stderr


def test_a_busy_traced_command_still_times_out(user):
    result = user.sh("exec 2>&-; for j in 1 2 3; do while :; do : >~/x; done & done; wait",
                     flags=["--trace", "--timeout", "0.5"])
    assert result.returncode == 124


def test_many_connections_and_traced_calls_at_once_do_not_jam(user):
    web = user.web("files.example.test")
    user.write("busy.py", f"""
import socket, threading
address = socket.gethostbyname("files.example.test"), {web.port}
together, connected = threading.Barrier(300), []
def work():
    together.wait()
    with socket.create_connection(address):
        connected.append([open("/dev/null", "w").close() for _ in range(5)])
threads = [threading.Thread(target=work) for _ in range(300)]
for method in "start", "join":
    for thread in threads:
        getattr(thread, method)()
print(len(connected))
""")
    result = user.run("python3", "-IB", "busy.py",
                      flags=["--trace", "--allow-host", "files.example.test"])
    assert (result.stdout, result.stderr) == ("300\n", "")


def test_the_cure_that_trace_prints_works(user):
    line = "mkdir -p ~/'.my tool'/cache"
    user.prepare(user.sh(line, flags=["--trace"]).stderr.split("to allow it: ")[1])
    result = user.sh(line, flags=["--trace"])
    assert (result.returncode, result.stderr) == (0, "")


def test_learn_shows_its_proposals_and_saves_them_only_when_asked(box):
    web = box.web("files.example.test")
    box.write("~/.tool/state", "")
    box.write("~/logs/old", "")
    line = (f"curl -sf files.example.test:{web.port}; echo a >~/.tool/state; rm -f ~/logs/old;"
            "echo >~/logs/new; mkdir -p ~/.cache/tool/deep; echo >~/.toolrc; exit 3")
    shown = box.cordon("learn", "-c", line)
    assert (shown.returncode, shown.stdout) == (3, "")
    assert "allowedDomains files.example.test" in shown.stderr and "--apply" in shown.stderr
    assert not box.settings_file("local").exists() and not box.path("~/.toolrc").exists()

    assert box.cordon("learn", "--apply", "-c", line).returncode == 3
    assert not web.requests and box.path("~/logs/old").exists()
    assert learned(box) == ["~/.cache/tool", "~/.tool/state", "~/.toolrc", "~/logs"]
    again = box.cordon("learn", "-c", line)
    assert again.stdout == "hello\n"
    assert again.stderr == "cordon: nothing was refused, so there is nothing to add\n"


@pytest.mark.parametrize("key", ["y", "n"])
def test_learn_asks_on_a_terminal(user, key):
    screen = user.terminal("cordon", "learn", "mkdir", user.home / "out")
    screen.expect("allowWrite ~/out", "Do you want to save them?")
    screen.answer(key)
    assert screen.wait() == 1
    assert (user.run("touch", user.home / "out/x").returncode == 0) == (key == "y")


def test_learn_never_proposes_what_would_undo_the_boundary(box):
    box.prepare("git init -q; cd; mkdir -p secret frozen .ssh bin other/.git/hooks .config;"
                "touch secret/key .bashrc at-home other/file")
    box.settings("user", {"sandbox": {
        "filesystem": {"denyRead": ["~/secret"], "denyWrite": ["~/frozen"]},
        "network": {"deniedDomains": ["denied.example.test"]}}})
    box.name("denied.example.test")
    attempts = ["cat ~/secret/key", "touch ~/secret/new", "touch ~/frozen/x", "touch .git/hooks/x",
                "tee .mcp.json", "tee ~/.bashrc", "touch ~/.claude/x", "touch ~/.ssh/config",
                "touch ~/bin/ls", "touch ~/other/.git/hooks/x", "rm ~/other/file", "rm ~/at-home",
                "mktemp -p ~", "mktemp -p /var/tmp", "mkdir ~/'*'", "mkdir ~/$'a\\nb'",
                "chmod u+x ~",
                "mkdir ~/.config/autostart", "mktemp -p ..", "mkdir ~/.cache/cordon/other",
                "curl -s denied.example.test"]
    result = box.cordon("learn", "--apply", "-c", ";".join(attempts))
    assert len(blocked(result)) >= len(attempts), result.stderr
    assert "no setting can safely be proposed" in result.stderr
    assert not box.settings_file("local").exists()


def test_learn_saves_where_the_locks_let_it_count(user):
    user.settings("managed", {"sandbox": {"allowUnsandboxedCommands": False,
                                          "network": {"allowManagedDomainsOnly": True}}})
    user.name("files.example.test")
    line = "curl -s files.example.test; mkdir -p ~/out/a"
    result = user.cordon("learn", "--apply", "-c", line)
    assert "files.example.test:80" in result.stderr and "allowedDomains files" not in result.stderr
    assert user.sh(line).returncode == 0


def test_trace_reads_a_path_at_the_edges_of_pages(user):
    program = """if True:
        import ctypes, mmap, os
        libc, page = ctypes.CDLL(None), mmap.PAGESIZE
        memory = mmap.mmap(-1, 3 * page)
        start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        assert libc.mprotect(ctypes.c_void_p(start + 2 * page), page, 0) == 0
        for offset, path in (page - 5, b"/tmp/home/across"), (2 * page - 15, b"/tmp/home/last"):
            memory[offset:offset + len(path)] = path
            libc.mkdir(ctypes.c_void_p(start + offset), 0o777)
        """
    result = user.run("/usr/bin/python3", "-c", program, flags=["--trace"])
    assert named_paths(result) == ["/tmp/home/across", "/tmp/home/last"]


def test_under_srt_a_cure_names_srts_own_settings_and_works(user):
    settings = {"network": {"allowedDomains": [], "deniedDomains": []},
                "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []}}
    connect = "import socket; socket.socket(socket.AF_UNIX).connect('/tmp/home/socket')"
    line = f'echo >~/notes && echo wrote; /usr/bin/python3 -c "{connect}" && echo connected'
    user.write("~/notes", "")
    with socket.create_server("/tmp/home/socket", family=socket.AF_UNIX):
        user.own("/tmp/home/socket")
        user.write("~/.srt-settings.json", json.dumps(settings))
        refused = user.cordon("srt", "--debug", "-c", line)
        assert refused.stdout == "" and "cordon config" not in refused.stderr
        for value, group, key in re.findall(r'add "(.*)" to (\w+)\.(\w+)', refused.stderr):
            settings[group][key] = [value]
        user.write("~/.srt-settings.json", json.dumps(settings))
        assert user.cordon("srt", "-c", line).stdout == "wrote\nconnected\n", refused.stderr


def test_a_temporary_directory_is_learned_as_the_one_that_holds_it(user):
    user.mkdir("~/store")
    line = "mktemp -d -p ~/store"
    assert user.cordon("learn", "--apply", "-c", line).returncode == 1
    assert learned(user) == ["~/store"] and user.sh(line).returncode == 0


def test_trace_names_a_directory_that_cannot_be_renamed_for_what_it_holds(user):
    user.prepare("mkdir -p a b; touch a/.env c")
    user.settings("project", {"sandbox": {"filesystem": {"denyRead": ["**/.env"]}}})
    result = user.sh("mv b free; mv c a; rmdir a; mv a z", flags=["--trace"])
    assert named_paths(result) == [f"{user.project}/a"] and "it holds a path" in result.stderr
    assert user.path("free").exists() and user.path("a/c").exists()
    assert blocked(user.sh("mv free a; rmdir a", flags=["--trace"])) == []
    assert "nothing was refused" not in user.cordon("learn", "mv", "a", "z").stderr


def test_a_hook_that_is_out_of_reach_is_not_proposed(user):
    user.prepare("git init -q; mkdir -p .husky/_ src; touch .husky/pre-commit top;"
                 "git config core.hooksPath .husky/_")
    said = user.cordon("learn", "-c", "echo x >>../.husky/pre-commit", cwd="src").stderr
    assert "blocked writing" in said and "cordon config" not in said
    assert "cordon config" in user.cordon("learn", "-c", "echo x >>../top", cwd="src").stderr
