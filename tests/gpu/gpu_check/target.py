"""Chooses the GPU for the loads, by what nvidia-smi and CUDA say."""

from __future__ import annotations

import os
import re
import time
from typing import NamedTuple

from .programs import Programs
from .smi import Smi, memory_of, number

JOB_MIB = 256  # a process that really computes holds more
FILLED = 0.3  # of the memory; more than a desktop takes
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
    is_filled: bool

    @property
    def is_taken(self) -> bool:
        """In a container, another's job shows only by its work and its memory."""
        return not self.is_quiet or self.is_filled

    @property
    def is_instance(self) -> bool:
        return self.uuid != self.gpu_uuid

    @property
    def digits(self) -> str:
        """Its UUID as gpu_load lists it."""
        return self.uuid[len("GPU-") :].replace("-", "")


def gpus_with_jobs(smi: Smi) -> set[str]:
    """Their UUIDs. A desktop's programs may compute too, but they also draw."""
    large = [row for row in smi.processes() if (memory_of(row) or JOB_MIB) >= JOB_MIB]
    drawing = {row["pid"] for row in smi.pmon() if "G" in row["type"]} if large else set()
    return {row["gpu_uuid"] for row in large if row["pid"] not in drawing}


def devices(programs: Programs, smi: Smi) -> list[Target]:
    """Every whole GPU, and every MIG instance."""
    listing = programs.run("nvidia-smi", "-L")
    parts = re.findall(r"(?m)^GPU (\d+):.*UUID: (.*)\)((?:\n +MIG.*)*)", listing.text)
    if not parts:
        raise NoGpu(f"nvidia-smi lists no GPU: {(listing.text + listing.errors).strip()}")
    fields = ["uuid", "memory.free", "memory.used", "utilization.gpu", "compute_mode"]
    rows, occupied = smi.ask("gpu", fields), gpus_with_jobs(smi)

    found = []
    for position, uuid, instances in parts:
        row = next((row for row in rows if row["uuid"] == uuid), {})
        free, used = (number(row.get(f"memory.{part}", "")) or 0 for part in ("free", "used"))
        has_jobs = uuid in occupied
        is_busy = (number(row.get("utilization.gpu", "")) or 0) >= QUIET_PERCENT
        is_quiet = not has_jobs and not is_busy
        uuids = re.findall(r"UUID: (.*)\)", instances) or [uuid]
        share = free / 8 if instances else free  # what the smallest instance has
        state = (
            share,
            row.get("compute_mode", ""),
            has_jobs,
            is_quiet,
            used > FILLED * (used + free),
        )
        found += [Target(int(position), uuid, each, *state) for each in uuids]
    return found


def best(programs: Programs, smi: Smi, wanted: int | None, visible: list[str]) -> Target:
    candidates = [each for each in devices(programs, smi) if wanted in (None, each.position)]
    if not candidates:
        raise NoGpu(f"nvidia-smi lists no GPU {wanted}")
    return min(
        candidates, key=lambda each: (each.digits not in visible, each.has_jobs, each.is_taken)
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
    if wanted is None and target.is_taken:
        return target, "every GPU is in use; --gpu INDEX puts the loads on one all the same"
    return target, None
