"""Writes recordings as docs/recording-format.md describes them, apart from warptop's own writer."""

import gzip
import json
from datetime import UTC, datetime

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


def member(samples, processes=(), host="node1", gpu_count=1, ends=True, monitor_pid=1, **header):
    """`processes` are descriptions, whose ids count from 0."""
    start = {
        "warptop_recording": 1,
        "start": next(line["time"] for line in samples if "time" in line),
        "interval": 1,
    }
    lines = [
        start | {"subject": "machine", "columns": COLUMNS} | header,
        {"describe": "host", "id": 0, "name": host, "state": "ok", "monitor_pid": monitor_pid},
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
    (machine.folder / name).parent.mkdir(exist_ok=True)
    (machine.folder / name).write_bytes(b"".join(members))
    return name


def steady(first, end, util=50, **more):
    return member(
        [sample(second, [[0, util, 100, 100 * second, 0]]) for second in range(first, end)], **more
    )


def stamp(second):
    """The time of that second's sample, as warptop writes it."""
    return f"{datetime.fromtimestamp(START + second, UTC):%Y-%m-%dT%H:%M:%S}.000Z"


def story(first, end, jobs=(), findings=(), **more):
    """Each job and finding is (the seconds in which it is there, its description)."""
    described = [
        {"describe": "findings", "id": number, "host": more.get("host", "node1")} | facts
        for number, (_, facts) in enumerate(findings)
    ]
    samples = []
    for second in range(first, end):
        rows = [[number, 50, 1 << 30] for number, (when, _) in enumerate(jobs) if second in when]
        standing = [[number] for number, (when, _) in enumerate(findings) if second in when]
        gpu = [0, 50 * bool(rows), 100, 100 * second, len(rows)]
        samples.append(sample(second, [gpu], rows) | {"findings": standing})
    return member([*described, *samples], [facts for _, facts in jobs], **more)
