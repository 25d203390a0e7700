"""Without tracing, a refused path is found in the output and named with its rule and a cure."""

import json
import os
import random
import re
import shutil
import socket
import subprocess

import pytest

from box import bind
from test_hook import hook

ROFS = "Read-only file system"
ON = {"sandbox": {"enabled": True}}


def explained(box, line, **options):
    return box.sh(line, flags=["--explain"], **options)


def named(text):
    return re.findall(r"blocked \w+ (.*?) \(inferred", text)


def cures(text):
    return re.findall(r"to allow it: ([^\r\n]*)", text)


def on_terminal(box, line, **options):
    screen = box.terminal("cordon", "run", "-c", line, columns=250, rows=60, **options)
    return screen.wait(), screen.raw.decode(errors="replace")


def need(box, program):
    if not shutil.which(program, path=box.env["PATH"]):
        pytest.skip(f"{program} is not installed")


def test_on_a_terminal_the_path_is_named_and_logged_and_the_cure_works(box):
    status, text = on_terminal(box, "touch ~/x")
    assert status == 1 and text.index(ROFS) < text.index("blocked")
    assert f"{box.home}/x (inferred from the output): outside the writable directories" in text
    event, = map(json.loads, box.cordon("log", "--json").stdout.splitlines())
    assert (event["v"], event["kind"], event["verdict"]) == (1, "file", "deny")
    assert event["inferred"] and "(inferred)" in box.cordon("log").stdout
    box.prepare(*cures(text))
    assert on_terminal(box, "touch ~/x; ls /usr >/dev/null") == (0, "")


@pytest.mark.parametrize("way", ["gate", "serve", "hook", "prefix"])
def test_every_call_of_an_agent_is_explained(user, way):
    user.settings("user", ON)
    os.symlink("cordon", "/tmp/bin/cordon-prefix")
    line = "mkdir ~/out 2>&1 | tail -1"
    if way == "serve":
        server = user.spawn("cordon", "serve", stdin=subprocess.PIPE)
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "run", "params": {"command": line}}),
              file=server.stdin, flush=True)
        result = json.loads(server.stdout.readline())["result"]
        assert result["violations"] == [
            f"deny file-write {user.home}/out (inferred; outside the writable directories)"]
        out, err = result["stdout"], result["stderr"]
    else:
        result = user.host(*{"gate": ["cordon", "gate", "-c", line],
                             "hook": ["bash", "-c", hook(user, line)["updatedInput"]["command"]],
                             "prefix": ["cordon-prefix", line]}[way])
        assert result.returncode == 0
        out, err = result.stdout, result.stderr
    assert out.endswith(ROFS + "\n") and named(err) == [f"{user.home}/out"]
    user.prepare(*cures(err))
    assert user.sh("touch ~/out/f").returncode == 0


JAVA = "class A { public static void main(String[] a) throws Exception { %s; } }"
TOOLS = {
    "touch": ("touch ~/'d/a b'", "d/a b"),
    "apostrophe": ('touch ~/"d/it\'s"', "d/it's"),
    "relative": ("touch ../../home/d/x", "d/x"),
    "link": ("ln -sfn ~/d l; touch l/x", "d/x"),
    "mkdir": ("mkdir -p ~/.tool/a/b", ".tool"),
    "cp": ("cp /etc/passwd ~/d/p", "d/p"),
    "mv": ("touch f; mv f ~/d/f", "d/f"),
    "rm": ("rm ~/d/old", "d/old"),
    "ln": ("ln -s /etc/passwd ~/d/l", "d/l"),
    "tee": ("tee ~/d/old", "d/old"),
    "sed": ("sed -i s/a/b/ ~/d/old", "d/sed"),
    "mktemp": ("mktemp -d -p ~/d", "d/tmp."),
    "tar": ("tar cf ~/d/t.tar /etc/hosts", "d/t.tar"),
    "bash": ("echo >~/d/'a b'", "d/a b"),
    "dash": ("dash -c 'echo >~/d/x'", "d/x"),
    "zsh": ("zsh -fc 'echo >~/d/x'", "d/x"),
    "fish": ("fish -Nc 'echo >~/d/x'", "d/x"),
    "git": ("git init -q ~/repo", "repo"),
    "git clone": ("[ -d s ] || git init -q s; git clone -q s ~/d/a/b", "d/a"),
    "python3": ("python3 -c 'open(\"/tmp/home/d/x\", \"w\")'", "d/x"),
    "python3 makedirs": ("python3 -c 'import os; os.makedirs(\"/tmp/home/.t/a\")'", ".t"),
    "node": ("node -e 'fs.writeFileSync(\"/tmp/home/d/x\", \"\")'", "d/x"),
    "node mkdir": ("node -e 'fs.mkdirSync(\"/tmp/home/.t/a\", {recursive: true})'", ".t"),
    "make": ("make -f <(printf 'a:\\n\\tinstall -D /etc/hosts ~/.t/h\\n')", ".t"),
    "cc": ("echo 'int main(){}' | cc -xc - -o ~/d/a.out", "d/a.out"),
    "java": ("echo '%s' >A.java; java A.java"
             % (JAVA % 'new java.io.FileWriter("/tmp/home/d/x")'), "d/x"),
    "printf": ("mkdir ~/.t || printf 'error: failed to create directory `%s`\\n\\nCaused by:\\n"
               f"  {ROFS} (os error 30)\\n' ~/.t | grep --color=always -E '^|error|home'", ".t"),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_real_tools_are_understood_and_cured(user, tool):
    line, path = TOOLS[tool]
    if tool.split()[0] in ("dash", "zsh", "fish", "node", "java", "make", "cc"):
        need(user, tool.split()[0])
    user.write("~/d/old", "")
    text = on_terminal(user, f"exec <&-; {line}" if tool == "tee" else line)[1]
    assert any(found.startswith(f"{user.home}/{path}") for found in named(text)), text
    for cure in cures(text):
        user.prepare(cure)
    again = explained(user, "mkdir -p ~/.t/a" if tool == "printf" else line)
    assert again.returncode == 0 and "cordon:" not in again.stderr, again.stderr


@pytest.mark.parametrize("language", ["de", "fr", "ja", "ru"])
def test_other_languages(user, language):
    user.mkdir("~/d")
    locales = user.mkdir("~/locales")
    if user.host("localedef", "-i", "C", "-f", "UTF-8", locales / "xx_XX.UTF-8").returncode > 1:
        pytest.skip("no locale can be compiled")
    bind(locales, "/usr/lib/locale")  # with LOCPATH, the C library leaks
    env = {"LANG": "xx_XX.UTF-8", "LANGUAGE": language}
    result = explained(user, "touch ~/d/a; mkdir ~/d/b; echo >~/d/c", env=env)
    if ROFS in result.stderr:
        pytest.skip("the C library has no translations here")
    assert named(result.stderr) == [f"{user.home}/d/{name}" for name in "abc"], result.stderr


def test_rules_are_named_and_never_proposed_away(user):
    user.prepare("git init -q; mkdir deploy ~/secret; touch deploy/plan ~/secret/key ~/token")
    user.settings("user", {"sandbox": {"filesystem": {
        "denyRead": ["~/secret", "~/token"], "denyWrite": [f"{user.project}/deploy"]}}})
    result = explained(user, "rm deploy/plan; echo >.git/hooks/x; cat ~/secret/key ~/token;"
                             "mkdir ~/.codex ~/.cargo; touch ~/.bashrc ~/.x.lock; mktemp -p ~")
    assert len(named(result.stderr)) == 9 and not cures(result.stderr), result.stderr
    for words in "denyWrite", "denyRead", "settings.json", "git runs programs", "step outside":
        assert words in result.stderr


def test_an_absent_protected_file_is_named(user):
    result = explained(user, "echo >.mcp.json")
    assert named(result.stderr) == [f"{user.project}/.mcp.json"] and "protected" in result.stderr


def test_output_that_the_policy_does_not_bear_out_is_not_believed(user):
    user.write("~/mine", "", mode=0)
    result = explained(user, f"""touch f; cat ~/absent ~/mine; ls -d ~ /usr /tmp; mkdir d
        echo "touch: cannot touch '$PWD/f': {ROFS}"; echo "/bin/sh: 1: cannot create f: {ROFS}"
        echo "rm: cannot remove 'd': Device or resource busy"; echo 'x: /no/such/file: {ROFS}'
        echo "rm: cannot remove '$HOME/mine': Device or resource busy"; echo {ROFS}""")
    assert result.returncode == 0 and "denied" in result.stderr and "cordon:" not in result.stderr


def test_nothing_is_told_of_what_a_hidden_directory_holds(user):
    user.mkdir("~/secret")
    user.settings("user", {"sandbox": {"filesystem": {"denyRead": ["~/secret", "~/secret/*.pem"]}}})
    line = ("cat ~/secret/{a.pem,link,link/x}; echo \"x: $HOME/secret/link/../../y: %s\"" % ROFS)
    empty = explained(user, line).stderr
    user.prepare("cd ~/secret; touch a.pem; mkdir -p ~/far/away; ln -s ~/far/away link")
    assert explained(user, line).stderr == empty and len(named(empty)) == 4


def test_a_hidden_file_that_a_tool_needs_can_be_masked_instead(user):
    file = user.write(".env", "TOKEN=secret\n")
    user.settings("user", {"permissions": {"deny": ["Read(./.env)"]}})
    assert "mask it in place of that entry" in explained(user, "cat .env").stderr
    user.settings("user", {"sandbox": {"credentials": {"files": [
        {"path": str(file), "mode": "mask", "extract": "=(.*)"}]}}})
    shown = explained(user, "cat .env").stdout
    assert shown.startswith("TOKEN=") and "secret" not in shown


def test_with_no_path_to_be_found_trace_is_named(user):
    result = explained(user, "cd; touch x")
    assert "--trace" in result.stderr and not named(result.stderr)
    assert explained(user, "exit 3").stderr == ""


def test_tmp_is_cured_by_private_tmp(user):
    line = "mkdir /tmp/job && touch /tmp/job/x"
    assert cures(explained(user, line).stderr) == ["cordon config set cordon.privateTmp true"]
    user.cordon("learn", "--apply", "-c", line)
    assert user.saved("local") == {"cordon": {"privateTmp": True}} and user.sh(line).returncode == 0
    user.settings("managed", {"cordon": {"privateTmp": False}})
    assert "privateTmp" not in explained(user, line).stderr


def test_a_workspaces_package_is_cured_by_writable_root(user):
    need(user, "npm")
    user.prepare("git init -q")
    user.write("package.json", '{"workspaces": ["packages/*"]}')
    user.write("packages/a/package.json", '{"name": "a", "version": "1.0.0"}')
    line = "npm i --offline --no-audit --no-update-notifier"
    text = on_terminal(user, line, cwd="packages/a")[1]
    assert cures(text) == ["cordon config set cordon.writableRoot repository"], text
    assert not cures(explained(user, "touch ../../.envrc", cwd="packages/a").stderr)
    user.prepare(*cures(text), cwd="packages/a")
    assert user.sh(line, cwd="packages/a").returncode == 0


@pytest.mark.parametrize("make, remove", [("git clone -q . x", "rm -rf x"),
                                          ("git worktree add -q x", "git worktree remove x"),
                                          ("git worktree add -q x", "rm -rf x")])
def test_a_removal_that_stops_halfway_is_named_with_how_to_finish(user, make, remove):
    user.prepare(f"git init -q; touch f; git add f; git commit -qm m; {make}")
    assert "rm -rf" not in explained(user, "rm x/.git x/.git/hooks/*").stderr
    result = explained(user, remove)
    assert result.returncode != 0 and 1 <= len(named(result.stderr)) <= 3, result.stderr
    assert "protected" in result.stderr
    user.prepare(*re.findall(r"to finish, outside the sandbox: (.*)", result.stderr))
    assert not user.path("x").exists() and user.prepare("git worktree list").count("\n") == 1


def test_installing_a_hook_is_told_what_was_refused(user):
    need(user, "pre-commit")
    user.prepare("git init -q")
    result = explained(user, "PRE_COMMIT_HOME=$TMPDIR pre-commit install")
    assert f"{user.project}/.git/hooks/pre-commit" in named(result.stderr), result


@pytest.mark.parametrize("kind", ["pipe", "socket", "file"])
def test_bytes_order_and_status_stay(user, kind):
    line = ("for i in {1..3000}; do echo o$i; echo e$i >&2; done; touch ~/x;"
            "head -c 1000000 /dev/zero; exit 7")
    if kind == "file":
        user.write("log", f"old: {user.home}/earlier: {ROFS}\n")
        reader, writer = open(user.path("log"), "rb"), open(user.path("log"), "ab")
        reader.read()
    elif kind == "pipe":
        reader, writer = map(open, os.pipe(), ("rb", "wb"))
    else:
        ours, writer = socket.socketpair()
        reader = ours.makefile("rb")
    process = user.spawn("cordon", "run", "--explain", "-c", line, stdout=writer, stderr=writer)
    writer.close()
    if kind == "file":
        process.wait()
    own, report = reader.read().decode().split("cordon: ", 1)
    assert own == ("".join(f"o{i}\ne{i}\n" for i in range(1, 3001))
                   + f"touch: cannot touch '{user.home}/x': {ROFS}\n" + "\0" * 1000000)
    assert process.wait() == 7 and named(report) == [f"{user.home}/x"]


def test_the_ends_of_a_tapped_pipe_notice_each_other(user):
    assert user.prepare("cordon run --explain yes | head -1; echo ${PIPESTATUS[0]}") == "y\n141\n"
    process = user.spawn("cordon", "run", "--explain", "-c", "echo all; exec >&-; read",
                         stdin=subprocess.PIPE)
    assert process.stdout.read() == "all\n" and process.poll() is None
    unread = user.spawn("cordon", "run", "--explain", "--timeout", "0.3", "yes")
    assert unread.wait(20) == 124


def test_random_output_passes_unchanged_and_stays_text(user):
    chance = random.Random(1)
    pieces = [ROFS, "Device or resource busy", "No such file or directory", "/tmp/home/", "../",
              "\033[", "\033]", "\033", "\n", "\r", "\0", ": ", " (", " @ ", "'", '"', "`", "«",
              "»", "‘", "’", "mkdir ", "rm ", " ", "/", "~", "x" * 3000, "\n  "]
    text = "".join(chance.choices(pieces, k=20000)).encode()
    user.write("text", text)
    result = explained(user, "cat text; exit 1", text=False)
    assert (result.returncode, result.stdout) == (1, text) and b"\033" not in result.stderr
    assert result.stderr and all(line[:8] == b"cordon: " for line in result.stderr.splitlines())


def test_what_the_command_left_running_is_named(box):
    result = box.sh("setsid sleep 99 & until grep -q sleep /proc/$!/comm; do :; done")
    assert result.returncode == 0 and result.stderr.count("\n") == 1
    assert "ended 1 process that the command left running (sleep)" in result.stderr
    assert box.sh("sleep 99 & kill $!").stderr == ""


def test_trace_does_not_call_a_quarantined_write_refused(user):
    result = user.sh("echo x >opencode.json && echo wrote", flags=["--trace"])
    assert result.stdout == "wrote\n" and "quarantined" in result.stderr
    assert "blocked" not in result.stderr and "deny" not in user.cordon("log").stdout


def test_learn_proposes_what_lasts(user):
    user.mkdir("~/store")
    user.cordon("learn", "--apply", "-c", "cd; mkdir .a.lock store/db.lock store/jobX4f9Q .codex;"
                "touch .b.tmp .c.$$.12345 .d-Xk3fZq .toolrc; mkdir .gradle")
    assert sorted(user.saved("local")["sandbox"]["filesystem"]["allowWrite"]) == [
        "~/.toolrc", "~/store"]


@pytest.mark.parametrize("shell, file, content", [
    ("bash", ".bashrc", "PROMPT_COMMAND='PS1=\"own$?> \"'"),
    ("zsh", ".zshrc", "theme() { PS1='own%?> ' }; precmd_functions+=(theme)"),
    ("fish", ".config/fish/config.fish", "function fish_prompt; echo \"own$status> \"; end"),
    ("dash", ".shrc", "")])
def test_the_shells_prompt_says_where_it_runs(user, shell, file, content):
    need(user, shell)
    user.write(f"~/{file}", content + "\n")
    screen = user.terminal("cordon", "shell", env={"SHELL": f"/bin/{shell}", "PS1": "own$?> "})
    screen.expect("(cordon) own0>")
    screen.send("false\r")
    screen.expect("(cordon) own1>")
    assert "(cordon) (cordon)" not in screen.text


def test_javas_temporary_files_are_cured_by_private_tmp(user):
    need(user, "java")
    user.write("A.java", JAVA % 'java.io.File.createTempFile("abc", null)')
    user.prepare(*cures(explained(user, "java A.java").stderr))
    assert user.sh("java A.java").returncode == 0
