"""Shared jj stores, and what their write surface looks like from outside."""

import os
from pathlib import Path

from harness import repos
from lanes import Lane

JJ_SURFACE = ["op_store/operations", "op_store/views", "op_heads/heads", "index/segments",
              "index/op_links", "store/extra", "store/extra/heads"]
GIT_SURFACE = ["objects", "objects/00", "objects/ff", "refs/jj", "refs/jj/keep"]


def cloned_store(host, name="store", config=True):
    """A colocated clone, so with packed refs, that has a config of its own."""
    owner = host.owner
    upstream = repos.git(owner, host.home / f"{name}-upstream")
    owner.git(upstream, "tag", "-a", "v1", "-m", "First")
    owner.git(upstream, "branch", "topic/one")
    store = repos.clone(owner, upstream, host.dev / name, "--no-local")
    owner.write(host.home / ".config/jj/config.toml",
                '[user]\nname = "Alice"\nemail = "alice@example.com"\n')
    owner.jj(store, "git", "init", "--colocate")
    if config:
        owner.jj(store, "config", "set", "--repo", "ui.color", "never")
    assert (store / ".git/packed-refs").exists()
    return store


def start(host, guard=False):
    if guard:
        host.service.arguments = []
    host.up()
    host.apply()


def shared_lane(host, guard=False, **options):
    store = cloned_store(host, **options)
    start(host, guard)
    return Lane(host, store, "fix", "--shared")


def commit(user, workspace, name, content="text\n"):
    user.write(workspace / name, content)
    user.jj(workspace, "commit", "-m", f"Add {name}")
    return user.jj(workspace, "log", "--no-graph", "-r@-", "-Tcommit_id")


def commit_loop(user, workspace, count):
    """Starts committing. The process prints a line for each commit that fails."""
    script = f"""for n in $(seq {count}); do
        echo $USER $n $$ >$USER.txt
        said=$(jj commit --quiet -m "$USER $n" 2>&1) || echo "$USER $n:" $said
    done"""
    return user.spawn("sh", "-c", script, cwd=workspace, stdout=-1, text=True)


def race(host, lane, count):
    """Both commit at once. Returns the failures."""
    loops = [commit_loop(host.owner, lane.repository, count),
             commit_loop(host.agent, lane.path, count)]
    return [line for loop in loops for line in loop.communicate()[0].splitlines()]


def surface(store):
    return [*(store / ".jj/repo" / name for name in JJ_SURFACE),
            *(store / ".git" / name for name in GIT_SURFACE)]


def writable(host, store):
    """The directories of the surface that the agent can write."""
    return host.agent.call(lambda: [path for path in surface(store) if os.access(path, os.W_OK)])


def mounts(tree):
    """{mount point: options} below a directory."""
    fields = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    return {each[1]: set(each[3].split(",")) for each in fields if each[1].startswith(f"{tree}/")}


def gates():
    """The pids of the gates on the test's machine."""
    def is_gate(process):
        try:
            return (process / "cmdline").read_bytes().split(b"\0")[1:2] == [b"--gate"]
        except OSError:
            return False
    return [int(each.name) for each in Path("/proc").glob("[0-9]*") if is_gate(each)]


def owned_by(user, tree):
    return [path for path in tree.rglob("*") if path.lstat().st_uid == user.uid]


def loose_object(store, name):
    return store / ".git/objects" / name[:2] / name[2:]


def assert_sound(host, store):
    done = host.owner.run("git", "-C", store, "fsck", "--full", "--no-dangling", "--no-progress")
    assert done.stdout + done.stderr == ""
