"""Judges kernel tracing by launches whose number is known, and whose time CUDA's events give."""

from __future__ import annotations

import json
import time
import uuid

from .observation import MIB, Bench, Object, show
from .results import Unjudged, expect
from .tracing import Trace, TracedRun, overhead_of

LARGE = 0.002  # seconds that a kernel lasts
LONGEST = 1  # the watchdog of a GPU with a display allows little more
TIME_SLACK_PERCENT = 3  # events also count the gaps between kernels
MOST_DELAY_SECONDS = 10
MOST_MICROSECONDS_A_LAUNCH = 25
MOST_LOST_MIB = 256
GRAPH_SECONDS = 90  # as in launches.c


def launches(bench: Bench, way: str, count: float, seconds_each: float) -> list[object]:
    return [bench.programs.launches, way, round(count), round(seconds_each * 1e9)]


def large_kernels(bench: Bench, way: str = "queued") -> list[object]:
    return launches(bench, way, bench.seconds / 8 / LARGE, LARGE)


def judge_time(bench: Bench, trace: Trace) -> str:
    counted = trace.require_all()
    ours, theirs = trace.summary["kernel_seconds"], trace.own[0]["event_seconds"]
    bench.require_quiet()
    reason = f"{counted}; {ours:.4f} s against {theirs:.4f} s between CUDA's events"
    return expect(abs(ours - theirs) <= theirs * TIME_SLACK_PERCENT / 100, reason)


def totals(bench: Bench) -> str:
    trace = TracedRun(bench, large_kernels(bench)).finish()
    trace.require_kernels()
    for key in ("to_device_bytes", "to_host_bytes"):
        ours, theirs = trace.summary[f"copied_{key}"], trace.own[0][key]
        expect(ours == theirs, f"copied_{key} is {ours}, and not {theirs}")
    names = [kernel["name"] for kernel in trace.summary["kernels"]]
    expect(names == ["spin"], f"the kernels are called {names}")
    return judge_time(bench, trace)


def device(bench: Bench) -> str:
    """Numbers the GPU otherwise than nvidia-smi does, if CUDA shows another to put before it."""
    target = bench.target
    visible = bench.programs.run(bench.programs.load, "--list").text.split()
    others = [f"GPU-{uuid.UUID(digits)}" for digits in visible if digits != target.digits]
    before = others[:1] if target.position == 0 and not target.is_instance else []
    command = launches(bench, "queued", 10, LARGE)
    trace = TracedRun(bench, command, ",".join([*before, target.uuid])).finish()
    trace.require_all()
    gpus = [line["gpu"] for line in trace.summary["kernel_trace"]["processes"]]
    reason = f"CUDA's device {len(before)} is GPU {target.position}, and is shown as {gpus}"
    return expect(gpus == [target.position], reason)


def live_trace(bench: Bench, run: TracedRun) -> Object:
    """What `warptop kernels` has of the run; nothing until it has something."""
    output = bench.programs.run(bench.programs.warptop, "kernels", "--json", "-p", run.program.pid)
    return dict(json.loads(output.text or "{}").get("kernel_trace") or {})


def delay(bench: Bench) -> str:
    """The GPU is hardly ever without a kernel, so a flush may never find a finished buffer."""
    run = TracedRun(bench, launches(bench, "singly", 60 / LARGE, LARGE))
    run.program.wait_for("running\n")
    began = time.monotonic()
    live: Object = {}
    while not (live.get("launch_count") or live.get("faults")):
        if time.monotonic() > began + MOST_DELAY_SECONDS:
            break
        live = live_trace(bench, run)
    waited = time.monotonic() - began
    run.finish().require_all()
    expect(bool(live.get("launch_count")), f"`warptop kernels` had none after {waited:.1f} s")
    return f"`warptop kernels` had them within {waited:.1f} s, aged {show(live['age_seconds'])} s"


def fork_and_exit(bench: Bench) -> str:
    """The last kernels end just before the program does."""
    trace = TracedRun(bench, large_kernels(bench, "fork")).finish()
    reason = trace.require_all()
    count = len(trace.summary["kernel_trace"]["processes"])
    return expect(count == 1, f"{reason}, in {count} trace")


def spinning(bench: Bench) -> str:
    """Flushes meet kernels that have not ended. Their time must not be shown as idle, or lost."""
    count = max(1, round(bench.seconds / 2))
    run = TracedRun(bench, launches(bench, "queued", count, LONGEST))
    run.program.wait_for("running\n")
    time.sleep((count - 1) * LONGEST / 2)
    live = live_trace(bench, run)
    reason = judge_time(bench, run.finish())
    idle = live.get("time_percent", {}).get("idle")
    seen = f"midway {show(live.get('launch_count'))} had come, with {show(idle)}% idle"
    return expect(not live.get("launch_count") or (idle or 0) < 50, f"{reason}; {seen}")


def time_slicing(bench: Bench) -> str:
    """These kernels outlast a turn on the GPU. Near 200%, each includes the other's turns."""
    if bench.target.compute_mode == "Exclusive_Process":
        raise Unjudged("the GPU's compute mode allows only one process")
    twice = ["/bin/sh", "-c", '"$@" & "$@" && wait $!', "sh"]
    command = launches(bench, "queued", bench.seconds / 4 / 0.02, 0.02)
    trace = TracedRun(bench, [*twice, *command]).finish()
    counted = trace.require_all()
    share = 100 * trace.summary["kernel_seconds"] / max(each["seconds"] for each in trace.own)
    return f"{counted}; two processes' kernel time is {share:.0f}% of the time that they took"


def large_overhead(bench: Bench) -> str:
    return overhead_of(bench, large_kernels(bench), 3).judge("kernels of 2 ms")


def tiny_overhead(bench: Bench) -> str:
    count = bench.seconds * 25_000
    cost = overhead_of(bench, launches(bench, "queued", count, 0), 3)
    plain, traced = (1e6 * each / count for each in (cost.plain_seconds, cost.traced_seconds))
    reason = f"{cost.percent:+.0f}% on empty kernels: {traced:.2f} us a launch against {plain:.2f}"
    return expect(traced - plain <= MOST_MICROSECONDS_A_LAUNCH, reason)


def graphs(bench: Bench) -> str:
    """CUPTI has been seen to leak GPU memory on graphs, and to lose its times after 25 million."""
    command = launches(bench, "graphs", bench.graph_records, 0)
    trace = TracedRun(bench, command).finish(GRAPH_SECONDS)
    lost_mib = trace.own[0]["lost_bytes"] / MIB
    reason = f"{trace.require_all()}; the GPU's free memory fell by {lost_mib:.0f} MiB"
    if lost_mib > MOST_LOST_MIB:
        bench.require_quiet()
    expect(lost_mib <= MOST_LOST_MIB, reason)
    if trace.launch_count < bench.graph_records:
        raise Unjudged(f"{reason}; no more ran in {GRAPH_SECONDS} s")
    return reason
