"""Signed scans, which a worker makes as the caller."""

import contextlib
import hashlib
import json
import subprocess
from pathlib import Path

import pytest

from harness import PUBLIC_KEY, Report, wait_until
from harness.reports import statement_of
from test_scan_samples import sample

TOKEN = sample("github-token")


def subjects_of(envelope):
    return {each["name"]: each["digest"]["sha256"] for each in statement_of(envelope)["subject"]}


def test_a_signed_scan_is_bound_to_the_bytes(host):
    host.up()
    clean = host.owner.write(host.dev / "a/clean.txt", "hello\n")
    host.owner.write(host.dev / "image", b"\0" * 300_000)
    nonce = "n" * 20
    envelope = host.owner.cli("scan", "--attest", "--nonce", nonce, cwd=host.dev).stdout
    saved = host.owner.write(host.home / "scan.json", envelope)
    host.reader.cli("verify", "--key", PUBLIC_KEY, "--kind", "scan", "--nonce", nonce, saved)
    subjects = subjects_of(envelope)
    assert subjects[str(clean)] == hashlib.sha256(b"hello\n").hexdigest()
    assert subjects["manifest"] == host.owner.sh(
        f"find {host.dev} -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum -z | sha256sum"
    ).split()[0]


def test_a_file_that_is_met_twice_is_one_subject(host):
    host.up()
    clean = host.owner.write(host.dev / "clean.txt")
    once, twice = (statement_of(host.reader.http("POST", "/scan", {"paths": paths}).body)["subject"]
                   for paths in ([str(host.dev)], [str(host.dev), str(clean)]))
    assert once == twice and len(once) == 3


def test_a_finding_is_signed_without_the_value_or_its_hash(host):
    host.up(scan={"rules": [{"name": "acme", "pattern": "acme_[0-9]{4}"}]})
    secret = host.owner.write(host.dev / "token", TOKEN)
    host.owner.write(host.dev / "own", "acme_2041 acme_2042")
    answer = host.reader.http("POST", "/scan", {"paths": [str(host.dev)]})
    report = answer.report
    assert not report.passed and report["caller"] == "custody"
    assert [(row["target"], row["rule"], row["count"]) for row in report["rows"]] == [
        (str(host.dev / "own"), "acme", 2), (str(secret), "github-token", 1)]
    said = json.dumps(statement_of(answer.body)) + host.service.log
    assert TOKEN[4:10] not in said and hashlib.sha256(TOKEN.encode()).hexdigest() not in said


def test_the_service_tells_nothing_of_what_the_caller_cannot_read(host):
    host.up()
    private = host.owner.mkdir(host.dev / "private", mode=0o700)
    secret = host.owner.write(private / "token", TOKEN)
    there, missing = (host.reader.http("POST", "/scan", {"paths": [str(path)]})
                      for path in (secret, private / "missing"))
    assert there.report["counts"] == missing.report["counts"] == {"error": 1}
    assert there.report["rows"][0]["detail"] == missing.report["rows"][0]["detail"]
    assert subjects_of(there.body) == subjects_of(missing.body)
    above = host.reader.http("POST", "/scan", {"paths": [str(host.dev)]}).report
    assert above["counts"] == {"warn": 1} and above["scanned"]["skipped"] == {"unreadable": 1}
    for caller in (host.owner, host.root):
        assert caller.report("scan", secret).rows(rule="github-token")
    assert host.stranger.http("POST", "/scan", {"paths": [str(secret)]}).status == 403


def test_roots_scan_is_not_made_as_root_and_ends_with_the_service(host):
    host.up()
    with open(host.dev / "endless", "w") as endless:
        endless.write("text\n" * 2000)
        endless.truncate(1 << 40)
    asking = host.root.spawn("isolation", "scan", "--attest", host.dev, stderr=subprocess.PIPE,
                             stdout=subprocess.PIPE)

    def status_of_its_reader():
        for descriptors in Path("/proc").glob("[0-9]*/fd"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if host.dev / "endless" in (each.readlink() for each in descriptors.iterdir()):
                    return descriptors.with_name("status").read_text()
    status = wait_until(status_of_its_reader, "the worker")
    assert f"PPid:\t{host.service.process.pid}\n" in status
    assert "Uid:\t65534\t65534\t65534" in status
    host.service.stop()
    assert asking.wait() == 2 and not asking.stdout.read()


def test_rows_past_the_cap_are_still_counted(host):
    host.up()
    for i in range(1100):
        (host.dev / str(i)).write_text(TOKEN)
    report = Report(json.loads(host.owner.cli("scan", "--attest", "--json", host.dev,
                                              code=1).stdout))
    assert (report.count("finding"), len(report["rows"]), report["rows_omitted"]) == (1100, 1000,
                                                                                      100)
    assert len(host.owner.report("scan", "--all", host.dev)["rows"]) == 1100


@pytest.mark.parametrize("body", [None, {"paths": []}, {"paths": "/etc"}, {"paths": ["dev"]},
                                  {"paths": [1]}, {"paths": ["/home"], "confidence": "sure"},
                                  {"paths": ["/home"], "skipped": 1},
                                  {"paths": ["/home"], "allow": ["*"]}])
def test_a_bad_body_is_refused(host, body):
    host.up()
    assert host.owner.http("POST", "/scan", body).status == 400
