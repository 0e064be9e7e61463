"""Allocations and system calls fail in turn, with a store shared."""

import shutil

import pytest

import sharing
from harness import PREFIX
from test_faults import faulted_runs, torture

pytestmark = [pytest.mark.campaign, pytest.mark.unsanitized, pytest.mark.time_limit(7200),
              pytest.mark.parametrize("fault", ["allocation", "call"])]


@pytest.fixture
def lane(host):
    lane = sharing.shared_lane(host)
    sharing.commit(host.agent, lane.path, "work.txt")
    for program in ("/opt/checkout/build-test/tests/torture", PREFIX / "bin/isolation"):
        shutil.copy(program, "/srv")
    return lane


def test_an_operation_is_never_missed(host, lane, fault, rounds):
    lane.jj("bookmark", "set", "main", "-r@")
    host.service.stop()
    runs = faulted_runs(host, "witness", fault, rounds(5, 150))
    assert next(runs)["report"]["counts"]["intrusion"] == 1
    for run in runs:
        assert run.get("reason") != "ok", run["nth"]
        assert sharing.writable(host, lane.repository) == [], run["nth"]


def test_a_revert_that_fails_can_be_finished(host, lane, fault, rounds):
    store = lane.repository
    host.service.stop()

    def reset():
        assert torture(host, "revert", fault, 0)["reason"] == "ok"
        assert sharing.mounts(store) == {} and sharing.owned_by(host.agent, store) == []
        assert "pack" not in (store / ".git/config").read_text()
        assert torture(host, "apply", fault, 0)["reason"] == "ok"
    for run in faulted_runs(host, "revert", fault, rounds(2, 40), reset):
        assert sharing.writable(host, store) == [], run.get("nth")
        host.owner.jj(store, "status")
