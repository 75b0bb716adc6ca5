"""Runs warptop and its peers on one simulated driver, and prints what each costs."""

import contextlib
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from rig import (
    BUILD,
    PEERS,
    WARM_UP_SECONDS,
    WARPTOP,
    Env,
    LiveCost,
    kept_awake,
    live_view,
    measure_live,
    print_header,
    print_rows,
    simulated,
    sleepers,
    time_one_shots,
    write_scene,
)

COUNTING_SECONDS = 60  # the longest period of any of warptop's readings
DAY_SPEED = 250
ROUNDS = 5

# The first is in NVIDIA's header, and the next two are one laptop's medians. The last is a guess
# that stands for the quick calls.
LATENCY_MS = {
    "nvmlDeviceGetPcieThroughput": 20,
    "nvmlDeviceGetGraphicsRunningProcesses": 4.5,
    "nvmlDeviceGetFanSpeed": 0.137,
    "*": 0.05,
}
VIEWS = {
    "warptop": [WARPTOP],
    "nvtop": [shutil.which("nvtop") or str(BUILD / "nvtop/usr/bin/nvtop"), "-d", "10"],
    "nvitop": [str(PEERS / "nvitop"), "-m", "--interval", "1"],
    "gpustat": [str(PEERS / "gpustat"), "-i", "1"],
}


def compare_one_shots(title: str, env: Env, runs: int) -> None:
    quick = {
        "bare loop": [str(BUILD / "bench/bare_loop")],
        "warptop status": [WARPTOP, "status"],
        "warptop status --json": [WARPTOP, "status", "--json"],
        "warptop ps": [WARPTOP, "ps"],
        "warptop smi": [WARPTOP, "smi"],
        "warptop run -- true": [WARPTOP, "run", "--", "true"],
    }
    slow = {"nvitop": [str(PEERS / "nvitop"), "-1"], "gpustat": [str(PEERS / "gpustat")]}
    times = time_one_shots(quick, env, runs) | time_one_shots(slow, env, 5)
    print_rows(title, "ms", times, "bare loop")


def compare_live(title: str, env: Env, names: list[str], rounds: int) -> None:
    """Of several rounds, it prints each one's ratio and the figures of the median one."""
    results = [measure_live({name: (VIEWS[name], env) for name in names}) for _ in range(rounds)]
    ratios = [costs[names[0]].cpu_ms / costs["nvtop"].cpu_ms for costs in results]
    costs = results[ratios.index(statistics.median_low(ratios))]
    print_rows(f"{title}, CPU", "ms/s", {name: costs[name].cpu_ms for name in names}, "nvtop")
    print_rows(f"{title}, PSS", "MiB", {name: costs[name].pss_mib for name in names}, "nvtop")
    if rounds > 1:
        print(f"| {title}, each round | {names[0]} | | {', '.join(f'{r:.2f}' for r in ratios)} |")


def compare_after_a_day(env: Env) -> None:
    """Only warptop's clock runs fast, since nvtop keeps no more than its graphs' width."""
    fast = {"LD_PRELOAD": str(BUILD / "sim/libfast_time.so"), "WARPTOP_SIM_SPEED": str(DAY_SPEED)}
    views = {"warptop": (VIEWS["warptop"], env | fast), "nvtop": (VIEWS["nvtop"], env)}
    costs = measure_live(views, warm_up_seconds=86400 / DAY_SPEED)
    print_rows("After a day, PSS", "MiB", {name: costs[name].pss_mib for name in views}, "nvtop")


def logged_calls(names: list[str], env: Env, pids: list[int]) -> dict[str, list[str]]:
    """It is a run of its own, because logging costs CPU. Without pids, the machine is idle."""
    with contextlib.ExitStack() as running:
        logs = {name: Path(env["HOME"], f"{name}.{len(pids)}.calls") for name in names}
        for name, log in logs.items():
            own = env | {"WARPTOP_SIM_SCENE": f"{log}.json"}
            write_scene(own, pids, log=str(log))
            running.enter_context(live_view(VIEWS[name], own))
        time.sleep(WARM_UP_SECONDS)
        before = {name: log.read_text().count("\n") for name, log in logs.items()}
        time.sleep(COUNTING_SECONDS)
        lines = {name: log.read_text().splitlines()[before[name] :] for name, log in logs.items()}
    return {name: [line.split()[1] for line in own] for name, own in lines.items()}


def latency_of(function: str) -> float:
    return next(ms for start, ms in LATENCY_MS.items() if function.startswith(start.rstrip("*")))


def compare_calls(env: Env, pids: list[int]) -> None:
    idle = logged_calls(list(VIEWS), env, [])
    counts = {name: len(made) / COUNTING_SECONDS for name, made in idle.items()}
    print_rows("Driver calls, idle", "/s", counts, "nvtop")
    calls = logged_calls(list(VIEWS), env, pids)
    counts = {name: len(made) / COUNTING_SECONDS for name, made in calls.items()}
    locked = {name: sum(map(latency_of, made)) / COUNTING_SECONDS for name, made in calls.items()}
    print_rows("Driver calls", "/s", counts, "nvtop")
    print_rows("Time that they would hold the lock", "ms/s", locked, "nvtop")
    for name, made in calls.items():
        samplings = made.count("nvmlDeviceGetPcieThroughput") / COUNTING_SECONDS
        print(f"| PCIe samplings | {name} | {samplings:.2f} /s | |")


def compare_sizes(env: Env, pids: list[int]) -> None:
    """One at a time, as two would share their memory. The usual case runs first and last."""

    def cost_with(on_gpus: list[int]) -> LiveCost:
        write_scene(env, on_gpus)
        return measure_live({"warptop": ([WARPTOP], env)})["warptop"]

    first = cost_with(pids)
    with sleepers(3000):
        costs = {"3,000 new processes": cost_with(pids)}
        time.sleep(120)
        costs["3,000 older processes"] = cost_with(pids)
        compare_one_shots("One shot, 3,000 other processes", env, 30)
    with sleepers(320) as many:
        costs["320 GPU processes"] = cost_with(many)
    costs["usual"] = LiveCost(*map(statistics.mean, zip(first, cost_with(pids))))
    print_rows("warptop's CPU", "ms/s", {name: c.cpu_ms for name, c in costs.items()}, "usual")
    print_rows("warptop's PSS", "MiB", {name: c.pss_mib for name, c in costs.items()}, "usual")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sleepers(32) as pids:
        env = simulated(folder)
        print_header()
        write_scene(env, pids)
        compare_one_shots("One shot", env, 200)
        compare_live("Live", env, ["warptop", "nvtop"], ROUNDS)
        compare_live("Live", env, ["nvitop", "gpustat", "nvtop"], 1)
        with kept_awake(pids):
            compare_live("Live, processes awake", env, ["warptop", "nvtop"], 1)
        compare_after_a_day(env)
        compare_calls(env, pids)
        compare_sizes(env, pids)

        write_scene(env, pids, lock=True, latency_ms=LATENCY_MS)
        compare_one_shots("Slow driver, one shot", env, 30)
        compare_live("Slow driver, live", env, ["warptop", "nvtop"], 1)


if __name__ == "__main__":
    main()
