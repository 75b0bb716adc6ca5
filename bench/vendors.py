"""What AMD's GPUs cost to watch, on a tree of plain files, and what NVIDIA's machines pay for that.

Give it the path of another build of warptop to compare with that on NVIDIA's simulated driver.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from rig import (
    BUILD,
    GPUS,
    WARPTOP,
    Env,
    measure_live,
    print_header,
    print_rows,
    simulated,
    sleepers,
    time_one_shots,
    write_scene,
)

sys.path.insert(0, str(BUILD.parent / "tests/program"))
from fake_drm import FakeDrm, gpu_metrics, opens
from fake_proc import FakeProc

PROCESSES = 32
UNRELATED = 3000
DESCRIPTORS = 8  # of each unrelated process
ROUNDS = 6
SHOWN = "--showuse --showtemp --showpower --showmeminfo vram --showpids"


def amd_machine(folder: Path, unrelated: int) -> Env:
    """Each process has opened every GPU, as ROCm does, and works on one."""
    folder.mkdir()
    machine = SimpleNamespace(folder=folder, env=simulated(str(folder)))
    machine.env["WARPTOP_SYS_ROOT"] = str(folder / "sys")
    drm, proc = FakeDrm(machine), FakeProc(machine)
    busy = {"gpu_busy_percent": 95, "mem_busy_percent": 40, "hwmon/power1_input": 600_000_000}
    busy["gpu_metrics"] = gpu_metrics((1, 3), 120, Q112=0)  # rocm-smi 5.2 crashes on later ones
    cards = [drm.mi300x(busy | {"mem_info_vram_used": 4 << 30}) for _ in range(GPUS)]
    for i in range(PROCESSES):
        ranks = {"OMPI_COMM_WORLD_RANK": i % GPUS, "PMIX_NAMESPACE": i // GPUS}
        drm.computes(proc.add(100 + i, env=ranks), cards[i % GPUS])
        for fd, card in enumerate(cards):
            opens(proc, 100 + i, card, i, fd, memory_vram="12 KiB", memory_gtt="2048 KiB")
    for pid in range(1000, 1000 + unrelated):
        proc.add(pid, "sleep 1000")
        for fd in range(DESCRIPTORS):
            proc.link(f"{pid}/fd/{fd}", "/dev/null")
    drm.prepare_for_rocm_smi()
    return dict(machine.env)


def live_cpu(views: dict[str, tuple[list[str], Env]]) -> dict[str, float]:
    """The views take turns at starting first, since that alone makes a few percent."""
    rows = list(views.items())
    turns = [turn % len(rows) for turn in range(ROUNDS)]
    rounds = [measure_live(dict(rows[turn:] + rows[:turn])) for turn in turns]
    return {name: statistics.median(each[name].cpu_ms for each in rounds) for name in views}


def compare_with_rocm_smi(title: str, env: Env) -> None:
    """Both read the tree as /sys. rocm-smi runs on the system's Python, as its package has it."""
    subprocess.run(["mount", "--bind", env["WARPTOP_SYS_ROOT"], "/sys"], check=True)
    rocm_smi = f"/usr/bin/python3 {shutil.which('rocm-smi')} {SHOWN}; true"
    answer = subprocess.run(rocm_smi, shell=True, capture_output=True, text=True, check=True).stdout
    if f"GPU[{GPUS - 1}]" not in answer or str(100 + PROCESSES - 1) not in answer:
        raise RuntimeError(f"rocm-smi did not read the tree:\n{answer}")
    commands = {"warptop status": [WARPTOP, "status"], "rocm-smi": ["sh", "-c", rocm_smi]}
    print_rows(title, "ms", time_one_shots(commands, env, 30), "warptop status")
    subprocess.run(["umount", "/sys"], check=True)


def compare_on_nvidia(folder: str, other: str) -> None:
    env = simulated(folder)
    with sleepers(PROCESSES) as pids:
        write_scene(env, pids)
        commands = {"other": [other, "status"], "this": [WARPTOP, "status"]}
        print_rows("NVIDIA, status", "ms", time_one_shots(commands, env, 1000), "other")
        views = {"other": ([other], env), "this": ([WARPTOP], env), "other again": ([other], env)}
        print_rows("NVIDIA, live view's CPU", "ms/s", live_cpu(views), "other")


def main() -> None:
    if "WARPTOP_OWN_MOUNTS" not in os.environ:
        command = ["unshare", "-rm", *sys.orig_argv]
        os.execvpe("unshare", command, os.environ | {"WARPTOP_OWN_MOUNTS": "1"})
    print_header()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        quiet = amd_machine(Path(folder, "quiet"), 0)
        crowded = amd_machine(Path(folder, "crowded"), UNRELATED)
        compare_with_rocm_smi("AMD, one shot", quiet)
        compare_with_rocm_smi(f"AMD, one shot, {UNRELATED} more", crowded)
        views = {"alone": ([WARPTOP], quiet), f"{UNRELATED} more": ([WARPTOP], crowded)}
        print_rows("AMD, live view's CPU", "ms/s", live_cpu(views), "alone")
        if sys.argv[1:]:
            compare_on_nvidia(folder, sys.argv[1])


if __name__ == "__main__":
    main()
