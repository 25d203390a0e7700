"""Random trees and rule sets: a simple model, `cordon check` and the real sandbox agree."""

import random
from fnmatch import fnmatchcase
from pathlib import PurePath

import pytest

from policy import checked, filesystem, nest, tried

LISTS = ("allowWrite", "denyWrite", "denyRead", "allowRead")
NAMES = ("a", "ab", "a b", "é")  # prefixes of each other, and sorting on both sides of "/"


def matches(pattern, parts):
    if not pattern:
        return not parts
    if pattern[0] == "**":
        return any(matches(pattern[1:], parts[skip:]) for skip in range(len(parts) + 1))
    return bool(parts) and fnmatchcase(parts[0], pattern[0]) and matches(pattern[1:], parts[1:])


def depth(entries, path):
    """How deep the narrowest entry that covers path lies; 0 if none does."""
    return max((length for entry in entries for length in range(1, len(path.parts) + 1)
                if matches(PurePath(entry).parts, path.parts[:length])), default=0)


def model(rules, project, path):
    if depth(rules["denyRead"], path) > depth(rules["allowRead"] + rules["allowWrite"], path):
        return ""
    granted = depth(rules["allowWrite"] + [project], path)
    return "rw" if granted and not depth(rules["denyWrite"], path) else "r"


def grow(box, chance, directory, levels):
    """Returns the files."""
    found = [box.write(directory / "f.txt", "content\n")]
    for name in chance.sample(NAMES, 2 if levels else 0):
        found += grow(box, chance, directory / name, chance.randrange(levels))
    return found


def entry_for(chance, file):
    parts = list(file.parts[:chance.randint(3, len(file.parts))])
    if len(parts) > 4 and chance.random() < 0.4:
        place = chance.randrange(4, len(parts))
        globs = ["*", "a*", "?", "[a-b]*"] + ["**"] * (2 if place < len(parts) - 1 else 0)
        parts[place] = chance.choice(globs)
    return str(PurePath(*parts))


@pytest.mark.parametrize("seed", range(2))
def test_paths(box, seed):
    chance = random.Random(seed * 2 + box.as_root)
    files = grow(box, chance, box.project, 4) + grow(box, chance, box.home / "data", 4)
    paths = [str(file) for file in files]
    for index in range(3):
        alias = box.path(f"/tmp/link{index}")
        files.append(chance.choice(files))
        alias.symlink_to(files[-1].parent)
        paths.append(str(alias / "f.txt"))
    for _ in range(5):
        rules = {name: [entry_for(chance, chance.choice(files))
                        for _ in range(chance.randrange(5))] for name in LISTS}
        box.settings("user", filesystem(**{
            name: [entry + chance.choice(["", "", "/", "/**"]) for entry in entries]
            for name, entries in rules.items()}))
        wanted = {path: model(rules, box.project, file) for path, file in zip(paths, files)}
        assert tried(box, paths) == wanted, rules
        sample = chance.sample(paths, 6)
        assert checked(box, sample) == {path: wanted[path] for path in sample}, rules

        rules[chance.choice(LISTS[1:3])].append(entry_for(chance, chance.choice(files)))
        box.settings("user", filesystem(**rules))
        assert all(set(access) <= set(wanted[path])
                   for path, access in tried(box, paths).items()), rules


def test_hosts(user):
    chance = random.Random(1)
    names = ["a.test", "x.a.test", "y.x.a.test", "ba.test", "b.test"]
    ports = [user.web(*names).port, user.web().port]
    targets = [f"{name}:{port}" for name in names for port in ports]
    patterns = [host + port for host in [*names, "*.a.test", "*.test", "*"]
                for port in ("", f":{ports[0]}")]

    def listed(entries, target):
        return any(fnmatchcase(target, entry if ":" in entry else entry + ":*")
                   for entry in entries)

    for _ in range(6):
        allowed, denied = chance.sample(patterns, 4), chance.sample(patterns, 1)
        user.settings("user", nest({"sandbox.network": {"allowedDomains": allowed,
                                                        "deniedDomains": denied}}))
        wanted = [listed(allowed, target) and not listed(denied, target) for target in targets]
        real = user.run("curl", "-s", "-w", "=%{http_code}\n", *targets).stdout.split("=")[1:]
        assert [code.startswith("200") for code in real] == wanted, (allowed, denied)
        assert [user.json("check", "host", target)["verdict"] == "allow"
                for target in targets] == wanted, (allowed, denied)
