"""Bad input gets a message that names the cause, and changes nothing."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import CONFIG, PUBLIC_KEY, STATE, snapshots


def declaration(**keys):
    return json.dumps({"owner": "alice", "roots": ["~/dev"], **keys})


# The file's text, and what the message must match.
BAD_DECLARATIONS = {
    "syntax": ('{\n"owner": "alice",\n"roots": [,]\n}', r"host\.json.*\b3\b"),
    "empty": ("", r"host\.json"),
    "unknown key": (declaration(rots=[]), r"host\.json.*rots"),
    "unknown nested key": (declaration(secrets={"name": []}), r"secrets.*name|name.*secrets"),
    "repeated key": ('{"owner": "bob", "owner": "alice", "roots": ["~/dev"]}', "owner"),
    "wrong type": (declaration(roots="~/dev"), "roots"),
    "no owner": ('{"roots": ["/home/alice/dev"]}', "owner"),
    "unknown owner": (declaration(owner="alicia"), "alicia"),
    "unknown reader": (declaration(readers=["nemo"]), "nemo"),
    "unknown member": (declaration(members=["nemo"]), "nemo"),
    "relative root": (declaration(roots=["dev"]), "dev"),
    "agent is root": (declaration(agent="root"), "agent.*root|root.*agent"),
    "agent is the owner": (declaration(agent="alice"), "agent.*owner|owner.*agent"),
    "agent is a person": (declaration(agent="bob"), "bob"),
}
BAD_ROOTS = {
    "/home/alice/missing": "missing|not exist|No such",
    "/home/alice/.gitconfig": "directory",
    "/mnt/ramfs": "ACL",
    "/": "system|whole",
    "/etc": "system",
    "/usr/lib": "system",
    "/home/alice/to-etc": "system",
}


@pytest.fixture(autouse=True)
def surroundings(host, app):
    host.root.sh("usermod -p '$6$a$b' bob; mkdir /mnt/ramfs; mount -t ramfs ramfs /mnt/ramfs;"
                 "chown alice: /mnt/ramfs; ln -s /etc /home/alice/to-etc")


@contextmanager
def nothing_changes():
    before = snapshots.inodes("/home", "/etc", "/mnt")
    yield
    assert snapshots.inodes("/home", "/etc", "/mnt") == before


def assert_refused(host, pattern):
    with nothing_changes():
        for command in ("plan", "apply", "boundary"):
            done = host.owner.cli(command, code=2)
            assert re.search(pattern, done.stderr) and done.stdout == ""


@pytest.mark.parametrize("name", BAD_DECLARATIONS)
def test_a_bad_declaration(host, name):
    text, pattern = BAD_DECLARATIONS[name]
    host.up()
    CONFIG.write_text(text)
    assert_refused(host, pattern)
    assert host.reader.http("GET", "/status").status == 200, "the old declaration stays in force"
    host.service.stop()
    with nothing_changes():
        assert re.search(pattern, host.service.refusal())


@pytest.mark.parametrize("script", [
    "chmod 666 host.json", "chgrp alice host.json; chmod 664 host.json", "chown alice host.json",
    "setfacl -m u:bob:rw host.json", "chmod 777 .",
])
def test_a_declaration_that_others_can_write(host, script):
    host.up()
    host.root.sh(script, cwd=CONFIG.parent)
    assert_refused(host, "/etc/isolation.*(writ|own|belong)")
    host.service.stop()
    assert "/etc/isolation" in host.service.refusal()


@pytest.mark.parametrize("root", BAD_ROOTS)
def test_a_bad_root(host, root):
    with nothing_changes():
        message = host.root.cli("init", "--owner", "alice", root, code=2).stderr
    assert re.search(BAD_ROOTS[root], message) and not STATE.exists()
    host.up()
    host.declare(roots=[host.dev, root])
    assert_refused(host, BAD_ROOTS[root])


@pytest.mark.parametrize("options, cause", [
    (["--owner", "alicia"], "alicia"),
    (["--owner", "alice", "--reader", "nemo"], "nemo"),
    *((["--owner", "alice", "--agent", agent], agent) for agent in ("root", "alice", "bob")),
    ([], "owner"),
])
def test_init_with_a_bad_account(host, options, cause):
    with nothing_changes():
        assert cause in host.root.cli("init", *options, host.dev, code=2).stderr


def test_init_needs_root(host):
    with nothing_changes():
        assert re.search("root|sudo", host.owner.cli("init", host.dev, code=2).stderr)


def test_init_keeps_an_existing_declaration_and_key(host):
    host.declare(exclude=["**/target"])
    with nothing_changes():
        assert str(CONFIG) in host.root.cli("init", "--owner", "alice", host.dev, code=2).stderr


def test_init_under_sudo(host):
    host.owner.write(host.home / ".cargo/bin/cargo", mode=0o755)
    host.root.write(Path("/etc/sudoers.d/test"), "alice ALL=(ALL) NOPASSWD: ALL\n", 0o440)
    host.owner.sh('umask 077; sudo "$(command -v isolation)" init dev', cwd=host.home)
    declared = json.loads(CONFIG.read_text())
    assert declared["owner"] == "alice" and "~/.cargo/bin" in declared["share"]
    assert host.stranger.can_read(PUBLIC_KEY) and not host.owner.can_read(STATE / "host.key")
    host.service.start()
    assert host.holds("boundary")["roots"] == [str(host.dev)]


@pytest.mark.parametrize("text", [
    "\ufeff" + declaration(),
    declaration().replace(", ", ",\r\n") + "\r\n",
    declaration(roots=["~/dev/"]),
    declaration(roots=["/home/alice//dev/./"]),
    declaration(roots=["~/code"]),
    declaration(roots=["~/dev/app", "~/dev", "~/dev"]),
], ids=["byte-order mark", "CRLF", "trailing slash", "untidy path", "symlinked", "nested"])
def test_what_just_works(host, app, text):
    host.owner.symlink(host.home / "code", "dev")
    before = snapshots.acls(host.home)
    host.init()
    CONFIG.write_bytes(text.encode())
    host.service.start()
    assert host.holds("boundary")["roots"] == [str(host.dev)]
    assert host.agent.can_read(app / "README.md") and not host.agent.can_read(app / ".env")
    assert host.holds("apply", "--step", "apply-acl").count("changed") == 0
    host.revert()
    assert snapshots.acls(host.home) == before
