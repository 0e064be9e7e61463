"""Adds up meson's log of the Check suites and pytest's JUnit file: 'N passed, N failed'."""

import json
import re
import sys
from pathlib import Path
from typing import Iterator
from xml.etree import ElementTree


def unit_outcomes(log: Path) -> Iterator[bool]:
    if not log.exists():
        return
    for line in log.read_text().splitlines():
        suite = json.loads(line)
        totals = re.findall(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", suite["stdout"])
        checks = sum(int(count) for count, _, _ in totals)
        failed = sum(int(failures) + int(errors) for _, failures, errors in totals)
        yield from [True] * (checks - failed) + [False] * failed
        # A suite that crashed, or is not Check's, counts once.
        if not checks or (suite["result"] != "OK" and not failed):
            yield suite["result"] == "OK"


def pytest_outcomes(junit: Path) -> Iterator[bool]:
    if not junit.exists():
        yield False
        return
    for case in ElementTree.parse(junit).iter("testcase"):
        yield not any(child.tag in ("failure", "error", "skipped") for child in case)


def main() -> int:
    outcomes = [*unit_outcomes(Path(sys.argv[1])), *pytest_outcomes(Path(sys.argv[2]))]
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
