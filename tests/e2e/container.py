"""A minimal Debian system under systemd-nspawn, made by tools/lib/system.sh. Alice has sudo."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import PREFIX, Report, wait_until

CHECKOUT = Path("/opt/checkout")
CACHE = CHECKOUT / ".tools/system"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
START = """
echo $$ >"$1/cgroup.procs"
shift
exec unshare --cgroup --mount --pid --fork --mount-proc \\
    sh -ec 'mount -t cgroup2 none /sys/fs/cgroup; exec "$@"' - "$@"
"""


def host_run(*command):
    subprocess.run(command, check=True)


def children(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


class Container:
    def __init__(self, group, init):
        self.group, self.init, self.process, self.leader = group, init, None, None
        top = Path("/home/container")
        for name in ("base", "upper", "work", "root", "home"):
            (top / name).mkdir(parents=True)
        self.root, self.home, self.console = top / "root", top / "home", top / "console"
        host_run("mount", "-o", "loop,ro", CACHE / "base.img", top / "base")
        host_run("mount", "-t", "overlay", "overlay", self.root, "-o",
                 f"lowerdir={top}/base,upperdir={top}/upper,workdir={top}/work")
        shutil.copytree(CACHE / "debs", self.root / "srv/debs")
        (package,) = CHECKOUT.glob("build-package/isolation_*.deb")
        shutil.copy(package, self.root / "srv/isolation.deb")
        shutil.copy(PREFIX / "bin/jj", self.root / "usr/local/bin")
        (self.root / "etc/sudoers.d/alice").write_text("alice ALL=(ALL) NOPASSWD: ALL\n")

    def start(self):
        payload = ["--boot"] if self.init else ["--as-pid2", "sleep", "infinity"]
        with self.console.open("a") as console:
            self.process = subprocess.Popen(
                ["sh", "-ec", START, "-", self.group, "systemd-nspawn", "--quiet", "--register=no",
                 "--keep-unit", "--private-network", "--link-journal=no", "--console=read-only",
                 "--system-call-filter=fanotify_init fanotify_mark", "--machine=laptop",
                 f"--directory={self.root}", f"--bind={self.home}:/home", *payload],
                stdin=subprocess.DEVNULL, stdout=console, stderr=console)
        self.leader = wait_until(self._leader, "the container")
        if self.init:
            wait_until(lambda: self.run("systemctl is-system-running", code=None).stdout.strip()
                       in ("running", "degraded"), "systemd")

    def _leader(self):
        assert self.process.poll() is None, self.console.read_text()
        with suppress(FileNotFoundError, ProcessLookupError):
            for nspawn in children(self.process.pid):
                for pid in children(nspawn):
                    if Path(f"/proc/{pid}/comm").read_text() in ("systemd\n", "(sd-stubinit)\n"):
                        return pid

    def reboot(self):
        self.run("systemctl reboot", code=None)
        self._rise_again()

    def cut_power(self):
        """Frozen first, so that no process sees another end."""
        (self.group / "cgroup.freeze").write_text("1")
        wait_until(lambda: "frozen 1" in (self.group / "cgroup.events").read_text(), "the freeze")
        (self.group / "cgroup.kill").write_text("1")
        self._rise_again()

    def _rise_again(self):
        self.process.wait(60)
        self.clear()
        self.group.mkdir()
        self.start()

    def clear(self):
        """Ends all that is in our control group, and removes it."""
        (self.group / "cgroup.kill").write_text("1")
        wait_until(lambda: "populated 0" in (self.group / "cgroup.events").read_text(), "its end")
        for directory, _, _ in os.walk(self.group, topdown=False):
            os.rmdir(directory)

    def command(self, script, user):
        return ["nsenter", "--target", self.leader, "--mount", "--uts", "--ipc", "--net", "--pid",
                "--root", "--wd", "env", "-i", f"PATH={PATH}", "LANG=C.UTF-8",
                "setpriv", f"--reuid={user}", "--init-groups",
                "--regid=" + ("isolation" if user == "agent" else user),
                "bash", "-ec", f"export HOME=~{user}; cd; {script}"]

    def run(self, script, user="root", code=0):
        done = subprocess.run(self.command(script, user), capture_output=True, text=True,
                              stdin=subprocess.DEVNULL)
        assert code in (None, done.returncode), \
            f"{script} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def sh(self, script, user="root", code=0):
        return self.run(script, user, code).stdout.strip()

    def alice(self, script, code=0):
        return self.sh(script, "alice", code)

    def report(self, command, code=0):
        return Report(json.loads(self.alice(f"{command} --json", code)))

    def unit(self, name, setting):
        return self.sh(f"systemctl show --value --property={setting} {name}")

    def acls(self):
        return self.sh("getfacl --absolute-names --recursive --skip-base /home/alice")

    def refuses_agent(self, script):
        return "Permission denied" in self.run(script, "agent", code=None).stderr

    def install(self, *packages):
        """With no network, and of what the system lacks only what the package depends on."""
        return self.sh("DEBIAN_FRONTEND=noninteractive apt-get -qq --no-install-recommends install "
                       "/srv/debs/*.deb " + " ".join(packages))

    def add_alice(self):
        self.sh("useradd --create-home --shell /bin/bash alice")
        self.alice("""git config --global user.name Alice
                      git config --global user.email alice@example.com
                      git init -q -b main dev/app; cd dev/app
                      echo .env >.gitignore; echo PASSWORD=not-a-real-one >.env; echo hi >README
                      git add .; git commit -qm Start""")


@contextmanager
def container(init):
    """With `init` systemd boots it. Its control group, below the test's, is removed afterwards."""
    groups = Path("/run/groups")
    groups.mkdir()
    host_run("mount", "-t", "cgroup2", "none", groups)
    own = Path("/proc/self/cgroup").read_text().rsplit("0::/", 1)[1].strip()
    group = Path(tempfile.mkdtemp(prefix="isolation-test.", dir=groups / own))
    group.chmod(0o755)
    machine = None
    try:
        machine = Container(group, init)
        machine.start()
        yield machine
    finally:
        try:
            if machine and init and machine.leader:
                print(machine.sh("journalctl -n 80 -u 'isolation*'", code=None))
        finally:
            machine.clear() if machine else group.rmdir()
