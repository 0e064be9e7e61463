"""What the `guard-install` step adds to a witness, and how long a bootstrap takes."""

from pathlib import Path

from figures import duration, medians, record, seconds
from harness import SOCKET, reports


def test_install(host, app):
    host.init()
    record("bootstrap of one small repository, without systemd",
           duration(seconds(lambda: host.root.cli("bootstrap"))))
    host.root.cli("uninstall")

    # Observing reads only files, so it needs no more of systemd than this directory.
    Path("/run/systemd/system").mkdir(parents=True)
    stub = host.root.write(Path("/srv/systemctl"), "#!/bin/sh\n"
                           'test "$1" = daemon-reload || exec /srv/real --root=/ "$@"\n', 0o755)
    host.root.sh(f"cp /usr/bin/systemctl /srv/real; mount --bind {stub} /usr/bin/systemctl")
    host.up()
    host.holds("apply", "--step", "guard-install")

    def plan(*steps):
        assert reports.request(SOCKET, "POST", "/apply",
                               {"dry_run": True, "steps": steps}).status == 200

    times = medians(500, without=lambda: plan("provision"),
                    within=lambda: plan("provision", "guard-install"))
    cost = times["within"] - times["without"]
    record("observing the four units", duration(cost), "under 1 ms", cost < 0.001)
