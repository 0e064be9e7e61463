"""Output for people."""

import re

import pytest

from harness import SOCKET

COMMANDS = ["init", "plan", "apply", "boundary", "revert", "witness", "attempt", "status",
            "verify", "key"]
COLOUR = re.compile(rb"\x1b\[[0-9;]*m")


def test_help_everywhere(host):
    overview = host.stranger.cli("--help").stdout
    for command in COMMANDS:
        assert command in overview
        assert f"isolation {command}" in host.stranger.cli(command, "--help").stdout
    assert "--socket" in host.stranger.run("isolationd", "--help").stdout


@pytest.mark.parametrize("arguments, cause", [
    (["witnes"], "witnes"), (["witness", "--jsno"], "--jsno"), (["revert", "app"], "app"),
    (["verify"], "--key"), (["verify", "--key", "/none.pub"], "/none.pub"),
])
def test_a_wrong_call(host, arguments, cause):
    assert cause in host.owner.cli(*arguments, code=2).stderr


def test_no_service(host):
    host.up()
    host.service.kill()
    for command in ("witness", "status", "apply"):
        assert str(SOCKET) in host.owner.cli(command, code=2).stderr


def test_the_table_is_short_and_puts_failures_first_with_their_fix(applied, app):
    host = applied
    passing = host.owner.cli("witness").stdout
    assert "PASSED" in passing and len(passing.splitlines()) < 15
    for number in range(300):
        (app / f"a-new-file-{number}").touch()
    host.root.run("setfacl", "-m", "u:agent:r", app / ".env")
    table = host.owner.cli("witness", code=1).stdout
    assert "FAILED" in table and "isolation apply" in table and len(table.splitlines()) < 80
    assert "app/.env" in table.split("a-new-file")[0]


def test_colour_only_on_a_terminal_and_not_with_no_color(applied):
    owner = applied.owner
    assert COLOUR.search(owner.on_terminal("isolation", "witness")[1])
    assert not COLOUR.search(owner.on_terminal("isolation", "witness", env={"NO_COLOR": "1"})[1])
    assert "\x1b" not in owner.cli("witness", env={"TERM": "xterm-256color"}).stdout
