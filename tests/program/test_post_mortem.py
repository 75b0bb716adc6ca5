"""What a summary says of a command's end: who left the GPU first, and where the time went."""

import pytest
from guest import forked
from harness import GIB, ROOT
from recordings import START, member, save

import warptop

COLUMNS = {
    "host": [],
    "gpus": ["memory_used_bytes", "memory_total_bytes"],
    "processes": ["sm_percent"],
    "stacks": ["sample_count", "share_percent"],
    "findings": [],
}
STALE = {"describe": "gpus", "id": 9, "index": 1, "state": "stale"}
HANG = {"describe": "findings", "id": 0, "kind": "hang", "message": "it has hung", "job_id": "j"}


def at(second, processes, gpus=(0, 1), **tables):
    """`processes` maps ids to SM use. GPU n has used n GiB more than the whole seconds so far."""
    return {
        "time": START + second,
        "uptime": 50 + second,
        "host": [[0]],
        "gpus": [[n, (int(second) + n) * GIB, 80 * GIB] for n in gpus],
        "processes": list(map(list, processes.items())),
    } | tables


def staying(*stays, times=None):
    """Samples in which process n is on a GPU from its stay's start until before its end."""
    times = times or range(max(end for _, end in stays) + 1)
    return [at(t, {n: 90 for n, (a, b) in enumerate(stays) if a <= t < b}) for t in times]


def rank(number, **more):
    return {"rank": number, "gpu": number % 2, "job_id": "j", "command": "python train.py"} | more


def record(machine, lines, processes, code=1, name="r.gz", **more):
    """Without a code, it is cut short."""
    end = [] if code is None else [{"end": True, "exit_code": code}]
    header = {"subject": "command", "command": "job", "columns": COLUMNS, "gpu_count": 2} | more
    return save(machine, member([*lines, *end], processes, ends=False, **header), name=name)


def first_pids(machine, *files):
    first = machine.json("report", *files)["first_to_leave"]
    return first and [process["pid"] for process in first["processes"]]


def test_the_rank_that_left_first_leads_the_report_of_a_failure(machine):
    record(machine, staying((0, 9), (0, 6)), [rank(0), rank(1)])
    first = machine.json("report", "r.gz", "--html", "r.html")["first_to_leave"]
    assert first["processes"] == [
        {"host": "node1", "gpu": 1, "pid": 101, "rank": 1, "command": "python train.py"}
    ]
    assert (first["time"], first["seconds"]) == ("2027-01-15T08:00:06.000Z", 6)
    assert [
        (g["index"], g["memory_used_bytes"], g["memory_total_bytes"]) for g in first["gpus"]
    ] == [
        (0, 5 * GIB, 80 * GIB),
        (1, 6 * GIB, 80 * GIB),
    ]
    said = "rank 1 (pid 101 on node1, train.py) left the GPU first, at 08:00:06 UTC (+0:06)"
    assert machine.run("report", "r.gz").stdout.splitlines()[1:3] == [
        f"! {said}",
        "  memory just before: GPU 0 5.0/80.0G, GPU 1 6.0/80.0G",
    ]
    page = (machine.folder / "r.html").read_text()
    assert page.index(said) < page.index("Run time")

    record(machine, staying((0, 9), (0, 6)), [rank(0), rank(1)], code=0)
    text = machine.run("report", "r.gz").stdout
    assert text.index("Run time") < text.index(f"note: {said}")


def test_those_that_go_between_two_samples_left_together(machine):
    record(machine, staying((0, 6), (0, 9), (0, 6), (0, 6)), map(rank, range(4)))
    assert machine.json("report", "r.gz")["first_to_leave"]["message"] == (
        "ranks 0,2-3 (pids 100,102-103 on node1, train.py) left the GPU first, together, "
        "in an unknown order, at 08:00:06 UTC (+0:06)"
    )


@pytest.mark.parametrize(
    ("stays", "processes", "expected"),
    [
        ([(0, 3), (0, 30), (0, 33)], [{"command": "probe"}, rank(0), rank(1)], [101]),
        ([(5, 8), (0, 30), (0, 33)], [rank(0, ppid=101), rank(0), rank(1)], [101]),
        ([(0, 3), (0, 30), (0, 33)], [{}, {}, {}], [101]),
        ([(0, 3), (0, 300)], [rank(1), rank(0)], [100]),
        ([(0, 3), (1, 300), (0, 300)], [rank(1), rank(1, ppid=100), rank(0)], [100]),
        ([(0, 90), (0, 300)], [{}, {}], [100]),
        ([(0, 90), (0, 300)], [{"command": "probe"}, {}], [101]),
    ],
    ids=[
        "helper",
        "a rank's helper",
        "helper without ranks",
        "others hang",
        "its worker stays",
        "others hang without ranks",
        "long helper",
    ],
)
def test_a_helper_does_not_hide_the_process_that_died(machine, stays, processes, expected):
    assert first_pids(machine, record(machine, staying(*stays), processes)) == expected


def test_what_cannot_be_seen_has_not_left(machine):
    ranks = [rank(0), rank(1)]
    both = staying((0, 9), (0, 9), times=range(4))
    silent = [STALE, *(at(second, {0: 90}, gpus=(0, 9)) for second in range(4, 12))]
    assert first_pids(machine, record(machine, both, ranks, code=None)) is None
    assert first_pids(machine, record(machine, both + silent, ranks)) is None
    assert first_pids(machine, record(machine, [*both, *silent, at(12, {1: 90})], ranks)) == [100]

    record(machine, [*both, *silent, at(12, {0: 90})], ranks)
    message = machine.json("report", "r.gz")["first_to_leave"]["message"]
    assert message.endswith("first, between 08:00:03 UTC (+0:03) and 08:00:12 UTC (+0:12)")

    back = [*both, at(4, {0: 90}), at(5, {0: 90, 1: 90}), at(6, {1: 90})]
    assert first_pids(machine, record(machine, back, ranks)) == [100]


@pytest.mark.parametrize("host", ["node1", "node2"])
def test_each_ranks_file_speaks_for_its_own_process(machine, host):
    def files(times, other_times, other_code=1):
        one = staying((0, times[-1]), times=times)
        two = staying((0, other_times[-1] + (other_code is None)), times=other_times)
        return (
            record(machine, one, [rank(0)], name="0.gz", is_rank=True),
            record(machine, two, [rank(1, pid=7)], other_code, "1.gz", is_rank=True, host=host),
        )

    assert first_pids(machine, *files(range(9), [0.5, 1.5, 2.5, 2.7])) == [7]
    assert first_pids(machine, *files([0, 1, 2, 2.05], [0.5, 1.5, 2.1])) == [100, 7]

    first = machine.json("report", *files(range(9), [0.5, 1.5], None))["first_to_leave"]
    assert ([process["pid"] for process in first["processes"]], first["unseen_count"]) == ([100], 1)
    assert "1 more could not be seen by then" in first["message"]


def test_a_whole_machine_has_no_first_to_leave(machine):
    summary = machine.json("report", ROOT / "tests/fixtures/recording-v1.jsonl.gz")
    assert (summary["first_to_leave"], summary["stacks"]) == (None, None)


def place(number, pid, line=None, call=None, owner=None, **more):
    own = {"file": "/work/train.py", "function": "step", "line": line} if line else {}
    facts = {"pid": pid, "owner_pid": owner or pid, "call": call, "state": "running"}
    return {"describe": "stacks", "id": number} | facts | own | more


def idle(machine, key="idle_places"):
    places = machine.json("report", "r.gz")["stacks"][key]
    return [(p["line"] or p["call"], p["seconds"], p["share_percent"]) for p in places]


def test_idle_time_is_weighed_by_interval_and_share(machine):
    places = [
        place(0, 100, 13, "DataLoader.__next__"),
        place(1, 100, 15),
        place(2, 100, 99),
        place(3, 200, 8, owner=100),
        place(4, 201, call="_worker_loop", owner=100, activity="awaiting_work"),
    ]
    usual = [[0, 8, 80], [1, 2, 20], [3, 5, 100], [4, 5, 100]]
    lines = [
        at(0, {0: 10}),
        at(1, {0: 10}, stacks=usual),
        at(3, {0: 49}, stacks=usual),
        at(4, {0: 50}, stacks=usual),
        at(5, {0: "u"}, stacks=usual),
        at(6, {0: 0}, stacks=[[1, 9, 90], [2, 1, 10]]),
        at(7, {}, stacks=usual),
    ]
    record(machine, places + lines, [rank(0)], code=0)
    assert idle(machine) == [(13, 2.4, 60), (15, 1.5, 37.5)]
    assert idle(machine, "worker_places") == [(8, 3, 100)]
    assert machine.run("report", "r.gz").stdout.splitlines()[-10:] == [
        "Where the time went while the GPU was idle",
        "4.0 s per process, of intervals with SM use under 50%, no GPU yet, or a hang; "
        "SM use was unknown for 1.0 s more",
        " TIME  SHARE  PLACE",
        "2.4 s    60%  train.py:13 step > DataLoader.__next__",
        "1.5 s    38%  train.py:15 step",
        "",
        "Where their workers were meanwhile",
        "3.0 s per worker, without waiting for work",
        " TIME  SHARE  PLACE",
        "3.0 s   100%  train.py:8 step",
    ]


def test_start_up_counts_without_the_launcher(machine):
    places = [
        place(0, 50, unread_reason="it has no Python"),
        place(1, 51, call="launch_agent", owner=50),
        place(2, 100, 1, "import", owner=50),
        place(3, 101, 2, "import", owner=50),
    ]
    rows = [[n, 10, 100] for n in range(4)]
    alone = [at(second, {}, stacks=rows[:2]) for second in range(3)]
    record(machine, places + alone, [])
    assert idle(machine) == [("launch_agent", 2, 100)]

    record(machine, places + alone + [at(second, {}, stacks=rows) for second in range(3, 7)], [])
    assert sorted(idle(machine)) == [(1, 2, 50), (2, 2, 50)]
    stacks = machine.json("report", "r.gz")["stacks"]
    assert (stacks["worker_places"], stacks["unread_reason"]) == ([], None)


def record_a_hang(machine, **names):
    places = [
        *(place(n, 100 + n, 15, "all_reduce") for n in range(3)),
        place(3, 103, 13, "DataLoader.__next__", state="sleeping", waits_for="poll"),
        place(4, 200, 8, owner=103, state="sleeping", waits_for="pipe", **names),
        place(5, 100, 77, "handle_sigterm"),
    ]
    spinning = {0: 100, 1: 100, 2: 100, 3: 100}
    stuck = [[n, 10, 100] for n in range(5)]
    lines = [at(t, spinning, stacks=stuck, findings=[[0]] * (t > 2)) for t in range(11)]
    lines += [at(11, {0: 100}, stacks=[[5, 10, 100]]), at(12, {})]
    return record(machine, [HANG, *places, *lines], map(rank, range(4)), code=143)


def test_a_hang_is_idle_and_its_places_outlast_the_kill(machine):
    record_a_hang(machine)
    assert idle(machine) == [(15, 6, 75), (13, 2, 25)]
    assert idle(machine, "worker_places") == [(8, 2, 100)]
    lines = machine.run("report", "r.gz").stdout.splitlines()
    assert lines[lines.index("Where each process was while the job hung") :][2:5] == [
        "ranks 0-2           +0:10  running          train.py:15 step > all_reduce",
        "rank 3              +0:10  sleeping (poll)  train.py:13 step > DataLoader.__next__",
        "a worker of rank 3  +0:10  sleeping (pipe)  train.py:8 step",
    ]


def test_a_killed_job_is_left_where_samples_agreed(machine):
    lines = [at(t, {0: 100}, stacks=[[row, 1, 100]]) for t, row in enumerate([0, 1, 1, 2])]
    record(machine, [place(n, 100, 10 + n) for n in range(3)] + lines, [rank(0)], code=None)
    [last] = machine.json("report", "r.gz")["stacks"]["last_places"]
    assert (last["ranks"], last["line"], last["seconds"], last["hung"]) == ([0], 11, 2, False)
    assert "Where each process was last seen" in machine.run("report", "r.gz").stdout


def test_the_longest_places_survive_any_number_of_others(machine):
    lines = [place(0, 100, 1)]
    for n in range(1, 3000):
        lines += [place(n, 100, n + 1), at(n, {0: 0}, stacks=[[0, 2, 20], [n, 8, 80]])]
    record(machine, lines, [rank(0)])
    places = idle(machine)
    assert (len(places), places[0]) == (10, (1, pytest.approx(599.6), 20))


def test_stacks_that_cannot_be_read_come_with_the_cure(machine):
    denied = place(0, 100, unread_reason="Yama forbids it", unread_cure="Ask root")
    record(machine, [denied, *(at(t, {0: 0}, stacks=[[0, 9, 100]]) for t in range(3))], [rank(0)])
    text = machine.run("report", "r.gz").stdout
    assert text.endswith("! stacks could not be read: Yama forbids it\n  Ask root\n")
    assert machine.json("report", "r.gz")["stacks"]["idle_seconds"] is None


def test_names_stay_text(machine):
    record_a_hang(machine, function="<img src=x>\x1b[2J", file="/" + "é" * 2000 + "/<b>.py")
    text = machine.run("report", "r.gz", "--html", "r.html").stdout
    page = (machine.folder / "r.html").read_text()
    assert "<b>.py:8 <img src=x>\ufffd[2J" in text
    assert ("<img" in page, "&#60;b&#62;.py:8 &#60;img src=x&#62;" in page) == (False, True)


@pytest.mark.unsanitized
@forked
def test_python_has_the_same(machine):
    summary = warptop.load(record_a_hang(machine, function="<img>")).summary()
    assert summary.to_dict() == machine.json("report", "r.gz")
    assert [process.rank for process in summary.first_to_leave.processes] == [1, 2, 3]
    assert (summary.stacks.idle_places[0].call, summary.stacks.last_places[1].ranks) == (
        "all_reduce",
        [3],
    )
    for shown in (repr(summary), summary._repr_html_()):
        assert summary.first_to_leave.message in shown
        assert all(words in shown for words in ["a worker of rank 3", "6.0 s", "sleeping (pipe)"])
    assert "<img" not in summary._repr_html_()

    old = summary.to_dict()
    del old["first_to_leave"], old["stacks"]
    loaded = warptop.Summary(old)
    assert (loaded.first_to_leave, loaded.stacks, "Peak" in repr(loaded)) == (None, None, True)
