"""Borrowed lanes, from opening to closing."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import EACCES, NEW_GIT_PATH, STATE, repos, snapshots, wait_until
from lanes import Lane, listed, prune, start

LANES = Path(f"{STATE}-lanes")


@pytest.mark.parametrize("git", ["debian", "new"])
def test_three_lanes_of_a_fresh_clone_work_at_once_and_are_merged(guarded, app, git):
    host, owner = guarded, guarded.owner
    if git == "new":
        owner.env["PATH"] = host.agent.env["PATH"] = NEW_GIT_PATH
    clone = repos.clone(owner, app, host.dev / "clone", "--no-local")
    lanes = [Lane(host, clone, name) for name in ("one", "two", "three")]

    def work(lane):
        done = host.agent.run("sh", "-ec", f"""
            git switch -qc side; echo 1 >{lane.name}.side; git add .; git commit -qm Side
            git switch -q {lane.name}; echo 1 >{lane.name}; git add .; git commit -qm Work
            echo 2 >{lane.name}; git commit -qa --amend --no-edit
            git rebase -q side; git branch -qd side; git gc -q""", cwd=lane.path)
        return done.stdout + done.stderr
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(work, lanes)) == ["", "", ""]
    prune(owner, clone)

    for lane in lanes:
        assert lane.state == "unaccepted"
        review = lane.ask("diff")
        assert [file["path"] for file in review["files"]] == [lane.name, f"{lane.name}.side"]
        assert [commit["subject"] for commit in review["commits"]] == ["Work", "Side"]
        owner.sh(lane.ask("accept", "--expect", review["commit"])["merge"])
        assert (clone / lane.name).read_text() == "2\n"
        assert lane.state == "accepted"
        lane.cli("close")
    assert owner.git(clone, "log", "-1", "--format=%an", "refs/isolation/one") == "agent"
    assert owner.git(clone, "for-each-ref", "refs/isolation-keep") == ""
    owner.git(clone, "fsck", "--strict")
    assert os.listdir(LANES) == [] and listed(host) == []


def test_a_lane_outlives_the_branch_that_it_started_from(applied, app):
    owner = applied.owner
    owner.git(app, "switch", "-qc", "topic")
    repos.commit(owner, app, {"topic.txt": "only here\n"})
    owner.git(app, "tag", "-am", "First", "v1")
    lane = Lane(applied, app)
    lane.commit({"work.txt": "work\n"})
    owner.git(app, "switch", "-q", "main")
    owner.git(app, "branch", "-qD", "topic")
    owner.git(app, "tag", "-d", "v1")
    prune(owner, app)
    lane.git("fsck", "--no-dangling", "--no-progress")
    assert lane.git("describe").startswith("v1-1-")
    assert [file["path"] for file in lane.ask("diff")["files"]] == ["work.txt"]
    assert "is gone" in lane.cli("sync", code=1).stdout
    lane.merge()
    assert (app / "topic.txt").read_text() == "only here\n"


def test_the_agent_can_change_nothing_but_the_lane(applied, app):
    lane = Lane(applied, app)
    lane.commit({"work.txt": "work\n"})
    lane.ask("accept")
    assert applied.agent.can_change(*snapshots.paths(app), LANES, lane.path.parent) == {}
    assert applied.agent.probe("rename", lane.path) == EACCES
    assert not applied.stranger.can_read(lane.path / "work.txt")
    # As in the session that ran the first apply, the owner is not in the group yet.
    applied.root.run("gpasswd", "-d", "alice", "isolation")
    assert applied.owner.sh("cat work.txt src/main.c", cwd=lane.path).startswith("work\n")
    assert applied.owner.probe("create", lane.path) == EACCES


def test_reports_cover_a_lane(applied, app):
    lane = Lane(applied, app)
    applied.apply()
    for kind in ("witness", "attempt"):
        assert applied.holds(kind, "--all").rows(step="agent-workspace", target=lane.path,
                                                 status="ok")
    assert applied.apply().count("changed") == 0
    os.chown(lane.path.parent, applied.agent.uid, -1)
    for kind in ("witness", "attempt"):
        assert applied.fails(kind).rows(target=lane.path.parent, status="drift")
    applied.apply()
    applied.holds("attempt")


def test_accept_writes_one_ref_and_objects(applied, app):
    lane = Lane(applied, app)
    commit = lane.commit({"work.txt": "work\n"})
    before = snapshots.inodes(app)
    lane.ask("diff")
    assert snapshots.inodes(app) == before
    assert lane.ask("accept")["commit"] == commit
    changed = {path for path, state in snapshots.inodes(app).items()
               if before.get(path) != state and os.path.isfile(path)}
    assert {path for path in changed if "/objects/pack/" not in path} == {f"{app}/.git/{lane.ref}"}
    assert {os.stat(path).st_uid for path in changed} == {applied.owner.uid}


def test_accept_takes_only_what_was_reviewed_and_saved(applied, app):
    lane = Lane(applied, app)
    reviewed = lane.commit({"work.txt": "work\n"})
    later = lane.commit({"work.txt": "more\n"})
    assert "review it again" in lane.refusal("accept", "--expect", reviewed)
    assert "full id" in lane.refusal("accept", "--expect", later[:12])
    lane.write("new/untracked.txt")
    assert "unsaved changes" in lane.refusal("accept")
    assert lane.ask("diff")["unsaved"] and lane.state == "unsaved"
    assert applied.owner.git(app, "for-each-ref", "refs/isolation") == ""

    parked = lane.ask("park")
    assert lane.git("log", "-1", "--format=%H %s", "fix") == f"{parked['commit']} WIP"
    assert lane.git("stash", "list") == "" and not lane.ask("park")["parked"]
    lane.merge()
    assert (app / "new/untracked.txt").exists()


def test_accepting_again_keeps_what_it_replaces(applied, app):
    lane = Lane(applied, app)
    first = lane.commit({"first.txt": "1\n"})
    lane.ask("accept")
    lane.cli("close")
    lane = Lane(applied, app)
    lane.commit({"second.txt": "2\n"})
    assert first in lane.cli("accept").stdout
    applied.owner.git(app, "gc", "-q", "--prune=now")
    assert applied.owner.git(app, "rev-parse", f"{lane.ref}@{{1}}") == first


@pytest.mark.parametrize("script", [
    "echo 1 >new",
    "git commit -q --allow-empty -m Work",
    "git switch -qc side; git commit -q --allow-empty -m Side; git switch -q fix",
    "echo 1 >>README.md; git stash -q",
    "git worktree add -q --detach ~/other; echo 1 >~/other/new",
    "rm -rf .git",
])
def test_close_loses_nothing_unless_told_to(applied, app, script):
    lane = Lane(applied, app)
    applied.agent.sh(script, cwd=lane.path)
    assert "--discard" in lane.refusal("close")
    assert listed(applied)[0]["unaccepted"] and (lane.path / "README.md").exists()
    lane.cli("close", "--discard")
    assert not lane.path.exists()


def test_close_deletes_as_the_agent(applied, app):
    lane = Lane(applied, app)
    applied.agent.symlink(lane.path / "link", app)
    applied.agent.mkdir(lane.write("cache/file").parent, 0o500)
    before = snapshots.inodes(app / "src")
    lane.cli("close", "--discard")
    assert not lane.path.exists() and snapshots.inodes(app / "src") == before


def test_sync_moves_the_work_unless_it_cannot(applied, app):
    owner, lane = applied.owner, Lane(applied, app)
    lane.commit({"work.txt": "work\n"})
    repos.commit(owner, app, {"theirs.txt": "1\n"}, "Theirs")
    assert lane.ask("sync")["base"] == owner.git(app, "rev-parse", "HEAD")
    owner.git(app, "commit", "-q", "--amend", "-m", "Reworded")
    owner.git(app, "branch", "new")
    lane.ask("sync")
    assert lane.git("log", "--format=%s").split() == ["Work", "Reworded", "Start"]
    assert lane.git("rev-parse", "origin/new") == lane.git("rev-parse", "HEAD~")

    tip = lane.git("rev-parse", "HEAD")
    repos.commit(owner, app, {"work.txt": "clash\n"})
    assert "conflict" in lane.cli("sync", code=1).stdout
    assert lane.git("rev-parse", "HEAD") == tip and lane.git("status", "-s") == ""
    lane.write("work.txt", "unsaved\n")
    assert "unsaved" in lane.cli("sync", code=1).stdout
    assert (lane.path / "work.txt").read_text() == "unsaved\n"


def test_lanes_outlast_a_restart_and_a_revert(applied, app):
    lane = Lane(applied, app)
    commit = lane.commit({"work.txt": "work\n"})
    applied.service.restart()
    applied.revert()
    assert lane.state == "unaccepted"
    assert "isolation apply" in lane.refusal("sync")
    applied.apply()
    assert lane.ask("accept")["commit"] == commit


def test_a_lane_is_found_from_where_one_stands(applied, app):
    def park_from(directory, *options, code=0):
        return applied.owner.cli("workspace", "park", *options, cwd=directory, code=code)
    lane = Lane(applied, app)
    assert "lane fix" in park_from(app / "src").stdout
    other = Lane(applied, app, "other")
    assert "fix, other" in park_from(app, code=2).stderr
    assert "lane other" in park_from(other.path / "src").stdout
    assert "has no lane typo" in park_from(app, "--name", "typo", code=2).stderr
    assert str(lane.path) in lane.refusal("open")


def test_bad_requests_are_named_and_leave_nothing(host, app):
    def refusal(repository, *options, **settings):
        return host.owner.cli("workspace", "open", repository, *options, code=2, **settings).stderr
    empty, outside = host.dev / "empty", repos.git(host.owner, host.home / "outside")
    host.owner.run("git", "init", "-q", empty)
    excluded = repos.git(host.owner, host.dev / "excluded")
    native = repos.jj(host.owner, host.dev / "native")
    host.owner.git(app, "config", "uploadpack.allowFilter", "true")
    partial = repos.clone(host.owner, f"file://{app}", host.dev / "partial", "--filter=blob:none")
    host.declare(exclude=["excluded"])
    host.service.start(wrapper=["sh", "-c", 'PATH=/usr/sbin:/usr/bin exec /opt/isolation/bin/"$@"',
                                "sh"])
    assert "isolation apply" in refusal(app)
    host.apply()

    assert "outside the roots" in refusal(outside)
    assert "is empty" in refusal(empty)
    assert "not in a git or jj repository" in refusal(host.dev)
    assert "does not exist" in refusal(host.dev / "typo")
    assert "closed to the agent" in refusal(excluded)
    assert "partial clone" in refusal(partial)
    assert "names no commit" in refusal(app, "--from", "nowhere")
    assert "names no commit" in refusal(app, "--from=--all")
    for name in ("../up", "-x", "a b", "a.lock", "HEAD", "n" * 65):
        assert "no name for a lane" in refusal(app, f"--name={name}")
    answer = host.owner.http("POST", "/workspaces", {"repository": str(native)})
    assert answer.status == 409 and "jj is not installed" in answer.json["detail"]
    for body in ({}, {"repository": "app"}, {"repository": str(app), "shared": "yes"}):
        assert host.owner.http("POST", "/workspaces", body).status == 400
    for user in (host.agent, host.reader):
        assert user.http("POST", "/workspaces", {"repository": str(app)}).status == 403
    assert listed(host) == [] and list(LANES.glob("*")) == []
    assert host.owner.git(partial, "for-each-ref", "refs/isolation-keep") == ""


def test_a_missing_git_is_named(applied, app):
    applied.root.sh("mkdir /run/upper /run/work; mount -t overlay overlay /usr/bin "
                    "-o lowerdir=/usr/bin,upperdir=/run/upper,workdir=/run/work; rm /usr/bin/git")
    assert "git is not installed" in applied.owner.cli("workspace", "open", app, code=2).stderr
    assert listed(applied) == []


def test_a_failed_or_killed_open_leaves_nothing_in_the_way(host, app):
    tools = host.root.mkdir(Path("/srv/tools"))
    start(host)

    def open_with(action):
        host.root.write(tools / "git", f'#!/bin/sh\ncase "$*" in *" checkout "*) {action};; esac\n'
                        'exec /usr/bin/git "$@"\n', 0o755)
        return host.owner.spawn("isolation", "workspace", "open", app, "--name", "fix",
                                env={"PATH": f"{tools}:{host.owner.env['PATH']}"})
    assert open_with("exit 1").wait() == 2
    assert listed(host) == [] and os.listdir(LANES) == []
    assert host.owner.git(app, "for-each-ref", "refs/isolation-keep") == ""

    opening = open_with("touch /tmp/reached; exec sleep 20")
    wait_until(Path("/tmp/reached").exists, "the checkout")
    host.service.kill()
    assert opening.wait() == 2
    host.service.start()
    assert [(each["state"], each["unaccepted"]) for each in listed(host)] == [("broken", False)]
    assert Lane(host, app).state == "clean"


def test_a_lane_whose_repository_is_gone_can_be_discarded(applied, app):
    lane = Lane(applied, app)
    shutil.rmtree(app)
    assert lane.state == "broken"
    assert applied.witness().rows(target=lane.path, status="warn")
    assert "--discard" in lane.refusal("close")
    lane.cli("close", "--discard")
    assert listed(applied) == []
