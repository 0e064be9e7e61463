"""plan changes nothing, a second apply changes nothing, and revert leaves nothing."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import STATE, homes, repos, snapshots
from harness.homes import SECRET


def entries_of_ours(host):
    ours = (f"user:{host.agent.uid}:", f"group:{host.agent.gid}:", "default:")
    return [path for path, acl in snapshots.acls(host.home).items()
            if any(entry in acl for entry in ours)]


def test_plan_changes_nothing_and_says_when_apply_would(host, app):
    host.up()
    before = snapshots.inodes(host.home, "/etc")
    plan = host.owner.report("plan")
    assert plan.code == 1 and plan.rows(step="provision")
    assert plan.rows(step="deny-secrets", target=app / ".env")
    assert snapshots.inodes(host.home, "/etc") == before
    host.apply()
    assert host.owner.report("plan").code == 0


def test_a_second_apply_changes_nothing(host):
    host.up(**homes.lived_in(host).declaration)
    assert host.apply().count("changed") > 100
    before = snapshots.inodes("/home", "/etc")
    assert host.apply().count("changed") == 0
    host.service.restart()
    assert host.apply().count("changed") == 0
    assert snapshots.inodes("/home", "/etc") == before


def test_one_step_alone(host, app):
    host.up()
    before = snapshots.inodes(host.home)
    report = host.holds("apply", "--step", "provision")
    assert {row["step"] for row in report.rows(status="changed")} == {"provision"}
    assert snapshots.inodes(host.home) == before
    assert "no-such-step" in host.owner.cli("apply", "--step", "no-such-step", code=2).stderr


@pytest.mark.parametrize("between", ["nothing", "restart", "kill"])
def test_revert_gives_back_the_same_acls(host, between):
    home = homes.lived_in(host)
    before = snapshots.acls(host.home)
    host.up(**home.declaration)
    for _ in range(2):
        host.apply()
        assert snapshots.acls(host.home) != before
        if between != "nothing":
            host.service.kill() if between == "kill" else host.service.stop()
            host.service.start()
        host.revert()
        assert snapshots.acls(host.home) == before
    assert host.revert().count("changed") == 0
    host.fails("witness")


def test_revert_keeps_the_agents_account_and_work(applied):
    work = applied.agent.write(applied.agent.home / "work.txt", "mine")
    applied.revert()
    assert applied.agent.run("cat", work).stdout == "mine"


def test_a_0604_secret_is_0600_until_revert(host):
    secret = host.owner.write(host.dev / ".env", SECRET, 0o604)
    host.up()
    host.apply()
    assert secret.stat().st_mode & 0o777 == 0o600
    host.revert()
    assert secret.stat().st_mode & 0o777 == 0o604


@pytest.mark.parametrize("applied_again", [False, True])
def test_revert_covers_what_was_created_since(applied, app, applied_again):
    host = applied
    new = host.owner.write(app / "new/file.txt")
    private = host.owner.write(app / "new/private.txt", mode=0o600)
    repos.commit(host.owner, app, {"README.md": "changed\n"})
    repos.git(host.owner, host.dev / "later")
    if applied_again:
        host.apply()
    host.revert()
    assert entries_of_ours(host) == []
    assert [path.stat().st_mode & 0o777 for path in (new.parent, new, private)] == \
        [0o755, 0o644, 0o600]


def test_revert_never_widens(applied, app):
    host = applied
    host.owner.sh("chmod 600 README.md; chmod 700 src; mv .gitignore renamed", cwd=app)
    host.revert()
    assert entries_of_ours(host) == []
    assert (app / "README.md").stat().st_mode & 0o777 == 0o600
    assert (app / "src").stat().st_mode & 0o777 == 0o700


def test_foreign_acls_keep_their_meaning_and_come_back(host, app):
    bob = host.stranger
    host.owner.sh("""
        echo a >granted; chmod 600 granted; setfacl -m u:bob:rw granted
        echo a >denied; setfacl -m u:bob:- denied
        echo a >masked; setfacl -n -m u:bob:rw,m::r masked
        echo a >asleep; chmod 600 asleep; setfacl -n -m u:bob:rw,m::- asleep
        setfacl -m u:bob:r .env
        mkdir team; setfacl -m u:bob:rwx -m d:u:bob:rwx team; chmod g+s team""", cwd=app)
    files = [app / name for name in ("granted", "denied", "masked", "asleep", ".env")]

    def rights():
        return [bob.probe(operation, file) for file in files for operation in ("read", "write")]

    before, had = snapshots.acls(host.home), rights()
    host.up()
    host.holds("boundary")
    assert rights() == had
    host.revert()
    assert snapshots.acls(host.home) == before


def test_a_foreign_entry_added_since_survives_revert(applied, app):
    host = applied
    host.owner.run("setfacl", "-m", "u:bob:rw", app / "README.md")
    host.revert()
    assert entries_of_ours(host) == []
    assert host.stranger.can_change(app / "README.md") == {app / "README.md": ["write"]}


def test_revert_covers_a_root_that_is_no_longer_declared(host, app):
    other = repos.git(host.owner, host.home / "other")
    before = snapshots.acls(host.home)
    host.up(roots=[host.dev, other])
    host.apply()
    host.declare(roots=[host.dev])
    host.apply()
    assert not host.agent.can_read(other / "README.md")
    host.revert()
    assert snapshots.acls(host.home) == before


def test_revert_covers_targets_outside_the_home(host, app):
    hook = host.root.write(Path("/srv/hooks/pre-commit"), mode=0o777)
    host.root.run("chown", "-R", "alice:", hook.parent)
    host.owner.git(app, "config", "core.hooksPath", hook.parent)
    before = snapshots.acls("/srv")
    host.up()
    host.apply()
    assert host.agent.can_change(hook) == {}
    host.revert()
    assert snapshots.acls("/srv") == before


def test_new_files_follow_the_declared_umask(host, app):
    host.up(umask="027")
    host.apply()
    assert host.owner.write(app / "new.txt").stat().st_mode & 0o777 == 0o640


def test_revert_leaves_nothing_after_the_clock_was_set_back(host, app):
    before = snapshots.acls(host.home)
    host.up()
    host.apply()
    host.service.stop()
    with closing(sqlite3.connect(STATE / "journal.db")) as journal, journal:
        journal.execute("UPDATE head SET since = since + 3600000000000")
    host.service.start()
    host.revert()
    assert snapshots.acls(host.home) == before
