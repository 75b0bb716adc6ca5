"""What was used over a period of time. docs/recording.md says how each figure is counted."""

from __future__ import annotations

import json
import math
from ctypes import byref, c_char_p, c_void_p
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _display
from ._library import TIMELINE, check, library
from ._record import Record

if TYPE_CHECKING:
    import pandas


class Step(NamedTuple):
    """One step of a timeline. What is unknown is NaN."""

    time: float
    """Unix seconds at its end."""
    seconds: float
    """The same, from the first sample."""
    sm_percent: float
    """The mean."""
    gpu_memory_bytes: float
    """The peak."""


class GpuSummary(Record):
    """A whole GPU, with whatever others did on it."""

    host: str | None
    index: int
    uuid: str | None
    name: str | None
    util_percent_mean: float | None
    memory_used_peak_bytes: int | None
    memory_total_bytes: int | None
    power_watts_mean: float | None
    power_watts_peak: float | None
    energy_joules: float | None
    shared: bool


class ProcessSummary(Record):
    """One process on one GPU."""

    host: str | None
    gpu: int
    gpu_uuid: str | None
    pid: int
    rank: int | None
    user: str | None
    job_id: str | None
    command: str | None
    name: str | None = None
    """The kernel's short name for it."""
    seconds: float
    gpu_memory_peak_bytes: int | None
    sm_percent_mean: float | None


class FindingSummary(Record):
    kind: str
    message: str
    host: str | None
    gpu: int | None
    gpu_uuid: str | None
    pid: int | None
    job_id: str | None
    rank: int | None
    first_time: str
    seconds: float
    id: str | None = None
    severity: str | None = None
    since: str | None = None
    cure: str | None = None


class Account(Record):
    """A user's, a job's or a scheduler account's share of a recorded machine."""

    id: str | None = None
    name: str | None = None
    user: str | None = None
    account: str | None = None
    host: str | None = None
    """Only where jobs on several hosts have the same id."""
    allocated_gpu_hours: float | None = None
    """None unless a scheduler was seen to give it GPUs."""
    allocated_idle_hours: float | None = None
    gpu_hours: float
    share_gpu_hours: float | None = None
    """With a shared GPU's time divided evenly."""
    idle_hours: float | None
    energy_joules: float | None


class DepartedProcess(Record):
    host: str | None
    gpu: int
    pid: int
    rank: int | None
    command: str | None


class GpuMemory(Record):
    host: str | None
    index: int
    memory_used_bytes: int | None
    memory_total_bytes: int | None


class Departure(Record):
    """The process that left the GPU first, or several whose order is unknown."""

    message: str
    memory_message: str
    time: str
    """Of the sample by which they had gone."""
    seconds: float
    last_seen_time: str
    last_seen_seconds: float
    unseen_count: int
    """Other processes that could not be seen by then, and may have left earlier."""
    processes: list[DepartedProcess]
    gpus: list[GpuMemory]
    """Just before, on their hosts."""

    _lists = {"processes": DepartedProcess, "gpus": GpuMemory}


class Place(Record):
    """A line of the user's own code, and the library function that it called."""

    file: str | None
    line: int | None
    function: str | None
    call: str | None


class IdlePlace(Place):
    seconds: float
    """A mean over the processes."""
    share_percent: float | None


class LastPlace(Place):
    """Processes that were last seen at one place."""

    ranks: list[int]
    pids: list[int]
    is_worker: bool
    """Then `ranks` and `pids` are those of the workers' owners."""
    state: str | None
    waits_for: str | None
    hung: bool
    time: str
    seconds: float


class StackSummary(Record):
    """Where the time went while the GPU was idle, and where each process was last."""

    idle_seconds: float | None
    unknown_seconds: float
    """In which SM use was unknown, and so did not count."""
    idle_places: list[IdlePlace]
    worker_seconds: float | None
    worker_places: list[IdlePlace]
    last_places: list[LastPlace]
    unread_reason: str | None
    unread_cure: str | None

    _lists = {"idle_places": IdlePlace, "worker_places": IdlePlace, "last_places": LastPlace}


class KernelSummary(Record):
    """All runs of the kernels that have one name."""

    name: str
    count: int
    seconds: float
    launches_per_second: float | None
    mean_seconds: float
    share_percent: float | None


class Summary(Record):
    schema: int
    demo: bool
    command: str | None
    exit_code: int | None
    start_time: str | None
    seconds: float
    gap_seconds: float
    samples: int
    gpu_memory_peak_bytes: int | None
    """The highest sum over the processes that a sample saw."""
    gpu_memory_peak_per_gpu_bytes: int | None = None
    """The most on any one GPU."""
    sm_percent_mean: float | None
    """Weighted by time, per GPU in use."""
    sm_percent_p95: float | None
    idle_percent: float | None
    energy_joules: float | None
    """Of the whole GPUs in use."""
    energy_shared: bool
    processes_left_out: int
    gpu_memory_unknown_percent: float | None = None
    """Of the time on a GPU, the share in which a reading was missing; so are the next two."""
    sm_unknown_percent: float | None = None
    energy_unknown_percent: float | None = None
    gpus: list[GpuSummary]
    processes: list[ProcessSummary]
    findings: list[FindingSummary]
    users: list[Account]
    jobs: list[Account]
    accounts: list[Account]
    first_to_leave: Departure | None = None
    """Of a command or a tracker; None if no process was seen to leave."""
    stacks: StackSummary | None = None
    """None unless stacks were sampled."""
    kernels: list[KernelSummary] | None = None
    """The longest first. This and the next six are None without `warptop run --kernels`."""
    kernel_seconds: float | None = None
    communication_seconds: float | None = None
    copied_to_device_bytes: int | None = None
    copied_to_host_bytes: int | None = None
    kernel_records_dropped: int | None = None
    kernel_trace: dict[str, Any] | None = None
    """Each rank's figures, and why any has none; docs/kernels.md has the keys."""
    phases: dict[str, Summary]
    """A tracker's, in the order in which they first began."""
    timeline: list[Step]
    """Up to 360 steps, which grow longer as the time does."""

    _lists = {
        "gpus": GpuSummary,
        "processes": ProcessSummary,
        "findings": FindingSummary,
        "users": Account,
        "jobs": Account,
        "accounts": Account,
    }

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(data)
        self.phases = {name: Summary(phase) for name, phase in data.get("phases", {}).items()}
        self.timeline = []
        if departure := data.get("first_to_leave"):
            self.first_to_leave = Departure(departure)
        if stacks := data.get("stacks"):
            self.stacks = StackSummary(stacks)
        if kernels := data.get("kernels"):
            self.kernels = [KernelSummary(kernel) for kernel in kernels]

    @property
    def used_gpu(self) -> bool | None:
        """None if it could not be seen."""
        if self.processes or self.kernels:
            return True
        return False if any(finding.kind == "gpu_unused" for finding in self.findings) else None

    def to_dict(self) -> dict[str, Any]:
        """As `warptop report --json` prints it, and `phases` if there are any."""
        data = super().to_dict()
        del data["timeline"]
        return {key: value for key, value in data.items() if key != "phases" or value}

    def to_pandas(self) -> pandas.DataFrame:
        """The timeline."""
        return _display.data_frame([step._asdict() for step in self.timeline], Step._fields)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Summary) and other.to_dict() == self.to_dict()

    def __repr__(self) -> str:
        return _display.draw(self.to_dict(), _display.TEXT)

    def _repr_html_(self) -> str:
        return _display.draw(with_timeline(self), _display.HTML)


def with_timeline(summary: Summary) -> dict[str, Any]:
    """JSON has no NaN, so a step leaves out what is unknown."""
    steps = (step._asdict().items() for step in summary.timeline)
    timeline = [{key: value for key, value in step if not math.isnan(value)} for step in steps]
    return {**summary.to_dict(), "timeline": timeline}


def read_summary(handle: c_void_p) -> Summary:
    text = c_char_p()
    check(library().warptop_summary_json(handle, byref(text)))
    summary = Summary(json.loads(text.value or b""))
    get, keys = library().warptop_summary_get, [key.encode() for key in Step._fields]
    summary.timeline = [
        Step(*(get(handle, TIMELINE, row, key).number for key in keys))
        for row in range(library().warptop_summary_count(handle, TIMELINE))
    ]
    return summary
