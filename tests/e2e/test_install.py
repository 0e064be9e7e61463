"""bootstrap and uninstall where systemd is not running."""

import json
import pwd
import shutil
from pathlib import Path

import pytest
from harness import CONFIG, EACCES, PUBLIC_KEY, SOCKET, STATE, snapshots
from lanes import Lane


@pytest.fixture
def up(host, app):
    host.init()
    host.root.cli("bootstrap")
    yield host
    host.root.cli("uninstall", code=None)


def has_acls(host):
    return host.root.sh(f"getfacl --absolute-names --recursive --skip-base {host.home}") != ""


def test_bootstrap_leaves_a_running_service_and_says_what_will_not_last(host, app):
    before = snapshots.acls(host.home)
    assert "isolation init" in host.root.cli("bootstrap", code=2).stderr
    assert "sudo isolation bootstrap" in host.root.cli("init", "--owner", "alice", host.dev).stdout
    for command in ("bootstrap", "uninstall", "guard install"):
        assert "sudo" in host.owner.cli(*command.split(), code=2).stderr

    assert "will not survive a reboot" in host.root.cli("bootstrap").stdout
    assert host.agent.probe("read", app / ".env") == EACCES
    assert host.holds("guard", "check")
    assert "reboot" in host.witness().rows(step="guard-install", status="warn")[0]["detail"]
    assert host.root.report("bootstrap")["kind"] == "witness"
    assert (STATE / "isolationd.log").read_text().count("listening") == 1

    host.root.cli("uninstall")
    assert not SOCKET.exists() and not has_acls(host)
    assert snapshots.acls(host.home) == before
    assert (STATE / "host.key").exists() and host.agent.home.exists()
    host.root.cli("uninstall")


def test_bootstrap_stops_at_the_first_failing_step(host, app):
    host.init()
    Path("/home/agent").mkdir()
    shown = host.root.cli("bootstrap", code=1).stdout
    assert "move it away" in shown and "bootstrap' again" in shown and not has_acls(host)
    Path("/home/agent").rmdir()
    host.root.cli("bootstrap")
    host.root.cli("uninstall")


def test_bootstrap_does_not_call_an_unguarded_host_guarded(applied):
    assert applied.root.report("bootstrap")["kind"] == "guard-check"


def test_uninstall_reverts_after_the_service_was_killed_and_a_root_is_gone(host, app):
    gone = host.owner.mkdir(host.home / "gone")
    host.up(roots=[host.dev, gone])
    host.apply()
    host.service.kill()
    gone.rmdir()
    host.root.cli("uninstall")
    assert not has_acls(host)
    assert "still needs the journal" in host.root.cli("uninstall", "--purge", code=1).stdout
    host.owner.mkdir(gone)
    host.root.cli("uninstall")
    CONFIG.write_text("{")
    host.root.cli("uninstall")


def test_purge_refuses_unaccepted_work_and_then_leaves_nothing(up, app):
    lane = Lane(up, app)
    commit = lane.commit({"work.txt": "work\n"})
    assert "'fix' of " in up.root.cli("uninstall", "--purge", code=2).stderr
    assert (STATE / "isolationd.log").read_text().count("listening") == 1

    up.root.cli("uninstall")
    assert "not accepted" in up.root.cli("uninstall", "--purge", code=2).stderr
    assert (lane.path / "work.txt").exists()

    up.root.cli("bootstrap")
    lane.ask("accept")
    up.owner.cli("key", "rotate")
    up.root.cli("uninstall", "--purge")
    assert up.owner.git(app, "rev-parse", lane.ref) == commit
    assert not has_acls(up) and not list(STATE.parent.glob("isolation*"))
    assert list(CONFIG.parent.iterdir()) == [CONFIG] and not Path("/home/agent").exists()
    up.root.run("getent", "passwd", "agent", code=2)
    up.root.run("getent", "group", "isolation", code=2)
    up.root.cli("bootstrap")


def test_purge_waits_for_the_agents_processes(up):
    process = up.agent.spawn("sleep", "600")
    assert "end the agent's processes" in up.root.cli("uninstall", "--purge", code=1).stdout
    assert PUBLIC_KEY.exists() and (STATE / "host.key").exists()
    process.kill()
    process.wait()
    up.root.cli("uninstall", "--purge")
    assert not STATE.exists()


def test_purge_waits_for_a_slow_userdel(up):
    shutil.copy("/usr/sbin/userdel", "/srv")
    slow = up.root.write(Path("/srv/slow"), '#!/bin/sh\nsleep 9\nexec /srv/userdel "$@"\n', 0o755)
    up.root.run("mount", "--bind", slow, "/usr/sbin/userdel")
    up.root.cli("uninstall", "--purge")
    assert not Path("/home/agent").exists()


def test_purge_keeps_an_adopted_account_and_other_files_beside_the_state(host, app):
    host.add_user("agent")
    state = host.root.mkdir(Path("/srv/state"), 0o700)
    notes = host.root.write(state / "notes.txt")
    host.root.cli("init", "--owner", "alice", "--state", state, host.dev)
    host.root.cli("bootstrap", "--state", state)
    host.owner.cli("run", "--report", host.home / "run.json", "--", "true")
    assert "did not make it" in host.root.cli("uninstall", "--purge", "--state", state).stdout
    assert list(state.iterdir()) == [notes] and Path(pwd.getpwnam("agent").pw_dir).exists()


def test_a_failed_uninstall_leaves_the_service_running(up, app):
    up.root.run("mount", "--bind", "-o", "ro", app, app)
    assert "Stopped here" in up.root.cli("uninstall", code=1).stdout
    assert json.loads(up.owner.cli("key", "show", "--json").stdout)
    up.root.run("umount", app)
    up.root.cli("uninstall")
    assert not has_acls(up)


def test_bootstrap_says_where_to_look_if_the_service_cannot_start(host):
    host.init()
    shutil.copy(CONFIG, STATE / "host.key")
    assert "isolationd.log" in host.root.cli("bootstrap", code=2).stderr
    assert "damaged" in (STATE / "isolationd.log").read_text()
