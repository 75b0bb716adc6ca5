"""Runs a program that measures itself, with `warptop run --kernels` or without."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import NamedTuple, Sequence

from .observation import Bench, Object
from .programs import PATIENCE, Program
from .results import Failure, Unjudged, expect

MOST_OVERHEAD_PERCENT = 2
NO_CUPTI = "warptop found no CUPTI; WARPTOP_CUPTI can name one"


def measurements(program: Program, seconds: float) -> list[Object]:
    """The lines of JSON that it prints before it ends."""
    output = program.finish(seconds + PATIENCE)
    expect(output.code == 0, f"the program ended with code {output.code}", output.errors)
    return [json.loads(line) for line in output.text.splitlines() if line.startswith("{")]


def untraced(bench: Bench, command: Sequence[object]) -> Object:
    program = bench.programs.start(*command, device=bench.target.uuid)
    return measurements(program, bench.seconds)[0]


class Trace(NamedTuple):
    own: list[Object]  # what each process measured
    summary: Object

    @property
    def faults(self) -> str:
        """They may name paths, and so are for the screen only."""
        faults = (self.summary["kernel_trace"] or {}).get("faults", [])
        return "\n".join(fault["message"] for fault in faults)

    @property
    def launch_count(self) -> int:
        return sum(kernel["count"] for kernel in self.summary["kernels"] or [])

    def require_kernels(self) -> None:
        if "CUPTI library" in self.faults:
            raise Unjudged(NO_CUPTI, self.faults)
        if self.faults or not self.launch_count:
            raise Failure(
                f"the trace has {self.launch_count} kernels, and is not whole", self.faults
            )

    def require_all(self) -> str:
        self.require_kernels()
        launched = sum(each["count"] for each in self.own)
        dropped = self.summary["kernel_records_dropped"]
        reason = f"{self.launch_count} of {launched} kernels, with {dropped} records dropped"
        return expect(self.launch_count == launched and not dropped, reason)


class TracedRun:
    def __init__(self, bench: Bench, command: Sequence[object], devices: str = "") -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.summary = Path(self.folder.name, "summary.json")
        run = [bench.programs.warptop, "run", "--kernels", "--summary", self.summary, "--"]
        self.program = bench.programs.start(*run, *command, device=devices or bench.target.uuid)
        self.seconds = bench.seconds

    def finish(self, more_seconds: float = 0) -> Trace:
        with self.folder:
            own = measurements(self.program, self.seconds + more_seconds)
            return Trace(own, json.loads(self.summary.read_text()))


class Overhead(NamedTuple):
    """The fastest of several runs, each way."""

    plain_seconds: float
    traced_seconds: float
    noise_percent: float  # between the two fastest untraced runs

    @property
    def percent(self) -> float:
        return 100 * (self.traced_seconds / self.plain_seconds - 1)

    def judge(self, what: str) -> str:
        reason = (
            f"{self.percent:+.1f}% on {what}; untraced runs differ by {self.noise_percent:.1f}%"
        )
        if self.noise_percent > max(MOST_OVERHEAD_PERCENT, self.percent - MOST_OVERHEAD_PERCENT):
            raise Unjudged(reason)
        return expect(self.percent < MOST_OVERHEAD_PERCENT, reason)


def overhead_of(bench: Bench, command: Sequence[object], rounds: int) -> Overhead:
    """The runs alternate, so that a GPU that warms up slows both kinds."""
    bench.require_quiet()
    plain, traced = [], []
    for _ in range(rounds):
        trace = TracedRun(bench, command).finish()
        trace.require_kernels()
        traced.append(trace.own[0]["seconds"])
        plain.append(untraced(bench, command)["seconds"])
    plain.sort()
    return Overhead(plain[0], min(traced), 100 * (plain[1] / plain[0] - 1))
