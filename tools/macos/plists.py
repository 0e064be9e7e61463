"""Checks launchd's property lists: their syntax, and each key's name and type."""

import plistlib
import re
import sys
from pathlib import Path
from typing import Any

# From launchd.plist(5). launchd passes over a key that it does not know.
TYPES: dict[str, type] = {
    "Label": str, "ProgramArguments": list, "Sockets": dict, "KeepAlive": bool, "RunAtLoad": bool,
    "StartInterval": int, "ThrottleInterval": int, "ExitTimeOut": int, "ProcessType": str,
    "AbandonProcessGroup": bool, "StandardErrorPath": str,
}
SOCKET_TYPES: dict[str, type] = {"SockPathName": str, "SockPathMode": int}
SAMPLES = {"BINDIR": "/opt/x/bin", "CONFIG": "/c", "STATE": "/s", "SOCKET": "/k", "INTERVAL": "300"}


def keys_check(found: dict[str, Any], types: dict[str, type]) -> list[str]:
    return [f"{key} is unknown, or of the wrong type"
            for key, value in found.items() if type(value) is not types.get(key)]


def flaws_of(path: Path) -> list[str]:
    text = re.sub(r"@(\w+)@", lambda match: SAMPLES[match[1]], path.read_text())
    job = plistlib.loads(text.encode(), fmt=plistlib.FMT_XML)
    flaws = keys_check(job, TYPES)
    for socket in job.get("Sockets", {}).values():
        flaws += keys_check(socket, SOCKET_TYPES)
    if path.name != f"{job.get('Label')}.plist.in":
        flaws.append("its Label is not its name")
    if not job.get("ProgramArguments", [""])[0].startswith("/"):
        flaws.append("it names no program by an absolute path")
    return flaws


def main() -> None:
    flaws = [f"{name}: {flaw}" for name in sys.argv[1:] for flaw in flaws_of(Path(name))]
    sys.exit("\n".join(flaws) or None)


main()
