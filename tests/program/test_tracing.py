"""What `run --kernels` counts, from the simulated CUPTI to the summary."""

import collections
import json
import shutil
import sys

import cuda_jobs as cuda
import pytest
from harness import h100, until
from tracing import Traced, counts, without_toolkit


def trace(machine, *steps, cupti=True, **options):
    run = Traced(cuda.Job(machine, *steps, cupti=cupti), **options).finish()
    assert (run.code, run.faults) == (0, []), run.errors
    assert not list(run.root.iterdir())
    return run.summary


def ns(seconds):
    return round(seconds * 1e9)


@pytest.mark.parametrize(("name", "rank"), [("two-ranks", 0), ("two-ranks", 1), ("ddp-a100", 0)])
def test_a_real_trace_adds_up_exactly_in_any_order(machine, name, rank):
    machine.show(h100(), h100())
    real = cuda.real_trace(name, rank)
    summary = trace(machine, cuda.replay(real, thread_count=5))
    rest, expected = summary["kernel_trace"], real["expected"]

    assert rest["launch_count"] == expected["kernels"]
    assert ns(rest["traced_seconds"]) == expected["span_ns"]
    assert ns(rest["busy_seconds"]) == expected["busy_ns"]
    assert ns(rest["compute_seconds"]) == expected["compute_ns"]
    assert ns(summary["communication_seconds"]) == expected["nccl_ns"]
    both = expected["compute_ns"] + expected["nccl_ns"] - expected["overlap_ns"]
    assert ns(summary["kernel_seconds"]) == both
    assert (summary["kernel_records_dropped"], rest["kernel_records_late"]) == (0, 0)

    def copied(words):
        return sum(size for kind, size in expected["copied_bytes"].items() if words in kind)

    assert summary["copied_to_device_bytes"] == copied("HtoD")
    assert summary["copied_to_host_bytes"] == copied("DtoH")
    assert rest["pageable_to_device_bytes"] == copied("(Pageable")
    assert rest["pageable_to_host_bytes"] == copied("Pageable)")
    assert rest["copied_on_device_bytes"] == copied("DtoD")

    lengths = collections.defaultdict(list)
    for event in real["events"]:
        if event["cat"] == "kernel":
            lengths[event["name"]].append(event["dur_ns"])
    assert {row["name"]: (row["count"], ns(row["seconds"])) for row in summary["kernels"]} == {
        kernel: (len(each), sum(each)) for kernel, each in lengths.items()
    }


@pytest.mark.parametrize(
    ("env", "gpus"), [({}, [2, 0]), ({"CUDA_VISIBLE_DEVICES": "2,1"}, [1, 0])], ids=["all", "some"]
)
def test_work_goes_to_the_gpu_that_cuda_meant(machine, env, gpus):
    machine.show(h100(), h100(), h100(), cuda_order=[2, 0, 1])
    work = [cuda.kernel("a", 0.001, device=0), cuda.kernel("a", 0.002, device=1)]
    lines = trace(machine, work, env=env)["kernel_trace"]["processes"]
    assert {line["gpu"]: line["kernel_seconds"] for line in lines} == dict(
        zip(gpus, [0.001, 0.002])
    )


def test_a_kernel_that_spins_holds_its_buffer_back_and_then_counts_in_full(machine):
    spinning = [
        cuda.kernel("beside"),
        cuda.hang("spin"),
        cuda.mark("hung"),
        cuda.wait(),
        cuda.finish(),
    ]
    job = cuda.Job(machine, cuda.threads(spinning, [cuda.wait("other"), cuda.kernel("other")]))
    run = Traced(job)
    job.reached("hung")
    job.tell("other")
    until(lambda: "other" in counts(run.live()))
    assert "spin" not in counts(run.live())
    job.tell()
    summary = run.finish().summary
    assert counts(summary) == {"beside": 1, "spin": 1, "other": 1}
    assert summary["kernel_records_dropped"] == 0


def test_slow_kernels_show_although_one_is_always_under_way(machine):
    """No flush gets such a buffer, and 600 of these kernels would take minutes to fill one."""
    slow = [cuda.hang("slow"), cuda.idle(0.3), cuda.finish()]
    job = cuda.Job(machine, cuda.repeat(slow, until="go"))
    run = Traced(job)
    until(lambda: counts(run.live()).get("slow", 0) >= 3)
    job.tell()
    assert run.finish().faults == []


def test_processes_that_run_in_turn_do_not_add_their_rates(machine):
    work = cuda.repeat(cuda.kernel("gemm", 0.01), times=10)
    [kernel] = trace(machine, [cuda.fork(cuda.init(), work)] * 3)["kernels"]
    assert kernel["count"] == 30
    assert kernel["launches_per_second"] == pytest.approx(100, abs=0.01)


def test_each_gpu_has_its_own_age_and_a_process_without_work_has_none(machine):
    machine.show(h100(), h100())
    work = [cuda.kernel("once", device=1), cuda.repeat(cuda.kernel("on", 0.01), until="go")]
    worker = cuda.Job(machine, work)
    launcher = cuda.Job(machine, cuda.fork(cuda.execute(*worker.command)))
    run = Traced(launcher)

    def only_one_gpu_is_silent():
        seen = run.live()["kernel_trace"] or {"processes": []}
        ages = [line["age_seconds"] for line in seen["processes"]]
        return len(ages) == 2 and ages[1] > ages[0] + 1 and seen["age_seconds"] == ages[0]

    until(only_one_gpu_is_silent, run.live)
    worker.tell()
    assert run.finish().faults == []


def test_the_innermost_run_has_the_trace(machine):
    inner = [machine.program, "run", "--kernels", "--summary", machine.folder / "inner.json", "--"]
    run = Traced(cuda.Job(machine, cuda.kernel("gemm")), inside=inner).finish()
    assert counts(json.loads((machine.folder / "inner.json").read_text())) == {"gemm": 1}
    assert run.summary["kernels"] is None


def test_a_child_that_outlives_the_command_is_named(machine):
    job = cuda.Job(machine, cuda.kernel("gemm"), cuda.wait())
    line = f'"$@" >&- 2>&- & until [ -e {job.folder}/leave ]; do sleep 0.02; done'
    run = Traced(job, inside=["sh", "-c", line, "sh"])
    machine.leftovers.callback(job.tell)
    run.until_counted(1)
    job.tell("leave")
    assert run.finish().faults == [
        "still running as the command ended, so later kernels are missing"
    ]


# Where CUPTI is, and what shows the tracer the way: a variable, or a library that is loaded.
SITE = "lib/python3.12/site-packages"
LAYOUTS = {
    "pip, CUDA 13": (f"{SITE}/nvidia/cu13/lib/libcupti.so.13", f"{SITE}/torch/lib/libtorch.so"),
    "pip, CUDA 12": (
        f"{SITE}/nvidia/cuda_cupti/lib/libcupti.so.12",
        f"{SITE}/nvidia/cuda_runtime/lib/libcudart.so.12",
    ),
    "a virtual environment": (f"{SITE}/nvidia/cuda_cupti/lib/libcupti.so.11.8", "VIRTUAL_ENV"),
    "conda": ("lib/libcupti.so.12", "CONDA_PREFIX"),
    "the toolkit, by its runtime": ("extras/CUPTI/lib64/libcupti.so.12", "lib64/libcudart.so.12"),
    "the toolkit, by its variable": ("targets/x86_64-linux/lib/libcupti.so.13", "CUDA_HOME"),
    "anywhere": ("odd/profiling.so", "WARPTOP_CUPTI"),
}


def place(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, path)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_cupti_is_found_where_it_is_installed(machine, layout):
    (cupti, clue), prefix = LAYOUTS[layout], machine.folder / "a [prefix]"
    place(cuda.simulated_cupti(machine), prefix / cupti)
    loads, env = [], {}
    if "/" in clue:
        loads = cuda.load(place(machine.build / "sim/stub/libnvidia-ml.so.1", prefix / clue))
    else:
        env = {clue: str(prefix / cupti if clue == "WARPTOP_CUPTI" else prefix)}
    steps = [loads, cuda.init(), cuda.kernel("found")]
    summary = trace(machine, steps, cupti=False, env=env, inside=without_toolkit())
    assert counts(summary) == {"found": 1}


@pytest.mark.unsanitized
def test_python_gets_its_environments_cupti_which_a_later_import_will_need(machine):
    own = place(cuda.simulated_cupti(machine), machine.folder / LAYOUTS["pip, CUDA 13"][0])
    job = cuda.Job(machine)
    program = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0); print(open(MAPS).read())"
    job.command = [sys.executable, "-c", program.replace("MAPS", "'/proc/self/maps'")]
    system = f"{machine.env['LD_LIBRARY_PATH']}:{cuda.simulated_cupti(machine).parent}"
    env = {"VIRTUAL_ENV": str(machine.folder), "LD_LIBRARY_PATH": system}
    lines = Traced(job, env=env).finish().output.splitlines()
    assert {line.split()[-1] for line in lines if "libcupti" in line} == {str(own)}
