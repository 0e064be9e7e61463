"""`explain` agrees with the kernel, and names what decides."""

import json
from pathlib import Path

from harness import homes
from test_content_secrets import KEY


def test_it_agrees_with_the_kernel_and_names_the_rule(host, app):
    write, home = host.owner.write, host.home
    host.owner.mkdir(app / "private", 0o700)
    cases = {
        app / "README.md": "shared tree",
        app / ".git/config": "execute or obey",
        app / ".env": "pattern .env",
        write(app / "notes.txt", KEY): "by the rule",
        write(app / "target/deep/out"): "excluded, by the pattern **/target",
        write(app / "private/a \x1b\udcff"): "private",
        write(home / "vault/bank", homes.SECRET): "as a secret",
        write(home / "letters/one"): "not shared",
        host.dev: "root or share",
        "/etc/passwd": "outside the boundary",
    }
    host.up(exclude=["**/target"], vault=["~/vault"])
    assert "no agent yet" in host.owner.cli("explain", app, code=2).stderr
    host.apply()
    cases[write(app / "new.txt")] = "until the guard"
    cases[host.agent.write(Path("/tmp/own"))] = "outside the boundary"
    for path, reason in cases.items():
        said = json.loads(host.owner.cli("explain", "--json", path).stdout)
        assert reason in said["reason"] and said["entry"] and said["change"]
        ways = host.agent.can_change(path).get(path, [])
        assert [said[right]["allowed"] for right in ("read", "write", "delete")] == [
            host.agent.can_read(path), "write" in ways or "create" in ways, "rename" in ways]

    shown = host.owner.cli("explain", "letters/one", cwd=home).stdout
    assert f"refused by {home}/letters\n" in shown and "user:agent:---" in shown
    host.root.run("setfacl", "-m", "u:agent:rwx", app)
    assert "delete  allowed" in host.owner.cli("explain", app / "README.md").stdout


def test_it_tells_nothing_of_what_the_owner_cannot_reach(applied):
    bob = applied.stranger
    hidden = bob.write(bob.mkdir(bob.home / "x", 0o700) / "y")
    answers = [applied.owner.http("GET", f"/explain?path={hidden.parent}/{name}")
               for name in ("y", "z")]
    assert answers[0].status == 400
    assert answers[0].body == answers[1].body.replace(b"/z", b"/y")
    assert applied.reader.http("GET", "/explain?path=/").status == 403
