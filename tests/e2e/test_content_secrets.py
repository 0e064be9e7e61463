"""A file is closed for what it holds, and the witness fails on what git or jj holds."""

import mmap
import random
import string
import time

import pytest

from harness import homes, repos, wait_until


def private_key():
    """Made here, so that this file holds nothing that looks like a secret."""
    body = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=1600))
    lines = "\n".join(body[at:at + 64] for at in range(0, len(body), 64))
    label = "RSA PRIVATE" + " KEY"
    return f"-----BEGIN {label}-----\nMIIE{lines}\n-----END {label}-----\n"


KEY = private_key()
REMOTE = "https://alice:" + "Zq8vT3mK9xW2pL7nR4" + "@git.acme-corp.net/app.git"


def test_a_file_is_closed_for_its_content(host, app):
    secret = host.owner.write(app / "notes.txt", f"Some notes\n{KEY}")
    allowed = host.owner.write(app / "testdata/fixture.txt", KEY)
    host.up(secrets={"allow": ["**/testdata/**"]})
    [row] = host.apply().rows(target=secret, step="deny-secrets")
    assert KEY[40:60] not in str(row)
    assert not host.agent.can_read(secret) and host.agent.can_read(allowed)
    assert host.holds("attempt", "--all").rows(target=secret, step="deny-secrets")
    assert host.apply().count("changed") == 0

    host.witness()
    host.owner.write(app / "src/main.c", KEY)
    host.owner.write(secret, "Only notes\n")
    assert host.fails("witness").rows(target=app / "src/main.c", status="drift")
    host.apply()
    assert host.agent.can_read(secret) and not host.agent.can_read(app / "src/main.c")


def test_the_guard_reads_what_is_new_or_written(host, app, guarded):
    born = host.owner.write(app / "new.txt", KEY)
    host.owner.write(app / "README.md", KEY)
    wait_until(lambda: not host.agent.can_read(app / "README.md"), "the guard")
    host.owner.cli("guard", "wait")
    assert not host.agent.can_read(born)
    events = host.reader.http("GET", "/log").json["events"]
    assert [each["path"] for each in events if "path" in each] == [str(app / "README.md")]
    host.owner.git(app, "checkout", "README.md")
    host.owner.cli("guard", "wait")
    assert host.agent.can_read(app / "README.md")


@pytest.mark.parametrize("found_by", ["apply", "guard"])
def test_a_config_with_a_token_stays_closed_when_git_rewrites_it(host, app, found_by, request):
    request.getfixturevalue("guarded" if found_by == "guard" else "applied")
    host.owner.git(app, "remote", "add", "origin", REMOTE)
    host.owner.cli(*(["guard", "wait"] if found_by == "guard" else ["apply"]))
    host.witness()
    host.service.stop()
    host.owner.git(app, "config", "color.ui", "auto")
    assert not host.agent.can_read(app / ".git/config")

    host.owner.git(app, "remote", "remove", "origin")
    host.service.start()
    host.apply()
    host.service.stop()
    host.owner.git(app, "config", "color.ui", "never")
    assert host.agent.can_read(app / ".git/config")


@pytest.mark.parametrize("name, content", [(".env.local", homes.SECRET), ("notes.txt", KEY)],
                         ids=["by name", "by content"])
@pytest.mark.parametrize("how, hold, release", [
    ("staged", "git add $F", "git rm -q --cached $F"),
    ("tracked", "git add $F; git commit -qm Add; git rm -q $F", "git commit -qm Remove"),
    ("stashed", "git stash -qu; echo x >>README.md; git stash -q", "git stash drop 'stash@{1}'"),
    ("stashed", "git add $F; git stash -q", "git stash drop"),
], ids=["staged", "tracked", "stashed untracked", "stashed"])
def test_what_git_holds(applied, app, name, content, how, hold, release):
    path = applied.owner.write(app / name, content)
    applied.apply()
    applied.witness()
    applied.witness()
    applied.owner.sh(hold, cwd=app, env={"F": name})
    [row] = applied.fails("witness").failures
    assert (row["status"], row["target"]) == ("finding", str(path))
    assert how in row["detail"] and "rotate" in row["fix"] and "secrets.allow" in row["fix"]
    applied.owner.sh(release, cwd=app, env={"F": name})
    applied.witness()


@pytest.mark.parametrize("colocate", [True, False])
def test_what_jj_snapshots(host, colocate):
    store = repos.jj(host.owner, host.dev / "store", colocate=colocate)
    host.owner.write(store / ".env", homes.SECRET)
    host.owner.jj(store, "status")
    host.up()
    host.apply()
    host.witness()
    path = host.owner.write(store / ".env.local", homes.SECRET)
    host.owner.jj(store, "status")
    host.apply()
    assert [row["target"] for row in host.fails("witness").failures] == [str(path)]
    host.declare(secrets={"allow": [".env.local"]})
    host.apply()
    host.witness()


def test_every_kind_of_repository_is_searched(host, app):
    owner = host.owner
    source = repos.git(owner, host.home / "source", {"id_rsa": "x\n", "deep/notes.txt": KEY})
    owner.git(source, "config", "uploadpack.allowFilter", "true")
    module = repos.submodule(owner, app, source, "module")
    linked = repos.worktree(owner, app, host.dev / "linked")
    repos.commit(owner, linked, {".netrc": "x\n"})
    bare = repos.clone(owner, source, host.dev / "bare.git", "--bare")
    partial = repos.clone(owner, f"file://{source}", host.dev / "partial", "--filter=blob:none",
                          "--sparse")
    owner.run("git", "init", "-q", host.dev / "empty")
    host.up()
    host.apply()
    found = {(row["status"], row["target"]) for row in host.fails("witness").failures}
    assert found == {("finding", str(path)) for path in [
        module / "id_rsa", module / "deep/notes.txt", linked / ".netrc", bare / "id_rsa",
        bare / "deep/notes.txt", partial / "id_rsa"]}


def test_the_search_runs_nothing_of_the_repositorys(applied, app):
    trap = applied.owner.write(app / "trap", "#!/bin/sh\ntouch /tmp/sprung\n", 0o755)
    applied.owner.git(app, "config", "core.fsmonitor", trap)
    applied.witness()
    assert applied.root.run("test", "-e", "/tmp/sprung", code=1)


def test_a_store_that_git_cannot_read_fails_by_name(applied, app):
    applied.owner.write(app / ".git/index", "damaged" * 20)
    assert applied.fails("witness").rows(target=app / ".git", status="error")


def test_a_secret_that_is_written_through_a_mapping_is_closed(host, app, guarded):
    """Only the first write to a page moves the ctime."""
    notes = host.owner.write(app / "notes", " " * 4000)
    with notes.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[:1] = b"\n"
        host.owner.cli("guard", "wait")
        mapping[:1] = b"\n"
        time.sleep(0.05)  # a verdict on a file that has only just changed is not remembered
        host.witness()
        assert host.agent.can_read(notes)
        mapping[1:1 + len(KEY)] = KEY.encode()
    wait_until(lambda: not host.agent.can_read(notes), "the guard")
