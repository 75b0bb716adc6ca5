"""What warptop, nvidia-smi and the driver itself say over the same few seconds."""

from __future__ import annotations

import json
import statistics
import sys
import time
from dataclasses import dataclass
from typing import Any, Dict, Iterable, NamedTuple

from .probe import NO_FUNCTION, NO_PERMISSION, NOT_SUPPORTED, Reply
from .programs import PATIENCE, Program, Programs
from .results import Failure, Unjudged, expect
from .smi import Row, Smi, sm_percents
from .target import Target

Object = Dict[str, Any]
MIB = 1 << 20
SNAPSHOTS = 8  # in each observation


class Load(NamedTuple):
    duty: int = 0  # percent of the time that a kernel runs
    held_mib: int = 0
    managed_mib: int = 0
    kernel: str = "spin"
    rank: int | None = None  # in a job of two

    def arguments(self) -> list[object]:
        memory = ["--hold", self.held_mib, "--managed", self.managed_mib]
        return ["--duty", self.duty, "--kernel", self.kernel, *memory]

    def variables(self) -> dict[str, str]:
        """torchrun's, which count before those of any scheduler that the kit runs under."""
        if self.rank is None:
            return {}
        place = {"RANK": str(self.rank), "LOCAL_RANK": str(self.rank), "WORLD_SIZE": "2"}
        return {"TORCHELASTIC_RUN_ID": "gpu-kit", **place}


class Bench(NamedTuple):
    """What every stage works with."""

    programs: Programs
    smi: Smi
    target: Target
    seconds: float  # that each load is watched for
    others: set[int]  # the pids that warptop showed before any load
    python: str  # the interpreter that may have PyTorch
    graph_records: int

    @property
    def interval(self) -> float:
        return self.seconds / SNAPSHOTS

    def start(self, load: Load) -> Program:
        program = self.programs.start(
            self.programs.load, *load.arguments(), device=self.target.uuid, **load.variables()
        )
        program.wait_for("running\n")
        return program

    def require_quiet(self) -> None:
        if not self.target.is_quiet:
            raise Unjudged("something else was working on the GPU")


def mean(values: Iterable[float | None]) -> float | None:
    """None unless all are known."""
    known = list(values)
    if not known or None in known:
        return None
    return statistics.mean(value or 0 for value in known)


def show(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.6g}"


@dataclass
class Observation:
    bench: Bench
    loads: dict[int, Load]  # by pid
    snapshots: list[Object]
    polls: list[Row]  # nvidia-smi's, of every GPU
    listed: list[Row]  # nvidia-smi's processes
    pmon: dict[int, list[float | None]]
    probed: Object | None = None

    @property
    def duty(self) -> int:
        return min(100, sum(load.duty for load in self.loads.values()))

    @property
    def is_hung(self) -> bool:
        return any(load.kernel == "await" for load in self.loads.values())

    def ours(self, uuid: str = "") -> list[Object]:
        """A GPU in each snapshot; by default the target's."""
        uuid = uuid or self.bench.target.gpu_uuid
        found = [gpu for each in self.snapshots for gpu in each["gpus"] if gpu["uuid"] == uuid]
        expect(len(found) == len(self.snapshots), "warptop lacks a GPU that nvidia-smi lists")
        return found

    def devices(self) -> list[Object]:
        """The target in each snapshot, be it a GPU or an instance."""
        target = self.bench.target
        parts = [part for gpu in self.ours() for part in [gpu, *gpu["mig"]]]
        found = [part for part in parts if part["uuid"] == target.uuid]
        expect(len(found) == len(self.snapshots), "warptop lacks an instance that nvidia-smi lists")
        return found

    def theirs(self, field: str, uuid: str = "") -> list[str]:
        uuid = uuid or self.bench.target.gpu_uuid
        return [row.get(field, "") for row in self.polls if row["uuid"] == uuid]

    def replies(self, function: str) -> list[Reply]:
        """The driver's own, about the target's GPU and its instances."""
        if not self.probed:
            raise Unjudged("the driver's raw replies are missing")
        gpu = self.probed["gpus"][self.ours()[0]["index"]]
        replies = [*gpu["replies"], *(reply for slot in gpu["mig"] or [] for reply in slot)]
        return [reply for reply in replies if reply["function"].startswith(function)]

    def require_support(self, function: str, what: str) -> Reply:
        """Only the driver's own word excuses an unknown that nvidia-smi cannot be asked about."""
        replies = self.replies(function)
        for reply in replies:
            if reply["code"] not in (NOT_SUPPORTED, NO_PERMISSION, NO_FUNCTION):
                return reply
        if any(reply["code"] == NO_PERMISSION for reply in replies):
            raise Unjudged(f"the driver does not permit {what} here")
        raise Unjudged(f"this GPU or driver does not support {what}")


def observe(bench: Bench, loads: dict[int, Load], fields: list[str]) -> Observation:
    programs = bench.programs
    stream = programs.start(programs.warptop, "stream", "-d", bench.interval, "-c", SNAPSHOTS + 1)
    rounds = max(1, round(bench.seconds))
    pmon = programs.start("nvidia-smi", "pmon", "-i", bench.target.gpu_uuid, "-c", rounds)
    polls = bench.smi.ask("gpu", fields)
    end = time.monotonic() + bench.seconds + PATIENCE
    while not stream.has_ended() and time.monotonic() < end:
        time.sleep(bench.interval / 2)
        polls += bench.smi.ask("gpu", fields)

    # The first figures of both reach back to before the load.
    output = stream.finish(1)
    snapshots = [json.loads(line) for line in output.text.splitlines()][1:]
    if len(snapshots) < SNAPSHOTS:
        raise Failure(f"warptop stream ended with code {output.code}", output.errors)
    columns = sm_percents(pmon.finish().text)
    columns = {pid: column[1:] or column for pid, column in columns.items()}
    return Observation(bench, loads, snapshots, polls, bench.smi.processes(), columns)


def probe(programs: Programs, repeats: int) -> Object:
    output = programs.run(sys.executable, "-m", "gpu_check.probe", repeats)
    expect(output.code == 0, f"asking the driver ended with code {output.code}", output.errors)
    return dict(json.loads(output.text))
