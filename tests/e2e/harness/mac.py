"""The test's machine on macOS, which has no namespaces.

Tests run one at a time on the Mac itself. They refuse one that has any account or file that they
would make, and remove all of those after each test.
"""

import grp
import inspect
import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

HERE = sys.platform == "darwin"
ACCOUNTS = ["alice", "custody", "bob", "agent"]
GROUP = "isolation"
STAFF = 20
CONFIG = Path("/private/etc/isolation/host.json")
STATE = Path("/private/var/db/isolation")
SOCKET = Path("/private/var/run/isolation.sock")
LOG = Path("/private/var/run/isolationd-test.log")
PATHS = [CONFIG.parent, STATE, Path(f"{STATE}-lanes"), SOCKET, LOG,
         Path("/Library/Application Support/ClaudeCode"),
         *(Path("/Users", name) for name in ACCOUNTS)]

# The files that test the product and not Linux, and what marks a test in them as Linux's own.
PORTABLE = {f"test_{name}.py" for name in (
    "apply_revert", "command_line", "content_secrets", "guard", "refusals", "reports", "run",
    "scan_rules", "workspaces", "workspaces_kinds", "workspaces_review")}
LINUX = re.compile(
    r"[sg]etfacl|mount|chattr|unshare|inotify|user(add|mod)|gpasswd|add_user|NEW_GIT|mark\.fs|"
    r"--shared|--fresh-home|\\udc|\"link\"|\"/(etc|home|mnt|opt|proc|run|srv|tmp|var)\b")


def is_portable(item):
    return not LINUX.search(inspect.getsource(item.function) + item.name)


def run(*command):
    return os.fsdecode(subprocess.run(command, check=True, capture_output=True).stdout)


def exists(look_up, key):
    with suppress(KeyError):
        return bool(look_up(key))
    return False


def in_the_way():
    return [*(name for name in ACCOUNTS if exists(pwd.getpwnam, name)),
            *([GROUP] if exists(grp.getgrnam, GROUP) else []),
            *(str(path) for path in PATHS if os.path.lexists(path))]


def add_user(name):
    assert name in ACCOUNTS
    uid = next(uid for uid in range(7000, 8000) if not exists(pwd.getpwuid, uid))
    home = Path("/Users", name)
    home.mkdir(0o755)
    os.chown(home, uid, STAFF)
    for key, value in dict(Password="*", IsHidden=1, UserShell="/bin/bash", NFSHomeDirectory=home,
                           PrimaryGroupID=STAFF, UniqueID=uid).items():
        run("dscl", ".", "-create", f"/Users/{name}", key, str(value))
    run("dsmemberutil", "flushcache")


def remove_user(name):
    uid = pwd.getpwnam(name).pw_uid
    subprocess.run(["launchctl", "bootout", f"user/{uid}"], capture_output=True)
    for line in run("ps", "-axo", "uid=,pid=").splitlines():
        owner, pid = map(int, line.split())
        if owner == uid:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    run("dscl", ".", "-delete", f"/Users/{name}")


def clean():
    assert HERE
    for name in ACCOUNTS:
        if exists(pwd.getpwnam, name):
            remove_user(name)
    if exists(grp.getgrnam, GROUP):
        run("dseditgroup", "-o", "delete", GROUP)
    for path in PATHS:
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
    run("dscacheutil", "-flushcache")
    run("dsmemberutil", "flushcache")


def statuses(*trees):
    return {path: os.lstat(path) for path in run("find", *trees, "-print0").split("\0")[:-1]}


def acls(*trees):
    return {path: (status.st_uid, status.st_gid, status.st_mode,
                   run("ls", "-ledq", path).splitlines()[1:])
            for path, status in statuses(*trees).items() if not os.path.islink(path)}


def inodes(*trees):
    return {path: (each.st_ino, each.st_ctime_ns, each.st_mtime_ns, each.st_mode, each.st_size)
            for path, each in statuses(*trees).items()}
