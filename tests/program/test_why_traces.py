"""What `warptop why` makes of kernel traces, on programs that run on the simulated CUPTI."""

import itertools
import shlex
import time

import cuda_jobs as cuda
import pytest
from cluster import Cluster
from harness import h100, until
from real_jobs import SPINNING, WORKING, gpu_of

WINDOW = ("--window", 2.5)
TINY = [[cuda.kernel("add", 8e-6), cuda.idle(32e-6)]] * 50
PORTS = itertools.count(29500)


def copying(source, destination="device", seconds=0.01):
    return [cuda.copy(64 << 20, source, destination, seconds), cuda.kernel(cuda.GEMM, 0.01)]


def exchanging(share):
    return cuda.training_step(0.02 * (1 - share), 0.02 * share, copying=0, waiting=0)


def forever(*steps):
    return cuda.repeat(*steps, until="stop")


def launch(machine, *scripts, size=None):
    """Starts a traced rank for each script. Returns the job's id and the ranks' pids."""
    port = next(PORTS)
    jobs = [cuda.Job(machine, script) for script in scripts]
    for rank, job in enumerate(jobs):
        env = {"RANK": rank, "WORLD_SIZE": size or len(jobs), "MASTER_PORT": port}
        env = {key: str(value) for key, value in env.items()} | {"MASTER_ADDR": "head"}
        job.start(machine.program, "run", "--kernels", "--", env=env)
    return port, [job.pid for job in jobs]


def show(machine, *launches):
    machine.show(*(gpu_of(pid, WORKING) for _, pids in launches for pid in pids))


def ask(machine, is_ready, *options, **launches):
    """Each launch's answer by its name here. A loaded machine may need to be asked again."""

    def attempt():
        jobs = machine.json("why", *WINDOW, *options, code=None)["jobs"]
        by_port = {int(job["id"].rpartition(":")[2]): job for job in jobs}
        answers = {name: by_port[port] for name, (port, _) in launches.items()}
        return is_ready(answers) and answers

    return until(attempt)


def all_are_whole(answers):
    return all(
        job["kernel_trace"] and not job["kernel_trace"]["caveat"] for job in answers.values()
    )


def test_large_losses_get_a_sentence_and_a_cure_and_others_get_none(machine):
    overlapped = cuda.threads(
        forever(cuda.kernel(cuda.GEMM, 0.01)), forever(cuda.kernel(cuda.ALL_REDUCE, 0.01))
    )
    launches = {
        "even": launch(machine, forever(exchanging(0.6)), forever(exchanging(0.6))),
        "late": launch(machine, forever(exchanging(0.6)), forever(exchanging(0.05))),
        "partial": launch(machine, forever(exchanging(0.6)), size=8),
        "pageable": launch(machine, forever(copying("pageable"))),
        "pinned": launch(machine, forever(copying("pinned"))),
        "tiny": launch(machine, forever(TINY)),
        "overlapped": launch(machine, overlapped),
        "small copies": launch(machine, forever(copying("pageable", seconds=0.0005))),
        "underfed": launch(machine, forever(TINY, cuda.idle(0.003))),
        "one copies": launch(machine, forever(copying("pageable")), *[forever(exchanging(0))] * 3),
        "most late": launch(machine, forever(exchanging(0.9)), *[forever(exchanging(0.01))] * 2),
    }
    show(machine, *launches.values())
    jobs = ask(machine, all_are_whole, **launches)

    assert {job["verdict"] for job in jobs.values()} == {"healthy"}
    assert {name: job["kernel_trace"]["losses"] for name, job in jobs.items() if job["cure"]} == {
        "even": ["communication"],
        "late": ["communication"],
        "partial": ["communication"],
        "pageable": ["copies"],
        "pinned": ["copies"],
        "tiny": ["tiny_kernels"],
        "one copies": ["copies"],
        "most late": ["communication"],
    }
    assert all(("But its trace" in job["message"]) == bool(job["cure"]) for job in jobs.values())

    even, late = jobs["even"], jobs["late"]
    split = {"compute": 40, "communication": 60, "copies": 0, "idle": 0}
    assert even["kernel_trace"]["time_percent"] == pytest.approx(split, abs=1)
    assert (even["kernel_trace"]["late_ranks"], late["kernel_trace"]["late_ranks"]) == ([], [1])
    assert even["cure"].startswith("Overlap communication with compute")
    assert "rank 1 is late: it spends 5% of the time" in late["message"]
    assert "rather than at the network" in late["cure"]
    assert jobs["most late"]["kernel_trace"]["late_ranks"] == [1, 2]
    assert "50% of the time on rank 0 goes to copies" in jobs["one copies"]["message"]
    assert "a rank whose trace is not seen here" in jobs["partial"]["cure"]
    assert "100% of it in pageable memory" in jobs["pageable"]["message"]
    assert jobs["pageable"]["cure"].startswith("Pin")
    assert "pin" not in jobs["pinned"]["cure"].lower()
    assert "for 8 us each" in jobs["tiny"]["message"]
    assert "CUDA graphs" in jobs["tiny"]["cure"]


def test_a_trace_with_holes_is_not_read(machine):
    untraced = machine.process(
        env={"RANK": "0", "WORLD_SIZE": "1", "MASTER_PORT": "1", "MASTER_ADDR": "a"}
    )
    beside = [cuda.copy(1 << 20, seconds=0.005), cuda.idle(0.015)]
    launches = {
        "lossy": launch(machine, forever(exchanging(0.6), cuda.lose(3))),
        "silent": launch(machine, [exchanging(0.6), cuda.wait()]),
        "half": launch(machine, forever(exchanging(0.05)), [exchanging(0.6), cuda.wait()]),
        "held": launch(machine, cuda.threads([cuda.hang("spin"), cuda.wait()], forever(beside))),
        "untraced": (1, [untraced.pid]),
    }
    show(machine, *launches.values())

    def silence_is_seen(answers):
        traces = [answers[name]["kernel_trace"] or {} for name in ("silent", "half")]
        return (
            all("nothing for" in str(trace) for trace in traces)
            and traces[1]["traced_seconds"]
            and "held records back" in str(answers["held"]["kernel_trace"])
        )

    jobs = ask(machine, silence_is_seen, **launches)
    assert jobs.pop("untraced")["kernel_trace"] is None
    lossy, silent, half, held = (job["kernel_trace"] for job in jobs.values())
    assert lossy["caveat"] == "records were lost while it was watched"
    assert half["caveat"].startswith("without 1 of 2 ranks: CUDA has reported nothing for")
    assert half["time_percent"]["compute"] == pytest.approx(95, abs=1)
    for trace in lossy, silent, held:
        assert {trace["traced_seconds"], *trace["time_percent"].values()} == {None}
    assert lossy["losses"] == silent["losses"] == half["losses"] == held["losses"] == []


def test_light_kernels_that_end_are_no_hang(machine):
    stuck = [exchanging(0.1), cuda.hang(cuda.ALL_REDUCE), cuda.wait()]
    copies = [exchanging(0.1), forever(cuda.copy(1 << 20, seconds=0.005), cuda.idle(0.015))]
    launches = {
        "light": launch(machine, *[forever(exchanging(0.1))] * 2),
        "stuck": launch(machine, stuck, stuck),
        "copies": launch(machine, copies, copies),
    }
    machine.show(*(gpu_of(pid, SPINNING) for _, pids in launches.values() for pid in pids))

    def is_ready(answers):
        others = {answers[name]["verdict"] for name in ("stuck", "copies")}
        return others == {"hang"} and all_are_whole({"light": answers["light"]})

    light = ask(machine, is_ready, **launches)["light"]
    assert light["verdict"] == "healthy", light["message"]


@pytest.mark.unsanitized
def test_a_run_holds_its_own_trace_against_a_hang(machine):
    scripts = {1: forever(exchanging(0.1)), 2: [cuda.hang(cuda.ALL_REDUCE), cuda.wait()]}
    jobs = {(port, rank): cuda.Job(machine, scripts[port]) for port in scripts for rank in (0, 1)}
    ranks = "".join(
        f"RANK={rank} WORLD_SIZE=2 MASTER_ADDR=a MASTER_PORT={port} {shlex.join(job.command)} & "
        for (port, rank), job in jobs.items()
    )
    recording = machine.folder / "run.jsonl.gz"
    command = [machine.program, "run", "-q", "--kernels", "-o", recording, "--"]
    machine.show(*(h100() for _ in jobs))
    machine.start([*command, "sh", "-c", ranks + "wait"], machine.env)
    machine.show(*(gpu_of(job.pid, SPINNING) for job in jobs.values()))

    def hangs():
        time.sleep(1)
        findings = machine.json("report", recording)["findings"]
        return [finding["job_id"] for finding in findings if finding["kind"] == "hang"]

    until(lambda: machine.run("report", recording, code=None).returncode == 0)
    assert [job.rpartition(":")[2] for job in until(hangs)] == ["2"]


def test_ranks_are_compared_across_hosts(machine):
    port, pids = launch(machine, forever(exchanging(0.05)), forever(exchanging(0.6)))
    cluster = Cluster(machine)
    for host, pid in zip("ab", pids):
        cluster.show(host, gpu_of(pid, WORKING))
    jobs = ask(machine, all_are_whole, "--hosts", "a,b", job=(port, pids))
    assert jobs["job"]["kernel_trace"]["late_ranks"] == [0]


def test_the_live_view_shows_the_split(machine, live):
    show(machine, launch(machine, forever(exchanging(0.6))))
    terminal = live(size=(120, 30), ready="cuda_job")
    terminal.press("w")
    terminal.wait_for("compute 40%, communication 60%, copies 0%, idle 0%", "But its trace shows")
