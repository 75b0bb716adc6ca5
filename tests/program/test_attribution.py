"""Whose work a process is: real MPI launchers, and /proc fixtures for the rest."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from fake_proc import FakeProc
from harness import MIB, h100, uses
from mpi import launch_mpi

ID = "0123456789abcdef" * 4
POD = "0a1b2c3d-1111-2222-3333-444455556666"
SLURM = {
    "SLURM_JOB_ID": 8812,
    "SLURM_STEP_ID": 2,
    "SLURM_PROCID": 1,
    "SLURM_LOCALID": 0,
    "SLURM_NTASKS": 2,
}
OPEN_MPI = {
    "PMIX_NAMESPACE": "99",
    "PMIX_RANK": 5,
    "OMPI_COMM_WORLD_RANK": 5,
    "OMPI_COMM_WORLD_LOCAL_RANK": 1,
    "OMPI_COMM_WORLD_SIZE": 8,
}
HYDRA = {"PMI_RANK": 5, "MPI_LOCALRANKID": 1, "PMI_SIZE": 8}
TORCH = {"RANK": 6, "LOCAL_RANK": 2, "WORLD_SIZE": 16}
MVAPICH = {"MV2_COMM_WORLD_RANK": 5, "MV2_COMM_WORLD_LOCAL_RANK": 1, "MV2_COMM_WORLD_SIZE": 8}


def place(row):
    return tuple(row[key] for key in ("job_id", "launcher", "rank", "local_rank", "world_size"))


def describe(machine, command="python train.py", parent="bash", **more):
    proc = FakeProc(machine)
    proc.add(10, parent)
    machine.show(h100(processes=[uses(proc.add(11, command, ppid=10, **more))]))
    return machine.ps()[0]


@pytest.mark.parametrize(
    ("parent", "env", "expected"),
    [
        ("bash", {}, (None,) * 5),
        ("orted", OPEN_MPI, ("openmpi:99", "openmpi", 5, 1, 8)),
        ("/usr/bin/hydra_pmi_proxy --control-port a:1", HYDRA, ("mpich:10", "mpich", 5, 1, 8)),
        ("/opt/intel/bin/pmi_proxy", HYDRA | {"I_MPI_ROOT": "/x"}, ("mpich:10", "mpich", 5, 1, 8)),
        ("mpispawn", MVAPICH | HYDRA, ("mvapich:10", "mvapich", 5, 1, 8)),
        ("bash", {"PMIX_NAMESPACE": "ns", "PMIX_RANK": 3}, ("pmix:ns", "pmix", 3, None, None)),
        (
            "palsd",
            {
                "PALS_APID": "ab",
                "PALS_RANKID": 3,
                "PALS_LOCAL_RANKID": 1,
                "PMI_RANK": 3,
                "PMI_SIZE": 4,
            },
            ("pals:ab", "pals", 3, 1, 4),
        ),
        ("slurmstepd", SLURM, ("slurm:8812", "slurm", 1, 0, 2)),
        (
            "slurmstepd",
            SLURM | {"SLURM_STEP_NUM_TASKS": 4, "PMI_RANK": 1},
            ("slurm:8812", "slurm", 1, 0, 4),
        ),
        (
            "slurmstepd",
            SLURM | {"PMIX_RANK": 1, "PMIX_NAMESPACE": "s"},
            ("slurm:8812", "pmix", 1, 0, 2),
        ),
        (
            "bash",
            {"SLURM_JOB_ID": 1, "SLURM_PROCID": 0, "ENVIRONMENT": "BATCH"},
            ("slurm:1", "slurm", None, None, None),
        ),
        ("orted", OPEN_MPI | {"PBS_JOBID": "7.head"}, ("pbs:7.head", "openmpi", 5, 1, 8)),
        ("bash", {"LSB_JOBID": 7, "LSB_JOBINDEX": 0}, ("lsf:7", "lsf", None, None, None)),
        ("bash", {"LSB_JOBID": 7, "LSB_JOBINDEX": 3}, ("lsf:7[3]", "lsf", None, None, None)),
        (
            "python /bin/torchrun x.py",
            TORCH | {"TORCHELASTIC_RUN_ID": "none"},
            ("torchrun:10", "torchrun", 6, 2, 16),
        ),
        ("bash", TORCH | {"TORCHELASTIC_RUN_ID": "exp"}, ("torchrun:exp", "torchrun", 6, 2, 16)),
        ("python -u -m deepspeed.launcher.launch", TORCH, ("deepspeed:10", "deepspeed", 6, 2, 16)),
        ("bash", SLURM | OPEN_MPI, ("slurm:8812", "openmpi", 5, 1, 8)),
        (
            "bash",
            SLURM | OPEN_MPI | TORCH | {"TORCHELASTIC_RUN_ID": "none"},
            ("slurm:8812", "torchrun", 6, 2, 16),
        ),
        ("bash", {"RANK": 3}, (None,) * 5),
        *[
            (
                "orted",
                OPEN_MPI | {"OMPI_COMM_WORLD_RANK": bad},
                ("openmpi:99", "openmpi", None, 1, 8),
            )
            for bad in ("five", "-1", "1.5", "9" * 30)
        ],
    ],
)
def test_launchers(machine, parent, env, expected):
    assert place(describe(machine, parent=parent, env=env)) == expected


@pytest.mark.parametrize(
    ("cgroup", "expected"),
    [
        ("4:memory:/slurm/uid_5/job_31/step_0", {"job_id": "slurm:31", "job_step": "0"}),
        ("1:cpu:/\n4:memory:/slurm_node1/uid_5/job_31/step_batch", {"job_id": "slurm:31"}),
        (
            "0::/system.slice/slurmstepd.scope/job_31/step_1/user/task_3",
            {"job_id": "slurm:31", "rank": None},
        ),
        (
            "0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user",
            {"job_id": "slurm:sEKNKTV3WPV500"},
        ),
        ("0::/system.slice/slurmstepd.scope/system", {"job_id": None}),
        ("3:cpuset:/pbs_jobs.service/jobid/44.head", {"job_id": "pbs:44.head"}),
        ("3:memory:/lsf/c1/job.55.123.456", {"job_id": "lsf:55"}),
        (
            f"0::/system.slice/docker-{ID}.scope",
            {"container_id": ID, "container_runtime": "docker"},
        ),
        (f"2:cpu:/docker/{ID}", {"container_id": ID}),
        (
            f"0::/machine.slice/libpod-{ID}.scope/container",
            {"container_id": ID, "container_runtime": "podman"},
        ),
        (f"0::/machine.slice/libpod-conmon-{ID}.scope", {"container_id": None}),
        (f"0::/system.slice/nerdctl-{ID}.scope", {"container_runtime": "containerd"}),
        (f"2:cpu:/kubepods/burstable/pod{POD}/{ID}", {"container_id": ID, "pod_uid": POD}),
        (
            f"0::/kubepods.slice/kubepods-pod{POD.replace('-', '_')}.slice/crio-{ID}.scope",
            {"container_runtime": "cri-o", "pod_uid": POD},
        ),
        (
            f"0::/kubepods-besteffort-pod{POD.replace('-', '_')}.slice/cri-containerd-{ID}.scope",
            {"container_id": ID, "pod_uid": POD},
        ),
    ],
)
def test_cgroups(machine, cgroup, expected):
    row = describe(machine, cgroup=cgroup)
    assert {key: row[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("process", "expected"),
    [
        (
            {"command": "ray::Actor.step", "env": {"RAY_JOB_ID": "ffffffff", "RAY_RAYLET_PID": 10}},
            ("ray:10", "Actor.step"),
        ),
        ({"command": "ray::f", "env": {"RAY_JOB_ID": "01000000"}}, ("ray:01000000", "f")),
        (
            {"command": "ray::T.train", "cwd": "/t/working_dirs/my_fn_9c4e07b2_1_lr=0.1_2026"},
            ("tune:9c4e07b2", "trial 9c4e07b2"),
        ),
        (
            {"command": "dask worker [tcp://127.0.0.1:4000]"},
            ("dask:10", "worker tcp://127.0.0.1:4000"),
        ),
        (
            {
                "command": "python -c x --multiprocessing-fork",
                "parent": "python /bin/dask worker s:1",
            },
            ("dask:10", "worker 11"),
        ),
        (
            {"command": "python -c x --multiprocessing-fork", "env": {"__DASK_PARENT_PID": 10}},
            ("dask:10", "worker 11"),
        ),
        ({"command": "python other.py", "env": {"__DASK_PARENT_PID": 10}}, (None, None)),
        (
            {
                "command": "python -m ipykernel_launcher -f k.json",
                "env": {"JPY_SESSION_NAME": "/a/eda.ipynb"},
            },
            ("jupyter:11", "eda.ipynb"),
        ),
        (
            {
                "command": "python fit.py",
                "parent": "python -Xfrozen_modules=off -m ipykernel_launcher",
            },
            ("jupyter:10", "notebook"),
        ),
        (
            {"command": "python -m ipykernel_launcher", "parent": "python -m ipykernel_launcher"},
            ("jupyter:10", "notebook"),
        ),
        ({"command": "ray::f", "env": {"SLURM_JOB_ID": 3}}, ("slurm:3", "f")),
    ],
)
def test_workers_and_kernels(machine, process, expected):
    row = describe(machine, **process)
    assert (row["job_id"], row["task"]) == expected


def test_a_reused_ray_actor_moves_on_to_its_next_trial(machine):
    proc = FakeProc(machine)
    folder = (
        "/tmp/ray/artifacts/exp/working_dirs/fit_5f3a1_0000{0}_{0}_lr=0.1000_2026-01-01_00-00-00"
    )
    proc.add(
        11, "ray::ImplicitFunc.train" + "\0" * 40, name="ray::ImplicitFu", cwd=folder.format(0)
    )
    machine.show(h100(processes=[uses(11)]))
    stream = machine.stream()
    [row] = stream.next()["processes"]
    assert (row["command"], row["trial_id"]) == ("ray::ImplicitFunc.train", "5f3a1_00000")

    proc.write("11/environ", "SLURM_JOB_ID=1\0")  # the environment is read only once
    proc.link("11/cwd", folder.format(1))
    stream.until(lambda s: s["processes"][0]["job_id"] == "tune:5f3a1_00001")


def test_children_fold_into_their_rank(machine):
    proc = FakeProc(machine)
    proc.add(9, "hydra_pmi_proxy")
    for rank in (0, 1):
        proc.add(10 + rank, "bash wrapper.sh", ppid=9, env=HYDRA | {"PMI_RANK": rank})
        proc.add(20 + rank, ppid=10 + rank, env=HYDRA | {"PMI_RANK": rank})
    proc.add(30, ppid=20, start=100_500)  # with its environment wiped
    machine.show(
        h100(processes=[uses(20, 100, 50), uses(30, 10, 5)]), h100(processes=[uses(21, 200, 75)])
    )
    [job] = machine.status()["jobs"]
    assert (job["id"], job["gpu_memory_bytes"], job["sm_percent"]) == ("mpich:9", 310 * MIB, 65)
    assert [
        (m["pid"], m["rank"], m["gpu_memory_bytes"], m["process_count"]) for m in job["members"]
    ] == [
        (20, 0, 110 * MIB, 2),
        (21, 1, 200 * MIB, 1),
    ]


@pytest.mark.parametrize(
    "environ",
    [
        b"=\0\0\0junk\0SLURM_JOB_ID",
        bytes(range(256)) * 100,
        b"A=" + b"x" * (8 << 20) + b"\0",
        b"SLURM_JOB_ID=" + b"9" * 5000 + b"\0",
    ],
    ids=["unterminated", "binary", "huge", "long"],
)
def test_a_malformed_environment_gives_unknown_values(machine, environ):
    proc = FakeProc(machine)
    machine.show(h100(processes=[uses(proc.add(11))]))
    proc.write("11/environ", environ)
    assert place(machine.ps()[0]) == (None,) * 5


@pytest.mark.parametrize("missing", ["stat", "status", "cmdline", "environ", "cgroup"])
@pytest.mark.parametrize("left", [None, "", "11 (x"])
def test_a_process_that_exits_mid_read(machine, missing, left):
    proc = FakeProc(machine)
    machine.show(h100(processes=[uses(proc.add(11))]))
    (proc.root / "11" / missing).unlink()
    if left is not None:
        proc.write(f"11/{missing}", left)
    [row] = machine.ps("--tree", "--all")
    assert (row["pid"], row["gpu_memory_bytes"], row["rank"]) == (11, 1000 * MIB, None)


def test_a_title_that_wipes_the_environment(machine):
    code = """
import subprocess
code = "import setproctitle; setproctitle.setproctitle('worker'); print(flush=True); input()"
child = subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1)
child.stdout.readline()
print(child.pid)"""
    _, child = machine.python(code, env={key: str(value) for key, value in OPEN_MPI.items()})
    machine.show(h100(processes=[uses(child)]))
    [row] = machine.ps()
    assert (row["command"], *place(row)) == ("worker", "openmpi:99", "openmpi", 5, 1, 8)


def test_an_unprivileged_user_sees_what_is_public(machine):
    if os.geteuid() != 0:
        pytest.skip("only root can run warptop as another user")
    code = """
import subprocess
rank = subprocess.Popen(["python train.py --local_rank=3"], executable="/bin/cat",
                        stdin=subprocess.PIPE, env={"RANK": "7", "WORLD_SIZE": "8"})
print(rank.pid, flush=True)
rank.wait()"""
    with tempfile.TemporaryDirectory() as public:
        Path(public, "deepspeed").write_text(code)
        launcher = machine.start([sys.executable, f"{public}/deepspeed"], stdout=subprocess.PIPE)
        rank = int(launcher.stdout.readline())
        Path(public).chmod(0o755)
        Path(public, "scene").write_text(json.dumps({"gpus": [h100(processes=[uses(rank)])]}))
        machine.program = shutil.copy(machine.program, public)
        library = shutil.copy(Path(machine.libraries("580"), "libnvidia-ml.so.1"), public)
        env = {
            "WARPTOP_NVML": library,
            "WARPTOP_SIM_SCENE": f"{public}/scene",
            "ASAN_OPTIONS": "",
            "LSAN_OPTIONS": "",
            "UBSAN_OPTIONS": "",
        }
        result = machine.run(
            "ps", "--all", "--json", env=env, user=65534, group=65534, extra_groups=[]
        )
    [row] = json.loads(result.stdout)
    assert place(row) == (f"deepspeed:{launcher.pid}", "deepspeed", None, 3, None)
    assert (row["user"], row["unknown"]["rank"]) == ("root", "denied")
    assert "privilege hides" in result.stderr


@pytest.mark.parametrize("flavour", ["openmpi", "mpich"])
def test_a_real_mpirun(machine, flavour):
    launcher, pids = launch_mpi(machine, flavour)
    machine.show(
        *[
            h100(util=90, processes=[uses(pid, 1000, sm=30 if rank == 2 else 92)])
            for rank, pid in enumerate(pids)
        ]
    )
    report = machine.json("jobs")
    [job], [finding] = report["jobs"], report["findings"]
    assert (job["launcher"], job["world_size"], job["gpu_memory_bytes"]) == (flavour, 4, 4000 * MIB)
    assert [(member["rank"], member["pid"]) for member in job["members"]] == list(enumerate(pids))
    assert (finding["kind"], finding["rank"], finding["job_id"]) == ("straggler", 2, job["id"])
    assert [row["local_rank"] for row in machine.ps("--job", job["id"], "-p", launcher.pid)] == [
        0,
        1,
        2,
        3,
    ]


def test_the_live_view_names_the_slow_rank_of_a_real_mpirun(machine, live):
    _, pids = launch_mpi(machine, "openmpi")

    def show(slow):
        loads = [{"between": [25, 35] if rank == slow else [88, 97]} for rank in range(4)]
        machine.show(
            *[
                h100(util=sm, processes=[uses(pid, sm=sm)])
                for pid, sm in zip(pids, loads, strict=True)
            ]
        )

    show(slow=1)
    job = machine.ps()[0]["job_id"]
    terminal = live(size=(120, 30), ready="3/4")
    terminal.wait_for(f"rank 1 of {job} may be a straggler")
    terminal.press("J")
    terminal.wait_for(f"{job}  ", "openmpi  4 ranks  4 GPUs", f"! 1   1 {pids[1]}", "PROCESSES")
    show(slow=None)
    terminal.wait_without("straggler")


ONE_TASK = SLURM | {"SLURM_PROCID": 0, "SLURM_NTASKS": 1}


@pytest.mark.parametrize(
    ("process", "expected"),
    [
        (
            {"command": "python -m ipykernel_launcher", "env": ONE_TASK},
            ("slurm:8812", "jupyter", None, None, None),
        ),
        ({"command": "ray::f", "env": ONE_TASK}, ("slurm:8812", "ray", None, None, None)),
        ({"env": ONE_TASK | TORCH}, ("slurm:8812", "torch", 6, 2, 16)),
        ({"env": SLURM | {"RANK": 0, "WORLD_SIZE": 2}}, ("slurm:8812", "slurm", 1, 0, 2)),
        (
            {"env": TORCH | {"TORCHELASTIC_RUN_ID": "none", "MASTER_PORT": 29501}},
            ("torchrun:29501", "torchrun", 6, 2, 16),
        ),
    ],
)
def test_work_within_a_slurm_task_or_without_its_launcher(machine, process, expected):
    assert place(describe(machine, **process)) == expected


def test_an_orphan_stays_in_its_job(machine):
    proc = FakeProc(machine)
    proc.add(1, "init", ppid=0)
    machine.show(
        h100(processes=[uses(proc.add(11, ppid=proc.add(10, "hydra_pmi_proxy"), env=HYDRA))])
    )
    stream = machine.stream()
    stream.next()
    proc.add(11, "renamed", ppid=1, env=HYDRA)
    assert (
        stream.until(lambda s: s["processes"][0]["command"] == "renamed")["jobs"][0]["id"]
        == "mpich:10"
    )


def test_a_process_that_is_exiting_keeps_its_job(machine):
    """The kernel takes its stack and its environment before it becomes a zombie."""
    proc = FakeProc(machine)
    pid = proc.add(50, env={"SLURM_JOB_ID": "7"})

    def write_stat(flags, pages, stack):
        start = f"{pid} (python) R 1 0 0 0 -1 {flags} 0 0 0 0 0 0 0 0 20 0 1 0 100000"
        proc.write(f"{pid}/stat", f"{start} 0 {pages} 0 0 0 {stack}\n")

    write_stat(flags=0, pages=256, stack=4096)
    machine.show(h100(processes=[uses(pid, 100)]))
    stream = machine.stream()
    stream.until(lambda now: now["processes"][0]["job_id"] == "slurm:7")
    write_stat(flags=4, pages=0, stack=0)
    (proc.root / f"{pid}/environ").unlink()
    stream.until(lambda now: now["processes"][0]["rss_bytes"] == 0)
    assert [stream.next()["processes"][0]["job_id"] for _ in range(3)] == 3 * ["slurm:7"]


def test_a_new_program_brings_its_own_environment(machine):
    shell = machine.start(
        ["/bin/sh", "-c", "read go; SLURM_JOB_ID=5 exec /bin/cat"], stdin=subprocess.PIPE
    )
    machine.show(h100(processes=[uses(shell)]))
    stream = machine.stream()
    assert stream.next()["jobs"] == []
    os.write(shell.stdin.fileno(), b"go\n")
    stream.until(lambda s: s["processes"][0]["job_id"] == "slurm:5")
