"""`isolation scan` with no service, no root and no declaration."""

import hashlib
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import Report, repos
from test_scan_samples import sample

TOKEN = sample("github-token")


def scan(user, *arguments, code=1, **options):
    return Report(json.loads(user.cli("scan", "--json", *arguments, code=code, **options).stdout))


def findings(report):
    return [(row["target"], row["rule"], row["count"]) for row in report.rows(status="finding")]


def test_it_gives_file_rule_and_count_and_never_a_value(host):
    host.owner.write(host.dev / "src/a.py", f"\n\nx = '{TOKEN}'\ny = '{TOKEN}'\n")
    host.owner.write(host.dev / "clean.txt")
    report = scan(host.owner, cwd=host.dev)
    assert findings(report) == [("src/a.py", "github-token", 2)]
    assert report["rows"][0]["line"] == 3 and report["scanned"]["files"] == 2
    for form in ("text", "json", "sarif"):
        done = host.owner.cli("scan", "--all", "--format", form, host.dev, code=1)
        assert "src/a.py" in done.stdout and "github-token" in done.stdout
        assert not any(TOKEN[i:i + 5] in done.stdout + done.stderr for i in range(36))
        assert hashlib.sha256(TOKEN.encode()).hexdigest() not in done.stdout
    assert "PASSED" in host.owner.cli("scan", host.dev / "clean.txt").stdout


def test_every_ordinary_encoding_gives_the_same_finding(host):
    text = f"café\r\nkey = {TOKEN}\r\n"
    forms = {name: text.encode(name) for name in ("utf-8", "utf-8-sig", "latin-1", "utf-16")}
    forms["big-endian"] = ("\ufeff" + text).encode("utf-16-be")
    forms["lone-surrogate"] = ("\ud800" + text).encode("utf-16", "surrogatepass") + b"!"
    for name, content in forms.items():
        host.owner.write(host.dev / name, content)
    report = scan(host.owner, cwd=host.dev)
    assert findings(report) == [(name, "github-token", 1) for name in sorted(forms)]
    assert {row["line"] for row in report["rows"]} == {2}


@pytest.mark.unsanitized
def test_one_line_of_50_mb_needs_little_memory(host):
    path = host.owner.write(host.dev / "min.js", "a.token=b(c);" * 4_000_000 + f'"{TOKEN}"')
    process = host.owner.spawn("isolation", "scan", "--json", path, stdout=subprocess.PIPE)
    assert findings(Report(json.load(process.stdout))) == [(str(path), "github-token", 1)]
    process.wait()
    piped = host.owner.spawn("isolation", "scan", "-", stdin=subprocess.PIPE)
    piped.stdin.write(path.read_bytes())
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{piped.pid}/status").read_text())
    piped.stdin.close()
    assert piped.wait() == 1 and int(peak[1]) < 45_000


def test_a_file_that_shrinks_while_it_is_read(host):
    path = host.owner.write(host.dev / "log", TOKEN + "\n" + "a line of a log\n" * 4_000_000)
    process = host.owner.spawn("isolation", "scan", "--json", path, stdout=subprocess.PIPE)
    while int(Path(f"/proc/{process.pid}/io").read_text().split()[1]) < 1 << 20:
        pass
    os.truncate(path, 100)
    assert findings(Report(json.load(process.stdout))) == [(str(path), "github-token", 1)]
    assert process.wait() == 1


def test_standard_input(host):
    assert findings(scan(host.owner, "-", input=TOKEN)) == [("-", "github-token", 1)]
    assert findings(scan(host.owner, input=TOKEN, cwd=host.dev)) == [("-", "github-token", 1)]
    assert scan(host.owner, "-", code=0).passed


def test_what_is_skipped_is_counted_and_can_be_listed(host):
    host.owner.write(host.dev / "image", b"\x89PNG\0" + TOKEN.encode())
    host.root.write(host.dev / "roots", TOKEN, mode=0o600)
    host.root.mkdir(host.dev / "closed", mode=0o700)
    host.owner.symlink(host.dev / "link", host.owner.write(host.home / "outside", TOKEN))
    os.mkfifo(host.dev / "pipe")
    report = scan(host.owner, cwd=host.dev, code=0)
    assert report["scanned"]["skipped"] == {"binary": 1, "unreadable": 2, "special": 1,
                                            "symlink": 1}
    assert [row["target"] for row in report.rows(status="warn")] == ["closed", "roots"]
    assert [row["target"] for row in scan(host.owner, "--skipped", cwd=host.dev, code=0)["rows"]] \
        == ["closed", "image", "link", "pipe", "roots"]
    assert findings(scan(host.owner, "link", cwd=host.dev)) == [("link", "github-token", 1)]
    for name in ("roots", "closed", "pipe", "missing"):
        assert scan(host.owner, name, cwd=host.dev, code=2).rows(status="error", target=name)


def test_a_marker_silences_its_own_line_only(host):
    text = f"{TOKEN} # isolation:allow\n{TOKEN}\n# isolation:allow\n/* gitleaks:allow */ {TOKEN}"
    assert findings(scan(host.owner, input=text)) == [("-", "github-token", 1)]


def test_confidence_sets_the_least_that_is_reported(host):
    text = "\n".join(map(sample, ["github-token", "jwt", "url-password"]))
    assert [len(findings(scan(host.owner, "--confidence", least, input=text)))
            for least in ("high", "medium", "low")] == [1, 2, 3]


def test_a_hostile_name_stays_text(host):
    host.owner.write(host.dev / os.fsdecode(b"a \x1b[2J\n\xff#.txt"), TOKEN)
    assert "a \\x1b[2j\\x0a\\xff#.txt:1" in \
        host.owner.cli("scan", cwd=host.dev, code=1).stdout.lower()
    log = json.loads(host.owner.cli("scan", "--format", "sarif", cwd=host.dev, code=1).stdout)
    [result] = log["runs"][0]["results"]
    assert (log["version"], result["ruleId"], result["level"]) == ("2.1.0", "github-token", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20%1B%5B2J%0A%FF%23.txt"}, "region": {"startLine": 1}}


def test_staged_scans_the_index_and_not_the_files(host):
    app = host.owner.mkdir(host.dev / "new")
    host.owner.git(app, "init")
    assert scan(host.owner, "--staged", cwd=app, code=0)["scanned"]["files"] == 0
    host.owner.write(app / "big.bin", b"\0" * 1_000_000)
    host.owner.write(app / "empty", "")
    host.owner.write(app / "lib/stagé d", TOKEN)
    host.owner.write(app / "unstaged")
    host.owner.git(app, "add", ".")
    host.owner.git(app, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    host.owner.write(app / "lib/stagé d", "clean now")
    host.owner.write(app / "unstaged", TOKEN)
    report = scan(host.owner, "--staged", cwd=app / "lib")
    assert findings(report) == [("lib/stagé d", "github-token", 1)]
    assert report["scanned"]["files"] == 3 and report["scanned"]["skipped"] == {"binary": 1}
    assert scan(host.owner, "--staged", "unstaged", cwd=app, code=0).passed
    assert "not a git repository" in host.owner.cli("scan", "--staged", code=2).stderr


def test_the_documented_hook_gates_a_commit(host):
    app = repos.git(host.owner, host.dev / "app")
    page = (Path(__file__).parents[2] / "docs/scanner.md").read_text()
    host.owner.sh(re.search(r"## A commit gate.*?```sh\n(.*?)```", page, re.S)[1], cwd=app)
    host.owner.write(app / "README.md", TOKEN)
    refused = host.owner.run("git", "commit", "-am", "leak", cwd=app, code=1)
    assert "README.md:1: github-token" in refused.stderr
    host.owner.write(app / "README.md", "fine")
    host.owner.git(app, "commit", "-am", "fine")


def test_the_hosts_declaration_is_followed(host):
    host.declare(secrets={"allow": ["**/testdata/**"]}, exclude=["target"], scan={
        "rules": [{"name": "acme", "pattern": r"acme_(\w{8})", "entropy": 2, "unless": "test"}],
        "disable": ["jwt"]})
    for name in ("testdata/a", "target/a"):
        host.owner.write(host.dev / name, TOKEN)
    host.owner.write(host.dev / "a", f"acme_k3j9x0qm acme_aaaaaaaa acme_test9x0q {sample('jwt')}")
    report = scan(host.owner, cwd=host.dev)
    assert findings(report) == [("a", "acme", 1)]
    assert report["scanned"]["skipped"] == {"allowed": 1, "excluded": 1}
    assert scan(host.owner, "a", cwd=host.dev / "testdata", code=0).passed


@pytest.mark.parametrize("section, words", [
    ({"rules": [{"name": "acme", "pattern": "k3j9(x"}]}, '"acme" has a bad "pattern": missing'),
    ({"rules": [{"name": "acme", "pattern": "a*"}]}, '"acme" has a bad "pattern": it matches'),
    ({"rules": [{"name": "acme", "pattern": "\bk"}]}, "backspace"),
    ({"rules": [{"name": "acme", "pattern": "k", "unless": "["}]}, '"acme" has a bad "unless"'),
    ({"rules": [{"name": "acme", "pattern": "k", "entropy": 8.5}]}, '"acme" has a bad "entropy"'),
    ({"rules": [{"name": "acme", "pattern": "k"}] * 2}, "an earlier rule"),
    ({"rules": [{"name": "jwt", "pattern": "k"}]}, "a built-in rule"),
    ({"disable": ["jtw"]}, 'no rule "jtw"'),
])
def test_a_bad_rule_is_refused_by_name(host, section, words):
    host.declare(scan=section)
    said = host.owner.cli("scan", host.dev, code=2).stderr
    assert words in said and "k3j9" not in said


def test_a_rule_that_runs_away_is_an_error_and_not_a_pass(host):
    host.declare(scan={"rules": [{"name": "slow", "pattern": r"(?:a+a+)+\d"}]})
    [row] = scan(host.owner, input="a" * 200, code=2)["rows"]
    assert row["status"] == "error" and '"slow"' in row["detail"]


@pytest.mark.parametrize("arguments", [
    "--format xml", "--json --format sarif", "--confidence sure", "--staged -", "--attest -",
    "--attest --staged", "--attest --format sarif", "--nonce 0123456789abcdef", "--rules .",
    "--config /nowhere.json ."])
def test_a_wrong_call_is_refused(host, arguments):
    done = host.owner.cli("scan", *arguments.split(), cwd=host.dev, code=2)
    assert done.stderr.startswith("isolation: ") and not done.stdout
