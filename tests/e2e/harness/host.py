"""The test's machine: its accounts, declaration and service."""

import json
from pathlib import Path

from . import mac
from .service import CONFIG, Service
from .users import User


class Host:
    def __init__(self):
        self.root = User("root")
        self.owner = self.add_user("alice")
        self.reader = self.add_user("custody")
        self.stranger = self.add_user("bob")
        self.agent = User("agent")  # the first apply makes the account
        self.service = Service(self.root)
        self.home = self.owner.home
        self.dev = self.owner.mkdir(self.home / "dev")
        self.owner.write(self.home / ".gitconfig",
                         "[user]\nname = Alice\nemail = alice@example.com\n"
                         "[init]\ndefaultBranch = main\n")

    def add_user(self, name, *options):
        if mac.HERE:
            mac.add_user(name)
            return User(name)
        self.root.run("useradd", "--create-home", "--no-log-init", "--shell", "/bin/bash",
                      *options, name)
        Path("/home", name).chmod(0o755)  # distributions differ
        return User(name)

    def init(self):
        self.root.cli("init", "--owner", self.owner.name, "--reader", self.reader.name, self.dev)

    def declare(self, **keys):
        """Sets keys of the declaration, after `init` if there is none. Paths may be Paths."""
        if not CONFIG.exists():
            self.init()
        declaration = {**json.loads(CONFIG.read_text()), **keys}
        CONFIG.write_text(json.dumps(declaration, indent=2, default=str))

    def up(self, **keys):
        self.declare(**keys)
        self.service.start()

    def holds(self, *command):
        """The owner's report of this command, which must pass."""
        report = self.owner.report(*command)
        assert report.passed, json.dumps(report.failures[:10], indent=1)
        return report

    def fails(self, *command):
        """The owner's report of this command, which must fail."""
        report = self.owner.report(*command)
        assert not report.passed and report.failures, json.dumps(report, indent=1)
        return report

    def apply(self):
        return self.holds("apply")

    def revert(self):
        return self.holds("revert")

    def witness(self):
        return self.holds("witness")
