"""isolation run on a real terminal."""

from pathlib import Path

import pytest
from harness import wait_until
from running import Terminal, agent_states


@pytest.mark.parametrize("view", ["", "--hide README.md"])
def test_a_full_screen_program_with_resizing_and_job_control(applied, view):
    terminal = Terminal(applied)
    applied.owner.write(Path("/tmp/lines"),
                        "".join(f"line {n}.\n" for n in range(1, 200)))
    terminal.type("stty -g >/tmp/before")
    terminal.type(f"isolation run {view} -- less /tmp/lines")
    terminal.shows("line 29.")
    assert terminal.tmux("display", "-p", "#{alternate_on}") == "1\n"
    terminal.tmux("resize-window", "-y", "40")
    terminal.shows("line 39.")
    terminal.press("C-z")
    terminal.shows("[1]+  Stopped")
    assert agent_states(applied) == ["T"]
    terminal.tmux("resize-window", "-y", "50")
    terminal.type("fg")
    terminal.shows("line 49.")
    terminal.press("G")
    terminal.shows("line 199.")
    terminal.press("q")
    terminal.prompts()
    terminal.type("stty -g | cmp - /tmp/before && echo restored")
    terminal.shows("restored")


def test_ctrl_c_ends_the_command_and_the_loop_round_it(applied):
    terminal = Terminal(applied)
    terminal.type("for i in 1 2; do isolation run sh -c 'echo waiting; exec sleep 100'; done")
    terminal.shows("waiting")
    terminal.press("C-c")
    terminal.prompts()
    terminal.type("echo status $?")
    terminal.shows("status 130")


def test_the_owners_terminal_never_reaches_the_agent(applied):
    terminal = Terminal(applied)
    owners = terminal.tmux("display", "-p", "#{pane_tty}").strip()
    for number, streams in enumerate(["", "</dev/null", ">/dev/null", "</dev/null 2>&1 | cat"]):
        terminal.type("isolation run sh -c 'l=$(readlink /proc/$$/fd/*); "
                      f"echo $l >/tmp/{number}' {streams}; echo ended {number}")
        terminal.shows(f"ended {number}")
        seen = open(f"/tmp/{number}").read().split()
        assert len(seen) >= 3 and owners not in seen
        assert len([name for name in seen if name.startswith("/dev/pts/")]) == [3, 2, 2, 0][number]


def test_a_pager_works_on_either_side_of_a_pipe(applied):
    terminal = Terminal(applied)
    for line in ("seq -f 'in %g.' 200 | isolation run less",
                 "isolation run sh -c 'seq -f \"in %g.\" 200; exec sleep 1' | less"):
        terminal.type(f"clear; stty -g >/tmp/before; {line}")
        terminal.shows("in 29.")
        terminal.press("G")
        terminal.shows("in 200.")
        terminal.press("q")
        terminal.prompts()
        terminal.type("stty -g | cmp - /tmp/before && echo restored")
        terminal.shows("restored")
        terminal.type("clear")
        wait_until(lambda: "restored" not in terminal.lines, "an empty screen")
    terminal.type("isolation run sh -c 'echo asking >&2; cat' | tr a-z A-Z")
    terminal.shows("asking")
    terminal.type("typed")
    terminal.press("C-d")
    terminal.shows("TYPED")


def test_a_background_job_runs_and_closing_the_terminal_hangs_up(applied):
    terminal = Terminal(applied)
    terminal.type("isolation run sh -c 'echo; echo behind; read a; echo got $a; exec sleep 100' &")
    terminal.shows("behind")
    terminal.type("fg")
    terminal.shows("isolation run")
    terminal.type("word")
    terminal.shows("got word")
    terminal.tmux("kill-server")
    wait_until(lambda: not agent_states(applied), "the command to end")
