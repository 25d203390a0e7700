"""Random work on the host during a run: after each step the sandbox agrees with `cordon check`."""

import random
import shlex
import time

import pytest

from policy import Shell, checked, files, filesystem

DIRECTORIES = ["a", "a/b", "c", "~/d"]
FILES = ["f", "g", "~/f", "~/g", *(f"{place}/{name}" for place in DIRECTORIES for name in "fg")]
# Changes nothing, so that it cannot race with the guard. An absent path goes by its nearest parent.
LOOK = r"""look() {
    for path; do
        access= near=$path
        [ -f "$path" ] && read -r -n1 <"$path" && access=r
        until [ -e "$near" ]; do near=${near%/*}; done
        [ -w "$near" ] && access+=w
        echo "=$access"
    done >"$TMPDIR/seen"
}"""
# A placeholder may stand where the host wants a file, or a directory of its own.
HOST = """
put() { mkdir -p "$(dirname "$1")"; rmdir "$1" 2>/dev/null || :; }
save() { put "$1"; echo saved >"$1.new"; mv -T "$1.new" "$1"; }
"""


def step(box, chance, number):
    file, other = (shlex.quote(str(box.path(path))) for path in chance.sample(FILES, 2))
    directory = shlex.quote(str(box.path(chance.choice(DIRECTORIES))))
    return chance.choice([
        f"save {file}",
        f"rm -rf {file}",
        f"rm -rf {directory}",
        f"put {file}; rm -f {file}; echo again >{file}",
        f"rm -rf {directory}; save {directory}/f; save {directory}/g",
        f"[ ! -f {file} ] || mv {file} {file}.{number}; save {file}",
        f"[ ! -s {directory}/f ] || mv {directory} {directory}.{number}; save {directory}/g",
        f"put {other}; [ ! -f {file} ] || {{ cp {file} {other}.new; mv -T {other}.new {other}; }}",
        f"git checkout -qf {chance.choice(['main', 'few', 'other'])}",
    ])


@pytest.mark.parametrize("seed", range(3))
def test_the_sandbox_agrees_with_check_after_each_step(box, seed):
    chance = random.Random(seed * 2 + box.as_root)
    files(box, *FILES)
    box.prepare("""git init -q; git add -A; git commit -qm all; git checkout -qb other
        for f in $(git ls-files); do echo other >$f; done; git commit -qam other
        git checkout -qb few; git rm -qr a f; git commit -qm few; git checkout -q main""")
    rules = {name: [str(box.path(path)) for path in chance.sample(FILES + DIRECTORIES[1:], 3)]
             for name in ("denyRead", "denyWrite")}
    box.settings("user", filesystem(**rules))
    shell = Shell(box)
    assert shell.succeeds(LOOK)
    seen = next(box.path(f"/tmp/cordon-{box.uid}").iterdir()) / "seen"
    paths = [str(box.path(path)) for path in FILES]
    done = []

    def disagreements():
        assert shell.succeeds("look " + shlex.join(paths))
        inside = dict(zip(paths, (line[1:] for line in seen.read_text().split())))
        # To the shell a placeholder has a size, and so does not look absent.
        foretold = {path: access if box.path(path).is_file() else access.replace("r", "")
                    for path, access in checked(box, paths).items()}
        return {path: (inside[path], foretold[path]) for path in paths
                if inside[path] != foretold[path] and not is_awaited(path, inside[path])}

    def is_awaited(path, inside):
        """Nothing hides an absent path, so `check` and the sandbox may differ on creating it."""
        return inside == "" and not box.path(path).exists() and any(
            path.startswith(hidden) for hidden in rules["denyRead"])

    for number in range(12):
        done.append(step(box, chance, number))
        box.host("bash", "-c", HOST + done[-1])
        deadline = time.monotonic() + 10
        while wrong := disagreements():
            assert time.monotonic() < deadline, (wrong, rules, done)
    shell.end()
