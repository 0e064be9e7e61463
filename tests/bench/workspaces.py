"""Opening a borrowed lane, beside `git worktree add` on the same repository and disk."""

import random
import string
from itertools import count

import pytest

from figures import duration, medians, record
from harness import STATE, repos

pytestmark = pytest.mark.time_limit(900)


def sources_write(path, files):
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(2000)]
    for number in range(files):
        file = path / f"d{number // 20}/f{number}.c"
        file.parent.mkdir(exist_ok=True)
        file.write_text(" ".join(chance.choices(words, k=1000)))


@pytest.mark.parametrize("files", [100, 1000, 5000])
def test_open(host, files):
    owner = host.owner
    app = repos.git(owner, host.dev / "app")
    owner.call(sources_write, app, files)
    owner.sh("git add .; git -c gc.auto=0 commit -qm Sources; git gc -q", cwd=app)
    host.root.sh(f"mkdir /home/lanes {STATE}-lanes; mount --bind /home/lanes {STATE}-lanes")
    trees = owner.mkdir(host.home / "trees")  # outside the roots, so the guard has no work there
    host.service.arguments = []
    host.up()
    host.apply()
    numbers = count()

    def settle(name):
        host.root.run("sync")
        owner.cli("guard", "wait")

    def worktree(*then):
        path = trees / f"t{next(numbers)}"
        owner.git(app, "worktree", "add", "-q", path)
        if then:
            owner.git(path, *then)

    times = medians(
        5, settle, worktree=worktree, with_status=lambda: worktree("status"),
        lane=lambda: owner.cli("workspace", "open", app, "--name", f"l{next(numbers)}"))
    ratio = times["lane"] / times["worktree"]
    record(f"open a lane, {files} files of 8 kB",
           f"{duration(times['lane'])}; git worktree add {duration(times['worktree'])} "
           f"({ratio:.2f}x), with git status {duration(times['with_status'])}",
           "1.5x", ratio <= 1.5)
