"""Measures what the Python package costs its caller, beside nvitop's and NVIDIA's."""

import compileall
import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from rig import BUILD, Env, print_rows, sleepers, write_scene

PACKAGES = BUILD.parent / "python"


def median_ms(action: Callable[[], object], runs: int, pause: float = 0) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
        time.sleep(pause)
    return statistics.median(times) * 1000


def measure_imports(env: Env) -> None:
    """Each in a new interpreter, with its bytecode compiled as pip leaves it."""
    compileall.compile_dir(PACKAGES, quiet=1)
    statements = {
        "`import pynvml`": "import pynvml",
        "`import warptop`": "import warptop",
        "and all that `track` loads": "from warptop import track, __version__",
    }
    times: dict[str, list[float]] = {name: [] for name in statements}
    for _ in range(20):
        for name, statement in statements.items():
            code = f"from time import perf_counter as t; t0 = t(); {statement}; print(t() - t0)"
            seconds = subprocess.check_output([sys.executable, "-c", code], env=env)
            times[name].append(float(seconds) * 1000)
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    print_rows("Import", "ms", medians, "`import pynvml`")


def measure_snapshots(env: Env, pids: list[int]) -> None:
    """nvitop always reads PCIe traffic, which a real driver samples for 20 ms a call."""
    import nvitop

    import warptop

    logging.disable()  # nvitop lists the calls that the simulator lacks
    drivers = {"at once": {}, "PCIe in 20 ms": {"nvmlDeviceGetPcieThroughput": 20}}
    for driver, latencies in drivers.items():
        write_scene(env, pids, latency_ms=latencies)
        assert len(nvitop.take_snapshots().gpu_processes) == len(pids)
        assert len(warptop.snapshot().processes) == len(pids)
        takers: dict[str, tuple[Callable[[], object], int]] = {
            "warptop": (warptop.snapshot, 20),
            "warptop, with its processes decoded": (lambda: warptop.snapshot().processes, 20),
            "nvitop": (nvitop.take_snapshots, 3),
        }
        turns = [[median_ms(*taker) for taker in takers.values()] for _ in range(5)]
        medians = dict(zip(takers, map(statistics.median, zip(*turns))))
        print_rows(f"A snapshot; the driver answers {driver}", "ms", medians, "warptop")


def measure_metrics(env: Env, pids: list[int]) -> None:
    import warptop

    times = {}
    write_scene(env, pids)
    with warptop.track() as usage:
        for name, faults in {"driver answers": {}, "driver hangs": {"*": "hang"}}.items():
            write_scene(env, pids, faults=faults)
            time.sleep(1)
            times[f"{name}, in a tight loop"] = 1000 * median_ms(usage.metrics, 20000)
            times[f"{name}, every 5 ms"] = 1000 * median_ms(usage.metrics, 400, pause=0.005)
        write_scene(env, pids)
    print_rows("`metrics()`", "us", times, "driver answers, in a tight loop")


def main() -> None:
    if "WARPTOP_SIM_SCENE" not in os.environ:  # the loader reads its path only as a program starts
        with tempfile.TemporaryDirectory() as folder:
            env = {
                "LD_LIBRARY_PATH": str(BUILD / "sim/580"),
                "PYTHONPATH": str(PACKAGES),
                "PYTHONWARNINGS": "ignore",
                "WARPTOP_LIBRARY": str(BUILD / "libwarptop.so"),
                "WARPTOP_SIM_SCENE": str(Path(folder, "scene.json")),
            }
            subprocess.run([sys.executable, __file__], env=os.environ | env, check=True)
        return

    env = dict(os.environ)
    print("Simulated driver, 8 GPUs, 32 processes.\n")
    print("| Measure | Of | Figure | Ratio |\n|---|---|---|---|")
    measure_imports(env)
    with sleepers(32) as pids:
        measure_snapshots(env, pids)
        measure_metrics(env, pids)


if __name__ == "__main__":
    main()
