"""Writes recordings as docs/recording-format.md describes them, apart from warptop's own writer."""

import gzip
import json

START = 1_800_000_000
COLUMNS = {
    "host": [],
    "gpus": ["util_percent", "power_watts", "energy_joules", "compute_process_count"],
    "processes": ["sm_percent", "gpu_memory_bytes"],
}


def sample(second, gpus, processes=(), clock_step=0):
    """A GPU is [id, util, watts, joules, processes], and a process is [id, SM%, bytes]."""
    times = {"time": START + second + clock_step, "uptime": 50 + second}
    return times | {"host": [[0]], "gpus": gpus, "processes": list(processes)}


def member(samples, processes=(), host="node1", gpu_count=1, ends=True, **header):
    """`processes` are descriptions, whose ids count from 0."""
    start = {
        "warptop_recording": 1,
        "start": next(line["time"] for line in samples if "time" in line),
        "interval": 1,
    }
    lines = [
        start | {"subject": "machine", "columns": COLUMNS} | header,
        {"describe": "host", "id": 0, "name": host, "state": "ok"},
    ]
    for index in range(gpu_count):
        facts = {"index": index, "uuid": f"GPU-{host}-{index}", "name": "H100", "state": "ok"}
        lines.append({"describe": "gpus", "id": index, "processes_state": "ok"} | facts)
    for number, facts in enumerate(processes):
        usual = {"pid": 100 + number, "gpu": 0, "type": "C", "resolved": True, "command": "app"}
        lines.append({"describe": "processes", "id": number} | usual | facts)
    lines += [*samples, *[{"end": True}] * ends]
    return gzip.compress("".join(json.dumps(line) + "\n" for line in lines).encode())


def save(machine, *members, name="r.jsonl.gz"):
    (machine.folder / name).write_bytes(b"".join(members))
    return name
