"""/metrics says what is true, and a real Prometheus gets it through SSH and alerts on it."""

import json
import os
import re
import socket
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import loopback
from harness import PUBLIC_KEY, SOCKET, wait_until

TOP = Path("/opt/checkout")
DOCS, PROMETHEUS, OPENSSH = TOP / "docs", TOP / ".tools/prometheus/usr/bin", TOP / ".tools/openssh"


def scrape(host):
    """{series: value}, of a page that promtool finds no fault with."""
    answer = host.reader.http("GET", "/metrics")
    assert answer.status == 200
    assert answer.headers["content-type"].startswith("text/plain; version=0.0.4")
    text = answer.body.decode()
    host.root.run(PROMETHEUS / "promtool", "check", "metrics", input=text)
    samples = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {series.removeprefix("isolation_"): int(value) for series, value in samples}


def test_a_witness_that_is_absent_passed_or_failed(host, app):
    passed, issued = 'report_passed{kind="witness"}', 'report_timestamp_seconds{kind="witness"}'
    host.up()
    seen = scrape(host)
    assert (seen[passed], seen[issued], seen["applied"]) == (0, 0, 0)
    assert seen['guard_state{state="off"}'] == 1 and seen['guard_state{state="live"}'] == 0
    host.apply()
    report = host.witness()
    seen = scrape(host)
    assert (seen[passed], seen["applied"]) == (1, 1) and 0 <= time.time() - seen[issued] < 60
    assert seen['report_rows{kind="witness",status="ok"}'] == report.count("ok")
    host.root.run("setfacl", "-m", "u:agent:rw", app / ".git/config")
    assert scrape(host) == seen  # it checks nothing itself
    host.fails("witness")
    seen = scrape(host)
    assert (seen[passed], seen['report_rows{kind="witness",status="drift"}']) == (0, 1)
    host.service.restart()
    assert scrape(host)[issued] == 0
    assert host.agent.http("GET", "/metrics").status == 403


def test_the_guard_and_what_it_found(host, app, guarded):
    seen = scrape(host)
    assert seen['guard_state{state="live"}'] == 1 and seen["guard_watched_directories"] > 3
    assert 0 <= time.time() - seen["guard_pass_timestamp_seconds"] < 60
    assert (seen["guard_interval_seconds"], seen["exposures_total"]) == (300, 0)
    host.owner.call(os.rename, app / "README.md", app / ".env.local")
    os.rename(host.agent.write(host.agent.home / "hook"), app / ".git/hooks/pre-commit")
    wait_until(lambda: scrape(host)["intrusions"] == 1, "the intrusion")
    host.owner.cli("guard", "wait")
    now = scrape(host)
    assert now["exposures_total"] == 1
    assert now["log_events_total"] == seen["log_events_total"] + 2


def test_the_alert_rules_pass_their_tests_and_the_manual_names_every_metric(host, applied):
    host.root.run(PROMETHEUS / "promtool", "check", "rules", DOCS / "alerts.yml")
    host.root.run(PROMETHEUS / "promtool", "test", "rules", DOCS / "alerts_test.yml")
    served = {series.split("{")[0] for series in scrape(host)}
    assert set(re.findall(r"isolation_(\w+)", (DOCS / "alerts.yml").read_text())) <= served
    assert set(re.findall(r"`isolation_(\w+)", (DOCS / "monitoring.md").read_text())) == served


def example(beginning):
    """The manual's code block that begins with these words."""
    blocks = re.findall(r"```\w+\n(.*?)```", (DOCS / "monitoring.md").read_text(), re.DOTALL)
    return next(block for block in blocks if block.startswith(beginning))


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def sshd_start(host, client):
    """As the host "laptop", where `client` may log in as the reader."""
    openssh = host.root.mkdir(Path("/srv/openssh"))
    host.root.run("mount", "--bind", OPENSSH, openssh)
    client.env["PATH"] = f"{openssh}/bin:{client.env['PATH']}"
    host.root.sh("mkdir -p /var/empty; getent passwd sshd || useradd --system sshd;"
                 f"usermod -p '*' {host.reader.name}; echo 127.0.0.1 laptop >/etc/hosts;"
                 "ssh-keygen -q -t ed25519 -N '' -f /run/host_key")
    client.sh("mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519")
    host_key = Path("/run/host_key.pub").read_text()
    client.write(client.home / ".ssh/known_hosts", f"laptop {host_key}")
    key = (client.home / ".ssh/id_ed25519.pub").read_text()
    host.reader.write(host.reader.home / ".ssh/authorized_keys",
                      example("restrict").replace("ssh-ed25519 AAAA...", key))
    host.root.spawn(openssh / "bin/sshd", "-De", "-f/dev/null", "-h/run/host_key", "-oPidFile=none",
                    f"-oSshdSessionPath={openssh}/libexec/sshd-session",
                    f"-oSshdAuthPath={openssh}/libexec/sshd-auth")
    wait_until(lambda: listening(22), "sshd")


def query(expression):
    time.sleep(0.1)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError):
        with direct.open(f"http://127.0.0.1:9090/api/v1/query?query={quote(expression)}") as answer:
            return [each["metric"] for each in json.load(answer)["data"]["result"]]
    return []


def test_prometheus_and_custody_reach_a_host_through_ssh_as_the_manual_says(host, app):
    loopback.isolate()
    odd = host.owner.mkdir(host.home / 'a"} 1\nb\\ é')
    host.up(roots=[host.dev, odd])
    host.apply()
    monitor = host.stranger
    assert monitor.http("GET", "/metrics").status == 403
    sshd_start(host, monitor)
    tunnel = example("ssh -N")
    assert str(SOCKET) in tunnel
    monitor.spawn("sh", "-c", tunnel)
    wait_until(lambda: listening(9701), "the tunnel")
    config = host.root.write(Path("/tmp/prometheus.yml"), example("rule_files")
                             + "global: {scrape_interval: 500ms, evaluation_interval: 500ms}\n")
    Path("/tmp/alerts.yml").symlink_to(DOCS / "alerts.yml")
    host.root.spawn(PROMETHEUS / "prometheus", f"--config.file={config}",
                    "--storage.tsdb.path=/tmp/tsdb", "--web.listen-address=127.0.0.1:9090")
    roots = wait_until(lambda: query('isolation_root_info{instance="laptop"}'), "a scrape", 60)
    assert {each["path"] for each in roots} == {str(host.dev), str(odd)}
    wait_until(lambda: query('ALERTS{alertname="IsolationWitnessStale"}'), "the absent witness")

    monitor.write(monitor.home / "laptop.pub", PUBLIC_KEY.read_text())
    monitor.sh(example("nonce="), cwd=monitor.home)
    wait_until(lambda: not query('ALERTS{alertname=~"IsolationWitness.*"}'), "the alert to end")
    host.root.run("setfacl", "-m", "u:agent:rw", app / ".git/config")
    monitor.sh(example("nonce="), cwd=monitor.home, code=1)
    wait_until(lambda: query('ALERTS{alertname="IsolationWitnessFailing",alertstate="firing"}'),
               "the alert")
    assert monitor.sh("curl -so/dev/null -w%{http_code} -XPOST 127.0.0.1:9701/revert") == "403"
    assert monitor.run("ssh", "custody@laptop", "id", code=1).stdout == ""
    host.service.stop()
    wait_until(lambda: query('ALERTS{alertname="IsolationUnreachable"}'), "the alert")
