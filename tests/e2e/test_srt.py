"""cordon srt: the command line and the settings file of srt."""

import json
import os
import re
import subprocess

import pytest

from box import REMOTE
from secure import SENTINEL, TOKEN, deny, environment, mask, serve, succeeded

STATUS = "curl -s -o /dev/null -w '%{http_code}\\n'"


def document(network=(), filesystem=(), **rest):
    return json.dumps({"network": {"allowedDomains": [], "deniedDomains": [], **dict(network)},
                       "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": [],
                                      **dict(filesystem)}, **rest})


def configure(box, **parts):
    return box.write("~/.srt-settings.json", document(**parts))


def srt(box, *arguments, **options):
    return box.cordon("srt", *arguments, **options)


def writable(box, *paths, **options):
    line = 'for path; do (: >>"$path") 2>/dev/null && echo "$path"; done; true'
    return succeeded(srt(box, "sh", "-c", line, "sh", *paths, **options)).splitlines()


def test_the_command_line(user):
    os.symlink("cordon", "/tmp/bin/srt")
    user.write("other.json", document())
    words = ["a b", "", "$HOME", "-c", "--settings", "!*"]
    for arguments, status, output in [
        (["printf", "<%s>", *words], 0, "".join(f"<{word}>" for word in words)),
        (["--", "echo", "-d"], 0, "-d\n"),
        (["-c", "echo $((1 + 2)); exit 7"], 7, "3\n"),
        (["-s", "other.json", "echo", "ran"], 0, "ran\n"),
        (["-sother.json", "echo", "ran"], 0, "ran\n"),
        (["-c", "echo ran", "--settings=other.json", "--debug"], 0, "ran\n"),
        (["--version"], 0, user.cordon("--version").stdout.split()[-1] + "\n"),
        (["no-such-program"], 127, ""),
        (["--no-such-option", "echo"], 1, ""),
        (["-s"], 1, ""),
    ]:
        result = user.host("srt", *arguments)
        assert (result.returncode, result.stdout) == (status, output), (arguments, result.stderr)
    assert "--control-fd" in succeeded(user.host("srt", "--help"))
    for result in user.host("srt"), srt(user, "--"), srt(user, "-c", ""):
        assert (result.returncode, result.stderr) == (
            1, "Error: No command specified. Use -c <command> or provide command arguments.\n")


def test_without_a_file_there_is_no_network_and_only_the_default_writes(box):
    server = box.web("api.test")
    box.write("~/readable", "content")
    box.mkdir("~/.npm/_logs")
    box.mkdir("~/.claude/debug")
    box.settings("user", {"sandbox": {"network": {"allowedDomains": ["api.test"]},
                                      "filesystem": {"denyRead": ["~/readable"]}}})
    defaults = ["/tmp/claude/x", f"{box.home}/.npm/_logs/x", f"{box.home}/.claude/debug/x"]
    assert writable(box, "x", f"{box.home}/x", "/tmp/x", *defaults) == defaults
    result = srt(box, "-c", f"cat ~/readable; echo; {STATUS} api.test:{server.port}")
    assert result.stdout == "content\n403\n" and "cordon config" not in result.stderr
    for env, expected in [({}, "/tmp/claude"), ({"CLAUDE_TMPDIR": "/b"}, "/b"),
                          ({"CLAUDE_CODE_TMPDIR": "/a", "CLAUDE_TMPDIR": "/b"}, "/a")]:
        assert srt(box, "printenv", "TMPDIR", env=env).stdout == expected + "\n"


def test_paths(user):
    for path in "out/keep", "a[1]/x", "a1/x", "private/key", "~/.npm/_logs/old":
        user.write(path, "content")
    user.prepare("git init -q out")
    configure(user, filesystem={"allowWrite": ["out", {"path": "a[1]", "literal": True}],
                                "denyWrite": ["./out/keep"], "denyRead": ["private", "~/.npm"]})
    assert writable(user, "x", "out/x", "out/keep", "out/.git/hooks/x", "a[1]/x", "a1/x",
                    f"{user.home}/.npm/_logs/x") == ["out/x", "a[1]/x"]
    assert srt(user, "cat", "private/key", "out/keep").stdout == "content"


def test_the_search_for_protected_paths_has_a_depth(user):
    files = [".mcp.json", "a/.mcp.json", "a/b/.mcp.json", "a/b/c/.mcp.json"]
    for path in files:
        user.write(path, "{}")
    for depth, open_files in ({}, files[3:]), ({"mandatoryDenySearchDepth": 4}, []), (
            {"mandatoryDenySearchDepth": 1}, files[1:]):
        configure(user, filesystem={"allowWrite": ["."]}, **depth)
        assert writable(user, *files) == open_files


def test_hosts(user):
    server = user.web("api.test", "bad.svc.test", "other.test")
    lists = {"allowedDomains": ["api.test", "*.svc.test"], "deniedDomains": ["bad.svc.test"]}
    line = f"for host in api bad.svc other; do {STATUS} $host.test:{server.port}; done"
    configure(user, network={**lists, "deniedDomainReasons": {"bad.svc.test": "use the mirror"}})
    result = srt(user, "-c", line)
    assert result.stdout == "200\n403\n403\n" and "use the mirror" in result.stderr
    configure(user, network={**lists, "deniedResolvedAddresses": [REMOTE + "/24"]})
    assert srt(user, "-c", line).stdout == "403\n403\n403\n" and len(server.requests) == 1


def test_the_parent_proxy_overrides_the_environment(user):
    parent, unused, direct = user.web(), user.web(), user.web("direct.test")
    configure(user, network={"allowedDomains": ["api.test", "direct.test"], "parentProxy": {
        "http": f"http://127.0.0.1:{parent.port}", "noProxy": "direct.test"}})
    result = srt(user, "curl", "-sS", "api.test/a", f"direct.test:{direct.port}/b",
                 env={"HTTP_PROXY": f"http://127.0.0.1:{unused.port}"})
    assert result.stdout == "hello\n" * 2
    assert [[request.path for request in server.requests] for server in (parent, unused, direct)] \
        == [["http://api.test/a"], [], ["/b"]]


def test_credentials_safe_directories_and_ignored_keys(user):
    server = serve(user)
    configure(user, network={"allowedDomains": ["api.test"], "tlsTerminate": {},
                             "allowLocalPorts": [1], "allowMachLookup": ["x"]},
              credentials={"envVars": [mask("TOKEN", injectHosts=["api.test"]), deny("GONE")]},
              git={"safeDirectories": ["/a", "/b"]}, allowPty=True, seccomp={"applyPath": "/x"},
              javaAgentJarPath="/x", ripgrep={"command": "rg"}, bwrapPath="/x", socatPath="/x",
              enableWeakerNetworkIsolation=False, ignoreViolations={"*": ["/x"]})
    user.env.update(TOKEN=TOKEN, GONE="1", GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="a.b",
                    GIT_CONFIG_VALUE_0="c")
    seen = environment(srt(user, "env", "-0"))
    assert re.fullmatch(SENTINEL, seen["TOKEN"]) and "GONE" not in seen
    result = srt(user, "-c", f"curl -sS -d $TOKEN {server.url}; git config a.b; "
                             "git config --get-all safe.directory")
    assert (result.stdout, result.stderr) == ("hello\nc\n/a\n/b\n", "")
    assert server.requests[0].body == TOKEN.encode()


def test_nested_user_namespaces_need_their_key(user):
    for allowed in False, True:
        configure(user, allowNestedUserNamespaces=allowed)
        result = srt(user, "-c", "unshare -U true && echo made || echo refused")
        assert result.stdout == ("made\n" if allowed else "refused\n")


def test_a_file_that_cannot_be_used_runs_nothing(user):
    no_switches = ["allowRead", "allowWrite", "askRead", "askWrite", "denyRead", "denyWrite",
                   "filterRequest", "mitmProxy"]
    faults = [
        ("", ".srt-settings.json"), (" \n", ".srt-settings.json"), ("{", ".srt-settings.json"),
        ("[]", ".srt-settings.json"), ('{"network": {}}', "filesystem"),
        ('{"sandbox": %s}' % document(), "network"),
        (document({"allowedDomains": ["https://api.test"]}), "allowedDomains"),
        (document({"allowedDomains": ["*"]}), "allowedDomains"),
        (document({"deniedResolvedAddresses": ["x"]}), "deniedResolvedAddresses"),
        (document(filesystem={"denyRead": [5]}), "denyRead"),
        (document(mandatoryDenySearchDepth=11), "mandatoryDenySearchDepth"),
        (document(credentials={"envVars": [mask("A")]}), "tlsTerminate"),
        (document(credentials={"envVars": [{"name": "A"}]}), "envVars"),
        (document({"tlsTerminate": {}}, credentials={"envVars": [mask("A", extract="x")]}),
         "extract has no group in parentheses\n"),
        (document({"tlsTerminate": {}, "allowedDomains": ["*.api.test"]},
                  credentials={"envVars": [mask("A", injectHosts=["api.test"])]}), "injectHosts"),
        *((document({key: True}), key) for key in no_switches),
    ]
    for text, cause in faults:
        user.write("~/.srt-settings.json", text)
        result = srt(user, "echo", "ran")
        assert (result.returncode, result.stdout) == (1, "") and cause in result.stderr, text
    configure(user).chmod(0)
    for result in srt(user, "echo", "ran"), srt(user, "-s", "missing.json", "echo", "ran"):
        assert (result.returncode, result.stdout) == (1, "") and ".json" in result.stderr
    configure(user, credentials={"envVars": [mask("A")], "allowPlaintextInject": True})
    result = srt(user, "echo", "ran")
    assert (result.stdout, result.stderr) == ("ran\n", "")


def test_the_control_descriptor_replaces_the_host_lists_of_a_running_command(user):
    server = user.web("api.test", "other.test")
    configure(user, network={"allowedDomains": ["api.test"]})
    reader, writer = os.pipe()
    run = user.spawn("cordon", "srt", "--control-fd", reader, "-c", f"""while read; do
        echo $(for host in api other; do {STATUS} $host.test:{server.port}; done
               ls /proc/$$/fd/{reader} 2>/dev/null; touch x 2>/dev/null && echo wrote); done""",
                     stdin=subprocess.PIPE, pass_fds=[reader])
    os.close(reader)

    def probe():
        print(file=run.stdin, flush=True)
        return run.stdout.readline()

    assert probe() == "200 403\n"
    wider = document({"allowedDomains": ["other.test"]}, {"allowWrite": ["."]})
    os.write(writer, f"\n  \r\n{wider}\nnot json\n".encode())
    assert "dropped" in run.stderr.readline()
    assert probe() == "403 200\n"
    os.write(writer, b'{"network": {"allowedDomains": ["api.test"]}}')
    os.close(writer)
    assert "dropped" in run.stderr.readline()
    assert probe() == "403 200\n"
    run.stdin.close()
    assert run.wait() == 0


@pytest.mark.parametrize("redirection, status", [
    ("3 3<control", 0), ("3 3</dev/null", 0), ("3", 1), ("3 3>x", 1), ("0", 1), ("x", 1)])
def test_which_control_descriptors_are_taken(user, redirection, status):
    user.write("control", document() + "\n")
    result = user.host("sh", "-c", f"cordon srt --control-fd {redirection} echo ran")
    assert (result.returncode, result.stdout) == (status, "" if status else "ran\n")
    assert ("--control-fd must be" in result.stderr) == bool(status)
