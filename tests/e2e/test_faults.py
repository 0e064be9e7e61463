"""Each allocation and system call fails in turn: no crash, no leak, no PASSED unchecked."""

import json
import random
import shutil
from pathlib import Path

import pytest

from harness import PREFIX, homes, snapshots
from test_content_secrets import KEY

pytestmark = [pytest.mark.campaign, pytest.mark.unsanitized, pytest.mark.time_limit(7200),
              pytest.mark.parametrize("fault", ["allocation", "call"])]

# glibc keeps its name-service tables until exit, and leaks a little when loading them fails.
GLIBC_BLOCKS = 40


@pytest.fixture
def secrets(host):
    """A small host with one of each kind of target, and no service."""
    owner, app = host.owner, host.dev / "app"
    hook = owner.write(owner.mkdir(Path("/tmp/hooks"), 0o777) / "pre-commit", mode=0o777)
    owner.run("git", "init", "-q", "--template=", app)
    owner.write(app / "README.md")
    owner.sh(f"git add .; git commit -qm Start; git config core.hooksPath {hook.parent}", cwd=app)
    owner.symlink(app / ".env.link", "linked")
    found = [owner.write(app / ".env", homes.SECRET, 0o604), owner.write(app / "notes", KEY),
             owner.write(app / "linked"), owner.write(host.home / "vault/bank"),
             owner.write(host.home / "letter")]
    owner.mkdir(host.home, 0o700)
    host.up(vault=["~/vault"])
    host.holds("apply", "--step", "provision")
    host.service.stop()
    for program in (Path("/opt/checkout/build-test/tests/torture"), PREFIX / "bin/isolation"):
        shutil.copy(program, "/srv")
    return found


def torture(host, job, fault, nth):
    return json.loads(host.root.run("/srv/torture", job, fault, str(nth), timeout=60).stdout)


def faulted_runs(host, job, fault, quick, reset=lambda: None):
    """Yields the clean run, then the faulted ones, having checked that nothing was left open."""
    clean = torture(host, job, fault, 0)
    yield clean
    places = range(1, clean["seen"] + 1)
    for nth in random.Random(1).sample(places, quick) if quick else places:
        reset()
        run = {**torture(host, job, fault, nth), "nth": nth}
        summary = {key: value for key, value in run.items() if key != "report"}
        assert run["descriptors"] == clean["descriptors"], summary
        assert run["allocations"] <= clean["allocations"] + GLIBC_BLOCKS, summary
        assert run.get("reason") in (None, "ok", "failed"), summary
        yield run
    print(f"{clean['seen']} places")


def checked(run):
    return sorted((row["step"], row["target"], row["status"]) for row in run["report"]["rows"])


def test_a_witness_that_passes_has_checked_everything(host, secrets, fault, rounds):
    assert torture(host, "apply", fault, 0)["reason"] == "ok"
    runs = faulted_runs(host, "witness", fault, rounds(40, 0))
    clean = next(runs)
    assert clean["reason"] == "ok"
    for run in runs:
        assert run.get("reason") != "ok" or checked(run) == checked(clean), run["nth"]


@pytest.mark.parametrize("damage", ["held", "sudo"])
def test_damage_is_never_missed(host, secrets, fault, damage, rounds):
    if damage == "held":
        host.owner.git(host.dev / "app", "add", "notes")
    else:
        host.root.write(Path("/etc/sudoers.d/grant"), "%isolation ALL=(ALL) ALL\n", 0o440)
    assert torture(host, "apply", fault, 0)["reason"] == "ok"
    for run in faulted_runs(host, "witness", fault, rounds(20, 0)):
        assert run.get("reason") != "ok", run["nth"]


def test_an_apply_opens_no_secret_and_reverts_exactly(host, secrets, fault, rounds):
    before = snapshots.acls(host.home, "/tmp/hooks")

    def reset():
        assert torture(host, "revert", fault, 0)["reason"] == "ok"
        assert snapshots.acls(host.home, "/tmp/hooks") == before
    for run in faulted_runs(host, "apply", fault, rounds(25, 0), reset):
        assert not any(host.agent.can_read(path) for path in secrets), run.get("nth")
        if run.get("reason") != "ok":
            assert torture(host, "apply", fault, 0)["reason"] == "ok", run["nth"]
        after = torture(host, "witness", fault, 0)
        assert after["reason"] == "ok" and list(after["report"]["counts"]) == ["ok"], run.get("nth")
