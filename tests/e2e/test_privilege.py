"""Root parses no file's content, and the key stays in one process."""

import base64
import os
import re
import signal
from pathlib import Path

import pytest

from harness import PREFIX, STATE, repos, wait_until


def children(host):
    tasks = Path(f"/proc/{host.service.process.pid}/task")
    return [int(pid) for each in tasks.glob("*/children") for pid in each.read_text().split()]


def status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return dict(line.split(":\t", 1) for line in lines)


def places_of(secret, pid):
    """The flags of each of the process's mappings that holds these bytes."""
    found = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for start, end, resident, flags in re.findall(
                r"^(\w+)-(\w+) r.*?^Rss: +(\d+).*?^VmFlags:([^\n]*)",
                Path(f"/proc/{pid}/smaps").read_text(), re.S | re.M):
            size = int(end, 16) - int(start, 16)
            if int(resident) and size < 1 << 28 and "io" not in flags.split():
                memory.seek(int(start, 16))
                found += [flags.split()] * (secret in memory.read(size))
    return found


@pytest.fixture
def seed(applied):
    return base64.b64decode("".join((STATE / "host.key").read_text().splitlines()[1:-1]))[-32:]


@pytest.mark.unsanitized
def test_the_key_is_only_in_locked_memory_that_is_never_dumped(applied, seed):
    applied.witness()
    [flags] = places_of(seed, applied.service.process.pid)
    assert {"lo", "dd"} <= set(flags)


def assert_powerless(pid, uid, seed):
    facts = status(pid)
    assert facts["Uid"].split() == [str(uid)] * 4
    assert int(facts["CapPrm"], 16) == 0 and facts["NoNewPrivs"] == "1"
    assert os.stat(f"/proc/{pid}/mem").st_uid == 0, "its own user cannot trace it"
    assert places_of(seed, pid) == []


def test_the_content_worker(applied, seed):
    assert children(applied)
    for pid in children(applied):
        assert_powerless(pid, 65534, seed)


def test_the_prober(applied, app, seed):
    repos.many_files(applied.owner, app / "many", 100, 100)
    applied.owner.spawn("sh", "-c", "while isolation attempt >/dev/null 2>&1; do :; done")

    def stopped_prober():
        applied.service.signal(signal.SIGSTOP)
        wait_until(lambda: status(applied.service.process.pid)["State"][0] == "T", "it to stop")
        found = [pid for pid in children(applied) if status(pid)["State"][0] == "S"
                 and status(pid)["Uid"].startswith(f"{applied.agent.uid}\t")]
        if not found:
            applied.service.signal(signal.SIGCONT)
        return found
    assert_powerless(wait_until(stopped_prober, "a prober")[0], applied.agent.uid, seed)


@pytest.mark.unsanitized
@pytest.mark.parametrize("program", ["isolation", "isolationd"])
def test_the_binaries_are_hardened(host, program):
    described = host.root.run("readelf", "-Wdls", PREFIX / "bin" / program).stdout
    for sign in [r"FLAGS_1.*\bPIE\b", "GNU_RELRO", "BIND_NOW", "__stack_chk_fail",
                 r"__\w+printf_chk", r"GNU_STACK.* RW  "]:
        assert re.search(sign, described), sign
