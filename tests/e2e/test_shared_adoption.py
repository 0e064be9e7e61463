"""jj workspaces that another hand opened for the agent."""

import pytest

import sharing
from harness import repos, wait_until
from lanes import listed
from sharing import commit


def open_by_hand(host, store, path):
    host.root.run("install", "-d", "-o", host.owner.name, path)
    host.owner.jj(store, "workspace", "add", "--name", "by-hand", path)
    host.root.run("chown", "-R", f"{host.agent.name}:", path)
    host.agent.write(host.agent.home / ".config/jj/config.toml",
                     '[user]\nname = "Agent"\nemail = "agent@example.com"\n')
    return path


@pytest.mark.parametrize("path", ["/home/alice/dev/aside", "/home/alice/aside",
                                  "/home/agent/work/aside"])
def test_apply_adopts_it(host, path):
    store = sharing.cloned_store(host)
    sharing.start(host)
    host.agent.home.chmod(0o755)
    path = open_by_hand(host, store, host.home / path)
    assert [row["status"] for row in host.owner.report("plan").rows(target=path)] == ["drift"]
    assert sharing.mounts(store) == {}

    assert host.apply().rows(target=path, status="changed")
    assert host.apply().count("changed") == 0
    work = commit(host.agent, path, "work.txt")
    host.witness()
    host.holds("attempt")
    host.service.restart()
    host.witness()
    assert [(each["name"], each["kind"], each["state"]) for each in listed(host)] \
        == [("by-hand", "shared", "unaccepted")]
    assert "+text" in host.owner.cli("workspace", "diff", store, "--name", "by-hand").stdout
    host.owner.cli("workspace", "accept", store, "--name", "by-hand", "--expect", work)
    host.owner.cli("workspace", "close", store, "--name", "by-hand")
    assert (path / "work.txt").exists() and sharing.mounts(store) == {}


def test_one_that_was_in_use_before_the_first_apply(host):
    store = repos.jj(host.owner, host.dev / "store")
    sharing.start(host)
    host.revert()
    path = open_by_hand(host, store, host.dev / "aside")
    host.root.run("setfacl", "-R", "-m", "u:agent:rwX", *(
        store / name for name in [".git/objects", ".git/refs/jj", ".jj/repo"]))
    commit(host.agent, path, "early.txt")
    assert sharing.owned_by(host.agent, store)

    host.apply()
    commit(host.owner, store, "mine.txt")
    commit(host.agent, path, "work.txt")
    host.apply()
    host.witness()
    host.holds("attempt")


def test_forgetting_it_removes_the_surface(host):
    store = sharing.cloned_store(host)
    sharing.start(host, guard=True)
    host.agent.home.chmod(0o755)
    path = open_by_hand(host, store, host.agent.home / "aside")
    host.holds("guard", "run")
    assert sharing.mounts(store) == {}
    host.apply()
    commit(host.agent, path, "work.txt")
    host.owner.jj(store, "workspace", "forget", "by-hand")
    host.holds("guard", "run")
    assert listed(host) == [] and sharing.mounts(store) == {}
    host.witness()


def test_the_agent_cannot_have_a_store_shared_by_itself(host):
    store = sharing.cloned_store(host)
    sharing.start(host)
    gone = host.root.mkdir(host.home / "/tmp/gone")
    host.root.run("chown", host.owner.name, gone)
    host.owner.jj(store, "workspace", "add", gone)
    host.owner.run("rm", "-rf", gone)
    for path in (gone, host.agent.home / "claimed"):
        host.agent.write(path / ".jj/repo", str(store / ".jj/repo"))
    host.apply()
    assert listed(host) == [] and sharing.mounts(store) == {}


def test_what_the_guard_took_for_an_intrusion_ends_with_adoption(host):
    store = sharing.cloned_store(host)
    sharing.start(host, guard=True)
    host.owner.cli("guard", "wait")
    open_by_hand(host, store, host.dev / "aside")
    host.owner.cli("guard", "wait")
    host.apply()
    wait_until(lambda: not host.reader.http("GET", "/status").json["intrusions"], "them to end")
    host.witness()
