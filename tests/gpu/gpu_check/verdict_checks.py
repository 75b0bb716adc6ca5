"""Judges the findings, `pick` and `doctor` by the evidence that nvidia-smi has."""

from __future__ import annotations

import json

from .device_checks import their_throttle_reasons
from .observation import Observation, mean
from .process_checks import require_samples, their_pids
from .results import Unjudged, expect
from .smi import is_known, number

FAULTS = {
    "remapped_rows.pending": "needs_repair",
    "remapped_rows.failure": "needs_repair",
    "retired_pages.pending": "needs_repair",
    "gpu_recovery_action": "needs_repair",
    "ecc.errors.uncorrected.volatile.total": "ecc",
}
HARDWARE_ALARMS = {"hw_thermal", "power_brake"}
SLOWDOWNS = {"power_cap", "hw_slowdown", "sw_thermal", *HARDWARE_ALARMS}
ABOUT_PROGRESS = {"hang", "rank_missing", "cpu_starved", "input_bound", "memory_growing"}
ABOUT_JOBS = {"idle_holder", "straggler", "ranks_share_gpu", *ABOUT_PROGRESS}
UNLISTED_MIB = 512
NO_FREE_GPU = 3  # pick's exit code


def reading(seen: Observation, field: str) -> float:
    return mean(map(number, seen.theirs(field))) or 0


def faults(seen: Observation, uuid: str = "") -> set[str]:
    """The kinds of critical finding that nvidia-smi's readings call for."""
    return {
        kind
        for field, kind in FAULTS.items()
        if all(is_known(text) and number(text) != 0 for text in seen.theirs(field, uuid))
    }


def required(seen: Observation) -> set[str]:
    reasons = their_throttle_reasons(seen)
    is_alarmed = reasons and all(each & HARDWARE_ALARMS for each in reasons)
    return faults(seen) | ({"throttled"} if is_alarmed else set())


def arguable(seen: Observation) -> set[str]:
    """The kinds of warning for which nvidia-smi shows some cause."""
    own = [row for row in seen.listed if row["gpu_uuid"] == seen.bench.target.gpu_uuid]
    unlisted = reading(seen, "memory.used") - sum(number(row["used_memory"]) or 0 for row in own)
    is_slow = reading(seen, "clocks.sm") < 0.8 * reading(seen, "clocks.max.sm")
    reasons = set().union(*their_throttle_reasons(seen)) & SLOWDOWNS
    causes = {
        "throttled": reasons - {"power_cap"} or (reasons and is_slow),
        "unattributed_memory": unlisted >= UNLISTED_MIB and not seen.loads,
        "hang": seen.is_hung,
        "straggler": seen.is_hung,
        "cpu_starved": seen.loads,  # as under a container's quota, which nvidia-smi cannot show
        "pcie_degraded": seen.loads
        and any(
            reading(seen, f"pcie.link.{what}.current") < reading(seen, f"pcie.link.{what}.max")
            for what in ("gen", "width")
        ),
    }
    kinds = {kind for kind, cause in causes.items() if cause}
    return kinds | ABOUT_JOBS if seen.bench.target.has_jobs else kinds


def findings(seen: Observation) -> str:
    uuid = seen.bench.target.gpu_uuid
    found = [f for each in seen.snapshots for f in each["findings"] if f["gpu_uuid"] == uuid]
    alarms = {f["kind"] for f in found if f["severity"] != "notice"}
    messages = "\n".join({f["kind"]: f["message"] for f in found}.values())
    missed, false = required(seen) - alarms, alarms - required(seen) - arguable(seen)
    expect(not missed, f"no {' or '.join(sorted(missed))}, which nvidia-smi's readings call for")
    expect(not false, f"nvidia-smi shows no cause for {', '.join(sorted(false))}", messages)
    kinds = sorted({f"{f['kind']} ({f['severity']})" for f in found})
    return f"{', '.join(kinds) or 'none'}, which fits nvidia-smi's readings"


def pick(seen: Observation) -> str:
    programs, target = seen.bench.programs, seen.bench.target
    output = programs.run(programs.warptop, "pick", "-g", target.gpu_uuid)
    expect(output.code in (0, NO_FREE_GPU), f"it ended with code {output.code}", output.errors)
    if seen.loads or required(seen) or (target.has_jobs and not target.is_instance):
        is_chosen = output.text.strip() == target.uuid
        verb = "chose" if is_chosen else "passed over"
        return expect(not is_chosen, f"it {verb} a GPU that is in use or unhealthy")
    if output.code and (target.is_taken or arguable(seen) or seen.listed):
        raise Unjudged("the GPU is not plainly free", output.errors)
    expect(output.code == 0, "it passed over a free, healthy GPU", output.errors)
    return expect(target.is_instance or output.text.strip() == target.uuid, "it chose a free GPU")


def doctor(seen: Observation) -> str:
    programs = seen.bench.programs
    about = [word for pid in seen.loads for word in ("-p", pid)]
    checks = json.loads(programs.run(programs.warptop, "doctor", "--json", *about).text)["checks"]
    problems = [check for check in checks if check["verdict"] == "problem"]
    messages = "\n".join(check["message"] for check in checks if check["verdict"] != "ok")
    if any(faults(seen, row["uuid"]) for row in seen.polls):
        has_seen_it = any(check["name"] == "gpus" for check in problems)
        return expect(has_seen_it, f"it {'names' if has_seen_it else 'misses'} a faulty GPU")

    names = ", ".join(sorted({check["name"] for check in problems}))
    expect(not problems, f"it finds a problem ({names}) on a machine that works", messages)
    if not seen.loads:
        return "it finds no problem"
    if not their_pids(seen) >= set(seen.loads):
        raise Unjudged("nvidia-smi does not list the load under its pid")
    [process] = [check for check in checks if check["name"] == "process"]
    is_seen = process["verdict"] == "ok"
    if not is_seen:
        require_samples(seen)
    return expect(
        is_seen, f"its verdict on a load that computes is '{process['verdict']}'", messages
    )
