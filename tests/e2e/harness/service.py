"""The isolationd under test."""

import signal
import subprocess
from pathlib import Path

from . import mac
from .reports import request
from .waiting import wait_until

CONFIG = Path("/etc/isolation/host.json")
PUBLIC_KEY = Path("/etc/isolation/host.pub")
STATE = Path("/var/lib/isolation")
SOCKET = Path("/run/isolation/isolation.sock")
LOG = Path("/run/isolationd.log")
if mac.HERE:
    CONFIG, STATE, SOCKET, LOG = mac.CONFIG, mac.STATE, mac.SOCKET, mac.LOG
    PUBLIC_KEY = CONFIG.with_name("host.pub")

# What every test's service is started with, unless the test sets `host.service.arguments`.
# The guard would repair a test's damage before the witness saw it; the `guarded` fixture has it.
DEFAULT_ARGUMENTS = ["--no-guard"]


def assert_no_sanitizer_report(log):
    assert "Sanitizer" not in log and "runtime error:" not in log, log


class Service:
    def __init__(self, root):
        self.arguments = list(DEFAULT_ARGUMENTS)
        self.socket = SOCKET
        self.process = None
        self._root = root
        self._log = LOG
        self._log.touch(0o600)

    @property
    def log(self):
        return self._log.read_text(errors="backslashreplace")

    def start(self, *arguments, wrapper=()):
        """Returns once it answers. `wrapper` is a command to run it under, such as prlimit."""
        assert self.process is None
        with self._log.open("a") as log:
            self.process = self._root.spawn(*wrapper, "isolationd", *self.arguments, *arguments,
                                            stdout=log, stderr=log)
        wait_until(self._answering, "the service")

    def refusal(self):
        """Starts it where it must refuse to, and returns what it said."""
        done = self._root.run("isolationd", *self.arguments, code=None, timeout=20)
        assert done.returncode > 0
        return done.stderr

    def stop(self):
        self.process.terminate()
        assert self.wait() == 0, self.log

    def kill(self):
        self.process.kill()
        self.wait()

    def restart(self):
        self.stop()
        self.start()

    def signal(self, number):
        self.process.send_signal(number)

    def finish(self):
        """After a test: a crash, an unclean exit or a sanitizer's report fails it."""
        print(self.log)
        if self.process:
            self.signal(signal.SIGCONT)
            self.stop()
        assert_no_sanitizer_report(self.log)

    def wait(self):
        """Returns the exit status once it has ended."""
        process, self.process = self.process, None
        try:
            return process.wait(30)
        except subprocess.TimeoutExpired:
            return "it did not stop"

    def _answering(self):
        assert self.process.poll() is None, self.log
        try:
            return request(self.socket, "GET", "/status", None).status == 200
        except (FileNotFoundError, ConnectionError):
            return False
