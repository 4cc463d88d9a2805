"""Timing whole processes against each other."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Job(NamedTuple):
    command: str  # for the shell; its output goes to a file
    did_the_work: Callable[[], bool]
    before: str = ""  # untimed


class Timing(NamedTuple):
    wall: float
    cpu: float  # of all its processes
    megabytes: float  # the peak of its largest process

    def __str__(self):
        scale, unit = (1000, "ms") if self.wall < 0.5 else (1, "s")
        return (
            f"{self.wall * scale:.3g} {unit} ({self.cpu * scale:.3g} CPU, {self.megabytes:.0f} MB)"
        )


def printed(lines):
    """A check that the last job printed so many lines."""
    return lambda: Path("output").read_bytes().count(b"\n") == lines


def said(text):
    return lambda: text in Path("output").read_text() + Path("errors").read_text()


def race(jobs, runs):
    """Each job's medians. The jobs alternate, after a first round that measures memory."""
    first, peaks = [], []
    for job in jobs:
        first.append(_once(job, "/usr/bin/time -q -f %M -o peak "))
        peaks.append(int(Path("peak").read_text()) / 1024)
    rounds = [[_once(job) for job in jobs] for _ in range(runs)] or [first]
    return [
        Timing(*map(statistics.median, zip(*own, strict=True)), peak)
        for own, peak in zip(zip(*rounds, strict=True), peaks, strict=True)
    ]


def _once(job, wrapper=""):
    subprocess.run(job.before, shell=True, check=True, capture_output=True)
    with open("output", "wb") as output, open("errors", "wb") as errors:
        command = [*wrapper.split(), "sh", "-c", job.command]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    if not job.did_the_work():
        sys.exit(f"This did not do its work: {job.command}\n{Path('errors').read_text()[-500:]}")
    return wall, usage.ru_utime + usage.ru_stime
