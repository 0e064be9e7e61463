"""The two ways to get the programs: the package, and a build from git."""

from pathlib import Path

import pytest
from container import CHECKOUT, container
from harness import EACCES

pytestmark = [pytest.mark.fs("ext4"), pytest.mark.unsanitized, pytest.mark.time_limit(300)]


def test_the_package_in_a_clean_system_without_systemd_running():
    with container(init=False) as machine:
        assert "isolation bootstrap" in machine.install("/srv/isolation.deb")
        assert machine.sh("dpkg --verify isolation") == ""
        machine.sh("dpkg --purge isolation; dpkg -i /srv/isolation.deb")
        machine.add_alice()
        shown = machine.alice("sudo isolation init ~/dev && sudo isolation bootstrap")
        assert "will not survive a reboot" in shown
        assert machine.refuses_agent("cat /home/alice/dev/app/.env")
        assert machine.sh("cat /home/alice/dev/app/README", "agent") == "hi"
        assert machine.report("isolation attempt").passed

        machine.sh("dpkg -i /srv/isolation.deb")
        assert machine.sh("grep -c listening /var/lib/isolation/isolationd.log") == "2"
        machine.alice("isolation verify --key /etc/isolation/host.pub")

        # What cannot be reverted keeps the programs that could revert it.
        machine.sh("mv /etc/isolation/host.json /root")
        assert "cannot be reverted yet" in machine.run("dpkg --remove isolation", code=1).stderr
        assert machine.acls() != ""
        machine.sh("mv /root/host.json /etc/isolation; dpkg --remove isolation")
        assert machine.acls() == ""
        machine.sh("test -e /var/lib/isolation/host.key; dpkg --purge isolation")
        assert machine.sh("find /etc /var/lib /usr/share -maxdepth 1 -name 'isolation*'") == ""


def test_a_build_from_a_git_url(host, app):
    """This one builds the last commit, not the working tree."""
    host.root.write(Path("/root/.gitconfig"), "[safe]\ndirectory = *\n")
    host.root.sh(f"""git clone -q --depth 1 file://{CHECKOUT} /root/source; cd /root/source
                     meson setup build --prefix /srv/elsewhere --buildtype plain
                     meson install -C build; rm -rf /root/source""")
    program = "/srv/elsewhere/bin/isolation"
    host.root.run(program, "init", "--owner", "alice", host.dev)
    host.root.run(program, "bootstrap")
    witness = host.owner.report("witness", "--all")
    assert witness.passed and witness.rows(target=program + "d")
    assert host.agent.probe("read", app / ".env") == EACCES
    host.root.run(program, "uninstall")
    assert host.agent.can_read(app / ".env")
