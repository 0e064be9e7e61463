"""Trees to time things on, and the jobs that are timed on each."""

import os
import random
import subprocess
import time
from pathlib import Path

from figures import duration, medians, record

FLOOR = os.environ.get("ISOLATION_FLOOR", "floor")
ENTRIES = "u:12345:rX,g:12345:rX,d:u:12345:---,d:g:12345:rX"
WORDS = "static int return self if for while const char size_t value count name path = ( ) { } ;"


def source_tree(user, top, directories, files, most_lines=60):
    """Directories two deep, of files that read like source, of about 1.5 KB on average."""
    def make():
        chance = random.Random(1)
        lines = [" ".join(chance.choices(WORDS.split(), k=10)).encode() + b"\n" for _ in range(500)]
        for number in range(directories):
            directory = top / f"package{number // 100}/module{number}"
            directory.mkdir(parents=True)
            for file in range(files):
                start = chance.randrange(len(lines) - most_lines)
                with open(f"{directory}/file{file}.c", "wb", buffering=0) as out:
                    out.write(b"".join(lines[start:start + chance.randint(0, most_lines)]))
    user.call(make)


def quietly(*command):
    """Started by vfork, which costs the same for every contestant."""
    return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def peak_megabytes(host):
    status = Path(f"/proc/{host.service.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def compare(job, times, peer, least):
    ratio = times[peer] / times["ours"]
    others = "; ".join(f"{name} {duration(value)}" for name, value in times.items()
                       if name != "ours")
    record(job, f"{duration(times['ours'])}, {ratio:.2f} times {peer} ({others})",
           f"{least} times", ratio >= least)


def time_changes(host, shape, runs):
    """The first apply and revert. setfacl works on the same tree while ours is away."""
    def flush(_):
        os.sync()
    times = medians(runs, flush,
                    setfacl=quietly("setfacl", "-R", "-m", ENTRIES, host.dev),
                    unset=quietly("setfacl", "-R", "-b", host.dev),
                    apply=quietly("isolation", "apply"), revert=quietly("isolation", "revert"))
    floor = medians(1, flush, floor=quietly(FLOOR, "write", host.dev))
    quietly("setfacl", "-R", "-b", host.dev)()
    compare(f"first apply, {shape}",
            {"ours": times["apply"], "setfacl": times["setfacl"], **floor}, "setfacl", 1)
    compare(f"revert, {shape}", {"ours": times["revert"], "setfacl": times["unset"]}, "setfacl", 1)


def time_checks(host, shape, runs):
    """The witness, and an apply with nothing to do."""
    quietly("setfacl", "-R", "-m", ENTRIES, host.dev)()
    host.apply()
    time.sleep(0.05)
    first = medians(1, ours=quietly("isolation", "witness"))["ours"]
    times = medians(runs, ours=quietly("isolation", "witness"),
                    socket=lambda: host.root.http("GET", "/witness"),
                    getfacl=quietly("getfacl", "-R", "-n", "-p", host.dev),
                    floor=quietly(FLOOR, "read", host.dev))
    compare(f"witness, {shape}", {**times, "first after apply": first}, "getfacl", 2)
    times = medians(runs, ours=quietly("isolation", "apply"),
                    setfacl=quietly("setfacl", "-R", "-n", "-m", ENTRIES, host.dev))
    compare(f"apply with nothing to do, {shape}", times, "setfacl", 2)
