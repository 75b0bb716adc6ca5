"""Compares warptop with nvidia-smi on a real GPU, under a small load. It needs no network."""

from __future__ import annotations

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("WARPTOP_BUILD", Path(__file__).resolve().parents[2] / "build"))
RESULTS = Path(os.environ.get("OUT", BUILD / "check-gpu"))
MIB = 1 << 20

# nvidia-smi's field: warptop's key, its units in one of nvidia-smi's, and the tolerance in those.
NUMBERS = {
    "memory.total": ("memory_total_bytes", MIB, 1),
    "memory.used": ("memory_used_bytes", MIB, 16),
    "memory.free": ("memory_free_bytes", MIB, 16),
    "utilization.gpu": ("util_percent", 1, 15),
    "temperature.gpu": ("temperature_celsius", 1, 3),
    "power.draw": ("power_watts", 1, 30),
    "enforced.power.limit": ("power_limit_watts", 1, 1),
    "fan.speed": ("fan_percent", 1, 5),
    "clocks.sm": ("sm_clock_mhz", 1, 150),
    "clocks.max.sm": ("sm_clock_max_mhz", 1, 0),
    "clocks.mem": ("memory_clock_mhz", 1, 150),
    "pcie.link.gen.max": ("pcie_generation_max", 1, 0),
    "pcie.link.width.current": ("pcie_width", 1, 0),
}
TEXTS = {"uuid": "uuid", "name": "name", "pci.bus_id": "pci_bus_id"}

# What `warptop smi` must print byte for byte, and what is saved from both for reading side by side.
FIXED = "uuid,serial,vbios_version,compute_cap,pci.device_id,memory.total,power.max_limit"
SAME_BYTES = ["-L", f"--query-gpu={FIXED} --format=csv"]
MOVING = [
    "",
    "-q -d MEMORY,UTILIZATION,TEMPERATURE,POWER,CLOCK,PIDS",
    "dmon -c 1 -s pucvmet -o DT",
    "pmon -c 1 -s um -o DT",
]

Row = dict[str, str]
Verdict = tuple[bool, str]


def output(*command: str | Path) -> str:
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, timeout=120, check=False
    ).stdout


def ask_smi(what: str, fields: list[str]) -> list[Row]:
    text = output(
        "nvidia-smi", f"--query-{what}={','.join(fields)}", "--format=csv,noheader,nounits"
    )
    return list(csv.DictReader(text.splitlines(), fields, skipinitialspace=True))


def number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def compare_number(
    label: str, ours: float | None, around: list[str], scale: int, slack: int
) -> Verdict:
    """nvidia-smi is asked before and after warptop, and a moving value may lie between the two."""
    theirs = [value for value in map(number, around) if value is not None]
    if ours is None or not theirs:
        return ours is None and not theirs, f"{label}: warptop {ours}, nvidia-smi {around}"
    agrees = min(theirs) - slack <= ours / scale <= max(theirs) + slack
    return agrees, f"{label}: warptop {ours / scale:g}, nvidia-smi {around}"


def compare_gpu(gpu: dict[str, Any], before: Row, after: Row) -> list[Verdict]:
    label = f"GPU {gpu['index']}"
    verdicts = [
        (
            gpu[key] == before[field],
            f"{label} {field}: warptop {gpu[key]}, nvidia-smi {before[field]}",
        )
        for field, key in TEXTS.items()
    ]
    for field, (key, scale, slack) in NUMBERS.items():
        if not (gpu["unified_memory"] and field.startswith("memory.")):
            verdicts.append(
                compare_number(
                    f"{label} {field}", gpu[key], [before[field], after[field]], scale, slack
                )
            )
    return verdicts


def compare_processes(snapshot: dict[str, Any], listed: list[Row], load_pid: int) -> list[Verdict]:
    verdicts = []
    for row in snapshot["processes"]:
        theirs = [
            app["used_memory"]
            for app in listed
            if (app["pid"], app["gpu_uuid"]) == (str(row["pid"]), row["gpu_uuid"])
        ]
        if theirs:
            verdicts.append(
                compare_number(f"pid {row['pid']} memory", row["gpu_memory_bytes"], theirs, MIB, 16)
            )

    own = [row for row in snapshot["processes"] if row["pid"] == load_pid and row["resolved"]]
    if not own:
        notice = snapshot["host"]["pid_notice"]
        return [*verdicts, (notice is not None, f"the load's pid is not resolved: {notice}")]
    sm, memory = own[0]["sm_percent"], own[0]["gpu_memory_bytes"]
    return [
        *verdicts,
        (sm is None or sm > 0, f"the load's SM% is {sm}"),
        (memory is None or memory >= 256 * MIB, f"the load holds {memory} bytes"),
    ]


def check_under_load(load_pid: int) -> list[Verdict]:
    fields = [*TEXTS, *NUMBERS]
    warptop = BUILD / "warptop"
    before = ask_smi("gpu", fields)
    text = output(warptop, "status", "--json", "--window", "2")
    after = ask_smi("gpu", fields)
    listed = ask_smi("compute-apps", ["pid", "gpu_uuid", "used_memory"])
    (RESULTS / "snapshot.json").write_text(text)
    (RESULTS / "doctor.txt").write_text(output(warptop, "doctor", "-p", str(load_pid)))
    (RESULTS / "latencies.csv").write_text(output(BUILD / "tests/gpu/gpu_latencies"))
    if not text:
        return [(False, "warptop printed no snapshot")]

    snapshot = json.loads(text)
    gpus = [gpu for gpu in snapshot["gpus"] if gpu["state"] != "denied"]
    verdicts = [(len(gpus) == len(before), f"GPUs: warptop {len(gpus)}, nvidia-smi {len(before)}")]
    for gpu, earlier, later in zip(gpus, before, after):  # noqa: B905  (Python 3.9 has no `strict`)
        verdicts += compare_gpu(gpu, earlier, later)
    return verdicts + compare_processes(snapshot, listed, load_pid)


def compare_smi() -> list[Verdict]:
    programs: dict[str, list[str | Path]] = {
        "nvidia-smi": ["nvidia-smi"],
        "warptop-smi": [BUILD / "warptop", "smi"],
    }
    printed = []
    for name, program in programs.items():
        printed.append({flags: output(*program, *flags.split()) for flags in SAME_BYTES + MOVING})
        (RESULTS / f"{name}.txt").write_text("".join(printed[-1].values()))
    theirs, ours = printed
    return [
        (theirs[flags] == ours[flags], f"the bytes of smi {flags[:11]}") for flags in SAME_BYTES
    ]


def main() -> int:
    if not shutil.which("nvidia-smi") or "GPU 0" not in output("nvidia-smi", "-L"):
        print("check-gpu did not run: nvidia-smi is missing, or lists no GPU.")
        return 0

    RESULTS.mkdir(parents=True, exist_ok=True)
    with subprocess.Popen(
        [BUILD / "tests/gpu/gpu_load"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as load:
        started = load.stdout is not None and load.stdout.readline() == b"running\n"
        time.sleep(3 if started else 0)  # for clocks and power to settle
        verdicts = [(started, "the CUDA load starts"), *check_under_load(load.pid), *compare_smi()]

    failed = sum(not agrees for agrees, _ in verdicts)
    lines = [f"{'ok  ' if agrees else 'FAIL'} {words}" for agrees, words in verdicts]
    report = "\n".join([*lines, f"{len(verdicts) - failed} passed, {failed} failed", ""])
    (RESULTS / "comparison.txt").write_text(report)
    print(f"{report}The results and the driver's call latencies are in {RESULTS}.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
