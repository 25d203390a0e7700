#!/usr/bin/env python3
"""fill.py CORDON DIRECTORY TEMPLATE...

Writes each template into DIRECTORY, less its ".in", with every @NAME@ replaced by what the
program says of itself in `--help` and `config keys`.
"""

import json
import os
import re
import subprocess
import sys
from collections import namedtuple
from pathlib import Path
from shlex import quote

Subcommand = namedtuple("Subcommand", "name summary options")
Option = namedtuple("Option", "flag argument help")

OPTION = re.compile(r"^  (-[\w-]+(?:, -[\w-]+)?)(?: ([A-Z]\S*)|\[=\w+\])?\s{2,}(\S.*)$",
                    re.MULTILINE)
OPTION_IN_USAGE = re.compile(r"[\[(](--?[a-z][a-z-]*)(?: ([A-Z]+))?")
FILES, DIRECTORIES = "files", "directories"
# The builder's own profiles are no part of the package.
NO_SETTINGS = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR"], "/nonexistent")


def ask(cordon, *arguments):
    return subprocess.run([cordon, *arguments], check=True, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **NO_SETTINGS}, cwd="/").stdout


def read_options(text):
    listed = [Option(flag, argument, help) for flags, argument, help in OPTION.findall(text)
              for flag in flags.split(", ")]
    return listed or [Option(*found, "") for found in OPTION_IN_USAGE.findall(text)]


def read_subcommands(cordon):
    """The panel is the one whose name is empty."""
    return [Subcommand(name, summary, read_options(ask(cordon, *name.split(), "--help")))
            for name, summary in re.findall(r"^  cordon (\w*) +(.+)$", ask(cordon, "--help"),
                                            re.MULTILINE)]


class Filler:
    def __init__(self, cordon):
        self.subcommands = read_subcommands(cordon)
        self.named = [subcommand for subcommand in self.subcommands if subcommand.name]
        self.keys = json.loads(ask(cordon, "config", "keys", "--json"))
        modes = next(key for key in self.keys if key["name"] == "permissions.defaultMode")
        profiles = json.loads(ask(cordon, "config", "profiles", "--json"))
        # What can follow an option: files, directories, some words, or anything if not listed.
        self.values = {"DIR": DIRECTORIES, "FILE": FILES, "FILE|JSON": FILES,
                       "MODE": modes["type"].replace(",", ""), "SCOPE": "local project user",
                       "LIST": "user project local", "PORT[:INNER]": "auto",
                       "WHERE": "local user", "AGENT": "claude codex gemini opencode",
                       "PROFILE": " ".join(each["name"] for each in profiles)}

    def subcommand_names(self):
        return " ".join(subcommand.name for subcommand in self.named)

    def key_names(self):
        return " ".join(key["name"] for key in self.keys)

    def key_reference(self):
        def plain(text):
            return re.sub(r"([\\*_])", r"\\\1", text)

        return "\n\n".join(
            f"*{plain(key['name'])}*\n\t{plain(key['help'])}.\n\n"
            f"\t_Type:_ {key['type']}; _default:_ {key['default']}; {key['scopes']}."
            for key in self.keys)

    def bash_options(self):
        return "\n\t".join(
            f"{quote(name)}) echo {quote(' '.join(option.flag for option in options))} ;;"
            for name, _, options in self.subcommands)

    def bash_values(self):
        return "\n\t".join(
            f"'{name} {option.flag}') echo {quote(self.values.get(option.argument, ''))} ;;"
            for name, _, options in self.subcommands for option in options if option.argument)

    def zsh_subcommands(self):
        return " ".join(quote(f"{name}:{summary}") for name, summary, _ in self.named)

    def zsh_option(self, option):
        def plain(text):
            return re.sub(r"([\[\]:\\])", r"\\\1", text)

        if not option.argument:
            return quote(f"{option.flag}[{plain(option.help)}]")
        values = self.values.get(option.argument)
        action = {FILES: "_files", DIRECTORIES: "_files -/", None: " "}.get(values, f"({values})")
        joiner = "=" if option.flag.startswith("--") else "+"
        return quote(
            f"*{option.flag}{joiner}[{plain(option.help)}]:{plain(option.argument)}:{action}")

    def zsh_options(self):
        return "\n".join(f"{quote(name)}) flags=({' '.join(map(self.zsh_option, options))}) ;;"
                         for name, _, options in self.subcommands)

    def fish_option(self, option):
        form = f"-l {option.flag[2:]}" if option.flag.startswith("--") else f"-s {option.flag[1]}"
        if option.argument:
            values = self.values.get(option.argument)
            form += {FILES: " -rF", DIRECTORIES: " -xa '(__fish_complete_directories)'",
                     None: " -x"}.get(values, f" -xa '{values}'")
        return f"{form} -d {quote(option.help)}"

    def fish_options(self):
        lines = [f"complete -c cordon -n __cordon_at_start -a {name} -d {quote(summary)}"
                 for name, summary, _ in self.named]
        lines += [f"complete -c cordon -n '__cordon_takes_options {name}' {self.fish_option(each)}"
                  for name, _, options in self.subcommands for each in options]
        return "\n".join(lines)

    def fill(self, template):
        return re.sub(r"@([A-Z_]+)@", lambda name: getattr(self, name[1].lower())(), template)


def main(cordon, directory, *templates):
    filler = Filler(Path(cordon).resolve())
    for template in map(Path, templates):
        Path(directory, template.stem).write_text(filler.fill(template.read_text()))


if __name__ == "__main__":
    main(*sys.argv[1:])
