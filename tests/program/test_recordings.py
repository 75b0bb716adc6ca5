"""`record`, `report`, `export` and `replay`."""

import csv
import gzip
import io
import json
import signal
import subprocess

import pytest
from browser import hover_texts
from harness import GIB, PATIENCE, ROOT, h100, until, uses
from recordings import member, sample, save, steady

VERSION_1 = ROOT / "tests/fixtures/recording-v1.jsonl.gz"


def start_recorder(machine, *options):
    command = [machine.program, "record", "-o", "r.jsonl.gz", "-d", "0.02", *map(str, options)]
    return machine.start(command, machine.env, cwd=machine.folder)


def rows_of(machine, *arguments):
    return list(csv.DictReader(io.StringIO(machine.run("export", *arguments).stdout)))


def test_what_is_recorded_reads_back(machine):
    process = machine.process("=python", "x.py", env={"SLURM_JOB_ID": "4"})
    machine.show(
        h100(util=87, fan=None, throttle=0x24, processes=[uses(process, 1234, 42)]),
        h100(faults={"*": 15}),
    )
    machine.run("record", "-o", "r.gz", "-d", 0.1, "--duration", 0.5, code=4)
    live = machine.status(code=4)
    for table, moving in [
        ("gpus", {key for key in live["gpus"][0] if key.startswith("xid_")}),
        ("processes", {"run_seconds", "cpu_percent", "cpu_seconds", "rss_bytes", "rss_percent"}),
    ]:
        lines = machine.run(
            "export", "r.gz", "--format", "jsonl", "--table", table
        ).stdout.splitlines()
        first = json.loads(lines[0])
        keys = (set(first) & set(live[table][0])) - moving - {"unknown"}
        assert len(keys) > 25
        assert {key: first[key] for key in keys} == {key: live[table][0][key] for key in keys}
    assert (
        json.loads(machine.run("export", "r.gz", "--format", "jsonl").stdout.splitlines()[0])[
            "unknown"
        ]["fan_percent"]
        == "unsupported"
    )
    assert rows_of(machine, "r.gz", "--table", "processes")[0]["command"] == "'=python x.py"
    assert [finding["kind"] for finding in machine.json("report", "r.gz")["findings"]] == [
        "gpu_lost",
        "throttled",
    ]


def test_the_version_1_fixture(machine):
    summary = machine.json("report", VERSION_1)
    assert (
        summary["samples"],
        summary["demo"],
        len(summary["gpus"]),
        len(summary["processes"]),
    ) == (6, True, 8, 11)
    assert (summary["processes"][0]["rank"], summary["processes"][0]["gpu_memory_peak_bytes"]) == (
        0,
        55910 << 20,
    )
    assert [finding["kind"] for finding in summary["findings"]] == [
        "straggler",
        "throttled",
        "idle_holder",
    ]
    assert "DEMO" in machine.run("report", VERSION_1).stdout


@pytest.mark.parametrize(
    ("number", "warns"), [(signal.SIGKILL, True), (signal.SIGTERM, False), (signal.SIGINT, False)]
)
def test_a_recorder_that_is_stopped_loses_at_most_one_sample(machine, number, warns):
    recorder = start_recorder(machine)
    until(lambda: len(machine.calls("nvmlDeviceGetUtilization")) > 10)
    recorder.send_signal(number)
    recorder.wait(PATIENCE)
    result = machine.run("report", "r.jsonl.gz", "--json")
    assert (
        json.loads(result.stdout)["samples"] >= len(machine.calls("nvmlDeviceGetUtilization")) - 1
    )
    assert ("ends early" in result.stderr) == warns


def test_rotation_keeps_the_newest_and_spares_what_was_there(machine):
    (machine.folder / "r.00002.jsonl.gz").write_text("precious")
    assert (
        start_recorder(machine, "--rotate-time", 0.2, "--keep", 2, "--duration", 1.5).wait(PATIENCE)
        == 0
    )
    old, *kept = sorted(machine.folder.glob("r.*.gz"))
    assert (old.read_text(), len(kept)) == ("precious", 2)
    assert machine.json("report", *kept)["samples"] == sum(
        machine.json("report", path)["samples"] for path in kept
    )


@pytest.mark.parametrize("beside", [[], [0, 0.9, 2, 3]], ids=["alone", "beside another host"])
def test_a_sample_that_follows_a_rotation_closely_is_kept(machine, beside):
    late, peak = sample(1.5, [[0, 10, 100, 150, 0]]), sample(1.7, [[0, 99, 700, 170, 0]])
    files = [
        save(machine, member([sample(0, [[0, 10, 100, 0, 0]]), late]), name="1.gz"),
        save(machine, member([peak, sample(3, [[0, 10, 100, 300, 0]])]), name="2.gz"),
    ]
    if beside:
        samples = [sample(second, [[0, 5, 100, 0, 0]]) for second in beside]
        files.append(save(machine, member(samples, host="node2"), name="other.gz"))
    rows = [row for row in rows_of(machine, *files) if row["uuid"] == "GPU-node1-0"]
    assert [row["util_percent"] for row in rows] == ["10", "10", "99", "10"]


def test_rotation_by_size(machine):
    start_recorder(machine, "--rotate-size", "2K")
    until(lambda: (machine.folder / "r.00003.jsonl.gz").exists())
    assert 2048 <= (machine.folder / "r.00001.jsonl.gz").stat().st_size < 2500


def test_recording_a_pid_ends_with_it(machine):
    chosen, other = machine.process(), machine.process()
    machine.show(h100(processes=[uses(chosen), uses(other)]))
    recorder = start_recorder(machine, "-p", chosen.pid)
    until(lambda: len(machine.calls("nvmlDeviceGetUtilization")) > 3)
    chosen.kill()
    assert recorder.wait(PATIENCE) == 0
    summary = machine.json("report", "r.jsonl.gz")
    assert ([process["pid"] for process in summary["processes"]], summary["energy_shared"]) == (
        [chosen.pid],
        True,
    )


def test_record_loses_nothing_and_leaves_nothing_when_it_fails(machine):
    name = save(machine, steady(0, 3))
    assert "--force" in machine.run("record", "-o", name, code=1).stderr
    assert "No space" in machine.run("record", "-o", "/dev/full", code=1).stderr
    assert "input" in machine.run("report", name, "--html", name, "--force", code=2).stderr
    machine.show(h100(), faults={"nvmlInit": 9})
    machine.run("record", "-o", name, "--force", code=3)
    machine.run("record", "-o", "new", code=3)
    assert (machine.json("report", name)["samples"], (machine.folder / "new").exists()) == (
        3,
        False,
    )


@pytest.mark.parametrize("which", [0, 1, 2])
@pytest.mark.parametrize("where", [0, 0.3, 0.6, 0.999])
def test_a_damaged_member_is_skipped(machine, which, where):
    members = [bytearray(steady(100 * i, 100 * i + 100, util=10 * (i + 1))) for i in range(3)]
    members[which][int(where * len(members[which]))] ^= 0x55
    result = machine.run("report", save(machine, *members), "--json")
    summary = json.loads(result.stdout)
    assert (summary["samples"], result.stderr.count("damaged")) == (200, 1)
    assert summary["gpus"][0]["util_percent_mean"] == pytest.approx(
        (60 - 10 * (which + 1)) / 2, abs=0.2
    )


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (steady(0, 2, warptop_recording=2), "newer format"),
        (b"", "not a warptop recording"),
        (b"\x7fELF" + bytes(range(256)) * 999, "not a warptop recording"),
        (b'{"schema": 1}\n', "not a warptop recording"),
        (gzip.compress(b"x" * (5 << 20)), "limit of 4 MiB"),
        (steady(0, 2) + gzip.compress(b"[" * (5 << 20)), "limit of 4 MiB"),
    ],
    ids=["newer", "empty", "binary", "other JSON", "one long line", "a long line later"],
)
@pytest.mark.parametrize("command", ["report", "export"])
def test_refusals(machine, command, contents, words):
    result = machine.run(command, save(machine, contents, name="file"), code=1)
    assert (result.stdout, result.stderr.count("\n"), words in result.stderr) == ("", 1, True)


def test_what_a_later_version_adds_is_ignored(machine):
    columns = {"gpus": ["from_the_future", "util_percent"], "host": []}
    samples = [
        sample(second, [[0, {"a": [1, "]"]}, 70]]) | {"more": [{"b": '"'}]} for second in (0, 1)
    ]
    plain = gzip.decompress(member([*samples, {"news": 1}], columns=columns, extra=True))
    result = machine.run("report", save(machine, plain, name="plain"), "--json")
    assert (json.loads(result.stdout)["gpus"][0]["util_percent_mean"], result.stderr) == (70, "")


def test_clock_steps_gaps_and_resets_do_not_distort(machine):
    def at(second, sm, joules, step=0):
        return sample(second, [[0, sm, 100, joules, 1]], [[0, sm, GIB]], step)

    samples = [
        at(0, 99, 0),
        at(1, 10, 100),
        at(3, 40, 300, -3600),
        at(4, 0, 5, 7200),
        at(1004, 99, 9e6),
        at(1005, 10, 9e6 + 100),
    ]
    summary = machine.json("report", save(machine, member(samples, [{}])))
    figures = [
        "seconds",
        "gap_seconds",
        "sm_percent_mean",
        "sm_percent_p95",
        "idle_percent",
        "energy_joules",
    ]
    assert [summary[key] for key in figures] == [1005, 1000, 20, 40, 20, 500]


def test_per_user_and_per_job(machine):
    processes = [
        {"user": "ann", "job_id": "slurm:1"},
        {"user": "ann", "job_id": "slurm:1", "gpu": 1},
        {"user": "bob"},
    ]
    samples = [
        sample(
            t,
            [[0, 80, 400, 400 * t, 2], [1, 0, 100, 100 * t, 1]],
            [[0, 60, GIB], [1, 0, GIB], [2, 20, GIB]],
        )
        for t in range(3601)
    ]
    name = save(machine, member(samples, processes, gpu_count=2))
    summary = machine.json("report", name)
    keys = ["user", "gpu_hours", "share_gpu_hours", "idle_hours", "energy_joules"]
    assert [[user[key] for key in keys] for user in summary["users"]] == [
        ["ann", 2, 1.5, 1, 400 * 3600],
        ["bob", 1, 0.5, 0, 100 * 3600],
    ]
    assert summary["jobs"] == [
        summary["users"][0] | {"id": "slurm:1", "name": "app", "account": None}
    ]
    assert summary["users"][0]["allocated_gpu_hours"] is None
    assert machine.json("report", name, "-u", "bob")["users"][0]["share_gpu_hours"] == 0.5
    assert [gpu["index"] for gpu in machine.json("report", name, "-u", "bob")["gpus"]] == [0]


def test_ranks_on_two_hosts_are_one_job(machine):
    def rank_file(rank):
        host, gpu = divmod(rank, 2)
        facts = {
            "gpu": gpu,
            "rank": rank,
            "launcher": "mpich",
            "job_id": f"mpich:{host}",
            "start_ticks": rank,
        }
        samples = [
            sample(
                t + rank / 5,
                [[g, 90, 100, 100 * (t + rank / 5), 1] for g in (0, 1)],
                [[0, 30 if rank == 3 else 90, GIB]],
            )
            for t in range(61)
        ]
        contents = member(samples, [facts], f"node{host}", 2, subject="command", is_rank=True)
        return save(machine, contents, name=f"{rank}.gz")

    files = [rank_file(rank) for rank in range(4)]
    summary = machine.json("report", *files)
    assert [(p["rank"], p["host"], p["gpu"]) for p in summary["processes"]] == [
        (0, "node0", 0),
        (1, "node0", 1),
        (2, "node1", 0),
        (3, "node1", 1),
    ]
    assert (
        summary["energy_joules"],
        summary["gpu_memory_peak_bytes"],
        summary["energy_shared"],
    ) == (4 * 6000, 4 * GIB, False)
    assert [(f["kind"], f["rank"], f["host"], f["gpu"]) for f in summary["findings"]] == [
        ("straggler", 3, "node1", 1)
    ]
    rows = rows_of(machine, *files)
    assert (len(rows), {(row["host"], row["index"]) for row in rows}) == (
        4 * 61,
        {(f"node{h}", str(g)) for h in (0, 1) for g in (0, 1)},
    )


@pytest.mark.parametrize(("count", "words"), [(1, "1 sample"), (2, "2 samples")])
def test_the_page_counts_its_samples(machine, count, words):
    samples = [sample(second, [[0, 50, 100, None, 0]]) for second in range(count)]
    machine.run("report", save(machine, member(samples)), "--html", "p.html")
    assert f"from {words} at an interval of 1 s" in (machine.folder / "p.html").read_text()


def test_downsampling_keeps_a_peak_of_one_sample(machine):
    samples = [sample(t, [[0, 97 if t == 7985 else 2, 100, "u", 0]]) for t in range(10000)]
    machine.run("report", save(machine, member(samples)), "--html", "p.html")
    page = machine.folder / "p.html"
    assert (page.stat().st_size < 100_000, "http" in page.read_text()) == (True, False)
    assert "/97," in page.read_text()
    assert [text.partition(": ")[2] for text in hover_texts(page)][1:] == ["no reading", "100 W"]


def test_memory_is_bounded_under_churn(machine):
    def churn(first):
        samples = [sample(first + i, [[0, 1, 1, 1, 1]], [[i, 50, GIB]]) for i in range(1500)]
        return member(
            samples, [{"pid": first + i, "job_id": f"j:{first + i}"} for i in range(1500)]
        )

    summary = machine.json("report", save(machine, churn(1), churn(1501)))
    assert (len(summary["processes"]), summary["processes_left_out"]) == (1000, 2000)
    assert len(summary["jobs"]) <= 2001
    assert sum(job["gpu_hours"] for job in summary["jobs"]) == pytest.approx(2999 / 3600, rel=0.01)


def test_the_trace(machine):
    events = json.loads(machine.run("export", VERSION_1, "--format", "trace").stdout)["traceEvents"]
    names = {event["pid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    phases = [event["ph"] for event in events]
    assert phases.count("B") == phases.count("E") == len(names) == 8 + 11 + 3
    idle = [
        e["args"]["value"]
        for e in events
        if e["name"] == "util_percent" and names[e["pid"]] == "DEMO GPU 6, track"
    ]
    assert idle == [0] * 6


def troubled(host, *findings, processes=()):
    """Ten seconds in which these findings stand."""
    descriptions = [
        {"describe": "findings", "id": number, "host": host, "message": f"trouble on {host}"} | own
        for number, own in enumerate(findings)
    ]
    standing = {"findings": [[number] for number in range(len(findings))]}
    rows = [[number, 50, GIB] for number in range(len(processes))]
    samples = [sample(t, [[0, 50, 100, 0, len(rows)]], rows) | standing for t in range(11)]
    return member([*descriptions, *samples], processes, host)


def test_each_host_keeps_a_finding_that_names_no_gpu(machine):
    files = [save(machine, troubled(host, {"kind": "driver_hung"}), name=host) for host in "ab"]
    findings = machine.json("report", *files)["findings"]
    assert [(each["host"], each["seconds"]) for each in findings] == [("a", 10), ("b", 10)]
    trace = json.loads(machine.run("export", *files, "--format", "trace").stdout)
    names = [event["name"] for event in trace["traceEvents"] if "trouble" in event["name"]]
    assert names == ["a: trouble on a", "b: trouble on b"]


def test_a_finding_of_two_instances_stands_no_longer_than_the_run(machine):
    full = {"kind": "memory_nearly_full", "gpu": 0}
    (finding,) = machine.json("report", save(machine, troubled("a", full, full)))["findings"]
    assert finding["seconds"] == 10


def test_the_text_report_counts_the_findings_that_it_leaves_out(machine):
    idle = [{"kind": "idle_holder", "gpu": 0, "pid": pid} for pid in range(100, 135)]
    text = machine.run("report", save(machine, troubled("a", *idle))).stdout
    assert (text.count("trouble on a"), "and 3 more" in text) == (32, True)


def test_a_replayed_process_has_only_its_own_hosts_findings(machine, live):
    idle = {"kind": "idle_holder", "gpu": 0, "pid": 100}
    files = [save(machine, troubled(host, idle, processes=[{}]), name=host) for host in "ab"]
    terminal = live("replay", *(machine.folder / file for file in files), size=(120, 50))
    terminal.press("Enter")
    terminal.wait_for("Command", "trouble on a")
    assert "trouble on b" not in terminal.text()


def test_replay(machine, live):
    def part(first):
        samples = [
            sample(t, [[0, t % 100, t, 0, 0]]) | {"findings": [[0]] * (t >= 2500)}
            for t in range(first, first + 300)
        ]
        finding = {
            "describe": "findings",
            "id": 0,
            "kind": "ecc",
            "message": "trouble begins",
            "gpu": 0,
        }
        return member([finding, *samples])

    path = machine.folder / save(machine, *[part(first) for first in range(0, 30000, 300)])
    terminal = live("replay", path, env={"TZ": "UTC"}, ready="REPLAY")
    for keys, watts in [
        ("pT1000\n", 1000),
        (".", 1001),
        (",,", 999),
        ("]", 1059),
        ("[", 999),
        ("T+1m\n", 1059),
        ("T15:00\n", 25200),
        ("T10\n", 10),
        ("n", 2500),
    ]:
        terminal.type(keys)
        terminal.until(lambda watts=watts: f"{watts}W" in terminal.text().split())
    terminal.wait_for("trouble begins", "2027-01-15 08:41:40")
    terminal.type("k")
    terminal.wait_for("only for live")
    terminal.type("T29900\n++++++++p")
    terminal.wait_for("END", "29999W", "×256")
    assert "needs a terminal" in machine.run("replay", path, code=2).stderr


def test_jq_can_read_a_recording():
    lines = subprocess.check_output(
        ["jq", "-c", "select(.time) | .gpus | length"],
        input=gzip.decompress(VERSION_1.read_bytes()),
    )
    assert lines.split() == [b"8"] * 6


def test_the_limit_on_files_holds_across_restarts(machine):
    for _ in range(2):
        recorder = start_recorder(machine, "--rotate-time", 0.1, "--keep", 2, "--duration", 0.5)
        assert recorder.wait(PATIENCE) == 0
    assert len(list(machine.folder.glob("r.*.gz"))) == 2


def test_zeros_after_a_power_cut(machine):
    name = save(machine, steady(0, 20, ends=False)[:-8], bytes(5000))
    assert machine.json("report", name)["samples"] == 20


def test_a_gap_in_one_hosts_file_is_not_billed(machine):
    whole = save(machine, steady(0, 101, host="a"), name="a.gz")
    broken = save(machine, steady(10, 21, host="b"), steady(90, 101, host="b"), name="b.gz")
    gpus = machine.json("report", whole, broken)["gpus"]
    assert [gpu["energy_joules"] for gpu in gpus] == [100 * 100, 20 * 100]
    assert len(machine.json("report", whole, broken, "-g", "GPU-b-0")["gpus"]) == 1


@pytest.mark.parametrize(
    "killed", [steady(0, 3, subject="command", ends=False), b""], ids=["cut", "empty"]
)
def test_a_job_with_a_killed_rank_has_no_exit_code(machine, killed):
    end = gzip.compress(b'{"end": true, "exit_code": 0}\n')
    good = save(machine, steady(0, 3, subject="command", ends=False), end, name="0.gz")
    assert machine.json("report", good)["exit_code"] == 0
    assert machine.json("report", good, save(machine, killed, name="1.gz"))["exit_code"] is None


def test_replay_steps_back_over_a_gap(machine, live):
    path = machine.folder / save(machine, steady(0, 50), steady(4000, 4050))
    terminal = live("replay", path, ready="REPLAY")
    terminal.type("pT4000\n")
    terminal.wait_for("+1:06:40")
    terminal.type(",")
    terminal.wait_for("+0:49")


@pytest.mark.parametrize("since", ["11:22:15.5Z", "16:52:15.5+05:30", "06:22:15.5-05:00"])
def test_a_time_that_another_tool_gave_an_offset(machine, since):
    finding = {"describe": "findings", "id": 0, "kind": "ecc", "message": "m"}
    row = sample(0, [[0, 1, 1, 1, 0]]) | {"findings": [[0]]}
    name = save(machine, member([finding | {"since": f"2026-12-26T{since}"}, row]))
    assert machine.json("report", name)["findings"][0]["since"] == "2026-12-26T11:22:15.500Z"
