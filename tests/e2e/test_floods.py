"""The agent's floods keep nobody out, and past a limit the refusal is clear."""

import json
import os
import socket
import subprocess

import pytest

from harness import CONFIG, PUBLIC_KEY, SOCKET, wait_until

# Keeps opening connections, of which it holds the latest 5,000, half of them mid-request.
CONNECTIONS = f"""
import collections, resource, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
held = collections.deque(maxlen=min(5000, resource.getrlimit(resource.RLIMIT_NOFILE)[0] - 20))
for number in range(1_000_000):
    held.append(socket.socket(socket.AF_UNIX))
    try:
        held[-1].connect("{SOCKET}")
        held[-1].send(b"POST /apply HTTP/1.1\\r\\nContent-Length: 99\\r\\n" * (number % 2))
    except ConnectionError:
        pass
    if number == 5000:
        print("flooding", flush=True)
"""

HOLDER = f"""
import socket, sys
held = [socket.socket(socket.AF_UNIX) for _ in range(256)]
for connection in held:
    connection.connect("{SOCKET}")
print(flush=True)
sys.stdin.read()
"""

FILES = """
import os, sys
for number in range(1_000_000):
    for directory in sys.argv[1:]:
        open(f"{directory}/{number % 5000}", "w").close()
        if number >= 2500:
            os.unlink(f"{directory}/{(number - 2500) % 5000}")
    if number == 5000:
        print("flooding", flush=True)
"""


def assert_everyone_is_served(host, app, flood):
    assert flood.stdout.readline() == b"flooding\n"
    for number in range(5):
        host.reader.cli("verify", "--key", PUBLIC_KEY)
        host.owner.run("install", "-m644", "/dev/null", app / f".env.{number}")
        wait_until(lambda: not host.agent.can_read(app / f".env.{number}"), "the guard")
    host.apply()
    assert flood.poll() is None
    flood.kill()


def test_thousands_of_connections(host, app, guarded):
    flood = host.agent.spawn("/usr/bin/python3", "-c", CONNECTIONS, stdout=subprocess.PIPE)
    assert_everyone_is_served(host, app, flood)
    assert len(os.listdir(f"/proc/{host.service.process.pid}/fd")) < 200


def test_files_as_fast_as_it_can(host, app, guarded):
    lane = json.loads(host.owner.cli("workspace", "open", app, "--json").stdout)["path"]
    flood = host.agent.spawn("/usr/bin/python3", "-c", FILES, host.agent.home, lane, "/tmp",
                             stdout=subprocess.PIPE)
    assert_everyone_is_served(host, app, flood)


@pytest.mark.parametrize("body, status, words", [
    (" " * (4 << 20) + "{}", 413, "longer than"),
    ('{"steps": ' + "[" * 100_000, 400, "depth"),
], ids=["size", "nesting"])
def test_a_body_past_the_limit(applied, body, status, words):
    answer = applied.owner.http("POST", "/apply", body)
    assert answer.status == status and words in answer.json["detail"]


def test_a_huge_body_is_refused_before_it_is_sent(applied):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(20)
        connection.connect(str(SOCKET))
        connection.send(b"POST /apply HTTP/1.1\r\nHost: h\r\nContent-Length: 9999999999\r\n\r\n")
        assert connection.recv(4096).startswith(b"HTTP/1.1 413 ")


def test_an_endless_body_is_cut_off(applied):
    with socket.socket(socket.AF_UNIX) as connection, pytest.raises(ConnectionError):
        connection.connect(str(SOCKET))
        connection.send(b"POST /apply HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n")
        for _ in range(1024):
            connection.sendall(b"10000\r\n" + b" " * 0x10000 + b"\r\n")
    applied.witness()


def test_paths_past_the_limit(applied, app):
    answer = applied.reader.http("POST", "/scan", {"paths": [str(app)] * 50_001})
    assert answer.status == 400 and "at most 50000 paths" in answer.json["detail"]


def test_a_connection_past_the_limit_is_told_so(applied):
    holder = applied.reader.spawn("/usr/bin/python3", "-c", HOLDER, stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE)
    holder.stdout.readline()
    assert "at most 256 connections" in applied.reader.cli("witness", code=2).stderr
    applied.witness()
    holder.communicate()
    wait_until(lambda: applied.reader.cli("status", code=None).returncode == 0, "room again")


def test_a_declaration_past_the_limit(applied):
    CONFIG.write_text(CONFIG.read_text() + " " * (64 << 20))
    assert "host.json" in applied.owner.cli("apply", code=2).stderr


def test_a_tree_past_the_limit_is_held_closed(host, app):
    def dig():
        os.chdir(app)
        for _ in range(2100):
            os.mkdir("d")
            os.chdir("d")
    host.owner.call(dig)
    host.up()
    [row] = host.fails("apply").failures
    assert "too deep" in row["detail"] and "exclude" in row["fix"]
    host.declare(exclude=["app/d"])
    host.apply()
    host.witness()
    host.revert()


def test_rows_past_the_cap_are_counted(host, app):
    host.owner.sh("seq 1500 | xargs touch", cwd=app)
    host.up()
    report = host.owner.report("plan")
    assert len(report["rows"]) == 1000 and report["rows_omitted"] == report.count("drift") - 1000
    assert report.rows(target=app / ".env")
