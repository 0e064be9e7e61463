"""What `diff` and `accept` show and run."""

import os
from pathlib import Path

import pytest

from harness import NEW_GIT_PATH, repos
from lanes import Lane


def tripwire(host):
    """A program that notes being run, and the file in which it does."""
    log = host.root.write(Path("/srv/ran"), "", 0o666)
    return host.root.write(Path("/srv/note"), f'#!/bin/sh\necho "$0 $*" >>{log}\n', 0o755), log


def arm(user, repository, program):
    for key in ("core.fsmonitor", "diff.external", "diff.all.textconv", "diff.all.command",
                "filter.all.clean", "filter.all.smudge", "core.pager", "gpg.program",
                "hook.mine.command", "core.alternateRefsCommand"):
        user.git(repository, "config", key, program)
    user.write(repository / ".git/info/attributes", "* filter=all diff=all\n")
    for hook in ("reference-transaction", "post-index-change"):
        user.git(repository, "config", "--add", "hook.mine.event", hook)
        user.write(repository / ".git/hooks" / hook, program.read_text(), 0o755)


@pytest.mark.parametrize("git", ["debian", "new"])
def test_nothing_that_either_side_configured_is_run(applied, app, git):
    if git == "new":
        applied.owner.env["PATH"] = NEW_GIT_PATH
    program, log = tripwire(applied)
    arm(applied.owner, app, program)
    lane = Lane(applied, app)
    lane.commit({"work.txt": "work\n"})
    arm(applied.agent, lane.path, program)
    applied.agent.run("touch", "-d", "tomorrow", lane.path / "work.txt")
    assert "+work\n" in lane.ask("diff")["patch"]
    lane.ask("accept")
    assert lane.state == "accepted" and log.read_text() == ""
    applied.agent.run("git", "-C", lane.path, "status")
    assert log.read_text() != ""


def test_the_lanes_own_view_does_not_change_the_review(applied, app):
    lane = Lane(applied, app)
    real = lane.commit({".gitattributes": "* -diff\n", "run.sh": "real\n"})
    lane.git("switch", "-qc", "other", "HEAD~")
    other = lane.commit({".gitattributes": "* -diff\n", "run.sh": "real\n"}, "Other")
    lane.git("switch", "-q", "fix")
    lane.git("replace", real, other)
    lane.git("update-ref", "refs/remotes/isolation/base", real)
    review = lane.ask("diff")
    assert review["commits"] == [{"commit": real, "subject": "Work"}]
    assert "+real\n" in review["patch"]


def test_a_damaged_object_is_not_taken(applied, app):
    lane = Lane(applied, app)
    lane.commit({"a.txt": "one\n", "b.txt": "two\n"})
    first, second = (lane.path / ".git/objects" / blob[:2] / blob[2:]
                     for blob in lane.git("rev-parse", "HEAD:a.txt", "HEAD:b.txt").split())
    applied.agent.run("cp", "-f", second, first)
    assert "failed" in lane.refusal("diff") and "failed" in lane.refusal("accept")
    assert applied.owner.git(app, "for-each-ref", "refs/isolation") == ""
    applied.owner.git(app, "fsck", "--strict")


def test_control_files_are_called_out(host, app):
    repos.commit(host.owner, app, {"CLAUDE.md": "rules\n", "tools/hooks/keep": ""})
    host.owner.symlink(app / "AGENTS.md", "docs/link")
    host.owner.symlink(host.owner.mkdir(app / "docs") / "link", "../rules.txt")
    host.owner.sh("git add .; git commit -qm Links; git config include.path ../team.ini", cwd=app)
    host.owner.git(app, "config", "core.hooksPath", "./tools/hooks/")
    host.up(control={"names": ["justfile"]})
    host.apply()
    lane = Lane(host, app)
    lane.git("mv", "CLAUDE.md", "notes.md")
    added = [".envrc", "justfile", "src/.claude/settings.json", "tools/hooks/pre-commit",
             "rules.txt", "team.ini"]
    lane.commit(dict.fromkeys([*added, "src/plain.c"], "text\n"))
    control = sorted([*added, "CLAUDE.md"])
    for verb in ("diff", "accept"):
        assert lane.ask(verb)["control"] == control
        called_out = lane.cli(verb).stdout.split("Control files change")[1].split()
        assert set(control) <= set(called_out) and "src/plain.c" not in called_out


def test_names_and_patches_stay_text_on_a_terminal(applied, app):
    lane = Lane(applied, app)
    lane.commit({"a\x1b[2J\udcff.txt": "\tx\x1b[2J\r\n", "b.txt": "-\n" * 5000 + "\0after\n",
                 "c.txt": "last\n", "d.bin": "\0hidden\n"}, "Subject \x1b[2J")
    code, shown = applied.owner.on_terminal("isolation", "workspace", "diff", app,
                                            env={"NO_COLOR": "1"})
    assert code == 0 and b"\x1b[2J" not in shown
    for text in (rb"a\x1b[2J\xff.txt", b"+\tx\\x1b[2J\\x0d", rb"+\x00after", b"+last",
                 rb"Subject \x1b[2J", b"Binary files"):
        assert text in shown
    assert r"+\x00hidden" in lane.cli("diff", "--text").stdout


def test_git_is_not_run_where_an_intrusion_stands(applied, app):
    lane = Lane(applied, app)
    config = app / ".git/config"
    os.chown(config, applied.agent.uid, -1)
    for verb in ("diff", "accept", "sync", "close"):
        assert f"intrusion at {config}" in lane.refusal(verb)
    assert "intrusion" in applied.owner.cli("workspace", "open", app, code=2).stderr
    os.chown(config, applied.owner.uid, -1)
    applied.root.run("setfacl", "-m", "u:agent:rw", config)
    assert "the agent can write it" in lane.refusal("diff")
    applied.apply()
    lane.ask("diff")


def test_a_git_that_waits_for_a_slow_one_is_not_taken_to_stand_still(applied, app):
    lane = Lane(applied, app)
    commit = lane.commit({"work.txt": "work\n"})
    slow = applied.root.write(Path("/srv/bin/git"), """#!/bin/sh
        case $* in
        *pack-objects*) timeout --foreground 9 sh -c 'while sleep .01; do :; done' ;;
        esac
        exec /usr/bin/git "$@"
    """, 0o755)
    applied.owner.env["PATH"] = f"{slow.parent}:{applied.owner.env['PATH']}"
    assert lane.ask("diff")["commit"] == commit
