"""A recording of a made-up day on two GPUs, for the picture of the page's past."""

import gzip
import json
import random
from typing import Any, NamedTuple

GIB = 1 << 30
HOUR = 3600
INTERVAL = 60


class Job(NamedTuple):
    number: int
    user: str
    name: str
    gpu: int
    first_hour: float
    last_hour: float
    sm_percent: int
    first_gib: int
    last_gib: int


JOBS = [
    Job(8801, "tomas", "sweep", 1, 0.5, 6, 55, 30, 30),
    Job(8812, "mira", "llama-8b", 0, 2, 17.2, 92, 52, 79),
    Job(8820, "ines", "eval", 1, 8, 9.5, 70, 22, 22),
    Job(8834, "tomas", "finetune", 1, 12, 25, 85, 61, 61),
]
LEAK = {
    "kind": "memory_growing",
    "severity": "warning",
    "gpu": 0,
    "job_id": "slurm:8812",
    "message": "slurm:8812 keeps taking GPU memory, and GPU 0 will be full in about an hour",
}


def describe(start: float) -> list[dict[str, Any]]:
    columns = {
        "host": [],
        "gpus": ["util_percent", "memory_used_bytes", "power_watts"],
        "processes": ["sm_percent", "gpu_memory_bytes"],
    }
    header = {"start": start, "source": "demo", "subject": "machine", "interval": INTERVAL}
    card = {"name": "NVIDIA H100 80GB HBM3", "state": "ok", "processes_state": "ok"}
    limits = {"memory_total_bytes": 80 * GIB, "power_limit_watts": 700}
    lines: list[dict[str, Any]] = [
        {"warptop_recording": 1, "columns": columns, **header},
        {"describe": "host", "id": 0, "name": "demo", "state": "ok"},
        {"describe": "findings", "id": 0, **LEAK},
    ]
    for gpu in (0, 1):
        lines.append(
            {"describe": "gpus", "id": gpu, "index": gpu, "uuid": f"GPU-{gpu}", **card, **limits}
        )
    for job in JOBS:
        process = {"pid": job.number, "gpu": job.gpu, "type": "C", "resolved": True}
        owner = {"user": job.user, "job_id": f"slurm:{job.number}", "job_name": job.name}
        lines.append({"describe": "processes", "id": job.number, **process, **owner})
    return lines


def sample(start: float, second: int, noise: random.Random) -> dict[str, Any]:
    hour = second / HOUR
    gpus = [[0, 0, 0, 70], [1, 0, 0, 70]]
    processes = []
    for job in JOBS:
        share = (hour - job.first_hour) / (job.last_hour - job.first_hour)
        if 0 <= share < 1:
            sm = job.sm_percent + noise.randint(-8, 8)
            memory = int(GIB * (job.first_gib + share * (job.last_gib - job.first_gib)))
            gpus[job.gpu] = [job.gpu, sm, memory, 70 + 6 * sm]
            processes.append([job.number, sm, memory])
    findings = [[0]] if 16.2 <= hour < 17.2 else []
    times = {"time": start + second, "uptime": second}
    return {**times, "host": [[0]], "gpus": gpus, "processes": processes, "findings": findings}


def made_up_day(end: float) -> bytes:
    """The 24 hours before that Unix time."""
    start, noise = end - 24 * HOUR, random.Random(1)
    samples = [sample(start, second, noise) for second in range(0, 24 * HOUR, INTERVAL)]
    lines = [*describe(start), *samples, {"end": True}]
    return gzip.compress("".join(json.dumps(line) + "\n" for line in lines).encode())
