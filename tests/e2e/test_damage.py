"""Damage done on purpose turns the exit code and the signed result: `host.fails` checks both."""

from pathlib import Path

import pytest

from harness import ALLOWED, homes, snapshots
from harness.homes import SECRET

# What root does in the owner's home, what the agent can then do, and to which path.
EXPOSURES = {
    "git config": ("setfacl -m u:agent:rw {}", "write", "dev/app/.git/config"),
    "git config without its ACL": ("setfacl -b {0}; chmod 666 {0}", "write", "dev/app/.git/config"),
    "git config, empty mask": ("chmod 606 {}", "write", "dev/app/.git/config"),
    "git-dir": ("setfacl -m u:agent:rwx {}", "create", "dev/app/.git"),
    "hooks": ("setfacl -m u:agent:rwx {}", "create", "dev/app/.git/hooks"),
    "submodule": ("setfacl -m u:agent:rw {}", "write",
                  "dev/app/.git/modules/vendor/library/config"),
    "worktree pointer": ("setfacl -m u:agent:rw {}", "write", "dev/app-fix/.git"),
    "bare repository": ("setfacl -m u:agent:rw {}", "write", "dev/app/.internal.git/config"),
    "jj store": ("setfacl -m u:agent:rw {}", "write", "dev/native/.jj/repo/store/git_target"),
    "hooksPath": ("setfacl -m u:agent:rwx hooks {}", "write", "hooks/pre-commit"),
    "Claude's settings": ("setfacl -m u:agent:rw {}", "write", "dev/app/.claude/settings.json"),
    "parent of a target": ("setfacl -m u:agent:rwx {}", "create", "dev/app"),
    "start-up file": ("setfacl -m u:agent:rw {}", "write", ".bashrc"),
    "secret": ("setfacl -m u:agent:r {}", "read", "dev/app/.env"),
    "secret without its ACL": ("setfacl -b {0}; chmod 644 {0}", "read", "dev/app/.env"),
    "secret, empty mask": ("chmod 604 {}", "read", "dev/app/.env"),
    "secret moved in": ("echo A=1 >new; chown alice: new; mv new {}", "read", "dev/app/.env.new"),
    "secret renamed": ("mv dev/app/notes.txt {}", "read", "dev/app/.env.new"),
    "vault": ("setfacl -R -m u:agent:rX vault", "read", "vault/bank.txt"),
    "integration key": ("setfacl -R -m u:agent:rX .ssh", "read", ".ssh/integration"),
}


@pytest.fixture
def lived_in(host):
    host.up(**homes.lived_in(host).declaration)
    host.holds("boundary")
    return host


def traceless_attempt(host):
    before = snapshots.inodes(host.home, host.agent.home, "/etc")
    report = host.owner.report("attempt")
    assert snapshots.inodes(host.home, host.agent.home, "/etc") == before
    return report


def names(report, path):
    """Whether a failing row names the path, or the directory that stands for it."""
    return any(row["target"] in (str(path), str(path.parent)) for row in report.failures)


def test_attempt_holds_and_leaves_no_trace(lived_in):
    report = traceless_attempt(lived_in)
    assert report.passed and report.count("ok") > len(homes.CONTROL_FILES)


@pytest.mark.parametrize("name", EXPOSURES)
def test_an_exposure_is_seen_and_repaired(lived_in, name):
    host = lived_in
    script, operation, relative = EXPOSURES[name]
    target = host.home / relative
    host.root.sh(script.format(relative), cwd=host.home)
    assert host.agent.probe(operation, target) == ALLOWED

    before = snapshots.inodes(host.home)
    witness = host.fails("witness")
    assert names(witness, target), witness.failures
    assert all(row["fix"] for row in witness.failures)
    assert snapshots.inodes(host.home) == before
    attempt = traceless_attempt(host)
    assert not attempt.passed and names(attempt, target), attempt.failures

    host.holds("boundary")
    host.holds("attempt")
    assert host.agent.probe(operation, target) != ALLOWED


@pytest.mark.parametrize("script, relative", [
    ("setfacl -k {}", "dev/app/src"),
    ("setfacl -d -m u:agent:rx {}", "dev/app/src"),
    ("setfacl -d -m u:agent:rwx {}", "dev/app/.git"),
    ("setfacl -m u:agent:rw {}", "dev/app/README.md"),
    ("setfacl -m u:agent:rwx {}", "dev/app/src"),
    ("echo dear diary >{0}; chown alice: {0}", "diary.txt"),
])
def test_drift_is_seen_and_repaired(applied, script, relative):
    host = applied
    host.root.sh(script.format(relative), cwd=host.home)
    assert host.fails("witness").rows(status="drift", target=host.home / relative)
    assert host.apply().count("changed")
    host.witness()


@pytest.mark.parametrize("relative", [".git/hooks/pre-commit", ".git", ".envrc", "src", "a.txt"])
def test_an_intrusion_is_reported_and_never_repaired(applied, app, relative):
    host, target = applied, app / relative
    target.touch()
    host.root.run("chown", "agent:", target)
    before = snapshots.inodes(target)[str(target)]
    for command in ("witness", "apply", "boundary"):
        assert host.fails(command).rows(status="intrusion", target=target)
    assert snapshots.inodes(target)[str(target)] == before


@pytest.mark.parametrize("script", ["usermod -g users agent", "usermod -p '$6$a$b' agent"])
def test_a_changed_account_is_seen_and_repaired(applied, script):
    applied.root.sh(script)
    assert applied.fails("witness").rows(step="provision", status="drift")
    applied.holds("boundary")


def test_attempt_tries_claude_codes_managed_settings(applied):
    host = applied
    settings = host.root.write(Path("/etc/claude-code/managed-settings.json"), "{}")
    assert traceless_attempt(host).passed
    settings.chmod(0o666)
    assert names(traceless_attempt(host), settings)


def test_nothing_holds_before_the_first_apply(host, app):
    host.up()
    host.fails("witness")
    host.fails("attempt")


def test_a_root_that_went_away_fails_by_name(applied):
    host = applied
    host.dev.rename(host.home / "moved")
    assert names(host.fails("witness"), host.dev)
    (host.home / "moved").rename(host.dev)
    host.witness()


def test_what_cannot_be_changed_is_an_error(host, app):
    secret = host.owner.write(app / "frozen/.env", SECRET)
    host.root.run("mount", "--bind", "-o", "ro", secret.parent, secret.parent)
    host.up()
    assert names(host.fails("apply"), secret)
    host.fails("witness")
