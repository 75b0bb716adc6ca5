"""GPUs that schedulers gave to jobs, GPU-hours, and the names of jobs and containers.

Allocations are staged in a made-up /proc, since every other test's warptop would see real ones.
"""

import csv
import io
import json
import shutil
import socket
import time

import pytest
from fake_proc import FakeProc
from harness import GIB, h100, kinds, uses
from recordings import member, sample, save, stamp

BATCH = {"SLURM_JOB_ID": "7", "ENVIRONMENT": "BATCH", "SLURM_JOB_NAME": "llama"}


def gpus(count, **each):
    return [h100(uuid=f"GPU-{number}{number}", **each) for number in range(count)]


def allocated(machine, env=None, **options):
    rows = machine.status("--window", 0.01, env=env, **options).get("allocations", [])
    return [(row["job_id"], row["gpu"]) for row in rows]


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        (BATCH | {"SLURM_JOB_GPUS": "1,3", "CUDA_VISIBLE_DEVICES": "0,1"}, [1, 3]),
        (BATCH | {"SLURM_JOB_GPUS": "2", "SLURM_JOB_NUM_NODES": "2"}, [2]),
        (BATCH | {"CUDA_VISIBLE_DEVICES": "0"}, []),
        (BATCH | {"SLURM_JOB_GPUS": "1,x"}, []),
        ({"SLURM_JOB_GPUS": "1"}, []),
        (
            BATCH
            | {"SLURM_STEP_ID": "0", "SLURM_JOB_NUM_NODES": "2"}
            | {"SLURM_JOB_GPUS": "0", "SLURM_STEP_GPUS": "2"},
            [2],
        ),
        ({"PBS_JOBID": "7.head", "CUDA_VISIBLE_DEVICES": "GPU-33,GPU-11"}, [3, 1]),
        ({"LSB_JOBID": "7", "CUDA_VISIBLE_DEVICES": "0", "CUDA_VISIBLE_DEVICES_ORIG": "2"}, [2]),
    ],
)
def test_which_gpus_a_job_was_given(machine, env, expected):
    FakeProc(machine).add(10, "bash job.sh", env=env)
    machine.show(*gpus(4))
    assert [gpu for _, gpu in allocated(machine)] == expected


def test_pick_passes_over_them_for_other_callers(machine):
    FakeProc(machine).add(10, "bash job.sh", env=BATCH | {"SLURM_JOB_GPUS": "0"})
    machine.show(*gpus(2))
    assert machine.run("pick").stdout == "GPU-11\n"
    assert machine.run("status", "--window", 0.01).stdout.count("allocated to slurm:7") == 1
    said = machine.run("pick", "-n", 2, "--min-free", "1G", code=3).stderr
    assert "GPU 0 is allocated to slurm:7 (root)" in said
    assert machine.run("pick", env={"SLURM_JOB_ID": "7"}).stdout == "GPU-00\n"


def test_a_job_that_sees_only_its_own_gpu_may_pick_it(machine):
    proc = FakeProc(machine)
    own = {"SLURM_JOB_ID": "8", "SLURM_JOB_GPUS": "2"}
    proc.add(10, "bash other.sh", env=BATCH | {"SLURM_JOB_GPUS": "0"})
    proc.add(11, "bash own.sh", env=own)
    machine.show(*gpus(1, minor=2))
    assert allocated(machine, own) == [("slurm:8", 0)]
    assert allocated(machine) == []
    assert machine.run("pick", env=own).stdout == "GPU-00\n"


def test_a_running_job_settles_how_slurm_numbers_the_gpus(machine):
    FakeProc(machine).add(10, env=BATCH | {"SLURM_JOB_GPUS": "0"})
    machine.show(h100(minor=1), h100(minor=0))
    assert "GPU 0 may be allocated" in machine.run("pick", "-n", 2, code=3).stderr
    assert kinds(machine.status("--window", 2)) == []
    machine.show(h100(minor=1), h100(minor=0, processes=[uses(10)]))
    assert allocated(machine) == [("slurm:7", 1)]


@pytest.mark.parametrize(
    ("second", "start", "expected"),
    [
        (h100(), 100_000, [("allocated_idle", 1)]),
        (h100(processes=[uses(11, 400, 0)]), 100_000, [("allocated_idle", 1)]),
        (h100(), 499_000, []),
        (h100(util=None), 100_000, []),
        (h100(util=3, processes=[uses(11, 400, 3)]), 100_000, []),
        (h100(processes=[uses(11, 9000, 0)]), 100_000, [("idle_holder", 1)]),
    ],
    ids=["empty", "a bare context", "starting", "unknown", "light use", "held"],
)
def test_allocated_idle(machine, second, start, expected):
    proc = FakeProc(machine)
    proc.write("stat", f"cpu  0 0 0 0 0 0 0 0\ncpu0 0\nbtime {int(time.time()) - 5000}\n")
    for pid in (10, 11):
        proc.add(pid, env=BATCH | {"SLURM_JOB_GPUS": "0,1"}, start=start)
    machine.show(h100(util=90, processes=[uses(10)]), second, h100())
    findings = machine.json("jobs", "--window", 2, "--job", 7)["findings"]
    assert [(finding["kind"], finding["gpu"]) for finding in findings] == expected
    assert all(finding["severity"] == "notice" for finding in findings)


def test_an_allocation_is_recorded_until_its_job_ends(machine):
    proc = FakeProc(machine)
    proc.add(10, "bash job.sh", env=BATCH | {"SLURM_JOB_GPUS": "0,1", "SLURM_JOB_ACCOUNT": "nlp"})
    machine.show(*gpus(2))
    machine.run("record", "-o", "r.gz", "-d", 0.05, "--duration", 0.5)
    summary = machine.json("report", "r.gz", "--job", 7)
    (job,) = summary["jobs"]
    assert (job["name"], job["account"], job["gpu_hours"]) == ("llama", "nlp", 0)
    assert job["allocated_gpu_hours"] == pytest.approx(2 * summary["seconds"] / 3600, rel=0.03)
    assert job["allocated_idle_hours"] == job["allocated_gpu_hours"]

    stream = machine.stream(interval=0.05)
    assert len(stream.next()["allocations"]) == 2
    shutil.rmtree(proc.root / "10")
    stream.until(lambda snapshot: "allocations" not in snapshot)


def month(machine):
    """Two hours, in which slurm:1 has two GPUs and shares one with bob, who has none allocated."""
    job = {"job_id": "slurm:1", "user": "ann", "job_name": "=cmd|日本", "account": "nlp"}
    given = [{"describe": "allocations", "id": n, "gpu": n, "certain": True} | job for n in (0, 1)]
    rows = [[0, 80, 100, None, 2], [1, 0, 100, None, 0]], [[0, 60, GIB], [1, 20, GIB]]
    samples = [sample(t, *rows) | {"allocations": [[0], [1]]} for t in range(0, 7201, 60)]
    processes = [job | {"cluster_job_id": "slurm:1"}, {"user": "bob"}]
    return save(machine, member([*given, *samples], processes, gpu_count=2, interval=60))


def test_gpu_hours_lead_a_machines_report(machine):
    name = month(machine)
    text = machine.run("report", name, "--html", "p.html", "--ascii").stdout
    rows = [line.split() for line in text.splitlines()]
    assert ["nlp", "4.00", "2.00", "2.00", "0.0000", "1.00", "150.0", "Wh"] in rows
    assert ["bob", "-", "-", "2.00", "0.0000", "1.00", "50.0", "Wh"] in rows
    assert "2027-01-15 08:00:00 to 10:00:00 UTC" in text
    assert text.index("ALLOCATED") < text.index("UTIL")
    page = (machine.folder / "p.html").read_text()
    assert page.index("=cmd|日本") < page.index("<h2>Findings")
    assert "<span>08:00:00</span><span>09:00:00</span><span>10:00:00</span>" in page


def test_gpu_hours_as_csv_for_any_period(machine):
    name = month(machine)
    text = machine.run("export", name, "--table", "jobs", "--since", stamp(3600)).stdout
    assert list(csv.DictReader(io.StringIO(text))) == [
        {"id": "slurm:1", "name": "'=cmd|日本", "user": "ann", "account": "nlp", "host": ""}
        | {"allocated_gpu_hours": "2", "allocated_idle_hours": "1", "gpu_hours": "1"}
        | {"share_gpu_hours": "0.5", "idle_hours": "0", "energy_joules": "270000"}
    ]
    lines = machine.run("export", name, "--table", "accounts", "--format", "jsonl").stdout
    assert [json.loads(lines)] == machine.json("report", name)["accounts"]


def test_a_share_is_unknown_where_the_others_were_not_recorded(machine):
    samples = [sample(t, [[0, 80, 100, None, 2]], [[0, 60, GIB]]) for t in range(3)]
    name = save(machine, member(samples, [{"user": "ann"}], subject="selection"))
    (ann,) = machine.json("report", name)["users"]
    assert (ann["share_gpu_hours"], ann["energy_joules"]) == (None, None)


@pytest.mark.parametrize(("own", "others", "joules"), [(60, 20, 150), (0, 0, 100), (None, 9, 100)])
def test_a_filter_does_not_change_a_users_part(machine, own, others, joules):
    rows = [[0, own, GIB], [1, others, GIB]]
    samples = [sample(t, [[0, 80, 100, 100 * t, 2]], rows) for t in range(3)]
    name = save(machine, member(samples, [{"user": "ann"}, {"user": "bob"}]))
    (ann,) = machine.json("report", name, "-u", "ann")["users"]
    assert (ann, ann["energy_joules"]) == (machine.json("report", name)["users"][0], joules)


@pytest.mark.parametrize(
    ("env", "name"),
    [
        ({"LSB_JOBID": "7", "LSB_JOBNAME": "llama[1-4]"}, "llama[1-4]"),
        ({"LSB_JOBID": "7", "LSB_JOBNAME": "python private.py"}, None),
        ({"LSB_JOBID": "7", "LSB_JOBNAME": "#!/bin/sh;./private"}, None),
        ({"SLURM_JOB_ID": "7", "SLURM_JOB_NAME": "a run --token s3cret"}, "a run --token ********"),
    ],
)
def test_a_jobs_name_gives_away_no_command(machine, env, name):
    machine.show(h100(processes=[uses(machine.process(env=env))]))
    assert machine.status()["processes"][0]["job_name"] == name


CONTAINER = "ab12" * 16
POD = "0f1e2d3c-0000-4000-8000-123456789abc"
IN_POD = f"0::/kubepods/pod{POD}/{CONTAINER}"


@pytest.mark.parametrize(
    ("cgroup", "env", "expected"),
    [
        (IN_POD, {"HOSTNAME": "job-0"}, ["trainer", "job-0", None]),
        (IN_POD, {"POD_NAME": "p", "POD_NAMESPACE": "ml", "HOSTNAME": "x"}, ["trainer", "p", "ml"]),
        (IN_POD, {"HOSTNAME": socket.gethostname()}, ["trainer", None, None]),
        (f"0::/docker/{CONTAINER}", {"HOSTNAME": "lab"}, ["lab", None, None]),
        (f"0::/docker/{CONTAINER}", {"HOSTNAME": CONTAINER[:12]}, [None, None, None]),
        ("0::/user.slice", {"APPTAINER_NAME": "torch.sif"}, ["torch.sif", None, None]),
        ("0::/user.slice", {"HOSTNAME": "login1", "POD_NAME": "x"}, [None, None, None]),
    ],
)
def test_containers_and_pods_go_by_name(machine, cgroup, env, expected):
    proc = FakeProc(machine)
    proc.add(10, env=env, cgroup=cgroup)
    mount = f"9 8 8:1 /var/lib/kubelet/pods/{POD}/containers/trainer/5a /dev/termination-log rw\n"
    proc.write("10/mountinfo", mount)
    machine.show(h100(processes=[uses(10)]))
    (row,) = machine.ps()
    assert [row[key] for key in ("container_name", "pod_name", "pod_namespace")] == expected
    shown = machine.run("ps", "-o", "container_id", "--no-header").stdout.strip()
    assert shown == (expected[1] or expected[0] or (row["container_id"] or "-")[:12])
