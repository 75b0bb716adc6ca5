"""Jobs whose ranks are on several hosts, in every output."""

import csv
import io
import json
import sys

import pytest
from harness import MIB, h100, kinds, uses
from mpi import launch_mpi
from servers import Server, loopback


def spread(cluster, processes, loads=(90, 90, 90, 90)):
    """Two ranks on host a, and two on host b."""
    gpus = [
        h100(util=sm, processes=[uses(p, 1000, sm)]) for p, sm in zip(processes, loads, strict=True)
    ]
    cluster.show("a", *gpus[:2])
    cluster.show("b", *gpus[2:])


def started_by(machine, starter, environments, prefix=()):
    """Sleeping children of a process with this title."""
    code = f"""import subprocess, time
ranks = [subprocess.Popen(["/bin/sleep", "600"], env=env) for env in {environments!r}]
print([rank.pid for rank in ranks], flush=True)
time.sleep(600)"""
    script = machine.folder / starter[0]
    script.write_text(code)
    parent = machine.start([*prefix, sys.executable, script, *starter[1:]], stdout=-1)
    return json.loads(parent.stdout.readline())


def torchrun(machine, ranks, size, address, prefix=(), **more):
    common = {
        "TORCHELASTIC_RUN_ID": "none",
        "WORLD_SIZE": str(size),
        "MASTER_ADDR": address,
        "MASTER_PORT": "29500",
        **more,
    }
    return started_by(
        machine, ["torchrun"], [common | {"RANK": str(rank)} for rank in ranks], prefix
    )


def jobs_of(machine, *arguments):
    found = machine.json("jobs", "--hosts", "a,b", "--window", 0, *arguments)["jobs"]
    return [
        (job["id"], [(m["host"], m["gpu"], m["rank"]) for m in job["members"]]) for job in found
    ]


FOUR_RANKS = [("a", 0, 0), ("a", 1, 1), ("b", 0, 2), ("b", 1, 3)]


@pytest.mark.parametrize(
    ("more", "name"),
    [
        ({}, "torchrun:head:29500"),
        ({"PMIX_NAMESPACE": "prterun-7@1"}, "torchrun:prterun-7@1"),
        ({"PMIX_NAMESPACE": "prterun-7@1", "SLURM_JOB_ID": "8812"}, "slurm:8812"),
    ],
)
def test_ranks_on_two_hosts_form_one_job(machine, cluster, more, name):
    spread(
        cluster,
        torchrun(machine, [0, 1], 4, "head", **more) + torchrun(machine, [2, 3], 4, "head", **more),
    )
    assert jobs_of(machine) == jobs_of(machine, "--job", name) == [(name, FOUR_RANKS)]
    assert {row["job_id"] for row in machine.ps("--hosts", "a,b")} == {name}


def test_hydras_control_port_unites_its_proxies(machine, cluster):
    def proxy(number):
        ranks = [{"MPI_LOCALRANKID": str(i), "PMI_RANK": str(2 * number + i)} for i in range(2)]
        return started_by(
            machine,
            ["hydra_pmi_proxy", "--control-port", "head:4711", "--proxy-id", str(number)],
            ranks,
        )

    spread(cluster, proxy(0) + proxy(1))
    assert jobs_of(machine) == [("mpich:head:4711", FOUR_RANKS)]


@pytest.mark.parametrize("flavour", ["openmpi", "mpich"])
def test_a_real_launch_seen_from_two_hosts(machine, cluster, flavour):
    spread(cluster, launch_mpi(machine, flavour)[1])
    assert [members for _, members in jobs_of(machine)] == [FOUR_RANKS]


def test_unrelated_jobs_with_the_same_names_stay_apart(machine, cluster):
    ranks = torchrun(machine, [0, 1], 2, "localhost")
    spread(cluster, ranks + ranks)  # even their pids are the same
    assert [members for _, members in jobs_of(machine)] == [
        [("a", 0, 0), ("a", 1, 1)],
        [("b", 0, 0), ("b", 1, 1)],
    ]


@pytest.fixture
def straggling(machine, cluster):
    """Rank 2 works while the others wait. Its own host, seeing two ranks, would blame rank 3."""
    ranks = torchrun(machine, [0, 1], 4, "head") + torchrun(machine, [2, 3], 4, "head")
    spread(cluster, ranks, (35, 35, 95, 35))
    return ranks


def test_stragglers_are_judged_across_hosts(machine, straggling):
    (finding,) = machine.json("jobs", "--hosts", "a,b", "-d", 0.25, "--window", 2.5)["findings"]
    assert [finding[key] for key in ("kind", "host", "gpu", "rank", "pid")] == [
        "straggler",
        "b",
        0,
        2,
        straggling[2],
    ]
    assert finding["message"].startswith(
        "b: rank 2 of torchrun:head:29500 may be a straggler: 95% SM against a median of 35%"
    )
    snapshots = machine.status("--hosts", "a,b", "-d", 0.25, "--window", 2.5, "-g", 0)
    assert [kinds(snapshot) for snapshot in snapshots] == [[], ["straggler"]]


def test_a_server_of_several_hosts(machine, straggling):
    server = Server(machine, "--hosts", "a,b,c", "--compat", "dcgm")
    metrics = server.metrics(lambda m: m.values("warptop_up") == [1, 1, 0])
    assert metrics.values("warptop_gpu_util_ratio", host="b", gpu=0) == [0.95]
    assert metrics.values("warptop_rank_sm_ratio", host="b", gpu=0, rank=2) == [0.95]
    assert metrics.values("warptop_job_gpus") == [4]
    assert metrics.values("DCGM_FI_DEV_GPU_UTIL", Hostname="b") == [95, 35]
    Server(machine, "--hosts", "a,b,c").metrics().check_with_promtool()
    assert b"/bin/sleep" not in server.request("/api/snapshot").body
    assert len(server.json("/api/jobs")["jobs"][0]["members"]) == 4


def test_one_recording_holds_all_hosts(machine, live, straggling):
    machine.run(
        "record", "--hosts", "a,b,c", "-o", "all.jsonl.gz", "-d", 0.1, "--duration", 3, code=4
    )
    summary = machine.json("report", "all.jsonl.gz")
    assert [(gpu["host"], gpu["index"]) for gpu in summary["gpus"]] == [
        (host, gpu) for host, gpu, _ in FOUR_RANKS
    ]
    assert [(p["host"], p["gpu"], p["rank"]) for p in summary["processes"]] == FOUR_RANKS
    assert summary["gpu_memory_peak_bytes"] == 4000 * MIB
    assert [(f["kind"], f["host"]) for f in summary["findings"]] == [("host_unreachable", "c")]
    rows = csv.DictReader(io.StringIO(machine.run("export", "all.jsonl.gz").stdout))
    assert {(row["host"], row["index"]) for row in rows if row["util_percent"] == "95"} == {
        ("b", "0")
    }
    live("replay", machine.folder / "all.jsonl.gz", size=(120, 30)).wait_for(
        "b:1", "c: ssh: Could not resolve"
    )


def test_the_hosts_own_recordings_merge_into_one_job(machine, cluster):
    inside = loopback(machine)
    spread(
        cluster,
        [pid for ranks in ([0, 1], [2, 3]) for pid in torchrun(machine, ranks, 4, "head", inside)],
    )
    for host in "ab":
        rename = [*inside, "unshare", "-u", "sh", "-c", f'hostname {host} && exec "$@"', "sh"]
        env = {"WARPTOP_SIM_SCENE": str(cluster.scene(host))}
        machine.start(
            [
                *rename,
                machine.program,
                "record",
                "-o",
                f"{host}.gz",
                "-d",
                "0.1",
                "--duration",
                "2",
            ],
            machine.env | env,
            cwd=machine.folder,
        )
    assert [process.wait() for process in machine.started[-2:]] == [0, 0]
    table = machine.run("export", "a.gz", "b.gz", "--table", "processes").stdout
    assert [row["job_id"] for row in csv.DictReader(io.StringIO(table))].count(
        "torchrun:head:29500"
    ) > 4


def test_the_cluster_screen_opens_into_a_host(machine, cluster, live, straggling):
    terminal = live("--hosts", "a,b,c", "-d", 0.2)
    terminal.wait_for(
        "3 hosts, 1 silent", "GPUs in use 4/4", "Could not resolve", "retry", "4 ranks"
    )
    assert "65%" in terminal.lines(" b ")[0]
    terminal.press("J")
    terminal.wait_for("a:0", "b:1")
    terminal.escape("a:0")
    terminal.press("Down", "Enter")
    terminal.wait_for(str(straggling[2]), "H100", "95%")
    assert str(straggling[0]) not in terminal.text()
    terminal.press("k")
    terminal.wait_for("only for live processes on this machine")
    terminal.press("t")
    terminal.wait_for("Σ")
    terminal.press("<")
    terminal.wait_for(str(straggling[0]))
    terminal.escape("H100")
    terminal.type(f"/{straggling[3]}\r")
    terminal.until(lambda: not terminal.lines("35%") and terminal.lines("65%"))
    for size in ((20, 5), (1, 1), (200, 50)):
        terminal.resize(*size)
    terminal.wait_for("LAST ")
    terminal.press("q")
    assert terminal.exit_code() == 0


def test_a_finding_names_no_script_unless_commands_are_served(machine, cluster):
    machine.show(h100(processes=[uses(machine.process("python", "confidential.py"))]))
    snapshot = json.loads(machine.run("stream", "--count", 1).stdout)
    pid = snapshot["processes"][0]["pid"]
    message = f"confidential.py (pid {pid}) holds 2.0 GiB on GPU 0, idle for 3 h"
    snapshot["findings"] = [{"kind": "idle_holder", "message": message, "gpu": 0, "pid": pid}]
    (cluster.folder / "line").write_text(json.dumps(snapshot) + "\n")
    cluster.script("a", f"while cat {cluster.folder}/line; do sleep 1; done")
    server = Server(machine, "--hosts", "a")
    (served,) = server.json(when=lambda found: found[0]["findings"])
    assert served["findings"][0]["message"] == message.replace("confidential.py", "cat")
    assert b"confidential" not in server.request("/api/jobs").body


def test_one_sample_of_a_slow_server_is_no_evidence(machine, cluster, straggling):
    servers = [
        Server(machine, "-d", 3600, env={"WARPTOP_SIM_SCENE": str(cluster.scene(host))})
        for host in "ab"
    ]
    urls = ",".join(server.url for server in servers)
    found = machine.json("jobs", "--hosts", urls, "-d", 0.5, "--window", 2.5)
    assert (len(found["jobs"]), found["findings"]) == (1, [])


def test_unknown_use_is_not_shown_as_none(machine, cluster, live):
    cluster.show("a", h100(util=99, faults={"nvmlDeviceGetComputeRunning": 4}))
    live("--hosts", "a").wait_for("GPUs in use 0/1, 1 unknown", "unavailable")


def test_a_replayed_tree_keeps_hosts_with_the_same_pids_apart(machine, cluster, live):
    ranks = torchrun(machine, [0, 1], 2, "localhost")
    spread(cluster, ranks + ranks)
    machine.run("record", "--hosts", "a,b", "-o", "all.gz", "-d", 0.2, "--duration", 2)
    terminal = live("replay", machine.folder / "all.gz", size=(160, 70))
    terminal.press("t")
    terminal.until(
        lambda: (
            [line.count("Σ2.0G") for line in terminal.lines("torchrun") if "Σ" in line] == [1, 1]
        )
    )
