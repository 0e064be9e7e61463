"""Doing things as one account."""

import json
import os
import pickle
import pty
import pwd
import subprocess
import traceback
from contextlib import suppress
from pathlib import Path

from . import probe, reports
from .service import SOCKET, assert_no_sanitizer_report

PREFIX = Path("/opt/isolation")
PATH = f"{PREFIX}/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# `user.env["PATH"] = NEW_GIT_PATH` makes `git` conda-forge's in place of Debian's.
NEW_GIT_PATH = f"/opt/new-git/bin:{PATH}"


class User:
    """An account by name. It is looked up at each use, so it need not exist yet."""

    def __init__(self, name):
        self.name = name
        self.umask = 0o022
        self.env = {"PATH": PATH, "LANG": "C.UTF-8", "USER": name, "LOGNAME": name}
        self.env.update({key: value for key, value in os.environ.items() if "SAN_OPTIONS" in key})

    @property
    def uid(self):
        return pwd.getpwnam(self.name).pw_uid

    @property
    def gid(self):
        return pwd.getpwnam(self.name).pw_gid

    @property
    def groups(self):
        return os.getgrouplist(self.name, self.gid)

    @property
    def home(self):
        return Path(pwd.getpwnam(self.name).pw_dir)

    def _options(self, env=None, **options):
        return {"user": self.uid, "group": self.gid, "extra_groups": self.groups, "cwd": "/",
                "umask": self.umask, "env": {"HOME": str(self.home), **self.env, **(env or {})},
                **options}

    def spawn(self, *command, **options):
        """Starts a command and returns its Popen."""
        return subprocess.Popen(command, **self._options(**{"stdin": subprocess.DEVNULL,
                                                            **options}))

    def run(self, *command, code=0, input="", **options):
        """Runs a command, which must exit with `code` unless that is None."""
        done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8",
                              errors="surrogateescape", **self._options(**options))
        assert_no_sanitizer_report(done.stderr)
        assert code in (None, done.returncode), \
            f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def sh(self, script, **options):
        return self.run("sh", "-ec", script, **options).stdout

    def git(self, repository, *arguments, **options):
        return self.run("git", "-C", repository, *arguments, **options).stdout.strip()

    def jj(self, repository, *arguments, **options):
        return self.run("jj", *arguments, cwd=repository, **options).stdout.strip()

    def cli(self, *arguments, **options):
        return self.run("isolation", *arguments, **options)

    def report(self, *arguments):
        """Runs a report command. Its exit code must agree with the signed result."""
        done = self.cli(*arguments, "--envelope", code=None)
        assert done.returncode in (0, 1), done.stderr
        report = reports.Report.from_envelope(done.stdout)
        report.code = done.returncode
        if arguments[0] != "plan":
            assert report.code == (0 if report.passed else 1), json.dumps(report, indent=1)
        return report

    def on_terminal(self, *command, **options):
        """Runs a command on a pty, and returns its exit code and the bytes that it showed."""
        ours, theirs = pty.openpty()
        options["env"] = {"TERM": "xterm-256color", **options.get("env", {})}
        process = self.spawn(*command, stdin=theirs, stdout=theirs, stderr=theirs, **options)
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:  # it ends with EIO
            while chunk := terminal.read(65536):
                shown += chunk
        return process.wait(), shown

    def call(self, function, *arguments):
        """Returns `function(*arguments)`, called in a child with this account's credentials."""
        uid, gid, groups = self.uid, self.gid, self.groups
        reading, writing = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                os.setgroups(groups)
                os.setgid(gid)
                os.setuid(uid)
                os.umask(self.umask)
                answer = pickle.dumps((function(*arguments), None))
            except BaseException:
                answer = pickle.dumps((None, traceback.format_exc()))
            try:
                with open(writing, "wb") as pipe:
                    pipe.write(answer)
            finally:
                os._exit(0)
        os.close(writing)
        with open(reading, "rb") as pipe:
            value, error = pickle.load(pipe)
        os.waitpid(child, 0)
        assert error is None, f"as {self.name}: {error}"
        return value

    def write(self, path, content="text\n", mode=None):
        """Makes a file, and the directories above it. Returns the path."""
        def make():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.fsencode(content))
            if mode is not None:
                path.chmod(mode)
        self.call(make)
        return path

    def mkdir(self, path, mode=None):
        self.call(lambda: path.mkdir(parents=True, exist_ok=True))
        if mode is not None:
            self.call(path.chmod, mode)
        return path

    def symlink(self, path, target):
        self.call(path.symlink_to, target)
        return path

    def probe(self, operation, path):
        """Tries to read, write, create (in), rename, chmod or link. Returns errno or ALLOWED."""
        return self.call(probe.errno_of, operation, path)

    def can_read(self, path):
        """False only for a refusal: a path that is missing fails the test."""
        assert os.path.exists(path), path
        return not self.call(probe.refused, "read", path)

    def can_change(self, *paths):
        """{path: [operation, ...]} for all that was not refused; empty when everything was."""
        assert all(os.path.exists(path) for path in paths), paths
        found = self.call(lambda: {path: probe.ways_to_change(path) for path in paths})
        return {path: ways for path, ways in found.items() if ways}

    def http(self, method, target, body=None, socket=SOCKET):
        """One raw request. A dict is sent as JSON."""
        return self.call(reports.request, socket, method, target, body)

    def request(self, method, target, body=None):
        """The same without a fork, so for root alone."""
        assert self.uid == os.getuid()
        return reports.request(SOCKET, method, target, body)
