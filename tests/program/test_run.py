"""`warptop run`: what it credits, and that the command cannot tell."""

import gzip
import json
import os
import resource
import select
import signal
import subprocess
import sys
import zlib

import pytest
from browser import hover_texts
from guest import GUESTS
from harness import GIB, MIB, PATIENCE, children_of, h100, is_running, until, uses
from mpi import launch_mpi
from real_jobs import IDLE, SPINNING, torchrun

FAST = ["-d", "0.1"]


def start_run(machine, script, *options, **more):
    command = [machine.program, "run", *FAST, *options, "--", "sh", "-c", script]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return machine.start(command, machine.env, cwd=machine.folder, **pipes | more)


def let_samples_pass(machine, count):
    machine.log.unlink(missing_ok=True)
    until(
        lambda: (
            machine.calls("nvmlDeviceGetUtilization").count(("nvmlDeviceGetUtilizationRates", 0))
            >= count
        )
    )


def summary_of(machine):
    return json.loads((machine.folder / "s.json").read_text())


def test_only_its_tree_is_credited_daemons_included(machine):
    script = "(setsid sleep 600 >/dev/null 2>&1 & echo $!); echo $$; read stop; exit 7"
    run = start_run(machine, script, "--summary", "s.json", "-o", "r.gz")
    daemon, shell = int(run.stdout.readline()), int(run.stdout.readline())
    machine.leftovers.callback(os.kill, daemon, signal.SIGKILL)
    stranger = uses(machine.process("python", "stranger.py"), 30000, sm=30)
    machine.show(
        h100(
            power_watts=400,
            processes=[uses(shell, 1000, sm=20), uses(daemon, 2000, sm=40), stranger],
        ),
        h100(power_watts=700, ecc_uncorrected=1),
    )
    let_samples_pass(machine, 8)
    _, printed = run.communicate(b"\n", timeout=PATIENCE)

    summary = summary_of(machine)
    assert (run.returncode, summary["exit_code"], summary["energy_shared"]) == (7, 7, True)
    assert (summary["gpu_memory_peak_bytes"], summary["sm_percent_p95"]) == (3000 * MIB, 60)
    assert 50 < summary["sm_percent_mean"] <= 60  # the last sample has the daemon alone
    assert {p["pid"]: p["sm_percent_mean"] for p in summary["processes"]} == {shell: 20, daemon: 40}
    assert summary["energy_joules"] == pytest.approx(
        400 * summary["processes"][0]["seconds"], rel=0.3
    )
    assert (len(summary["gpus"]), summary["findings"]) == (1, [])
    assert all(words in printed.decode() for words in ["2.9 GiB", "p95 60%", "exit code 7", "▃▃"])
    assert b"stranger" not in gzip.decompress((machine.folder / "r.gz").read_bytes())

    reported = machine.json("report", "r.gz")
    same = [
        "command",
        "exit_code",
        "seconds",
        "samples",
        "gpu_memory_peak_bytes",
        "sm_percent_p95",
    ]
    assert [reported[key] for key in same] == [summary[key] for key in same]


def test_it_says_who_left_the_gpu_first(machine):
    machine.show(h100(), h100())
    script = (
        "for r in 0 1; do RANK=$r WORLD_SIZE=2 sleep 600 >&- 2>&- & echo $!; done; read x; exit 1"
    )
    run = start_run(machine, script, "--summary", "s.json", "-o", "r.gz")
    ranks = [int(run.stdout.readline()) for _ in range(2)]
    for pid in ranks:
        machine.leftovers.callback(os.kill, pid, signal.SIGKILL)
    for processes in ([uses(ranks[1], 79 * 1024)], []):
        machine.show(h100(processes=[uses(ranks[0], 1024)]), h100(processes=processes))
        let_samples_pass(machine, 8)
    printed = run.communicate(b"\n", timeout=PATIENCE)[1].decode().splitlines()

    first = summary_of(machine)["first_to_leave"]
    assert [(process["pid"], process["gpu"]) for process in first["processes"]] == [(ranks[1], 1)]
    assert printed[1:3] == [
        f"! {first['message']}",
        "  memory just before: GPU 0 1.0/79.6G, GPU 1 79.0/79.6G",
    ]
    reported = machine.json("report", "r.gz")["first_to_leave"]
    assert (reported["processes"], reported["gpus"]) == (first["processes"], first["gpus"])


STARVED = """import load, os, time
def decode():
    time.sleep(600)
def next_batch():
    while not os.path.exists("stop"): time.sleep(0.1)
if not (worker := os.fork()):
    decode()
load.use(1024, 3)
print(flush=True)
next_batch()
os.kill(worker, 9)
"""


def recorded(machine):
    data = (machine.folder / "r.gz").read_bytes()
    return zlib.decompressobj(wbits=31).decompress(data).decode()


def test_why_ends_with_where_the_idle_time_went(machine):
    (machine.folder / "train.py").write_text(STARVED)
    script = f"PYTHONPATH={GUESTS} {sys.executable} train.py; exit 0"
    run = start_run(machine, script, "--why", "-d", "0.3", "--summary", "s.json", "-o", "r.gz")
    run.stdout.readline()
    until(lambda: '"function":"decode"' in recorded(machine))
    let_samples_pass(machine, 10)
    (machine.folder / "stop").touch()
    printed = run.communicate(timeout=PATIENCE)[1].decode()

    for stacks in (summary_of(machine)["stacks"], machine.json("report", "r.gz")["stacks"]):
        assert ("next_batch", 5) in [(p["function"], p["line"]) for p in stacks["idle_places"]]
        assert (stacks["worker_places"][0]["function"], stacks["unread_reason"]) == ("decode", None)
    assert printed.index("train.py:5 next_batch") < printed.index("train.py:3 decode")
    assert "no Python" not in printed


@pytest.mark.unsanitized
def test_why_tells_of_a_hang_once_and_the_recording_outlives_the_kill(machine):
    machine.show(h100(), h100())
    recording = machine.folder / "r.gz"
    job = torchrun(machine, 2, outside=[machine.program, "run", "-q", "--why", "-o", recording])
    job.switch("blocked_loader")
    job.show(SPINNING, IDLE)
    until(lambda: "warptop: hang: " in job.output(), job.output)
    let_samples_pass(machine, 3)
    os.kill(job.launcher.pid, signal.SIGKILL)
    job.launcher.wait()

    told = [line for line in job.output().splitlines() if line.startswith("warptop: ")]
    report = machine.run("report", recording).stdout.partition("while the job hung")[2]
    rows = [("rank 0", "backward"), ("rank 1", "next_batch"), ("a worker of rank 1", "read_sample")]
    assert (len(told), "hung" in told[0]) == (4, True), told
    for (who, mark), said, reported in zip(rows, told[1:], report.splitlines()[2:5], strict=True):
        assert all(who in line and f".py:{job.line(mark)} " in line for line in (said, reported))


def test_a_command_that_never_touches_a_gpu(machine):
    result = machine.run("run", *FAST, "--summary", "s.json", "sleep", 0.5)
    assert (result.stdout, "no GPU use was seen" in result.stderr) == ("", True)
    assert "0.1 s, can be missed" in summary_of(machine)["findings"][0]["message"]
    assert [finding["kind"] for finding in summary_of(machine)["findings"]] == ["gpu_unused"]


@pytest.mark.parametrize(
    ("scene", "warning"),
    [
        ({"faults": {"nvmlInit": 9}}, "not loaded"),
        ({"faults": {"*": "hang"}}, "did not answer"),
        ({"faults": {"nvmlDeviceGetComputeRunning": 3}}, "unknown"),
    ],
)
def test_a_driver_that_fails_is_a_warning_and_no_verdict(machine, scene, warning):
    machine.show(h100(), **scene)
    result = machine.run(
        "run",
        "--summary",
        "s.json",
        "-o",
        "r.gz",
        "sh",
        "-c",
        "sleep .5; cat; exit 3",
        input="in",
        code=3,
    )
    assert (result.stdout, warning in result.stderr) == ("in", True)
    assert (summary_of(machine)["findings"], summary_of(machine)["sm_percent_mean"]) == ([], None)
    assert machine.json("report", "r.gz")["exit_code"] == 3


def test_a_disk_that_fills_is_a_warning(machine):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2500, 2500))

    machine.show(h100(util={"between": [0, 100]}), log=None)
    result = machine.run(
        "run",
        "-d",
        0.01,
        "-o",
        "r.gz",
        "--summary",
        "/dev/full",
        "sh",
        "-c",
        "sleep 2; echo done",
        preexec_fn=limit,
    )
    assert (result.stdout, result.stderr.count("warning: cannot write")) == ("done\n", 2)
    assert machine.json("report", "r.gz")["samples"] > 1


@pytest.mark.parametrize("option", ["-o", "--summary", "--html"])
def test_an_unusable_output_is_refused_before_the_command_starts(machine, option):
    (machine.folder / "old").write_text("precious")
    for path, code in [("no/such/folder", 1), ("old", 1), (".", 1), ("%r", 2), ("%x", 2)]:
        assert machine.run("run", option, path, "touch", "ran", code=code).stderr.count("\n") == 1
    assert not (machine.folder / "ran").exists()
    machine.run("run", option, "old", "--force", "no-such-command", code=127)
    assert (machine.folder / "old").read_text() == "precious"
    machine.run("run", option, "old", "--force", "true")
    assert (machine.folder / "old").read_bytes() != b"precious"


def test_the_command_inherits_what_it_would_have(machine):
    script = "grep -E 'Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; env | sort; echo $0 $1"
    command = ["sh", "-c", script, "--help", "-o"]
    alone = subprocess.check_output(
        command, env=machine.env, cwd=machine.folder, stdin=subprocess.DEVNULL, text=True
    )
    assert machine.run("run", "-q", "-o", "r.gz", *command).stdout == alone


def test_death_by_a_signal_and_closed_pipes_pass_through(machine):
    machine.run("run", "sh", "-c", "kill -USR1 $$", code=-signal.SIGUSR1)
    run = start_run(machine, "exec >&-; read stop")
    assert (run.stdout.read(), run.poll()) == (b"", None)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(machine, send):
    code = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print(flush=True)
signal.sigwait([signal.SIGTERM])
print("twice" if signal.sigtimedwait([signal.SIGTERM], 1) else "once")"""
    run = machine.start(
        [machine.program, "run", "-q", sys.executable, "-c", code],
        machine.env,
        stdout=subprocess.PIPE,
    )
    run.stdout.readline()
    until(lambda: len(children_of(run.pid)) == 3)
    helpers = children_of(run.pid)
    send(run.pid, signal.SIGTERM)
    assert (run.stdout.read(), run.wait(PATIENCE)) == (b"once\n", 0)
    until(lambda: not any(map(is_running, helpers)))


# It starts no program, since dash loses a Ctrl-C that arrives while it does.
ANSWER_AND_WAIT = 'echo ready; read word; echo "got $word"; read never'


def suspend_resume_and_answer(terminal):
    terminal.press("C-z")
    terminal.wait_for("Stopped")
    terminal.type("fg\n")
    terminal.until(lambda: terminal.ask("pane_current_command") == "warptop")
    terminal.type("hello\n")
    terminal.wait_for("got hello")


def test_the_terminal_stays_the_commands(live):
    terminal = live("run", "--", "sh", "-c", ANSWER_AND_WAIT, ready="ready")
    suspend_resume_and_answer(terminal)
    terminal.press("C-c")
    terminal.wait_for("exit code 130")
    assert terminal.exit_code() == 130


def test_secrets_and_environments_are_never_stored(machine):
    script = "echo $$; read stop # --api-key hunter2 --lr 1 s3://me:hunter2@x <script>"
    machine.env |= {"CUDA_VISIBLE_DEVICES": "hunter2", "PLAIN": "hunter2"}
    run = start_run(machine, script, "-o", "r.gz", "--summary", "s.json", "--html", "p.html")
    machine.show(h100(processes=[uses(int(run.stdout.readline()))]))
    let_samples_pass(machine, 3)
    _, printed = run.communicate(b"\n", timeout=PATIENCE)
    page = (machine.folder / "p.html").read_text()
    stored = [
        gzip.decompress((machine.folder / "r.gz").read_bytes()).decode(),
        json.dumps(summary_of(machine)),
        page,
        printed.decode(),
    ]
    assert [("hunter2" in text, "--api-key ******** --lr 1" in text) for text in stored] == [
        (False, True)
    ] * 4
    assert page.count("<script>") == 1


@pytest.mark.parametrize("wraps", ["the launcher", "each rank"])
def test_a_real_mpi_job_agrees_with_its_script_everywhere(machine, live, wraps):
    machine.show(*[h100()] * 2)
    run = [machine.program, "run", "-q", *FAST, "-o"]
    if wraps == "each rank":
        launcher, pids = launch_mpi(machine, "mpich", inside=[*run, "job-%h-%r.jsonl.gz", "--"])
    else:
        launcher, pids = launch_mpi(machine, "openmpi", outside=[*run, "job-all.jsonl.gz", "--"])
    ranks = [uses(pid, 1024 * (rank + 1), sm=10 * (rank + 1)) for rank, pid in enumerate(pids)]
    machine.show(
        h100(power_watts=300, processes=ranks[:2]), h100(power_watts=500, processes=ranks[2:])
    )
    let_samples_pass(machine, 120 if wraps == "each rank" else 30)
    (machine.folder / "stop").touch()
    assert launcher.wait(PATIENCE) == 0

    files = sorted(map(str, machine.folder.glob("job-*")))
    assert len(files) == (4 if wraps == "each rank" else 1)
    summary = machine.json("report", *files, "--html", "p.html")
    assert [
        (p["rank"], p["pid"], p["gpu"], p["sm_percent_mean"], p["gpu_memory_peak_bytes"])
        for p in summary["processes"]
    ] == [
        (rank, pid, rank // 2, 10 * (rank + 1), (rank + 1) * GIB) for rank, pid in enumerate(pids)
    ]
    assert (summary["gpu_memory_peak_bytes"], summary["exit_code"]) == (10 * GIB, 0)
    assert summary["sm_percent_mean"] == pytest.approx(50, abs=5)
    assert summary["energy_joules"] == pytest.approx(
        800 * summary["processes"][0]["seconds"], rel=0.2
    )
    assert len({process["job_id"] for process in summary["processes"]}) == 1

    hovered = hover_texts(machine.folder / "p.html")
    assert [text.partition(": ")[2] for text in hovered[-3:]] == ["40%", "4.0 GiB", "500 W"]

    terminal = live("replay", *files, size=(120, 40), ready="REPLAY")
    terminal.type(f"pT{summary['seconds'] * 0.8:.1f}\n")
    terminal.until(
        lambda: any(
            " 3/4 " in line and " 40 " in line and "4.0G" in line for line in terminal.lines()
        )
    )
    assert len(terminal.lines("H100")) == 2


def test_a_command_with_its_own_group_keeps_the_terminal(live):
    terminal = live("run", "--", "timeout", 600, "sh", "-c", ANSWER_AND_WAIT, ready="ready")
    terminal.type("hello\n")
    terminal.wait_for("got hello")
    terminal.press("C-c")
    terminal.wait_for("exit code 130")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGRTMIN + 1])
def test_a_signal_to_every_warptop_reaches_the_command(machine, number):
    run = start_run(machine, "echo; read stop")
    run.stdout.readline()

    def warptops():
        family = children_of(run.pid)
        return [pid for pid in family if os.path.samefile(f"/proc/{pid}/exe", machine.program)]

    until(lambda: len(children_of(run.pid)) == 3 and len(warptops()) == 1)
    for pid in [*warptops(), run.pid]:
        os.kill(pid, number)
    assert run.wait(PATIENCE) == -number


def test_a_reader_that_stalls_is_a_warning(machine):
    os.mkfifo(machine.folder / "pipe")
    reader = os.open(machine.folder / "pipe", os.O_RDWR | os.O_NONBLOCK)
    machine.leftovers.callback(os.close, reader)
    os.write(reader, bytes(1 << 20))
    assert "timed out" in machine.run("run", "-o", "pipe", "sleep", 0.5).stderr


def test_outputs_never_overwrite_each_other(machine):
    machine.run("run", "--force", "-o", "a", "--summary", "./a", "true", code=2)
    with open(machine.folder / "out", "w") as out:
        machine.run("run", "--summary", "/dev/stdout", "echo", "first", stdout=out)
    assert (machine.folder / "out").read_text().startswith('first\n{"schema"')


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_standard_streams_stay_closed_and_the_files_are_whole(machine, closing):
    probe = (
        'for n in 0 1 2; do test -e /proc/$$/fd/$n; open="$open$?"; done; echo $open >$0; exit 3'
    )
    wrapper = [machine.program, "run", "-o", "r.gz", "--summary", "s.json"]
    for name, before in [("alone", []), ("wrapped", wrapper)]:
        command = ["sh", "-c", f'exec "$@" {closing}', "sh", *before, "sh", "-c", probe, name]
        started = machine.start(command, machine.env, cwd=machine.folder, stdin=subprocess.DEVNULL)
        assert started.wait(PATIENCE) == 3
    assert (machine.folder / "wrapped").read_text() == (machine.folder / "alone").read_text()
    assert summary_of(machine)["exit_code"] == machine.json("report", "r.gz")["exit_code"] == 3


def test_a_pipe_that_the_command_closes_ends_at_once(machine):
    reader, writer = os.pipe()
    code = f"import os; os.close({writer}); input()"
    command = [machine.program, "run", "-q", sys.executable, "-c", code]
    run = machine.start(command, machine.env, stdin=subprocess.PIPE, pass_fds=[writer])
    os.close(writer)
    with open(reader, "rb") as pipe:
        assert select.select([pipe], [], [], PATIENCE)[0]
        assert (pipe.read(), run.poll()) == (b"", None)


def test_a_command_that_stops_itself_on_ctrl_z_suspends_the_job(machine, live):
    (machine.folder / "stops.py").write_text("""
import signal
signal.signal(signal.SIGTSTP, lambda *_: signal.raise_signal(signal.SIGSTOP))
print("ready")
print("got", input())""")
    terminal = live("run", "--", sys.executable, machine.folder / "stops.py", ready="ready")
    suspend_resume_and_answer(terminal)


def test_a_killed_run_leaves_no_empty_files(machine):
    run = start_run(machine, "echo; read stop", "--html", "r.html", "--summary", "s.json")
    run.stdout.readline()
    run.kill()
    run.communicate(b"\n", timeout=PATIENCE)
    assert [*machine.folder.glob("r.html*"), *machine.folder.glob("s.json*")] == []


def test_a_name_that_is_taken_during_the_run_loses_neither_file(machine):
    result = machine.run("run", "--summary", "s.json", "sh", "-c", "echo theirs >s.json")
    (ours,) = machine.folder.glob("s.json.*")
    assert (machine.folder / "s.json").read_text() == "theirs\n"
    assert (json.loads(ours.read_text())["exit_code"], ours.name in result.stderr) == (0, True)


def test_the_first_samples_come_sooner_than_the_interval(machine):
    run = start_run(machine, "read stop", "-d", "3600", "--summary", "s.json")
    let_samples_pass(machine, 3)
    run.communicate(b"\n", timeout=PATIENCE)
    assert summary_of(machine)["samples"] >= 3
