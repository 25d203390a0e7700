#!/usr/bin/env python3
"""embed.py OUTPUT DEPFILE

Writes the NAME.json files of this directory into OUTPUT, as a table in C.
"""

import json
import sys
from pathlib import Path


def row(file):
    json.loads(file.read_bytes())  # a broken profile fails the build
    text = "".join(f"\\{byte:03o}" for byte in file.read_bytes())
    return f'\t{{"{file.stem}", "{text}"}},\n'


def main(output, depfile):
    directory = Path(__file__).resolve().parent
    files = sorted(directory.glob("*.json"))
    Path(output).write_text(
        '#include "engine/settings/profiles.h"\n\n'
        f"const struct built_in_profile built_in_profiles[] = {{\n{''.join(map(row, files))}"
        "\t{0},\n};\n")
    # With the directory among the inputs, a new file is noticed.
    inputs = (str(path).replace(" ", "\\ ") for path in [directory, *files])
    Path(depfile).write_text(f"{output}: {' '.join(inputs)}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
