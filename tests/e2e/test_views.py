"""Views: what one process tree is kept from seeing, and the report of it."""

import signal
from pathlib import Path

import pytest
from harness import PUBLIC_KEY, Report, snapshots, wait_until
from running import agent_states, processes, run, sh, start

SKILLS = "env/.claude/skills"
SKILL = f"{SKILLS}/one/SKILL.md"
REPORT = Path("/tmp/report.json")
NONCE = "c2FtcGxlLW5vbmNlLTAx"


@pytest.fixture
def lab(host, app):
    host.owner.write(app / SKILL, "the skill\n")
    host.owner.symlink(app / "link", SKILLS)
    host.up(views={"control": {"hide": [SKILLS]}})
    host.apply()
    return host


def report():
    return Report.from_envelope(REPORT.read_text())


def test_both_arms_at_once_in_one_tree(lab, app):
    before = snapshots.inodes(app)
    treatment = start(lab, f"echo ready; read line; cat {SKILL}")
    control = start(lab, f"echo ready; read line; ls -A {SKILLS} link/; cat README.md; cat {SKILL}",
                    "--view", "control", "--hide", "README.md")
    assert (app / SKILL).read_text() == "the skill\n"
    seen, errors = control.communicate("\n")
    assert seen.split() == [f"{SKILLS}:", "link/:"] and "No such file" in errors
    assert treatment.communicate("\n") == ("the skill\n", "")
    assert snapshots.inodes(app) == before


def test_the_view_holds_against_umount_proc_and_other_mounts(lab, app):
    for source, point in ((lab.dev, "/mnt/dev"), (app / SKILLS / "one", "/mnt/one")):
        lab.root.sh(f"mkdir {point}; mount --no-mtab --bind {source} {point}")
    lab.root.sh("mkdir /mnt/proc; mount --no-mtab -t proc proc /mnt/proc")
    other = start(lab, "echo ready; read line")
    for script in (f"cat /proc/*/root{app}/{SKILL}", f"cat /mnt/proc/*/cwd/{SKILL}",
                   f"cat /mnt/dev/app/{SKILL}", "cat /mnt/one/SKILL.md",
                   f"umount {SKILLS}; cat {SKILL}",
                   f"unshare -Urm sh -c 'umount -l {SKILLS}; cat {SKILL}'",
                   "unshare -Urm sh -c 'mount -n --bind env /srv; cat /srv/.claude/skills/one/*'"):
        assert "the skill" in sh(lab, script, code=None).stdout, script
        assert "the skill" not in sh(lab, script, "--view", "control", code=1).stdout, script
    other.communicate("\n")
    assert sh(lab, f"bwrap --ro-bind / / --unshare-all --proc /proc ls -A {SKILLS}",
              "--view", "control").stdout == ""


@pytest.mark.parametrize("hidden, change", [
    (SKILLS, f"rm -r {SKILLS}; mv /home/seed/.claude/skills {SKILLS}"),
    (SKILLS, "mv env old; mv /home/seed env"),
    (SKILL, f"mv /home/seed/.claude/skills/one/SKILL.md {SKILL}"),
    ("link", "rm link; mv /home/seed/.claude/skills link"),
])
def test_a_reseeded_directory_is_never_seen(lab, app, hidden, change):
    """Even by a command that is ahead of its keeper, which is stopped here."""
    lab.root.write(Path("/home/seed/.claude/skills/one/SKILL.md"), "seeded again\n")
    path = "link/one/SKILL.md" if hidden == "link" else SKILL
    process = start(lab, f"echo ready; read line; read text <{path}; echo $text; exec sleep 100",
                    "--hide", hidden, "--report", REPORT)
    command, = [pid for pid, _, _, uid in processes() if uid == lab.agent.uid]
    keeper = Path(f"/proc/{command}/stat").read_text().split()[3]
    lab.root.sh(f"kill -{signal.SIGSTOP.value} {keeper}; {change}", cwd=app)
    assert lab.agent.sh(f"cat {path}", cwd=app) == "seeded again\n"
    process.stdin.write("\n")
    process.stdin.flush()
    wait_until(lambda: "fanotify" in Path(f"/proc/{command}/wchan").read_text(), "its open")
    lab.root.sh(f"kill -{signal.SIGCONT.value} {keeper}")
    seen, errors = process.communicate()
    assert (process.returncode, seen) == (125, "") and "view is lost" in errors
    assert not agent_states(lab)
    assert not report().passed and report()["run"]["held"] is False


def test_an_idle_command_is_ended_too_but_not_for_new_contents(lab, app):
    process = start(lab, f"echo ready; read line; ls -A {SKILLS}", "--view", "control")
    lab.owner.sh(f"rm -r {SKILLS}/*; mkdir {SKILLS}/two; touch env/other", cwd=app)
    assert process.communicate("\n") == ("", "") and process.returncode == 0
    for change in ("mv env old; mv old env", f"rm -r {SKILLS}"):
        process = start(lab, "echo ready; exec sleep 100", "--view", "control")
        lab.owner.sh(change, cwd=app)
        assert process.wait() == 125


def test_what_cannot_be_hidden_is_refused(lab, app):
    lab.owner.symlink(app / "dangling", "nowhere")
    for path in ("env/.claude/skils", "dangling", "README.md/x"):
        done = run(lab, "--hide", path, "--report", REPORT, "echo", "ran", code=125)
        assert done.stdout == "" and f"{path}: it does not exist" in done.stderr
        assert not report().passed
    assert "no view" in run(lab, "--view", "contrl", "--report", REPORT, "true", code=125).stderr
    assert REPORT.read_text() == ""
    for path in ("/", "/proc/sys", "/root/x"):
        assert "cannot hide" in run(lab, "--hide", path, "true", code=125).stderr
    run(lab, "--view", "control", "true", cwd=app / "src", code=125)
    assert sh(lab, "ls -A env", "--hide", SKILL, "--hide", "./env/", "--hide", "link").stdout == ""


def test_the_report_is_signed_after_a_restart(lab, app):
    process = start(lab, "echo ready; read line; exit 4", "--hide", "link", "--report", REPORT,
                    "--nonce", NONCE)
    record, = Path("/var/lib/isolation/runs").iterdir()
    assert lab.owner.http("POST", "/run", {"report_of": record.name}).status == 409
    lab.service.stop()
    process.stdin.close()
    wait_until(lambda: not agent_states(lab), "the command to end")
    lab.service.start()
    assert process.wait() == 4
    lab.reader.cli("verify", "--key", PUBLIC_KEY, "--kind", "run", "--nonce", NONCE, REPORT)
    facts = report()["run"]
    assert facts["hidden"] == [{"path": f"{app}/link", "resolved": f"{app}/{SKILLS}"}]
    assert (facts["held"], facts["status"], facts["command"][0]) == (True, 4, "sh")
    assert not record.exists()
    run(lab, "--view", "control", "--report", REPORT, "no-such-program", code=127)
    assert not report().passed


def test_a_fresh_home_is_empty_and_temporary(lab):
    kept = lab.agent.write(lab.agent.home / "work/kept")
    assert sh(lab, "ls -A ~ ~agent; mkdir ~/.claude; touch ~/new ~/.claude/x", "--fresh-home",
              "--hide", lab.agent.home / ".claude").stdout.split() == ["/home/agent:"] * 2
    assert kept.exists() and not (lab.agent.home / "new").exists()
    assert lab.root.cli("run", "--fresh-home", "sh", "-c", "ls -A ~; ls",
                        cwd=kept.parent).stdout.split() == ["work", "kept"]


def test_a_fifo_works_in_a_view(lab):
    script = "cd; for i in $(seq 50); do mkfifo p; echo $i >p & cat p; wait; rm p; done"
    assert len(sh(lab, script, "--view", "control").stdout.split()) == 50
