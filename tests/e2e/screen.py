"""A program on a real pty, and what a person would see of it."""

import fcntl
import os
import select
import struct
import termios
import time

import pyte

from processes import is_at_rest

PROMPT_GUARD = 0.55  # a prompt ignores keys for its first 400 ms
SLOWDOWN = int(os.environ.get("CORDON_SLOWDOWN", 1))  # multiplies the harness's timeouts


class _Display(pyte.Screen):
    """pyte lacks the scrolling and repeating sequences that ncurses uses on an xterm."""

    last = " "

    def draw(self, data):
        super().draw(data)
        self.last = data[-1:] or self.last

    def repeat(self, count=1, **_):
        self.draw(self.last * count)

    def _scroll(self, count, edge, step):
        row, self.cursor.y = self.cursor.y, (self.margins or (0, self.lines - 1))[edge]
        for _ in range(count or 1):
            step()
        self.cursor.y = row

    def scroll_up(self, count=1, **_):
        self._scroll(count, 1, self.index)

    def scroll_down(self, count=1, **_):
        self._scroll(count, 0, self.reverse_index)

    def select_graphic_rendition(self, *attributes, private=False):
        if attributes in ((2,), (0, 2)):  # pyte has no dim, so it is kept as italics
            attributes = (*attributes[:-1], 3)
        if not private:
            super().select_graphic_rendition(*attributes)


class _Stream(pyte.ByteStream):
    csi = {**pyte.ByteStream.csi, "b": "repeat", "S": "scroll_up", "T": "scroll_down"}
    events = pyte.ByteStream.events | {"repeat", "scroll_up", "scroll_down"}


class Screen:
    patience = 1.5  # seconds, for a program that never comes to rest

    def __init__(self, box, argv, columns, rows, **options):
        self.master, self.slave = os.openpty()
        box.own(os.ttyname(self.slave))
        self.display = _Display(columns, rows)
        self.raw = b""
        self._has_sent = False
        self._stream = _Stream(self.display)
        self.resize(columns, rows)
        options = {"stdin": self.slave, "stdout": self.slave, "stderr": self.slave, **options}
        self.process = box.spawn(
            *argv, preexec_fn=lambda: fcntl.ioctl(self.slave, termios.TIOCSCTTY, 0), **options)

    def resize(self, columns, rows):
        self.display.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self._has_sent = True

    def read(self, timeout=0.02):
        if not select.select([self.master], [], [], timeout)[0]:
            return False
        data = os.read(self.master, 65536)
        self.raw += data
        self._stream.feed(data)
        return True

    def pause(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.read(left)

    @property
    def text(self):
        rows = (self.display.buffer[y] for y in range(self.display.lines))
        return "\n".join("".join(row[x].data for x in range(self.display.columns)).rstrip()
                         for row in rows)

    def is_at_rest(self):
        return is_at_rest(self.process.pid)

    def settle(self):
        """Reads until the program has taken its keys, drawn and gone to sleep, if it ever does."""
        deadline = time.monotonic() + self.patience * SLOWDOWN
        select.select([self.slave], [], [], 0)  # makes the kernel deliver the keys now
        while time.monotonic() < deadline:
            resting = self.is_at_rest()
            if not self.read(0 if resting else 0.005) and resting:
                break
        self._has_sent = False

    def until(self, condition, what, timeout=15):
        """Neither a frame from before the last keys nor half of a frame is left on the screen."""
        if self._has_sent:
            self.settle()
        deadline = time.monotonic() + timeout * SLOWDOWN
        while not condition():
            assert time.monotonic() < deadline, f"timed out waiting for {what}:\n{self.text}"
            self.read()
        self.settle()

    def expect(self, *texts):
        self.until(lambda: all(text in self.text for text in texts), texts)

    def expect_gone(self, text):
        self.until(lambda: text not in self.text, f"{text!r} to go")

    def send(self, keys):
        os.write(self.master, keys.encode() if isinstance(keys, str) else keys)
        self._has_sent = True

    def answer(self, key):
        """Answers the prompt that is showing, as a person would: after reading it."""
        self.settle()  # a key that it ignores begins the guard anew
        self.pause(PROMPT_GUARD)
        self.send(key)

    def wait(self):
        self.until(lambda: self.process.poll() is not None, "the program to end")
        return self.process.returncode

    def close(self):
        os.close(self.master)
        os.close(self.slave)
