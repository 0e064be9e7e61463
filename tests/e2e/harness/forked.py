"""Runs one test in namespaces of its own, so that its mounts and processes end with it."""

import ctypes
import os
import pickle
import signal
import subprocess
import tempfile
import traceback

import pytest
from _pytest.runner import runtestprotocol

CLONE_NEWNS, CLONE_NEWIPC, CLONE_NEWPID = 0x20000, 0x8000000, 0x20000000
TIME_LIMIT = 120


def fork_and_wait(function):
    """Calls `function` in a child, and reaps all children until that one has ended."""
    child = os.fork()
    if child == 0:
        try:
            function()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    while os.wait()[0] != child:
        pass


def marked(item, name, default):
    marker = item.get_closest_marker(name)
    return marker.args[0] if marker else default


def reports_on_fresh_machine(item):
    subprocess.run(["mount", "--no-mtab", "-t", "proc", "proc", "/proc"], check=True)
    file_system = marked(item, "fs", item.config.getoption("fs"))
    subprocess.run(["bash", "/opt/checkout/tools/lib/machine.sh", file_system], check=True)
    os.chdir("/")
    # A suite that was started in the background would hand these on as ignored.
    for name in ("HUP", "INT", "QUIT", "TSTP", "TTIN", "TTOU"):
        signal.signal(getattr(signal, f"SIG{name}"), signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    seconds = marked(item, "time_limit", TIME_LIMIT)
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"still running after {seconds} s"))
    signal.alarm(seconds)
    return [item.config.hook.pytest_report_to_serializable(config=item.config, report=report)
            for report in runtestprotocol(item, log=False)]


def reports_from_namespaces(item):
    with tempfile.TemporaryFile(buffering=0) as channel:
        def test():
            pickle.dump(reports_on_fresh_machine(item), channel)

        def enter():
            libc = ctypes.CDLL(None, use_errno=True)
            if libc.unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWPID) != 0:
                raise OSError(ctypes.get_errno(), "unshare")
            fork_and_wait(lambda: fork_and_wait(test))  # the first child is the new pid 1

        fork_and_wait(enter)
        channel.seek(0)
        data = channel.read()
    if not data:
        message = "its machine could not be made, or the test's process died: see stderr"
        return [pytest.TestReport(item.nodeid, item.location, {}, "failed", message, "call")]
    return [item.config.hook.pytest_report_from_serializable(config=item.config, data=report)
            for report in pickle.loads(data)]


def run_test(item):
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for report in reports_from_namespaces(item):
        if report.skipped:
            report.outcome, report.longrepr = "failed", f"no test may skip: {report.longrepr}"
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
