"""The service or the gate ends, and the owner's jj goes on."""

import errno
import os
import random
import resource
import signal
import time

import sharing
from harness import wait_until
from sharing import commit, shared_lane


def is_open(host, store):
    return sharing.writable(host, store) == sharing.surface(store)


def test_the_surface_is_shut_while_the_service_is_not_running(host):
    lane = shared_lane(host)
    store = lane.repository
    for end in (host.service.stop, host.service.kill):
        end()
        wait_until(lambda: not sharing.gates(), "the gate's end")
        assert sharing.writable(host, store) == []
        assert host.agent.run("jj", "new", cwd=lane.path, code=None).returncode != 0
        commit(host.owner, store, f"{end.__name__}.txt")
        host.service.start()
        commit(host.agent, lane.path, f"agent-{end.__name__}.txt")
        host.apply()
        host.witness()


def test_ending_the_service_in_the_middle_of_commits(host):
    lane = shared_lane(host, guard=True)
    chance = random.Random(4)
    agent = sharing.commit_loop(host.agent, lane.path, 150)
    owner = sharing.commit_loop(host.owner, lane.repository, 60)
    rounds = 0
    while owner.poll() is None or rounds < 4:
        time.sleep(chance.uniform(0.05, 0.3))
        chance.choice([host.service.kill, host.service.stop])()
        time.sleep(chance.uniform(0, 0.1))
        host.service.start()
        rounds += 1
    assert owner.communicate()[0] == ""
    agent.communicate()
    lane.jj("workspace", "update-stale")
    commit(host.agent, lane.path, "last.txt")
    commit(host.owner, lane.repository, "last.txt")
    sharing.assert_sound(host, lane.repository)
    assert len(sharing.gates()) == 1


def test_a_gate_that_dies_is_started_again(host):
    lane = shared_lane(host)
    gate, = sharing.gates()
    os.kill(gate, signal.SIGKILL)
    wait_until(lambda: sharing.gates() not in ([], [gate]) and is_open(host, lane.repository),
               "a new gate")
    assert sharing.race(host, lane, 3) == []


def test_a_stopped_service_holds_nobody_up(host):
    lane = shared_lane(host, guard=True)
    host.service.signal(signal.SIGSTOP)
    assert sharing.race(host, lane, 3) == []


def test_a_start_after_a_power_cut_mounts_and_sweeps(host):
    lane = shared_lane(host)
    store = lane.repository
    mounted = sharing.mounts(store)
    host.service.signal(signal.SIGSTOP)
    os.waitpid(host.service.process.pid, os.WUNTRACED)  # or it would shut the surface in time
    os.kill(*sharing.gates(), signal.SIGKILL)
    wait_until(lambda: not sharing.gates(), "the gate's end")
    host.service.kill()
    for path in sorted(mounted, reverse=True):
        host.root.run("umount", path)
    lane.jj("new")
    assert host.owner.run("jj", "status", cwd=store, code=None).returncode != 0

    host.service.start()
    assert sharing.mounts(store) == mounted
    assert sharing.race(host, lane, 3) == []


def test_mounts_that_nobody_else_would_see_keep_it_shut(host):
    lane = shared_lane(host)
    host.service.stop()
    for path in sorted(sharing.mounts(lane.repository), reverse=True):
        host.root.run("umount", path)
    host.service.start(wrapper=["unshare", "--mount"])
    assert "mount namespace" in host.fails("apply").failures[0]["detail"]
    assert sharing.writable(host, lane.repository) == []


def test_a_file_that_the_kernel_cannot_open_for_the_gate_does_not_end_it(host):
    lane = shared_lane(host)
    [gate] = sharing.gates()
    view = next((lane.repository / ".jj/repo/op_store/views").iterdir())
    limits = resource.prlimit(gate, resource.RLIMIT_NOFILE)
    resource.prlimit(gate, resource.RLIMIT_NOFILE, (3, limits[1]))
    assert host.agent.probe("read", view) == errno.EPERM
    resource.prlimit(gate, resource.RLIMIT_NOFILE, limits)
    commit(host.agent, lane.path, "after.txt")
    assert sharing.gates() == [gate]
