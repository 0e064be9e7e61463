"""The boundary's jobs on 200,000 files in 20,000 directories, and the service on a small host."""

import time
from pathlib import Path

import pytest

from figures import duration, medians, record
from harness import SOCKET, repos, wait_until
from trees import FLOOR, compare, peak_megabytes, quietly, source_tree, time_changes, time_checks

pytestmark = pytest.mark.time_limit(1800)
SHAPE = "200,000 files"


@pytest.fixture
def large(host):
    source_tree(host.owner, host.dev, 20_000, 10)
    host.up()


def test_changes(host, large):
    time_changes(host, SHAPE, 5)


def test_checks(host, large):
    time_checks(host, SHAPE, 7)
    times = medians(3, full=quietly("isolation", "witness", "--full"),
                    attempt=quietly("isolation", "attempt"))
    record(f"witness --full and attempt, {SHAPE}",
           f"{duration(times['full'])} and {duration(times['attempt'])}")


def test_aide(host, large):
    host.apply()
    config = Path("/tmp/aide.conf")
    config.write_text("database_in=file:/tmp/aide.db\ndatabase_out=file:/tmp/aide.db\n"
                      f"{host.dev} p+u+g+acl+sha256\n")
    quietly("aide", "--config", config, "--init")()
    config.write_text(config.read_text().replace("out=file:/tmp/aide.db", "out=file:/tmp/unused"))
    host.witness()
    compare(f"witness, {SHAPE}", medians(3, ours=quietly("isolation", "witness"),
                                         aide=quietly("aide", "--config", config, "--check")),
            "aide", 50)


def load(host, socket):
    return [float(word) for word in host.root.run(FLOOR, "load", socket, "2").stdout.split()]


def test_status(host, large):
    host.apply()
    host.witness()
    bare = Path("/run/bare.sock")
    host.root.spawn(FLOOR, "serve", bare)
    wait_until(bare.exists, "the bare server")
    ours, floor = (sorted(rates)[1] for rates in zip(*[
        [load(host, socket)[0] for socket in (SOCKET, bare)] for _ in range(3)]))
    record("`/status`, 16 connections",
           f"{ours:,.0f} a second, {ours / floor:.2f} of bare libmicrohttpd's {floor:,.0f}", "0.5",
           ours / floor >= 0.5)
    host.root.spawn("sh", "-c", "while isolation witness >/dev/null 2>&1; do :; done")
    worst = load(host, SOCKET)[1]
    record("`/status` during a witness", f"p99 {duration(worst)}", "5 ms", worst < 0.005)


def test_small_host(host):
    app = repos.git(host.owner, host.dev / "app")
    source_tree(host.owner, app, 100, 10)
    host.owner.sh("git add .; git commit -qm Add; git gc -q", cwd=app)
    host.service.arguments = []
    host.up()
    host.apply()
    host.owner.cli("guard", "wait")
    time.sleep(0.05)
    times = medians(101, witness=quietly("isolation", "witness"),
                    verify=quietly("isolation", "verify", "--key", "/etc/isolation/host.pub"),
                    status=quietly("isolation", "status"), true=quietly("true"))
    record("signed witness of a 1,000-file host",
           "; ".join(f"`{name}` {duration(value)}" for name, value in times.items()), "10 ms",
           times["witness"] <= 0.01)
    record("memory, small host", f"{peak_megabytes(host):.1f} MB", "15 MB",
           peak_megabytes(host) <= 15)
