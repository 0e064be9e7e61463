"""An intrusion is reported once and never repaired, and the log can be trusted."""

import hashlib
import json
import os
import socket
import sqlite3
from pathlib import Path

import pytest

from harness import STATE, repos, snapshots, wait_until


def log(host, query=""):
    return host.reader.http("GET", f"/log{query}").json


def standing(host):
    return [each["path"] for each in host.reader.http("GET", "/status").json["intrusions"]]


def plant(host, path):
    """As if the owner had moved it in from the agent's home."""
    made = host.agent.write(host.agent.home / "planted", "#!/bin/sh\n", 0o777)
    os.rename(made, path)
    return path


@pytest.mark.parametrize("name", [".git/hooks/pre-commit", ".git/config", "CLAUDE.md", ".git"])
def test_an_intrusion_fails_the_reports_and_is_left_alone(host, app, guarded, name):
    path = app / name
    if path.is_dir():
        os.chown(path, host.agent.uid, -1)
    else:
        plant(host, path)
    before = snapshots.inodes(path)
    wait_until(lambda: standing(host) == [str(path)], "the guard to see it")
    for command in (["guard", "run"], ["witness"], ["apply"]):
        assert host.fails(*command).rows(target=path, status="intrusion")
    assert snapshots.inodes(path) == before
    os.chown(path, host.owner.uid, -1)
    wait_until(lambda: standing(host) == [], "it to end")
    host.owner.cli("guard", "wait")
    host.witness()


def test_the_owner_is_told_once_in_each_way(host, app, guarded):
    told, shown = host.home / "told", host.home / "shown"
    host.declare(guard={"notify": ["sh", "-c", f"(id -un; cat) >>{told}"]})
    host.apply()
    host.root.write(Path(f"/run/user/{host.owner.uid}/bus"))
    host.root.run("mount", "-t", "tmpfs", "-o", "mode=755", "x", "/usr/local/bin")
    host.root.write(Path("/usr/local/bin/notify-send"),
                    f'#!/bin/sh\nprintf "%s\\n" "$@" >>{shown}\n', 0o755)
    host.root.sh("mkdir /tmp/dev; cp -a /dev/null /dev/urandom /tmp/dev")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.bind("/tmp/dev/log")
        host.root.run("mount", "--bind", "/tmp/dev", "/dev")
        hook = plant(host, app / ".git/hooks/<b>\x1b\n")
        assert rb"intrusion: /home/alice/dev/app/.git/hooks/<b>\x1b\x0a" in syslog.recv(4096)
        host.root.run("umount", "-l", "/dev")
    wait_until(lambda: told.exists() and told.read_text().endswith("}\n"), "guard.notify")
    user, event = told.read_text().splitlines()
    assert user == "alice"
    assert json.loads(event) in log(host)["events"] and json.loads(event)["path"] == str(hook)
    assert r"&#60;b&#62;\\x1b" in shown.read_text()

    host.fails("guard", "run")
    host.service.restart()
    host.fails("guard", "run")
    second = plant(host, app / ".git/hooks/second")
    wait_until(lambda: str(second) in told.read_text(), "the next one")
    assert told.read_text().count("alice\n") == 2


def assert_chained(document):
    events = document["events"]
    for earlier, event in zip([None, *events], events):
        body = {key: value for key, value in event.items() if key != "hash"}
        text = json.dumps(body, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        assert event["hash"] == hashlib.sha256(text.encode()).hexdigest()
        assert earlier is None or event["previous"] == earlier["hash"]
    assert document["head"] == {key: events[-1][key] for key in ("sequence", "hash")}


def test_the_log_is_chained_survives_a_kill_and_is_signed_for(host, app, guarded):
    host.owner.run("install", "-m644", "/dev/null", app / ".env.é")
    host.owner.cli("guard", "wait")
    host.service.kill()
    host.service.start()
    report = host.revert()
    document = log(host)
    assert [event["type"] for event in document["events"]] == ["apply", "exposure", "revert"]
    assert_chained(document)
    assert report["log"] == document["head"]
    assert log(host, "?after=2")["events"] == log(host, "?limit=1")["events"] \
        == document["events"][2:]
    assert json.loads(host.reader.cli("log", "--json").stdout) == document
    assert ".env.é" in host.reader.cli("log").stdout


def test_the_log_is_bounded(host, app, guarded):
    outside = repos.many_files(host.owner, host.home / "outside", 1, 10_050)
    host.owner.sh(f"find {outside} -type f -exec chmod 666 {{}} +; mv {outside}/d0 {app}")
    host.owner.cli("guard", "wait")
    document = log(host)
    assert len(document["events"]) == 10_000 < document["head"]["sequence"]
    assert_chained(document)
    host.service.restart()
    assert log(host) == document


@pytest.mark.parametrize("change", [
    "DELETE FROM event WHERE sequence = 2",
    "UPDATE event SET body = replace(body, 'PASSED', 'FAILED')",
])
def test_a_rewritten_log_is_refused(applied, change):
    applied.revert()
    applied.apply()
    applied.service.stop()
    database = sqlite3.connect(STATE / "log.db", isolation_level=None)
    database.execute(change)
    database.close()
    assert "log.db" in applied.service.refusal()
