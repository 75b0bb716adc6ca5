"""Chooses the GPU for the loads, by what nvidia-smi and CUDA say."""

from __future__ import annotations

import os
import re
import time
from typing import NamedTuple

from .programs import Programs
from .smi import Row, Smi, number

JOB_MIB = 256  # a desktop's compute contexts are smaller
QUIET_PERCENT = 10
START_UP_SECONDS = 4  # a GPU reads busy while the driver starts it and scrubs its memory


class NoGpu(Exception):
    pass


class Target(NamedTuple):
    position: int  # nvidia-smi's index
    gpu_uuid: str
    uuid: str  # that of a MIG instance, where the GPU is split
    free_mib: float
    compute_mode: str
    has_jobs: bool
    is_quiet: bool  # nothing else works on it, so a load's shape is the GPU's

    @property
    def is_instance(self) -> bool:
        return self.uuid != self.gpu_uuid

    @property
    def digits(self) -> str:
        """Its UUID as gpu_load lists it."""
        return self.uuid[len("GPU-") :].replace("-", "")


def is_job(process: Row) -> bool:
    memory = number(process["used_memory"])
    return memory is None or memory >= JOB_MIB


def devices(programs: Programs, smi: Smi) -> list[Target]:
    """Every whole GPU, and every MIG instance."""
    listing = programs.run("nvidia-smi", "-L")
    parts = re.findall(r"(?m)^GPU (\d+):.*UUID: (.*)\)((?:\n +MIG.*)*)", listing.text)
    if not parts:
        raise NoGpu(f"nvidia-smi lists no GPU: {(listing.text + listing.errors).strip()}")
    rows = smi.ask("gpu", ["uuid", "memory.free", "utilization.gpu", "compute_mode"])
    listed = smi.processes()

    found = []
    for position, uuid, instances in parts:
        row = next((row for row in rows if row["uuid"] == uuid), {})
        free = number(row.get("memory.free", "")) or 0
        on_it = [process for process in listed if process["gpu_uuid"] == uuid]
        has_jobs = any(map(is_job, on_it))
        is_busy = (number(row.get("utilization.gpu", "")) or 0) >= QUIET_PERCENT
        is_quiet = not has_jobs and not is_busy
        uuids = re.findall(r"UUID: (.*)\)", instances) or [uuid]
        share = free / 8 if instances else free  # what the smallest instance has
        state = (share, row.get("compute_mode", ""), has_jobs, is_quiet)
        found += [Target(int(position), uuid, each, *state) for each in uuids]
    return found


def best(programs: Programs, smi: Smi, wanted: int | None, visible: list[str]) -> Target:
    candidates = [each for each in devices(programs, smi) if wanted in (None, each.position)]
    if not candidates:
        raise NoGpu(f"nvidia-smi lists no GPU {wanted}")
    return min(
        candidates, key=lambda each: (each.digits not in visible, each.has_jobs, not each.is_quiet)
    )


def choose(programs: Programs, smi: Smi, wanted: int | None) -> tuple[Target, str | None]:
    """Returns the device, and why no load may run on it if that is so."""
    visible = programs.run(programs.load, "--list").text.split()
    for _ in range(START_UP_SECONDS):
        target = best(programs, smi, wanted, visible)
        if target.is_quiet or target.has_jobs:
            break
        time.sleep(1)

    # Where CUDA does not start for any other reason, the loads are to fail and say why.
    if target.compute_mode == "Prohibited":
        return target, "the GPU's compute mode prohibits loads"
    if wanted is None and target.digits not in visible and "CUDA_VISIBLE_DEVICES" in os.environ:
        return target, "CUDA_VISIBLE_DEVICES leaves no GPU for the loads"
    if wanted is None and target.has_jobs:
        return target, "every GPU has a job; --gpu INDEX puts the loads on one all the same"
    return target, None
