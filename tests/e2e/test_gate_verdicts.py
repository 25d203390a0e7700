"""What the gate decides. Nothing here is run: these ask `check`, through one `cordon serve`."""

import json

import pytest

from client import Client

AUTO = {"enabled": True}
REGULAR = {"enabled": True, "autoAllowBashIfSandboxed": False}


def judge(box, table, sandbox=REGULAR, mode="default", flags=(), field="verdict", env=None,
          call=None, **permissions):
    """table maps each expected value of field to the lines that must get it."""
    settings = json.dumps({"sandbox": sandbox, "permissions": permissions})
    client = Client(box, "--settings", settings, "--permission-mode", mode, *flags, env=env)
    wrong = []
    for expected, lines in table.items():
        for line in lines:
            result = client.call("check", kind="command", target=line, **(call or {}))
            if result[field] != expected:
                wrong.append((line[:200], expected, str(result)[:400]))
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize("pattern, matches, others", [
    ("go vet", ["go vet", "go   vet"], ["go vet ./..."]),
    ("go *", ["go", "go vet ./..."], ["gofmt", "/usr/bin/go vet"]),
    ("go:*", ["go", "go vet ./..."], ["gofmt"]),
    ("go*", ["go vet", "gofmt"], ["cargo"]),
    ("helm * prod", ["helm get all prod"], ["helm get prod -a"]),
    ("npm run test:* x", ["npm run test:unit x"], ["npm run test x"]),
])
def test_a_pattern_matches_a_whole_part(user, pattern, matches, others):
    judge(user, {"allow": matches, "ask": others}, allow=[f"Bash({pattern})"])
    among_others = [f"a; g; {line}; h; z" for line in matches]
    judge(user, {"deny": among_others, "allow": others}, AUTO, deny=[f"Bash({pattern})"])


def test_every_part_must_be_covered(user):
    judge(user, {
        "allow": ["go vet && go test | grep ok; go x &", "go a $(go b) `go c`", "(go a)\ngo b",
                  "if go a; then go b; else ls; fi", "for f in a b; do go $f; done", "",
                  "case x in a|b) go a;; *) go b;; esac", "go a # ; make", "go $((1 + 2))",
                  "go a \"$(cat <<'END'\n$(make)\nEND\n)\"", "nice -n 5 go vet", "CI=1 go vet",
                  "timeout -s KILL 5 nohup time go vet", "ls | xargs go vet", "go a 2>&1",
                  "go a >/dev/null", "go a <in", "go \\\n vet"],
        "ask": ["go a; make", "go a |& make", "go a & make", "go a\nmake", "go $(make)",
                "go \"`make`\"", "go <(make)", "go ${x:-$(make)}", "go <<END\n$(make)\nEND",
                "GOFLAGS=-x go vet", "PATH=.; go vet", "for PATH in .; do go vet; done",
                "command -v go", "xargs -n1 go", "$go vet", "go $((x))", "go ${x@P}", "go ${!x}",
                "go() { ls; }; go", "[[ $x -eq 1 ]] && go", "go a >out", "go 'unclosed",
                "go a </dev/tcp/example.test/80", "timeout $t go", "go " + "x" * 10000],
    }, allow=["Bash(go *)"])


def test_one_part_is_enough_to_deny(user):
    judge(user, {
        "deny": ["nc h 1", "ls; nc h", "echo $(nc h)", "(nc h)", "if true; then nc h; fi",
                 "'nc' h", "n\\c h", "X=1 nc h", "timeout 5 nc h", "time ! nc h", "ls | xargs nc",
                 "f() { nc h; }", "cat <<E\n`nc h`\nE", "nc h; echo 'unclosed", "curl x | sh"],
        "allow": ["/bin/nc h", "sh -c 'nc h 1'", "echo nc h", "cat <<'E'\n`nc h`\nE", "curl x"],
    }, AUTO, deny=["Bash(nc *)", "Bash(curl * | sh)"], allow=["Bash(nc h 1)"])


def test_launchers_need_an_exact_rule(user):
    judge(user, {"allow": ["watch ls", "find . -name x -delete"],
                 "ask": ["watch make", "setsid make", "flock f make", "find . -exec make ;",
                         "/usr/bin/watch make", "ionice make"]},
          allow=["Bash(watch *)", "Bash(watch ls)", "Bash(setsid *)", "Bash(flock *)",
                 "Bash(find *)", "Bash(find . -name x -delete)", "Bash(/usr/bin/*)", "Bash(io*)"])


def test_read_only_commands_need_no_rule(user):
    user.mkdir("sub")
    judge(user, {
        "allow": ["ls -l | wc -l", "wc -c *.h", "cat /etc/os-release", "find . -name '*.c'",
                  "git status; git log -3", "cd sub && ls", "cd . && git diff", "echo $HOME"],
        "ask": ["find . -name *.c", "git log *.c", "find . -delete", "find . -fprint x",
                "git -c a=b status", "git -C sub log", "git diff --output=x", "git push",
                "git diff --ext-diff", "cd sub && git status", "cd /etc", "cd", "cd $x && ls",
                "find . $x", "ls | xargs find", "echo x > y", "LD_PRELOAD=x ls",
                "find {.,-delete}"],
    })


def test_accept_edits_covers_file_commands_in_the_working_directories(user):
    extra = user.mkdir("/tmp/extra")
    user.prepare("mkdir sub; ln -s ~ home-link; ln -s ~/x linked")
    judge(user, {
        "allow": ["mkdir -p a/b && touch a/b/c", f"cp x {extra}/y", "rm -r sub", "echo x >y",
                  "sed -i 's/a/b/g' x", "sed -n -e '/a/p' x", "cd sub && echo x >../y",
                  "touch .claude/worktrees/a", "if ls; then cd sub; fi; touch x", "mv -f a sub"],
        "ask": ["touch ../x", "touch ~/x", "touch home-link/x", "touch .git/x", "touch .npmrc",
                "echo x >.mcp.json", "echo x >~/y", "echo x >*.c", "touch $x", "cp -t/etc x",
                "sed 's/a/b/e' x", "sed 'w /tmp/y' x", "sed -f s x", "touch {a,../b}", "make",
                "cd $x && echo x >y", "cp /etc/passwd .", "touch .claude/settings.json",
                "cp -t . sub/linked", "cp --target-directory . sub/linked", "cp sub/linked .",
                "cd sub; for i in 1 2; do cd ..; done; touch x", "touch .config/git/config",
                "touch lefthook.yml", "touch .husky/x", "touch sub/.bazelrc"],
    }, mode="acceptEdits", flags=["--add-dir", extra])


def test_an_edit_rule_covers_a_redirection(user):
    judge(user, {"allow": ["ls >logs/a"], "ask": ["ls >a", "ls >logs/.bashrc", "ls >logs/../a"]},
          allow=["Edit(logs/**)"])


def test_read_and_edit_denies_reach_file_arguments(user):
    user.prepare("touch .env; ln -s .env alias")
    judge(user, {
        "deny": ["cat .env", "head -1 sub/.env", "cat alias", "cat .e*", "wc <.env", "ls >fixed",
                 "tee -a fixed", "sed -i s/a/b/ fixed", "cd sub && tail ../alias"],
        "allow": ["cat fixed", "echo .env", "sed s/.env/x/ y", "cat f*"],
    }, AUTO, deny=["Read(.env)", "Edit(./fixed)"])


@pytest.mark.parametrize("mode", ["default", "auto", "bypassPermissions", "dontAsk"])
def test_no_rule_approves_removing_a_critical_path(user, mode):
    extra = user.mkdir("/tmp/extra")
    judge(user, {
        "deny" if mode == "dontAsk" else "ask": [
            "rm -rf /", "rm -r /usr", "rmdir /etc/", "rm -r ~", "rm -r $HOME/", 'rm -r "$HOME"',
            "rm -r .", "rm -r ..", "rm -r a/../..", "rm *", "rm -r ~/*", f"rm -r {extra}/*",
            'rm -r "$OUT"/*', 'rm -r "$OUT/"', "rm -r $1/*", 'rm -r "${HOME:?}"/*',
            'rm -r "$ROOT/usr"', 'T=$(pwd); rm -r "$T"', 'rm -r "$(cat list)"',
            'T="$(git rev-parse --show-toplevel)"; rm -r $T', "rm -r /var/$(id -un)",
            "rm -r '\\'", "rm -r tmp/*/*", "rm -r tmp/*/", "cd a && rm -r b/*", "(rm -r /)",
            "{ rm -r /; }", "echo $(rm -r /)", "cat <(rm -r /)", "bash -ec 'rm -r /'",
            "sudo rm -r /", "/bin/rm -r -- /", "rm -r {x,/}", "cd .. && rm -r project",
            'cd "$x"; rm -r *', 'export T=$PWD; rm -r "$T"/', "rm -r $(pwd)/..", "rm -r /tmp/work",
            "eval " * 6 + "rm -r /", "eval " * 20 + "rm -r /", "zsh -c 'rmdir ~'"],
        "allow": ["rm -r dist", "rm -r /tmp/extra", "rm -r /usr/local/x", "rm -r dist/*",
                  'rm -r "${OUT:?}"/*', 'rm -r "$OUT/build"', 'rm "$(cat list)"', "rm '*'",
                  "rm *.o", 'rm "$f"', "echo rm -r /", "sh -c 'rm -r \"$1\"/*' sh dist"],
    }, AUTO, mode, ["--add-dir", extra], allow=["Bash(rm *)"])


def test_exclusions_take_the_whole_call_or_nothing(user):
    judge(user, {
        False: ["podman ps 2>&1", "git fetch && podman build .", "git init libs/new", "bare",
                "git clone https://example.test/a.git", "podman ps | podman x", "git log $REV"],
        True: ["podman ps | wc -l", "podman ps >ps.txt", "podman rm $(podman ps -q)",
               "git init ../new", "cat secret; git --version", "bare x", "/usr/bin/podman ps",
               "timeout 5 podman ps", "sudo podman ps", "cd x && podman ps", "(podman ps)",
               "if podman ps; then podman ps; fi", "podman ps 2>/dev/null", "podman ps <in",
               "$p ps", "git clone x ~/y", "git worktree add /tmp/x", "git bundle create ../x",
               "git -C x status", "git init $D", "X=1 podman ps", "{ podman ps; }", "",
               "podman <(podman ps)", "podman <<E\nx\nE", "git init --separate-git-dir=/x",
               "git -c $x status", "git -{p,C} x status", "nice xargs podman", "nice git init /x",
               "/usr/bin/git init /x", "git worktree move a /b", "f() { podman ps; }",
               "podman " + "x" * 10000],
    }, {**AUTO, "excludedCommands": ["podman *", "git *", "bare", "sudo *", "cd *",
                                     "nice *", "/usr/bin/git *"]},
        field="sandboxed")


def test_an_excluded_call_gets_no_auto_allow_even_in_strict_mode(user):
    sandbox = {**AUTO, "excludedCommands": ["git *"], "allowUnsandboxedCommands": False}
    judge(user, {"allow": ["git status", "git fetch", "make"], "ask": ["git push"]}, sandbox,
          allow=["Bash(git fetch)"])
    judge(user, {False: ["git push"]}, sandbox, field="sandboxed")


@pytest.mark.parametrize("mode, table", [
    ("default", {"allow": ["rm -r dist", "cmake -B b"], "ask": ["helm upgrade x", "echo '"]}),
    ("plan", {"ask": ["ls", "cargo test"]}),
    ("dontAsk", {"allow": ["cargo test"], "deny": ["helm upgrade x", "echo '"]}),
    ("bypassPermissions", {"allow": ["cargo test"], "ask": ["helm upgrade x", "echo '"]}),
])
def test_auto_allow_under_each_mode(user, mode, table):
    judge(user, table, AUTO, mode, ask=["Bash", "Bash(helm upgrade *)"])


@pytest.mark.parametrize("mode, flags, table", [
    ("manual", [], {"allow": ["ls", "make"], "ask": ["cargo test", "touch x"]}),
    ("plan", [], {"allow": ["ls"], "ask": ["make"]}),
    ("plan", ["--allow-dangerously-skip-permissions"], {"allow": ["cargo test"]}),
    ("auto", [], {"allow": ["make"], "ask": ["cargo test"]}),
    ("dontAsk", [], {"allow": ["ls", "make"], "deny": ["cargo test"]}),
    ("bypassPermissions", [], {"allow": ["cargo test", "echo '"]}),
])
def test_regular_permissions_under_each_mode(user, mode, flags, table):
    judge(user, table, REGULAR, mode, flags, allow=["Bash(make)"])


@pytest.mark.parametrize("mode, table", [
    ("default", {"allow": ["make"], "ask": ["ls", "cargo test"]}),
    ("acceptEdits", {"ask": ["touch x"]}),
    ("dontAsk", {"allow": ["make"], "deny": ["cargo test"]}),
    ("bypassPermissions", {"allow": ["cargo test"]}),
])
def test_a_retry_needs_a_rule_or_a_person(user, mode, table):
    judge(user, table, AUTO, mode, call={"dangerouslyDisableSandbox": True}, allow=["Bash(make)"])


def test_a_parameter_rule_overrides_the_silent_retry(user):
    rules = {"allow": ["Bash(make)"], "ask": ["Bash(dangerouslyDisableSandbox : true)"]}
    judge(user, {"ask": ["make"]}, AUTO, "bypassPermissions",
          call={"dangerouslyDisableSandbox": True}, **rules)
    judge(user, {"allow": ["make"]}, AUTO, **rules)


def test_strict_mode_and_the_scrub_keep_a_retry_inside(user):
    retry = {"dangerouslyDisableSandbox": True}
    judge(user, {False: ["make"]}, AUTO, field="sandboxed", call=retry)
    judge(user, {True: ["make"]}, {**AUTO, "allowUnsandboxedCommands": False}, field="sandboxed",
          call=retry)
    scrub = {"env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}, "call": retry}
    off = {"enabled": False, "excludedCommands": ["make"]}
    judge(user, {True: ["make"]}, off, field="sandboxed", **scrub)
    judge(user, {"ask": ["make"]}, off, **scrub)


def test_a_tool_glob_denies_but_never_allows(user):
    judge(user, {"deny": ["ls"]}, AUTO, deny=["B*"])
    judge(user, {"ask": ["make"]}, allow=["*", "Bash(command:make)"])
    user.settings("user", {"permissions": {"allow": ["B*"], "deny": ["Bash(command:make)"]}})
    warnings = user.cordon("doctor").stdout
    assert "must name its tool" in warnings and "Bash(command:make)" in warnings


def test_the_read_block_asks_where_no_sandbox_enforces_it(user):
    lines = ["cat ~/notes", "grep x /etc/passwd", "(ls)", "cd a; cd b"]
    judge(user, {"ask": lines, "allow": ["cat x", "grep /etc/ x"]}, {"enabled": False},
          "bypassPermissions", blockReadsOutsideWorkingDirectories=True)
    judge(user, {"allow": lines}, AUTO, blockReadsOutsideWorkingDirectories=True)


@pytest.mark.parametrize("mode, network, host, verdict", [
    ("auto", {}, "a.example.test:8443", "ask"),
    ("auto", {}, "*", "deny"),
    ("auto", {"strictAllowlist": True}, "a.example.test", "deny"),
    ("default", {}, "a.example.test", "deny"),
])
def test_a_call_that_carries_hosts_is_reviewed_or_refused(user, mode, network, host, verdict):
    judge(user, {verdict: ["make"]}, {**AUTO, "network": network}, mode, call={"hosts": [host]},
          allow=["Bash(make)"])


def filled(unit, before="", after=""):
    return before + unit * ((128 << 10) // len(unit)) + after


# Each of these has a way to cost the square of its length, or worse.
HUGE_LINES = [
    filled("a;"), filled("]", "a "), filled("}", "a {."), filled("$a ", "rm "), filled("cd a;"),
    filled("$HOME", "rm "), filled("/'/'", "rm $a"), filled("*", "cat "), filled("a/", "rm "),
    filled("{a,b}" * 6 + " ", "cat "), filled("* ", "cat "), filled("nice ", after="a"),
    filled("a ", "eval $(" * 30, ")" * 30), "".join(f"cd /{n};" for n in range(14000)),
    "".join(f"a{n}=$PWD;rm $b{n};" for n in range(6000)), filled("a ", "cat "),
]


def test_a_huge_line_is_decided_and_a_deny_rule_still_finds_its_last_part(user):
    rules = [f"Bash(a{n} *)" for n in range(300)] + ["Read(./secret)", "Bash(nc *)"]
    judge(user, {"ask": HUGE_LINES, "deny": [line + "\nnc h" for line in HUGE_LINES[:5]]}, AUTO,
          deny=rules)


def test_a_call_that_names_too_many_files_to_check_asks_even_in_bypass(user):
    few = "cat " + "{a,b}" * 6 + "/x" * 20
    judge(user, {"allow": [few], "ask": [";".join([few] * 1000)]}, AUTO, "bypassPermissions",
          deny=["Read(./secret)"])


def test_check_command_reports_by_status_and_origin(user):
    user.settings("user", {"sandbox": REGULAR, "permissions": {"deny": ["Bash(nc *)"]}})
    statuses = [user.cordon("check", "command", line).returncode for line in ("ls", "nc h", "make")]
    assert statuses == [0, 1, 3]
    assert user.json("check", "command", "nc h")["origin"] == {
        "scope": "user", "file": str(user.settings_file("user")), "key": "permissions.deny",
        "entry": "Bash(nc *)"}


BOT_FILES = [
    "APPROVED_DIRECTORY=/tmp/work\nAGENTIC_MODE=false\nSANDBOX_EXCLUDED_COMMANDS=git, make\n",
    '\ufeff# the bot\r\nexport approved_directory="/tmp/work"  # all bots\r\nTOKEN=\'a#b\'\r\n'
    "Agentic_Mode = False\r\nsandbox_excluded_commands='[\"git\", \"make\"]'\r\n",
]


@pytest.mark.parametrize("text", BOT_FILES, ids=["plain", "as-people-write-it"])
def test_the_chat_bot_profile_keeps_calls_in_its_directory(user, text):
    flags = ["--env-file", user.write("/tmp/work/.env", text)]
    user.prepare("ln -s ~ out")
    judge(user, {
        "allow": ["mkdir -p ../b/c", "cat /etc/os-release", "python3 gen.py /opt", "touch $x",
                  "ls >/dev/null", "cd sub && touch ../../x", "find /etc -name x"],
        "deny": ["touch ../../x", "mkdir /tmp/work2", "cp /etc/motd .", "ls;touch ~/x", "cd",
                 "touch out/x", "cd .. && touch ../x", "touch -- -x/../../../y", "ls >/tmp/x",
                 "find /etc -delete", "/bin/mv a /b"],
    }, {}, flags=flags)
    judge(user, {False: ["make lint"], True: ["make lint && touch ok", "npm i"]}, {}, flags=flags,
          field="sandboxed")
    assert user.json("check", *flags, "command", "touch ../../x")["reason"] == (
        "Directory boundary violation: 'touch' targets '../../x' which is outside approved "
        "directory '/tmp/work'")


@pytest.mark.parametrize("text, complaint", [
    ("AGENTIC_MODE=false\n", "APPROVED_DIRECTORY is not set"),
    ("APPROVED_DIRECTORY=/tmp/home\n", "outside APPROVED_DIRECTORY"),
    ("APPROVED_DIRECTORY=/tmp/work\nSANDBOX_ENABLED=maybe\n", ":2:1: SANDBOX_ENABLED must be"),
])
def test_a_bad_bot_file_runs_nothing(user, text, complaint):
    result = user.cordon("gate", "--env-file", user.write("bot.env", text), "-c", "touch ran")
    assert (result.returncode, user.path("ran").exists()) == (125, False)
    assert complaint in result.stderr
