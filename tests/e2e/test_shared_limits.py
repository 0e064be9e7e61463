"""What the agent cannot do in a shared store, and what is reported if it tries."""

import os
import zlib

import pytest

import sharing
from harness import EACCES, EPERM, snapshots, wait_until
from sharing import commit, shared_lane


def standing(host):
    return str(host.owner.http("GET", "/status").json["intrusions"])


def test_all_but_the_surface_is_refused(host):
    lane = shared_lane(host)
    store, git = lane.repository, lane.repository / ".git"
    owners = sharing.loose_object(store, commit(host.owner, store, "mine.txt"))
    host.owner.write(store / "README.md", "stashed\n")
    host.owner.git(store, "stash")
    host.apply()
    assert host.agent.probe("rename", owners) == EPERM
    assert host.agent.probe("write", owners) == EACCES
    assert host.agent.probe("create", owners.parent) == 0
    changeable = host.agent.can_change(*(path for path in snapshots.paths(git)
                                         if os.stat(path).st_uid == host.owner.uid))
    assert set(map(tuple, changeable.values())) == {("create",)}
    assert set(changeable) == {str(each) for each in [
        git / "objects", git / "refs/jj", git / "refs/jj/keep", *(git / "objects").glob("??")]}
    assert (git / "refs/stash").exists()
    jj = store / ".jj/repo"
    assert host.agent.can_change(jj, jj / "config-id", jj / "store/git_target", jj / "index/type",
                                 jj / "workspace_store/index", store / ".jj/working_copy") == {}

    assert host.holds("attempt", "--all").rows(target=owners, status="ok")
    host.owner.run("chmod", "-t", owners.parent)
    assert host.fails("attempt").rows(target=owners, status="drift")


def test_a_planted_link_is_not_followed_and_is_an_intrusion(host):
    lane = shared_lane(host, guard=True)
    store = lane.repository
    precious = host.owner.write(host.home / "notes.txt", "precious\n")
    link = host.agent.symlink(store / ".jj/repo/op_heads/heads/lock", precious)
    wait_until(lambda: str(link) in standing(host), "the intrusion")
    host.owner.jj(store, "new", code=None)
    assert precious.read_text() == "precious\n"
    assert host.fails("witness").rows(target=link, status="intrusion")
    assert str(link) in lane.refusal("close", "--discard")

    host.service.stop()
    host.owner.jj(store, "new", code=None)
    assert precious.read_text() == "precious\n" and link.is_symlink()
    host.service.start()
    host.owner.call(link.unlink)
    commit(host.owner, store, "later.txt")
    commit(host.agent, lane.path, "work.txt")
    host.witness()


def test_revert_keeps_the_mounts_while_a_link_stands(host):
    lane = shared_lane(host)
    store = lane.repository
    commit(host.agent, lane.path, "work.txt")
    link = host.agent.symlink(store / ".jj/repo/store/extra/lock", host.home / ".gitconfig")
    assert str(link) in host.fails("revert").failures[0]["detail"]
    assert str(link.parent) in sharing.mounts(store) and sharing.writable(host, store) == []
    host.owner.call(link.unlink)
    host.revert()
    assert sharing.mounts(store) == {} and sharing.owned_by(host.agent, store) == []
    assert [path for path, acl in snapshots.acls(store).items() if "mask" in acl] == []
    commit(host.owner, store, "later.txt")


def test_other_strangers_on_the_surface(host):
    git = shared_lane(host, guard=True).repository / ".git"
    host.agent.call(os.mkfifo, git / "objects/ab/pipe")
    strangers = [git / "objects/ab/pipe", host.agent.mkdir(git / "refs/jj/other"),
                 host.agent.write(git / "objects/maintenance.lock")]
    wait_until(lambda: all(str(each) in standing(host) for each in strangers), "the intrusions")
    assert {row["target"] for row in host.fails("witness").failures} == set(map(str, strangers))


@pytest.mark.parametrize("command, detail", [
    (["squash", "--from", "@", "--into", "default@", "-u"], "workspace default"),
    (["bookmark", "set", "main", "-r@"], "bookmark main"),
    (["abandon", "default@"], "workspace default"),
])
def test_an_operation_that_reaches_the_owners_work(host, command, detail):
    lane = shared_lane(host, guard=True)
    lane.jj("bookmark", "create", "feature", "-r@")
    commit(host.owner, lane.repository, "mine.txt")
    commit(host.agent, lane.path, "work.txt")
    lane.jj("bookmark", "set", "feature", "-r@")
    host.witness()

    lane.write("planted.txt")
    lane.jj(*command)
    wait_until(lambda: "op_store/operations" in standing(host), "the intrusion")
    row, = host.fails("witness").failures
    assert row["status"] == "intrusion" and detail in row["detail"]
    assert os.stat(row["target"]).st_uid == host.agent.uid
    assert detail in " ".join(lane.ask("close", "--discard")["notes"])
    host.witness()


@pytest.mark.parametrize("content", [zlib.compress(b"blob 5\0evil\n"), b"garbage"],
                         ids=["another-blob", "garbage"])
def test_a_rewritten_object_is_not_accepted(host, content):
    lane = shared_lane(host)
    store = lane.repository
    work = commit(host.agent, lane.path, "work.txt", "good\n")
    forged = sharing.loose_object(store, host.owner.git(store, "rev-parse", f"{work}:work.txt"))
    host.agent.call(forged.chmod, 0o644)
    host.agent.call(forged.write_bytes, content)
    assert str(forged) in lane.refusal("accept")
    assert host.owner.git(store, "for-each-ref", lane.ref) == ""
    assert str(forged) in " ".join(lane.ask("close", "--discard")["notes"])
    assert [row["target"] for row in host.fails("witness").failures] == [str(forged)]


def test_what_is_accepted_cannot_be_rewritten_through_an_open_file(host):
    lane = shared_lane(host)
    store = lane.repository
    work = commit(host.agent, lane.path, "work.txt", "good\n")
    blob = sharing.loose_object(store, host.owner.git(store, "rev-parse", f"{work}:work.txt"))
    with open(blob, "r+b") as held:
        lane.ask("accept")
        held.write(b"garbage")
    assert host.agent.can_change(blob) == {}
    assert host.owner.git(store, "show", f"{work}:work.txt") == "good"
