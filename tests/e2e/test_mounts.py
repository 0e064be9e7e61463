"""A mount inside a root is handled or reported, never skipped in silence."""

import pytest

from harness import homes, snapshots


def mount(host, path, kind, owners):
    host.owner.mkdir(path)
    host.root.run("mount", "-t", kind, "-o", "mode=755", "inner", path)
    if owners:
        host.root.run("chown", "alice:", path)
    return host.root.write(path / ".env", homes.SECRET)


def test_the_owners_mount_is_covered(host, app):
    secret = mount(host, app / "inner", "tmpfs", owners=True)
    plain = host.owner.write(app / "inner/plain", mode=0o666)
    before = snapshots.acls(host.home)
    host.up()
    host.apply()
    host.witness()
    assert host.agent.can_read(plain) and not host.agent.can_read(secret)
    assert not host.agent.can_change(plain)
    host.revert()
    assert snapshots.acls(host.home) == before


@pytest.mark.parametrize("kind, owners", [("tmpfs", False), ("ramfs", True)],
                         ids=["another's", "without ACLs"])
def test_any_other_fails_by_name_and_opens_nothing(host, app, kind, owners):
    secret = mount(host, app / "deep/inner", kind, owners)
    host.owner.mkdir(host.home, 0o700)
    host.up()
    for command in ("apply", "witness"):
        assert any(row["target"].startswith(str(secret.parent))
                   for row in host.fails(command).failures)
    assert not host.agent.can_read(secret)
    host.declare(exclude=["deep"])
    host.apply()
    host.witness()
    assert host.agent.can_read(app / "README.md") and not host.agent.can_read(secret)


def test_the_guard_takes_on_a_later_mount(host, app, guarded):
    secret = mount(host, app / "inner", "tmpfs", owners=False)
    assert host.fails("witness").rows(target=secret.parent, status="error")
    host.root.run("chown", "alice:", secret.parent)
    host.holds("guard", "run")
    assert not host.agent.can_read(secret)
