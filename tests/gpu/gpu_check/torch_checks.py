"""Judges kernel tracing on a PyTorch training loop, by torch.profiler and by the clock."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from .observation import Bench
from .programs import Programs
from .results import Unjudged, expect
from .tracing import TracedRun, overhead_of, untraced

COUNT_SLACK_PERCENT, TIME_SLACK_PERCENT = 1, 10  # the two figures come from separate runs
NO_TORCH, NO_CUDA = 3, 4
LOOP = str(Path(__file__).with_name("torch_loop.py"))


@lru_cache(maxsize=None)
def obstacle(programs: Programs, python: str, device: str) -> str | None:
    try:
        code = programs.start(python, LOOP, "probe", 0, device=device).finish().code
    except OSError:
        return "--python names no program"
    reasons = {NO_TORCH: "this Python has no PyTorch", NO_CUDA: "this PyTorch cannot use CUDA"}
    return f"{reasons[code]}; --python can name another" if code in reasons else None


def loop(bench: Bench, mode: str, steps_a_second: int) -> list[object]:
    reason = obstacle(bench.programs, bench.python, bench.target.uuid)
    if reason:
        raise Unjudged(reason)
    return [bench.python, LOOP, mode, round(bench.seconds * steps_a_second)]


def totals(bench: Bench) -> str:
    theirs = untraced(bench, loop(bench, "profiled", 2))
    trace = TracedRun(bench, loop(bench, "plain", 2)).finish()
    trace.require_kernels()
    if not theirs["count"]:
        raise Unjudged("torch.profiler saw no kernels")
    seconds = sum(kernel["seconds"] for kernel in trace.summary["kernels"])
    reason = (
        f"{trace.launch_count} kernels in {seconds:.3f} s, "
        f"against torch.profiler's {theirs['count']} in {theirs['kernel_seconds']:.3f} s"
    )
    expect(100 * abs(trace.launch_count / theirs["count"] - 1) <= COUNT_SLACK_PERCENT, reason)
    bench.require_quiet()
    return expect(100 * abs(seconds / theirs["kernel_seconds"] - 1) <= TIME_SLACK_PERCENT, reason)


def overhead(bench: Bench) -> str:
    return overhead_of(bench, loop(bench, "plain", 5), 2).judge("a training step")


def later_profiler(bench: Bench) -> str:
    """The loop takes its steps before the profile, in it, and after it."""
    trace = TracedRun(bench, loop(bench, "later", 2)).finish()
    seen = trace.own[0]["count"]
    reason = f"the program ran; torch.profiler saw {seen} kernels, and warptop {trace.launch_count}"
    if "profiler" in trace.faults:
        return f"{reason} and said that it lost CUPTI"
    trace.require_kernels()
    return expect(trace.launch_count >= 3 * seen, f"{reason} and reported no fault")
