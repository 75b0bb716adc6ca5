"""Verdicts on real torchrun and MPI jobs. The simulator gives their GPUs' readings."""

import json

import pytest
from harness import kinds, until
from real_jobs import (
    IDLE,
    SPINNING,
    TORCH_PYTHON,
    UNDERFED,
    WORKING,
    gpu_of,
    lone_script,
    mpirun,
    ranks_by_hand,
    server,
    torchrun,
)

pytestmark = pytest.mark.unsanitized

BRIEFLY = ("--window", 2.5)


def ask(machine, *arguments):
    result = machine.run("why", "--json", *BRIEFLY, *arguments, code=None)
    (job,) = json.loads(result.stdout)["jobs"]
    assert result.returncode == (0 if job["verdict"] in ("healthy", "unknown") else 5)
    return job


def expect(machine, verdict, *arguments):
    """Asks again where a loaded machine has left too little evidence in one short window."""
    answers = []

    def has_come():
        answers.append(ask(machine, *arguments))
        return answers[-1]["verdict"] == verdict

    until(has_come, lambda: [answer["message"] for answer in answers])
    return answers[-1]


def findings(machine):
    """Those of the rules alone, which have no stacks."""
    return machine.json("jobs", *BRIEFLY, "-d", 0.5)


def expect_finding(machine, kind):
    (finding,) = until(lambda: (found := findings(machine))["findings"] and found)["findings"]
    assert finding["kind"] == kind
    return finding


def expect_nothing(machine, *arguments):
    job = ask(machine, *arguments)
    assert job["verdict"] in ("healthy", "unknown"), job["message"]
    assert kinds(findings(machine)) == []
    return job


def lines_by_ranks(groups):
    return {tuple(group["ranks"]): group["own_frame"]["line"] for group in groups}


def test_torchrun_hangs(machine):
    job = torchrun(machine)
    job.switch("blocked_loader", culprit=2)
    job.show(SPINNING, SPINNING, IDLE)
    answer = expect(machine, "hang")
    assert answer["suspects"] == [2]
    assert "may have hung" in answer["message"]
    assert f"Rank 2 is at train.py:{job.line('next_batch')}." in answer["message"]
    assert f"train.py:{job.line('read_sample')}" in answer["cure"]
    assert lines_by_ranks(answer["groups"]) == {
        (0, 1): job.line("backward"),
        (2,): job.line("next_batch"),
    }
    waiting, culprit = answer["groups"]
    assert {child["activity"] for child in waiting["children"]} == {"awaiting_work"}
    assert (culprit["pids"], culprit["state"], culprit["share"]) == ([job.pids[2]], "sleeping", 1)
    assert culprit["frames"][-1]["function"] == "<module>"
    worker = culprit["children"][0]
    assert set(worker["pids"]) <= set(job.workers(2))
    assert (worker["own_frame"]["line"], worker["waits_for"]) == (job.line("read_sample"), "pipe")
    assert worker["frames"][-1]["function"] == "_worker_loop"  # without what the fork inherited

    finding = expect_finding(machine, "hang")
    assert (finding["rank"], finding["pid"], finding["severity"]) == (2, job.pids[2], "warning")
    assert "train.py" not in json.dumps(finding)
    assert expect(machine, "hang", "-p", job.pids[0])["suspects"] == [2]

    for readings in (SPINNING, IDLE):  # the stacks alone then tell who waits for whom
        job.show(readings, readings, readings)
        assert expect(machine, "hang")["suspects"] == [2]

    job.show(SPINNING, IDLE, SPINNING)
    for behaviour in ("sleep", "lock"):
        job.switch(behaviour, culprit=1)
        answer = expect(machine, "hang")
        assert (answer["suspects"], lines_by_ranks(answer["groups"])[1,]) == (
            [1],
            job.line(behaviour),
        )
    job.switch("loop", culprit=1)
    assert "rank 1 is busy off the GPU" in expect(machine, "hang")["message"]

    job.switch("deadlock")
    job.show(SPINNING, SPINNING, SPINNING)
    assert lines_by_ranks(expect(machine, "hang")["groups"]) == {
        (0, 2): job.line("even_collective"),
        (1,): job.line("odd_collective"),
    }
    assert "all 3 ranks spin at 125 W" in expect_finding(machine, "hang")["message"]


def test_torchrun_waits_for_input_or_for_a_cpu(machine):
    job = torchrun(machine, ranks=2)
    job.show(UNDERFED, UNDERFED)
    job.switch("slow_storage")
    answer = expect(machine, "input_bound")
    assert "idle 80% of the time" in answer["message"]
    assert f"train.py:{job.line('next_batch')}" in answer["message"]
    assert f"train.py:{job.line('fetch_sample')}, where a worker is sleeping" in answer["cure"]
    assert "2 workers mostly wait" in expect_finding(machine, "input_bound")["message"]

    job.switch("busy_loader")
    assert "2 workers compute" in expect(machine, "input_bound")["message"]

    job.switch("heavy")
    with job.one_core():
        assert (
            "2 ranks and their workers are bound to CPU"
            in expect(machine, "cpu_starved")["message"]
        )
    with job.quota(0.2):
        assert "quota of 0.2 CPUs" in expect(machine, "cpu_starved")["message"]
        job.show(WORKING, WORKING)
        expect_nothing(machine)


def test_healthy_torchrun_raises_nothing(machine):
    job = torchrun(machine, late=[2])
    job.show(SPINNING, SPINNING, None)
    assert "No GPU has rank 2" in expect_nothing(machine)["message"]
    job.show(SPINNING, SPINNING, IDLE)
    expect_nothing(machine)
    job.admit(2)

    job.show(WORKING, WORKING, WORKING)
    answer = expect_nothing(machine)
    assert (answer["verdict"], answer["suspects"], answer["cure"]) == ("healthy", [], None)
    assert "97% of the time, the first at 610 W" in answer["message"]

    for behaviour, readings in [
        ("checkpoint", (IDLE, SPINNING, SPINNING)),
        ("validation", (WORKING, SPINNING, SPINNING)),
        ("compile", (IDLE, IDLE, SPINNING)),
    ]:
        job.switch(behaviour)
        job.show(*readings)
        assert expect_nothing(machine)["verdict"] == "healthy"

    job.switch("pipeline")
    job.show(UNDERFED, UNDERFED, WORKING)
    assert expect(machine, "healthy")["findings"] == []

    job.switch("finish_early", culprit=1)
    job.show(WORKING, None, WORKING)
    expect_nothing(machine)


def test_part_of_a_job_is_not_blamed_for_waiting(machine):
    job = torchrun(machine, ranks=1, nodes=2)
    job.show(WORKING)
    assert "Only 1 of its 2 ranks is in view" in expect_nothing(machine)["message"]
    job.switch("sleep", culprit=1)
    job.show(SPINNING)
    assert expect_nothing(machine)["verdict"] == "unknown"


def test_a_torch_rank_that_died(machine):
    job = ranks_by_hand(machine)
    job.switch("blocked_loader", culprit=1)
    job.kill(1)
    job.show(SPINNING, None, SPINNING)
    assert expect(machine, "rank_missing")["suspects"] == [1]


def test_a_spawned_worker_is_told_from_multiprocessings_helper(machine):
    script = machine.folder / "spawn.py"
    script.write_text(
        "import threading, torch\n"
        "class Stuck(torch.utils.data.Dataset):\n"
        "    def __getitem__(self, index):\n"
        "        print(flush=True), threading.Event().wait()\n"
        "if __name__ == '__main__':\n"
        "    options = dict(sampler=[0], num_workers=1, multiprocessing_context='spawn')\n"
        "    list(torch.utils.data.DataLoader(Stuck(), **options))\n"
    )
    process = machine.start([TORCH_PYTHON, script], stdout=-1)
    process.stdout.readline()
    machine.show(gpu_of(process, IDLE))
    assert "Look at spawn.py:4," in expect(machine, "hang")["cure"]


def test_a_lone_script(machine):
    job = lone_script(machine)
    job.show(WORKING)
    assert expect_nothing(machine)["id"] == f"pid:{job.pids[0]}"
    job.switch("slow_storage")
    job.show(UNDERFED)
    assert (
        f"It is at train.py:{job.line('next_batch')}" in expect(machine, "input_bound")["message"]
    )
    job.switch("blocked_loader", culprit=0)
    job.show(IDLE)
    assert f"train.py:{job.line('read_sample')}" in expect(machine, "hang")["cure"]


@pytest.mark.parametrize("readings", [IDLE, SPINNING])
def test_a_server_awaits_requests(machine, readings):
    server(machine).show(readings)
    assert "awaits requests" in expect(machine, "healthy")["message"]


@pytest.mark.parametrize("flavour", ["openmpi", "mpich"])
def test_mpi_faults(machine, flavour):
    job = mpirun(machine, flavour)
    job.switch("blocked", culprit=2)
    for readings in [(SPINNING, SPINNING, IDLE), (IDLE, IDLE, IDLE), (SPINNING,) * 3]:
        job.show(*readings)
        answer = expect(machine, "hang")
        assert answer["suspects"] == [2]
    waiting, culprit = answer["groups"]
    assert (waiting["ranks"], waiting["state"]) == ([0, 1], "spinning")
    assert (culprit["frames"], culprit["unknown"]) == (None, {"frames": "unsupported"})
    assert (culprit["waits_for"], culprit["unread_reason"]) == ("pipe", "it runs no Python")
    assert "--native" in answer["cure"]

    groups = expect(machine, "hang", "--native")["groups"]
    assert lines_by_ranks(groups) == {
        (0, 1): job.line("allreduce"),
        (2,): job.line("read_boundary"),
    }
    assert "MPI_Allreduce" in [frame["function"] for frame in groups[0]["frames"]]

    job.switch("heavy")
    job.show(UNDERFED, UNDERFED, UNDERFED)
    with job.one_core():
        assert "3 ranks are bound to CPU" in expect(machine, "cpu_starved")["message"]

    job.switch("deadlock")
    job.show(SPINNING, SPINNING, SPINNING)
    assert lines_by_ranks(expect(machine, "hang", "--native")["groups"]) == {
        (0, 2): job.line("even_collective"),
        (1,): job.line("odd_collective"),
    }


@pytest.mark.parametrize("flavour", ["openmpi", "mpich"])
def test_an_mpi_rank_that_died(machine, flavour):
    job = mpirun(machine, flavour)
    job.pause_launcher()
    job.kill(1)
    job.show(SPINNING, None, SPINNING)
    assert expect_finding(machine, "rank_missing")["rank"] == 1


@pytest.mark.parametrize("flavour", ["openmpi", "mpich"])
def test_healthy_mpi_raises_nothing(machine, flavour):
    job = mpirun(machine, flavour)
    job.show(WORKING, WORKING, WORKING)
    assert expect_nothing(machine)["verdict"] == "healthy"
    job.switch("checkpoint")
    job.show(IDLE, SPINNING, SPINNING)
    expect_nothing(machine)
    job.switch("finish_early", culprit=2)
    job.show(WORKING, WORKING, IDLE)
    expect_nothing(machine, "--native")
