"""Signed reports, as other tools and `isolation verify` see them."""

import base64
import hashlib
import json
import time
from pathlib import Path

import pytest

from harness import CONFIG, PUBLIC_KEY, Report, wait_until
from harness.reports import statement_of

NONCE = "c2FtcGxlLW5vbmNlLTAx"


def save(envelope, name="report.json"):
    path = Path("/tmp", name)
    path.write_bytes(envelope)
    return path


def fetch(host, method="GET", route="/witness"):
    response = host.reader.http(method, f"{route}?nonce={NONCE}")
    assert response.status == 200
    return response.body


def altered(envelope, old=b'"alice"', new=b'"alicf"'):
    fields = json.loads(envelope)
    payload = base64.b64decode(fields["payload"])
    assert old in payload
    fields["payload"] = base64.b64encode(payload.replace(old, new)).decode()
    return json.dumps(fields).encode()


def verify(host, *arguments, code, key=PUBLIC_KEY):
    done = host.reader.cli("verify", "--key", key, *arguments, code=code)
    return (done.stdout + done.stderr).lower()


def test_the_form_of_a_report(applied):
    host = applied
    envelope = fetch(host)
    statement, fields = statement_of(envelope), json.loads(envelope)
    assert fields["payloadType"] == "application/vnd.in-toto+json"
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["predicateType"] == "urn:isolation:witness:v1"
    assert statement["subject"][0]["digest"] == {
        "sha256": hashlib.sha256(CONFIG.read_bytes()).hexdigest()}
    expected = {"kind": "witness", "axis": "AgentBoundary", "result": "PASSED", "nonce": NONCE,
                "owner": "alice", "agent": "agent", "roots": [str(host.dev)],
                "boot_id": Path("/proc/sys/kernel/random/boot_id").read_text().strip()}
    assert {key: statement["predicate"][key] for key in expected} == expected

    raw = base64.b64decode("".join(PUBLIC_KEY.read_text().splitlines()[1:-1]))[-32:]
    blob = base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + raw).decode()
    fingerprint = host.root.sh("ssh-keygen -lf -", input=f"ssh-ed25519 {blob}\n").split()[1]
    assert fields["signatures"][0]["keyid"] == fingerprint
    assert PUBLIC_KEY.read_text() in host.reader.cli("key", "show").stdout


def test_openssl_verifies(applied):
    def openssl(envelope, code):
        fields = json.loads(envelope)
        kind, payload = fields["payloadType"].encode(), base64.b64decode(fields["payload"])
        signed = save(b"DSSEv1 %d %s %d %s" % (len(kind), kind, len(payload), payload), "signed")
        signature = save(base64.b64decode(fields["signatures"][0]["sig"]), "signature")
        applied.reader.run("openssl", "pkeyutl", "-verify", "-pubin", "-inkey", PUBLIC_KEY,
                           "-rawin", "-in", signed, "-sigfile", signature, code=code)
    envelope = fetch(applied)
    openssl(envelope, 0)
    openssl(altered(envelope), 1)


def test_cosign_verifies(applied):
    def cosign(envelope, code):
        # With no network, to show that it needs none.
        applied.root.run("unshare", "--net", "cosign", "verify-blob-attestation",
                         "--key", PUBLIC_KEY, "--insecure-ignore-tlog",
                         "--signature", save(envelope), "--type", "urn:isolation:witness:v1",
                         CONFIG, code=code)
    envelope = fetch(applied)
    cosign(envelope, 0)
    cosign(altered(envelope), 1)


def test_verify_fetches_or_reads(applied):
    host = applied
    assert "passed" in verify(host, code=0)
    verify(host, "--nonce", NONCE, "--max-age", "600", save(fetch(host)), code=0)
    printed = save(host.reader.cli("witness", "--envelope").stdout.encode())
    host.service.stop()
    verify(host, printed, code=0)


def test_verify_refuses_a_failure_and_one_altered_to_pass(applied, app):
    host = applied
    host.root.run("setfacl", "-m", "u:agent:r", app / ".env")
    envelope = fetch(host)
    verify(host, code=1)
    verify(host, save(envelope), code=1)
    assert "signature" in verify(host, save(altered(envelope, b"FAILED", b"PASSED")), code=3)


def test_verify_refuses_a_replay(applied):
    assert "nonce" in verify(applied, "--nonce", NONCE[::-1], save(fetch(applied)), code=3)


def test_verify_refuses_a_stale_report(applied):
    report, fetched = save(fetch(applied)), time.time()
    wait_until(lambda: time.time() > fetched + 2.1, "the report to age")
    verify(applied, "--max-age", "1", report, code=3)
    verify(applied, "--max-age", "600", report, code=0)


def test_verify_refuses_the_wrong_kind(applied):
    report = save(fetch(applied, "POST", "/attempt"))
    assert "attempt" in verify(applied, report, code=3)
    verify(applied, "--kind", "attempt", report, code=0)


def test_verify_refuses_the_wrong_key(applied):
    other = save(applied.root.sh("openssl genpkey -algorithm ed25519 | openssl pkey -pubout")
                 .encode(), "other.pub")
    report = save(fetch(applied))
    verify(applied, report, key=other, code=3)
    verify(applied, key=other, code=3)
    verify(applied, "--key", PUBLIC_KEY, report, key=other, code=0)


@pytest.mark.parametrize("damage", [
    lambda envelope: b"",
    lambda envelope: envelope[:len(envelope) // 2],
    lambda envelope: json.dumps({**json.loads(envelope), "signatures": []}).encode(),
    lambda envelope: json.dumps(Report.from_envelope(envelope)).encode(),
], ids=["empty", "cut short", "unsigned", "bare predicate"])
def test_verify_refuses_what_is_no_signed_report(applied, damage):
    verify(applied, save(damage(fetch(applied))), code=3)


def test_verify_pins_what_was_witnessed(applied, app):
    host = applied
    policy = host.witness()["policy"]
    verify(host, "--covers", app, "--policy", policy, code=0)
    verify(host, "--covers", f"{host.dev}-other", code=1)
    host.declare(exclude=["**/app"])
    host.apply()
    verify(host, "--policy", policy, code=1)


def test_sequence_never_repeats(applied):
    host, seen = applied, []
    for end in (host.service.stop, host.service.kill, host.service.stop):
        seen += [host.witness()["sequence"], host.apply()["sequence"]]
        end()
        host.service.start()
    assert seen == sorted(set(seen))


def test_rows_put_failures_first_and_counts_cover_everything(applied, app):
    host = applied
    host.owner.write(app / "a-new-file")
    host.root.run("setfacl", "-m", "u:agent:rw", app / "src/main.c")
    brief, full = host.fails("witness"), host.fails("witness", "--all")
    assert [row["status"] for row in brief["rows"]] == ["drift", "pending"]
    assert brief["counts"] == full["counts"]
    assert sum(full["counts"].values()) == len(full["rows"])
