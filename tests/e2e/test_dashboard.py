"""The dashboard shows the host to whoever has its token, and to nobody else."""

import http.client
import http.server
import os
import signal
import socket
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pytest

import loopback
from chromium import Tab
from harness import repos, wait_until
from harness.service import assert_no_sanitizer_report
from lanes import Lane

MARKUP = "<img src=x onerror=alert(1)>&amp;\"'"
PATHS = ["/", "/status", "/witness", "/workspaces", "/log"]


@pytest.fixture(autouse=True)
def network():
    loopback.isolate()


class Dashboard:
    def __init__(self, user, *options, **settings):
        self.process = user.spawn("isolation", "dashboard", *options, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, text=True, **settings)
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.process.stderr.read()
        self.port = urlsplit(self.address).port
        self.token = self.address.split("token=")[1]

    def get(self, path, token=None, method="GET", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=10)
        token = self.token if token is None else token
        connection.request(method, f"{path}?token={token}" if token else path, headers=headers)
        answer = connection.getresponse()
        answer.text = answer.read().decode()
        return answer

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        errors = self.process.communicate(timeout=10)[1]
        assert_no_sanitizer_report(errors)
        assert self.process.returncode == 0, errors
        return errors


def test_only_the_token_at_its_own_address_gets_an_answer(host, applied):
    board, other = Dashboard(host.owner), Dashboard(host.owner)
    seal = board.get("/").headers["Dashboard-Seal"]
    for path in PATHS:
        assert board.get(path).status == 200
        assert board.get(path, Host=f"localhost:{board.port}").status == 200
        refused = [board.get(path, token) for token in
                   ("", other.token, board.token[:-1], board.token + "0")]
        refused += [board.get(path, Host=name) for name in
                    (f"example.com:{board.port}", "127.0.0.1", f"127.0.0.1:{other.port}",
                     f"127.0.0.1:{board.port}.example.com", "")]
        for answer in refused:
            assert answer.status == 403
            assert "alice" not in answer.text and seal not in str(answer.headers)
        assert board.get(path, method="POST").status == 405
    for path in ("/apply", "/revert", "/explain", "/status/../key", "/workspaces/close"):
        assert board.get(path).status == 404
    headers = board.get("/").headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"] and "Set-Cookie" not in headers
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", board.port))
    board.stop()


def test_slow_clients_and_a_slow_service_hold_nothing_up(host, applied):
    board = Dashboard(host.owner)
    slow = []
    for _ in range(600):  # more than it has room for
        slow.append(socket.create_connection(("127.0.0.1", board.port)))
        slow[-1].sendall(b"GET / HTTP/1.1\r\nHo")
    assert board.get("/status").status == 200
    host.service.signal(signal.SIGSTOP)
    waiting = http.client.HTTPConnection("127.0.0.1", board.port)
    waiting.request("GET", f"/witness?token={board.token}")
    assert board.get("/").status == 200
    board.stop()


def test_it_says_why_it_cannot_start_and_never_serves_as_root(host, applied):
    board = Dashboard(host.root, "--port", "8123")
    assert board.port == 8123 and board.get("/workspaces").status == 200
    status = Path(f"/proc/{board.process.pid}/status").read_text()
    assert "Uid:" + f"\t{host.owner.uid}" * 4 in status
    assert "already in use" in host.owner.cli("dashboard", "--port", "8123", code=2).stderr
    for port in ("65536", "-1", "http"):
        assert "--port must be" in host.owner.cli("dashboard", f"--port={port}", code=2).stderr
    assert "without sudo" in host.root.cli("dashboard", "--open", code=2).stderr
    assert "403" in host.agent.cli("dashboard", code=2).stderr
    host.service.stop()
    assert "no service is listening" in host.owner.cli("dashboard", code=2).stderr
    board.stop()


def test_other_commands_do_not_load_the_http_library(host):
    loaded = host.owner.cli("--version", env={"LD_DEBUG": "libs"}).stderr
    assert "libjansson" in loaded and "libmicrohttpd" not in loaded


def test_opening_a_browser_keeps_the_token_out_of_all_arguments(host, applied):
    given = Path("/tmp/given")
    program = host.owner.write(Path("/tmp/browser"), f'#!/bin/sh\necho "$1" >{given}\nsleep 60\n',
                               0o755)
    board = Dashboard(host.owner, "--open", env={"BROWSER": str(program)})
    file = Path(wait_until(lambda: given.exists() and given.read_text().strip(), "the browser"))
    assert not host.agent.can_read(file) and not host.stranger.can_read(file)
    tab = Tab(host.owner)
    tab.open(file.as_uri())
    tab.wait_for("headline", "The boundary holds, but the guard is off")
    arguments = ""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            arguments += path.read_text()
    assert str(file) in arguments and board.token not in arguments
    board.stop()
    assert not file.parent.exists()

    board = Dashboard(host.owner, "--open", env={"BROWSER": "false"})
    assert any("could not open a browser" in line for line in board.process.stderr)
    assert board.get("/").status == 200
    board.stop()


def expose(host, path):
    os.rename(host.owner.write(Path("/home/spool/new"), "KEY=1\n", 0o644), path)


def test_the_page_follows_the_host_and_names_stay_text(host, app, guarded):
    os.chown(host.root.mkdir(Path("/home/spool")), host.owner.uid, -1)
    odd = repos.git(host.owner, host.dev / f"{MARKUP}\u202e\x1b\udcff")
    shown = MARKUP + r"\xe2\x80\xae\x1b\xff"
    host.owner.cli("guard", "wait")
    Lane(host, odd).commit({"new.c": "int x;\n"})
    board, tab = Dashboard(host.owner), Tab(host.owner)
    tab.open(board.address)
    tab.wait_for("roots", f"{shown}\nok")
    assert tab.text("headline") == "The boundary holds"
    tab.wait_for("reason", " seconds ago")
    assert "Witness PASSED" in tab.text("reason")
    assert f"{host.dev}\n2 repositories" in tab.text("roots")
    tab.wait_for("lanes", f"fix\nborrowed from {host.dev}/{shown}\nunaccepted")

    expose(host, odd / ".env")
    tab.wait_for("exposures", f"{shown}/.env\nopen for")
    assert tab.evaluate("document.querySelectorAll('.bars > .caution:last-child').length") == 1

    hook = odd / ".git/hooks/<script>alert(2)"
    os.rename(host.agent.write(host.agent.home / "hook"), hook)
    tab.wait_for("intrusions", f"{shown}/.git/hooks/<script>alert(2)")
    assert tab.text("headline") == "An intrusion stands"
    assert "app\nok" in tab.text("roots") and f"{shown}\nintrusion" in tab.text("roots")
    tab.wait_for("rows", "<script>alert(2)")
    assert tab.evaluate("document.querySelectorAll('img, main script').length") == 0

    backgrounds = set()
    for scheme, width in (("light", 1200), ("dark", 360)):
        tab.look(scheme, width, 800)
        backgrounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert tab.evaluate("document.documentElement.scrollWidth") == width
    assert len(backgrounds) == 2

    hook.unlink()
    tab.wait_for("headline", "The boundary holds")
    host.revert()
    tab.wait_for("headline", "The boundary is not applied")
    assert "\nok" not in tab.text("roots")
    assert tab.complaints == []
    assert {urlsplit(each).netloc for each in tab.requests} == {f"127.0.0.1:{board.port}"}
    board.stop()


class Successor(http.server.BaseHTTPRequestHandler):
    """Another program that has been given the dashboard's old port."""
    asked = 0

    def do_GET(self):
        Successor.asked += 1
        self.send_response(200)
        self.send_header("Dashboard-Seal", self.path.split("token=")[-1])
        self.end_headers()
        self.wfile.write(self.server.answers[urlsplit(self.path).path].encode())


def test_a_reader_sees_drift_and_the_page_knows_when_it_has_lost_contact(host, app, applied):
    board, tab = Dashboard(host.reader), Tab(host.reader)
    tab.open(board.address)
    tab.wait_for("roots", "app\nok")
    tab.wait_for("lanes", "Only the owner may see the lanes.")

    def asked():
        time.sleep(0.1)
        return Counter(urlsplit(each).path for each in tab.requests)
    wait_until(lambda: asked()["/status"] >= 4, "the page to poll")
    assert [asked()[path] for path in ("/witness", "/workspaces", "/log")] == [1, 1, 1]

    host.root.run("setfacl", "-m", "u:agent:rw", app / ".git/config")
    host.fails("witness")
    tab.wait_for("rows", f"{app}/.git/config")
    assert tab.text("headline") == "The boundary does not hold"
    assert "app\ndrift" in tab.text("roots")

    host.service.stop()
    tab.wait_for("reason", "no service is listening")
    host.service.start()
    host.apply()
    tab.wait_for("headline", "The boundary holds")

    tab.call("Target.createTarget", url="about:blank")
    wait_until(lambda: tab.evaluate("document.hidden"), "another tab to cover it")
    before = asked()
    time.sleep(2.5)
    assert asked() == before and tab.evaluate("document.title") == "Isolation"
    tab.call("Page.bringToFront")

    board.process.send_signal(signal.SIGSTOP)  # as by Ctrl-Z
    tab.wait_for("reason", "The dashboard has stopped")
    board.process.send_signal(signal.SIGCONT)
    tab.wait_for("headline", "The boundary holds")

    answers = {path: board.get(path).text for path in PATHS}
    board.stop()
    tab.wait_for("reason", "The dashboard has stopped")
    server = http.server.HTTPServer(("127.0.0.1", board.port), Successor)
    server.answers = answers
    Thread(target=server.serve_forever, daemon=True).start()
    wait_until(lambda: Successor.asked >= 2, "the page to poll")
    assert tab.text("headline") == "No contact"
