"""isolation run: who may, what the command gets, and what passes through."""

import os
import signal
import subprocess

import pytest
from harness import repos, wait_until
from running import agent_states, processes, run, sh, start


def test_the_command_is_the_agent_with_nothing_more(applied, app):
    host = applied
    assert sh(host, "id -un; id -Gn; pwd; umask").stdout.split() == [
        "agent", "isolation", str(app), "0022"]
    status = dict(line.split(":\t") for line in
                  run(host, "cat", "/proc/self/status").stdout.splitlines())
    for field in "CapInh CapPrm CapEff CapBnd CapAmb SigBlk".split():
        assert int(status[field], 16) == 0, field
    assert int(status["SigIgn"], 16) & 0x7fffffff == 0
    assert status["NoNewPrivs"] == "1"
    with open("/etc/hostname") as extra:
        for view in ((), ("--hide", "README.md", "--report", "/tmp/report")):
            listed = sh(host, "ls /proc/$$/fd", *view, pass_fds=[extra.fileno()])
            assert listed.stdout.split() == ["0", "1", "2"]


def test_nobody_else_may_and_nothing_starts_without_the_boundary(host, app):
    host.up()
    assert "isolation apply" in run(host, "true", code=125).stderr
    host.apply()
    run(host, "true")
    for user in (host.reader, host.stranger, host.agent):
        assert "403" in user.cli("run", "--", "true", code=125).stderr
    host.revert()
    assert "not applied" in run(host, "true", code=125).stderr


def test_a_shell_cannot_write_in_the_checkout(applied, app):
    before = (app / "README.md").read_text()
    for script in ("cp /etc/passwd README.md", "cp /etc/passwd new", "echo x >README.md",
                   "echo x >>.git/config", "cat .env"):
        done = sh(applied, script, code=None)
        assert done.returncode in (1, 2) and "Permission denied" in done.stderr
    assert (app / "README.md").read_text() == before and not (app / "new").exists()
    assert sh(applied, "cp README.md ~/copy && cat ~/copy").stdout == before


def test_the_environment_is_clean_and_toolchains_work_through_share(host, app):
    node = host.owner.write(host.home / ".nvm/versions/node/v22/bin/node",
                            '#!/bin/sh\necho "node $1"\n', 0o755)
    host.owner.write(node.parent.parent / "lib/cli.js", "#!/usr/bin/env node\n", 0o755)
    host.owner.symlink(node.parent / "tool", "../lib/cli.js")
    host.owner.mkdir(host.home, 0o700)
    host.up(share=["~/.nvm"], run={"path": ["~/.nvm/versions/node/v22/bin"], "env": ["KEY", "NONE"],
                                   "set": {"TOOLS": "~/.nvm", "PLAIN": "a ~/b"}})
    host.apply()
    assert run(host, "tool").stdout == f"node {node.parent}/tool\n"
    shown = run(host, "env", "-0",
                env={"KEY": "a\udcff\\x41\n", "SSH_AUTH_SOCK": "/s", "TERM": "t"})
    seen = dict(entry.split("=", 1) for entry in shown.stdout.split("\0")[:-1])
    assert {name: value for name, value in seen.items() if not name.startswith("GIT_CONFIG")} == {
        "HOME": "/home/agent", "USER": "agent", "LOGNAME": "agent", "SHELL": "/bin/bash",
        "PATH": f"{node.parent}:/usr/local/bin:/usr/bin:/bin", "PWD": str(app), "TERM": "t",
        "LANG": "C.UTF-8", "KEY": "a\udcff\\x41\n", "TOOLS": f"{host.home}/.nvm", "PLAIN": "a ~/b"}


def test_git_reads_the_owners_checkout(applied, app):
    assert run(applied, "git", "rev-parse", "HEAD", cwd=app / "src").stdout.strip() == \
        applied.owner.git(app, "rev-parse", "HEAD")
    run(applied, "git", "status")


def test_streams_arguments_and_status_pass_through(applied):
    host = applied
    done = sh(host, "cat /dev/stdin; echo no >/dev/stderr; exit 7", input="a\0b" * 10**6, code=7)
    assert (done.stdout, done.stderr) == ("a\0b" * 10**6, "no\n")
    assert run(host, "printf", "<%s>", "", "\udcff\\x41", "--hide").stdout == \
        "<><\udcff\\x41><--hide>"
    sh(host, "kill -9 $$", code=137)
    assert "run.path" in run(host, "no-such-program", code=127).stderr
    assert "Permission denied" in run(host, "./README.md", code=126).stderr
    private = host.owner.mkdir(host.home / "private", 0o700)
    assert "cannot enter" in run(host, "true", cwd=private, code=125).stderr
    owner = host.owner
    assert owner.sh("{ (isolation run yes || echo $? >&3) | head -1; } 3>&1") == "y\n141\n"
    assert owner.sh("isolation run sh -c 'for i in 1 3; do echo $i; echo x >&2; done' 2>&1") == \
        "1\nx\n3\nx\n"
    assert owner.sh("isolation run cat <&- && isolation run echo >&- && echo fine") == "fine\n"
    assert "No space" in owner.run("sh", "-c", "isolation run echo x >/dev/full", code=125).stderr
    assert sh(host, "(exec yes >&2) & echo done").stdout == "done\n"


def test_a_redirected_file_or_directory_is_only_a_pipe_to_the_agent(applied):
    owner = applied.owner
    notes = owner.write(applied.home / "private/notes", "one\ntwo\nthree\n", 0o666)
    owner.mkdir(notes.parent, 0o700)
    for source in (notes, notes.parent):
        owner.sh(f"isolation run readlink /proc/self/fd/0 /proc/self/fd/1 <{source} >/tmp/out")
        assert [line[:5] for line in open("/tmp/out")] == ["pipe:", "pipe:"]
    assert owner.sh(f"{{ isolation run sh -c 'read line'; cat; }} <{notes}") == "two\nthree\n"


@pytest.mark.parametrize("view", [(), ("--hide", "README.md")])
def test_signals_pass_and_a_lost_caller_hangs_up(applied, view):
    for name in ("INT", "TERM", "USR1"):
        process = start(applied, f"trap 'exit 9' {name}; echo ready; read line", *view)
        process.send_signal(getattr(signal, "SIG" + name))
        assert process.wait() == 9
    process = start(applied, "trap 'touch ~/hup; exit' HUP; echo ready; sleep 100 & wait", *view)
    # Until it has become sleep, the shell's child still has the trap, and would outlive the signal.
    wait_until(lambda: "sleep" in [name for _, name, _, _ in processes()], "sleep to start")
    process.send_signal(signal.SIGTSTP)
    wait_until(lambda: set(agent_states(applied)) == {"T"}, "it to stop")
    process.kill()
    wait_until(lambda: not agent_states(applied), "it to end")
    assert (applied.agent.home / "hup").exists()


def test_a_run_outlives_the_service_and_leaves_no_process(applied):
    process = start(applied, "echo ready; cat; exit 3")
    applied.service.restart()
    run(applied, "true")
    applied.service.kill()
    assert process.communicate("still here") == ("still here", "") and process.returncode == 3
    applied.service.start()

    def keepers():
        return [pid for pid, _, _, _ in processes() if pid != applied.service.process.pid and
                b"--keeper" in subprocess.run(["cat", f"/proc/{pid}/cmdline"],
                                              capture_output=True).stdout]
    for _ in range(5):
        run(applied, "--fresh-home", "true")
    wait_until(lambda: len(keepers()) == 1, "the launcher alone")
    os.kill(keepers()[0], signal.SIGKILL)
    wait_until(lambda: not keepers(), "it to die")
    run(applied, "true")
    wait_until(lambda: "Z" not in [state for _, _, state, _ in processes()], "no zombie")


def test_it_waits_for_what_is_pending(guarded, app):
    assert guarded.owner.sh("mkdir new; echo fresh >new/file; cd new; isolation run cat file",
                            cwd=app) == "fresh\n"


def test_a_workspace_is_opened_and_used_again(guarded, app):
    repos.commit(guarded.owner, app, {"skills/one.md": "skill\n"})
    lane = sh(guarded, "pwd; echo x >work; git add work; git commit -qm work", "--workspace", "fix",
              cwd=app / "src").stdout.strip()
    assert not lane.startswith(str(app)) and not (app / "work").exists()
    assert sh(guarded, "pwd; ls skills; git log -1 --format=%s", "--workspace", "fix", "--hide",
              "skills", "--fresh-home").stdout.split() == [lane, "work"]
    assert run(guarded, "--workspace", "fix", "true", cwd=guarded.dev, code=125).stderr


def test_bad_requests_are_refused(applied):
    good = {"command": ["true"], "directory": "/"}
    for body in (None, good, {**good, "command": []}, {**good, "command": [1]},
                 {**good, "directory": "x"}, {**good, "hide": "x"}, {**good, "nonce": "x"},
                 {**good, "report_of": "x"}):
        assert applied.owner.http("POST", "/run", body).status == 400
    for name in ("../host.key", "0" * 32):
        assert applied.owner.http("POST", "/run", {"report_of": name}).status == 409
