"""make_vectors.py DIRECTORY: writes the test vectors, the same bytes each time.

It signs with OpenSSL and shares no code with the library. Its keys come from public words.
"""

import base64
import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PAYLOAD_TYPE = "application/vnd.in-toto+json"
NONCE = "c2FtcGxlLW5vbmNlLTAx"
POLICY = hashlib.sha256(b"policy").hexdigest()
ISSUED = "2020-01-01T00:00:00Z"
EXIT_CODES = {"ok": 0, "wrong-policy": 1, "not-covered": 1, "failed": 1, "warned": 1}


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Key:
    def __init__(self, words: str) -> None:
        seed = hashlib.sha256(words.encode()).digest()
        self.der = bytes.fromhex("302e020100300506032b657004220420") + seed
        self.pem = subprocess.run(["openssl", "pkey", "-inform", "DER", "-pubout"], check=True,
                                  input=self.der, capture_output=True).stdout.decode()
        raw = base64.b64decode(self.pem.splitlines()[1])[-32:]
        digest = hashlib.sha256(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + raw).digest()
        self.id = "SHA256:" + encoded(digest).rstrip("=")

    def seal(self, payload: bytes, kind: str = PAYLOAD_TYPE) -> Json:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "key").write_bytes(self.der)
            Path(scratch, "message").write_bytes(
                f"DSSEv1 {len(kind)} {kind} {len(payload)} ".encode() + payload)
            signature = subprocess.run(
                ["openssl", "pkeyutl", "-sign", "-keyform", "DER", "-inkey", "key", "-rawin",
                 "-in", "message"], cwd=scratch, check=True, capture_output=True).stdout
        return {"payloadType": kind, "payload": encoded(payload),
                "signatures": [{"keyid": self.id, "sig": encoded(signature)}]}

    def hand_over(self, to: "Key") -> Json:
        predicate = {"kind": "key-rotation", "from": self.id, "to": to.id, "pem": to.pem,
                     "issued_at": ISSUED}
        return self.seal(statement(predicate, "host.pub", to.pem))


def statement(predicate: Json, name: str = "/etc/isolation/host.json", content: str = "{}",
              kind: str = "") -> bytes:
    digest = hashlib.sha256(content.encode()).hexdigest()
    return json.dumps({"_type": "https://in-toto.io/Statement/v1",
                       "subject": [{"name": name, "digest": {"sha256": digest}}],
                       "predicateType": f"urn:isolation:{kind or predicate['kind']}:v1",
                       "predicate": predicate}).encode()


def witness(**changes: Any) -> Json:
    return {"kind": "witness", "axis": "AgentBoundary", "result": "PASSED", "nonce": NONCE,
            "version": "0.1.0", "host": "laptop", "owner": "alice", "agent": "agent",
            "roots": ["/home/alice/dev"], "policy": POLICY, "sequence": 412, "issued_at": ISSUED,
            "boot_id": "6f1c0a52-0b7e-4c59-9d0a-3f6f0c1d2e4b", "counts": {"ok": 1290}, "rows": [],
            "log": {"sequence": 0, "hash": "0" * 64}, **changes}


def with_row(status: str, result: str) -> Json:
    row = {"step": "deny-control", "target": "/home/alice/dev/app/.git/config", "status": status,
           "detail": "an example"}
    return witness(result=result, counts={"ok": 1290, status: 1}, rows=[row])


def reports(host: Key, other: Key, latest: Key) -> dict[str, str]:
    payload = statement(witness())
    good = host.seal(payload)
    signature = good["signatures"][0]
    url_safe = str.maketrans("+/", "-_", "=")
    signed = {
        "failed": with_row("drift", "FAILED"),
        "warned": with_row("warn", "PASSED"),
        "contradictory": with_row("drift", "PASSED"),
        "unknown-status": with_row("novel", "PASSED"),
        "attempt": witness(kind="attempt"),
        "future": witness(issued_at="2999-01-01T00:00:00Z"),
    }
    envelopes = {
        "good": good,
        **{name: host.seal(statement(predicate)) for name, predicate in signed.items()},
        "url-safe": {**good, "payload": good["payload"].translate(url_safe),
                     "signatures": [{"sig": signature["sig"].translate(url_safe)}]},
        "two-signatures": {**good, "signatures": [*other.seal(payload)["signatures"], signature]},
        "altered": {**host.seal(statement(signed["failed"])), "payload": good["payload"]},
        "unsigned": {**good, "signatures": []},
        "other-key": {**good, "signatures": [{**other.seal(payload)["signatures"][0],
                                              "keyid": host.id}]},
        "latest-key": latest.seal(payload),
        "payload-type": host.seal(payload, "application/json"),
        "predicate-type": host.seal(statement(witness(), kind="scan")),
        "repeated-key": host.seal(payload.replace(b'"result"', b'"result": "FAILED", "result"')),
    }
    texts = {name: json.dumps(envelope) + "\n" for name, envelope in envelopes.items()}
    return {**texts, "truncated": texts["good"][:200]}


def case(report: str, reason: str, why: str, **demands: Any) -> Json:
    return {"report": f"{report}.json", "demands": {"key": "host.pub", "nonce": NONCE, **demands},
            "reason": reason, "exit": EXIT_CODES.get(reason, 3), "why": why}


CASES = [
    case("good", "ok", "it is all that was asked"),
    case("good", "ok", "it is pinned", covers="/home/alice/dev/app", policy=POLICY, strict=True),
    case("url-safe", "ok", "DSSE allows either base64 alphabet, and no keyid"),
    case("two-signatures", "ok", "one trusted signature is enough"),
    case("warned", "ok", "a warning passes"),
    case("attempt", "ok", "this kind was asked for", kind="attempt"),
    case("latest-key", "ok", "two rotations lead to its key", rotations="rotations.json"),
    case("warned", "warned", "strict refuses a warning", strict=True),
    case("failed", "failed", "it is authentic, and says FAILED"),
    case("good", "not-covered", "a longer name is not inside", covers="/home/alice/devel"),
    case("good", "not-covered", "the path climbs out", covers="/home/alice/dev/../vault"),
    case("good", "wrong-policy", "it is about another declaration", policy="0" * 64),
    case("good", "stale", "it is too old", **{"max-age": 600}),
    case("future", "stale", "it is dated in the future"),
    case("good", "wrong-nonce", "it is a replay", nonce="YW5vdGhlci1ub25jZS0wMg"),
    case("attempt", "wrong-kind", "it is no witness"),
    case("altered", "bad-signature", "the payload was changed"),
    case("unsigned", "bad-signature", "it has no signature"),
    case("other-key", "bad-signature", "the keyid is only a hint"),
    case("latest-key", "bad-signature", "no rotation was given"),
    case("good", "bad-signature", "its key is retired", rotations="rotations.json"),
    case("latest-key", "bad-signature", "a stranger signed the rotation", rotations="forged.json"),
    case("latest-key", "bad-signature", "a report is no rotation", rotations="misused.json"),
    case("contradictory", "malformed", "it says PASSED and counts a failing row"),
    case("unknown-status", "malformed", "an unknown status does not pass"),
    case("payload-type", "malformed", "its payload is of another type"),
    case("predicate-type", "malformed", "its predicateType is for another kind"),
    case("repeated-key", "malformed", "parsers would disagree on its result"),
    case("truncated", "malformed", "it is not JSON"),
]


def main(directory: Path) -> None:
    host, other, between, latest = map(Key, ["host", "other", "between", "latest"])
    chains = {"rotations": [host.hand_over(between), between.hand_over(latest)],
              "forged": [other.hand_over(latest)],
              "misused": [host.seal(statement(witness(pem=latest.pem)))]}
    documents = {"cases": {"version": 1, "cases": CASES},
                 **{name: {"version": 1, "rotations": chain} for name, chain in chains.items()}}
    texts = {name: json.dumps(document, indent=1) + "\n" for name, document in documents.items()}
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "host.pub").write_text(host.pem)
    for name, text in {**reports(host, other, latest), **texts}.items():
        (directory / f"{name}.json").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
