"""Shared stores: what the gate costs the owner, and 500 commits each at once."""

import itertools
from pathlib import Path

import pytest

import sharing
from figures import duration, medians, record, seconds
from harness import wait_until
from lanes import Lane


def test_the_gate_beside_none(host):
    stores = {name: sharing.cloned_store(host, name) for name in ("gated", "plain")}
    sharing.start(host, guard=True)
    Lane(host, stores["gated"], "fix", "--shared")
    host.owner.cli("guard", "wait")
    turn = itertools.count()
    times = medians(
        150, before=lambda name: (stores[name] / "README.md").write_text(f"{next(turn)}\n"),
        **{name: lambda store=store: host.owner.jj(store, "commit", "-m", "Work")
           for name, store in stores.items()})
    ratio = times["gated"] / times["plain"]
    record("the owner's jj commit", f"{duration(times['gated'])} in a shared store, "
           f"{duration(times['plain'])} in another: {ratio:.2f}x", "1.10x", ratio <= 1.10)


def switches(pids):
    return sum(int(line.split()[1]) for pid in pids
               for task in Path(f"/proc/{pid}/task").iterdir()
               for line in (task / "status").read_text().splitlines()
               if line.startswith("voluntary_ctxt_switches"))


def test_idle(host):
    sharing.shared_lane(host, guard=True)
    host.owner.run("sleep", "3")
    pids = [host.service.process.pid, *sharing.gates()]
    before = switches(pids)
    host.owner.run("sleep", "5")
    record("idle for 5 s with a shared store", f"{switches(pids) - before} wake-ups")


@pytest.mark.time_limit(1800)
def test_500_commits_each(host):
    lane = sharing.shared_lane(host, guard=True)
    store = lane.repository
    for when in ("before", "after"):
        failures = []
        took = seconds(lambda: failures.extend(sharing.race(host, lane, 500)))
        record(f"500 commits each at once, {when} gc and pack-refs",
               f"{len(failures)} failures in {duration(took)}", "0", not failures)
        assert failures == []
        sharing.assert_sound(host, store)
        host.owner.git(store, "gc", "-q", "--prune=now")
        host.owner.git(store, "pack-refs", "--all")
        took = seconds(lambda: wait_until(lambda: not list((store / ".git").glob("packed-refs*")),
                                          "loose refs"))
        record("refs loose again after pack-refs", duration(took))
    host.holds("guard", "run")
    record("witness", duration(seconds(host.witness)))
    record("accept", duration(seconds(lambda: lane.ask("accept"))))
    record("close", duration(seconds(lambda: lane.ask("close"))))
    sharing.assert_sound(host, store)
