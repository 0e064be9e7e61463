"""Shared jj workspaces, from opening to closing."""

import os

import pytest

import sharing
from harness import NEW_GIT_PATH, repos, snapshots, wait_until
from lanes import Lane, listed
from sharing import commit, shared_lane

CONFINED = {"nosymfollow", "nosuid", "nodev", "noexec"}


def test_the_agent_commits_and_the_owner_accepts(host):
    lane = shared_lane(host, guard=True)
    store = lane.repository
    assert "way round" in " ".join(lane.opened["notes"])
    assert (lane.path / "README.md").exists() and not (lane.path / ".git").exists()
    assert lane.state == "clean"
    assert host.agent.run("jj", "status", cwd=lane.path).stderr == ""
    assert "fix:" in host.owner.jj(store, "workspace", "list")
    assert "default:" in lane.jj("workspace", "list")
    assert all(CONFINED <= options for options in sharing.mounts(store).values())

    lane.write("new.txt", "new\n")
    assert lane.state == "unsaved" and "unsaved" in lane.refusal("accept")
    work = commit(host.agent, lane.path, "new.txt", "new\n")
    assert host.owner.git(store, "log", "-1", "--format=%an", work) == "agent"
    assert lane.state == "unaccepted" and "--discard" in lane.refusal("close")
    assert "+new" in lane.cli("diff").stdout

    witness = host.witness()
    assert [row["target"] for row in witness.rows(status="warn")] == [str(store / ".jj/repo")]
    host.holds("attempt")
    host.holds("guard", "check")
    assert host.apply().count("changed") == 0

    assert lane.merge()["commit"] == work == host.owner.git(store, "rev-parse", lane.ref)
    assert (store / "new.txt").read_text() == "new\n"
    assert sharing.owned_by(host.agent, store / ".git/objects") == []
    lane.ask("close")
    assert "fix:" not in host.owner.jj(store, "workspace", "list")
    assert not host.witness().rows(status="warn")
    sharing.assert_sound(host, store)


def test_closing_the_last_one_removes_the_whole_surface(host):
    first = shared_lane(host)
    store = first.repository
    second = Lane(host, store, "other", "--shared")
    commit(host.agent, first.path, "first.txt")
    first.ask("close", "--discard")
    commit(host.agent, second.path, "second.txt")
    assert sharing.writable(host, store) == sharing.surface(store)
    host.witness()

    second.ask("close", "--discard")
    assert sharing.mounts(store) == {} and sharing.gates() == []
    assert sharing.owned_by(host.agent, store) == []
    assert host.agent.can_change(*snapshots.paths(store)) == {}
    assert "pack" not in host.owner.git(store, "config", "--local", "--list").lower()
    assert not [path for path, acl in snapshots.acls(store).items()
                if f"user:{host.owner.uid}" in acl or "flags" in acl]
    assert not (host.agent.home / ".config/git/config").exists()
    assert host.apply().count("changed") == 0
    commit(host.owner, store, "later.txt")
    sharing.assert_sound(host, store)


@pytest.mark.parametrize("umask", [0o022, 0o027, 0o002])
def test_revert_takes_it_away_exactly(host, umask):
    host.owner.umask = umask
    store = sharing.cloned_store(host)
    host.owner.git(store, "config", "gc.packRefs", "notbare")
    host.root.run("setfacl", "-m", "u:bob:rx,d:u:bob:rx", store / ".jj/repo/op_store/views")
    before, config = snapshots.acls(store), (store / ".git/config").read_text()
    refs = host.owner.git(store, "show-ref", "--heads", "--tags", "-d")
    host.up(umask=f"{umask:03o}")
    host.apply()
    lane = Lane(host, store, "fix", "--shared")
    commit(host.agent, lane.path, "work.txt")
    host.service.restart()

    host.revert()
    after = snapshots.acls(store)
    assert {path: acl for path, acl in after.items() if acl != before.get(path, acl)} == {}
    ours = (f"user:{host.owner.uid}", f"user:{host.agent.uid}", f"group:{host.agent.gid}", "flags")
    assert [path for path, acl in after.items() if any(each in acl for each in ours)] == []
    assert sharing.owned_by(host.agent, store) == []
    assert sharing.mounts(store) == {} and sharing.gates() == []
    assert (store / ".git/config").read_text() == config
    assert host.owner.git(store, "show-ref", "--heads", "--tags", "-d") == refs
    commit(host.owner, store, "between.txt")

    host.apply()
    commit(host.agent, lane.path, "again.txt")
    host.witness()


@pytest.mark.parametrize("path", [None, NEW_GIT_PATH], ids=["debian", "new"])
def test_both_commit_at_once_before_and_after_gc(host, path):
    """tests/bench/shared.py makes 500 each."""
    host.owner.env["PATH"] = path or host.owner.env["PATH"]
    lane = shared_lane(host, guard=True)
    store = lane.repository
    assert sharing.race(host, lane, 20) == []
    refs = host.owner.git(store, "show-ref")

    host.owner.git(store, "gc", "-q", "--prune=now")
    assert not (store / ".git/packed-refs").exists()
    host.owner.git(store, "pack-refs", "--all")
    wait_until(lambda: not list((store / ".git").glob("packed-refs*")), "loose refs")
    wait_until(lambda: len(list((store / ".git/objects").glob("??"))) == 256, "the fan-out")
    assert host.owner.git(store, "show-ref") == refs

    assert sharing.race(host, lane, 20) == []
    sharing.assert_sound(host, store)
    host.holds("guard", "run")
    host.witness()


def test_a_config_id_that_appears_later(host):
    lane = shared_lane(host, guard=True, config=False)
    host.owner.jj(lane.repository, "config", "set", "--repo", "ui.pager", "secret-pager")
    name = (lane.repository / ".jj/repo/config-id").read_text()
    wait_until((host.agent.home / ".config/jj/repos" / name / "metadata.binpb").exists, "its own")
    commit(host.agent, lane.path, "work.txt")
    assert "secret-pager" not in lane.jj("config", "list")
    host.holds("guard", "run")
    assert host.agent.can_read(lane.repository / ".jj/repo/config-id")
    assert host.agent.can_change(lane.repository / ".jj/repo/config-id") == {}


def test_park_and_sync_in_a_store_that_is_not_colocated(host):
    store = repos.jj(host.owner, host.dev / "a store", colocate=False)
    sharing.start(host)
    lane = Lane(host, store, "fix", "--shared")
    lane.write("large.bin", "x" * (2 << 20))
    assert lane.state == "unsaved"
    assert lane.ask("park")["parked"] and lane.state == "unaccepted"
    base = commit(host.owner, store, "owner.txt")
    assert lane.ask("sync")["base"] == base and (lane.path / "owner.txt").exists()
    lane.merge()
    assert (store / "large.bin").exists()
    lane.ask("close")
    host.apply()
    host.witness()


def test_each_kind_of_damage_is_a_row_that_apply_fixes(host):
    lane = shared_lane(host)
    store, owner = lane.repository, host.owner
    empty = next(each for each in (store / ".git/objects").glob("??") if not os.listdir(each))
    damage = {
        store / ".git/packed-refs": lambda _: owner.git(store, "pack-refs", "--all"),
        store / ".git/config": lambda _: owner.git(store, "config", "--unset", "gc.packRefs"),
        store / ".jj/repo/op_heads/heads": lambda path: host.root.run("umount", "-l", path),
        store / ".git/refs/jj/keep": lambda path: owner.run("chmod", "-t", path),
        store / ".jj/repo/op_store/views": lambda path: owner.run("setfacl", "-k", path),
        store / ".jj/repo/config-id": lambda path: path.chmod(0o600),
        next((store / ".jj/repo/index/segments").iterdir()): lambda path: path.chmod(0o600),
        empty: os.rmdir,
    }
    for path, spoil in damage.items():
        spoil(path)
    assert {row["target"] for row in host.fails("witness").rows(status="drift")} \
        >= set(map(str, damage))
    host.apply()
    host.witness()
    commit(host.agent, lane.path, "work.txt")


def test_the_fan_out_directory_that_the_agent_makes_locks_nobody_out(host):
    lane = shared_lane(host)
    host.owner.git(lane.repository, "gc", "-q", "--prune=now")
    made = sharing.loose_object(lane.repository, commit(host.agent, lane.path, "a.txt")).parent
    assert made.stat().st_uid == host.agent.uid
    assert host.owner.call(os.access, made, os.W_OK)
    host.apply()
    assert made.stat().st_uid == host.owner.uid and made.stat().st_mode & 0o1000


def test_refs_stay_packed_while_git_is_at_work_on_them(host):
    lane = shared_lane(host)
    store = lane.repository
    host.owner.git(store, "pack-refs", "--all")
    lock = host.owner.write(store / ".git/packed-refs.lock", "")
    assert "packed-refs.lock" in host.fails("apply").failures[0]["detail"] and lock.exists()
    lock.unlink()
    # One that has let go of the lock goes on to delete the loose refs.
    packer = host.owner.spawn("git", "-c", "alias.pack-refs2=!cat", "pack-refs2", "pack-refs",
                              "-", cwd=store, stdin=-1, stderr=-3)
    assert "is running" in host.fails("apply").failures[0]["detail"]
    packer.communicate()
    host.apply()
    assert not (store / ".git/packed-refs").exists()


def test_what_cannot_be_shared_is_refused_and_leaves_nothing(host, app):
    store = sharing.cloned_store(host)
    leaky = sharing.cloned_store(host, "leaky")
    token = "ghp_" + "R7bQ2mXc9LkT4vWn8ZsD1hYf6JpA3eUg5NoK"
    host.owner.git(leaky, "remote", "set-url", "origin", f"https://alice:{token}@example.com/a")
    sharing.start(host)
    for repository, name, cause in [(app, "fix", "needs a jj"), (store, "default", "already has"),
                                    (leaky, "fix", "holds a secret")]:
        said = host.owner.cli("workspace", "open", repository, "--shared", "--name", name, code=2)
        assert cause in said.stderr and token not in said.stderr
    assert listed(host) == [] and sharing.mounts(host.dev) == {}
    assert "default:" in host.owner.jj(store, "workspace", "list")
    assert (leaky / ".git/packed-refs").exists()


def test_a_store_that_is_moved_is_shut_and_can_be_closed(host):
    lane = shared_lane(host)
    moved = host.dev / "moved"
    host.owner.run("mv", lane.repository, moved)
    assert host.fails("witness").rows(target=lane.repository / ".jj/repo", status="error")
    assert sharing.writable(host, moved) == []
    lane.ask("close", "--discard")
    assert sharing.mounts(host.dev) == {}
    commit(host.owner, moved, "later.txt")
