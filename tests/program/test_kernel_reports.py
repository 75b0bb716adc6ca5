"""What `run --kernels` leaves behind: its summary, its recording, and what is made from those."""

import gzip
import json

import cuda_jobs as cuda
import pytest
from harness import h100, until, uses
from tracing import KEYS

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"


def steps(machine, count=10, **shape):
    return cuda.Job(machine, cuda.repeat(cuda.training_step(**shape), times=count), past=10)


def traced(machine, *command, name="r", options=(), **settings):
    outputs = ["-o", f"{name}.jsonl.gz", "--summary", f"{name}.json"]
    result = machine.run("run", "--kernels", *outputs, *options, "--", *command, **settings)
    return json.loads((machine.folder / f"{name}.json").read_text()), result.stderr


def figures(summary):
    runs = {kernel["name"]: (kernel["count"], kernel["seconds"]) for kernel in summary["kernels"]}
    return runs, [summary[key] for key in KEYS[1:]]


TEN_STEPS = ({cuda.GEMM: (40, 0.12), ALL_REDUCE: (10, 0.04)}, [0.16, 0.04, 10 << 20, 0, 0])


def test_without_the_option_nothing_is_traced(machine):
    check = 'test -z "$CUDA_INJECTION64_PATH" && exec "$@"'
    command = ["sh", "-c", check, "sh", *steps(machine).command]
    result = machine.run("run", "-o", "r.jsonl.gz", "--summary", "r.json", "--", *command)
    assert "Kernels" not in result.stderr
    for summary in (
        json.loads((machine.folder / "r.json").read_text()),
        machine.json("report", "r.jsonl.gz"),
    ):
        assert [summary[key] for key in [*KEYS, "kernel_trace"]] == [None] * 7


def test_the_summary_the_report_and_the_page_agree(machine):
    summary, text = traced(machine, *steps(machine).command, options=["--html", "run.html"])
    assert figures(summary) == TEN_STEPS
    assert figures(machine.json("report", "r.jsonl.gz")) == TEN_STEPS
    assert not summary["findings"]  # no sample saw it on a GPU, but the trace did

    report = machine.run("report", "r.jsonl.gz", "--html", "report.html").stdout
    for shown in (text, report, *(page.read_text() for page in machine.folder.glob("*.html"))):
        assert cuda.GEMM in shown
        assert "75.0%" in shown
        assert "experimental" in shown
        assert "kernel time 81% of the 197ms traced" in shown
    assert not list(machine.folder.glob("warptop-kernels-*"))


@pytest.mark.parametrize("driver", ["missing", "hung"])
def test_kernels_need_no_driver_to_answer(machine, driver):
    env = {"WARPTOP_NVML": "/nowhere"} if driver == "missing" else {}
    machine.show(h100(), faults={"nvmlInit_v2": "hang", "nvmlInitWithFlags": "hang"})
    summary, text = traced(machine, *steps(machine).command, env=env)
    assert figures(summary) == TEN_STEPS
    assert "warning" in text
    assert summary["gpu_memory_peak_bytes"] is None
    assert summary["first_to_leave"] is None
    assert figures(machine.json("report", "r.jsonl.gz")) == TEN_STEPS


def test_a_command_without_cuda_says_so(machine):
    summary, text = traced(machine, "true", options=["--quiet"])
    assert [summary[key] for key in KEYS] == [None] * 6
    assert "no process of the command started CUDA" in text
    assert "started CUDA" in machine.run("report", "r.jsonl.gz").stdout


def test_the_recordings_of_ranks_merge(machine):
    for rank in range(2):
        job = steps(machine, compute=0.012 + 0.004 * rank)
        env = {"OMPI_COMM_WORLD_RANK": str(rank), "OMPI_COMM_WORLD_SIZE": "2"}
        traced(machine, *job.command, name=f"rank{rank}", env=env)
    merged = machine.json("report", "rank0.jsonl.gz", "rank1.jsonl.gz")
    runs = {cuda.GEMM: (80, 0.28), ALL_REDUCE: (20, 0.08)}
    assert figures(merged) == (runs, [0.36, 0.08, 20 << 20, 0, 0])
    ranks = [
        (line["rank"], line["compute_seconds"]) for line in merged["kernel_trace"]["processes"]
    ]
    assert ranks == [(0, 0.12), (1, 0.16)]

    twice = machine.json("report", "rank0.jsonl.gz", "rank0.jsonl.gz")
    assert figures(twice) == TEN_STEPS


@pytest.mark.unsanitized
def test_hundreds_of_short_processes_all_count(machine):
    job = steps(machine, count=1)
    loop = 'for i in $(seq 300); do "$@"; done'
    summary, _ = traced(machine, "sh", "-c", loop, "sh", *job.command, options=["-d", "0.05"])
    for each in (summary, machine.json("report", "r.jsonl.gz")):
        assert [kernel["count"] for kernel in each["kernels"]] == [1200, 300]
        assert each["kernel_seconds"] == pytest.approx(4.8)
        assert sum(line["process_count"] for line in each["kernel_trace"]["processes"]) == 300


def test_names_stay_whole_and_stay_text(machine):
    long = "void f<" + "Long, " * 1000
    names = [long + "A>()", long + "B>()", '<script>alert("x")</script>', "a\x1b[2Jb"]
    job = cuda.Job(machine, [cuda.kernel(name) for name in names], past=1)
    _, text = traced(machine, *job.command, options=["--html", "r.html"])
    listed = {kernel["name"] for kernel in machine.json("report", "r.jsonl.gz")["kernels"]}
    assert len(listed) == 4
    assert listed > set(names[:3])
    assert "\x1b" not in text
    assert "<script>alert" not in (machine.folder / "r.html").read_text()


def test_a_killed_run_leaves_its_kernels_in_the_recording(machine):
    job = cuda.Job(machine, cuda.repeat(cuda.training_step(), times=10), cuda.wait(), past=10)
    path = machine.folder / "r.jsonl.gz"
    run = job.start(machine.program, "run", "--kernels", "-d", "0.05", "-o", path, "--")
    machine.show(h100(processes=[uses(job)]))

    def recorded():
        summary = machine.json("report", path)
        return summary["kernels"] and figures(summary) == TEN_STEPS

    until(lambda: path.exists() and path.stat().st_size and recorded())
    run.kill()
    run.wait()
    assert figures(machine.json("report", path)) == TEN_STEPS

    # Its folder stays for as long as the job runs, and the next run then removes it.
    [folder] = machine.folder.glob("warptop-kernels-*")
    traced(machine, "true", name="second")
    assert folder.exists()
    job.tell()
    run.communicate()
    traced(machine, "true", name="third")
    assert not folder.exists()


def test_names_are_recorded_seldom(machine):
    job = cuda.Job(machine, cuda.repeat(cuda.training_step(), times=75))
    traced(machine, *job.command, options=["-d", "0.01"])
    text = gzip.decompress((machine.folder / "r.jsonl.gz").read_bytes())
    lines = [json.loads(line) for line in text.splitlines()]
    assert sum(line.get("describe") == "kernels" for line in lines) == 2
    samples = [line for line in lines if "time" in line and "traces" in line]
    assert "kernels" in samples[-1]
    assert sum("kernels" in sample for sample in samples) <= 80


def test_the_export_for_perfetto(machine):
    traced(machine, *steps(machine).command, env={"RANK": "3", "WORLD_SIZE": "4"})
    exported = machine.run("export", "--format", "trace", "r.jsonl.gz").stdout
    events = json.loads(exported)["traceEvents"]
    groups = [event["args"]["name"] for event in events if event["ph"] == "M"]
    assert any("rank 3: kernel time on GPU 0" in name for name in groups)
    counters = {event["name"]: event["args"]["value"] for event in events if event["ph"] == "C"}
    assert counters[cuda.GEMM] == 75
    assert counters["copied_to_device_bytes"] == 10 << 20
    assert counters["compute_percent"] == pytest.approx(100 * 120 / 197, abs=0.1)
    assert figures(next(event["args"] for event in events if event["ph"] == "i")) == TEN_STEPS
    phases = [event["ph"] for event in events]
    assert phases.count("B") == phases.count("E")
