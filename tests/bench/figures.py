"""Timing things side by side, and printing the figures."""

import statistics
import time


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def medians(runs, before=lambda name: None, **contestants):
    """Each contestant's median time. They take turns, so that noise falls on all alike.

    `before(name)` runs untimed ahead of each run.
    """
    times = {name: [] for name in contestants}
    for _ in range(runs):
        for name, function in contestants.items():
            before(name)
            times[name].append(seconds(function))
    return {name: statistics.median(each) for name, each in times.items()}


def record(job, figure, target="", holds=None):
    """One line of the result. A missed target is marked, and fails nothing."""
    mark = {None: "", True: "holds", False: "MISSED"}[holds]
    print(f"\n| {job} | {figure} | {target} | {mark} |", end="", flush=True)


def duration(value):
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.3g} ms"
