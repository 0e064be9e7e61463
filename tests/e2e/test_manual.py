"""What the README shows works, and the manual, man pages and completions are whole."""

import re
from pathlib import Path

from harness import PREFIX, snapshots, wait_until

CHECKOUT = Path("/opt/checkout")


def test_the_readmes_commands(host, app):
    """test_demo.py and test_package.py run those that start with ./dev."""
    readme = (CHECKOUT / "README.md").read_text()
    script = "\n".join(line for block in re.findall(r"```sh\n(.*?)```", readme, re.S)
                       for line in block.splitlines() if "./dev " not in line)
    host.root.write(Path("/etc/sudoers.d/alice"),
                    f'Defaults secure_path="{host.owner.env["PATH"]}"\n'
                    "alice ALL=(ALL) NOPASSWD: ALL\n", 0o440)
    host.owner.write(host.home / ".local/bin/claude",
                     "#!/bin/sh\necho mended >>README.md\ngit commit -qam Mend\n", 0o755)
    before = snapshots.acls(host.dev / "app/src", host.home / ".local")
    shown = host.owner.sh(script, cwd=host.home)
    assert "mended" in (app / "README.md").read_text() and "VERIFIED" in shown
    host.owner.sh(re.search(r"`(sudo isolation uninstall)`", readme)[1])
    assert snapshots.acls(host.dev / "app/src", host.home / ".local") == before


def test_every_link_leads_somewhere():
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-")
                              for each in headings], (page, anchor)


def test_the_man_pages(host):
    assert "--expect" in (PREFIX / "share/man/man1/isolation.1").read_text().replace("\\-", "-")
    page = (PREFIX / "share/man/man8/isolationd.8").read_text().replace("\\-", "-")
    usage = host.root.run("isolationd", "--help").stdout
    for option in re.findall(r"^  (--[a-z-]+) ", usage, re.M):
        assert option in page


def test_completion_in_both_shells(host):
    share = PREFIX / "share"
    setups = {
        "bash --norc": f". {share}/bash-completion/completions/isolation",
        "zsh -f": f"fpath+={share}/zsh/site-functions; autoload compinit; compinit -uD",
    }
    for shell, setup in setups.items():
        def tmux(*words):
            return host.owner.run("tmux", "-L", shell.split()[0], *words).stdout
        tmux("new-session", "-d", "-x", "200", shell)
        tmux("send-keys", setup + "; clear; echo re''ady", "Enter")
        wait_until(lambda: "ready" in tmux("capture-pane", "-p"), shell)
        tmux("send-keys", "isolation works\tacc\t--exp\t")
        wait_until(lambda: "isolation workspace accept --expect" in tmux("capture-pane", "-p"),
                   f"{shell} to complete")
