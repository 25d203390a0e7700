"""Much output through the terminal relay arrives byte for byte."""

import os
import select


def test_line_ends_stay_whole_wherever_the_output_is_cut(user):
    text = "".join("x" * (number % 7) + "\n" for number in range(100_000)) + "end"
    screen = user.terminal("cordon", "run", "cat", user.write("text", text))
    shown = bytearray()
    while not shown.endswith(b"end"):
        assert select.select([screen.master], [], [], 30)[0], shown[-200:]
        shown += os.read(screen.master, 65536)
    assert shown.count(b"\r") == 100_000 and shown.replace(b"\r\n", b"\n") == text.encode()
