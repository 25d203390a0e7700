"""`cordon gate` running calls, its prompts on a plain terminal, and the lexer against bash."""

import json
import os
import random

import pytest

from client import Client

AUTO = {"enabled": True}
REGULAR = {"enabled": True, "autoAllowBashIfSandboxed": False}


def gate(box, line, *flags, **options):
    return box.cordon("gate", *flags, "-c", line, **options)


def test_a_sandboxed_call_passes_on_its_output_and_status(box):
    box.settings("user", {"sandbox": AUTO})
    result = gate(box, "echo $BASH_VERSINFO $CORDON; touch ~/x; exit 7", env={"SHELL": "/bin/sh"})
    assert (result.returncode, result.stdout) == (7, "5 1\n")
    assert "Read-only file system" in result.stderr


def test_the_shell_is_the_first_working_bash_or_zsh(user):
    mine = user.mkdir("/tmp/mine") / "bash"
    mine.symlink_to("/bin/bash")
    for env in ({"CLAUDE_CODE_SHELL": mine, "SHELL": "/bin/bash"},
                {"CLAUDE_CODE_SHELL": "/nowhere/zsh", "SHELL": mine},
                {"CLAUDE_CODE_SHELL": "/bin/sh", "SHELL": mine}):
        assert gate(user, "echo $0", env=env).stdout == f"{mine}\n"


def test_a_refused_call_does_not_run_and_its_cure_works(user):
    user.settings("user", {"sandbox": REGULAR})
    refused = gate(user, "touch made")
    assert (refused.returncode, user.path("made").exists()) == (126, False)
    user.prepare(refused.stderr.split("to allow it: ")[1])
    assert gate(user, "touch made").returncode == 0 and user.path("made").exists()


def test_an_excluded_call_runs_outside_but_run_only_mentions_gate(user):
    user.settings("user", {"sandbox": {**AUTO, "excludedCommands": ["touch *"]},
                           "permissions": {"allow": ["Bash(touch *)"]}})
    inside = user.sh("touch ~/x")
    assert "cordon gate -c 'touch ~/x'" in inside.stderr and not user.path("~/x").exists()
    assert gate(user, "cat /dev/null; touch ~/x").returncode == 1
    assert gate(user, "touch ~/x").returncode == 0 and user.path("~/x").exists()


def test_an_unsandboxed_call_gets_a_temp_directory_if_it_names_one_and_can_time_out(user):
    user.settings("user", {"permissions": {"allow": ["Bash(sleep *)"]}, "env": {"FROM": "file"}})
    assert gate(user, 'echo "$TMPDIR $FROM $CORDON"').stdout == "/tmp file \n"
    assert gate(user, "sleep 60", "--timeout", "0.1").returncode == 124


def test_a_rule_can_test_the_timeout_of_a_call(user):
    user.settings("user", {"sandbox": AUTO, "permissions": {"deny": ["Bash(timeout:600000)"]}})
    statuses = [gate(user, "true", "--timeout", seconds).returncode for seconds in ("60", "600")]
    assert statuses == [0, 126]


def test_violations_follow_the_stderr_unless_ignored(user):
    user.settings("user", {"sandbox": {**AUTO, "ignoreViolations": {"quiet": ["b.example.test"]}}})
    line = "curl -s http://a.example.test/ http://b.example.test/; touch ~/x"
    refusal = "deny network-outbound {}.example.test:80 (host is not on the allow list)\n".format
    assert gate(user, line).stderr.endswith(
        f"\n<sandbox_violations>\n{refusal('a')}{refusal('b')}</sandbox_violations>\n")
    assert gate(user, line + " # quiet", "--trace").stderr.endswith(
        f"\n<sandbox_violations>\n{refusal('a')}deny openat {user.home}/x\n</sandbox_violations>\n")


@pytest.mark.parametrize("strict, status", [(False, 0), (True, 125)])
def test_without_a_sandbox_a_call_warns_or_fails(user, strict, status):
    user.settings("user", {"sandbox": {**AUTO, "failIfUnavailable": strict}})
    forbid = "echo 0 >/proc/sys/user/max_user_namespaces; exec cordon gate -c \"$0\""
    result = user.host("unshare", "-Ur", "sh", "-c", forbid, "echo ran")
    assert (result.returncode, result.stdout) == (status, "" if strict else "ran\n")
    assert "user namespace" in result.stderr
    uncovered = user.host("unshare", "-Ur", "sh", "-c", forbid, "touch made")
    assert uncovered.returncode in (125, 126) and not user.path("made").exists()


def test_root_is_refused_bypass_outside_a_sandbox(box):
    flag = "--dangerously-skip-permissions"
    assert gate(box, "touch a", flag).returncode == (125 if box.as_root else 0)
    assert gate(box, "touch b", flag, env={"IS_SANDBOX": "1"}).returncode == 0


def test_a_prompt_shows_the_call_and_saves_a_rule_for_each_part(user):
    user.settings("user", {"sandbox": REGULAR})
    screen = user.terminal("cordon", "gate", "-c", "ls && touch a \033[2J; mkdir b")
    screen.expect("Bash command", "touch a \\x1b[2J; mkdir b", "3. No")
    assert "don't ask again" not in screen.text  # it could not show all that it would allow
    screen.answer("n")
    assert screen.wait() == 126 and not user.path("a").exists()

    screen = user.terminal("cordon", "gate", "-c", "ls && touch a; mkdir b")
    screen.expect("2. Yes, and don't ask again for Bash(touch a), Bash(mkdir b)")
    screen.answer("2")
    assert screen.wait() == 0 and user.path("b").is_dir()
    assert user.saved("local") == {"permissions": {"allow": ["Bash(touch a)", "Bash(mkdir b)"]}}


def test_a_retry_prompt_says_unsandboxed_and_can_save_a_prefix(user):
    user.settings("user", {"sandbox": AUTO})
    screen = user.terminal("cordon", "gate", "--dangerously-disable-sandbox", "-c", "touch ~/x")
    screen.expect("Bash command (unsandboxed)", "4. Yes, and don't ask again for Bash(touch *)")
    screen.answer("4")
    assert screen.wait() == 0 and user.path("~/x").exists()
    assert user.saved("local") == {"permissions": {"allow": ["Bash(touch *)"]}}


def test_the_prefix_always_sandboxes_and_passes_everything_through(box):
    box.settings("user", {"sandbox": {"excludedCommands": ["*"]},
                          "permissions": {"deny": ["Bash(cat)"]}})
    box.path("/tmp/bin/cordon-prefix").symlink_to("cordon")
    result = box.host("cordon-prefix", "cat; touch ~/x; exit 9", input="through\n")
    assert (result.returncode, result.stdout) == (9, "through\n")
    assert not box.path("~/x").exists()


FRAGMENTS = ["'", '"', "`", "\\", "\\\n", "$", "$(", ")", "(", "{ ", "; }", "${x:-", "}", "#", " ",
             ";", "\n", "&&", "||", "|", "&", "<<E\n", "<<'E'\n", "\nE\n", "$'", "\\'", "<(", "=",
             "$((", "))", " 2>&1 ", ">&-", "[", "]", "x=", "! ", "time ", "in ", "esac", ";;", "\t"]
SHAPES = ["{}; {}", "{} && {}", "{} | {}", "{}\n{}", "{} $({})", '{} "$({})"', "{} `{}`",
          "({}); {}", "{{ {}; }}; {}", "if {}; then {}; fi", "for x in 1; do {}; {}; done",
          "{} '{}'", "case a in a) {};; b) {};; esac", "{} <<E\n$({})\nE\n", "{} # {}",
          "{} ${{x:-$({})}}", "nice {}; command {}", "{} <({})", '{} "{}"', "x=$({}) {}"]
STUBS = [f"stub{letter}" for letter in "abcdefgh"]


def random_line(chance, depth=3):
    if depth == 0 or chance.random() < 0.25:
        return chance.choice(STUBS) + chance.choice([" ", " a", " 'a b'", ' "$x"', " \\;"])
    line = chance.choice(SHAPES).format(random_line(chance, depth - 1),
                                        random_line(chance, depth - 1))
    while chance.random() < 0.25:
        at = chance.randrange(len(line) + 1)
        line = line[:at] + chance.choice(FRAGMENTS) + line[at:]
    return line


def test_every_command_that_bash_runs_is_one_that_the_lexer_saw(user):
    """With one stub left out of the allow rules, a line in which bash runs it is never allowed.

    Set LEXER_SEED to try other lines.
    """
    chance = random.Random(int(os.environ.get("LEXER_SEED", 20)))
    lines = [random_line(chance) for _ in range(1500)]
    allowed = {}
    for missing in STUBS[:4]:
        rules = [f"Bash({stub} *)" for stub in STUBS if stub != missing]
        client = Client(user, "--settings", json.dumps({"permissions": {"allow": rules}}))
        for line in lines:
            if client.call("check", kind="command", target=line)["verdict"] == "allow":
                allowed.setdefault(line, set()).add(missing)

    # No program is on PATH: bash reports each name that it would have run, and runs nothing.
    user.write("lines", "".join(line + "\0" for line in allowed))
    user.write("record", 'command_not_found_handle() { while [ "$1" = nice ]; do shift; done\n'
               'echo "$n $1" >>/tmp/work/project/ran; }; PATH=/nowhere; n=0\n'
               'while IFS= read -rd "" line; do\n'
               '(eval "$line"; wait) </dev/null; n=$((n+1)); done\n')
    user.prepare("bash record <lines 2>&1 | cat >/dev/null")
    ran = [entry.split(" ", 1) for entry in user.path("ran").read_text().splitlines()]
    allowed = list(allowed.items())
    assert len(allowed) > 300 and len(ran) > 600
    unseen = [(allowed[int(n)][0], name) for n, name in ran
              if name not in STUBS or name in allowed[int(n)][1]]
    assert not unseen
