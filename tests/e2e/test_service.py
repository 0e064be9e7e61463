"""The socket: who may ask what, and that it keeps answering."""

import ctypes
import json
import os
import select
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import CONFIG, SOCKET, STATE, Report, snapshots, wait_until

READS = [("GET", "/status"), ("GET", "/witness"), ("POST", "/attempt"), ("GET", "/key")]
CHANGES = [("POST", "/apply"), ("POST", "/revert")]


def statuses(user, requests):
    return {user.http(*request).status for request in requests}


def assert_problem(response, status):
    assert response.status == response.json["status"] == status
    assert response.headers["content-type"].startswith("application/problem+json")
    assert response.json["title"]


def test_the_agent_and_strangers_get_403(applied):
    host = applied
    before = snapshots.inodes(host.home)
    for user in (host.agent, host.stranger):
        for request in [*READS, *CHANGES, ("GET", "/openapi.json"), ("GET", "/no-such-route")]:
            assert_problem(user.http(*request), 403)
        assert user.cli("witness", code=2).stdout == ""
    assert snapshots.inodes(host.home) == before


def test_a_reader_reads_and_cannot_change(host, app):
    host.up()
    before = snapshots.inodes(host.home, "/etc")
    assert statuses(host.reader, READS) == {200}
    assert statuses(host.reader, CHANGES) == {403}
    assert host.reader.http("POST", "/apply", {"dry_run": True}).status == 403
    host.reader.cli("apply", code=2)
    assert snapshots.inodes(host.home, "/etc") == before


def test_root_and_the_owner_may_call_everything(applied):
    for user in (applied.root, applied.owner):
        assert statuses(user, READS + CHANGES) == {200}


def test_sighup_reads_the_declaration_again(applied):
    host = applied
    host.declare(readers=["bob"])
    host.service.signal(signal.SIGHUP)
    wait_until(lambda: host.stranger.http("GET", "/status").status == 200, "the new reader")
    assert host.reader.http("GET", "/status").status == 403


def test_bad_requests(host, app):
    host.up()
    before = snapshots.inodes(host.home, "/etc")
    assert_problem(host.owner.http("GET", "/no-such-route"), 404)
    assert_problem(host.owner.http("GET", "/apply"), 405)
    for nonce in ("short", "a" * 129, "a" * 16 + "%2F"):
        assert_problem(host.owner.http("POST", f"/apply?nonce={nonce}"), 400)
    for body in ("{", "[]", {"dry_run": "yes"}, {"dryrun": True}, {"steps": ["none"]},
                 {"roots": ["/srv"]}):
        assert_problem(host.owner.http("POST", "/apply", body), 400)
    assert host.owner.http("POST", "/apply", {"dry_run": True}).report["kind"] == "plan"
    assert snapshots.inodes(host.home, "/etc") == before


def test_openapi_describes_the_routes(host):
    host.up()
    paths = host.reader.http("GET", "/openapi.json").json["paths"]
    assert [(method, path) for method, path in READS + CHANGES
            if method.lower() not in paths.get(path, {})] == []


def test_status_follows_the_last_witness(applied, app):
    host = applied
    host.witness()
    assert "FAILED" not in json.dumps(host.reader.http("GET", "/status").json)
    host.root.run("setfacl", "-m", "u:agent:r", app / ".env")
    host.fails("witness")
    assert "FAILED" in json.dumps(host.reader.http("GET", "/status").json)
    assert "FAILED" in host.reader.cli("status", code=None).stdout


@contextmanager
def held_open(directory):
    """Makes whoever opens the directory wait. Yields a test of whether somebody does."""
    class_content, cloexec, add, open_permission, on_directory = 4, 1, 1, 0x10000, 0x40000000
    libc = ctypes.CDLL(None)
    group = libc.fanotify_init(class_content | cloexec, os.O_RDONLY)
    assert group >= 0
    try:
        assert libc.fanotify_mark(group, add, ctypes.c_uint64(open_permission | on_directory), -1,
                                  bytes(directory)) == 0
        yield lambda: select.select([group], [], [], 0)[0]
    finally:
        os.close(group)


def begin(user, command):
    return user.spawn("isolation", command, "--json", stdout=subprocess.PIPE)


def result(process):
    return Report(json.loads(process.communicate()[0]))


@pytest.mark.parametrize("command", ["apply", "witness", "revert"])
def test_status_answers_during_long_work(applied, app, command):
    host = applied
    with held_open(app / "src") as waiting:
        job = begin(host.owner, command)
        wait_until(waiting, "the walk")
        assert statuses(host.reader, [("GET", "/status"), ("GET", "/key")] * 5) == {200}
        assert job.poll() is None
    assert result(job).passed


def test_changes_run_one_at_a_time(host, app):
    host.up()
    with held_open(app / "src") as waiting:
        jobs = [begin(host.owner, "apply") for _ in range(3)]
        wait_until(waiting, "the walk")
    reports = [result(job) for job in jobs]
    assert all(report.passed for report in reports)
    assert sorted(report.count("changed") > 0 for report in reports) == [False, False, True]


def test_a_caller_that_goes_away(host, app):
    host.up()
    with held_open(app / "src") as waiting:
        job = begin(host.owner, "apply")
        wait_until(waiting, "the walk")
        job.kill()
        job.communicate()
    host.holds("boundary")


def test_stopping_during_long_work(host, app):
    before = snapshots.acls(host.home)
    host.up()
    with held_open(app / "src") as waiting:
        job = begin(host.owner, "apply")
        wait_until(waiting, "the walk")
        host.service.signal(signal.SIGTERM)
    assert host.service.wait() == 0
    job.communicate()
    host.service.start()
    host.holds("boundary")
    host.revert()
    assert snapshots.acls(host.home) == before


def test_progress_shows_on_a_terminal(applied, app):
    ours, theirs = os.openpty()
    with held_open(app / "src"):
        job = applied.owner.spawn("isolation", "witness", stdout=theirs, stderr=theirs,
                                  env={"TERM": "xterm"})
        wait_until(lambda: select.select([ours], [], [], 0)[0], "progress")
        assert job.poll() is None
    assert job.wait() == 0


def test_a_second_service_leaves_the_first_alone(applied):
    assert applied.service.refusal()
    applied.witness()


def test_other_locations(host, app):
    host.init()
    host.root.run("mv", CONFIG.parent, "/srv/config")
    host.root.run("mv", STATE, "/srv/state")
    host.service.socket = socket = Path("/run/other.sock")
    host.service.start("--config", "/srv/config/host.json", "--state", "/srv/state",
                       "--socket", socket)
    host.holds("boundary", "--socket", socket)
    assert not any(path.exists() for path in (CONFIG.parent, STATE, SOCKET))
