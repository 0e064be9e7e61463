"""The harness itself: a probe that cannot succeed, or a shared machine, would void the rest."""

import os
from errno import EROFS
from pathlib import Path

import pytest

from harness import ALLOWED, EACCES, EPERM, NEW_GIT_PATH, homes, repos


@pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.fs(name))
                                  for name in ("ext4", "xfs", "btrfs", "tmpfs")])
def test_each_test_has_a_fresh_machine(host, name):
    assert host.root.sh("findmnt -no FSTYPE /home").split()[-1] == name
    assert set(os.listdir("/home")) - {"lost+found"} == {"alice", "bob", "custody"}
    for directory in ("/etc", "/var/lib", "/run", "/tmp", "/srv"):
        Path(directory, "left-by-a-test").touch(exist_ok=False)
    for directory in ("/", "/usr", "/opt/checkout"):
        assert host.root.probe("create", directory) == EROFS


def test_probes_tell_allowed_from_refused(host):
    file = host.owner.write(host.dev / "file", mode=0o600)
    for operation, refusal in [("read", EACCES), ("write", EACCES), ("rename", EACCES),
                               ("chmod", EPERM), ("link", EPERM)]:
        assert host.owner.probe(operation, file) == ALLOWED
        assert host.stranger.probe(operation, file) == refusal
    assert host.owner.can_change(host.dev) == {host.dev: ["create", "rename", "chmod"]}
    assert host.stranger.can_change(host.dev, file) == {}


def test_the_lived_in_home_is_open_without_the_boundary(host):
    home = homes.lived_in(host)
    host.home.chmod(0o755)
    assert sum(map(host.stranger.can_read, home.secrets)) == len(home.secrets) - 1
    assert len(host.stranger.can_change(*home.control)) > len(homes.CONTROL_FILES)


def test_users_can_run_the_newer_git(host):
    system = host.owner.sh("git --version")
    host.owner.env["PATH"] = NEW_GIT_PATH
    assert host.owner.sh("git --version") != system
    app = repos.git(host.owner, host.dev / "app")
    assert host.owner.git(app, "log", "--format=%s") == "Start"
