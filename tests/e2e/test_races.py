"""While the service works, the agent swaps names for links, FIFOs and directories."""

import ctypes
import os
import subprocess
from pathlib import Path

import pytest

import sharing
from harness import snapshots, wait_until
from lanes import Lane
from running import processes

pytestmark = [pytest.mark.campaign, pytest.mark.time_limit(3600)]

# Exchanges each name with a decoy and back, at a pace that lets commands get under way.
SWAPPER = """
import ctypes, os, random, shutil, signal, sys, time
libc, chance, swaps, stop = ctypes.CDLL(None), random.Random(1), 0, []
signal.signal(signal.SIGTERM, lambda *_: stop.append(True))
outside, *names = sys.argv[1:]
makers = [os.mkfifo, os.mkdir, lambda path: os.link(f"{outside}/linkable", path)]
makers += [lambda path, name=name: os.symlink(f"{outside}/{name}", path)
           for name in ("owners", "roots", "directory", "directory/absent", ".")]
while not stop:
    name = chance.choice(names)
    decoy = f"{name}.decoy"
    try:
        chance.choice(makers)(decoy)
        if not os.path.lexists(name):
            os.close(os.open(name, os.O_CREAT | os.O_EXCL))
    except OSError:
        time.sleep(0.0001)
    for _ in range(20):
        if libc.renameat2(-100, name.encode(), -100, decoy.encode(), 2) == 0:
            swaps += 1
            if swaps % 10_000 == 0:
                print(swaps, flush=True)
    if libc.unlink(decoy.encode()) != 0:
        shutil.rmtree(decoy, ignore_errors=True)
"""

# The test's machine has a pid namespace of its own.
STOPPER = """
import os, signal
print(flush=True)
while True:
    os.kill(-1, signal.SIGSTOP)
"""
PTRACE_SEIZE = 0x4206

IN_HOME = [".claude", ".claude/settings.json", ".claude/CLAUDE.md", ".config", ".config/jj",
           ".config/jj/repos", ".gitconfig"]
IN_LANE = [".git", ".git/config", ".git/HEAD", ".git/objects", "src", "README.md", ".jj",
           ".jj/repo"]
ON_SURFACE = [".git/objects/00/" + "0" * 38, ".git/objects/zz", ".git/refs/jj/keep/mine",
              ".jj/repo/op_heads/heads/lock", ".jj/repo/op_store/operations/mine",
              ".jj/repo/store/extra/mine", ".jj/repo/index/op_links/mine"]


def sentinels_make(host):
    outside = Path("/home/outside")
    host.root.write(outside / "roots", mode=0o600)
    for path in (host.root.write(outside / "owners"), host.root.write(outside / "directory/file"),
                 outside / "directory", host.root.write(outside / "linkable", mode=0o666)):
        os.chown(path, host.owner.uid, host.owner.gid)
    return outside


def condition(outside):
    """The agent's own programs may write the file that it can link, so not that one's bytes."""
    return snapshots.acls(outside), [(outside / name).read_bytes()
                                     for name in ("roots", "owners", "directory/file")]


def test_nothing_outside_changes_and_nothing_hangs(host, app, rounds):
    outside = sentinels_make(host)
    shared = sharing.shared_lane(host, guard=True)
    lanes = [shared, Lane(host, app)]
    before = condition(outside)
    names = [host.agent.home / name for name in IN_HOME]
    names += [lane.path / name for lane in lanes for name in IN_LANE]
    names += [shared.repository / name for name in ON_SURFACE]
    progress = Path("/tmp/swaps")
    with progress.open("w") as counts:
        swapper = host.agent.spawn("/usr/bin/python3", "-c", SWAPPER, outside, *names,
                                   stdout=counts, stderr=subprocess.STDOUT)

    def ask(*command):
        assert swapper.poll() is None, progress.read_text()
        assert host.owner.cli(*command, code=None, timeout=60).returncode in (0, 1, 2)

    def swaps():
        return int(("0 " + progress.read_text()).split()[-1])

    cycles = 0
    while swaps() < rounds(20_000, 1_000_000) or cycles < rounds(1, 20):
        cycles += 1
        for command in (["apply"], ["witness"], ["attempt"], ["guard", "run"]):
            ask(*command)
        for lane in lanes:
            where = [lane.repository, "--name", lane.name]
            for verb in ("park", "diff", "sync", "accept"):
                ask("workspace", verb, *where)
            ask("workspace", "close", *where, "--discard")
            ask("workspace", "open", *where, *["--shared"] * (lane is shared))
        ask("revert")
        assert condition(outside) == before
    print(f"{swaps():,} swaps in {cycles} cycles")
    swapper.terminate()
    assert swapper.wait() == 0


def test_a_fifo_in_a_lane_holds_nothing_up(applied, app):
    lane = Lane(applied, app)
    applied.agent.sh("rm .git/HEAD; mkfifo .git/HEAD", cwd=lane.path)
    lane.cli("park", code=2, timeout=40)
    lane.cli("close", "--discard", timeout=40)
    assert not lane.path.exists()


def test_an_agent_that_stops_all_its_processes_holds_nothing_up(applied, app):
    lane = Lane(applied, app)
    stopper = applied.agent.spawn("/usr/bin/python3", "-c", STOPPER, stdout=subprocess.PIPE)
    stopper.stdout.readline()
    wait_until(lambda: "stood still" in lane.cli("park", code=None, timeout=40).stderr, "a stop")
    applied.witness()
    assert [pid for pid, _, _, uid in processes() if uid == applied.agent.uid] == [stopper.pid]


def test_a_tracer_that_never_lets_go_holds_nothing_up(applied, app):
    """Root traces here, as the agent may trace its own programs where Yama allows it."""
    lane = Lane(applied, app)
    applied.agent.sh("rm .git/HEAD; mkfifo .git/HEAD", cwd=lane.path)
    parking = applied.owner.spawn("isolation", "workspace", "park", app, stderr=subprocess.PIPE)

    def gits():
        return [pid for pid, name, _, uid in processes()
                if (name, uid) == ("git", applied.agent.uid)]
    wait_until(gits, "the agent's git")
    [git] = gits()
    assert ctypes.CDLL(None).ptrace(PTRACE_SEIZE, git, None, None) == 0
    assert b"stood still" in parking.communicate(timeout=40)[1]
    applied.witness()
    os.waitpid(git, 0)
    wait_until(lambda: not gits(), "the service to reap it")
