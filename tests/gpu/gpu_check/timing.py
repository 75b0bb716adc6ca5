"""Times warptop beside nvidia-smi, and lists what each driver call took. Nothing here is judged."""

from __future__ import annotations

import statistics
import time

from .observation import Object
from .programs import Programs

ROUNDS = 5
QUERY = ["--query-gpu=utilization.gpu,memory.used", "--format=csv"]


def commands(programs: Programs) -> dict[str, float]:
    """Median milliseconds. They take turns, so that all meet the same machine."""
    rivals = {
        "nvidia-smi": ["nvidia-smi"],
        "warptop status": [programs.warptop, "status"],
        "nvidia-smi --query-gpu": ["nvidia-smi", *QUERY],
        "warptop smi --query-gpu": [programs.warptop, "smi", *QUERY],
    }
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(ROUNDS):
        for name, command in rivals.items():
            began = time.perf_counter()
            programs.run(*command)
            times[name].append((time.perf_counter() - began) * 1000)
    return {name: round(statistics.median(each), 1) for name, each in times.items()}


def driver_calls(probed: Object) -> list[str]:
    """The lines of a CSV file, with the slowest call first."""
    replies = [(-1, reply) for reply in probed["system"]]
    for index, gpu in enumerate(probed["gpus"]):
        replies += [
            (index, reply) for each in [gpu["replies"], *(gpu["mig"] or [])] for reply in each
        ]
    timed = [(index, reply) for index, reply in replies if "median_microseconds" in reply]
    timed.sort(key=lambda pair: -pair[1]["median_microseconds"])
    return [
        "gpu,function,inputs,code,median_microseconds,max_microseconds",
        *(
            f"{'' if index < 0 else index},{reply['function']},"
            f"{' '.join(map(str, reply.get('inputs', [])))},{reply['code']},"
            f"{reply['median_microseconds']},{reply['max_microseconds']}"
            for index, reply in timed
        ),
    ]
