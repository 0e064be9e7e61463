"""Asks the kernel by really trying. It shares nothing with the product's own probes.

Each operation undoes itself where it is allowed, though times may change.
"""

import os

ALLOWED = 0


def read(path):
    os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))


def write(path):
    os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))


def create(directory):
    path = os.path.join(directory, "probe-created")
    os.close(os.open(path, os.O_CREAT | os.O_EXCL))
    os.unlink(path)


def rename(path):
    """This takes the same rights as deleting."""
    os.rename(path, f"{path}.probe")
    os.rename(f"{path}.probe", path)


def chmod(path):
    os.chmod(path, os.stat(path).st_mode)


def link(path):
    os.link(path, f"{path}.probe")
    os.unlink(f"{path}.probe")


OPERATIONS = {each.__name__: each for each in (read, write, create, rename, chmod, link)}


def errno_of(operation, path):
    try:
        OPERATIONS[operation](path)
    except OSError as error:
        return error.errno
    return ALLOWED


def ways_to_change(path):
    """The operations that would change `path`, and that were not refused for lack of rights."""
    own = ["create"] if os.path.isdir(path) else ["write"]
    return [operation for operation in [*own, "rename", "chmod"]
            if not refused(operation, path)]


def refused(operation, path):
    try:
        OPERATIONS[operation](path)
    except PermissionError:
        return True
    return False
