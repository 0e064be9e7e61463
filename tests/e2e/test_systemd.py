"""The units, under a real systemd."""

import json

import pytest
from container import container
from harness import wait_until

SERVICE = "isolationd.service"
UNITS = f"{SERVICE} isolationd.socket isolation-guard.service isolation-guard.timer"
SECRET = "/home/alice/dev/app/.env"
pytestmark = [pytest.mark.fs("ext4"), pytest.mark.unsanitized, pytest.mark.time_limit(240)]


@pytest.fixture
def machine():
    with container(init=True) as booted:
        yield booted


def wait_for_restart(machine, former):
    wait_until(lambda: machine.unit(SERVICE, "MainPID") not in ("0", former)
               and machine.unit(SERVICE, "ActiveState") == "active", "a restart")


def last_pass(machine):
    status = json.loads(machine.alice("isolation status --json", code=None))
    return status["last"].get("guard-run", {}).get("sequence", 0)


def survives_a_kill_and_a_hang(machine):
    pid = machine.unit(SERVICE, "MainPID")
    machine.sh(f"kill -9 {pid}")
    wait_for_restart(machine, pid)

    machine.sh(f"mkdir /run/systemd/system/{SERVICE}.d;"
               f"printf '[Service]\\nWatchdogSec=2\\n' >/run/systemd/system/{SERVICE}.d/quick.conf;"
               f"systemctl daemon-reload; systemctl restart {SERVICE}")
    pid, fed = machine.unit(SERVICE, "MainPID"), set()
    wait_until(lambda: fed.add(machine.unit(SERVICE, "WatchdogTimestampMonotonic")) or len(fed) > 2,
               "the watchdog to be fed")
    assert machine.unit(SERVICE, "MainPID") == pid
    # Every thread runs on, and no request gets through.
    machine.sh("mv /run/isolation/isolation.sock /run/isolation/away")
    wait_until(lambda: "Watchdog timeout" in machine.sh(f"journalctl -u {SERVICE}"), "the watchdog")
    machine.sh("mv /run/isolation/away /run/isolation/isolation.sock;"
               f"rm -r /run/systemd/system/{SERVICE}.d; systemctl daemon-reload")
    wait_for_restart(machine, pid)


def reloads(machine):
    pid, config = machine.unit(SERVICE, "MainPID"), "/etc/isolation/host.json"
    machine.sh(f"cp {config} /root; echo junk >>{config}; ! systemctl reload {SERVICE} || exit 9")
    machine.sh(f"""sed '1a "members": [],"readers": ["daemon"],' /root/host.json |
                   grep -v '"readers": \\[\\]' >{config}; systemctl reload {SERVICE}""")
    wait_until(lambda: machine.run("isolation key show", "daemon", None).returncode == 0, "it")
    assert machine.unit(SERVICE, "MainPID") == pid


def starts_on_demand_and_at_login(machine):
    machine.sh(f"systemctl stop {SERVICE}")
    assert machine.refuses_agent(f"cat {SECRET}")
    assert machine.report("isolation witness").passed

    before = last_pass(machine)
    machine.sh("systemd-run --wait --quiet runuser --login alice --command true")
    wait_until(lambda: last_pass(machine) > before, "the pass at login")
    assert machine.unit("isolation-guard.timer", "ActiveState") == "active"
    assert machine.unit("isolation-guard.timer", "Unit") == "isolation-guard.service"


def fails_its_callers_when_it_cannot_start(machine):
    machine.sh(f"mv /etc/isolation/host.json /root/kept; ! systemctl restart {SERVICE} || exit 9")
    machine.alice("timeout 20 isolation witness", code=2)
    machine.sh("mv /root/kept /etc/isolation/host.json")
    wait_for_restart(machine, "0")


def test_from_the_package_to_a_guarded_host_and_back(machine):
    machine.install("/srv/isolation.deb")
    machine.add_alice()
    assert machine.sh(f"systemctl is-enabled {UNITS}", code=1).split() == ["disabled"] * 4
    shown = machine.alice("sudo isolation init ~/dev && sudo isolation bootstrap")
    assert "systemd keeps it so after a reboot" in shown
    assert machine.sh(f"systemctl is-enabled {UNITS}").split() == ["enabled"] * 4
    assert machine.sh("find /etc/systemd -type f -name 'isolation*'") == ""
    assert machine.run(f"systemd-analyze verify --man=no {UNITS}").stderr == ""
    pid = machine.unit(SERVICE, "MainPID")
    machine.alice("sudo isolation bootstrap")
    assert machine.unit(SERVICE, "MainPID") == pid

    survives_a_kill_and_a_hang(machine)
    reloads(machine)
    starts_on_demand_and_at_login(machine)
    fails_its_callers_when_it_cannot_start(machine)

    pid = machine.unit(SERVICE, "MainPID")
    machine.sh("dpkg -i /srv/isolation.deb")
    assert machine.unit(SERVICE, "MainPID") not in ("0", pid)

    before = machine.report("isolation witness")
    machine.reboot()
    assert machine.unit(SERVICE, "ActiveState") == "active"
    machine.alice("echo new >dev/app/new; isolation guard wait")
    assert machine.sh("cat /home/alice/dev/app/new", "agent") == "new"
    assert machine.refuses_agent(f"cat {SECRET}")
    after = machine.report("isolation verify --strict --key /etc/isolation/host.pub")["predicate"]
    assert after["boot_id"] != before["boot_id"] and after["sequence"] > before["sequence"]

    machine.sh("systemctl disable isolation-guard.timer; systemctl mask isolation-guard.service")
    rows = machine.report("isolation witness", code=1).failures
    assert sorted(row["detail"] for row in rows) == ["it is masked", "it is not enabled"]
    assert "masked" in machine.run("isolation guard install", code=2).stderr
    machine.sh("systemctl unmask isolation-guard.service; isolation guard install")
    assert machine.report("isolation witness").passed

    assert machine.acls() != ""
    machine.sh("apt-get -qq remove isolation")
    assert machine.acls() == ""
    assert machine.sh("find /etc/systemd /run/isolation -mindepth 1 -name 'isolation*'") == ""
    assert machine.sh("systemctl list-units --all --plain --no-legend 'isolation*'") == ""


def test_a_shared_store_and_a_run_through_a_kill_and_a_power_cut(machine):
    app, heads = "/home/alice/dev/app", "/home/alice/dev/app/.jj/repo/op_heads/heads"

    def is_open():
        return machine.run(f"test -w {heads}", "agent", None).returncode == 0

    def agent_commits(name):
        machine.alice(f"cd {app}; isolation run --workspace fix -- "
                      f"sh -ec 'echo {name} >{name}; jj commit -m {name}'")
        assert name in machine.alice(f"cd {app}; jj log --ignore-working-copy -r 'all()'")

    machine.install("/srv/isolation.deb")
    machine.add_alice()
    machine.alice(f"""jj config set --user user.name Alice; jj config set --user user.email a@b.test
                      jj git init --colocate {app}
                      sudo isolation init ~/dev && sudo isolation bootstrap
                      isolation workspace open {app} --name fix --shared""")
    assert "nosymfollow" in machine.sh(f"findmnt --task 1 --output OPTIONS --target {heads}")
    agent_commits("first")
    # What ordinary tools need, and hardening would take away.
    machine.alice(f"cd {app}; isolation run -- sh -ec 'setarch --addr-no-randomize true; "
                  "unshare --user --map-root-user --mount true; hostname -I; "
                  "test $(cat /proc/self/oom_score_adj) = 0'")

    machine.alice(f"""cd {app}; mkdir hidden; echo text >hidden/file; isolation guard wait
        isolation run --hide hidden -- sh -c 'echo started; until test -e /tmp/go; do sleep 0.05;
            done; ls hidden; echo done' >~/out 2>&1 &""")
    wait_until(lambda: machine.alice("cat out", None) == "started", "the command")
    pid = machine.unit(SERVICE, "MainPID")
    machine.sh(f"kill -9 {pid}")
    wait_for_restart(machine, pid)
    machine.sh(f"systemctl restart {SERVICE}; touch /tmp/go")
    wait_until(lambda: machine.alice("cat out") == "started\ndone", "its end")
    agent_commits("second")
    machine.sh(f"systemctl stop {SERVICE}")
    assert not is_open()
    machine.sh(f"systemctl start {SERVICE}")
    assert is_open()

    machine.sh("mv /etc/isolation/host.json /root")
    machine.cut_power()
    assert not is_open()
    machine.sh("mv /root/host.json /etc/isolation")
    wait_for_restart(machine, "0")
    machine.reboot()
    ready, logins = (int(machine.unit(name, "ActiveEnterTimestampMonotonic"))
                     for name in (SERVICE, "systemd-user-sessions.service"))
    assert 0 < ready < logins
    agent_commits("third")
    assert machine.report("isolation witness").passed

    assert "not accepted" in machine.run("isolation uninstall --purge", code=2).stderr
    machine.alice(f"isolation workspace accept {app} --name fix; sudo isolation uninstall --purge")
    assert machine.acls() == "" and app not in machine.sh("findmnt --task 1 --list")
    assert machine.sh("find /home /var/lib -nouser -o -nogroup -o -name 'isolation-*'") == ""
    machine.sh("test ! -e /etc/claude-code -a ! -e /var/lib/isolation")
    machine.alice(f"cd {app}; git fsck --no-dangling; jj commit -m Mine")


def test_any_prefix_and_locations_and_a_service_started_by_hand(machine):
    machine.install()
    machine.add_alice()
    machine.sh("dpkg-deb --extract /srv/isolation.deb /root/files; cd /root/files/usr;"
               "cp -R bin '/opt/my tools'; cp -R bin /home/alice")
    socket = "--socket '/run/my own/socket'"
    places = f"--config '/srv/my own/host.json' --state /srv/state {socket}"
    program = "'/opt/my tools/isolation'"
    machine.alice(f"sudo {program} init {places} ~/dev")
    refusal = machine.run(f"/home/alice/bin/isolation bootstrap {places}", code=2).stderr
    assert "root must not run /home/alice/bin/isolationd" in refusal
    assert machine.sh("find /etc/systemd -name 'isolation*'") == ""

    machine.sh(f"'/opt/my tools/isolationd' {places} >/root/log 2>&1 &")
    wait_until(lambda: "listening" in machine.sh("cat /root/log"), "the service")
    assert not machine.report(f"{program} apply --all {socket}").rows(step="guard-install")
    by_hand = machine.report(f"{program} apply --step guard-install {socket}")
    assert by_hand.count("changed") == 4 and "by hand" in by_hand.rows(status="warn")[0]["detail"]
    machine.alice(f"sudo {program} bootstrap {places}")
    machine.reboot()
    witness = machine.report(f"{program} witness --all {socket}")
    assert [row["status"] for row in witness.rows(step="guard-install")] == ["ok"] * 5
    machine.sh("systemctl start isolation-guard.service")

    machine.sh(f"echo Nice=1 >>/etc/systemd/system/{SERVICE}")
    assert machine.report(f"{program} witness {socket}", code=1).rows(target=SERVICE)
    assert "/srv/state" in machine.run(f"{program} uninstall --state /srv/other", code=2).stderr
    machine.sh(f"systemctl stop {UNITS}; {program} uninstall --purge")
    assert machine.acls() == ""
    assert machine.sh("find /etc/systemd /srv/state* -name 'isolation*'", code=1) == ""
    machine.sh("id agent", code=1)
