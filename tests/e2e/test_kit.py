"""What is installed for those who write verifiers."""

import json
import re
from pathlib import Path

import jsonschema
from harness import PREFIX, PUBLIC_KEY, Report

DATA = PREFIX / "share/isolation"
VECTORS = DATA / "kit/vectors"


def cases():
    return json.loads((VECTORS / "cases.json").read_text())["cases"]


def test_verify_agrees_with_every_vector(host):
    schema = json.loads((DATA / "report.schema.json").read_text())
    for case in cases():
        options = [f"--{name}" if value is True else f"--{name}={value}"
                   for name, value in case["demands"].items()]
        done = host.stranger.cli("verify", "--json", *options, case["report"], cwd=VECTORS,
                                 code=case["exit"])
        outcome = json.loads(done.stdout)
        assert (outcome["reason"], outcome["ok"]) == (case["reason"], case["exit"] == 0), case
        if case["exit"] < 3:
            jsonschema.validate(Report.from_envelope((VECTORS / case["report"]).read_text()),
                                schema)


def test_every_reason_has_a_vector_and_is_documented():
    source = Path("/opt/checkout/attest/verify.c").read_text()
    reasons = set(re.findall(r'\[ATTEST_\w+\] = "(.*)"', source))
    assert reasons == {case["reason"] for case in cases()}
    manual = Path("/opt/checkout/docs/reports.md").read_text()
    assert {(case["reason"], str(case["exit"])) for case in cases()} == \
        set(re.findall(r"^\| `([a-z-]+)` \| (\d) \|", manual, re.M))


def test_the_script_makes_these_vectors(host):
    host.stranger.run("python3", DATA / "kit/make_vectors.py", "/tmp/vectors")
    host.stranger.run("diff", "-r", "/tmp/vectors", VECTORS)


def test_the_example_builds_against_the_installed_library(applied):
    user, example = applied.reader, applied.reader.home / "example"
    (listing,) = PREFIX.rglob("isolation-attest.pc")
    sanitizers = re.findall(r"lib([at]|ub)san", user.sh(f"ldd {PREFIX}/bin/isolation"))
    names = {"a": "address", "t": "thread", "ub": "undefined"}
    flags = " ".join(f"-fsanitize={names[name]}" for name in sanitizers)
    user.sh(f"cc -std=c11 -Wall -Wextra -Werror {flags} {DATA}/kit/example.c -o {example} "
            f"$(pkg-config --cflags --libs isolation-attest) -Wl,-rpath,{listing.parent.parent}",
            env={"PKG_CONFIG_PATH": str(listing.parent)})

    plain = [case for case in cases() if set(case["demands"]) <= {"key", "nonce", "rotations"}]
    assert len(plain) > 15
    for case in plain:
        key, *rest = case["demands"].values()
        done = user.run(example, key, case["report"], *rest, cwd=VECTORS,
                        code=min(case["exit"], 1))
        assert done.stdout == case["reason"] + "\n", case

    nonce = "a-fresh-challenge"
    report = user.write(user.home / "report.json",
                        user.cli("witness", "--envelope", "--nonce", nonce).stdout)
    assert user.run(example, PUBLIC_KEY, report, nonce).stdout == "ok\n"
