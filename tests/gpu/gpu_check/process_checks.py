"""Judges what warptop says of the loads' own processes."""

from __future__ import annotations

from .device_checks import DUTY_SLACK
from .observation import MIB, Object, Observation, mean, show
from .results import Failure, Unjudged, expect
from .smi import memory_of, number

CONTEXT_MIB = 1024  # the most that CUDA takes for a process by itself
MEMORY_SLACK_MIB = 16
SHARING_SLACK = 25  # points; each of the driver's 6 samples a second credits one process alone


def newcomers(seen: Observation, snapshot: Object) -> dict[int, Object]:
    """In a container the loads may have the host's pids, so they are known by being new."""
    rows = [row for row in snapshot["processes"] if row["gpu_uuid"] == seen.bench.target.gpu_uuid]
    own = {row["pid"]: row for row in rows if row["pid"] in seen.loads and row["resolved"]}
    return own or {row["pid"]: row for row in rows if row["pid"] not in seen.bench.others}


def their_pids(seen: Observation) -> set[int]:
    return {int(row["pid"]) for row in seen.listed if row["pid"].isdigit()}


def rows_by_pid(seen: Observation) -> dict[int, list[Object]]:
    """Each load's row in every snapshot."""
    found = [newcomers(seen, snapshot) for snapshot in seen.snapshots]
    lasting = set.intersection(*map(set, found))
    if len(lasting) == len(seen.loads):
        return {pid: [rows[pid] for rows in found] for pid in sorted(lasting)}
    reason = f"warptop shows {len(lasting)} new processes for {len(seen.loads)} loads"
    if their_pids(seen) >= set(seen.loads):
        raise Failure(f"{reason}, all of which nvidia-smi lists")
    lists = seen.replies("nvmlDeviceGetComputeRunningProcesses")
    new = {entry[0] for reply in lists for entry in reply.get("values", [])} - seen.bench.others
    expect(len(new) != len(seen.loads), f"{reason}, all of which the driver lists")
    raise Unjudged(f"{reason}, which neither nvidia-smi nor the driver tells apart")


def attribution(seen: Observation) -> str:
    rows = [row for each in rows_by_pid(seen).values() for row in each]
    if all(row["resolved"] and row["pid"] in seen.loads for row in rows):
        return "each load is shown under its own pid"
    expect(not any(row["resolved"] for row in rows), "a load is shown as another process")
    expect(not their_pids(seen) & set(seen.loads), "unresolved, where nvidia-smi has the right pid")
    expect(seen.snapshots[-1]["host"]["pid_notice"], "unresolved, and warptop does not say why")
    raise Unjudged("the driver gives pids of another namespace, as warptop says")


def our_sm(seen: Observation) -> dict[int, float | None]:
    return {pid: mean(row["sm_percent"] for row in rows) for pid, rows in rows_by_pid(seen).items()}


def slack(seen: Observation) -> float:
    return SHARING_SLACK if len(seen.loads) > 1 else DUTY_SLACK


def sm_against_pmon(seen: Observation) -> str:
    """pmon has a dash both for an idle process and where it cannot tell."""
    agrees, words = True, []
    for pid, ours in our_sm(seen).items():
        column = seen.pmon.get(pid, [])
        if all(value is None for value in column):
            raise Unjudged("pmon has no figure for the load")
        theirs = sum(value or 0 for value in column) / len(column)
        agrees &= ours is not None and abs(ours - theirs) <= slack(seen)
        words.append(f"{show(ours)}% against {theirs:.0f}%")
    return expect(agrees, ", and ".join(words))


def require_samples(seen: Observation) -> None:
    """Ends the check if the loads' SM% cannot be known here."""
    seen.require_support("nvmlDeviceGetProcessUtilization", "per-process utilisation")
    samples = seen.replies("nvmlDeviceGetProcessUtilization")[0].get("values", [])
    if {sample[0] for sample in samples} >= set(rows_by_pid(seen)):
        return
    if seen.duty or seen.snapshots[-1]["host"]["pid_notice"]:
        raise Unjudged("the driver has no samples under the pids that it lists")


def sm_against_duty(seen: Observation) -> str:
    figures = list(our_sm(seen).values())
    known = [figure for figure in figures if figure is not None]
    if len(known) < len(figures):
        require_samples(seen)
        raise Failure("unknown, though the driver samples processes")
    seen.bench.require_quiet()
    share = seen.duty / len(known)
    agrees = all(abs(figure - share) <= slack(seen) for figure in known)
    agrees &= abs(sum(known) - seen.duty) <= DUTY_SLACK
    shown = " and ".join(f"{figure:.0f}%" for figure in known)
    return expect(agrees, f"{shown} at a duty of {seen.duty}%")


def memory(seen: Observation) -> str:
    [(pid, rows)], [load] = rows_by_pid(seen).items(), seen.loads.values()
    ours = rows[-1]["gpu_memory_bytes"]
    theirs = mean(memory_of(row) for row in seen.listed if row["pid"] == str(pid))
    if ours is None and theirs is None:
        raise Unjudged("nvidia-smi has no figure for the load either")
    expect(ours is not None, f"unknown where nvidia-smi has {show(theirs)} MiB")
    ours /= MIB
    agrees = load.held_mib <= ours <= load.held_mib + load.managed_mib + CONTEXT_MIB
    agrees &= theirs is None or abs(ours - theirs) <= MEMORY_SLACK_MIB
    reason = f"{ours:.0f} MiB against nvidia-smi's {show(theirs)}, with {load.held_mib} allocated"
    return expect(agrees, reason)


def managed_memory(seen: Observation) -> str:
    """Whether the driver credits it to the process or to nobody, warptop must show it somewhere."""
    [rows], [load] = rows_by_pid(seen).values(), seen.loads.values()
    used = mean(map(number, seen.theirs("memory.used")))
    if used is None or used < load.managed_mib:
        raise Unjudged("by nvidia-smi, the managed memory did not move to the GPU")
    credited, spare = rows[-1]["gpu_memory_bytes"], seen.ours()[-1]["memory_unattributed_bytes"]
    if credited is None:
        raise Unjudged("the process's memory is unknown")
    expect(spare is not None, "the memory that no process explains is unknown")
    reason = f"{credited / MIB:.0f} MiB is the process's and {spare / MIB:.0f} MiB is nobody's"
    return expect((credited + spare) / MIB >= load.managed_mib, f"{reason}, of {load.managed_mib}")
