"""Judges warptop's readings of whole GPUs."""

from __future__ import annotations

import statistics
from datetime import datetime
from typing import NamedTuple

from .observation import MIB, Object, Observation, mean, show
from .results import Unjudged, expect
from .smi import is_known, number

DUTY_SLACK = 15  # percentage points


class Field(NamedTuple):
    key: str  # warptop's
    slack: float = 0  # in nvidia-smi's unit
    scale: float = 1  # warptop's units in one of nvidia-smi's


FIELDS = {
    "name": Field("name"),
    "pci.bus_id": Field("pci_bus_id"),
    "utilization.gpu": Field("util_percent", 10),
    "utilization.memory": Field("memory_bus_percent", 10),
    "utilization.encoder": Field("encoder_percent", 10),
    "utilization.decoder": Field("decoder_percent", 10),
    "memory.total": Field("memory_total_bytes", 1, MIB),
    "memory.reserved": Field("memory_reserved_bytes", 1, MIB),
    "memory.used": Field("memory_used_bytes", 16, MIB),
    "memory.free": Field("memory_free_bytes", 16, MIB),
    "temperature.gpu": Field("temperature_celsius", 3),
    "temperature.memory": Field("memory_temperature_celsius", 3),
    "fan.speed": Field("fan_percent", 5),
    "power.draw": Field("power_watts", 10),
    "enforced.power.limit": Field("power_limit_watts", 1),
    "power.default_limit": Field("power_limit_default_watts", 1),
    "pstate": Field("performance_state"),
    "clocks.sm": Field("sm_clock_mhz", 60),
    "clocks.mem": Field("memory_clock_mhz", 60),
    "clocks.max.sm": Field("sm_clock_max_mhz"),
    "clocks.max.mem": Field("memory_clock_max_mhz"),
    "pcie.link.gen.current": Field("pcie_generation"),
    "pcie.link.gen.max": Field("pcie_generation_max"),
    "pcie.link.width.current": Field("pcie_width"),
    "pcie.link.width.max": Field("pcie_width_max"),
    "persistence_mode": Field("persistence_mode"),
    "ecc.errors.corrected.volatile.total": Field("ecc_corrected_count"),
    "ecc.errors.uncorrected.volatile.total": Field("ecc_uncorrected_count"),
    "remapped_rows.pending": Field("row_remap_pending"),
    "remapped_rows.failure": Field("row_remap_failed"),
    "retired_pages.pending": Field("page_retirement_pending"),
}
THROTTLE_FIELDS = ["clocks_event_reasons.active", "clocks_throttle_reasons.active"]
THROTTLE_BITS = [
    "idle", "application_clocks", "power_cap", "hw_slowdown", "sync_boost", "sw_thermal",
    "hw_thermal", "power_brake", "display_clock",
]  # fmt: skip
ASKED = ["uuid", *FIELDS, *THROTTLE_FIELDS, "gpu_recovery_action"]


def disagreement(field: Field, gpus: list[Object], texts: list[str]) -> str | None:
    """The two are not read at the same instant, so warptop's median may be anywhere in range."""
    ours = [gpu[field.key] for gpu in gpus]
    known = [value for value in ours if value is not None]
    theirs = sorted({text for text in texts if is_known(text)})
    if not theirs:
        return f"warptop has {known[0]} where nvidia-smi has nothing" if known else None
    if len(known) < len(ours):
        is_excused = known and not all(map(is_known, texts))  # both have it only at times
        return None if is_excused else f"unknown where nvidia-smi has {theirs[0]}"
    if isinstance(known[0], str):
        return None if set(known) == set(theirs) else f"{known[0]} against {theirs[0]}"

    middle = statistics.median_low(known) / field.scale
    numbers = [value for value in map(number, theirs) if value is not None]
    low, high = min(numbers), max(numbers)
    if low - field.slack <= middle <= high + field.slack:
        return None
    return f"{middle:g} against {low:g}" + (f" to {high:g}" if high > low else "")


def readings(seen: Observation, uuid: str) -> str:
    gpus = seen.ours(uuid)
    wrong, absent = [], []
    for name, field in FIELDS.items():
        texts = seen.theirs(name, uuid)
        # Unified memory's figures are the host's.
        applies = any(texts) and not (gpus[0]["unified_memory"] and name.startswith("memory."))
        problem = disagreement(field, gpus, texts) if applies else None
        if problem:
            wrong.append(f"{name}: {problem}")
        elif not applies or not any(map(is_known, texts)):
            absent.append(name)
    expect(not wrong, "; ".join(wrong))
    agreed = f"{len(FIELDS) - len(absent)} agree with nvidia-smi"
    return agreed + (f", which has no {', '.join(absent)}" if absent else "")


def utilisation(seen: Observation) -> str:
    if not any(map(is_known, seen.theirs("utilization.gpu"))):
        raise Unjudged("nvidia-smi has no utilisation either, as under MIG")
    seen.bench.require_quiet()
    ours = mean(gpu["util_percent"] for gpu in seen.ours())
    agrees = ours is not None and abs(ours - seen.duty) <= DUTY_SLACK
    return expect(agrees, f"{show(ours)}% at a duty of {seen.duty}%")


def seconds_of(snapshot: Object) -> float:
    return datetime.strptime(snapshot["time"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()


def energy(seen: Observation) -> str:
    seen.require_support("nvmlDeviceGetTotalEnergyConsumption", "an energy counter")
    joules = [gpu["energy_joules"] for gpu in seen.ours()]
    expect(None not in joules, "unknown, though the driver has a counter")
    power = mean(map(number, seen.theirs("power.draw")))
    if power is None:
        raise Unjudged("nvidia-smi has no power to compare it with")
    seconds = seconds_of(seen.snapshots[-1]) - seconds_of(seen.snapshots[0])
    rate = (joules[-1] - joules[0]) / seconds
    reason = f"it grows by {rate:.0f} J/s, at {power:.0f} W by nvidia-smi"
    return expect(abs(rate - power) <= 0.25 * power + 5, reason)


def gpm(seen: Observation) -> str:
    """The load has a block on each SM, and uses no tensor core."""
    if seen.require_support("nvmlGpmQueryDeviceSupport", "GPM").get("values") != [1]:
        raise Unjudged("this GPU does not support GPM, which came with Hopper")
    sampling = "nvmlGpmMigSampleGet" if seen.bench.target.is_instance else "nvmlGpmSampleGet"
    if seen.require_support(sampling, "GPM samples")["code"] == 0:
        seen.require_support("nvmlGpmMetricsGet", "GPM metrics")
    devices = seen.devices()[1:]
    expected = {"graphics": seen.duty, "sm": seen.duty, "tensor": 0}
    if seen.bench.target.is_instance:
        expected = {"sm": seen.duty}  # all that warptop reads of an instance
    ours = {name: mean(each[f"{name}_activity_percent"] for each in devices) for name in expected}
    reason = "activity: " + ", ".join(f"{name} {show(ours[name])}%" for name in ours)
    expect(None not in ours.values(), f"{reason}, though the GPU supports GPM")
    seen.bench.require_quiet()
    agrees = all(abs((ours[name] or 0) - expected[name]) <= DUTY_SLACK + 5 for name in ours)
    return expect(agrees, f"{reason}, at a duty of {seen.duty}%")


def their_throttle_reasons(seen: Observation) -> list[set[str]]:
    masks = [number(text) for field in THROTTLE_FIELDS for text in seen.theirs(field)]
    return [
        {name for bit, name in enumerate(THROTTLE_BITS) if int(mask) >> bit & 1}
        for mask in masks
        if mask is not None
    ]


def throttle_reasons(seen: Observation) -> str:
    """Reasons come and go, but one that either shows throughout, the other must show at times."""
    theirs = their_throttle_reasons(seen)
    if not theirs:
        raise Unjudged("nvidia-smi has none")
    listed = [gpu["throttle_reasons"] for gpu in seen.ours()]
    expect(None not in listed, "unknown where nvidia-smi has them")
    ours = [set(reasons) & set(THROTTLE_BITS) for reasons in listed]
    our_any, their_any = set.union(*ours), set.union(*theirs)
    agrees = set.intersection(*ours) <= their_any and set.intersection(*theirs) <= our_any
    words = [", ".join(sorted(reasons)) or "none" for reasons in (our_any, their_any)]
    return expect(agrees, f"{words[0]} against nvidia-smi's {words[1]}")


def xid_registration(seen: Observation) -> str:
    """No Xid is provoked: that would be logged, and could get the machine drained."""
    code = seen.require_support("nvmlDeviceRegisterEvents", "Xid events")["code"]
    is_listening = all(gpu["xid_count"] is not None for gpu in seen.ours())
    expect(is_listening, f"warptop would miss an Xid; asked directly, the driver gives code {code}")
    return "warptop is registered for Xid events"
