"""The workspace commands, as the owner types them."""

import json
from pathlib import Path

from harness import repos


class Lane:
    def __init__(self, host, repository, name="fix", *options):
        self.host, self.repository, self.name = host, repository, name
        self.opened = self.ask("open", *options)
        self.path = Path(self.opened["path"])
        self.ref = f"refs/isolation/{name}"

    def cli(self, verb, *options, **settings):
        return self.host.owner.cli("workspace", verb, self.repository, "--name", self.name,
                                   *options, **settings)

    def ask(self, verb, *options, **settings):
        return json.loads(self.cli(verb, *options, "--json", **settings).stdout)

    def refusal(self, verb, *options):
        return self.cli(verb, *options, code=2).stderr

    def git(self, *arguments, **settings):
        """The agent's git, which must print no complaint."""
        done = self.host.agent.run("git", "-C", self.path, *arguments, **settings)
        assert done.stderr == ""
        return done.stdout.strip()

    def jj(self, *arguments):
        return self.host.agent.jj(self.path, *arguments)

    def write(self, name, content="text\n", mode=None):
        return self.host.agent.write(self.path / name, content, mode)

    def commit(self, files, message="Work"):
        repos.commit(self.host.agent, self.path, files, message)
        return self.git("rev-parse", "HEAD")

    def merge(self):
        """Accepts, and runs the command that is printed."""
        accepted = self.ask("accept")
        self.host.owner.sh(accepted["merge"])
        return accepted

    @property
    def state(self):
        return next(each["state"] for each in listed(self.host) if each["path"] == str(self.path))


def listed(host):
    return json.loads(host.owner.cli("workspace", "list", "--json").stdout)["workspaces"]


def start(host, **declaration):
    host.up(**declaration)
    host.apply()


def prune(user, repository):
    user.git(repository, "reflog", "expire", "--expire=now", "--all")
    user.git(repository, "gc", "-q", "--prune=now")
