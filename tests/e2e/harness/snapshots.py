"""The state of whole trees, as dictionaries by path, so that a failed comparison names the file."""

import os
import subprocess

from . import mac


def output(*command):
    return os.fsdecode(subprocess.run(command, check=True, capture_output=True).stdout)


def acls(*trees):
    """`getfacl -R`: owner, group, flags, mode and every entry."""
    if mac.HERE:
        return mac.acls(*trees)
    blocks = output("getfacl", "-R", "-P", "-p", "-n", *trees).split("\n\n")[:-1]
    return dict(block.removeprefix("# file: ").split("\n", 1) for block in blocks)


def inodes(*trees):
    """Inode, ctime, mtime, mode and size: equal only if nothing at all was touched."""
    if mac.HERE:
        return mac.inodes(*trees)
    records = output("find", *trees, "-printf", r"%i,%C@,%T@,%m,%s %p\0").split("\0")[:-1]
    return {path: state for state, path in (record.split(" ", 1) for record in records)}


def paths(tree):
    """A tree's files and directories, itself included."""
    return output("find", tree, "(", "-type", "f", "-o", "-type", "d", ")",
                  "-print0").split("\0")[:-1]
