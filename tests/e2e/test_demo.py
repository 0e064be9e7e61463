import subprocess

from harness import User, repos


def test_the_demo_shows_refusals_and_both_verdicts():
    root = User("root")
    root.write(root.home / ".gitconfig", "[user]\nname = Root\nemail = root@example.com\n")
    app = repos.git(root, root.home / "app")
    with root.spawn("tar", "-c", "-C", app, ".", stdout=subprocess.PIPE) as tar:
        shown = root.run("bash", "/opt/checkout/tools/lib/tour.sh", "my app", input=None,
                         stdin=tar.stdout).stdout
    assert shown.count(" refused\n") == 6
    assert shown.index("PASSED") < shown.index("FAILED")
