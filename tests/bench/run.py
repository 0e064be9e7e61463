"""How long `isolation run` takes to start and end a command, beside bubblewrap."""

import os
import subprocess

import pytest
from figures import duration, medians, record
from harness import SOCKET
from harness.reports import request

SKILLS = "env/.claude/skills"


def fill(top, count):
    for number in range(count):
        if number % 100 == 0:
            directory = top / f"d{number // 100}"
            directory.mkdir(parents=True)
        (directory / f"f{number}").touch()


@pytest.mark.time_limit(600)
@pytest.mark.parametrize("files", [0, 100000])
def test_start(host, app, files):
    host.owner.write(app / SKILLS / "one/SKILL.md")
    host.owner.call(fill, app / "tree", files)
    host.service.arguments = []
    host.up(views={"control": {"hide": [SKILLS]}})
    host.apply()
    host.owner.cli("guard", "wait")

    def timed(*command):
        return lambda: subprocess.run(command, stdin=subprocess.DEVNULL, check=True, cwd=app)

    def measure():
        os.environ.update(host.owner.env)
        opens = ("sh", "-c", "i=0; while [ $((i+=1)) -le 10000 ]; do : <README.md; done")
        return medians(
            100, plain=timed("isolation", "run", "--", "true"),
            view=timed("isolation", "run", "--view", "control", "--", "true"),
            peer=timed("bwrap", "--ro-bind", "/", "/", "--unshare-pid", "--proc", "/proc",
                       "--tmpfs", app / SKILLS, "true"),
        ), medians(5, plain=timed("isolation", "run", "--", *opens),
                   view=timed("isolation", "run", "--view", "control", "--", *opens))

    start, opening = host.owner.call(measure)
    for name, job in (("plain", "run -- true"), ("view", "run --view control -- true")):
        record(f"{job}, {files} more files",
               f"{duration(start[name])}; bubblewrap {duration(start['peer'])}, "
               f"{start[name] / start['peer']:.2f} times", "10 ms", start[name] <= 0.010)
    record("what a view adds to an open", duration((opening["view"] - opening["plain"]) / 10000))


def test_witness(host, app):
    host.up()

    def witness():
        return medians(300, it=lambda: request(SOCKET, "GET", "/witness", None))["it"]

    host.holds("boundary")
    without = witness()
    host.apply()
    record("what Claude Code's steps add to a witness", duration(witness() - without), "1 ms")
