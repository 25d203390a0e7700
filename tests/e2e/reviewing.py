"""Staging a line, and looking at what `cordon changes` and the disk then say."""

import os
import stat
from pathlib import Path

from box import mount


def stage(box, line, name=None, **options):
    result = box.sh(f"set -e; {line}", flags=[f"--stage={name}" if name else "--stage"], **options)
    assert result.returncode == 0, result.stderr
    return result


def changes(box, *words, status=0, **options):
    result = box.cordon("changes", *words, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def waiting(box, *words, **options):
    """Each change, by its path as a person would write it."""
    def short(path):
        return path.removeprefix(f"{box.project}/").replace(f"{box.home}/", "~/")

    listed = box.json("changes", *words, **options)["changes"]
    return {short(change["path"]): change for change in listed}


def having(field, listed):
    return {name for name, change in listed.items() if change[field]}


def snapshot(top):
    """The mode, and the content or the target, of all below top."""
    found = {}
    for directory, directories, files in os.walk(top):
        for path in (Path(directory, name) for name in directories + files):
            mode = path.lstat().st_mode
            content = (os.readlink(path) if stat.S_ISLNK(mode)
                       else path.read_bytes() if stat.S_ISREG(mode) else None)
            found[str(path.relative_to(top))] = (oct(mode), content)
    return found


def own_file_system(box, path, size="64m"):
    """So that nothing can be renamed between there and the rest."""
    mount("tmpfs", box.mkdir(path), "tmpfs", options=f"size={size},mode=755")
    return box.own(box.path(path))
