"""What `run --kernels` counts, from the simulated CUPTI to the summary."""

import collections
import shutil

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
