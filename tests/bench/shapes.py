"""The same jobs on other shapes of tree."""

import os
import shutil
from pathlib import Path

import pytest

from figures import medians, record
from harness import repos
from trees import compare, peak_megabytes, quietly, source_tree, time_changes, time_checks

pytestmark = pytest.mark.time_limit(3600)


def time_all(host, shape, runs):
    host.up()
    time_changes(host, shape, runs)
    time_checks(host, shape, runs)


def test_few_files(host):
    source_tree(host.owner, host.dev, 100, 10)
    time_all(host, "1,000 files", 21)


def test_many_files(host):
    source_tree(host.owner, host.dev, 200_000, 10, most_lines=0)
    time_all(host, "2,000,000 empty files", 1)


def test_memory(host):
    source_tree(host.owner, host.dev, 100_000, 10, most_lines=0)
    host.service.arguments = []
    host.up()
    host.apply()
    host.owner.cli("guard", "wait", "--timeout", "10m")
    host.witness()
    record("memory, 1,000,000 files under a live guard", f"{peak_megabytes(host):.0f} MB", "100 MB",
           peak_megabytes(host) <= 100)


def test_many_repositories(host):
    first = repos.git(host.owner, host.dev / "repository0")
    host.owner.call(lambda: [shutil.copytree(first, host.dev / f"repository{number}")
                             for number in range(1, 2000)])
    time_all(host, "2,000 repositories", 3)


def test_one_directory(host):
    source_tree(host.owner, host.dev, 1, 200_000)
    time_all(host, "one directory of 200,000", 3)


def test_node_modules(host):
    """npm's own dependencies, as the system has them, in 20 projects."""
    npm = Path(shutil.which("npm")).resolve().parents[1]
    source = npm / "node_modules" if (npm / "node_modules/semver").is_dir() else npm.parent
    for number in range(20):
        host.owner.run("cp", "-R", source, host.owner.mkdir(host.dev / f"project{number}"))
    count = sum(len(files) for _, _, files in os.walk(host.dev))
    time_all(host, f"node_modules of {count:,} files", 3)


def test_cold_cache(host):
    """A fresh mount has nothing cached. The device is memory, so this is the CPU's part."""
    source_tree(host.owner, host.dev, 20_000, 10)
    host.up()
    host.apply()
    host.witness()
    device = host.root.run("findmnt", "-no", "SOURCE", "/home").stdout.split()[-1]
    with open(device):  # keeps the loop device while it is unmounted
        times = medians(3, lambda _: host.root.sh(
            f"umount /home; blockdev --flushbufs {device}; mount -o noinit_itable {device} /home"),
            ours=quietly("isolation", "witness"),
            getfacl=quietly("getfacl", "-R", "-n", "-p", host.dev))
    compare("witness, 200,000 files, cold cache", times, "getfacl", 2)
