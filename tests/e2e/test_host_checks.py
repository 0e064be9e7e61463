"""What would void the boundary from outside the trees."""

import re
from pathlib import Path

import pytest

from harness import PREFIX

POLKIT = ('polkit.addRule(function(action, subject) '
          '{ if (subject.user == \\"agent\\") return polkit.Result.YES; });')

# What root does, and what the failing row must mention.
DAMAGE = {
    "sudo": ("echo 'agent ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/test", "sudo"),
    "sudo for one command": ("echo 'agent ALL=(alice) /bin/ls' >/etc/sudoers.d/test", "sudo"),
    "sudo by group": ("echo '%isolation ALL=(ALL) ALL' >/etc/sudoers.d/test", "sudo"),
    "doas": ("echo 'permit nopass agent' >/etc/doas.conf", "doas"),
    "doas by group": ("echo 'permit :isolation' >/etc/doas.conf", "doas"),
    "polkit": (f'mkdir -p /etc/polkit-1/rules.d; echo "{POLKIT}" >/etc/polkit-1/rules.d/9.rules',
               "polkit"),
    **{f"group {group}": (f"groupadd -f {group}; usermod -aG {group} agent", group)
       for group in ("sudo", "docker", "lxd", "disk", "shadow", "adm", "libvirt")},
    "subuid": ("echo agent:900000:65536 >>/etc/subuid", "subuid"),
    "subuid by number": ("echo $(id -u agent):900000:65536 >>/etc/subuid", "subuid"),
    "subgid": ("echo agent:900000:65536 >>/etc/subgid", "subgid"),
    # The sysctl is the whole machine's, so it is covered and not set.
    "hard links": ("echo 0 >/run/off; mount --bind /run/off /proc/sys/fs/protected_hardlinks",
                   "protected_hardlinks"),
    "no ACLs": ("mount -t ramfs ramfs /home/alice/dev", "ACL"),
    "declaration": ("chmod 666 /etc/isolation/host.json", "host.json"),
    "declaration by ACL": ("setfacl -m u:agent:rw /etc/isolation/host.json", "host.json"),
    "declaration's directory": ("chown alice /etc/isolation", "/etc/isolation"),
    "public key": ("chmod 666 /etc/isolation/host.pub", "host.pub"),
    "private key": ("chown alice /var/lib/isolation/host.key", "host.key"),
    "state's ancestor": ("chmod 777 /var/lib", "/var/lib"),
    "agent is root": ("usermod -o -u 0 agent", "root"),
    "agent is the owner": ("usermod -o -u $(id -u alice) agent", "owner|alice"),
}


def assert_host_row(host, pattern):
    failures = host.fails("witness").failures
    assert any(row["step"] in ("host", "provision") and row["fix"]
               and re.search(pattern, f"{row['target']} {row['detail']}")
               for row in failures), failures


@pytest.mark.parametrize("name", DAMAGE)
def test_the_witness_fails(host, name):
    script, pattern = DAMAGE[name]
    host.up()
    host.holds("boundary")
    host.root.sh(script)
    assert_host_row(host, pattern)


@pytest.mark.parametrize("path", ["/srv/bin/isolationd", "/srv/bin/isolation", "/srv/bin"])
def test_programs_that_others_can_replace(host, path):
    host.root.run("cp", "-r", PREFIX / "bin", "/srv")
    host.root.env["PATH"] = "/srv/bin:" + host.root.env["PATH"]
    host.up()
    host.holds("boundary")
    Path(path).chmod(0o777)
    assert_host_row(host, path)


def test_grants_to_others_are_no_concern(applied):
    applied.root.sh("""
        usermod -aG sudo,adm alice
        printf '# agent ALL=(ALL) ALL\\nbob ALL=(agent) ALL\\n' >/etc/sudoers.d/test
        printf '# permit agent\\npermit bob as agent\\n' >/etc/doas.conf
        echo agent2:900000:65536 >>/etc/subuid""")
    assert applied.holds("witness", "--all").rows(step="host", status="ok")
