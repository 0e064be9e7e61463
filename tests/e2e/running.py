"""Starting commands as the agent, and talking to them while they run."""

import os
import subprocess
from pathlib import Path

from harness import wait_until


def run(host, *arguments, **options):
    return host.owner.cli("run", *arguments, **{"cwd": host.dev / "app", **options})


def sh(host, script, *arguments, **options):
    return run(host, *arguments, "--", "sh", "-c", script, **options)


def start(host, script, *arguments, program="sh", **options):
    """Returns once the script has printed its first line, which must be "ready"."""
    process = host.owner.spawn("isolation", "run", *arguments, "--", program, "-c", script,
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE, text=True,
                               preexec_fn=os.setpgrp,  # an orphaned group cannot be stopped
                               **{"cwd": host.dev / "app", **options})
    assert process.stdout.readline() == "ready\n", process.stderr.read()
    return process


def processes():
    """(pid, name, state, uid) of each process of the test's machine."""
    found = []
    for path in Path("/proc").glob("[0-9]*/status"):
        try:
            fields = dict(line.split(":\t", 1) for line in path.read_text().splitlines())
        except (FileNotFoundError, ProcessLookupError):
            continue
        found.append((int(fields["Pid"]), fields["Name"], fields["State"][0],
                      int(fields["Uid"].split()[0])))
    return found


def agent_states(host):
    return [state for _, _, state, uid in processes() if uid == host.agent.uid]


class Terminal:
    """The owner's interactive shell in tmux."""

    def __init__(self, host):
        self.owner = host.owner
        self.tmux("new-session", "-d", "-x", "90", "-y", "30", "-c", host.dev / "app",
                  "env PS1='owner> ' bash --norc")
        self.shows("owner>")

    def tmux(self, *arguments):
        return self.owner.run("tmux", "-f", "/dev/null", "-S", "/tmp/terminal", *arguments).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, line):
        self.tmux("send-keys", "-l", line)
        self.press("Enter")

    @property
    def lines(self):
        return [line.rstrip() for line in self.tmux("capture-pane", "-p", "-J").splitlines()]

    def shows(self, text):
        """Waits for a line that starts with the text, so not for the command that prints it."""
        try:
            wait_until(lambda: any(line.startswith(text) for line in self.lines), text, 20)
        finally:
            print("\n".join(self.lines).rstrip())

    def prompts(self):
        wait_until(lambda: [line for line in self.lines if line][-1:] == ["owner>"], "the prompt")
