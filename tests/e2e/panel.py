"""The panel on a real pty, and the steps that its tests share."""

from pathlib import Path

from screen import Screen

HOST = "files.example.test"
PROMPT = "Network request outside of sandbox"
SIBLING, STRANGER = "img.example.test", "api.other.test"
BLOCKED = "Connection blocked by network allowlist"
REQUEST = "Request that needs your approval"
DOWN, UP, ESCAPE = "\033[B", "\033[A", "\033"
SOON_MS = 60  # a frame, a prompt's answer and the news of a changed file each wait less


class Panel(Screen):
    """It is at rest only once its threads and its short timers are done, and gets keys then."""

    patience = 10

    def _has_timer_due(self):
        """libuv sleeps in epoll_wait(fd, events, 1024, timeout), until its next timer."""
        try:
            call = Path(f"/proc/{self.process.pid}/syscall").read_text().split()
        except OSError:
            return False
        return call == ["running"] or call[3:4] == ["0x400"] and int(call[4], 16) <= SOON_MS

    def is_at_rest(self):
        """Looks twice, since a timer can start a thread, and a thread a timer."""
        return all(Screen.is_at_rest(self) and not self._has_timer_due() for _ in range(2))

    def send(self, *pieces):
        """Start a new piece where keys act on what earlier ones have the panel load."""
        for keys in pieces:
            self.settle()
            self.send_now(keys)

    def send_now(self, keys):
        super().send(keys)


def open_panel(box, *flags, columns=120, rows=50, **options):
    screen = Panel(box, ["cordon", *flags], columns, rows, **options)
    box.at_end(screen.close)
    screen.expect("2 Overrides")
    return screen


def fetch(box, web, host=HOST, **options):
    return box.spawn("cordon", "run", "curl", "-sS", f"http://{host}:{web.port}/", **options)


def host_verdict(box, host=HOST, **options):
    return box.json("check", "host", host, **options)["verdict"]


def select(screen, text):
    """Moves to the Config row that holds text, by way of the filter."""
    screen.send(f"/\x15{text}\r")
    screen.until(lambda: "Esc clear filter" in screen.text and any(
        line.lstrip().startswith(">") and text in line for line in screen.text.splitlines()), text)


def click(screen, text):
    y, line = next(row for row in enumerate(screen.text.splitlines()) if text in row[1])
    x = line.index(text)
    screen.send(f"\033[<0;{x + 1};{y + 1}M\033[<0;{x + 1};{y + 1}m")


def allowing(*names):
    return {"sandbox": {"network": {"allowedDomains": list(names)}}}


def verdict(box, *check):
    return box.json("check", *check)["verdict"]


def open_activity(box, **options):
    screen = open_panel(box, **options)
    screen.send("5")
    screen.expect("[5 Activity]")
    return screen


def finish(screen, process):
    screen.until(lambda: process.poll() is not None, "the command to end")
    return process.communicate()


def post(box, web, path="/a"):
    return box.spawn("cordon", "run", "curl", "-so/dev/null", "-w%{http_code}\\n", "-dx",
                     f"{HOST}:{web.port}{path}")
