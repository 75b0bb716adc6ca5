"""Judges `warptop why`, and the readings by which it tells a spinning GPU from a working one."""

from __future__ import annotations

import json

from .observation import Object, Observation, mean, show
from .process_checks import require_samples, rows_by_pid, their_pids
from .results import Unjudged, expect

# What the rule for a hang takes to be spinning, in percent.
LEAST_UTILISATION, MOST_MEMORY_BUS, MOST_POWER = 98, 1, 35
SIGNS = ["util_percent", "memory_bus_percent", "power_watts", "power_limit_watts"]
NOT_WELL = 5  # why's exit code


def each_rank(seen: Observation) -> str:
    def figure(rows: list[Object], key: str) -> str:
        return show(mean(row[key] for row in rows))

    return "; ".join(
        f"rank {show(rows[0]['rank'])} has SM {figure(rows, 'sm_percent')}% "
        f"and CPU {figure(rows, 'cpu_percent')}%"
        for rows in rows_by_pid(seen).values()
    )


def spinning(seen: Observation) -> str:
    seen.bench.require_quiet()
    util, bus, watts, limit = (mean(gpu[key] for gpu in seen.ours()) for key in SIGNS)
    reason = (
        f"utilisation {show(util)}%, memory bus {show(bus)}%, "
        f"and {show(watts)} of {show(limit)} W; {each_rank(seen)}"
    )
    if util is None or bus is None or watts is None or not limit or seen.bench.target.is_instance:
        raise Unjudged(reason)
    is_cool = 100 * watts / limit < MOST_POWER
    return expect(util >= LEAST_UTILISATION and bus <= MOST_MEMORY_BUS and is_cool, reason)


def why(seen: Observation) -> str:
    bench = seen.bench
    bench.require_quiet()
    if bench.target.is_instance:
        raise Unjudged("the driver gives no utilisation under MIG")
    if not their_pids(seen) >= set(seen.loads):
        raise Unjudged("nvidia-smi does not list the load under its pid")
    about = ["-p", next(iter(seen.loads)), "--window", bench.seconds]
    output = bench.programs.run(bench.programs.warptop, "why", "--json", *about)
    expect(output.code in (0, NOT_WELL), f"it ended with code {output.code}", output.errors)

    job = json.loads(output.text)["jobs"][0]
    if job["verdict"] == "unknown":
        require_samples(seen)
        if any(gpu[key] is None for gpu in seen.ours() for key in SIGNS):
            raise Unjudged("the GPU lacks a reading that tells work from spinning")
    sleepers = [load.rank for load in seen.loads.values() if not load.duty]
    wanted = (NOT_WELL, "hang", sleepers) if seen.is_hung else (0, "healthy", [])
    reason = f"'{job['verdict']}' with the suspects {job['suspects']}, and code {output.code}"
    return expect((output.code, job["verdict"], job["suspects"]) == wanted, reason, job["message"])
