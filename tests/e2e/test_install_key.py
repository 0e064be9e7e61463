"""Rotating the host key."""

import itertools
import json
import subprocess

import pytest
from harness import PUBLIC_KEY, STATE

CHAIN = PUBLIC_KEY.with_name("rotations.json")


@pytest.fixture
def first(applied):
    return applied.reader.write(applied.reader.home / "first.pub", PUBLIC_KEY.read_text())


def verdict(host, key, *options, code=0):
    return json.loads(host.reader.cli("verify", "--json", "--key", key, *options, code=code).stdout)


def stored(host, name):
    return host.reader.write(host.reader.home / name,
                             host.reader.cli("witness", "--envelope").stdout)


def test_a_verifier_follows_the_rotations_fetched_or_given(applied, first):
    host, old = applied, stored(applied, "old.json")
    assert not verdict(host, first)["rotated"]
    assert "403" in host.reader.cli("key", "rotate", code=2).stderr
    host.owner.cli("key", "rotate")
    latest = json.loads(host.owner.cli("key", "rotate", "--json").stdout)
    assert latest["pem"] == PUBLIC_KEY.read_text() != first.read_text()
    assert [path.name for path in STATE.glob("host.key*")] == ["host.key"]
    assert latest["keyid"] in host.owner.cli("log").stdout

    followed = verdict(host, first)
    assert followed["rotated"] and followed["keyid"] == latest["keyid"]
    assert verdict(host, first, "--pinned", code=3)["reason"] == "bad-signature"
    assert not verdict(host, PUBLIC_KEY, "--pinned")["rotated"]

    new = stored(host, "new.json")
    shown = host.reader.write(host.reader.home / "shown.json",
                              host.reader.cli("key", "show", "--json").stdout)
    assert verdict(host, first, new, code=3)["reason"] == "bad-signature"
    assert verdict(host, first, old)["ok"]
    for chain in (CHAIN, shown):
        assert verdict(host, first, "--rotations", chain, new)["ok"]
        assert verdict(host, first, "--rotations", chain, old, code=3)["reason"] == "bad-signature"
    assert "no chain" in host.reader.cli("verify", "--key", first, "--rotations", old, new,
                                         code=2).stderr


def test_a_key_that_was_replaced_and_not_rotated_is_not_followed(applied, first):
    applied.owner.cli("key", "rotate")
    applied.service.stop()
    PUBLIC_KEY.unlink()
    (STATE / "host.key").unlink()
    applied.service.start()
    applied.owner.cli("key", "rotate")
    assert verdict(applied, first, code=3)["reason"] == "bad-signature"


def test_a_damaged_chain_is_not_overwritten_and_stops_no_report(applied, first):
    CHAIN.write_text("{")
    applied.service.restart()
    assert str(CHAIN) in applied.owner.cli("key", "rotate", code=2).stderr
    assert CHAIN.read_text() == "{" and verdict(applied, first)["ok"]


def rotate_with_fault(host, calls, fault, turn):
    """Whether the rotation got as far as the fault."""
    tracer = host.root.spawn("strace", "-f", "-o/run/trace", f"-p{host.service.process.pid}",
                             f"-etrace={calls}", f"-einject={calls}:{fault}:when={turn}",
                             stderr=subprocess.PIPE)
    assert b"attached" in tracer.stderr.readline()
    failed = host.owner.cli("key", "rotate", code=None).returncode != 0
    tracer.kill()
    tracer.communicate()
    return failed


@pytest.mark.parametrize("fault", ["signal=KILL", "error=EIO"])
def test_a_rotation_survives_a_fault_before_each_change_on_disk(applied, first, fault):
    host, faults = applied, 0
    for calls in ("write", "fsync", "/^link", "/^unlink", "/^rename"):
        for turn in itertools.count(1):
            if not rotate_with_fault(host, calls, fault, turn):
                break
            faults += 1
            if "KILL" in fault:
                host.service.kill()
                host.service.start()
                assert verdict(host, PUBLIC_KEY, "--pinned")["ok"]
            assert verdict(host, first)["ok"]
    assert faults >= 14
    host.service.restart()
    assert verdict(host, PUBLIC_KEY, "--pinned")["ok"] and verdict(host, first)["ok"]
