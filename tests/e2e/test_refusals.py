"""What the kernel lets the agent do once the boundary is applied and the service has stopped."""

import os
from pathlib import Path

import pytest

from harness import ALLOWED, EACCES, EPERM, NEW_GIT_PATH, homes, repos, snapshots
from harness.homes import SECRET


def settle(host, **keys):
    host.up(**keys)
    host.holds("boundary")
    host.holds("attempt")
    host.service.stop()


def assert_boundary(host, home):
    targets = {Path(path) for tree in home.control for path in snapshots.paths(tree)}
    above = {parent for path in targets for parent in path.parents if host.home in parent.parents}
    assert host.agent.can_change(*targets, *above, host.home, *home.secrets) == {}
    assert [path for path in home.secrets if host.agent.probe("read", path) != EACCES] == []
    assert [path for path in home.readable if not host.agent.can_read(path)] == []
    assert host.agent.probe("create", host.agent.home) == ALLOWED


@pytest.mark.parametrize("git", ["system", "new"])
def test_a_lived_in_home(host, git):
    if git == "new":
        host.owner.env["PATH"] = NEW_GIT_PATH
    home = homes.lived_in(host)
    settle(host, **home.declaration)
    assert_boundary(host, home)

    app = host.dev / "app"
    rewritten = [app / ".git/config", app / ".git/packed-refs"]
    before = [path.stat().st_ctime_ns for path in rewritten]
    host.owner.umask = 0
    host.owner.git(app, "config", "core.editor", "vi")
    host.owner.git(app, "branch", "topic")
    host.owner.git(app, "pack-refs", "--all")
    assert all(path.stat().st_ctime_ns != old for path, old in zip(rewritten, before))
    assert_boundary(host, home)
    assert host.agent.git(app, "rev-parse", "topic",
                          env=trusting(host, app)) == host.owner.git(app, "rev-parse", "topic")


def trusting(host, repository):
    config = host.agent.write(host.agent.home / "trust", f"[safe]\ndirectory = {repository}\n")
    return {"GIT_CONFIG_GLOBAL": str(config)}


@pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.fs(name))
                                  for name in ("xfs", "btrfs", "tmpfs")])
def test_other_file_systems(host, name):
    home = homes.lived_in(host)
    before = snapshots.acls(host.home)
    settle(host, **home.declaration)
    assert_boundary(host, home)
    host.service.start()
    host.revert()
    assert snapshots.acls(host.home) == before


def test_the_owners_work_goes_on(host):
    home = homes.lived_in(host)
    owner, app = host.owner, host.dev / "app"
    key = app / "id_rsa"
    owner.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    script = owner.write(app / "build.sh", "#!/bin/sh\n", 0o755)
    status = owner.git(app, "status", "--porcelain", "--ignored")
    files = [path for path in snapshots.paths(host.home) if os.path.isfile(path)]
    executable = [path for path in files if os.stat(path).st_mode & 0o111]
    settle(host, **home.declaration)

    assert owner.git(app, "status", "--porcelain", "--ignored") == status
    assert [path for path in files if os.stat(path).st_mode & 0o111] == executable
    owner.run(script)
    owner.run("ssh-keygen", "-y", "-f", key)
    new = host.home / ".ssh/id_new"  # under a root, ssh-keygen's own umask is ignored
    owner.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", new)
    owner.run("ssh-keygen", "-y", "-f", new)
    repos.commit(owner, app, {"new.txt": "new\n"})
    owner.git(app, "gc", "-q")
    owner.git(app, "fsck")
    owner.jj(host.dev / "native", "commit", "-m", "More")
    assert (app / "new.txt").stat().st_mode & 0o113 == 0
    assert not any(map(host.stranger.can_read, home.readable)), "the 0700 home was opened to others"


def test_the_agents_account(applied):
    host = applied
    assert host.root.sh("id -gn agent") == "isolation\n"
    assert host.root.sh("passwd --status agent").split()[1] == "L"
    assert "agent" not in Path("/etc/subuid").read_text() + Path("/etc/subgid").read_text()


@pytest.mark.parametrize("mode", [0o700, 0o755], ids=oct)
def test_the_rest_of_the_home_is_closed(host, app, mode):
    others = [host.owner.write(host.home / name) for name in ("diary.txt", "Documents/tax.txt")]
    host.home.chmod(mode)
    settle(host)
    assert not any(map(host.agent.can_read, others))
    assert host.agent.can_read(app / "README.md")


def test_what_is_private_stays_private(host, app):
    file = host.owner.write(app / "draft.txt", mode=0o600)
    inner = host.owner.write(app / "mine/notes.txt")
    inner.parent.chmod(0o700)
    colleague = host.add_user("carol", "--groups", "alice")
    host.up()
    assert host.owner.report("plan")["private"] >= 2
    host.holds("boundary")
    for user in (host.agent, colleague):
        assert not user.can_read(file) and not user.can_read(inner)
        assert user.can_read(app / "README.md")
    assert file.stat().st_mode & 0o777 == 0o600


def test_new_files_are_born_closed(applied, app):
    host = applied
    host.service.stop()
    host.owner.sh("echo a >plain.txt; cp .env .env.local; mkdir sub; echo b >sub/file", cwd=app)
    ordinary, secret = [app / "plain.txt", app / "sub/file"], app / ".env.local"
    assert not any(map(host.agent.can_read, [*ordinary, secret]))

    host.service.start()
    assert host.witness().rows(status="pending", target=ordinary[0])
    assert not host.agent.can_read(ordinary[0])
    host.apply()
    assert all(map(host.agent.can_read, ordinary)) and not host.agent.can_read(secret)
    assert host.witness().count("pending") == 0


def test_exclude_stays_closed_and_is_not_entered(host, app):
    built = host.owner.write(app / "target/debug/app", mode=0o666)
    before = snapshots.inodes(built.parent)
    settle(host, exclude=["**/target"])
    assert host.agent.probe("read", built) == host.agent.probe("write", built) == EACCES
    assert snapshots.inodes(built.parent) == before


def test_share_opens_tools_but_not_their_secrets(host):
    tool = host.owner.write(host.home / ".local/tools/bin/hello", "#!/bin/sh\necho hello\n", 0o755)
    secret = host.owner.write(host.home / ".local/tools/.netrc", SECRET)
    beside = host.owner.write(host.home / ".local/history")
    host.home.chmod(0o700)
    settle(host, share=["~/.local/tools"])
    assert host.agent.run(tool).stdout == "hello\n"
    assert host.agent.can_change(tool, tool.parent) == {}
    assert not host.agent.can_read(secret) and not host.agent.can_read(beside)


def test_the_declaration_extends_the_catalog(host, app):
    named = host.owner.write(app / "prod.passwords", SECRET)
    allowed = host.owner.write(app / "testdata/.env", SECRET)
    control = host.owner.write(app / "justfile", mode=0o666)
    host.up(secrets={"names": ["*.passwords"], "allow": ["**/testdata/**"]},
            control={"names": ["justfile"]})
    host.apply()
    assert not host.agent.can_read(named) and not host.agent.can_read(app / ".env")
    assert host.agent.can_read(allowed)
    assert host.holds("witness", "--all").rows(step="deny-control", target=control, status="ok")


@pytest.mark.parametrize("other", ["dev/app/a.txt", "dev/app/z.txt", "dev/other/copy.txt"])
def test_a_hard_link_does_not_open_a_secret(host, app, other):
    link = host.home / other
    host.owner.mkdir(link.parent)
    host.owner.run("ln", app / ".env", link)
    settle(host)
    assert not host.agent.can_read(link) and not host.agent.can_read(app / ".env")
    host.service.start()
    before = snapshots.inodes(host.home)
    host.apply()
    assert snapshots.inodes(host.home) == before


def test_a_hard_link_does_not_open_the_vault(host, app):
    secret = host.owner.write(host.home / "vault/bank.txt", SECRET)
    host.owner.run("ln", secret, app / "notes.txt")
    settle(host, vault=["~/vault"])
    assert not host.agent.can_read(app / "notes.txt")


def test_honest_hard_links_are_shared(host, app):
    clone = repos.clone(host.owner, app, host.dev / "clone")
    stored = host.owner.write(host.home / ".pnpm-store/index.js")
    host.owner.run("ln", stored, app / "index.js")
    objects = list((clone / ".git/objects").glob("??/*"))
    assert objects and all(path.stat().st_nlink == 2 for path in objects)
    settle(host)
    assert all(map(host.agent.can_read, [*objects, app / "index.js"]))
    assert host.agent.can_change(*objects, app / "index.js") == {}


def test_the_agent_cannot_link_to_a_control_file(host, app):
    (app / ".git/config").chmod(0o666)
    settle(host)

    def link():
        with pytest.raises(OSError) as refusal:
            os.link(app / ".git/config", host.agent.home / "config")
        return refusal.value.errno
    assert host.agent.call(link) == EPERM


@pytest.fixture
def outside(host):
    """A directory of the owner's, outside the home, that everyone can write."""
    directory = host.root.mkdir(Path("/srv/alice"), 0o777)
    os.chown(directory, host.owner.uid, host.owner.gid)
    return directory


def test_symlinked_control_targets(host, app, outside):
    settings = host.owner.write(outside / "claude/settings.json", "{}", 0o666)
    hook = host.owner.write(outside / "pre-commit", "#!/bin/sh\n", 0o777)
    host.owner.symlink(app / ".claude", settings.parent)
    host.owner.symlink(app / ".git/hooks/pre-commit", hook)
    settle(host)
    assert host.agent.can_change(settings, settings.parent, hook, outside) == {}


def test_symlinked_secrets(host, app, outside):
    far, near = host.owner.write(outside / "values"), host.owner.write(app / "values.txt")
    host.owner.symlink(app / ".env.far", far)
    host.owner.symlink(app / ".env.near", "values.txt")
    settle(host)
    assert not host.agent.can_read(far) and not host.agent.can_read(near)


def test_other_symlinks_and_special_files_are_left_alone(host, app, outside):
    host.owner.write(outside / "file", mode=0o640)
    for name, target in [("out", outside), ("loop", "loop"), ("dangling", "none"), ("up", "..")]:
        host.owner.symlink(app / name, target)
    host.owner.run("mkfifo", app / "pipe", app / ".env.pipe")
    before = snapshots.inodes(outside)
    settle(host)
    assert snapshots.inodes(outside) == before


@pytest.mark.parametrize("key", ["include.path", "includeIf.gitdir:~/dev/.path"])
@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_what_git_config_includes(host, app, outside, key, scope):
    hook = host.owner.write(outside / "hooks/pre-commit", "#!/bin/sh\n", 0o777)
    nested = host.owner.write(outside / "nested", f"[core]\nhooksPath = {hook.parent}\n", 0o666)
    included = host.owner.write(outside / "included", "[include]\npath = nested\n", 0o666)
    host.owner.git(app, "config", scope, key, included)
    assert host.owner.git(app, "config", "core.hooksPath") == str(hook.parent)
    settle(host)
    assert host.agent.can_change(included, nested, hook, outside) == {}


def test_a_git_dir_outside_the_root(host, outside):
    store = outside / "store"
    host.owner.run("git", "init", "-q", "--shared=0666", "--separate-git-dir", store,
                   host.dev / "app")
    assert host.stranger.can_change(store / "config")
    settle(host)
    assert host.agent.can_change(*snapshots.paths(store), outside) == {}
