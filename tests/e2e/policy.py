"""Writing settings briefly, and finding out what a real command may do with paths."""

import contextlib
import os
import signal

from box import wait_until
from processes import children, descendants, is_alive, state

# Prints r if a file's content comes out and w if it can be appended to, or created.
PROBE = r"""
for path; do
    access=
    { read -r -n1 <"$path"; } 2>/dev/null && access=r
    [ -e "${path%/*}" ] || mkdir -p "${path%/*}" 2>/dev/null
    { : >>"$path"; } 2>/dev/null && access+=w
    echo "=$access"
done
"""
ASK = r"""
while [ "$1" != -- ]; do flags+=("$1"); shift; done; shift
for path; do
    access=
    [ -s "$path" ] && cordon check "${flags[@]}" read "$path" >/dev/null 2>&1 && access=r
    cordon check "${flags[@]}" write "$path" >/dev/null 2>&1 && access+=w
    echo "=$access"
done
"""


def nest(dotted):
    """{"a.b": 1} as {"a": {"b": 1}}."""
    root = {}
    for name, value in dotted.items():
        *groups, leaf = name.split(".")
        place = root
        for group in groups:
            place = place.setdefault(group, {})
        place[leaf] = value
    return root


def lookup(settings, dotted):
    for name in dotted.split("."):
        settings = settings.get(name) if settings is not None else None
    return settings


def filesystem(**lists):
    return {"sandbox": {"filesystem": lists}}


def files(box, *paths):
    for path in paths:
        box.write(path, "content\n")


def link(box, path, target):
    path = box.path(path)
    box.mkdir(path.parent)
    path.symlink_to(box.path(target) if target.startswith("~/") else target)
    return box.own(path)


def _answers(result, paths):
    lines = result.stdout.split()
    assert result.returncode == 0 and len(lines) == len(paths), result.stderr
    return {path: line[1:] for path, line in zip(paths, lines)}


def tried(box, paths, flags=(), **options):
    """For each path "rw", "r", "w" or "", as a sandboxed command finds it."""
    absolute = [box.path(path) for path in paths]
    return _answers(box.run("bash", "-c", PROBE, "-", *absolute, flags=flags, **options), paths)


def checked(box, paths, flags=(), **options):
    """The same, as `cordon check` foretells it."""
    absolute = [box.path(path) for path in paths]
    return _answers(box.host("bash", "-c", ASK, "-", *flags, "--", *absolute, **options), paths)


def expect(box, access, **options):
    """Creates the readable files, then holds `cordon check` and a real command to access.

    "" stands for a hidden file; "-" and "w" for an absent one that cannot or can be created.
    """
    for path, wanted in access.items():
        if wanted not in ("-", "w") and not os.path.lexists(box.path(path)):
            files(box, path)
    access = {path: wanted.strip("-") for path, wanted in access.items()}
    for find_out in (checked, tried):
        found = find_out(box, list(access), **options)
        wrong = {path: found[path] for path in access if found[path] != access[path]}
        assert not wrong, f"{find_out.__name__}: {wrong}"


def tree(directory):
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*"))


class Shell:
    """A sandboxed shell that stays, so that the host can act while a command runs."""

    def __init__(self, box, *flags, **options):
        self.process = box.spawn("cordon", "run", *flags, "bash", stdin=-1, **options)
        assert self.succeeds("true")

    def succeeds(self, line):
        self.process.stdin.write(f"{{ {line}; }} >/dev/null 2>&1 </dev/null; echo $?\n")
        self.process.stdin.flush()
        status = self.process.stdout.readline()
        assert status, self.process.stderr.read()
        return status == "0\n"

    def wait_for(self, line):
        wait_until(lambda: self.succeeds(line), line)

    @contextlib.contextmanager
    def guard_paused(self):
        """For work on the host that a placeholder would spoil, if load drew it out past 100 ms."""
        init = children(self.process.pid)[0]
        os.kill(init, signal.SIGSTOP)
        wait_until(lambda: state(init) == "T", "init to stop")
        try:
            yield
        finally:
            os.kill(init, signal.SIGCONT)

    def end(self):
        """Returns what Cordon said."""
        said = self.process.communicate("exit 0\n", timeout=30)[1]
        assert self.process.returncode == 0, said
        return said


def stopped_before_its_timeout(box, line, *flags):
    """A stopped `cordon run --timeout`, and its descendants, which were running line just then."""
    for seconds in 1, 4, 16:  # under load, the time may be up too soon
        run = box.spawn("cordon", "run", "--timeout", seconds, *flags, "-c", f"echo ready; {line}")
        if run.stdout.readline() != "ready\n":
            continue
        run.send_signal(signal.SIGSTOP)
        wait_until(lambda: state(run.pid) in ("T", "Z", ""), "Cordon to stop")
        family = descendants(run.pid)
        if len(family) > 1 and is_alive(family[1]):
            return run, family
        run.kill()
    raise AssertionError("the command never started in time")
