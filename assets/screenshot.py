#!/usr/bin/python3
"""Draws assets/panel.svg from the running panel. Build first, with ./dev build."""

import itertools
import os
import re
import sys
from pathlib import Path
from xml.sax.saxutils import escape

ASSETS = Path(__file__).resolve().parent
sys.path.insert(0, str(ASSETS.parent / "tests/e2e"))

from box import Box  # noqa: E402

COLUMNS, ROWS = 120, 30
CELL_WIDTH, CELL_HEIGHT, PADDING = 9, 19, 12
BACKGROUND, FOREGROUND, DIM = "#1b1e24", "#d7dae0", "#868d9a"
COLOURS = {"black": BACKGROUND, "red": "#e06c75", "green": "#98c379", "brown": "#e5c07b",
           "blue": "#61afef", "magenta": "#c678dd", "cyan": "#56b6c2", "white": FOREGROUND}
# The sides of its cell that each line reaches. As paths they join up in any font.
LINES = {"─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu",
         "┬": "lrd", "┴": "lru"}
ARMS = {"l": f"h{-CELL_WIDTH / 2}", "r": f"h{CELL_WIDTH / 2}",
        "u": f"v{-CELL_HEIGHT / 2}", "d": f"v{CELL_HEIGHT / 2}"}
MAKEFILE = """\
deps:
\t@curl -s registry.example.org/index
dist:
\t@cp Makefile shop.tar
install:
\t@cp Makefile ~/out/shop
serve:
\t@python3 -m http.server --bind 127.0.0.1 5173
assets:
\t@curl -s https://cdn.example.com & sleep 0.3; curl -s https://img.example.com
"""


def open_panel(box):
    """Opens Activity on a few runs in a small project, and has a command ask for a host."""
    box.project = box.mkdir("~/src/shop")
    box.prepare("git init -q; mkdir ~/.ssh ~/out")
    box.web("registry.example.org", "cdn.example.com", "img.example.com", port=80)
    box.write("Makefile", MAKEFILE)
    box.settings("user", {"sandbox": {
        "enabled": True, "credentials": {"preset": "standard"},
        "network": {"allowedDomains": ["registry.example.org"]}}})
    box.run("make", "deps")
    box.run("git", "add", "Makefile")
    box.run("make", "dist", flags=["--stage"])
    box.run("make", "install", flags=["--trace"])
    screen = box.terminal("cordon", columns=COLUMNS, rows=ROWS)
    screen.expect("5 Activity")
    screen.send("5")
    box.spawn("cordon", "run", "make", "serve")
    screen.expect("listening on 5173")
    screen.send("gj")
    screen.expect("f fix")
    box.spawn("cordon", "run", "make", "assets")
    screen.expect("3. No", "2 waiting", "y yes")
    screen.pause(2)
    return screen.display


def colour(name, default):
    return default if name == "default" else COLOURS.get(name, f"#{name}")


def look(cell):
    ink = colour(cell.fg, DIM if cell.italics else FOREGROUND)
    paper = colour(cell.bg, BACKGROUND)
    if cell.reverse:
        ink, paper = paper, ink
    return ink, paper, cell.bold, cell.data in LINES


def shapes(text, x, y, ink, paper, bold, is_line):
    """The SVG for a run of cells that look alike."""
    lefts = [x + CELL_WIDTH * i for i in range(len(text))]
    if paper != BACKGROUND:
        yield (f'<rect x="{x}" y="{y}" width="{CELL_WIDTH * len(text)}" height="{CELL_HEIGHT}" '
               f'fill="{paper}"/>')
    if is_line:
        path = "".join(f"M{left + CELL_WIDTH / 2} {y + CELL_HEIGHT / 2}{ARMS[arm]}"
                       for left, line in zip(lefts, text) for arm in LINES[line])
        yield f'<path d="{path}" stroke="{ink}" stroke-linecap="square"/>'
        return
    weight = ' font-weight="bold"' if bold else ""
    for word in re.finditer(r"\S+", text):
        yield (f'<text x="{lefts[word.start()]}" y="{y + 14}" fill="{ink}"{weight} '
               f'textLength="{CELL_WIDTH * len(word[0])}">{escape(word[0])}</text>')


def picture(display):
    width, height = COLUMNS * CELL_WIDTH + 2 * PADDING, ROWS * CELL_HEIGHT + 2 * PADDING
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
           f'viewBox="0 0 {width} {height}" font-size="15" '
           'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">')
    yield "<title>Cordon's panel: the Activity tab, and a prompt for a host</title>"
    yield f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>'
    for row in range(ROWS):
        x = PADDING
        cells = (display.buffer[row][column] for column in range(COLUMNS))
        for style, run in itertools.groupby(cells, look):
            text = "".join(cell.data for cell in run)
            yield from shapes(text, x, PADDING + row * CELL_HEIGHT, *style)
            x += CELL_WIDTH * len(text)
    yield "</svg>\n"


def main():
    if os.getuid() != 0:  # the box makes namespaces, which takes being root in one
        os.execvp("unshare", ["unshare", "--map-root-user", "--mount", "--net", sys.executable,
                              __file__])
    box = Box(as_root=False)
    try:
        box.enter()
        svg = "\n".join(picture(open_panel(box)))
    finally:
        box.leave()
    (ASSETS / "panel.svg").write_text(svg)


if __name__ == "__main__":
    main()
