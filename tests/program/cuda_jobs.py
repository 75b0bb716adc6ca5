"""Scriptable CUDA programs, which run on the simulated libcuda and CUPTI.

    import cuda_jobs as cuda

    job = cuda.Job(machine, cuda.kernel("gemm", 0.002), cuda.copy(4096), cuda.say("done"))
    machine.run("run", "--kernels", "--", *job.command)

`job.command` needs no environment beyond `machine.env`. A job that others look at while it runs:

    job = cuda.Job(machine, cuda.repeat(cuda.training_step(), until="stop"))
    run = job.start(machine.program, "run", "--kernels", "--", env={"RANK": "0"})
    machine.show(h100(processes=[uses(job)]))   # job.pid waits until cuInit has returned
    ...
    job.tell("stop")

Times are seconds. Each piece of work starts exactly where its thread's last one ended, or `at`
seconds after cuInit, and is reported once its end has passed. So a job runs in real time, and yet
its totals are exact. Wherever steps go, lists of steps may go too.

CUPTI's faults and version are in the scene, which may change at any time (see sim/README.md):

    machine.show(h100(), cupti_version=140000, faults={"cuptiActivityFlushAllForced": "hang"})
"""

import gzip
import json
import os
import random
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import CAPTURES, until

KERNEL, COPY, MEMSET, HANG, FINISH, LOSS = range(6)  # SimWorkKind in sim/libcuda.h
MEMORIES = {"pageable": 1, "pinned": 2, "device": 3, "peer": 3}
ALL_REDUCE = "_Z39ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgsStorageILm4096EE"
GEMM = "ampere_sgemm_128x64_nn"


def simulated_cupti(machine):
    return machine.build / "sim/cupti/libcupti.so.13"


class Job:
    """Loads CUPTI as `import torch` does, calls cuInit, and takes the steps.

    With `cupti=False` it loads none. If a step is `init()`, cuInit waits until there. `past` moves
    the job's clock back by that many seconds, so that as much work is done at once. The tracer
    takes times that are over a minute off for bad ones.
    """

    def __init__(self, machine, *steps, cupti=True, past=0):
        self.machine = machine
        self.folder = Path(tempfile.mkdtemp(prefix="job-", dir=machine.folder))
        steps = _flat(steps)
        if not any(step["do"] == "init" for step in _all(steps)):
            steps = init(past) + steps
        if cupti:
            steps = [load(simulated_cupti(machine)), *steps]
        for step in _all(steps):
            for key in step.keys() & {"path", "until"}:
                step[key] = str(self.folder / step[key])
        script = self.folder / "script.json"
        script.write_text(json.dumps(steps))
        self.command = [str(machine.build / "sim/cuda_job"), str(script)]

    def start(self, *prefix, env=None, **options):
        """Starts `prefix` and the job's command, with pipes for their text."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        command = [*map(str, prefix), *self.command]
        return self.machine.start(command, self.machine.env | (env or {}), **options)

    def reached(self, name):
        """Waits until the job has passed `mark(name)`, and returns the pid that did."""
        until((self.folder / name).is_symlink, lambda: f"the job never reached {name}")
        return int(os.readlink(self.folder / name))

    @property
    def pid(self):
        return self.reached("initialized")

    def tell(self, name="go"):
        """Ends `wait(name)` and `repeat(..., until=name)`."""
        (self.folder / name).touch()


def _flat(steps):
    """Copies of the steps, without lists among them."""
    if isinstance(steps, dict):
        return [json.loads(json.dumps(steps))]
    return [step for item in steps for step in _flat(item)]


def _all(steps):
    for step in steps:
        yield step
        for inner in [step.get("steps", []), *step.get("scripts", [])]:
            yield from _all(inner)


def _ns(seconds):
    return round(seconds * 1e9)


def _work(kind, seconds=0, at=None, device=0, times=None, **more):
    step = {"do": "work", "kind": kind, "ns": _ns(seconds), "device": device, **more}
    if at is not None:
        step["at"] = _ns(at)
    if times:
        step["raw_start"], step["raw_end"] = times
    return step


def _name(name):
    return None if name is None else os.fsencode(name).decode("latin-1")


# Work on the GPU. Each takes `at`, `device` (as CUDA numbers them), and `times`, a pair of raw
# timestamps that replace the true ones.


def kernel(name, seconds=0.001, **place):
    """The name is text, bytes, or None for a null pointer."""
    return _work(KERNEL, seconds, name=_name(name), **place)


def copy(size, source="pageable", destination="device", seconds=0.001, **place):
    """Each end is "pageable", "pinned" or "device"; the destination may be "peer"."""
    ends = [end in ("pageable", "pinned") for end in (source, destination)]
    direction = 10 if destination == "peer" else [[8, 2], [1, 9]][ends[0]][ends[1]]
    memories = {"source": MEMORIES[source], "destination": MEMORIES[destination]}
    return _work(COPY, seconds, bytes=size, direction=direction, **memories, **place)


def memset(size, seconds=0.001, **place):
    return _work(MEMSET, seconds, bytes=size, **place)


def hang(name, **place):
    """A kernel that runs until `finish()`. Its buffer is held back, with the records beside it."""
    return _work(HANG, name=_name(name), **place)


def finish():
    return _work(FINISH)


def lose(count):
    """CUPTI drops that many records, and says so with the next buffer."""
    return _work(LOSS, bytes=count)


def idle(seconds):
    return {"do": "idle", "ns": _ns(seconds)}


def training_step(compute=0.012, communication=0.004, copying=0.001, waiting=0.003, device=0):
    """1 MiB from pageable memory, four GEMMs, an all-reduce and a rest: 20 ms as it stands."""
    return [
        copy(1 << 20, seconds=copying, device=device),
        [kernel(GEMM, compute / 4, device=device)] * 4,
        [kernel(ALL_REDUCE, communication, device=device)] if communication else [],
        idle(waiting),
    ]


def real_trace(name, rank=0):
    """A rank of "two-ranks" or "ddp-a100", with its `events` and `expected`."""
    path = CAPTURES / "kernels" / f"{name}.json.gz"
    if not path.exists():
        pytest.skip(f"the recorded kernels are not in {path.parent}")
    return json.loads(gzip.decompress(path.read_bytes()))["ranks"][rank]


def replay(trace, thread_count=4, seed=0):
    """Deals a real trace's work out to threads, shuffled. It lasts as long as the trace did."""
    steps = []
    for event in trace["events"]:
        place = {"seconds": event["dur_ns"] / 1e9, "at": event["start_ns"] / 1e9}
        place["device"] = event.get("device")
        if event["cat"] == "kernel":
            steps.append(kernel(event["name"], **place))
        elif event["cat"] == "gpu_memset":
            steps.append(memset(event["bytes"], **place))
        elif event["cat"] == "gpu_memcpy":
            ends = re.search(r"\((\w+) -> (\w+)\)", event["name"].lower()).groups()
            steps.append(copy(event["bytes"], *ends, **place))
    random.Random(seed).shuffle(steps)
    return threads(*(steps[i::thread_count] for i in range(thread_count)))


# The program's own doings.


def init(past=0):
    return [{"do": "init", "past": _ns(past)}, mark("initialized")]


def load(library):
    return {"do": "load", "path": str(library)}


def repeat(*steps, times=None, until=None):
    """So many times, or until the test tells the name `until`."""
    limit = {"until": until} if until else {"times": times}
    return {"do": "repeat", "steps": _flat(steps), **limit}


def threads(*scripts):
    """Runs each list of steps on a thread of its own, and waits for them all."""
    return {"do": "threads", "scripts": [_flat(script) for script in scripts]}


def mark(name):
    return {"do": "mark", "path": name}


def wait(name="go"):
    return {"do": "wait", "path": name}


def say(text):
    return {"do": "say", "text": text}


def fork(*steps):
    """A child takes the steps and calls exit(0). The job waits for it, and fails if it does."""
    return {"do": "fork", "steps": _flat(steps)}


def execute(*command):
    return {"do": "exec", "command": [str(word) for word in command]}


def shell(line):
    return fork(execute("sh", "-c", line))


def close_descriptors():
    return {"do": "close"}


def leave(code, abruptly=False):
    """Calls exit, or _exit."""
    return {"do": "exit", "code": code, "abruptly": abruptly}


def end_thread():
    return {"do": "exit"}


def crash(number=signal.SIGSEGV):
    return {"do": "crash", "signal": int(number)}


def profile(*steps):
    """Takes the steps under another profiler, which prints what it got from CUPTI."""
    return {"do": "profile", "steps": _flat(steps)}
