"""Things that share a name, a pid or a GPU stay apart, and one thing seen twice counts once."""

import json

import pytest
from fake_proc import FakeProc
from harness import h100, uses
from recordings import member, sample, save

TEN_SECONDS = [sample(s, [[0, 90, 360, 360 * s, 1]], [[0, 40, 1000]]) for s in range(11)]


def test_two_users_with_one_job_id_have_a_job_each(machine):
    processes = [{"user": user, "job_id": "torch:29500"} for user in ("ann", "bob")]
    gpu = [0, 90, 100, None, 2]
    both = [sample(s, [gpu], [[0, 40, 1], [1, 40, 1]]) for s in range(3)]
    name = save(machine, member(both + [sample(s, [gpu], [[1, 40, 1]]) for s in (3, 4)], processes))
    jobs = machine.json("report", name)["jobs"]
    assert [(job["id"], job["user"], round(job["gpu_hours"] * 3600)) for job in jobs] == [
        ("torch:29500", "bob", 4),
        ("torch:29500", "ann", 2),
    ]
    assert "torch:29500 (ann)" in machine.run("report", name).stdout


def test_a_job_id_made_from_a_pid_holds_on_one_host(machine):
    process = {"user": "ann", "job_id": "mpich:77", "rank": 0}
    names = [save(machine, member(TEN_SECONDS, [process], host=host), name=host) for host in "ab"]
    jobs = machine.json("report", *names)["jobs"]
    assert [(job["host"], round(job["gpu_hours"] * 3600)) for job in jobs] == [("a", 10), ("b", 10)]


def test_containers_that_share_a_gpu(machine):
    for pod in ("pod-a", "pod-b"):
        gpu = {"describe": "gpus", "id": 0, "index": 0, "uuid": "GPU-shared", "state": "ok"}
        process = {"pid": 7, "start_ticks": 102, "user": f"of-{pod}"}
        save(machine, member([gpu, *TEN_SECONDS], [process], host=pod, gpu_count=0), name=pod)
    report = machine.json("report", "pod-a", "pod-b")
    assert [(p["host"], p["user"]) for p in report["processes"]] == [
        ("pod-a", "of-pod-a"),
        ("pod-b", "of-pod-b"),
    ]
    assert [gpu["energy_joules"] for gpu in report["gpus"]] == [3600]
    assert [user["energy_joules"] for user in report["users"]] == [1800, 1800]


def test_two_launches_that_crowd_one_gpu_are_two_findings(machine):
    proc = FakeProc(machine)
    ranks = [
        uses(proc.add(port + rank, env={"RANK": rank, "WORLD_SIZE": 2, "MASTER_PORT": port}))
        for port in (100, 200)
        for rank in (0, 1)
    ]
    machine.show(h100(processes=ranks), h100())
    machine.run("record", "-o", "r.gz", "-d", 0.1, "--duration", 0.3)
    ids = {finding["id"] for finding in machine.status()["findings"]}
    assert len(ids) == 2
    assert {finding["id"] for finding in machine.json("report", "r.gz")["findings"]} == ids
    events = json.loads(machine.run("export", "r.gz", "--format", "trace").stdout)["traceEvents"]
    assert sum("share GPU 0" in event["name"] for event in events) == 2


@pytest.mark.parametrize("jobs", [("torch:1", "torch:2"), ("slurm:1", "slurm:1")])
def test_the_same_in_a_recording_without_ids(machine, jobs):
    facts = {"describe": "findings", "kind": "ranks_share_gpu", "host": "node1", "gpu": 0}
    findings = [facts | {"id": i, "job_id": job, "message": f"m{i}"} for i, job in enumerate(jobs)]
    samples = [line | {"findings": [[0], [1]]} for line in TEN_SECONDS]
    name = save(machine, member([*findings, *samples], [{}]))
    report = machine.json("report", name)
    assert sorted((f["message"], round(f["seconds"])) for f in report["findings"]) == [
        ("m0", 10),
        ("m1", 10),
    ]


@pytest.mark.parametrize(("second_rank", "seconds"), [(1, [22]), (0, [11, 11])])
def test_a_launch_whose_hosts_start_and_end_apart(machine, second_rank, seconds):
    """It spans two hosts, unless both have the same rank and so just use the same port."""
    launch = {"job_id": "torch:1", "cluster_job_id": "torch:1", "cluster_step": "1", "user": "ann"}
    row = [[0, 90, 100, None, 1]]
    other = member([sample(s, row) for s in range(20)], host="c")
    files = [save(machine, other, name="c")]
    for host, rank, start in [("a", 0, 2), ("b", second_rank, 6)]:
        samples = [sample(start + s, row, [[0, 40, 1]]) for s in range(11)]
        files.append(
            save(machine, member(samples, [launch | {"rank": rank}], host=host), name=host)
        )
    jobs = machine.json("report", *files)["jobs"]
    assert [round(job["gpu_hours"] * 3600) for job in jobs] == seconds
    assert len(machine.json("report", "a", "b")["jobs"]) == len(seconds)
