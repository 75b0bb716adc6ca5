"""Lets a process put itself on the simulated GPU, beside others that do so at the same time."""

import fcntl
import json
import os
import time
from pathlib import Path

SCENE = Path(os.environ["WARPTOP_SIM_SCENE"])


def use(memory_mib, sm, seconds=0):
    with open(SCENE.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        scene = json.loads(SCENE.read_text())
        gpu = scene["gpus"][0]
        others = [other for other in gpu.get("processes", []) if other["pid"] != os.getpid()]
        own = [{"pid": os.getpid(), "memory_mib": memory_mib, "sm": sm}] if memory_mib else []
        gpu["processes"] = others + own
        SCENE.with_suffix(".new").write_text(json.dumps(scene))
        SCENE.with_suffix(".new").replace(SCENE)
    time.sleep(seconds)


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def await_samples(count=3):
    """Waits until this process's trackers have had so many more, however slow the machine is."""
    import warptop

    with warptop.track(interval=0.1) as clock:
        until(lambda: clock.summary().samples >= count)


def save(**result):
    SCENE.with_name("result.json").write_text(json.dumps(result))
