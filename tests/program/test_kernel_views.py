"""`warptop kernels`, and K in the live view."""

import re
import subprocess

import cuda_jobs as cuda
import pytest
from harness import Stream, h100, uses
from tracing import KEYS, counts

HOW = "warptop run --kernels -- CMD"


def trace(machine, *steps, options=(), **settings):
    job = cuda.Job(machine, *steps, past=settings.pop("past", 0))
    job.run = job.start(machine.program, "run", "--kernels", *options, "--", **settings)
    return job


def watch(machine, *arguments):
    command = [machine.program, "kernels", "--watch", "--json", "-d", "0.05", *map(str, arguments)]
    return Stream(machine.start(command, machine.env, stdout=subprocess.PIPE))


def selected(terminal):
    """The highlighted row, which comes after the title."""
    lines = terminal.text("-e").splitlines()[2:]
    return "".join(line for line in lines if re.search(r"\x1b\[(0;)?7m", line))


def test_the_demo_has_a_straggler_and_a_starved_trial(machine):
    ranks = machine.json("kernels", "--demo", "--job", "8812")["kernel_trace"]["processes"]
    assert [rank["rank"] for rank in ranks] == [0, 1, 2, 3]
    assert min(ranks, key=lambda rank: rank["communication_seconds"])["rank"] == 2
    trial = machine.json("kernels", "--demo", "-p", 52331)
    assert trial["source"] == "demo"
    assert trial["kernel_trace"]["time_percent"]["idle"] > 80
    total = sum(kernel["seconds"] for kernel in trial["kernels"])
    assert total == pytest.approx(trial["kernel_seconds"])


def test_each_job_has_a_section(machine):
    text = machine.run("kernels", "--demo").stdout
    assert len(re.findall(r"^(slurm|torchrun|tune):\S+ .* kernel time \d+%", text, re.M)) == 6
    assert text.count("ranks 0-1: CUDA has held records back for 14 min") == 1
    whole = "void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<long>"
    assert whole not in text
    assert whole in machine.run("kernels", "--demo", "--full").stdout


def test_without_a_trace(machine):
    assert HOW in machine.run("kernels").stdout
    answer = machine.json("kernels")
    assert {answer[key] for key in [*KEYS, "kernel_trace"]} == {None}
    assert "there is no process" in machine.run("kernels", "-p", 2**22 + 1, code=1).stderr
    assert "real GPU" in " ".join(machine.run("kernels", "--help").stdout.split())


def test_the_totals_of_running_processes(machine):
    steps = cuda.repeat(cuda.training_step(), times=5)
    first = trace(machine, steps, cuda.wait(), past=1)
    second = trace(machine, cuda.kernel("other"), cuda.wait(), past=1)
    machine.show(h100(processes=[uses(first), uses(second)]))
    stream = watch(machine)
    stream.until(lambda answer: sum(counts(answer).values()) == 26)

    answer = machine.json("kernels", "-p", first.pid)
    assert answer["kernels"][0] | {"launches_per_second": 0} == {
        "name": cuda.GEMM,
        "count": 20,
        "seconds": 0.06,
        "launches_per_second": 0,
        "mean_seconds": 0.003,
        "share_percent": 75,
    }
    assert [answer[key] for key in KEYS[1:]] == [0.08, 0.02, 5 << 20, 0, 0]
    assert [process["pid"] for process in answer["kernel_trace"]["processes"]] == [first.pid]

    text = machine.run("kernels", env={"LD_LIBRARY_PATH": "", "WARPTOP_NVML": "/absent"}).stdout
    assert re.search(rf"75\.0% .* 60\.0ms .* 3\.00ms +20 +{cuda.GEMM}", text)
    assert text.count("kernel time") == 2

    first.tell()
    stream.until(lambda answer: counts(answer) == {"other": 1})


@pytest.mark.parametrize("filters", [["--job", 8812], []], ids=["one job", "several"])
def test_watching_fits_the_terminal(live, filters):
    terminal = live("kernels", "--watch", "--demo", *filters, size=(80, 24), ready="compute")
    terminal.wait_for("slurm:8812  4 processes", "SHARE", "ncclDevKernel_AllGather", "compute 62%")


def test_the_screen_narrows_and_widens(live):
    terminal = live("--demo", "--ascii", ready="straggler")
    terminal.press("/", "train.py", "Enter", "K")
    terminal.wait_for("slurm:8812  4 processes", "of the last", "+ communication 33%")
    terminal.press("Tab")
    terminal.wait_for("slurm:8812  rank")
    terminal.press("a", "a", "t")
    terminal.wait_for("10 processes", "of the 2 h")
    terminal.press("End")
    terminal.wait_for("24/24")
    for size in (20, 5), (1, 1), (80, 24):
        terminal.resize(*size)
    terminal.wait_for("24/24")
    terminal.escape("Kernels")


def test_the_selection_follows_its_kernel_to_its_whole_name(live, machine):
    long = "long_" + "x" * 6000 + "_end"
    job = trace(
        machine,
        [cuda.kernel("first", 0.02), cuda.kernel(long, 0.01), cuda.wait("more")],
        [cuda.kernel(long, 0.05), cuda.wait()],
    )
    machine.show(h100(processes=[uses(job)]))
    terminal = live("-d", 0.1, ready="cuda_job")
    terminal.press("K", "t")
    terminal.wait_for("first", "long")
    terminal.press("Down")
    terminal.until(lambda: "33.3%" in selected(terminal))
    job.tell("more")
    terminal.until(lambda: "75.0%" in selected(terminal))

    terminal.press("Enter")
    terminal.wait_for("long_xxx", "more")
    terminal.press("End")
    terminal.wait_for("_end")
    terminal.press("Escape")
    terminal.until(lambda: "75.0%" in selected(terminal))


def test_the_screen_says_how_to_get_a_trace(live, machine):
    machine.show(h100(processes=[uses(machine.process())]))
    terminal = live(ready="train.py")
    terminal.press("K")
    terminal.wait_for("no trace", HOW)


def test_another_hosts_trace_stays_there(live, cluster):
    cluster.show("n1", h100())
    terminal = live("--hosts", "n1", ready="n1")
    terminal.wait_without("Connecting")
    terminal.press("K")
    terminal.wait_for("Traces stay on their own host", HOW)


def test_a_replay_forgets_what_is_yet_to_come(live, machine):
    path = machine.folder / "job.jsonl.gz"
    steps = [cuda.kernel("early"), cuda.wait(), cuda.kernel("later")]
    job = trace(machine, steps, options=["-o", path, "-d", 0.05])
    watch(machine).until(lambda answer: "early" in counts(answer))
    job.tell()
    assert job.run.wait() == 0

    terminal = live("replay", path, ready=" END ")
    terminal.press("J", "K", "t")
    terminal.wait_for("early", "later")
    terminal.press("p", "T", "0", "Enter")
    terminal.wait_without("later")
