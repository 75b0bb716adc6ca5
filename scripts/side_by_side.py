"""Pictures warptop beside nvtop and nvitop, on one simulated machine. Needs `deps.sh bench`."""

import argparse
import json
import math
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from PIL import Image
from screenshot import THEMES, capture, paint

BUILD = Path(__file__).resolve().parent.parent / "build"
PROGRAMS = {
    "warptop": [str(BUILD / "warptop")],
    "nvtop": [shutil.which("nvtop") or str(BUILD / "nvtop/usr/bin/nvtop")],
    "nvitop": [str(Path(sys.executable).parent / "nvitop"), "-m"],
}
SIZES = [(80, 24), (120, 40), (200, 55)]
DESKTOP_CARD = {
    "name": "NVIDIA GeForce RTX 4090",
    "memory_total_mib": 24564,
    "power_limit_watts": 450,
    "fan": 62,
    "sm_clock_max": 3120,
    "memory_clock": 10501,
    "memory_clock_max": 10501,
    "pstate": 2,
    "pcie_generation": 4,
    "pcie_generation_max": 4,
}
SERVER_CARD = {
    "name": "NVIDIA H100 80GB HBM3",
    "memory_total_mib": 81559,
    "power_limit_watts": 700,
    "sm_clock_max": 1980,
    "memory_clock": 2619,
    "memory_clock_max": 2619,
    "pstate": 0,
    "pcie_generation": 5,
    "pcie_generation_max": 5,
    "gpm": {"sm_activity": {"between": [70, 80]}, "tensor": {"between": [40, 50]}},
}


class Scene:
    """A training job that pauses for checkpoints, with one slow rank; on a desktop, Xorg too."""

    def __init__(self, seconds: float) -> None:
        self.began, self.seconds = time.time(), int(seconds) + 10
        self.processes: list[subprocess.Popen[bytes]] = []

    def start(self, title: str, **env: Any) -> int:
        texts = {key: str(value) for key, value in env.items()}
        process = subprocess.Popen([title], executable="/bin/cat", stdin=subprocess.PIPE, env=texts)
        self.processes.append(process)
        return process.pid

    def steps(self, value: Callable[[int], float]) -> dict[str, Any]:
        return {"steps": [[self.began + t - 1, round(value(t))] for t in range(self.seconds)]}

    def gpu(self, index: int, count: int) -> dict[str, Any]:
        card: dict[str, Any] = DESKTOP_CARD if count <= 2 else SERVER_CARD
        is_slow = count > 1 and index == count // 2 + 1 - (count == 2)
        level = [
            (58 if is_slow and t > 40 else 93) + random.gauss(0, 2) for t in range(self.seconds)
        ]
        load = [4 if t % 50 in range(24, 29) else min(value, 100) for t, value in enumerate(level)]
        full = card["memory_total_mib"]
        rank = {"RANK": index, "LOCAL_RANK": index, "WORLD_SIZE": count, "SLURM_JOB_ID": 8812}
        trainer = {
            "pid": self.start("python train.py --model vit-large --lr 3e-4", **rank),
            "memory_mib": self.steps(lambda t: full * (0.1, 0.45, 0.66)[min(t // 9, 2)]),
            "sm": self.steps(lambda t: load[t]),
        }
        others = [("/usr/lib/xorg/Xorg :0", "G", 410), ("/usr/bin/gnome-shell", "G", 120)]
        others = (others if card is DESKTOP_CARD else []) + [("python -m ipykernel", "C", 1500)]
        clock = self.steps(lambda _: card["sm_clock_max"] * 0.85)
        return card | {
            "util": trainer["sm"],
            "memory_bus": self.steps(lambda t: load[t] * 0.45),
            "power_watts": self.steps(lambda t: card["power_limit_watts"] * (0.12 + load[t] / 125)),
            "temperature": self.steps(lambda t: 70 + index % 4 - 25 * math.exp(-t / 25)),
            "slowdown_temperature": 92,
            **dict.fromkeys(["sm_clock", "graphics_clock"], clock),
            **dict.fromkeys(["encoder", "decoder", "throttle", "compute_mode"], 0),
            **dict.fromkeys(["pcie_width", "pcie_width_max"], 16),
            **dict.fromkeys(["pcie_rx_kb", "pcie_tx_kb"], 6000),
            "processes": [
                {"pid": self.start(title), "type": kind, "memory_mib": mib, "sm": 0}
                for title, kind, mib in (others if index == 0 else [])
            ]
            + [trainer],
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gpus", type=int, nargs="+", default=[1, 2, 8, 16])
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    parser.add_argument("--seconds", type=float, default=125, help="that each runs for")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    scene = Scene(options.seconds)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(64) as pool:
        rows = {}
        for count in options.gpus:
            path = Path(folder, f"{count}.json")
            path.write_text(json.dumps({"gpus": [scene.gpu(i, count) for i in range(count)]}))
            env = ["env", f"LD_LIBRARY_PATH={BUILD}/sim/580", f"WARPTOP_SIM_SCENE={path}"]
            commands = [shlex.join([*env, *PROGRAMS[name]]) for name in options.programs]
            for width, height in SIZES:
                rows[f"{count}-{width}x{height}"] = [
                    pool.submit(capture, command, width, height, [], options.seconds)
                    for command in commands
                ]
        for name, screens in rows.items():
            for theme in THEMES:
                parts = [paint(screen.result(), theme) for screen in screens]
                whole = Image.new("RGB", (parts[0].width * len(parts), parts[0].height))
                for i, part in enumerate(parts):
                    whole.paste(part, (i * part.width, 0))
                whole.save(options.folder / f"{name}-{theme}.png")


if __name__ == "__main__":
    main()
