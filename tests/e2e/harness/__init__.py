"""What the end-to-end tests are written with.

A test is root on a machine of its own (tools/lib/machine.sh), in its own mount and pid
namespaces. It may use pathlib, mount and useradd freely, and need not clean up.

    def test_a_secret_is_refused(host):
        app = repos.git(host.owner, host.dev / "app")
        secret = host.owner.write(app / ".env", "KEY=1")
        host.up(exclude=["**/target"])       # init, declare and start
        host.apply()
        assert host.agent.probe("read", secret) == EACCES
        assert host.agent.probe("read", app / "README.md") == ALLOWED
        assert host.owner.report("witness").passed
"""

from errno import EACCES, EPERM

from . import repos, snapshots
from .host import Host
from .probe import ALLOWED
from .reports import Report
from .service import CONFIG, PUBLIC_KEY, SOCKET, STATE
from .users import NEW_GIT_PATH, PREFIX, User
from .waiting import wait_until

__all__ = [
    "ALLOWED", "CONFIG", "EACCES", "EPERM", "Host", "NEW_GIT_PATH", "PREFIX", "PUBLIC_KEY",
    "Report", "SOCKET", "STATE", "User", "repos", "snapshots", "wait_until",
]
