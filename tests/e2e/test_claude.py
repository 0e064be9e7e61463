"""The steps that orient Claude Code."""

import json
from pathlib import Path

from harness import snapshots

MANAGED = Path("/etc/claude-code")
DROP_IN = MANAGED / "managed-settings.d/90-isolation.json"
CLAUDE = Path("/home/agent/.claude")
SETTINGS = CLAUDE / "settings.json"
PINNED = {"worktree": {"bgIsolation": "worktree"}}
STASH = "Bash(git stash:*)"
SANDBOX = {"enabled": True, "allowUnsandboxedCommands": False,
           "network": {"strictAllowlist": True, "allowedDomains": ["github.com"]}}


def read(path):
    return json.loads(path.read_text())


def failing(report):
    return {(row["step"], row["target"]) for row in report.failures}


def test_the_agent_is_oriented_and_keeps_its_own_state(host, app):
    skill = host.owner.write(host.home / ".claude/skills/one/SKILL.md")
    login = host.owner.write(host.home / ".claude/.credentials.json")
    notes = host.owner.write(host.home / ".claude/CLAUDE.md")
    shared = ["~/.claude/skills", "~/.claude/CLAUDE.md"]
    host.up(vault=["~/v[1]"], claude={"allowed_domains": ["github.com"], "share": shared})
    assert host.owner.report("plan").rows(step="agent-claude", target=SETTINGS)
    host.holds("boundary")
    assert not MANAGED.exists() and not CLAUDE.exists()
    host.apply()
    assert read(DROP_IN) == PINNED
    assert read(SETTINGS) == {"sandbox": SANDBOX, "permissions": {"deny": [
        STASH, r"Read(//home/alice/v\[1\]/**)", r"Edit(//home/alice/v\[1\]/**)"]}}
    memory = host.agent.sh(f"cat {CLAUDE}/CLAUDE.md")
    for words in (str(host.dev), "WIP commit", "git stash", "isolation workspace", f"@{notes}\n"):
        assert words in memory
    assert host.agent.can_read(CLAUDE / "skills/one/SKILL.md") and host.agent.can_read(notes)
    assert not host.agent.can_read(login)
    assert host.agent.can_change(DROP_IN, SETTINGS, CLAUDE / "CLAUDE.md", skill) == {}
    host.agent.run("rm", CLAUDE / "skills", code=1)
    host.agent.sh(f"cd {CLAUDE}; mkdir projects; echo 1 >draft; mv draft .credentials.json")
    host.witness()
    attempt = host.holds("attempt", "--all")
    assert attempt.rows(step="agent-claude", target=SETTINGS)
    assert attempt.rows(step="managed-claude", target=DROP_IN)
    before = snapshots.inodes(CLAUDE, MANAGED)
    assert host.apply().count("changed") == 0 and snapshots.inodes(CLAUDE, MANAGED) == before

    host.declare(claude={})
    host.apply()
    assert "sandbox" not in read(SETTINGS) and not (CLAUDE / "skills").is_symlink()
    host.revert()
    assert not MANAGED.exists() and CLAUDE.owner() == "agent"
    assert {path.name for path in CLAUDE.iterdir()} == {"projects", ".credentials.json"}


def test_an_empty_allowlist_is_refused_with_the_reason(host):
    host.declare(claude={"allowed_domains": []})
    assert "denies every network call" in host.service.refusal()


def test_host_scope_binds_everyone_and_says_so(host, app):
    others = host.root.write(MANAGED / "managed-settings.json", "{}")
    host.up(claude={"scope": "host", "allowed_domains": ["github.com"]})
    row, = host.owner.report("plan").rows(step="managed-claude")
    assert "the owner too" in row["detail"]
    host.apply()
    assert read(DROP_IN) == {**PINNED, "sandbox": SANDBOX} and "sandbox" not in read(SETTINGS)
    host.revert()
    assert list(MANAGED.iterdir()) == [others] and not CLAUDE.exists()


def test_what_others_put_there_is_kept(host, app):
    host.up(claude={"allowed_domains": ["github.com"]})
    host.holds("boundary")
    theirs = '\ufeff{"model": "m", "permissions": {"deny": ["WebFetch"]},\r\n' \
             '"sandbox": {"network": {"allowedDomains": ["example.com"]}}}'
    host.agent.write(SETTINGS, theirs, 0o600)
    host.agent.write(CLAUDE / "CLAUDE.md", "mine\n")
    before = snapshots.acls(CLAUDE)
    host.apply()
    assert read(SETTINGS) == {"model": "m", "sandbox": SANDBOX,
                              "permissions": {"deny": ["WebFetch", STASH]}}
    assert (CLAUDE / "own.CLAUDE.md").read_text() == "mine\n"
    host.revert()
    assert SETTINGS.read_bytes() == theirs.encode() and snapshots.acls(CLAUDE) == before

    host.apply()
    SETTINGS.write_text(json.dumps({**read(SETTINGS), "theme": "dark"}))
    host.witness()
    assert host.apply().count("changed") == 0
    host.revert()
    assert read(SETTINGS) == {**json.loads(theirs[1:]), "theme": "dark"}


def test_damage_fails_the_witness_and_is_repaired(applied):
    host = applied
    for damage, step, target in (
        (f"echo {{}} >{DROP_IN}", "managed-claude", DROP_IN),
        (f"echo {{}} >{SETTINGS}", "agent-claude", SETTINGS),
        (f"rm {CLAUDE}/CLAUDE.md", "agent-claude", CLAUDE / "CLAUDE.md"),
        (f"setfacl -m u:agent:rw {SETTINGS}", "agent-claude", SETTINGS),
        (f"chmod -t {CLAUDE}", "agent-claude", CLAUDE),
    ):
        host.root.sh(damage)
        assert failing(host.fails("witness")) == {(step, str(target))}
        if "echo" not in damage:
            host.fails("attempt")
        host.apply()
        host.witness()
    SETTINGS.write_text("{\n,")
    assert "line 2" in host.fails("apply").failures[0]["detail"] and SETTINGS.read_text() == "{\n,"


def test_a_renamed_directory_fails_the_witness_and_no_link_is_followed(applied):
    host = applied
    private = host.root.write(Path("/srv/private/settings.json"), '{"token": "x"}', 0o600)
    before = snapshots.inodes("/srv")
    for number, replace in enumerate((
        "cp -r old0 .claude", "ln -s /srv/private .claude", "mkfifo .claude",
        f"mkdir .claude; ln -s {private} .claude/settings.json; ln -s {private} .claude/CLAUDE.md",
        "mkdir -p .claude/CLAUDE.md; echo [ >.claude/settings.json",
    )):
        host.agent.sh(f"cd; mv .claude old{number}; {replace}")
        assert ("agent-claude", str(CLAUDE)) in failing(host.fails("witness"))
        host.fails("attempt")
        host.apply()
        host.witness()
        assert read(SETTINGS) == {"permissions": {"deny": [STASH]}}
    host.revert()
    assert snapshots.inodes("/srv") == before
