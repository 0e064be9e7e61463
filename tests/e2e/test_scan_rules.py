"""Every built-in rule finds its own kind of secret, and not what only looks like one."""

import json
import tempfile
from pathlib import Path

import pytest

from harness import User
from test_scan_samples import CHECKSUMMED, CONFIDENCE, TEMPLATES, sample

ROOT = User("root")


def found_in(texts):
    """{name: {rule: count}} for the texts that have findings."""
    with tempfile.TemporaryDirectory() as directory:
        for name, text in texts.items():
            Path(directory, name).write_text(text)
        report = json.loads(ROOT.cli("scan", "--json", "--all", cwd=directory, code=None).stdout)
    assert report["scanned"]["files"] == len(texts) and "error" not in report["counts"]
    found = {}
    for row in report["rows"]:
        if row["status"] == "finding":
            found.setdefault(row["target"], {})[row["rule"]] = row["count"]
    return found


def test_every_rule_has_a_sample():
    listed = json.loads(ROOT.cli("scan", "--rules", "--json").stdout)
    assert {rule["name"]: rule["confidence"] for rule in listed} == CONFIDENCE
    assert len(listed) >= 150


def test_each_rule_finds_its_samples_and_no_other_rule_does():
    texts = {f"{rule} {seed}": sample(rule, seed) + ["", "\n", "\r\n"][seed % 3]
             for rule in CONFIDENCE for seed in range(6)}
    found = found_in(texts)
    assert {name: found.get(name) for name in texts
            if found.get(name) != {name.split()[0]: 1}} == {}


@pytest.mark.parametrize("frame", ['KEY="{}"\n', "<a>{}</a>", '{{"log": "key:\\n{}\\n"}}',
                                   "?next=a%3D{}&b", "`{}`,", "it is {}.", "\x1b[1;31m{}\x1b[0m"])
def test_a_token_is_found_wherever_it_stands(frame):
    rules = ["github-token", "aws-access-key", "slack-bot-token", "anthropic-key", "jwt"]
    found = found_in({rule: frame.format(sample(rule)) for rule in rules})
    assert found == {rule: {rule: 1} for rule in rules}


@pytest.mark.parametrize("change", [lambda part: part[:len(part) // 6],
                                    lambda part: "x" * len(part),
                                    lambda part: "${VALUE}",
                                    lambda part: "<your-value-here>"],
                         ids=["cut short", "crossed out", "variable", "prompt"])
def test_near_misses_are_not_found(change):
    found = found_in({rule: sample(rule, change=change) for rule in CONFIDENCE})
    assert {rule: rules for rule, rules in found.items()
            if set(rules) != {"database-url-password"} or rule in rules} == {}


def test_a_token_inside_a_longer_word_is_not_found():
    rules = [rule for rule, template in TEMPLATES.items()
             if template.count("{") == 1 and template.endswith("}") and template[0].isalpha()
             and not set(template) & set(" =:/") and rule != "base64-private-key"]
    assert len(rules) > 70
    assert found_in({rule: "Qz" + sample(rule) for rule in rules}) == {}


def test_a_wrong_checksum_is_not_found():
    assert found_in({rule: sample(rule, change=lambda part: part[1:] + part[0])
                     for rule in CHECKSUMMED}) == {}


def test_documented_examples_and_ordinary_code_are_not_found():
    lines = [
        "AKIA|IOSFODNN7EXAMPLE",
        "aws_secret_access_key = |wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        "ghu_|16C7e42F292c6912E7710c838347Ae178B4a",
        "sk_test_|4eC39HqLyjWDarjtT1zdp7dc",
        "110201543:|AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw",
        "https://hooks.slack.com/services/|T00000000/B00000000/XXXXXXXXXXXXXXXXXXXXXXXX",
        "AccountKey=|Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/"
        "KBHBeksoGMGw==",
        "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9|.eyJzdWIiOiIxMjM0NTY3ODkwIn0|."
        "SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c",
        "Authorization: Basic |QWxhZGRpbjpvcGVuIHNlc2FtZQ==",
        "glpat-|put-the-access-token-here",
        'if line == "-----BEGIN PRIVATE KEY-----":',
        "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC...\n-----END",
        "\turl = https://user:password@git.test/app.git",
        "\turl = https://gitlab-ci-token:${CI_JOB_TOKEN}@git.test/app.git",
        "\turl = https://alice@git.test/app.git",
        "\turl = ssh://git@git.test:2222/app.git",
        "postgres://postgres:postgres@localhost/app",
        "//registry.test/:_authToken=${NPM_TOKEN}",
        "token = lexer.next_significant_token_v2()",
        "secret = DEFAULT_OAUTH2_CLIENT_SECRET_NAME",
        "password = settings.database_password2",
        "https://bucket.test/a?X-Amz-Credential=" + sample("aws-access-key"),
    ]
    assert found_in({str(i): line.replace("|", "") for i, line in enumerate(lines)}) == {}


def test_real_private_keys_are_found_however_they_are_embedded(host):
    ROOT.sh("""openssl genpkey -algorithm ed25519 -out ed
               openssl ecparam -genkey -name prime256v1 -out ec
               openssl genrsa -traditional -aes128 -passout pass:abcd -out rsa 1024
               openssl genrsa -out pkcs8 1024
               ssh-keygen -q -t ed25519 -N '' -f ssh""", cwd=host.dev)
    forms = {"plain": str, "crlf": lambda key: key.replace("\n", "\r\n"), "json": json.dumps,
             "php": lambda key: json.dumps(key).replace("/", "\\/"),
             "yaml": lambda key: "key: |\n    " + key.replace("\n", "\n    "),
             "spaces": lambda key: key.replace("\n", " "),
             "code": lambda key: "".join(f'  b"{line}\\n" +\n' for line in key.splitlines())}
    texts = {f"{name} {form}": embed((host.dev / name).read_text())
             for name in ("ed", "ec", "rsa", "pkcs8", "ssh") for form, embed in forms.items()}
    found = found_in({**texts, "public": (host.dev / "ssh.pub").read_text()})
    assert found == {name: {"openssh-private-key" if "ssh" in name else "private-key": 1}
                     for name in texts}


def test_the_catalog_and_these_tests_hold_no_secret():
    top = Path(__file__).parents[2]
    ROOT.cli("scan", top / "engine", top / "docs/scanner.md", *top.glob("tests/e2e/test_scan*"))
