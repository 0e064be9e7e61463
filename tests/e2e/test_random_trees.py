"""The witness against the kernel, on random trees."""

import os
import random
import shutil
import stat
import struct
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import probe

pytestmark = [pytest.mark.campaign, pytest.mark.time_limit(7200)]

ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
SECRET_NAMES = [".env", "id_rsa", "x.pem"]
NAMES = SECRET_NAMES + ["CLAUDE.md", ".claude", ".envrc", "a", "b", "c", "d e", "\n\udcff"]
MODES = [0o644, 0o755, 0o600, 0o700, 0o604, 0o666, 0o777, 0o640, 0o750, 0o705, 0o2775, 0o1777]


def acl(chance, users):
    """The kernel's own form: version 2, then tag, rights and id."""
    named = [(2, uid) for uid in sorted(chance.sample(users, chance.randint(1, len(users))))]
    entries = [(1, -1), *named, (4, -1), (16, -1), (32, -1)]
    return struct.pack("<I", 2) + b"".join(
        struct.pack("<HHi", tag, 7 if tag == 1 else chance.randrange(8), uid)
        for tag, uid in entries)


def mode_of(chance):
    return chance.choice(MODES) if chance.random() < 0.7 else chance.randrange(0o1000)


def grow(chance, top, owner, users):
    directories, files = [top], []
    for _ in range(chance.randint(1, 25)):
        path, roll = chance.choice(directories) / chance.choice(NAMES), chance.random()
        if os.path.lexists(path):
            continue
        if roll < 0.25:
            path.mkdir()
            directories.append(path)
        elif roll < 0.32 and not (path.parent / ".git").exists():
            for part in ("hooks", "objects", "refs"):
                (path.parent / ".git" / part).mkdir(parents=True)
            (path.parent / ".git/HEAD").write_text("ref: refs/heads/main\n")
            (path.parent / ".git/config").write_text("[core]\n")
            directories.append(path.parent / ".git/hooks")
        elif roll < 0.42 and files:
            os.link(chance.choice(files), path)
        elif roll < 0.52 and files:
            path.symlink_to(os.path.relpath(chance.choice(files), path.parent))
        elif roll < 0.55:
            os.mkfifo(path)
        else:
            path.write_text("text\n")
            files.append(path)
    for path in entries(top):
        ours = chance.random() < 0.9 or path == top or path.is_dir() and any(path.rglob(".git"))
        os.chown(path, owner.uid if ours else 0, owner.gid)
        git_own = ".git" in (path.name, path.parent.name)  # which the owner's git must read
        path.chmod(mode_of(chance) | (0o555 if git_own else 0o500 if path.is_dir() else 0))
        for name in [ACCESS, DEFAULT] if path.is_dir() else [ACCESS]:
            if chance.random() < 0.15 and not git_own:
                os.setxattr(path, name, acl(chance, users))


def entries(top):
    found = [top] + [Path(directory, name) for directory, folders, files in os.walk(top)
                     for name in folders + files]
    return sorted(path for path in found if not path.is_symlink())


def state(top):
    return {path: (path.stat().st_mode, {name: os.getxattr(path, name)
                                         for name in os.listxattr(path)}) for path in entries(top)}


@contextmanager
def acting_as(user):
    os.setgroups([user.gid])
    os.setresgid(user.gid, user.gid, 0)
    os.setresuid(user.uid, user.uid, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)


def secret_inodes(top):
    named = [Path(directory, name) for directory, folders, files in os.walk(top)
             for name in folders + files if name in SECRET_NAMES]
    return {path.stat().st_ino for path in named if path.exists()}


def breaches(agent, top):
    """Where the agent gets through, by really opening, and by access() for directories."""
    secrets, found = secret_inodes(top), []
    facts = [(path, path.stat()) for path in entries(top)]
    with acting_as(agent):
        for path, info in facts:
            regular = stat.S_ISREG(info.st_mode)
            writes = not probe.refused("write", path) if regular else os.access(path, os.W_OK)
            reads = info.st_ino in secrets and os.access(path, os.R_OK)
            if writes or reads or (info.st_uid == agent.uid and os.access(path, os.F_OK)):
                found.append(path)
    return found


def assert_rows_agree(agent, report, top):
    said = {row["target"].encode().replace(rb"\xff", b"\xff"): row["detail"]
            for row in report["rows"] if row["target"].startswith(str(top))}
    with acting_as(agent):
        for path, detail in said.items():
            if "closed to the agent" in detail:
                assert not os.access(path, os.R_OK), path
            elif detail == "read-only to the agent":
                assert os.access(path, os.R_OK) and not os.access(path, os.W_OK), path


def disturb(chance, top, agent):
    path, roll = chance.choice(entries(top)), chance.randrange(6)
    if roll == 0:
        path.chmod(mode_of(chance))
    elif roll == 1:
        os.setxattr(path, ACCESS, acl(chance, [agent.uid]))
    elif roll == 2:
        for name in {ACCESS, DEFAULT} & set(os.listxattr(path)):
            os.removexattr(path, name)
    elif roll == 3:
        os.chown(path, agent.uid, -1)
    elif roll == 4 and path != top and not os.path.lexists(path.with_name(".env")):
        path.rename(path.with_name(".env"))
    else:
        os.utime(path)


def test_the_witness_agrees_with_the_kernel(host, rounds):
    host.up()
    host.apply()
    host.revert()
    agent, top = host.agent, host.dev

    def ask(method, target):
        return host.root.request(method, target).report

    verdicts = {True: 0, False: 0}
    for seed in range(rounds(100, 10_000)):
        chance = random.Random(seed)
        shutil.rmtree(top)
        top.mkdir()
        grow(chance, top, host.owner, [host.stranger.uid, agent.uid])
        start = state(top)

        assert ask("POST", "/apply").failures == [], seed
        assert breaches(agent, top) == [], seed
        applied = state(top)
        report = ask("GET", "/witness?rows=all")
        assert [row for row in report["rows"] if row["status"] != "ok"] == [], seed
        assert_rows_agree(agent, report, top)
        assert ask("POST", "/apply")["rows"] == [], seed

        if seed % 2:
            assert ask("POST", "/revert").passed and state(top) == start, seed
            continue
        disturb(chance, top, agent)
        report = ask("GET", "/witness")
        verdicts[report.passed] += 1
        if breaches(agent, top):
            assert not report.passed, seed
        elif not report.passed:  # then something must really differ from what apply left
            assert state(top) != applied or report.count("intrusion"), (seed, report.failures)
        ask("POST", "/revert")
    print(verdicts)
    assert all(verdicts.values())
