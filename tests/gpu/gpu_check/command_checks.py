"""Judges `run`, the Python tracker, `serve` and `smi`, as their users start them."""

from __future__ import annotations

import json
import re
import socket
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

from .device_checks import DUTY_SLACK
from .observation import MIB, Bench, Load, Object, Observation, mean, show
from .process_checks import CONTEXT_MIB
from .programs import PATIENCE, Program
from .results import Failure, Unjudged, expect
from .smi import memory_of, number

FOLLOWED = Load(duty=60, held_mib=256)
FOLLOWED_SLACK = 20  # points; the mean includes the time in which CUDA starts
TRACKER = """
import json, subprocess, sys, warptop
with warptop.track(interval=float(sys.argv[1])) as usage:
    subprocess.run(sys.argv[2:], check=True)
print(json.dumps(usage.summary().to_dict()))
"""
FIXED_FIELDS = "uuid,name,serial,vbios_version,pci.device_id,memory.total,power.max_limit"


def followed_load(bench: Bench) -> list[object]:
    return [bench.programs.load, *FOLLOWED.arguments(), "--seconds", bench.seconds]


class Reference(NamedTuple):
    """What nvidia-smi could tell of the load, under its own pid."""

    has_memory: bool
    has_sm: bool


def follow(bench: Bench, program: Program) -> tuple[str, Reference]:
    """Returns the program's output too."""
    program.wait_for("running\n")
    listed = [row for row in bench.smi.processes() if name_of(row["pid"]) == "gpu_load"]
    time.sleep(bench.seconds / 4)
    sampled = [row for row in bench.smi.pmon() if name_of(row["pid"]) == "gpu_load"]
    reference = Reference(any(map(memory_of, listed)), any(number(row["sm"]) for row in sampled))
    output = program.finish(bench.seconds + PATIENCE)
    expect(output.code == 0, f"it ended with code {output.code}", output.errors)
    return output.text, reference


def name_of(pid: str) -> str:
    try:
        return Path("/proc", pid, "comm").read_text(errors="replace").strip()
    except OSError:
        return ""


def judge_summary(bench: Bench, summary: Object, reference: Reference) -> str:
    sm, peak = summary["sm_percent_mean"], summary["gpu_memory_peak_bytes"]
    peak_mib = None if peak is None else peak / MIB
    reason = (
        f"SM {show(sm)}% and a peak of {show(peak_mib)} MiB, "
        f"at a duty of {FOLLOWED.duty}% with {FOLLOWED.held_mib} MiB allocated"
    )
    if peak_mib is None and not reference.has_memory:
        raise Unjudged(f"{reason}; nvidia-smi has no memory for the load's pid either")
    if peak_mib is None or not 0 <= peak_mib - FOLLOWED.held_mib <= CONTEXT_MIB:
        raise Failure(reason)
    if sm is None and not reference.has_sm:
        raise Unjudged(f"{reason}; pmon has no figure for the load either")
    expect(sm is not None, reason)
    bench.require_quiet()
    return expect(abs(sm - FOLLOWED.duty) <= FOLLOWED_SLACK, reason)


def run(bench: Bench) -> str:
    with tempfile.TemporaryDirectory() as folder:
        summary = Path(folder, "summary.json")
        command = [bench.programs.warptop, "run", "-d", bench.interval, "--summary", summary, "--"]
        program = bench.programs.start(*command, *followed_load(bench), device=bench.target.uuid)
        _, reference = follow(bench, program)
        return judge_summary(bench, json.loads(summary.read_text()), reference)


def tracker(bench: Bench) -> str:
    if sys.hexversion < 0x03090000:
        raise Unjudged("the Python package needs Python 3.9")
    command = [sys.executable, "-c", TRACKER, bench.interval, *followed_load(bench)]
    text, reference = follow(bench, bench.programs.start(*command, device=bench.target.uuid))
    return judge_summary(bench, json.loads(text.splitlines()[-1]), reference)


def require_loopback() -> None:
    try:
        with socket.socket() as listener:
            listener.bind(("127.0.0.1", 0))
            listener.listen()
            socket.create_connection(listener.getsockname(), 1).close()
    except OSError:
        raise Unjudged("this machine has no loopback network") from None


def fetch(url: str) -> str:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, timeout=5) as reply:
        return str(reply.read().decode())


def serve(seen: Observation) -> str:
    require_loopback()
    programs, uuid = seen.bench.programs, seen.bench.target.gpu_uuid
    server = programs.start(programs.warptop, "serve", "--listen", "127.0.0.1:0")
    url = server.wait_for(r"http://\S+(?=\n)")
    end = min(time.monotonic() + PATIENCE, programs.deadline)
    while uuid not in fetch(url + "/metrics"):
        expect(time.monotonic() < end, "its metrics lack the GPU")
        time.sleep(0.1)
    metrics, page, snapshot = (fetch(url + path) for path in ["/metrics", "/", "/api/snapshot"])
    server.kill()
    expect("<title>" in page and uuid in snapshot, "its page or its JSON lacks the GPU")

    words, agrees = [], True
    for name, field, scale, slack in [
        ("util_ratio", "utilization.gpu", 100, DUTY_SLACK),
        ("memory_used_bytes", "memory.used", 1 / MIB, 64),
    ]:
        sample = re.search(rf"(?m)^warptop_gpu_{name}\{{.*{uuid}.*\}} (\S+)$", metrics)
        ours = float(sample[1]) * scale if sample else None
        theirs = mean(map(number, seen.theirs(field)))
        if theirs is not None:
            agrees &= ours is not None and abs(ours - theirs) <= slack
            words.append(f"{field} {show(ours)} against {theirs:.0f}")
    if not words:
        raise Unjudged("nvidia-smi has neither utilisation nor memory")
    return expect(agrees, ", and ".join(words))


def smi_bytes(bench: Bench) -> str:
    programs = bench.programs
    for flags in [["-L"], [f"--query-gpu={FIXED_FIELDS}", "--format=csv"]]:
        ours, theirs = (
            programs.run(programs.warptop, "smi", *flags),
            programs.run("nvidia-smi", *flags),
        )
        differs = f"{flags[0].partition('=')[0]} differs from nvidia-smi's"
        expect(ours.text == theirs.text, differs, ours.text + theirs.text)
    return "-L and the fixed fields of --query-gpu are nvidia-smi's, byte for byte"
