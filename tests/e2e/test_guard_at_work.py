"""The owner's real work goes on as before under a live guard."""

import json
import time

import pytest

from harness import NEW_GIT_PATH, repos, snapshots

pytestmark = pytest.mark.usefixtures("guarded")


@pytest.fixture(autouse=True)
def ends_settled(host, guarded):
    yield
    host.owner.cli("guard", "wait")
    assert host.witness().count("pending") == 0
    host.holds("guard", "check")


def history(branch, parent, commits):
    """For git fast-import: each commit adds a file and rewrites another."""
    for number in range(commits):
        text = f"{branch} {number}\n"
        yield f"commit refs/heads/{branch}\ncommitter A <a@example.com> 1 +0000\ndata 1\nm\n"
        yield f"from {parent}\n" if number == 0 else ""
        for name in (f"{branch}/d{number % 20}/f{number}", f"{branch}/shared{number % 3}"):
            yield f"M 644 inline {name}\ndata {len(text)}\n{text}"


@pytest.mark.time_limit(400)
def test_twenty_long_rebases(host, app):
    git, start = host.owner.git, host.owner.git(app, "rev-parse", "HEAD")
    git(app, "fast-import", "--quiet",
        input="".join([*history("topic", start, 400), *history("base", start, 1)]))
    git(app, "config", "gc.auto", "0")
    tip = git(app, "rev-parse", "topic")
    for number in range(20):
        if number == 10:
            host.owner.env["PATH"] = NEW_GIT_PATH
        git(app, "checkout", "-qB", "topic", tip)
        time.sleep(0.15 + number % 10 * 0.02)  # so that some start just as the guard begins to open
        git(app, "rebase", "-q", "base")
    assert git(app, "rev-list", "--count", "base..topic") == "400"
    assert git(app, "status", "--porcelain") == ""


def test_checkout_stash_and_gc(host, app):
    git = host.owner.git
    git(app, "checkout", "-qb", "wide")
    repos.commit(host.owner, app, {f"d{n % 5}/f{n}": "text\n" for n in range(30)})
    for number in range(5):
        git(app, "checkout", "-q", "main")
        git(app, "checkout", "-q", "wide")
        host.owner.write(app / "d0/f0", f"edit {number}\n")
        host.owner.write(app / "untracked.txt")
        time.sleep(0.2 + number * 0.02)
        git(app, "stash", "-qu")
        git(app, "stash", "pop", "-q")
        git(app, "commit", "-qam", "Edit")
        git(app, "gc", "-q", "--prune=now")
    git(app, "fsck", "--strict")
    assert git(app, "status", "--porcelain") == "?? untracked.txt"
    assert host.agent.can_read(app / ".git/packed-refs")


def test_tar_of_a_fresh_build(host, app):
    host.owner.write(app / "build/large.bin", "x" * 1_000_000)
    repos.many_files(host.owner, app / "build", 5, 20)
    # The slow reader keeps tar in the middle of a file for longer than the guard waits.
    done = host.owner.run("bash", "-o", "pipefail", "-c", "tar c build | (sleep 1; wc -c)", cwd=app)
    assert done.stderr == "" and int(done.stdout) > 1_000_000


def test_npm_install(host, app):
    names = [f"package{number}" for number in range(4)]
    for name in names:
        source = host.home / "sources" / name / "package"
        repos.many_files(host.owner, source, 10, 20)
        host.owner.write(source / "cli.js", "#!/usr/bin/env node\nconsole.log('ran')\n")
        host.owner.write(source / "package.json",
                         json.dumps({"name": name, "version": "1.0.0", "bin": "cli.js"}))
        host.owner.run("tar", "czf", f"../{name}.tgz", "package", cwd=source.parent)
    host.owner.write(app / "package.json", json.dumps(
        {"dependencies": {name: f"file:{host.home}/sources/{name}.tgz" for name in names}}))
    host.owner.run("npm", "install", "--offline", "--no-audit", "--no-fund", cwd=app)
    host.owner.cli("guard", "wait")
    assert host.agent.run(app / "node_modules/.bin/package0").stdout == "ran\n"


def test_an_editor_saves_by_rename(host, app):
    for name in ("README.md", ".env"):
        before = (app / name).stat().st_mode
        host.owner.sh(f"cp {name} {name}~; sed -i '$a more' {name}; cp {name} .{name}.swp", cwd=app)
        assert (app / name).stat().st_mode == before
    host.owner.cli("guard", "wait")
    assert host.agent.can_read(app / "README.md")
    assert not any(host.agent.can_read(app / name) for name in (".env", ".env~", "..env.swp"))


def test_moving_and_deleting_a_repository(host, app):
    moved = host.dev / "moved"
    host.owner.run("mv", app, moved)
    plain = host.owner.write(moved / "src/new.c")
    host.owner.cli("guard", "wait")
    assert host.agent.can_read(plain) and not host.agent.can_read(moved / ".env")

    host.owner.sh(f"mv {moved} ~/out; git -C ~/out status -s; mv ~/out {app}")
    host.owner.cli("guard", "wait")
    assert host.agent.can_read(app / "src/new.c")
    assert host.agent.can_change(*snapshots.paths(app)) == {}
    host.owner.run("rm", "-rf", app)
