"""The scanner beside reading alone, ripgrep and gitleaks.

    SCAN_CORPUS=DIR GITLEAKS=PROGRAM ./dev bench scan

DIR should hold 300 MB of real source, and is /usr/include by default. Both must lie outside /home,
/run and /tmp.
"""

import json
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from figures import duration, medians, record, seconds
from test_scan_samples import sample

TOP = Path(__file__).parents[2]


def quiet(host, *command, codes=(0, 1)):
    def run():
        process = host.root.spawn(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        assert process.wait() in codes
    return run


def reader_built(host):
    program = host.dev / "read"
    host.root.run("gcc", "-O2", "-D_GNU_SOURCE", f"-I{TOP}", TOP / "tests/bench/scan_read.c",
                  TOP / "build-test/engine/libbase.a", "-ljansson", "-o", program)
    return program


def fifty_patterns(host):
    rules = TOP / "engine/declaration/rules"
    defined = json.loads((rules / "definitions.json").read_text())["definitions"]
    tokens = [re.sub(r"<(\w+)>", lambda name: defined[name[1]], rule["token"])
              for name in ("code", "ai")
              for rule in json.loads((rules / f"{name}.json").read_text())["rules"]
              if "token" in rule]
    return host.root.write(host.dev / "patterns", "\n".join(tokens[:50]))


@pytest.mark.time_limit(900)
def test_throughput(host):
    corpus, gitleaks = os.environ.get("SCAN_CORPUS", "/usr/include"), os.environ.get("GITLEAKS")
    scanned = json.loads(host.root.cli("scan", "--json", corpus, code=None).stdout)["scanned"]
    times = medians(15, ours=quiet(host, "isolation", "scan", corpus),
                    reading=quiet(host, reader_built(host), corpus, codes=[0]),
                    ripgrep=quiet(host, "rg", "-uuc", "--no-unicode", "-f", fifty_patterns(host),
                                  corpus))
    if gitleaks:
        times["gitleaks"] = seconds(quiet(host, gitleaks, "detect", "--no-git", "-s", corpus))
    record("corpus", f"{scanned['bytes'] / 1e6:.0f} MB in {scanned['files']} files, "
                     f"{scanned['rules']} rules")
    for name, time in times.items():
        record(name, f"{scanned['bytes'] / 1e6 / time:.1f} MB/s")
    share = times["reading"] / times["ours"]
    record("of reading alone", f"{share:.0%}", "70%", share >= 0.7)
    if gitleaks:
        lead = times["gitleaks"] / times["ours"]
        record("times gitleaks", f"{lead:.0f}", "75", lead >= 75)


def test_one_file(host):
    path = host.owner.write(host.dev / "a.py", "x = 1\n" * 2000 + sample("github-token"))
    for job in ("one file", "one file, with a declaration and a rule of the host's"):
        time = medians(101, ours=quiet(host, "isolation", "scan", path))["ours"]
        record(job, duration(time), "15 ms", time < 0.015)
        host.declare(scan={"rules": [{"name": "acme", "pattern": "acme_[0-9a-f]{32}"}]})


def test_memory_on_10_gb(host):
    path = host.dev / "large"
    with open(path, "w") as large:
        large.write("a line of text\n" * 100_000)
        large.seek(10 * 10**9)
        large.write(f"\n{sample('github-token')}\n")
    process = host.root.spawn("isolation", "scan", path, stdout=subprocess.PIPE)
    peak = 0
    while process.poll() is None:
        found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = int(found[1]) if found else peak
    assert b"github-token" in process.stdout.read()
    record("memory on a sparse 10 GB file", f"{peak / 1000:.1f} MB", "100 MB", peak < 100_000)


def test_false_findings(host):
    for tree in ("/usr/include", sysconfig.get_path("stdlib")):
        report = json.loads(host.root.cli("scan", "--json", "--confidence", "high", tree,
                                          code=None).stdout)
        found = report["counts"].get("finding", 0)
        record(f"high confidence in {tree}", f"{found} in {report['scanned']['files']} files", "0",
               found == 0)
