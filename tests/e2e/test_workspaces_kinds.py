"""Borrowed lanes of every sort of repository."""

import shutil

import pytest

from harness import NEW_GIT_PATH, PREFIX, repos
from lanes import Lane, prune, start

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0zC1eF3"


def shallow(owner, app, path):
    repos.commit(owner, app, {"second.txt": "2\n"})
    return repos.clone(owner, f"file://{app}", path, "--depth=1")


def made_with(*options):
    def make(owner, app, path):
        owner.run("git", "init", "-q", *options, path)
        return repos.commit(owner, path, repos.FILES)
    return make


def reftable(owner, app, path):
    owner.env["PATH"] = NEW_GIT_PATH
    return made_with("--ref-format=reftable")(owner, app, path)


def private_objects(owner, app, path):
    repos.git(owner, path)
    owner.git(path, "gc", "-q")
    owner.sh("chmod 400 .git/objects/pack/*", cwd=path)
    return path


def closed_config(owner, app, path):
    repos.git(owner, path)
    owner.git(path, "remote", "add", "origin", f"https://alice:{TOKEN}@example.com/app.git")
    return path


SORTS = {
    "shallow": shallow,
    "sha256": made_with("--object-format=sha256"),
    "reftable": reftable,
    "worktree": repos.worktree,
    "borrowing": lambda owner, app, path: repos.clone(owner, app, path, "--shared"),
    "private-objects": private_objects,
    "closed-config": closed_config,
    "odd-path": lambda owner, app, path: repos.git(owner, path.with_name('it\'s: "\\\udcff')),
}


@pytest.mark.parametrize("sort", SORTS)
def test_work_goes_there_and_back(host, app, sort):
    owner = host.owner
    repository = SORTS[sort](owner, app, host.dev / "repository")
    start(host)
    lane = Lane(host, repository)
    if sort == "closed-config":
        assert not host.agent.can_read(repository / ".git/config")
        host.root.run("grep", "-r", TOKEN, lane.path, code=1)
    lane.commit({"work.txt": "work\n"})
    repos.commit(owner, repository, {"theirs.txt": "1\n"})
    lane.ask("sync")
    prune(owner, repository)
    lane.git("fsck", "--no-dangling", "--no-progress")
    assert (lane.path / "theirs.txt").exists()
    assert [file["path"] for file in lane.ask("diff")["files"]] == ["work.txt"]
    lane.ask("accept")
    owner.git(repository, "merge", "--ff-only", lane.ref)
    assert (repository / "work.txt").exists()
    lane.cli("close")


def test_worktrees_of_one_repository_share_its_lanes(host, app):
    linked = repos.worktree(host.owner, app, host.dev / "linked")
    bare = repos.clone(host.owner, app, host.dev / "bare.git", "--bare")
    start(host)
    lane = Lane(host, linked)
    commit = lane.commit({"work.txt": "work\n"})
    assert "open already" in host.owner.cli("workspace", "open", app, "--name=fix", code=2).stderr
    host.owner.git(app, "worktree", "remove", linked)
    lane.repository = app
    assert lane.ask("accept")["commit"] == commit
    assert (Lane(host, bare).path / "README.md").exists()


def test_submodules_are_lent_and_come_back(host, app):
    owner, agent = host.owner, host.agent
    library = repos.git(owner, host.home / "library")
    repos.submodule(owner, library, repos.git(owner, host.home / "inner"), "inner")
    module = repos.submodule(owner, app, library, "vendor/library")
    owner.git(app, "-c", "protocol.file.allow=always", "submodule", "update", "--init",
              "--recursive")
    start(host)
    lane = Lane(host, app)
    assert lane.git("status", "-s") == "" and lane.state == "clean"

    repos.commit(owner, module, {"theirs.txt": "1\n"})
    owner.git(app, "commit", "-qam", "Move the library")
    lane.ask("sync")
    assert (lane.path / "vendor/library/theirs.txt").exists() and lane.state == "clean"

    lane.write("vendor/library/inner/.envrc", "deep\n")
    assert "unsaved" in lane.refusal("accept")
    lane.ask("park")
    review = lane.ask("diff")
    assert review["control"] == ["vendor/library/inner/.envrc"] and "+deep\n" in review["patch"]
    lane.merge()
    owner.git(app, "submodule", "update", "--no-fetch", "--recursive")
    assert (module / "inner/.envrc").read_text() == "deep\n"
    assert lane.state == "accepted"

    agent.sh("git init -q new; git -C new -c user.name=a -c user.email=a@b commit -q --allow-empty "
             "-m New", cwd=lane.path)
    lane.ask("park")
    assert "neither shown nor taken" in lane.cli("accept").stdout
    assert "submodule" in lane.refusal("close")
    lane.cli("close", "--discard")
    assert owner.git(module, "for-each-ref", "refs/isolation-keep") == ""


@pytest.mark.parametrize("private", [False, True])
def test_lfs_content_is_lent_and_comes_back(host, app, private):
    owner = host.owner
    owner.git(app, "lfs", "install")
    repos.commit(owner, app, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old\n"})
    if private:
        owner.sh("find .git/lfs/objects -type f -exec chmod 600 {} +", cwd=app)
    start(host)
    lane = Lane(host, app)
    assert (lane.path / "old.bin").read_text() == "old\n"
    lane.commit({"new.bin": "new\n"})
    assert "oid sha256:" in lane.git("show", "HEAD:new.bin")
    digest = lane.git("show", "HEAD:new.bin").split("sha256:")[1][:64]
    stored = next(lane.path.glob(f".git/lfs/objects/*/*/{digest}"))
    host.agent.write(stored, "bad\n")
    assert "does not match" in lane.refusal("accept")
    host.agent.write(stored, "new\n")
    lane.merge()
    assert (app / "new.bin").read_text() == "new\n"


@pytest.mark.parametrize("colocate", [True, False])
def test_a_jj_repository_gets_a_jj_lane(host, colocate):
    owner = host.owner
    repository = repos.jj(owner, host.dev / "app", colocate=colocate)
    start(host)
    lane = Lane(host, repository)
    assert lane.state == "clean"
    lane.write("work.txt")
    lane.jj("commit", "-m", "Work")
    lane.write("unfinished.txt")
    assert "unsaved" in lane.refusal("accept")
    owner.write(repository / "theirs.txt")
    owner.jj(repository, "commit", "-m", "Theirs")
    lane.ask("sync")
    owner.jj(repository, "describe", "@-", "-m", "Reworded")
    lane.ask("sync")
    owner.jj(repository, "util", "gc", "--expire=now")
    lane.ask("park")
    history = lane.jj("log", "--no-graph", "-r", "::@- ~ root()", "-T",
                      'author.name() ++ " " ++ description')
    assert history.splitlines() == ["agent WIP", "agent Work", "alice Reworded", "alice Start"]
    assert [file["path"] for file in lane.ask("diff")["files"]] == ["unfinished.txt", "work.txt"]
    lane.merge()
    assert (repository / "work.txt").exists() and (repository / "theirs.txt").exists()
    assert lane.state == "accepted"

    lane.jj("new", "--no-edit", "@--", "-m", "Aside")
    assert "another branch or head" in lane.refusal("close")
    lane.jj("abandon", 'description(glob:"Aside*")')
    lane.cli("close")


def test_a_conflict_that_jj_recorded_is_not_accepted(host):
    repository = repos.jj(host.owner, host.dev / "app")
    start(host)
    lane = Lane(host, repository)
    lane.write("README.md", "mine\n")
    lane.ask("park")
    host.owner.write(repository / "README.md", "theirs\n")
    host.owner.jj(repository, "commit", "-m", "Theirs")
    assert "left conflicts" in lane.cli("sync").stdout
    assert "has conflicts" in lane.refusal("park") and "has conflicts" in lane.refusal("accept")
    lane.write("README.md", "both\n")
    lane.jj("squash")
    assert "+both\n" in lane.ask("diff")["patch"]
    lane.ask("accept")


def test_a_private_repository_is_lent_once_it_is_opened(host):
    host.owner.umask = 0o077
    repository = repos.git(host.owner, host.dev / "app")
    start(host, umask="077")
    assert "isolation explain" in host.owner.cli("workspace", "open", repository, code=2).stderr
    host.owner.run("chmod", "-R", "go+rX", repository)
    host.apply()
    assert Lane(host, repository).state == "clean"


def test_jj_in_the_owners_home_is_used_once_it_is_shared(host):
    repository = repos.jj(host.owner, host.dev / "app")
    tools = host.owner.mkdir(host.home / ".cargo/bin")
    shutil.copy(PREFIX / "bin/jj", tools)
    host.owner.env["PATH"] = f"{tools}:{host.owner.env['PATH']}"
    host.declare(share=[])
    host.service.start(wrapper=["sh", "-c", f'PATH=/usr/sbin:/usr/bin exec {PREFIX}/bin/"$@"',
                                "sh"])
    host.apply()
    assert '"share"' in host.owner.cli("workspace", "open", repository, code=2).stderr
    host.declare(share=[tools])
    host.apply()
    assert Lane(host, repository).state == "clean"
