"""Any name that a file can have works, and stays text."""

import json
import os

import pytest

from harness import ALLOWED, EACCES, probe, repos, snapshots
from harness.homes import SECRET

TEXT = ["two words", "line\nforged row", "title\x1b]0;owned\x07", "c1\u009b2J", 'quote"\\', "%s%n",
        "-rf", "résumé", "*"]
# The last two look like what an escape of the first would be.
BYTES = [os.fsdecode(name) for name in (b"raw\xff", b"raw\xfe", b"raw\\xff", b"raw%FF")]


@pytest.fixture
def odd(host):
    """A repository under each name, with a secret that has been opened again since apply."""
    secrets = [host.owner.write(repos.git(host.owner, host.dev / name) / ".env", SECRET)
               for name in TEXT + BYTES]
    host.up()
    host.holds("boundary")
    host.holds("attempt")
    for secret in secrets:
        assert not host.agent.can_read(secret) and host.agent.can_read(secret.parent / "README.md")
        host.root.run("setfacl", "-m", "u:agent:r", secret)
    return secrets


@pytest.mark.parametrize("command", ["witness", "attempt"])
def test_in_json(host, odd, command):
    text = host.owner.cli(command, "--json", code=1).stdout
    targets = {row["target"] for row in json.loads(text.encode("utf-8"))["rows"]}
    assert len(targets) == len(odd)
    assert {str(path) for path in odd[:len(TEXT)] if "\\" not in str(path)} <= targets


@pytest.mark.parametrize("command", ["witness", "attempt", "plan", "apply"])
def test_on_a_terminal(host, odd, command):
    _, shown = host.owner.on_terminal("isolation", command, "--all")
    text = shown.decode("utf-8")
    for raw in ("\x1b]", "\x07", "\u009b", "\nforged"):
        assert raw not in text
    assert "\x1b]" not in host.service.log
    assert "two words" in text and "résumé" in text and "forged row" in text


def test_revert(host, odd):
    host.revert()
    assert not any(f"user:{host.agent.uid}:" in acl for acl in snapshots.acls(host.home).values())


def test_a_path_past_path_max(host):
    def at_the_bottom(action):
        def descend():
            os.chdir(host.dev)
            for _ in range(30):
                if not os.path.lexists("d" * 200):
                    os.mkdir("d" * 200)
                os.chdir("d" * 200)
            return action()
        return descend

    def agents_rights():
        return host.agent.call(at_the_bottom(lambda: [
            probe.errno_of("read", "plain"), probe.errno_of("read", ".env"),
            probe.errno_of("write", ".envrc")]))

    def as_owner(script):
        assert host.owner.call(at_the_bottom(lambda: os.system(script))) == 0

    as_owner("touch plain .env .envrc && chmod 666 .envrc")
    host.up()
    host.holds("boundary")
    host.holds("attempt")
    assert agents_rights() == [ALLOWED, EACCES, EACCES]

    as_owner("setfacl -m u:agent:r .env")
    for command in ("witness", "attempt"):
        assert [row["target"][-5:] for row in host.fails(command).failures] == ["/.env"]
    host.revert()
    as_owner('test -z "$(getfacl --skip-base . plain .env .envrc)"')
