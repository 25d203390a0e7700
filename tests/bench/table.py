"""One line of results, as a row of a Markdown table."""

import operator
from collections import namedtuple

Target = namedtuple("Target", "words holds bound")
# figures: by contender. With a peer the target is for the ratio to it, else for Cordon's figure.
Row = namedtuple("Row", "title unit figures peer target")

WIDTHS = (46, 13, 24, 7, 17, 6, 9)


def at_most(bound):
    return Target("at most", operator.le, bound)


def at_least(bound):
    return Target("at least", operator.ge, bound)


def _cells(*cells):
    return "| " + " | ".join(cell.ljust(width) for cell, width in zip(cells, WIDTHS)) + " |"


def _number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def format_row(row):
    figures, peer, target = row.figures, row.peer, row.target
    scale, unit = (figures[peer], "x") if peer else (1, f" {row.unit}")
    judged = figures["cordon"] / scale
    verdict = "met" if target.holds(judged, target.bound) else "MISSED"
    if min(figures["cordon"], scale) < 0:  # a difference of two times, lost in noise
        verdict = "NOISE"
    return _cells(
        row.title,
        f"{_number(figures['cordon'])} {row.unit}",
        f"{peer} {_number(figures[peer])} {row.unit}" if peer else "",
        f"{_number(judged)}x" if peer else "",
        f"{target.words} {target.bound}{unit}",
        verdict,
        f"{_number(figures['srt'] / scale)}{unit}" if "srt" in figures else "")


HEADING = "\n".join([_cells("Measure", "Cordon", "Peer", "Ratio", "Target", "", "srt"),
                     _cells(*("-" * width for width in WIDTHS))])
