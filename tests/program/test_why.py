"""`warptop why`, and the findings about progress wherever they show, on stand-ins for ranks."""

import json
import os
import re
import signal
import sys
import time

import pytest
from fake_proc import FakeProc
from harness import GIB, h100, is_running, kinds, until, uses
from real_jobs import IDLE, SOURCES, SPINNING, UNDERFED, WORKING, gpu_of, marked_line
from servers import Server
from stack_reading import yama

RANKS = SOURCES / "ranks.py"
LOAD, EXCHANGE = marked_line(RANKS, "load"), marked_line(RANKS, "exchange")
BRIEFLY = ("--window", 2.5)


def launch(machine, size=4, first=0, count=None, culprit=2, prefix=()):
    """Returns the launcher and its ranks' pids."""
    command = [*prefix, sys.executable, RANKS, *map(str, (size, first, count or size))]
    launcher = machine.start(command, {"CULPRIT": str(culprit)}, stdin=-1, stdout=-1)
    return launcher, json.loads(launcher.stdout.readline())


def speed_up(machine, times):
    machine.env["LD_PRELOAD"] = str(machine.build / "sim/libfast_time.so")
    machine.env["WARPTOP_SIM_SPEED"] = str(times)
    machine.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"


def show(machine, pids, *readings):
    machine.show(*map(gpu_of, pids, readings))


@pytest.fixture
def hung(machine):
    _, pids = launch(machine)
    show(machine, pids, SPINNING, SPINNING, IDLE, SPINNING)
    return pids


def why(machine, *arguments, code=5, **options):
    return machine.json("why", *BRIEFLY, *arguments, code=code, **options)["jobs"]


def places(job):
    return {tuple(group["ranks"]): group["frames"][0]["line"] for group in job["groups"]}


def test_the_text_names_the_rank_and_the_line(machine, hung):
    assert machine.run("why", *BRIEFLY, code=5).stdout.splitlines()[1:] == [
        f"  ranks 0-1,3  sleeping         100%  ranks.py:{EXCHANGE} exchange",
        f"  rank 2       awaiting a pipe  100%  ranks.py:{LOAD} load",
        "Find out what it waits for.",
    ]


def test_whom_it_is_about(machine, hung):
    other = machine.process("python", "other.py", env={"SLURM_JOB_ID": "7"})
    stranger = machine.process(user=4242) if os.geteuid() == 0 else other
    gpus = map(
        gpu_of, [*hung, other, stranger], [SPINNING, SPINNING, IDLE, SPINNING, *[WORKING] * 2]
    )
    machine.show(*gpus)
    assert [(job["id"], job["verdict"]) for job in why(machine)] == [
        ("torch:29500", "hang"),
        ("slurm:7", "healthy"),
    ]
    assert [job["id"] for job in why(machine, "--job", 7, code=0)] == ["slurm:7"]
    (job,) = why(machine, "-p", hung[0])
    assert places(job) == {(0, 1, 3): EXCHANGE, (2,): LOAD}
    assert why(machine, "-p", hung[0], "--ignore", "hang", code=0)[0]["verdict"] == "unknown"


def test_what_is_not_there(machine):
    assert why(machine, code=0) == []
    assert "You have no job on a GPU" in machine.run("why", "--window", 0).stdout
    assert "there is no process 4194000" in machine.run("why", "-p", 4194000, code=1).stderr
    assert "belongs to '9'" in machine.run("why", "--job", 9, "--window", 0, code=1).stderr
    assert "--readonly" in machine.run("why", "--native", "--readonly", code=2).stderr

    launcher, pids = launch(machine, size=1, culprit=0)
    (job,) = why(machine, "-p", launcher.pid, code=0)
    assert (job["verdict"], "on no GPU" in job["message"]) == ("unknown", True)
    (child,) = job["groups"][0]["children"]
    assert (child["pids"], child["frames"][0]["line"]) == (pids, LOAD)


def test_without_the_readings_that_would_tell_it_is_unknown(machine):
    process = machine.process()
    machine.show(h100(util=100, power_watts=None, processes=[uses(process, sm=100)]))
    (job,) = why(machine, code=0)
    assert (job["verdict"], "neither power nor" in job["message"]) == ("unknown", True)


def test_a_broken_gpu_is_the_verdict(machine):
    process = machine.process()
    machine.show(gpu_of(process, WORKING) | {"ecc_uncorrected": 1})
    assert why(machine)[0]["verdict"] == "ecc"


@pytest.mark.unsanitized
def test_under_yama_it_gives_the_rest_and_the_cure(machine):
    unprivileged = ["setpriv", "--securebits", "+noroot"] if os.geteuid() == 0 else []
    _, pids = launch(machine, prefix=unprivileged)
    show(machine, pids, SPINNING, SPINNING, IDLE, SPINNING)
    (job,) = why(machine, env=yama(machine), prefix=unprivileged)
    assert (job["verdict"], job["suspects"]) == ("hang", [2])
    assert "warptop run" in job["cure"]
    assert [(g["ranks"], g["waits_for"], g["frames"], g["unknown"]) for g in job["groups"]] == [
        ([0, 1, 3], "timer", None, {"frames": "denied"}),
        ([2], "pipe", None, {"frames": "denied"}),
    ]


@pytest.mark.parametrize(
    "readings", [{"power_watts": 150, "power_limit_watts": 300}, {"memory_bus": 3}]
)
def test_a_spin_that_is_less_plain_counts_beside_a_stopped_rank(machine, hung, readings):
    waiting = SPINNING | readings
    show(machine, hung, waiting, waiting, IDLE, waiting)
    assert why(machine)[0]["suspects"] == [2]
    show(machine, hung, *[waiting] * 4)
    assert why(machine, code=0)[0]["verdict"] == "unknown"


STALLS = """
import asyncio, multiprocessing, queue, socket, threading
def exchange():
    threading.Event().wait()
def evaluate():
    threading.Event().wait()
def save_checkpoint():
    time.sleep(600)
def upload():
    here, there = socket.socketpair()
    drain = lambda: [(there.recv(1 << 20), time.sleep(0.005)) for _ in range(100_000)]
    threading.Thread(target=drain).start()
    while True:
        here.sendall(bytes(1 << 22))
def log():
    while True:
        open(sys.executable, "rb").read(10_000), time.sleep(0.01)
print(0, flush=True)
"""


@pytest.mark.parametrize(
    ("idle", "its_code", "others_code", "verdict"),
    [
        (1, "evaluate()", "evaluate()", "hang"),
        (0, "evaluate()", "exchange()", "hang"),
        (1, "save_checkpoint()", "exchange()", "hang"),
        (1, "time.sleep(600)", "threading.Thread(target=log).start(); exchange()", "hang"),
        (0, "save_checkpoint()", "exchange()", "unknown"),
        (0, "upload()", "exchange()", "unknown"),
        (0, "asyncio.run(asyncio.sleep(600))", "exchange()", "unknown"),
    ],
)
def test_what_excuses_a_rank_that_is_waited_for(machine, idle, its_code, others_code, verdict):
    script = machine.folder / "train.py"
    script.write_text(f"import os, sys, time{STALLS}exec(os.environ['CODE'])")
    ranks = []
    for rank in range(3):
        env = {"RANK": str(rank), "WORLD_SIZE": "3", "MASTER_PORT": "1"}
        env["CODE"] = its_code if rank == idle else others_code
        ranks.append(machine.start([sys.executable, script], env, stdout=-1))
        ranks[-1].stdout.readline()
    show(machine, ranks, *[IDLE if rank == idle else SPINNING for rank in range(3)])
    (job,) = why(machine, code=None)
    assert (job["verdict"], job["suspects"]) == (verdict, [idle] if verdict == "hang" else [])


def test_a_queue_that_a_thread_fills_is_input_too(machine):
    process, _ = machine.python("import queue; print(0, flush=True); queue.Queue().get()")
    machine.show(gpu_of(process, UNDERFED))
    assert why(machine, "-d", 10)[0]["verdict"] == "input_bound"


def test_a_model_that_is_being_loaded_is_no_leak(machine):
    machine.show(gpu_of(machine.process(), IDLE, {"per_second": 1400, "since": time.time()}))
    assert "as when a model is loaded" in why(machine, code=0)[0]["message"]


def test_a_stopped_rank(machine, hung):
    os.kill(hung[2], signal.SIGSTOP)
    (job,) = why(machine)
    assert "rank 2 is stopped" in job["message"]
    assert "kill -CONT" in job["cure"]


def test_doctor_uses_the_same_judgement(machine, doctor, hung):
    result = doctor("-p", hung[0], code=1)
    (check,) = [check for check in result["checks"] if check["name"] == "process"]
    assert (result["computing"], check["verdict"]) == (False, "problem")
    assert f"Rank 2 is at ranks.py:{LOAD}" in check["message"]


def test_one_stuck_rank_is_one_finding_that_is_served_without_its_code(machine, hung):
    speed_up(machine, 10)
    server = Server(machine)
    metrics = server.metrics(lambda m: m.values("warptop_finding", severity="critical"))
    assert metrics.values("warptop_finding") == metrics.values(
        "warptop_finding", kind="hang", rank=2
    )
    snapshot = server.json("/api/snapshot")
    assert "torch:29500 has hung" in snapshot["findings"][0]["message"]
    assert "ranks.py" not in json.dumps(snapshot)


@pytest.mark.parametrize(
    ("ending", "others", "words"),
    [
        (signal.SIGKILL, SPINNING, "the others do no GPU work"),
        (signal.SIGKILL, WORKING, "the others work on"),
        (None, SPINNING, "exited with code 0"),
        (None, WORKING, None),
    ],
)
def test_a_rank_that_goes_while_watched(machine, ending, others, words):
    if others is WORKING and not kernel_keeps_exit_status():
        pytest.skip("before Linux 6.15, only a process's parent learns how it ended")
    launcher, pids = launch(machine)
    show(machine, pids, *[WORKING] * 4)
    speed_up(machine, 5)
    stream = machine.stream(interval=1)
    began = [stream.next() for _ in range(3)]
    os.kill(pids[2], ending) if ending else launcher.stdin.close()
    until(lambda: not is_running(pids[2]))
    show(machine, pids, others, others, None, others)

    if not words:
        stream.until(lambda snapshot: "absent_ranks" in snapshot)
        assert [kinds(stream.next()) for _ in range(25)] == [[]] * 25
        return
    snapshot = stream.until(kinds)
    (finding,), (absent,) = snapshot["findings"], snapshot["absent_ranks"]
    assert (finding["kind"], finding["rank"], absent["pid"]) == ("rank_missing", 2, pids[2])
    assert re.search(
        rf"is missing rank 2: pid {pids[2]} .* last seen \d+ s ago", finding["message"]
    )
    assert began[-1]["time"] <= absent["last_on_gpu_time"] < snapshot["time"]
    if kernel_keeps_exit_status():
        assert words in finding["message"]
        assert (absent["signal"], absent["exit_code"]) == ((9, None) if ending else (None, 0))


def kernel_keeps_exit_status():
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (6, 15)


def test_a_leak_has_its_rate_and_its_time(machine):
    process = machine.process()
    memory = {"per_second": 100, "since": time.time() - 200}
    machine.show(gpu_of(process, WORKING, memory))
    (job,) = why(machine, "--window", 4)
    assert job["verdict"] == "memory_growing"
    rate, minutes = re.search(
        r"([\d.]+) GiB a minute.* GPU 0 is full in (\d+) min", job["message"]
    ).groups()
    assert float(rate) * GIB == pytest.approx(6000 << 20, rel=0.1)
    assert 8 <= int(minutes) <= 11


def test_a_leak_in_steps_is_judged_over_the_whole_window(machine):
    steps = [[time.time() + 1.5 * turn, 50_000 + 1024 * turn] for turn in range(-2, 25)]
    machine.show(gpu_of(machine.process(), WORKING, {"steps": steps}))
    assert "may be leaking" in why(machine, "--window", 8)[0]["message"]


def test_an_allocator_that_levels_off_is_no_leak(machine):
    process, now = machine.process(), time.time()
    steps = [[now + turn / 4, round(30_000 * (1 - 0.6**turn)) + 500] for turn in range(12)]
    machine.show(gpu_of(process, WORKING, {"steps": steps}))
    assert why(machine, "--window", 4, code=0)[0]["verdict"] == "healthy"


@pytest.fixture
def hung_on_two_hosts(machine, cluster):
    """Host a, by itself, sees only ranks that wait."""
    pids = launch(machine, 4, 0, 2)[1] + launch(machine, 4, 2, 2)[1]
    gpus = list(map(gpu_of, pids, [SPINNING, SPINNING, IDLE, SPINNING]))
    cluster.show("a", *gpus[:2])
    cluster.show("b", *gpus[2:])
    return pids


def test_stacks_merge_across_hosts(machine, hung_on_two_hosts):
    (job,) = why(machine, "--hosts", "a,b", "--window", 4)
    assert (job["id"], job["verdict"], job["suspects"]) == ("torch:head:29500", "hang", [2])
    assert places(job) == {(0, 1, 3): EXCHANGE, (2,): LOAD}
    assert [group["hosts"] for group in job["groups"]] == [["a", "a", "b"], ["b"]]
    (finding,) = machine.json("jobs", "--hosts", "a,b", "--window", 4, "-d", 0.5)["findings"]
    assert (finding["kind"], finding["host"], finding["rank"]) == ("hang", "b", 2)
    assert why(machine, "--hosts", "a", code=0)[0]["verdict"] == "unknown"


def test_512_ranks_in_three_places_are_three_rows(machine, cluster):
    snapshot = json.loads(machine.run("stream", "--demo", "--stacks", "-c1", "-uines").stdout)
    waiter = next(stack for stack in snapshot["stacks"] if stack["owner_pid"] == 70511)
    for host in range(64):
        processes, stacks = [], []
        for local, rank in enumerate(range(8 * host, 8 * host + 8)):
            own = {"pid": 100 + local, "rank": rank, "world_size": 512, "gpu": 6}
            names = {"cluster_job_id": "torchrun:head:1", "cluster_step": "head:1"}
            processes.append(snapshot["processes"][0] | own | names)
            line = 20 if rank == 300 else 30 if rank >= 400 else 10
            stacks.append(waiter | {"pid": own["pid"], "owner_pid": own["pid"], "line": line})
        said = machine.folder / f"said{host}"
        said.write_text(
            json.dumps(snapshot | {"processes": processes, "stacks": stacks, "findings": []}) + "\n"
        )
        cluster.script(f"n{host}", f"cat {said}; exec cat >/dev/null")
    text = machine.run("why", "--hosts", "n[0-63]", "-uines", *BRIEFLY, code=5).stdout
    assert re.findall(r"^  (ranks? \S+) .* finetune.py:(\d+)", text, re.M) == [
        ("ranks 0-299,301-399", "10"),
        ("rank 300", "20"),
        ("ranks 400-511", "30"),
    ]


def test_a_host_that_is_too_old_for_stacks_gives_the_rest(machine, cluster, hung_on_two_hosts):
    refusal = "echo \"warptop: unknown option '--stacks'; see 'warptop stream --help'\" >&2; exit 2"
    gpus = map(gpu_of, hung_on_two_hosts[:2], [SPINNING] * 2)
    cluster.show("a", *gpus, before=f'case "$1" in *--stacks*) {refusal};; esac')
    (job,) = why(machine, "--hosts", "a,b", "--window", 4)
    assert job["suspects"] == [2]
    assert [(group["ranks"], bool(group["frames"])) for group in job["groups"]] == [
        ([0, 1], False),
        ([2], True),
        ([3], True),
    ]


def test_stream_samples_the_pids_on_its_stdin(machine, hung):
    result = machine.run("stream", "--stacks", "-c", 4, "-d", 0.3, input=f"1 2\n{hung[2]}")
    (stack,) = json.loads(result.stdout.splitlines()[-1])["stacks"]
    assert (stack["pid"], stack["function"], stack["line"]) == (hung[2], "load", LOAD)
    assert "'x' is none" in machine.run("stream", "--stacks", input="x\n", code=2).stderr
    assert "stacks" not in machine.status()


def test_the_key_in_the_live_view(live, hung):
    terminal = live(size=(100, 30), ready="ranks.py")
    terminal.press("w")
    terminal.wait_for("hang: torch:29500 may have hung", f"ranks.py:{LOAD} load", "ranks 0-1,3")
    terminal.escape("ranks 0-1,3")
    terminal.press("J")
    terminal.wait_for("KIDS", "sleeping")


def test_state_and_the_childrens_cpu_are_listed(machine):
    code = (
        "import subprocess; print(subprocess.Popen(['/bin/sh', '-c', 'while :; do :; done']).pid)"
    )
    parent, _ = machine.python(code)
    machine.show(h100(processes=[uses(parent)]))
    (row,) = until(lambda: [r for r in machine.ps("--window", 0.5) if r["children_cpu_percent"]])
    assert (row["state"], row["waits_for"], row["child_count"]) == ("sleeping", "timer", 1)
    assert re.search(r"KIDS% +STATE .*\n.* [1-9]\d* +sleeping ", machine.run("ps").stdout)


@pytest.mark.parametrize(
    ("cgroup", "files"),
    [
        ("0::/pod/job", {"pod/cpu.max": "150000 100000", "pod/job/cpu.max": "max 100000"}),
        (
            "3:cpu,cpuacct:/docker/a",
            {"cpu/cpu.cfs_quota_us": "75000", "cpu/cpu.cfs_period_us": "50000"},
        ),
    ],
)
def test_a_quota_of_either_cgroup_version(machine, cgroup, files):
    proc = FakeProc(machine)
    proc.add(700, cgroup=cgroup)
    root = machine.folder / "sys/fs/cgroup"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    stat = (root / next(iter(files))).with_name("cpu.stat")
    stat.write_text("nr_periods 100\nnr_throttled 10\n")
    machine.show(h100(processes=[uses(700)]))
    stream = machine.stream()
    assert stream.next()["processes"][0]["cpu_quota"] == 1.5
    stat.with_name("draft").write_text("nr_periods 140\nnr_throttled 40\n")
    stat.with_name("draft").replace(stat)
    stream.until(lambda snapshot: snapshot["processes"][0]["cpu_throttled_percent"] == 75)


def test_the_demo_has_a_hung_job_and_a_starved_one(machine):
    jobs = machine.json("why", "--demo", code=5)["jobs"]
    assert [job["verdict"] for job in jobs[:3]] == ["hang", "straggler", "cpu_starved"]
    assert "Rank 1 is at finetune.py:91" in jobs[0]["message"]
    assert {job["verdict"] for job in jobs[3:]} == {"healthy"}
