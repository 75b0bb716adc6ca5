"""The stages of a check: which loads each runs, and what is judged under them."""

from __future__ import annotations

import time
from functools import partial
from typing import Callable, NamedTuple

from . import (
    command_checks,
    device_checks,
    hang_checks,
    kernel_checks,
    process_checks,
    timing,
    torch_checks,
    verdict_checks,
)
from .archive import Archive
from .observation import Bench, Load, Object, Observation, observe, probe
from .results import Result, Results, Unjudged, verdict_of

TIMED_CALLS = 7

CHECKS: dict[str, Callable[[Observation], str]] = {
    "utilisation": device_checks.utilisation,
    "energy": device_checks.energy,
    "GPM": device_checks.gpm,
    "throttle reasons": device_checks.throttle_reasons,
    "Xid registration": device_checks.xid_registration,
    "attribution": process_checks.attribution,
    "SM against pmon": process_checks.sm_against_pmon,
    "SM against the duty": process_checks.sm_against_duty,
    "process memory": process_checks.memory,
    "managed memory": process_checks.managed_memory,
    "findings": verdict_checks.findings,
    "pick": verdict_checks.pick,
    "doctor": verdict_checks.doctor,
    "serve": command_checks.serve,
    "spinning": hang_checks.spinning,
    "why": hang_checks.why,
}
DEVICE = ["utilisation", "energy", "GPM", "throttle reasons"]
SM = ["attribution", "SM against pmon", "SM against the duty"]
BUSY = Load(100, held_mib=1024, kernel="sweep")
HUNG_RANKS = [Load(100, held_mib=1, kernel="await", rank=0), Load(held_mib=1, rank=1)]


class Stage(NamedTuple):
    loads: list[Load]
    checks: list[str]  # besides the readings and the findings


WATCHED = {
    "idle": Stage([], [*DEVICE, "Xid registration", "pick", "doctor"]),
    "half": Stage([Load(50)], [*DEVICE, *SM]),
    "full": Stage([BUSY], [*DEVICE, *SM, "pick", "doctor", "serve", "why"]),
    "shared": Stage([Load(100)] * 2, ["utilisation", *SM]),
    "allocation": Stage([Load(held_mib=1024)], ["process memory", "SM against the duty", "pick"]),
    "managed": Stage([Load(30, managed_mib=2048)], ["process memory", "managed memory"]),
    "hang": Stage(HUNG_RANKS, ["spinning", "why"]),
}
FOLLOWED = {"run": command_checks.run, "tracker": command_checks.tracker}
TRACED: dict[str, dict[str, Callable[[Bench], str]]] = {
    "kernels": {
        "totals": kernel_checks.totals,
        "device": kernel_checks.device,
        "delay": kernel_checks.delay,
        "fork and exit": kernel_checks.fork_and_exit,
    },
    "long-kernels": {
        "spinning": kernel_checks.spinning,
        "time slicing": kernel_checks.time_slicing,
    },
    "overhead": {"large": kernel_checks.large_overhead, "tiny": kernel_checks.tiny_overhead},
    "torch": {
        "totals": torch_checks.totals,
        "overhead": torch_checks.overhead,
        "a later profiler": torch_checks.later_profiler,
    },
    "graphs": {"records": kernel_checks.graphs},
}
NAMES = [*WATCHED, *FOLLOWED, "smi"]


def fitted(load: Load, free_mib: float) -> Load:
    """Leaves a small GPU most of its memory. Unified memory has no figure, and is large."""
    most = int(free_mib / 3) or max(load.held_mib, load.managed_mib)
    return load._replace(held_mib=min(load.held_mib, most), managed_mib=min(load.managed_mib, most))


class Stages:
    def __init__(self, bench: Bench, refusal: str | None) -> None:
        self.bench = bench
        self.refusal = refusal  # why no load may run
        self.results, self.archive = Results(), Archive()
        self.milliseconds: dict[str, float] = {}

    def require_permission(self) -> None:
        if self.refusal:
            raise Unjudged(self.refusal)

    def probe(self, stage: str, seen: Observation) -> str:
        is_timed = stage in ("idle", "full")
        seen.probed = probed = probe(self.bench.programs, TIMED_CALLS if is_timed else 1)
        self.archive.add_replies(stage, probed)
        if is_timed:
            self.archive.add_lines(f"{stage}/call-times.csv", timing.driver_calls(probed))
        return "they are in the archive"

    def watch(self, name: str, stage: Stage) -> None:
        if stage.loads:
            self.require_permission()
        if len(stage.loads) > 1 and self.bench.target.compute_mode == "Exclusive_Process":
            raise Unjudged("the GPU's compute mode allows only one process")
        loads = [fitted(load, self.bench.target.free_mib) for load in stage.loads]
        running = [self.bench.start(load) for load in loads]
        time.sleep(self.bench.seconds / 4)  # for clocks and the driver's means to settle
        shapes = {program.pid: load for program, load in zip(running, loads)}
        seen = observe(self.bench, shapes, device_checks.ASKED)
        for program in running:
            program.require_running()
        self.archive.add_observation(name, seen)

        judge = partial(self.results.judge, name)
        judge("raw replies", partial(self.probe, name, seen))
        for index, uuid in enumerate(dict.fromkeys(row["uuid"] for row in seen.polls)):
            if uuid == self.bench.target.gpu_uuid or not stage.loads:
                judge(f"readings of GPU {index}", partial(device_checks.readings, seen, uuid))
        for check in [*stage.checks, "findings"]:
            judge(check, partial(CHECKS[check], seen))
        for program in running:
            program.finish()

    def compare_with_smi(self) -> None:
        self.results.judge("smi", "output", partial(command_checks.smi_bytes, self.bench))
        self.milliseconds = timing.commands(self.bench.programs)

    def run(self, name: str) -> None:
        try:
            if name in WATCHED:
                self.watch(name, WATCHED[name])
            elif name in FOLLOWED:
                self.require_permission()
                self.results.judge(name, "summary", partial(FOLLOWED[name], self.bench))
            elif name in TRACED:
                self.require_permission()
                for check, function in TRACED[name].items():
                    self.results.judge(name, check, partial(function, self.bench))
                    self.bench.programs.kill_all()
            else:
                self.compare_with_smi()
        except Exception as error:
            verdict = verdict_of(error)
            self.results.add(Result(name, "all", verdict.outcome, verdict.reason), verdict.aside)
        finally:
            self.bench.programs.kill_all()

    def summary(self, about: Object) -> Object:
        results = [result._asdict() for result in self.results.all]
        return {**about, "results": results, "milliseconds": self.milliseconds}
