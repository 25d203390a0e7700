"""Programs that expect /tmp, a pipe from their shell or a pair of sockets."""

import os
import socket

import pytest

from policy import Shell, expect, files, nest
from servers import require

CONNECT = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1]); print('in')"


def listen(box, path):
    server = socket.socket(socket.AF_UNIX)
    box.at_end(server.close)
    box.mkdir(os.path.dirname(path))
    server.bind(path)
    server.listen()
    box.own(path)
    return server


def test_a_zsh_here_document(box):
    require(box, "zsh")
    result = box.run("zsh", "-c", "cat <<END\nhello\nEND\ncat =(echo again)")
    assert (result.stdout, result.stderr) == ("hello\nagain\n", "")


@pytest.mark.parametrize("env", [{}, {"TMUX": "/tmp/tmux-4242/default,7,0"}])
def test_tmux_gets_a_server_of_its_own(user, env):
    require(user, "tmux")
    listen(user, "/tmp/tmux-4242/default")
    result = user.sh("tmux new -d -s mine cat && tmux ls -F '#S' && tmux kill-server", env=env)
    assert (result.stdout, result.stderr) == ("mine\n", "")


def test_tmux_is_left_alone_where_the_hosts_is_allowed(user):
    listen(user, "/tmp/tmux-4242/default")
    user.settings("user", nest({"sandbox.network.allowUnixSockets": ["/tmp/tmux-4242/default"]}))
    assert user.sh("echo ${TMUX_TMPDIR-unset}").stdout == "unset\n"


@pytest.mark.parametrize("entry", ["/tmp/agent/s", "/tmp/agent", "/tmp/ag*/s"])
def test_a_private_tmp_keeps_what_is_allowed_in_the_hosts(box, entry):
    for path in "/tmp/agent/s", "/tmp/other/s", "/tmp/denied/s":
        listen(box, path)
    files(box, "/tmp/out/f", "/tmp/in/f", "/tmp/one", "/tmp/added/f")
    box.settings("user", nest({
        "cordon.privateTmp": True, "sandbox.network.allowUnixSockets": [entry, "/tmp/denied/s"],
        "permissions.additionalDirectories": ["/tmp/added"],
        "sandbox.filesystem": {"allowWrite": ["/tmp/out"], "allowRead": ["/tmp/in", "/tmp/one"],
                               "denyRead": ["/tmp/denied"]}}))
    expect(box, {"/tmp/out/f": "rw", "/tmp/added/f": "rw", "/tmp/in/f": "r", "/tmp/one": "r",
                 "/tmp/new": "w"})
    assert box.run("python3", "-c", CONNECT, "/tmp/agent/s").stdout == "in\n"
    assert box.json("check", "socket", "/tmp/agent/s")["verdict"] == "allow"
    for path in "/tmp/other/s", "/tmp/denied/s":
        assert "FileNotFoundError" in box.run("python3", "-c", CONNECT, path).stderr


def test_xvfb_is_told_its_cure_before_it_hangs(user):
    user.write("/tmp/bin/xvfb-run", "#!/bin/sh\necho ran\n", 0o755)
    for result in user.run("xvfb-run", "make"), user.sh("cd . && A=1 xvfb-run make"):
        assert result.stdout == "ran\n" and "config set cordon.privateTmp true" in result.stderr
    assert user.sh("echo xvfb-run").stderr == ""
    user.prepare("cordon config set cordon.privateTmp true")
    assert user.sh("xvfb-run() { :; }; xvfb-run make").stderr == ""


def test_runs_that_share_the_temp_directory_have_different_process_numbers(box):
    shells = [Shell(box) for _ in range(4)]
    for shell in shells:
        assert shell.succeeds("touch $TMPDIR/job.$$; sh -c 'touch $TMPDIR/job.$$'")
    assert len(box.sh("ls $TMPDIR").stdout.split()) == 8


def test_a_datagram_pair_is_made_for_a_caller_that_seldom_gets_a_processor(user):
    script = ("import socket\n"
              "for _ in range(300):\n"
              "    [end.close() for end in socket.socketpair(type=socket.SOCK_DGRAM)]\n"
              "print('made')")
    processor = min(os.sched_getaffinity(0))
    busy = "yes >/dev/null & while :; do : </dev/tcp/127.0.0.1/9; done 2>/dev/null &"
    result = user.host("taskset", "-c", processor, "cordon", "run", "bash", "-c",
                       busy + 'nice -n 5 python3 -c "$0"', script)
    assert result.stdout == "made\n", result.stderr


def test_socat_forks(box):
    require(box, "socat")
    result = box.sh("socat TCP-LISTEN:4000,fork EXEC:cat &"
                    "echo hello | socat -t20 - TCP:localhost:4000,retry=200,interval=0.05")
    assert result.stdout == "hello\n", result.stderr


def test_a_datagram_pair_reaches_only_itself(box):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as outside:
        outside.bind(str(box.path("log")))
        box.own(box.path("log"))
        result = box.run("python3", "-c", """if True:
            import socket
            a, b = socket.socketpair(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
            a.send(b"one"), a.sendto(b"two", "log")
            print(b.recv(9), b.recv(9), a.get_inheritable())
            b.recv(9)""")
        assert result.stdout == "b'one' b'two' False\n" and "BlockingIOError" in result.stderr
        with pytest.raises(BlockingIOError):
            outside.recv(9, socket.MSG_DONTWAIT)


def test_a_pipe_that_an_argument_names_is_passed_on(box):
    assert box.prepare("cordon run cat <(echo a) <(echo b)") == "a\nb\n"
    assert box.prepare("cordon run dd status=none if=<(echo c)") == "c\n"
    assert box.prepare("echo d | cordon run cp /dev/stdin >(tr d e)") == "e\n"
    assert box.prepare("cordon run cat /proc/self/fd/7 7< <(echo f)") == "f\n"


@pytest.mark.parametrize("line", [
    "cordon run cat /dev/fd/7 7<f", "cordon run -c 'cat /dev/fd/7' 7< <(cat f)",
    "cordon run sh -c 'cat /dev/fd/7' 7< <(cat f)", "cordon gate -c 'cat /dev/fd/7' 7< <(cat f)"])
def test_no_other_descriptor_is(user, line):
    files(user, "f")
    user.settings("user", nest({"sandbox.enabled": True}))
    result = user.host("bash", "-c", line)
    assert result.stdout == "" and "cat: /dev/fd/7: No such file" in result.stderr
