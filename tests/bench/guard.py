"""How soon the guard closes and opens, and what it costs the owner."""

import os
import signal
import statistics
import subprocess
import time
from pathlib import Path

import pytest

from figures import duration, medians, record
from harness import homes, repos

pytestmark = [pytest.mark.time_limit(900), pytest.mark.usefixtures("guarded")]

# Tries each file from before it exists until it has been refused a few times.
SPINNER = """
import os, sys
opened = 0
for number in range(int(sys.argv[2])):
    tries = 0
    while tries < 3:
        try:
            os.close(os.open(f"{sys.argv[1]}/.env.{number}", os.O_RDONLY))
            opened += 1
            break
        except PermissionError:
            tries += 1
        except FileNotFoundError:
            pass
print(opened)
"""


@pytest.mark.parametrize("state", ["running", "paused", "killed"])
def test_spinning_reader(host, app, state):
    count = 10_000
    if state == "paused":
        host.service.signal(signal.SIGSTOP)
    elif state == "killed":
        host.service.kill()
    spinner = host.agent.spawn("/usr/bin/python3", "-c", SPINNER, app, str(count),
                               stdout=subprocess.PIPE)

    def create():
        for number in range(count):
            (app / f".env.{number}").write_text(homes.SECRET)
            time.sleep(0.0001)
    host.owner.call(create)
    opened = int(spinner.communicate()[0])
    if state == "running":
        host.owner.cli("guard", "wait")
    opened += host.agent.call(lambda: sum(os.access(app / f".env.{number}", os.R_OK)
                                          for number in range(count)))
    record(f"new secrets opened, service {state}", f"{opened} of {count:,}", "0", opened == 0)


def delay(host, act, readable, path):
    """From just before `act` until the agent's right to read `path` is as wanted."""
    start = time.perf_counter()
    act()
    os.setegid(host.agent.gid)
    os.seteuid(host.agent.uid)
    while os.access(path, os.R_OK, effective_ids=True) != readable:
        time.sleep(0.00005)
    os.seteuid(0)
    os.setegid(0)
    return time.perf_counter() - start


def test_closing(host, app):
    outside = repos.many_files(host.owner, host.home / "outside", 1, 1000) / "d0"
    host.owner.cli("guard", "wait")
    delays = []
    for source in list(outside.iterdir()):
        path = app / f".env.{source.name}"
        delays.append(delay(host, lambda: source.rename(path), False, path))
        time.sleep(0.003)
    worst = statistics.quantiles(delays, n=100)[98]
    record("a secret moved in is closed",
           f"median {duration(statistics.median(delays))}, p99 {duration(worst)}", "p99 5 ms",
           worst < 0.005)


def test_opening(host, app):
    paths = [app / f"new{number}.txt" for number in range(20)]
    delays = [delay(host, lambda: host.owner.write(path), True, path) for path in paths]
    record("a new file is readable",
           f"median {duration(statistics.median(delays))}, worst {duration(max(delays))}", "500 ms",
           max(delays) < 0.5)


@pytest.mark.parametrize("directories, known", [(1000, False), (1000, True), (1, True)])
def test_burst(host, app, directories, known):
    place, count = app / "burst", 100_000
    names = [f"{place}/d{n * directories // count}/f{n}" for n in range(count)]

    def make_directories():
        for number in range(directories):
            os.makedirs(place / f"d{number}", exist_ok=True)

    def write():
        make_directories()
        for name in names:
            descriptor = os.open(name, os.O_CREAT | os.O_WRONLY, 0o666)
            os.write(descriptor, b"text\n")
            os.close(descriptor)

    def prepare(name):
        if host.service.process:
            host.service.stop()
        host.root.run("rm", "-rf", place)
        # ext4 passes over inodes that were freed in the last five seconds, which is slow.
        os.sync()
        time.sleep(6)
        if known:
            host.owner.call(make_directories)
        if name == "guarded":
            host.service.start()
            host.holds("guard", "run")
            host.owner.cli("guard", "wait")

    times = medians(3, prepare, alone=lambda: host.owner.call(write),
                    guarded=lambda: host.owner.call(write))
    host.owner.cli("guard", "wait")
    lost = host.agent.call(lambda: sum(not os.access(name, os.R_OK) for name in names))
    slowdown = times["guarded"] / times["alone"] - 1
    record(f"100,000 files into {directories:,} {'watched' if known else 'new'} directories",
           f"{lost} lost, {slowdown:+.0%} on {duration(times['alone'])}", "0 lost, +15%",
           lost == 0 and slowdown <= 0.15)


def test_idle(host):
    def nanoseconds():
        tasks = Path(f"/proc/{host.service.process.pid}/task")
        return sum(int(each.read_text().split()[0]) for each in tasks.glob("*/schedstat"))
    time.sleep(1)
    before = nanoseconds()
    time.sleep(10)
    used = nanoseconds() - before
    record("CPU time in 10 idle seconds", duration(used / 1e9), "none", before > 0 and used == 0)
