"""Killed at any point, short of disk or descriptors, or with damaged state: nothing is lost."""

import json
import os
import random
import time
from pathlib import Path
from subprocess import DEVNULL

import pytest

from harness import PUBLIC_KEY, STATE, homes, repos, snapshots
from test_content_secrets import KEY

pytestmark = [pytest.mark.campaign, pytest.mark.time_limit(3600)]


class Scene:
    """A closed home with secrets all through its repositories, and the checks after a mishap."""

    def __init__(self, host):
        self.host, owner = host, host.owner
        self.app = homes.small(host)
        self.store = repos.jj(owner, host.dev / "store")
        repos.many_files(owner, self.app / "many", 20, 20)
        owner.write(self.app / ".git/info/exclude", "many\n")
        self.secrets = [self.app / ".env", owner.write(host.home / "letter")]
        for number in range(0, 20, 4):
            directory = self.app / f"many/d{number}"
            self.secrets += [owner.write(directory / ".env", mode=0o604),
                             owner.write(directory / "notes", KEY)]
            owner.run("setfacl", "-m", "u:bob:r,m::-", directory / "f0.txt")
        owner.mkdir(host.home, 0o700)
        self.sequence = 0
        host.up()
        host.holds("apply", "--step", "provision")
        self.start = self.acls()

    def acls(self):
        """Not of the stores, which the owner's git and jj keep changing."""
        return {path: acl for path, acl in snapshots.acls(self.host.home).items()
                if not {".git", ".jj", ".config", ".cache"} & set(path.split("/"))}

    def holds(self, *command):
        report = self.host.holds(*command)
        assert report["sequence"] > self.sequence
        self.sequence = report["sequence"]

    def assert_nothing_lost(self):
        agent = self.host.agent
        assert agent.call(lambda: [path for path in self.secrets if os.access(path, os.R_OK)]) == []
        self.host.owner.git(self.app, "commit", "-q", "--allow-empty", "-m", "Go on")
        self.host.owner.jj(self.store, "new")

    def assert_recovers(self):
        self.holds("apply")
        self.holds("witness")
        self.host.reader.cli("verify", "--key", PUBLIC_KEY)
        self.holds("revert")
        assert self.acls() == self.start


@pytest.fixture
def scene(host):
    return Scene(host)


def before_guard_run(scene):
    scene.holds("apply")
    for number in range(0, 20, 2):
        for name in ("f1.txt", "f2.txt"):
            os.removexattr(scene.app / f"many/d{number}/{name}", "system.posix_acl_access")


def before_lane(scene):
    scene.holds("apply")
    scene.host.owner.cli("workspace", "close", scene.app, "--discard", code=None)


def before_lane_work(scene):
    before_lane(scene)
    lane = json.loads(scene.host.owner.cli("workspace", "open", scene.app, "--json").stdout)
    scene.host.agent.git(lane["path"], "commit", "-q", "--allow-empty", "-m", "Work")


# What to interrupt, and what comes before it.
JOBS = {
    "apply": (["apply"], lambda scene: None),
    "revert": (["revert"], lambda scene: scene.holds("apply")),
    "guard": (["guard", "run"], before_guard_run),
    "workspace open": (["workspace", "open", "."], before_lane),
    "workspace accept": (["workspace", "accept", "."], before_lane_work),
    "workspace close": (["workspace", "close", ".", "--discard"], before_lane_work),
    "key rotate": (["key", "rotate"], lambda scene: None),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_kill_at_any_point(host, scene, job, rounds):
    command, prepare = JOBS[job]
    chance, cut_short, span = random.Random(job), 0, None
    for _ in range(rounds(3, 72) + 1):
        prepare(scene)
        caller = host.root.spawn("isolation", *command, cwd=scene.app, stdout=DEVNULL,
                                 stderr=DEVNULL)
        start = time.monotonic()
        if span is None:  # the first run shows how long there is to aim at
            assert caller.wait() == 0
            span = time.monotonic() - start
        else:
            time.sleep(chance.random() * span)
        host.service.kill()
        cut_short += caller.wait() != 0
        scene.assert_nothing_lost()
        host.service.start()
        if command[0] == "workspace":
            before_lane_work(scene)
            host.owner.cli("workspace", "accept", scene.app)
        scene.assert_recovers()
    print(f"{cut_short} were cut short")


def fill(directory):
    with open(directory / "filler", "wb", buffering=0) as filler, pytest.raises(OSError):
        while True:
            filler.write(b"x" * 4096)


@pytest.mark.parametrize("mishap", ["full", "read-only"])
def test_a_state_directory_that_cannot_be_written(host, scene, mishap):
    host.service.stop()
    host.root.sh(f"mkfs.ext4 -q -m0 /tmp/state.img 8M; cp -a {STATE} /tmp/state;"
                 f"mount /tmp/state.img {STATE}; cp -a /tmp/state/. {STATE}")
    if mishap == "full":
        host.service.start()
        fill(STATE)
        said = host.owner.cli("apply", code=2).stderr
        assert "journal" in said and "No space" in said
        (STATE / "filler").unlink()
    else:
        host.root.run("mount", "-o", "remount,ro", STATE)
        assert str(STATE) in host.service.refusal()
        host.root.run("mount", "-o", "remount,rw", STATE)
        host.service.start()
    assert scene.acls() == scene.start
    scene.assert_nothing_lost()
    scene.assert_recovers()


@pytest.mark.fs("ext4")
@pytest.mark.parametrize("mishap", ["full", "read-only"])
def test_a_root_that_cannot_be_written(host, mishap):
    host.root.sh(f"mkfs.ext4 -q -m0 -I 128 /tmp/root.img 16M; mount /tmp/root.img {host.dev};"
                 f"chown alice: {host.dev}; rmdir {host.dev}/lost+found")
    scene = Scene(host)
    if mishap == "full":
        fill(host.dev)
    else:
        host.root.run("mount", "-o", "remount,ro", host.dev)
    assert host.fails("apply").count("error") > 0
    host.fails("witness")
    host.root.run("mount", "-o", "remount,rw", host.dev)
    (host.dev / "filler").unlink(missing_ok=True)
    scene.assert_nothing_lost()
    scene.assert_recovers()


def test_few_descriptors(host, scene, rounds):
    pid, outcomes = host.service.process.pid, set()
    idle = len(os.listdir(f"/proc/{pid}/fd"))
    for spare in range(2, 40, rounds(6, 1)):
        host.root.run("prlimit", f"--pid={pid}", f"--nofile={idle + spare}:")
        code = host.owner.cli("apply", code=None).returncode
        outcomes.add(code == 0)
        scene.assert_nothing_lost()
        host.root.run("prlimit", f"--pid={pid}", "--nofile=1024:")
        scene.assert_recovers()
    assert outcomes == {True, False}


@pytest.mark.parametrize("damage", [b"", b"not what it was" * 400], ids=["empty", "garbage"])
@pytest.mark.parametrize("name", ["host.key", "journal.db", "log.db", "sequence.json",
                                  "intrusions.json", "shared.json"])
def test_a_damaged_state_file_is_named_and_kept(applied, name, damage):
    applied.service.stop()
    Path(STATE / name).write_bytes(damage)
    assert str(STATE / name) in applied.service.refusal()
    assert Path(STATE / name).read_bytes() == damage


@pytest.mark.parametrize("damage", [b"", b'{"version": 2}'], ids=["empty", "later"])
@pytest.mark.parametrize("name", ["lanes.json", "agent-claude.json", "managed-claude.json"])
def test_a_damaged_record_of_one_step_is_named_and_kept(applied, name, damage):
    (STATE / name).write_bytes(damage)
    applied.service.restart()
    said = [row for job in ("apply", "revert") for row in applied.owner.report(job).failures]
    assert str(STATE / name) in str(said)
    assert (STATE / name).read_bytes() == damage
