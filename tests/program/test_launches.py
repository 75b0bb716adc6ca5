"""Launches whose members say less than a launcher's variables do, and the names of jobs."""

import json

import pytest
from fake_proc import FakeProc
from harness import h100, kinds, uses

SLURM_TASK = {"SLURM_JOB_ID": 8812, "SLURM_STEP_ID": 0, "SLURM_PROCID": 0, "SLURM_NTASKS": 1}


def places(machine, *arguments):
    rows = machine.ps(*arguments)
    return {row["pid"]: (row["job_id"], row["launcher"], row["rank"]) for row in rows}


def spread(machine, pids):
    machine.show(*[h100(processes=[uses(pid)]) for pid in pids])


def lightning(local_rank, node=0, world=3, port=41000):
    return {"LOCAL_RANK": local_rank, "NODE_RANK": node, "WORLD_SIZE": world,
            "MASTER_ADDR": "10.0.0.1", "MASTER_PORT": port}  # fmt: skip


LIGHTNING = """
import subprocess
os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT="41000", NODE_RANK="0", LOCAL_RANK="0",
                  WORLD_SIZE="3")
ranks = [subprocess.Popen(["/bin/sleep", "600"], env=os.environ | {"LOCAL_RANK": rank}).pid
         for rank in "12"]
if not (loader := os.fork()):
    time.sleep(600)
print(json.dumps([loader, os.getpid(), *ranks]))"""


def test_lightning_with_real_processes(machine):
    _, (loader, *ranks) = machine.python(LIGHTNING)
    spread(machine, ranks)
    [job] = machine.json("jobs", "--window", 0)["jobs"]
    assert (job["id"], job["launcher"], job["world_size"]) == ("lightning:41000", "lightning", 3)
    assert [(member["pid"], member["rank"], member["local_rank"]) for member in job["members"]] == [
        (pid, rank, rank) for rank, pid in enumerate(ranks)
    ]
    assert places(machine, "--all")[loader] == ("lightning:41000", "lightning", 0)


@pytest.mark.parametrize(
    ("outer", "node", "world", "job", "first"),
    [
        ({}, 1, 6, "lightning:41000", 3),
        ({"NODE_RANK": 2, "WORLD_SIZE": 4, "MASTER_PORT": 41000}, 2, 12, "lightning:41000", 6),
        ({"PBS_JOBID": "77.head"}, 0, 3, "pbs:77.head", 0),
        (SLURM_TASK, 0, 3, "slurm:8812", 0),
    ],
)
def test_lightning_on_any_node_and_in_any_job(machine, outer, node, world, job, first):
    proc = FakeProc(machine)
    proc.add(10, env=outer)
    for rank in (1, 2):
        proc.add(10 + rank, ppid=10, env=outer | lightning(rank, node, world))
    spread(machine, [10, 11, 12])
    assert places(machine) == {10 + rank: (job, "lightning", first + rank) for rank in range(3)}


def test_a_rank_that_does_not_add_up_is_unknown(machine):
    proc = FakeProc(machine)
    spread(machine, [proc.add(10), proc.add(12, ppid=10, env=lightning(2, node=1, world=8))])
    assert {(row["rank"], row["local_rank"]) for row in machine.ps()} == {(None, 0), (None, 2)}


def test_a_shell_that_starts_ranks_by_hand_is_no_rank(machine):
    proc = FakeProc(machine)
    proc.add(10, "bash")
    ranks = [proc.add(11 + rank, ppid=10, env=lightning(rank)) for rank in (0, 1)]
    spread(machine, [*ranks, proc.add(20, "python other.py", ppid=10)])
    assert places(machine) == {
        11: ("lightning:41000", "lightning", 0),
        12: ("lightning:41000", "lightning", 1),
        20: (None, None, None),
    }


def test_a_script_becomes_rank_0_when_its_ranks_come_and_stays_so(machine):
    proc = FakeProc(machine)
    machine.show(h100(processes=[uses(proc.add(10))]), h100())
    stream = machine.stream(interval=0.05)
    assert stream.next()["jobs"] == []
    spread(machine, [10, proc.add(11, ppid=10, env=lightning(1, world=2))])
    stream.until(lambda s: [row["rank"] for row in s["processes"]] == [0, 1])
    machine.show(h100(processes=[uses(10)]), h100())
    assert stream.until(lambda s: len(s["processes"]) == 1)["processes"][0]["rank"] == 0


VLLM = """
import multiprocessing, setproctitle

def become(title, children, report):
    setproctitle.setproctitle(title)
    for child in children:
        multiprocessing.Process(target=become, args=[child, [], report]).start()
    if not children:
        report.put([title, os.getpid()])
    time.sleep(600)

multiprocessing.set_start_method("fork")
report = multiprocessing.SimpleQueue()
titles = ["VLLM::Worker_TP0", "VLLM::Worker_TP1"]
multiprocessing.Process(target=become, args=["VLLM::EngineCore", titles, report]).start()
print(json.dumps([pid for _, pid in sorted(report.get() for _ in titles)]))"""


@pytest.mark.parametrize("env", [{}, {"PBS_JOBID": "77.head"}])
def test_vllm_with_real_titles(machine, env):
    """ray#15061: a title wipes the environment."""
    server, workers = machine.python(VLLM, env=env | {"PADDING": "x" * 100})
    spread(machine, workers)
    job = "pbs:77.head" if env else f"vllm:{server.pid}"
    assert places(machine) == {pid: (job, "vllm", rank) for rank, pid in enumerate(workers)}


@pytest.mark.parametrize(
    ("title", "suffixes"),
    [
        ("VLLM::Worker", "PP0 PP1 PP2"),
        ("VLLM::Worker", "PP0_TP0 PP0_TP1 PP1_TP0 PP1_TP1"),
        ("VLLM::Worker", "DP0_TP0_EP0 DP0_TP1_EP1 DP1_TP0_EP2 DP1_TP1_EP3"),
        ("VLLM::Worker", "DP0_PP0 DP0_PP1 DP1_PP0 DP1_PP1"),
        ("VLLM::Worker", "TP0_DCP0 TP1_DCP1 TP2_DCP0 TP3_DCP1"),
        ("VLLM::EngineCore", "DP0 DP1"),
        ("sglang::scheduler", "DP0_TP0 DP0_TP1 DP1_TP0 DP1_TP1"),
        ("sglang::scheduler", "DP0_TP0_EP0 DP0_TP1_EP1 DP1_TP2_EP2 DP1_TP3_EP3"),
    ],
)
def test_titles_with_several_kinds_of_parallelism(machine, title, suffixes):
    proc = FakeProc(machine)
    proc.add(10, "python serve.py")
    pids = [proc.add(40 - i, f"{title}_{end}", 10) for i, end in enumerate(suffixes.split())]
    spread(machine, pids)
    launcher = title.partition("::")[0].lower()
    assert places(machine) == {
        pid: (f"{launcher}:10", launcher, rank) for rank, pid in enumerate(pids)
    }


@pytest.mark.parametrize(
    ("parent", "env", "expected"),
    [
        ("vllm serve m", SLURM_TASK, ("slurm:8812", "vllm", 1)),
        ("vllm serve m", {"LSB_JOBID": 55, "LSB_JOBINDEX": 3}, ("lsf:55[3]", "vllm", 1)),
        ("ray::ServeReplica", {"RAY_JOB_ID": "01000000"}, ("ray:01000000", "vllm", 1)),
        ("python rl.py", {"RANK": 6, "WORLD_SIZE": 8, "MASTER_PORT": 9}, ("torch:9", "torch", 6)),
    ],
)
def test_a_server_within_another_job(machine, parent, env, expected):
    proc = FakeProc(machine)
    proc.add(11, "VLLM::EngineCore", proc.add(10, parent, env=env))
    spread(machine, [proc.add(12, "VLLM::Worker_TP1", 11)])
    assert places(machine) == {12: expected}


def test_a_server_that_is_on_a_gpu_itself_is_in_its_job(machine):
    proc = FakeProc(machine)
    server = proc.add(10, "python -m sglang.launch_server")
    spread(machine, [server, proc.add(11, "sglang::scheduler", server)])
    assert places(machine) == dict.fromkeys([10, 11], ("sglang:10", "sglang", None))


def test_a_wiped_environment_does_not_prove_that_every_gpu_is_allowed(machine):
    proc = FakeProc(machine)
    proc.add(10, "vllm serve m", env={"CUDA_VISIBLE_DEVICES": 0})
    workers = [uses(proc.add(11 + rank, f"VLLM::Worker_TP{rank}", 10)) for rank in (0, 1)]
    machine.show(h100(processes=workers), h100())
    assert kinds(machine.status()) == []


def test_any_child_that_lost_its_environment_stays_in_the_schedulers_job(machine):
    proc = FakeProc(machine)
    proc.add(10, "bash job.sh", env={"PBS_JOBID": "77.head"})
    spread(machine, [proc.add(11, "my-own-title", 10)])
    assert places(machine) == {11: ("pbs:77.head", "pbs", None)}


def array_task(own, index):
    return {"SLURM_JOB_ID": own, "SLURM_ARRAY_JOB_ID": 8812, "SLURM_ARRAY_TASK_ID": index}


PARTS = {"SLURM_JOB_ID_HET_GROUP_0": 9000, "SLURM_JOB_ID_HET_GROUP_1": 9001}
JOBS = {
    1: array_task(8813, 1) | {"SLURM_STEP_ID": 0},
    2: array_task(8814, 3) | {"ENVIRONMENT": "BATCH"},
    3: array_task(8812, 13) | {"SLURM_STEP_ID": 2},
    4: {"SLURM_JOB_ID": 88120, "SLURM_STEP_ID": 4, "TORCHELASTIC_RUN_ID": "x", "RANK": 0},
    5: PARTS | {"SLURM_JOB_ID": 9000},
    6: PARTS | {"SLURM_JOB_ID": 9001},
    7: {"PBS_JOBID": "77.head.cluster.example"},
    8: {"PBS_JOBID": "78[3].head.cluster.example"},
    9: {"PBS_JOBID": "78[4].head.cluster.example"},
    10: {"LSB_JOBID": 55, "LSB_JOBINDEX": 3},
    11: {"LSB_JOBID": 55, "LSB_JOBINDEX": 4},
    12: {"PMIX_NAMESPACE": "77.x", "PMIX_RANK": 0},
}
NAMES = {
    "8812_3": [2], "slurm:8812_3": [2], "8812_1": [1], "8812_4": [], "8814": [2],
    "8812": [1, 2, 3], "slurm:8812": [3], "8812_*": [1, 2, 3], "881": [],
    "8812_[1-3]": [1, 2], "8812_[1,10-20%4]": [1, 3], "8812_[1-13:4],77": [1, 3, 7],
    "8812_1.0": [1], "8813.0": [1], "8812_3.batch": [2], "8812_1.1": [], "88120.4": [4],
    "9000": [5, 6], "9000+0": [5], "9000+1": [6], "9001": [6],
    "77": [7], "77.head": [7], "pbs:77.head.clu*": [7], "77.other": [], "lsf:77": [],
    "78[]": [8, 9], "78[].head": [8, 9], "78[3].head": [8], "78": [8, 9],
    "55": [10, 11], "55[3]": [10], "lsf:55": [10, 11], "55[4-9]": [11], "55[3,4]": [10, 11],
    "77.x": [12], "[": [], "8812_[": [1, 2, 3], "8812_[1-3:0]": [], "_": [], ".": [],
}  # fmt: skip


def test_a_job_is_found_by_what_its_scheduler_prints(machine):
    proc = FakeProc(machine)
    machine.show(h100(processes=[uses(proc.add(100 + n, env=env)) for n, env in JOBS.items()]))
    found = {name: sorted(pid - 100 for pid in places(machine, "--job", name)) for name in NAMES}
    assert found == NAMES
    [row] = machine.ps("--job", "8812_3")
    assert (row["job_id"], row["scheduler_job_id"], row["scheduler_step"]) == (
        "slurm:8814",
        "8812_3",
        "batch",
    )

    machine.run("record", "-o", "r", "-d", 0.05, "--duration", 0.1)
    report = json.loads(machine.run("report", "r", "--json", "--job", "8812_3").stdout)
    assert [process["pid"] for process in report["processes"]] == [102]
