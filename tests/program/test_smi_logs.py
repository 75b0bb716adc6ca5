"""Logs that people already have from nvidia-smi, as they really save them."""

import gzip
import json
import re
from datetime import timedelta

import pytest
from harness import CAPTURES, MIB, ROOT, h100, uses
from smi_logs import USUAL, Scene, lines_of, read, report, rounds_of, table_of, text_of

BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"

QUERY = """\
timestamp, index, name, utilization.gpu [%], memory.used [MiB], power.draw [W], fan.speed [%]
2026/12/25 09:00:00.100, 0, NVIDIA H100, 10 %, 1000 MiB, 100.50 W, [N/A]
2026/12/25 09:00:00.102, 1, NVIDIA H100, 0 %, 0 MiB, 50.00 W, [N/A]
2026/12/25 09:00:02.100, 0, NVIDIA H100, 20 %, 19818 MiB, 100.50 W, [N/A]
2026/12/25 09:00:02.102, 1, NVIDIA H100, 0 %, 0 MiB, 50.00 W, [N/A]
2026/12/25 09:00:04.100, 0, NVIDIA H100, 60 %, 3000 MiB, 100.50 W, [N/A]
2026/12/25 09:00:04.102, 1, NVIDIA H100, 0 %, 0 MiB, 50.00 W, [N/A]
"""
HEADER, *ROWS = QUERY.splitlines(keepends=True)
BARE = re.sub(r" (%|MiB|W),", ",", QUERY)

DMON = """#Time        gpu    pwr     sm    mem     fb
#HH:MM:SS    Idx      W      %      %     MB
 23:59:58      0    100     10      -   1000
 23:59:58      1     50      0      -      0
 00:00:00      0    101     20      -  19818
 00:00:00      1     50      0      -      0
#Time        gpu    pwr     sm    mem     fb
#HH:MM:SS    Idx      W      %      %     MB
 00:00:02      0    100     60      -   3000
 00:00:02      1     50      0      -      0
"""

SAME_LOG = {
    "as printed": QUERY.encode(),
    "nounits": BARE.encode(),
    "CRLF and a BOM": QUERY.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": QUERY.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a BOM": QUERY.encode("utf-16-be"),
    "gzip": gzip.compress(QUERY.encode()),
    "repeated headers and blank lines": (
        "\n" + HEADER + "\n".join(ROWS[:2]) + HEADER + "".join(ROWS[2:]) + ",,,\n"
    ).encode(),
    "no last newline": QUERY.rstrip().encode(),
    "a title, and a cut last line": f"run 7\n{QUERY}{ROWS[0][:42]}".encode(),
    "a torn row": f"{QUERY}{ROWS[0][:42]}{HEADER}".encode(),
    "German spreadsheet": re.sub(r"(\d)\.(\d)", r"\1,\2", BARE.replace(", ", ";"))
    .replace("2026/12/25", "25.12.2026")
    .replace("19818", "19.818")
    .encode(),
    "quoted, US dates": re.sub(r"[^,\n]+", r'"\g<0>"', BARE.replace("2026/12/25", "12/25/2026"))
    .replace("19818", "19,818")
    .encode(),
    "tabs": QUERY.replace(", ", "\t").encode(),
    "dmon over midnight": DMON.encode(),
    "dmon from a web page": DMON.replace(" ", "\xa0").encode(),
    "dmon resaved": re.sub(r" +", ",", re.sub(r"(?m)^ ", "", DMON)).encode(),
}


@pytest.mark.parametrize("form", SAME_LOG)
def test_every_form_gives_the_same_figures(machine, form):
    summary = json.loads(report(machine, SAME_LOG[form]).stdout)
    assert (summary["samples"], summary["seconds"], summary["energy_joules"]) == (
        3,
        4,
        pytest.approx(602, abs=0.01),
    )
    assert [
        (gpu["util_percent_mean"], gpu["memory_used_peak_bytes"]) for gpu in summary["gpus"]
    ] == [(40, 19818 * MIB), (0, 0)]
    assert (summary["sm_percent_mean"], summary["findings"]) == (None, [])


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("".join(ROWS), "noheader"),
        (HEADER, "no rows"),
        (f"1:{HEADER}8:{ROWS[0]}", "no row that fits its header; line 2: '8:2026"),
        (QUERY.replace("2026/12/25", "01/02/2026"), "line 2: .*either way round.*-d"),
        (re.sub(r":\d\d\.\d+", "", QUERY), "lost its seconds"),
        (re.sub(r"(?m)^(.*?), (index|\d),", r"\1,", QUERY), "cannot be told apart"),
        (QUERY.replace("100.50", "100,50"), "line 2: .*commas"),
        (QUERY.replace("MiB,", "pages,"), "line 2: '1000 pages'.*memory.used"),
        (QUERY.replace("MiB,", "000000 MiB,").replace(" 000", "000"), "line 2: .*memory.used"),
        (HEADER + "No devices were found\n", "no rows; nvidia-smi wrote: No devices"),
        ("\n==============NVSMI LOG==============\n", "logs of -q are not read$"),
        ("Dear reader\n", "dmon, pmon or --query-gpu$"),
        (text_of(["index,time,power.draw", *(f"{i},9:00:0{i},5" for i in range(9))]), "count rows"),
        (text_of(["index,power.draw", *(f"{i},5" for i in range(300))]), "limit of 256 GPUs"),
        (text_of(["host,power.draw", *(f"n{i},5" for i in range(5000))]), "limit of 4096 hosts"),
    ],
)
def test_an_ambiguous_file_names_the_cause(machine, contents, cause):
    result = report(machine, contents, code=1)
    assert (result.stdout, bool(re.search(cause, result.stderr))) == ("", True)


def test_an_interval_stands_in_for_lost_times(machine):
    assert (
        json.loads(report(machine, re.sub(r":\d\d\.\d+", "", QUERY), "-d", 5).stdout)["seconds"]
        == 10
    )
    assert "1 s apart" in report(machine, "# gpu sm\n0 5\n0 7\n").stderr


def test_real_captures(machine):
    captures = sorted((CAPTURES / "nvidia-smi").glob("linux-*.txt"))
    if not captures:
        pytest.skip(f"nvidia-smi's captured output is not in {CAPTURES}")
    for capture in captures:
        sections = re.split(r"(?m)^#{80}\n", capture.read_text())
        dmon, query = (
            next(sections[i + 1] for i, text in enumerate(sections) if f"load :: {name} " in text)
            for name in ("dmon", "query-gpu")
        )
        watts = [int(line.split()[1]) for line in dmon.splitlines() if line.startswith(" ")]
        assert json.loads(report(machine, dmon).stdout)["gpus"][0]["power_watts_peak"] == max(watts)
        fields = dict(zip(*(line.split(", ") for line in query.split("\n")[:2]), strict=True))
        [gpu] = json.loads(report(machine, query).stdout)["gpus"]
        assert (gpu["name"], f"{gpu['memory_used_peak_bytes'] // MIB} MiB") == (
            fields["name"],
            fields["memory.used [MiB]"],
        )
        table, pmon, apps = (
            next(sections[i + 1] for i, text in enumerate(sections) if f"load :: {name} " in text)
            for name in ("nvidia-smi", "pmon", "query-compute-apps")
        )
        listed = re.findall(r"(\d+) +[CG+]+ +(\S+) +(\d+)MiB \|", table)
        summary, warnings = read(machine, table)
        assert (warnings, summary["findings"]) == ("", [])
        assert {
            (str(p["pid"]), p["command"], str(p["gpu_memory_peak_bytes"] // MIB))
            for p in summary["processes"]
        } == set(listed)
        for log, pattern in [(pmon, r"(?m)^ +0 +(\d+) "), (apps, r", (\d+), \S+, \d+ MiB")]:
            pids = {str(process["pid"]) for process in read(machine, log)[0]["processes"]}
            assert pids == set(re.findall(pattern, log))
        assert read(machine, query)[0]["findings"] == []


def test_rows_before_the_first_header(machine):
    assert read(machine, "".join(ROWS[:2]) + HEADER + "".join(ROWS[2:])) == read(machine, QUERY)
    assert "2 in all, from line 1" in report(machine, "".join(ROWS[:2]) + QUERY).stderr


def timed_log(seconds):
    rows = [f"2026/12/25 09:{int(t) // 60:02}:{t % 60:06.3f}, 100\n" for t in seconds]
    return "timestamp, power.draw [W]\n" + "".join(rows)


def test_a_log_that_changes_its_pace(machine):
    summary = json.loads(report(machine, timed_log([*range(30), *range(30, 3600, 10)])).stdout)
    assert (summary["gap_seconds"], summary["energy_joules"]) == (10, 100 * 3580)


def test_bursts_of_rows_are_several_gpus(machine):
    log = timed_log([second + 0.03 * gpu for second in range(9) for gpu in range(4)])
    assert "cannot be told apart" in report(machine, log, code=1).stderr


def test_damage_in_a_packed_log_is_mentioned_once(machine):
    parts = [bytearray(gzip.compress(text.encode())) for text in (HEADER + ROWS[0], *ROWS[1:])]
    parts[1][-6] ^= 0x55
    (machine.folder / "log.gz").write_bytes(b"".join(parts))
    assert machine.run("report", "log.gz").stderr.count("damaged") == 1


def fixture(name):
    return (ROOT / "tests/fixtures/logs" / name).read_bytes()


def figures(summary, key):
    return [gpu[key] for gpu in summary["gpus"]]


def test_the_known_faults(machine):
    summary, warnings = read(machine, fixture("nul-holes.csv"))
    assert (summary["samples"], figures(summary, "memory_used_peak_bytes")) == (4, [9000 * MIB])
    assert "zero bytes, where lines may have been lost (2 in all, from line 4)" in warnings
    assert "several loggers" in report(machine, fixture("two-nodes.csv"), code=1).stderr
    summary, warnings = read(machine, fixture("newest-first.csv"))
    assert (summary["seconds"], summary["energy_joules"], warnings) == (4, 1200, "")
    summary, warnings = read(machine, fixture("three-decimals.csv"))
    assert (figures(summary, "memory_used_peak_bytes"), warnings) == ([12345.125 * MIB], "")
    assert figures(read(machine, fixture("header-each-round.csv"))[0], "util_percent_mean") == [
        90,
        0,
    ]
    assert [finding["kind"] for finding in read(machine, fixture("ecc.csv"))[0]["findings"]] == [
        "ecc"
    ]
    summary, warnings = read(machine, fixture("pandas.csv"))
    assert (summary["energy_joules"], warnings) == (600, "")
    summary, warnings = read(machine, fixture("stray-line.csv"))
    assert summary["samples"] == 2
    assert "(1 in all, from line 3): 'Epoch 1, loss 0.53, lr 0.001'" in warnings
    [process] = read(machine, fixture("pmon.log"))[0]["processes"]
    keys = ["pid", "command", "sm_percent_mean", "gpu_memory_peak_bytes"]
    assert [process[key] for key in keys] == [4100, "solver", 60, 700 * MIB]


def test_a_hole_may_be_longer_than_any_line(machine):
    log = bytes(9 << 20) + (HEADER + "".join(ROWS[:3])).encode() + bytes(9 << 20)
    assert read(machine, log + "".join(ROWS[3:]).encode())[0] == read(machine, QUERY)[0]


def log_of(titles, *rows):
    stamped = (f"2026/03/14 14:05:{2 * i:02}.000, 0, {row}" for i, row in enumerate(rows))
    return text_of([f"timestamp, index, {titles}", *stamped])


@pytest.mark.parametrize(
    ("titles", "healthy", "ill", "kind"),
    [
        ("ecc.errors.uncorrected.aggregate.total", "7", "8", "ecc"),
        ("ecc.errors.uncorrected.volatile.dram", "0", "1", "ecc"),
        ("remapped_rows.pending", "No", "Yes", "needs_repair"),
        ("remapped_rows.failure", "0", "1", "needs_repair"),
        ("retired_pages.pending", "[N/A]", "Yes", "needs_repair"),
        ("gpu_recovery_action", "None", "Drain and Reset", "needs_repair"),
        ("reset_status.reset_required", "No", "Yes", "needs_repair"),
        ("fan.speed [%]", "[Not Supported]", "[GPU requires reset]", "needs_repair"),
        ("power.draw [W]", "70 W", "[GPU is lost]", "gpu_lost"),
        ("clocks_event_reasons.active", "0x0000000000000004", "0x0000000000000048", "throttled"),
        ("clocks_throttle_reasons.sw_power_cap, clocks_throttle_reasons.hw_thermal_slowdown",
         "Active, Not Active", "Not Active, Active", "throttled"),
        ("utilization.gpu [%], pcie.link.width.current, pcie.link.width.max",
         "99 %, 16, 16", "99 %, 4, 16", "pcie_degraded"),
    ],
)  # fmt: skip
def test_signs_of_ill_health(machine, titles, healthy, ill, kind):
    summary, warnings = read(machine, log_of(titles, *8 * [healthy]))
    assert (summary["findings"], warnings) == ([], "")
    summary, _ = read(machine, log_of(titles, *2 * [healthy], *6 * [ill]))
    assert [finding["kind"] for finding in summary["findings"]] == [kind]


@pytest.mark.parametrize(("cells", "kind"), [("1 0", "throttled"), ("0 2", "ecc")])
def test_ill_health_in_dmon(machine, cells, kind):
    summary, _ = read(machine, f"# gpu sm pviol tviol dbecc\n0 99 80 0 0\n0 99 0 {cells}\n")
    assert [finding["kind"] for finding in summary["findings"]] == [kind]


@pytest.mark.parametrize("name", ["GPU 0000:3B:00.0", "GPU1: 0000:3B:00.0"])
def test_nvidia_smis_message_of_a_lost_gpu(machine, name):
    rows = ["0, 00000000:1A:00.0, 5 W", "1, 00000000:3B:00.0, 5 W"]
    message = f"Unable to determine the device handle for {name}: GPU is lost.  Reboot the system"
    summary, warnings = read(
        machine, text_of(["index, pci.bus_id, power.draw", *2 * rows, message])
    )
    assert [(finding["kind"], finding["gpu"]) for finding in summary["findings"]] == [
        ("gpu_lost", 1)
    ]
    assert f"from line 6): {message}" in warnings


def test_a_finding_names_its_host_and_that_hosts_gpu(machine):
    log = "host, index, ecc.errors.uncorrected.volatile.total\na, 0, 0\nb, 0, 2\n"
    [finding] = read(machine, log)[0]["findings"]
    assert (finding["host"], finding["gpu"]) == ("b", 0)
    assert finding["message"].startswith("b: GPU 0 has had 2")


@pytest.mark.parametrize(
    ("contents", "warning"),
    [
        (log_of("power.draw [W]", "5", "[Unknown Error]"), "3): [Unknown Error] under power.draw"),
        (log_of("power.draw, loss, memory.used [%]", "5, 1, 2"), "read: loss, memory.used [%]\n"),
        (log_of("utilization.gpu", "0.9", "1"), "if they are fractions"),
        (log_of("memory.used", "19.818"), "'19.818' is taken to have decimals"),
        (log_of("memory.used", "19.818").replace(", ", ";"), "'19.818' is taken to have thousands"),
        (log_of("power.draw", "5", "6").replace(".000", " PST"), "set TZ to that zone: PST"),
        (log_of("power.draw", "5", "6", "7").replace("04.000", "04Z"), "as the others do (1 in"),
        (HEADER + QUERY, "a header follows a header"),
        ("name, power.draw\nA100, 5\nT4, 5\n", "all rows of one model"),
        ("0: index, power.draw\n0: 0, 5\n1: 0, 5\n", "counts twice"),
        ("#Time gpu sm\n" + text_of(f"9:00:0{i // 2} 0 {i}" for i in range(9)), "in one second"),
        (log_of("power.draw [W]", "300 W", "300 W")[:-4], "be read (1 in all, from line 3"),
    ],
)  # fmt: skip
def test_what_cannot_be_obeyed_is_named(machine, contents, warning):
    assert warning in read(machine, contents)[1]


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


LOOPS = {
    "table": "smi",
    "old table": "smi",
    "pmon": "pmon -c 1 -s um -o DT",
    "two queries": "smi --query-gpu=timestamp,index,uuid,memory.used --format=csv; "
    "smi --query-compute-apps=gpu_uuid,pid,process_name,used_memory --format=csv",
}


@pytest.mark.parametrize("form", LOOPS)
def test_a_log_with_processes(machine, form):
    first, second = machine.process("/opt/train"), machine.process("serve")
    log = ""
    for number in range(4):
        processes = [uses(first, 100 * number + 100, sm=60), *[uses(second, 50)] * (number < 2)]
        machine.show(
            h100(), h100(processes=processes), driver="535.1" if "old" in form else "590.1"
        )
        text = "".join(machine.run(*command.split()).stdout for command in LOOPS[form].split(";"))
        text = re.sub(r"(?<![\d:])\d\d:\d\d:\d\d(?!:)(\.\d+)?", f"10:00:0{2 * number}", text)
        log += re.sub(
            r"\w{3} \w{3} [ \d]\d (\S+) \d{4}|\b20\d\d/?\d\d/?\d\d +(\S+)", r"20260314 \1\2", text
        )
    summary, warnings = read(machine, log)
    assert (summary["samples"], summary["seconds"], len(summary["gpus"]), warnings) == (4, 6, 2, "")
    assert [
        (p["pid"], p["gpu"], p["seconds"], p["gpu_memory_peak_bytes"]) for p in summary["processes"]
    ] == [
        (first.pid, 1, 6, 400 * MIB),
        (second.pid, 1, 2, 50 * MIB),
    ]
    assert summary["processes"][0]["sm_percent_mean"] == (60 if form == "pmon" else None)


def test_the_table_of_a_driver_before_450(machine):
    summary, warnings = read(machine, """\
Tue Mar  5 10:00:00 2019
+-----------------------------------------------------------------------------+
| NVIDIA-SMI 418.43       Driver Version: 418.43       CUDA Version: 10.1     |
|===============================+======================+======================|
|   0  GeForce GT 710      Off  | 00000000:01:00.0 N/A |                  N/A |
| 40%   35C    P8    N/A /  N/A |     99MiB /  2002MiB |     N/A      Default |
+-------------------------------+----------------------+----------------------+
|   1  Tesla V100-SXM2...  On   | 00000000:02:00.0 Off |                    2 |
|ERR!   51C    P0   ERR! / 300W |  11125MiB / 16130MiB |     87%      Default |
+-------------------------------+----------------------+----------------------+
| Processes:                                                       GPU Memory |
|  GPU       PID   Type   Process name                             Usage      |
|=============================================================================|
|    0                    Not Supported                                       |
|    1      2118      C   /opt/my tools/python                       11114MiB |
+-----------------------------------------------------------------------------+
""")  # fmt: skip
    assert figures(summary, "name") == ["GeForce GT 710", "Tesla V100-SXM2..."]
    assert figures(summary, "util_percent_mean") == [None, 87]
    assert [(p["pid"], p["command"]) for p in summary["processes"]] == [
        (2118, "/opt/my tools/python")
    ]
    assert [finding["kind"] for finding in summary["findings"]] == ["ecc"]
    assert "line 9): ERR!" in warnings


@pytest.mark.parametrize(
    "line",
    [
        "| epoch | loss | memory used (GB) |",
        "Running nvidia-smi --query-gpu=memory.used --format=csv to pick a GPU",
        "Peak: memory_used",
        "Checking GPU memory, temperature, fan speed",
        "shape: 2026/12/25 09:00:01.100, 3, x, 1, 2, 3, 4",
    ],
)
def test_job_output_is_no_header_and_no_host(machine, line):
    summary, warnings = read(machine, HEADER + "".join([*ROWS[:2], f"{line}\n", *ROWS[2:]]))
    assert summary == read(machine, QUERY)[0]
    assert "could not be read (1 in all, from line 4)" in warnings


GPUS = ["timestamp, uuid, power.draw", *(f"2026/03/14 14:05:0{t}.000, GPU-a, 100" for t in "0246")]
APPS = ["timestamp, gpu_uuid, pid, used_gpu_memory [MiB]"]
APPS += [f"2026/03/14 14:05:0{t}.030, GPU-a, 7, {9000 if t == '4' else 100}" for t in "0246"]


@pytest.mark.parametrize(
    "lines",
    [GPUS + APPS, APPS + GPUS, [x for pair in zip(GPUS, APPS, strict=True) for x in pair]],
    ids=["GPUs first", "processes first", "two loggers at once"],
)
def test_two_queries_in_one_file(machine, lines):
    summary, warnings = read(machine, text_of(lines))
    [process] = summary["processes"]
    assert (summary["samples"], summary["energy_joules"], warnings) == (4, 600, "")
    assert (process["seconds"], process["gpu_memory_peak_bytes"]) == (6, 9000 * MIB)


def test_a_date_above_many_samples_is_not_their_time(machine):
    rows = [f"0 7 C {memory} python" for memory in [100, 9000, 300]]
    log = text_of(["Sat Mar 14 14:05:00 UTC 2026", "# gpu pid type fb command", *rows])
    summary, warnings = read(machine, log)
    assert (summary["seconds"], summary["gpu_memory_peak_bytes"]) == (2, 9000 * MIB)
    assert "no time of their own" in warnings


@pytest.mark.parametrize("gpus", [1, 2])
def test_a_table_above_rows_with_uuids(machine, gpus):
    machine.show(*gpus * [h100()])
    query = ["smi", "--query-gpu=timestamp,uuid,power.draw", "--format=csv"]
    summary, warnings = read(machine, machine.run("smi").stdout + machine.run(*query).stdout)
    assert [(gpu["index"], gpu["uuid"]) for gpu in summary["gpus"]] == [
        (gpu["index"], gpu["uuid"]) for gpu in machine.status()["gpus"]
    ]
    assert ("by different fields" in warnings) == (gpus > 1)


@pytest.mark.parametrize(
    ("lines", "seconds", "gpus", "warning"),
    [
        (["time,date,index,power.draw", "9:00:00,2026-03-14,0,5", "9:00:00,2026-03-15,0,5"],
         86400, 1, ""),
        (["Mar 14 09:00:00 index, power.draw", "Mar 14 09:00:00 0, 5", "Mar 15 09:00:00 0, 5"],
         86400, 1, ""),
        (["#Time gpu pwr", *(f"{hour}:00:0{t} 0 5" for hour in [17, 9] for t in "012")],
         16 * 3600 + 2, 1, "next day"),
        ([f"[2026-03-14 09:00:0{t}] index, power.draw\n0, 5\n1, 5" for t in "024"], 4, 2, ""),
        ([f"Time: 2026-03-14 09:00:0{t}\nindex, power.draw\n0, 5" for t in "024"], 4, 1, ""),
        (["a, index, power.draw", "b, index, power.draw", *2 * ["a, 0, 5", "b, 0, 5"]],
         1, 2, "no times"),
        (["index, name, power.draw", *2 * ["0, T4, 5", "0, H100, 5"]], 1, 2, "numbered anew"),
        (["time,index,power.draw", *(f"9:00:{t}.5,0,{t}" for t in [*range(20), *range(10, 30)])],
         29, 1, "twice"),
        (["time,index,power.draw", *(f"2026/3/{d} 9:00:0{t},0,5" for d in "54" for t in "012")],
         86402, 1, "parts were sorted"),
        (["time,index,power.draw", *(f"9:00:{t},0,5" for t in [20, 22, 24, 0, 2, 4])],
         24, 1, "parts were sorted"),
        (["time,index,power.draw", *(f"{h}:10:{t},0,5" for h, t in zip("999777", range(6)))],
         5, 1, "clock was set back"),
        (["index, memory.total", *2 * ["0, 81559", "0, 16000"]], 1, 2, "numbered anew"),
        ([f"[{2 * i:9.3f}] {x}" for i, x in enumerate(["index, power.draw", "0, 5", "0, 5"])],
         2, 1, ""),
        ([f"{i:6}\t{x}" for i, x in enumerate(GPUS)], 6, 1, ""),
        ([f"[n{host}:0]{x}".replace("-a", f"-{host}") for x in GPUS for host in "12"], 6, 2, ""),
        ([f"Mar 14 14:05:00 n1 nvidia-smi[12]: {x}" for x in GPUS], 6, 1, ""),
        ([f"(W pid={pid}) {x}" for x in QUERY.splitlines() for pid in "12"], 4, 4, "counts twice"),
        ([f"10.0.0.{n}: {x}" for x in QUERY.splitlines() for n in "12"], 4, 4, ""),
    ],
)  # fmt: skip
def test_rarer_forms(machine, lines, seconds, gpus, warning):
    summary, warnings = read(machine, text_of(lines))
    assert (summary["seconds"], len(summary["gpus"])) == (seconds, gpus)
    assert warning in warnings
    assert bool(warnings) == bool(warning)


@pytest.mark.parametrize("ending", ["30", "30\0\0\n", "7\0\0\n"])
def test_a_last_number_that_is_cut(machine, ending):
    summary, warnings = read(machine, log_of("power.draw", "300", "300", "300")[:-4] + ending)
    assert (summary["energy_joules"], "could not be read" in warnings) == (600, True)


def test_a_sorted_log_of_the_night_when_summer_time_ends(machine):
    def log(*clocks):
        rows = (f"2026/10/25 {clock}.000, 0, {i}" for i, clock in enumerate(clocks))
        return text_of(["timestamp, index, power.draw", *rows])

    newest_first = log("02:00:02", "02:00:00", "02:59:58", "02:59:56")
    assert "the hour that comes twice" in read(machine, newest_first, zone=BERLIN)[1]
    in_order = log("01:30:00", "02:00:00", "02:00:00", "02:30:00", "02:30:00", "03:00:00")
    assert "summer time ends" in report(machine, in_order, env={"TZ": BERLIN}, code=1).stderr


def test_tables_among_a_loggers_rows(machine):
    scene = Scene(3)
    scene.readings = [
        r._replace(time=r.time + timedelta(seconds=0.5), watts=100) for r in scene.readings
    ]
    lines = lines_of([], USUAL)
    for rows in rounds_of(scene.readings):
        table = table_of(rows) if rows[0].round % 5 == 0 else []
        lines += lines_of(rows, USUAL)[1:] + table[:5] + ["Epoch 2"] * bool(table) + table[5:]
    summary, warnings = read(machine, text_of(lines))
    joules = 100 * scene.interval * (scene.rounds - 1)
    assert figures(summary, "energy_joules") == scene.gpus * [pytest.approx(joules, abs=1)]
    assert warnings.endswith(": 'Epoch 2'\n")
    assert warnings.count("\n") == 1


def long_log(seconds):
    """Its rows have a long name, so that few of them take much memory."""
    rows = (f"{1780000000 + second}, 0, {4000 * 'n'}, 100\n" for second in seconds)
    return gzip.compress(("timestamp, index, name, power.draw\n" + "".join(rows)).encode(), 1)


@pytest.mark.unsanitized
def test_only_a_log_out_of_order_has_a_limit(machine):
    count = 66000
    assert (
        "limit of 256 MiB; sort it" in report(machine, long_log(range(count, 0, -1)), code=1).stderr
    )
    measuring = ["/usr/bin/time", "-f", "%M"]
    result = report(machine, long_log(range(count)), prefix=measuring)
    assert json.loads(result.stdout)["samples"] == count
    assert int(result.stderr) < 20 << 10  # KiB
