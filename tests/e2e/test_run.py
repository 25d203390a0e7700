"""cordon run: arguments, exit statuses, signals, inherited state and options."""

import os
import re
import resource
import signal
import subprocess

import pytest

from box import BUILD, wait_until
from policy import stopped_before_its_timeout
from processes import descendants, is_alive, state, survivors, tree


def test_arguments_arrive_unchanged(user):
    words = [b"a!b", b"", b"$HOME", b"--help", b"-c", b"\xff\xfe", b"two\nlines", b"*"]
    words += [b"x" * 1000] * 200 + [b"y" * 120000]
    result = user.cordon("run", "printf", "%s\\0", *words, text=False)
    assert (result.stdout.split(b"\0")[:-1], result.stderr) == (words, b"")


def test_options_end_at_the_program(user):
    user.write("f", "import a\nimport b\n")
    assert user.cordon("run", "grep", "-c", "import", "f").stdout == "2\n"
    assert user.cordon("run", "-c", 'echo "$0 $1"', "zero", "one").stdout == "zero one\n"


def test_bytes_pass_through_pipes_unchanged(user):
    data = bytes(range(256)) * 4096
    result = user.sh("cat; echo err >/dev/fd/2", input=data, text=False,
                     stderr=subprocess.DEVNULL)
    assert (result.returncode, result.stdout) == (0, data)


def test_a_reader_that_leaves_ends_the_command_as_without_cordon(user):
    line = "{} seq 1000000 | head -1; echo ${{PIPESTATUS[0]}}"
    inside, outside = (user.host("bash", "-c", line.format(run)) for run in ("cordon run", ""))
    assert (inside.stdout, inside.stderr) == (outside.stdout, "") == ("1\n141\n", "")


def test_a_reader_sees_the_end_when_the_command_closes_its_output(user):
    process = user.spawn("cordon", "run", "-c", "echo all; exec >&-; read", stdin=subprocess.PIPE)
    assert process.stdout.read() == "all\n"
    assert process.poll() is None


def test_the_commands_status_comes_back(user):
    for status in (0, 1, 42, 124, 125, 255):
        result = user.sh(f"exit {status}")
        assert (result.returncode, result.stderr) == (status, "")
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGKILL, signal.SIGSEGV, signal.SIGPIPE,
                   signal.SIGRTMAX):
        result = user.run("sh", "-c", f"ulimit -c 0; kill -{int(number)} $$")
        assert (result.returncode, result.stderr) == (-number, "")


def test_a_program_that_cannot_start_gives_envs_status_and_a_reason(user):
    user.write("plain", "echo ran\n")
    user.write("orphan", "#!/no/interpreter\n", 0o755)
    user.write("script", "echo ran\n", 0o755)
    for program, status, advice in [("nowhere", 127, "PATH"), ("./orphan", 127, "#!"),
                                    ("ls -l", 127, "-c LINE"), ("", 127, "not found"),
                                    ("./plain", 126, "chmod"), ("/tmp", 126, "denied")]:
        result = user.run(program)
        assert result.returncode == user.host("env", program).returncode == status
        assert result.stderr.startswith("cordon: cannot run") and advice in result.stderr
    assert user.run("./script").stdout == "ran\n"


def test_cordons_own_errors_exit_125_and_run_nothing(user):
    for flags, cause in [(["--frobnicate"], "--frobnicate"), (["--timeout", "soon"], "soon"),
                         (["--timeout", "-1"], "-1"), (["--keep-fd", "9"], "not open"),
                         (["-C", "/nowhere"], "/nowhere"), (["--project", "/nowhere"], "/nowhere"),
                         (["--quiet", "--settings", "{"], "cordon: ")]:
        result = user.run("echo", "ran", flags=flags)
        assert (result.returncode, result.stdout) == (125, "") and cause in result.stderr
    assert user.cordon("run").returncode == user.cordon("learn").returncode == 125
    assert user.cordon("frobnicate").returncode == user.cordon("log", "extra").returncode == 2


def test_help_and_version(user):
    assert re.fullmatch(r"cordon \d+\.\d+\.\d+\n", user.cordon("--version").stdout)
    for arguments, words in [((), "run shell learn log doctor"), (("learn",), "--apply"),
                             (("run",), "--timeout --keep-fd --quiet --trace --project -C"),
                             (("shell",), "--allow-host"), (("log",), "--follow --json")]:
        result = user.cordon(*arguments, "--help")
        assert (result.returncode, result.stderr) == (0, "")
        assert all(word in result.stdout for word in words.split())
        assert user.cordon("help", *arguments).stdout == result.stdout or not arguments


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "QUIT", "USR1", "WINCH"])
def test_a_signal_to_cordon_runs_the_commands_trap(user, name):
    process = user.spawn("cordon", "run", "-c",
                         f"trap 'echo trapped; exit 7' {name}; echo ready; sleep 60 & wait")
    assert process.stdout.readline() == "ready\n"
    process.send_signal(getattr(signal, f"SIG{name}"))
    assert (process.communicate(timeout=15)[0], process.returncode) == ("trapped\n", 7)


def test_an_ignored_signal_stays_ignored_unless_the_command_handles_it(user):
    program = """$SIG{INT} = sub { exit 7 }; $| = 1; print "ready\\n"; sleep 1 while 1"""
    process = user.spawn("env", "--ignore-signal=HUP,INT", "cordon", "run", "perl", "-e", program)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGHUP)
    process.send_signal(signal.SIGINT)
    assert process.wait(15) == 7


def test_stop_and_continue_reach_the_command(user):
    process = user.spawn("cordon", "run", "cat", stdin=subprocess.PIPE, start_new_session=False,
                         process_group=0)
    print("running", file=process.stdin, flush=True)
    assert process.stdout.readline() == "running\n"
    family = descendants(process.pid)
    process.send_signal(signal.SIGTSTP)
    wait_until(lambda: state(process.pid) == state(family[1]) == "T", "both to stop")
    process.send_signal(signal.SIGCONT)
    assert process.communicate("again\n", timeout=15)[0] == "again\n"


def test_killing_cordon_leaves_nothing(box):
    box.prepare("git init -q")
    before = tree(box.project)
    process = box.spawn("cordon", "run", "-c", "setsid sleep 60 & echo ready; sleep 60")
    assert process.stdout.readline() == "ready\n"
    assert tree(box.project) != before and len(survivors()) >= 4
    process.kill()
    wait_until(lambda: not survivors(), "every process to end")
    assert tree(box.project) == before
    assert not list(box.path(f"/tmp/cordon-{box.uid}").glob("*/*"))


def test_what_the_command_leaves_running_ends_with_it(user):
    process = user.spawn("cordon", "run", "-c", "setsid sleep 60 & echo ready; read",
                         stdin=subprocess.PIPE)
    assert process.stdout.readline() == "ready\n"
    family = descendants(process.pid)
    process.communicate("\n", timeout=15)
    assert len(family) == 3 and not any(map(is_alive, family))


def odd_signals():
    for number in (signal.SIGCHLD, signal.SIGPIPE, signal.SIGINT, signal.SIGCONT):
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGTERM, signal.SIGUSR1, signal.SIGCHLD})


def odd_limits():
    resource.setrlimit(resource.RLIMIT_NOFILE, (10, 500))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 4096))
    os.nice(3)


@pytest.mark.parametrize("leave", [lambda: None, odd_signals, odd_limits, lambda: os.umask(0o027),
                                   lambda: os.umask(0)],
                         ids=["plain", "signals", "limits", "strict-umask", "open-umask"])
def test_the_callers_state_reaches_the_command_as_through_env(user, leave):
    probe = ["grep", "-hE", "^(Umask|SigBlk|SigIgn|Max (open|core|file|stack))",
             "/proc/self/status", "/proc/self/limits"]
    inside = user.run(*probe, preexec_fn=leave)
    assert (inside.returncode, inside.stderr) == (0, "")
    assert inside.stdout == user.host("env", *probe, preexec_fn=leave).stdout


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_descriptors_stay_closed(user, closing):
    user.write("probe", "for n in 0 1 2 3 4; do [ -e /proc/$$/fd/$n ] && o=$o$n; done; echo $o >$1")
    user.prepare(f"cordon run sh probe inside {closing}; env sh probe outside {closing}")
    assert user.path("inside").read_text() == user.path("outside").read_text()


def test_an_empty_environment_will_do(user):
    result = user.host("env", "-i", "/tmp/bin/cordon", "run", "echo", "ran")
    assert (result.stdout, result.stderr) == ("ran\n", "")


def test_timeout_asks_first_and_exits_124(user):
    for seconds in 1, 4, 16:  # under load, the time may be up before the trap is set
        result = user.sh("trap 'echo asked; exit 0' TERM; echo set; sleep 60 & wait",
                         flags=["--timeout", seconds])
        if result.stdout.startswith("set"):
            break
    assert (result.returncode, result.stdout) == (124, "set\nasked\n")
    assert f"timed out after {seconds} s" in result.stderr
    assert user.sh("exit 3", flags=["--timeout", "60"]).returncode == 3


def test_timeout_ends_a_command_that_ignores_it_or_stops_itself(user):
    processes = [user.spawn("cordon", "run", "--timeout", "0.3", "-c", line,
                            start_new_session=False, process_group=0)
                 for line in ["trap '' TERM; sleep 60", "kill -STOP $$", "kill -TSTP $$"]]
    stopped, family = stopped_before_its_timeout(user, "sleep 60")
    wait_until(lambda: not any(map(is_alive, family)), "the end, though Cordon is stopped")
    stopped.send_signal(signal.SIGCONT)
    assert [process.wait(15) for process in [*processes, stopped]] == [124] * 4


def test_only_kept_descriptors_are_inherited(user):
    output = user.prepare("cordon run --keep-fd 7 --keep-fd 7 --keep-fd 60 "
                          "-c 'echo kept >&7; ls /proc/$$/fd; :' 7>~/kept 8>~/other 60<&0")
    assert output.split() == ["0", "1", "2", "60", "7"]
    assert user.path("~/kept").read_text() == "kept\n"


@pytest.mark.parametrize("line", ["--keep-fd 7 echo ran 7<~", "echo ran <~"])
def test_a_directory_is_never_inherited(user, line):
    result = user.host("bash", "-c", f"cordon run {line}")
    assert (result.returncode, result.stdout) == (125, "")
    assert "is a directory" in result.stderr
    assert tree(user.project) == []


def test_quiet_leaves_only_the_commands_output(user):
    line = "touch ~/x 2>&-; echo own >&2"
    assert "cordon: blocked" in user.sh(line, flags=["--trace"]).stderr
    assert user.sh(line, flags=["--trace", "--quiet"]).stderr == "own\n"


def test_capital_c_moves_both_and_project_only_the_policy(user):
    other = user.mkdir("/tmp/work/other")
    line = f"pwd; touch {user.project}/a 2>&- && echo project; touch {other}/a 2>&- && echo other"
    assert user.sh(line, flags=["-C", "../other"]).stdout.split() == [str(other), "other"]
    assert user.sh(line, flags=["--project", other]).stdout.split() == [str(user.project), "other"]


def test_shell_runs_the_users_shell_confined(user):
    result = user.cordon("shell", input="echo $0; touch ~/x; exit 5", env={"SHELL": "/bin/dash"})
    assert (result.returncode, result.stdout) == (5, "/bin/dash\n")
    assert "Read-only file system" in result.stderr


def test_a_removed_working_directory_is_named(user):
    result = user.host("bash", "-c", "mkdir gone; cd gone; rmdir ../gone; cordon run echo ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert "directory that exists" in result.stderr


def test_cordons_own_filter_generator_works_in_the_sandbox(user):
    user.write("filtergen", (BUILD / "platform/filtergen").read_bytes(), 0o755)
    assert user.run("./filtergen").stdout == user.prepare("./filtergen")


def test_a_mistyped_subcommand_is_guessed(user):
    result = user.cordon("rnu", "true")
    assert result.returncode == 2 and "did you mean: cordon run" in result.stderr
    assert "did you mean" not in user.cordon("make").stderr
