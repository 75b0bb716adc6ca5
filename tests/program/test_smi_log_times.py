"""What a log's times show: its zone, its pace, and how many loggers wrote it."""

import json
import re

import pytest
from smi_logs import (
    figures,
    read,
    report,
    text_of,
)

BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"


def timed_log(seconds):
    rows = [f"2026/12/25 09:{int(t) // 60:02}:{t % 60:06.3f}, 100\n" for t in seconds]
    return "timestamp, power.draw [W]\n" + "".join(rows)


def test_a_log_that_changes_its_pace(machine):
    summary = json.loads(report(machine, timed_log([*range(30), *range(30, 3600, 10)])).stdout)
    assert (summary["gap_seconds"], summary["energy_joules"]) == (10, 100 * 3580)


def test_bursts_of_rows_are_several_gpus(machine):
    log = timed_log([second + 0.03 * gpu for second in range(9) for gpu in range(4)])
    assert "cannot be told apart" in report(machine, log, code=1).stderr


def test_one_clear_date_settles_the_others(machine):
    log = "timestamp, index, power.draw\n12/01/2026 23:59:58, 0, 5\n13/01/2026 00:00:00, 0, 5\n"
    summary, warnings = read(machine, log)
    assert (summary["start_time"][:10], summary["seconds"], warnings) == ("2026-01-12", 2, "")


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        ("timestamp", "2026-07-01T12:00:00Z"), ("timestamp", "2026-07-01 05:00:00-07:00"),
        ("timestamp [UTC]", "2026/07/01 12:00:00"), ("timestamp", "2026/07/01 14:00:00"),
        ("date", "Wed Jul  1 14:00:00 CEST 2026"), ("time", "1782907200"),
    ],
)  # fmt: skip
def test_time_zones(machine, title, cell):
    summary, warnings = read(machine, f"{title}, index, power.draw\n{cell}, 0, 5\n", zone=BERLIN)
    assert (summary["start_time"], warnings) == ("2026-07-01T12:00:00.000Z", "")


@pytest.mark.parametrize(
    ("day", "hours", "zone", "gap", "warning"),
    [
        ("10/25", "02 02", BERLIN, 0, ""),
        ("10/25", "02 02", "UTC0", 0, "clock was set back"),
        ("10/25", "02 03", BERLIN, 0, ""),  # the log is in UTC after all
        ("03/29", "01 03", BERLIN, 0, ""),
        ("03/29", "01 03", "UTC0", 3602, "an hour is missing"),
        ("03/29", "02 03", BERLIN, 0, ""),
    ],
)
def test_summer_time(machine, day, hours, zone, gap, warning):
    before, after = hours.split()
    clocks = [f"{before}:59:56", f"{before}:59:58", f"{after}:00:00", f"{after}:00:02"]
    rows = [f"2026/{day} {clock}.000, {gpu}, 100" for clock in clocks for gpu in range(2)]
    summary, warnings = read(machine, text_of(["timestamp, index, power.draw", *rows]), zone=zone)
    assert (summary["seconds"], summary["gap_seconds"]) == (4 + (gap or 2), gap)
    assert warning in warnings
    assert warnings.count("\n") == bool(warning)


def test_the_hour_that_comes_twice_keeps_its_order(machine):
    clocks = ["02:40", "02:50", "02:00", "02:10"]
    rows = [f"2026/10/25 {clock}:00, 0, 100" for clock in clocks]
    (machine.folder / "log").write_text(text_of(["timestamp, index, power.draw", *rows]))
    exported = machine.run("export", "log", "--format", "csv", env={"TZ": BERLIN}).stdout
    assert re.findall(r"T(\d\d:\d\d)", exported) == ["00:40", "00:50", "01:00", "01:10"]


def indexed_log(*runs):
    return "".join(
        timed_log(run).replace(", ", ", 0, ").replace("p, 0", "p, index") for run in runs
    )


@pytest.mark.parametrize(
    "log",
    [
        indexed_log(*(range(start, start + 5) for start in range(0, 3000, 300))),
        indexed_log([0.1 * i + 3 * (i > 20) for i in range(40)]),
        indexed_log([1.3 * i + (i * i % 7) / 20 + (i % 11 == 0) / 3 for i in range(200)]),
        indexed_log([0, 2, 6, 8]),
        indexed_log([0, 2], [600, 602]),
        indexed_log(*([60 * (i // 2) + 55 * (i % 2)] for i in range(40))),
        indexed_log([0.02 * i for i in range(100)]),
        indexed_log(range(1000, 2000, 10), range(100)),
        indexed_log([int(1.5 * i) for i in range(60)]).replace(".000", ""),
    ],
    ids=[
        "cron",
        "a stall",
        "a shell loop",
        "a lost row",
        "a restart",
        "epochs",
        "fast",
        "two paces",
        "whole seconds",
    ],
)
def test_one_unsteady_logger_is_not_taken_for_several(machine, log):
    summary, warnings = read(machine, log)
    assert (summary["samples"], warnings) == (log.count(", 0, "), "")


@pytest.mark.parametrize("offset", [0, 0.04, 0.5, 1])
def test_two_hosts_logs_one_after_the_other(machine, offset):
    second = indexed_log([offset + second for second in range(0, 10, 2)]).replace("100\n", "60\n")
    assert (
        "several loggers" in report(machine, indexed_log(range(0, 10, 2)) + second, code=1).stderr
    )


@pytest.mark.parametrize("prefix", ["", "{}: "])
def test_one_gpu_that_two_tasks_logged_counts_once(machine, prefix):
    lines = [prefix.format(task) + "timestamp, uuid, power.draw" for task in range(2)]
    for second in range(0, 60, 10):
        lines += [
            prefix.format(n) + f"2026/03/14 14:05:{second:02}.{n}, GPU-a, 100" for n in range(2)
        ]
    assert figures(read(machine, text_of(lines))[0], "energy_joules") == [
        pytest.approx(5000, abs=10)
    ]


def test_hosts_at_different_paces(machine):
    rows = [f"a, 9:00:{t:02}, 100" for t in range(41)] + [
        f"b, 9:00:{t:02}, 10" for t in range(0, 41, 10)
    ]
    assert figures(
        read(machine, text_of(["node, time, power.draw", *rows]))[0], "energy_joules"
    ) == [4000, 400]


def test_a_sorted_log_of_the_night_when_summer_time_ends(machine):
    def log(*clocks):
        rows = (f"2026/10/25 {clock}.000, 0, {i}" for i, clock in enumerate(clocks))
        return text_of(["timestamp, index, power.draw", *rows])

    newest_first = log("02:00:02", "02:00:00", "02:59:58", "02:59:56")
    assert "the hour that comes twice" in read(machine, newest_first, zone=BERLIN)[1]
    in_order = log("01:30:00", "02:00:00", "02:00:00", "02:30:00", "02:30:00", "03:00:00")
    assert "summer time ends" in report(machine, in_order, env={"TZ": BERLIN}, code=1).stderr
