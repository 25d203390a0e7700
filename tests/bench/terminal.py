"""Output through the terminal relay, beside the same output with no sandbox."""

import os
import time
from functools import partial

from rig import interleaved
from table import Row, at_most

PLAIN = "src/module%03d/file.c:%d: a line of output, about as long as a compiler's\n"
COLOURED = ("\033[1msrc/module%03d/file.c:%d:\033[m \033[1;35mwarning:\033[m unused "
            "\033[32m'name'\033[m\n")
# By title: a line, how many of them, and the program that prints their file.
KINDS = {"bulk text": (PLAIN, 200_000, "cat"),
         "coloured text": (COLOURED, 200_000, "cat"),
         "a write for each line": (PLAIN, 50_000, "stdbuf -oL sed ''")}


def time_output(rig, prefix, line):
    """The milliseconds from a key that starts the output until a terminal has read all of it."""
    screen = rig.terminal(*prefix, "sh", "-c", f"stty -echo; echo ready; read go; {line}; read go")
    screen.until(lambda: screen.raw.endswith(b"ready\r\n"), "the command to start")
    began = time.perf_counter()
    os.write(screen.master, b"\n")
    while not os.read(screen.master, 65536).endswith(b"$"):
        pass
    ended = time.perf_counter()
    os.write(screen.master, b"\n")
    assert screen.process.wait() == 0
    return (ended - began) * 1000


def terminal(rig):
    prefixes = {"cordon": rig.sandboxes()["cordon"], "bare": []}
    for title, (pattern, count, program) in KINDS.items():
        text = "".join(pattern % (number % 1000, number) for number in range(count))
        line = f"{program} {rig.write('output', text + '$')}"
        figures = interleaved({name: partial(time_output, rig, prefix, line)
                               for name, prefix in prefixes.items()}, 9)
        yield Row(f"Terminal output: {title}", "ms", figures, "bare", at_most(1.5))
