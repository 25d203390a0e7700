"""What it costs to start a command, and to work inside the sandbox."""

import json
import operator
import os
import shutil
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

from rig import family, interleaved
from table import Row, at_most
from wire import Claude, hook_lines

BWRAP = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-all true".split()
# For each path that it is given, prints the time at which it found the path unreadable.
AWAIT_COVER = """
import os, sys, time
print("ready", flush=True)
for line in sys.stdin:
    while os.access(line.strip(), os.R_OK):
        time.sleep(0.00005)
    print(time.perf_counter(), flush=True)
"""


def plant(top, first, last, suffix="txt", content=b""):
    """Files numbered from first to last, 50 to a directory and three levels deep."""
    for number in range(first, last):
        directory = f"{top}/part{number // 1000}/unit{number // 50 % 20}"
        if number % 50 == 0:
            os.makedirs(directory, exist_ok=True)
        with open(f"{directory}/file{number}.{suffix}", "wb") as file:
            file.write(content)


def starts(rig, **settings):
    return {name: rig.timer(*prefix, "true") for name, prefix in rig.sandboxes(**settings).items()}


def start(rig):
    figures = interleaved({**starts(rig), "bwrap": rig.timer(*BWRAP)}, 200)
    yield Row("`cordon run -- true`", "ms", figures, "bwrap", at_most(1.15))


def staged(rig):
    def measure(title, name):
        figures = interleaved({"cordon": rig.timer("cordon", "run", f"--stage={name}", "true"),
                               "bwrap": rig.timer(*BWRAP)}, 200)
        return Row(title, "ms", figures, "bwrap", at_most(2.5))

    yield measure("Staged start", "first")
    plant(rig.home, 0, 100_000)
    yield measure("Staged start, 100,000 files at home", "second")
    # By now each run has to free the work directories of an earlier one.
    yield measure("The same, after 200 short runs in the stage", "second")


def memory(rig):
    figures = {}
    for name, prefix in rig.sandboxes().items():
        run = rig.spawn(*prefix, "cat", stdin=subprocess.PIPE)
        print("ready", file=run.stdin, flush=True)
        assert run.stdout.readline() == "ready\n", run.stderr.read()
        own = [pid for pid in family(run.pid) if Path(f"/proc/{pid}/comm").read_text() != "cat\n"]
        figures[name] = rig.memory(own)
        if name == "cordon":
            openssl = sum("libcrypto" in line or "libssl" in line for line in rig.mappings(own))
        run.communicate()
    yield Row("Idle memory, all processes", "MiB", figures, None, at_most(2.5))
    yield Row("OpenSSL in a run without `tlsTerminate`", "maps", {"cordon": openssl}, None,
              at_most(0))


def settle():
    """Until Cordon will remember the directories that were just made."""
    time.sleep(2.1)


def forgetful(rig, timer):
    """The timer of a first run: what earlier ones have remembered is removed."""
    def run():
        shutil.rmtree(rig.path("~/.local/state/cordon/scans"), ignore_errors=True)
        return timer()

    return run


def globs(rig):
    denied = {"denyRead": [f"./**/*.secret{number}" for number in range(30)]}
    plant("tree", 0, 50_000)
    for number in range(30):
        rig.write(f"tree/part{number}/unit7/key.secret{number}", "secret")
    settle()
    assert "secret" not in rig.host(*rig.sandboxes(denied)["cordon"], "cat",
                                    "tree/part9/unit7/key.secret9").stdout
    contenders = {**starts(rig, filesystem=denied), "find": rig.timer("find", ".")}
    yield Row("30 deny globs over 50,000 files, a repeated run", "ms", interleaved(contenders, 31),
              "find", at_most(0.4))

    plant("tree", 50_000, 500_000)
    settle()
    contenders.pop("srt", None)
    contenders["cordon"] = forgetful(rig, contenders["cordon"])
    yield Row("30 deny globs over 500,000 files, a first run", "ms", interleaved(contenders, 9),
              "find", at_most(0.6))


def project(rig):
    """Usual denies, in a tree with the many small directories of a JavaScript project."""
    for package in range(1000):
        for part in "", "dist", "dist/esm", "dist/types", "lib", "lib/util":
            for name in "index.js", "index.js.map", "index.d.ts", "helpers.js", "package.json":
                rig.write(f"node_modules/package{package}/{part}/{name}", "")
    for number in range(2000):
        rig.write(f"packages/app{number // 100}/src/view{number // 5}/part{number}.ts", "")
    for path in ".env", "packages/app3/.env.local", "secrets/key", "node_modules/package7/a.pem":
        rig.write(path, "secret")
    rig.settings("project", {"permissions": {"deny": [
        *(f"Read({glob})" for glob in ("**/.env*", "**/*.pem", "**/*.key", "**/id_rsa*",
                                       "**/*credentials*", "**/.aws/**", "./secrets/**")),
        "Edit(**/*.lock)", "Edit(**/migrations/*.sql)"]}})
    settle()
    assert rig.host("cordon", "run", "cat", "packages/app3/.env.local").stdout == ""
    run = rig.timer("cordon", "run", "true")
    for title, timer, most in ("repeated", run, 0.4), ("first", forgetful(rig, run), 0.8):
        figures = interleaved({"cordon": timer, "find": rig.timer("find", ".")}, 21)
        yield Row(f"9 deny globs over 6,400 small directories, a {title} run", "ms", figures,
                  "find", at_most(most))


def hidden(rig):
    plant("data", 0, 5000, "parquet", b"secret")
    prefix = rig.sandboxes({"denyRead": ["./**/*.parquet"]})["cordon"]  # srt refuses so many
    settle()
    assert rig.output(*prefix, "sh", "-c", "cat data/*/*/*; echo ran") == "ran\n"
    figures = interleaved({"cordon": rig.timer(*prefix, "true"), "bwrap": rig.timer(*BWRAP)}, 21)
    yield Row("Start with 5,000 hidden files", "ms", figures, "bwrap", at_most(10))


def window(rig):
    """From just before the host puts a new file in a hidden one's place, until init covers it."""
    def time_open(run, path):
        rig.write("new", "secret")
        time.sleep(0.02)
        began = time.perf_counter()
        os.replace("new", path)
        print(path, file=run.stdin, flush=True)
        return (float(run.stdout.readline()) - began) * 1000

    plant("spread", 0, 5000, "parquet", b"secret")
    os.mkdir("flat")
    for number in range(5000):
        rig.write(f"flat/file{number}.parquet", "secret")
    for title, top in ("in 100 directories", "spread"), ("in one directory", "flat"):
        paths = sorted(map(str, Path(top).rglob("*.parquet")))[::50]
        prefix = rig.sandboxes({"denyRead": [f"./{top}/**/*.parquet"]})["cordon"]
        run = rig.spawn(*prefix, "python3", "-c", AWAIT_COVER, stdin=subprocess.PIPE)
        assert run.stdout.readline() == "ready\n", run.stderr.read()
        time.sleep(0.2)
        times = sorted(time_open(run, path) for path in paths)
        run.communicate()
        yield Row(f"Window, 5,000 hidden {title}, p95", "ms",
                  {"cordon": times[len(times) * 95 // 100]}, None, at_most(5))


def work(rig):
    def time_inside(prefix, before, line):
        script = f"{before}; began=$EPOCHREALTIME; {line} >/dev/null; echo $began $EPOCHREALTIME"
        began, ended = map(float, rig.output(*prefix, "bash", "-ec", script).split())
        return (ended - began) * 1000

    plant("tree", 0, 5000, content=b"some text\n" * 100)
    for number in range(12):
        rig.write(f"unit{number}.c", "#include <stdio.h>\nvoid greet(void) { puts(__FILE__); }\n")
    rig.write("Makefile", "all: $(patsubst %.c,%.o,$(wildcard *.c))\n")
    rig.write(".gitignore", "*.o\n*.tar\nunpacked\n")
    rig.prepare("tar cf tree.tar tree; git add -A; git -c gc.auto=0 commit -qm tree")
    for title, before, line in [
        ("untar of 5,000 files", "rm -rf unpacked; mkdir unpacked", "tar xf tree.tar -C unpacked"),
        ("`git status`, 10 times", "git diff", "for _ in {1..10}; do git status; done"),
        ("`make -j2`", "rm -f *.o", "make -j2"),
    ]:
        contenders = {name: partial(time_inside, prefix, before, line)
                      for name, prefix in {**rig.sandboxes(), "bare": []}.items()}
        yield Row(title, "ms", interleaved(contenders, 11), "bare", at_most(1.05))


def gate(rig):
    def rules(count):
        allowed = [f"Bash(tool{number} build *)" for number in range(count * 9 // 10)]
        denied = [f"Bash(tool{number} * --force)" for number in range(count // 10)]
        return json.dumps({"permissions": {"allow": allowed, "deny": denied}})

    rig.settings("user", {"sandbox": {"enabled": True}})
    usual = ["--settings", str(rig.write("~/usual.json", rules(300))), "-c", "/bin/true"]
    figures = interleaved({"cordon": rig.timer("cordon", "gate", *usual),
                           "run": rig.timer("cordon", "run", *usual)}, 200)
    yield Row("`cordon gate`, with 300 rules", "ms", figures, "run", at_most(1.1))

    line = " && ".join(f"make target{number}" for number in range(10))
    times = interleaved({count: rig.timer("cordon", "check", "command", line, "--settings",
                                          str(rig.write(f"~/{count}.json", rules(count))))
                         for count in (0, 300, 3000)}, 100, summary=list)
    # What 300 rules add is less than one lucky start saves, so each round is its own baseline.
    figures = {name: statistics.median(map(operator.sub, times[count], times[0]))
               for name, count in (("cordon", 3000), ("300 rules", 300))}
    # Linear growth gives 10 and quadratic 100. The rest is room for noise.
    yield Row("Deciding with 3,000 rules, time added", "ms", figures, "300 rules", at_most(15))


def hook(rig):
    """The three starts that Claude Code makes for one Bash call, less its own shells."""
    rig.prepare("cordon hook --install")
    claude = Claude(rig)
    rig.env.update({name: str(value) for name, value in claude.env.items()})
    request = rig.write("~/request.json", json.dumps({
        "hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(rig.project),
        "permission_mode": "default", "tool_input": {"command": "true"}}))
    own = {"CLAUDE_PROJECT_DIR": str(rig.project), "AI_AGENT": "claude-code_2_harness"}
    [before], [after] = (hook_lines(claude.settings, name)
                         for name in ("PreToolUse", "PostToolBatch"))
    steps = [rig.timer(claude.prefix, before, input=request, env=own),
             rig.timer(claude.prefix, claude.text("true")),
             rig.timer(claude.prefix, after, input=request, env=own)]
    figures = interleaved({"cordon": lambda: sum(step() for step in steps),
                           "run": rig.timer("cordon", "run", "-c", "true")}, 200)
    yield Row("A call through Claude Code's hook and prefix", "ms", figures, "run", at_most(2))


def settings(rig):
    """Each at its full size beside a tenth of it. Linear growth gives 10, and quadratic 100."""
    def timer(name, content, *command):
        project = rig.write(f"~/{name}/.claude/settings.json",
                            json.dumps(content, separators=(",", ":"))).parents[1]
        return rig.timer("cordon", command[0], "-C", str(project), *command[1:])

    def variables(count):
        return timer(f"env{count}", {"env": {f"V{number}": "1" for number in range(count)}},
                     "run", "--trust", "true")

    def other_keys(count):
        return timer(f"keys{count}", {f"k{number}": 1 for number in range(count)}, "run", "true")

    def trust(count):
        hosts = [f"h{number}.test" for number in range(count)]
        accept = timer(f"hosts{count}", {"sandbox": {"network": {"allowedDomains": hosts}}},
                       "trust")
        revoke = rig.timer("cordon", "trust", "--revoke", "-C", str(rig.home / f"hosts{count}"))
        return lambda: accept() + revoke()

    for title, make, count in [("Start with 40,000 `env` entries", variables, 40_000),
                               ("Start with 150,000 keys of other programs", other_keys, 150_000),
                               ("`trust` on 120,000 hosts, and `--revoke`", trust, 120_000)]:
        figures = interleaved({"cordon": make(count), "a tenth": make(count // 10)}, 3, summary=min)
        yield Row(title, "ms", figures, "a tenth", at_most(15))
