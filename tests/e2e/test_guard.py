"""The guard follows the trees with nobody running a command."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import CONFIG, homes, repos, snapshots, wait_until

pytestmark = pytest.mark.usefixtures("guarded")


def settle(host):
    host.owner.cli("guard", "wait")


def events(host, kind):
    return [event for event in host.reader.http("GET", "/log").json["events"]
            if event["type"] == kind]


def health(host):
    return host.reader.http("GET", "/status").json["guard"]


def closed_by_itself(host, path):
    wait_until(lambda: not host.agent.can_read(path), f"{path} to be closed")


@pytest.mark.parametrize("script", [
    "mkdir new; sleep .1; echo word >new/plain; ln -s plain new/.env",
    "mkdir new; sleep .1; ln -s plain new/.env; sleep .1; echo word >new/plain",
    "ln -s new/plain .env.next; isolation guard wait; mkdir new; echo word >new/plain",
], ids=["link last", "link first", "link long before"])
@pytest.mark.parametrize("running", [True, False], ids=["live", "at start"])
def test_what_a_new_link_makes_secret_is_never_opened(host, app, script, running):
    if not running:
        host.service.stop()
    host.owner.sh(script if running else script.replace("isolation guard wait", ":"), cwd=app)
    ordinary = host.owner.write(app / "new/ordinary")
    if not running:
        time.sleep(0.3)  # or the files would be left for later, as still being written
        host.service.start()
    settle(host)
    assert host.agent.can_read(ordinary) and not host.agent.can_read(app / "new/plain")
    assert events(host, "exposure") == []
    host.witness()


def test_new_files_directories_and_repositories_are_opened(host, app):
    plain = [host.owner.write(app / "notes.txt"), host.owner.write(app / "a/b/c/deep.txt")]
    secrets = [host.owner.write(app / "a/b/.env", homes.SECRET)]
    clone = repos.clone(host.owner, app, host.dev / "clone")
    store = repos.jj(host.owner, host.owner.mkdir(host.dev / "org") / "store")
    for path in plain:
        wait_until(lambda: host.agent.probe("read", path) == 0, f"{path} to be opened")
    settle(host)
    assert host.agent.git(clone, "log", "--oneline",
                          env={"GIT_CONFIG_GLOBAL": str(trusting_config(host))})
    assert host.agent.can_read(store / "README.md")
    assert not any(host.agent.can_read(path) for path in secrets)
    assert host.agent.can_change(*snapshots.paths(host.dev)) == {}
    assert host.witness().count("pending") == 0
    assert [each["path"] for each in events(host, "exposure")] == [f"{host.home}/.config"]
    assert host.holds("guard", "check", "--all").rows(target=store / ".jj/repo", status="ok")


def trusting_config(host):
    return host.agent.write(host.agent.home / ".gitconfig", "[safe]\ndirectory = *\n")


@pytest.mark.parametrize("file_system", [
    pytest.param(name, marks=pytest.mark.fs(name)) for name in ("ext4", "xfs", "btrfs")])
def test_each_file_system(host, app, file_system):
    place = app / "volume"
    host.owner.run(*(["btrfs", "subvolume", "create"] if file_system == "btrfs" else ["mkdir"]),
                   place)
    plain = host.owner.write(place / "plain.txt")
    settle(host)
    assert host.agent.can_read(plain)
    host.owner.run("install", "-m644", plain, place / ".env")
    closed_by_itself(host, place / ".env")
    host.holds("guard", "check")


@pytest.mark.parametrize("script, path", [
    ("mv $OUT/.env .env.local", ".env.local"),
    # From a file with no ACL, a newer cp leaves the inherited one, and so exposes nothing.
    ("setfacl -m g:0:r $OUT/.env; cp -p $OUT/.env .env.local", ".env.local"),
    ("install -m644 $OUT/.env .env.local", ".env.local"),
    ("ln $OUT/.env .env.local", ".env.local"),
    ("mv $OUT arrived", "arrived/.env"),
    ("chmod 604 .env", ".env"),
    ("setfacl -b .env", ".env"),
    ("mv README.md id_rsa", "id_rsa"),
    ("ln -s README.md .env.local", "README.md"),
    ("echo x >~/new-in-home", "../../new-in-home"),
])
def test_what_arrives_exposed_is_closed_and_logged(host, app, script, path):
    outside = host.owner.write(host.home / "outside/inner/.env", homes.SECRET).parent
    settle(host)
    before = len(events(host, "exposure"))
    host.owner.sh(script, cwd=app, env={"OUT": str(outside)})
    closed_by_itself(host, app / path)
    settle(host)
    assert not host.agent.can_read(app / path)
    logged = events(host, "exposure")[before:]
    assert {event["path"] for event in logged} == {os.path.realpath(app / path)}
    assert all(event["duration_ms"] >= 0 for event in logged)
    host.witness()


def test_a_writable_file_that_arrives_is_protected(host, app):
    loose = host.owner.write(host.home / "outside/run.sh", mode=0o777)
    host.owner.run("mv", loose, app / ".git/hooks/pre-commit")
    wait_until(lambda: not host.agent.can_change(app / ".git/hooks/pre-commit"), "the hook")


def test_a_new_hooks_path_is_followed(host, app):
    hooks = Path("/var/tmp/hooks")
    host.owner.mkdir(hooks, 0o777)
    assert host.agent.can_change(hooks)
    host.owner.git(app, "config", "core.hooksPath", hooks)
    wait_until(lambda: not host.agent.can_change(hooks), "the hooks to be protected")


def test_a_declared_secret_that_appears_later_stays_closed(host, app):
    host.declare(vault=["~/dev/app/later"])
    host.apply()
    secret = host.owner.write(app / "later/bank.txt")
    settle(host)
    assert not host.agent.can_read(secret)


def test_a_second_name_does_not_open_a_secret(host, app):
    host.owner.sh("echo x >.env.new; ln .env.new a-first; ln .env.new z-last; ln .env other",
                  cwd=app)
    settle(host)
    assert not any(host.agent.can_read(app / name) for name in ("a-first", "z-last", "other"))
    assert events(host, "exposure") == []


def test_what_stops_being_private_or_secret_is_opened(host, app):
    private = host.owner.write(app / "private/file.txt")
    host.owner.mkdir(private.parent, 0o700)
    settle(host)
    assert not host.agent.can_read(private)
    host.owner.sh("chmod 755 private; mv .env harmless.txt", cwd=app)
    settle(host)
    assert host.agent.can_read(private) and host.agent.can_read(app / "harmless.txt")


@pytest.mark.parametrize("how", [signal.SIGSTOP, signal.SIGKILL])
def test_new_files_are_closed_while_the_guard_is_away(host, app, how):
    host.service.signal(how)
    plain, secret = host.owner.write(app / "plain.txt"), host.owner.write(app / ".env.new")
    assert not host.agent.can_read(plain) and not host.agent.can_read(secret)
    if how == signal.SIGSTOP:
        host.service.signal(signal.SIGCONT)
    else:
        host.service.wait()
        host.service.start()
    settle(host)
    assert host.agent.can_read(plain) and not host.agent.can_read(secret)


def test_an_overflow_of_the_queue_loses_nothing(host, app):
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    outside = host.owner.write(host.home / "outside/.env", homes.SECRET)
    settle(host)
    host.service.signal(signal.SIGSTOP)

    def flood():
        for count in range(limit + 100):
            os.utime(app / ("README.md" if count % 2 else ".gitignore"))
    host.owner.call(flood)
    host.owner.run("mv", outside, app / ".env.late")
    plain = host.owner.write(app / "late.txt")
    host.service.signal(signal.SIGCONT)
    settle(host)
    assert host.agent.can_read(plain) and not host.agent.can_read(app / ".env.late")


def test_the_full_pass_finds_what_no_event_tells_of(host, app):
    host.declare(guard={"interval": 1})
    host.apply()
    settle(host)
    with open(app / ".env") as secret:  # an event goes only to the directory of the name used
        os.link(secret.name, "/home/elsewhere")
    host.root.run("setfacl", "-b", "/home/elsewhere")
    closed_by_itself(host, app / ".env")


def test_nothing_is_opened_while_git_is_at_work(host, app):
    host.owner.write(app / ".git/hooks/pre-commit",
                     "#!/bin/sh\ntouch made-by-hook\nread -r line </tmp/gate\n", 0o755)
    host.owner.run("mkfifo", "/tmp/gate")
    other = repos.git(host.owner, host.dev / "other")
    commit = host.owner.spawn("git", "commit", "-q", "--allow-empty", "-m", "Wait", cwd=app)
    wait_until((app / "made-by-hook").exists, "the hook")
    assert host.owner.cli("guard", "wait", "--timeout", "1", code=1)
    host.owner.cli("guard", "wait", other)
    assert host.agent.can_read(other / "README.md")
    assert host.holds("guard", "run").rows(target=app / "made-by-hook", status="pending")
    assert host.witness().count("pending") > 0
    assert not host.agent.can_read(app / "made-by-hook")
    host.owner.sh("echo >/tmp/gate")
    assert commit.wait() == 0
    settle(host)
    assert host.agent.can_read(app / "made-by-hook")


def test_a_busy_log_holds_nothing_back(host, app):
    writer = host.owner.spawn("sh", "-c", "while :; do date >>a.log; date >b.tmp; mv b.tmp b.log;"
                              "sleep 0.02; done", cwd=app)
    wait_until((app / "b.log").exists, "the log")
    plain = host.owner.write(app / "plain.txt")
    for path in (plain, app / "a.log"):
        wait_until(lambda: host.agent.can_read(path), f"{path} to be opened")
    assert writer.poll() is None


def test_an_empty_file_that_is_being_written_stays_closed(host, app):
    writer = host.owner.spawn("sh", "-c", "cat >output.txt", cwd=app, stdin=subprocess.PIPE)
    wait_until((app / "output.txt").exists, "the file")
    settle(host)
    assert not host.agent.can_read(app / "output.txt")
    writer.communicate(b"text\n")
    settle(host)
    assert host.agent.can_read(app / "output.txt")


@pytest.mark.unsanitized
def test_it_does_not_wake_itself(host, app):
    repos.many_files(host.owner, app / "many", 5, 20)
    host.owner.run("install", "-m604", "/dev/null", app / ".env.odd")
    settle(host)
    settle(host)

    def wakeups():
        return [line for status in Path(f"/proc/{host.service.process.pid}/task").glob("*/status")
                for line in status.read_text().splitlines() if line.startswith("voluntary")]

    def asleep():
        before = wakeups()
        host.root.run("sleep", "0.6")  # longer than any of its timers
        return wakeups() == before
    before = snapshots.inodes(host.dev)
    wait_until(asleep, "every thread to sleep", seconds=5)
    assert snapshots.inodes(host.dev) == before


@pytest.mark.parametrize("way", ["rename", "delete", "mount"])
def test_a_root_that_goes_is_reported_and_picked_up_again(host, app, way):
    away = host.home / "away"
    if way == "rename":
        host.owner.run("mv", host.dev, away)
    else:
        shutil.rmtree(host.dev)
    wait_until(lambda: events(host, "root-missing"), "the report")
    assert host.fails("guard", "check").rows(target=host.dev, status="error")
    assert host.fails("witness").rows(target=host.dev, status="error")
    assert health(host)["state"] == "degraded"
    if way == "rename":
        host.owner.run("mv", away, host.dev)
    else:
        host.owner.mkdir(host.dev)
    settle(host)
    if way == "mount":
        host.root.run("mount", "-t", "tmpfs", "-o", f"uid={host.owner.uid},mode=755", "x", host.dev)
    plain, secret = host.owner.write(app / "back.txt"), host.owner.write(app / ".env.back")
    settle(host)
    assert host.agent.can_read(plain) and not host.agent.can_read(secret)
    assert events(host, "root-back")
    host.holds("guard", "check")


def test_it_acts_only_between_apply_and_revert(host, app):
    host.revert()
    before = snapshots.acls(host.home)
    assert host.fails("guard", "check").rows(target=host.dev, status="unwatched")
    host.fails("guard", "run")
    host.owner.cli("guard", "wait", code=2)
    host.service.restart()
    host.fails("guard", "run")
    assert health(host)["state"] == "off"
    assert snapshots.acls(host.home) == before


def test_a_plan_does_not_set_it_to_work(host):
    other = host.owner.write(host.home / "other/file.txt")
    host.declare(roots=["~/dev", "~/other"])
    host.owner.cli("plan", code=1)
    host.holds("guard", "run")
    assert not host.agent.can_read(other)
    host.service.signal(signal.SIGHUP)
    wait_until(lambda: host.agent.can_read(other), f"{CONFIG} to be followed")


def test_check_names_each_store_without_the_event_pass(host):
    store = repos.jj(host.owner, host.dev / "store")
    host.service.stop()
    host.service.start("--no-guard")
    before = snapshots.inodes(host.dev)
    report = host.fails("guard", "check")
    assert report["kind"] == "guard-check"
    assert report.rows(target=store / ".jj/repo", status="unwatched")
    assert snapshots.inodes(host.dev) == before


# The limit on watches belongs to a user namespace, so this one has the same ids and its own limit.
FEW_WATCHES = """
import ctypes, os, sys
ready, go = os.pipe()
if os.fork() == 0:
    os.read(ready, 1)
    for name in ("uid_map", "gid_map"):
        open(f"/proc/{os.getppid()}/{name}", "w").write("0 0 4294967295")
    sys.exit()
assert ctypes.CDLL(None).unshare(0x10000000) == 0
os.write(go, b".")
os.wait()
with open("/proc/sys/user/max_inotify_watches", "w") as limit:
    limit.write("6")
os.execvp(sys.argv[1], sys.argv[1:])
"""


def test_running_out_of_watches_is_reported(host):
    store = repos.jj(host.owner, host.dev / "store")
    host.service.stop()
    host.service.start(wrapper=["/usr/bin/python3", "-c", FEW_WATCHES])
    [row] = host.fails("guard", "check").rows(target=store / ".jj/repo", status="unwatched")
    assert "fs.inotify.max_user_watches" in row["fix"]
    assert host.fails("guard", "run").count("unwatched") > 0
    assert health(host)["state"] == "degraded"


def test_a_reader_may_check_and_not_run(host):
    host.reader.cli("verify", "--key", "/etc/isolation/host.pub", "--kind", "guard-check")
    assert host.reader.http("POST", "/guard").status == 403
    assert host.agent.http("GET", "/guard").status == 403
    assert host.agent.http("GET", "/log").status == 403
