"""A simulated GPU that follows the kit's loads, and can lie about them.

As a program it takes the place of the kit's gpu_load. It enters its load in two scenes, and then
becomes the real gpu_load. The truthful scene is for nvidia-smi, and the other for everything else.
"""

import contextlib
import copy
import fcntl
import json
import os
import sys
import time
from pathlib import Path

CONTEXT_MIB = 520


def truth(idle, loads):
    """`loads` has the options of each gpu_load, by pid."""
    gpu = copy.deepcopy(idle)
    wanted = sum(load["--duty"] for load in loads.values())
    duty = min(100, wanted)
    kernels = {load["--kernel"] for load in loads.values()}
    watts = 125 if "await" in kernels else 70 + 3 * duty
    gpu["memory_bus"] = 0.9 * duty if "sweep" in kernels else 0
    processes = [
        {
            "pid": int(pid),
            "memory_mib": CONTEXT_MIB + load["--hold"],
            "sm": load["--duty"] * duty / (wanted or 1),
        }
        for pid, load in loads.items()
    ]
    device = gpu["mig"][0] if "mig" in gpu else gpu
    device["processes"] = processes + device.get("processes", [])
    used = sum(each["memory_mib"] for each in device["processes"])
    used += sum(load["--managed"] for load in loads.values())
    gpu["memory_used_mib"] = device["memory_used_mib"] = used
    gpu |= {"util": duty, "power_watts": watts, "throttle": gpu["throttle"] | (0 if duty else 1)}
    gpu["energy_joules"] = {"per_second": watts, "since": time.time() - 1000}
    if "gpm" in gpu:
        device["gpm"] = {"graphics_activity": duty, "sm_activity": duty * 0.98, "tensor": 0}
    return gpu


def distorted(node, changes):
    """None drops a key, ["times", N] and ["plus", N] move it, and a dict changes what it holds."""
    node = dict(node)
    for key, change in changes.items():
        if change is None:
            node.pop(key, None)
        elif isinstance(change, list) and change[:1] in (["times"], ["plus"]):
            node[key] = node[key] * change[1] if change[0] == "times" else node[key] + change[1]
        elif isinstance(change, dict) and isinstance(node.get(key), list):
            node[key] = [distorted(each, change) for each in node[key]]
        elif isinstance(change, dict):
            node[key] = distorted(node.get(key, {}), change)
        else:
            node[key] = change
    return node


@contextlib.contextmanager
def changing(folder):
    """Yields the state, of `idle`, `both`, `lie`, `settings` and `loads`, and writes its scenes."""
    with open(folder / "state.json", "r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        state = json.load(file)
        yield state
        file.seek(0)
        file.truncate()
        json.dump(state, file)
        true = distorted(truth(state["idle"], state["loads"]), state["both"])
        for name, gpu in [("truth", true), ("scene", distorted(true, state["lie"]))]:
            (folder / "draft").write_text(json.dumps({"gpus": [gpu], **state["settings"]}))
            (folder / "draft").replace(folder / f"{name}.json")


def remove_at_exit(folder, pid):
    """The process that does it is no child of the load, which would take it for a worker."""
    ended, running = os.pipe()
    os.set_inheritable(running, True)
    if os.fork():
        os.wait()
        return
    if not os.fork():
        os.close(running)
        os.read(ended, 1)
        with changing(folder) as state:
            del state["loads"][pid]
    os._exit(0)


def main(real_load, *arguments):
    if "--list" not in arguments:
        folder, pid = Path(os.environ["WARPTOP_SIM_SCENE"]).parent, str(os.getpid())
        options = zip(arguments[::2], arguments[1::2])
        with changing(folder) as state:
            state["loads"][pid] = {
                name: text if name == "--kernel" else float(text) for name, text in options
            }
        remove_at_exit(folder, pid)
    os.execv(real_load, [real_load, *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
