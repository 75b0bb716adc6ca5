"""Logs that people already have from nvidia-smi, as they really save them."""

import gzip
import json
import re

import pytest
from harness import CAPTURES, MIB, ROOT
from smi_logs import (
    POWER,
    figures,
    log_of,
    read,
    report,
    text_of,
)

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


def test_damage_in_a_packed_log_is_mentioned_once(machine):
    parts = [bytearray(gzip.compress(text.encode())) for text in (HEADER + ROWS[0], *ROWS[1:])]
    parts[1][-6] ^= 0x55
    (machine.folder / "log.gz").write_bytes(b"".join(parts))
    assert machine.run("report", "log.gz").stderr.count("damaged") == 1


def fixture(name):
    return (ROOT / "tests/fixtures/logs" / name).read_bytes()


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
        ([f"{i:6}\t{x}" for i, x in enumerate(POWER)], 6, 1, ""),
        ([f"[n{host}:0]{x}".replace("-a", f"-{host}") for x in POWER for host in "12"], 6, 2, ""),
        ([f"Mar 14 14:05:00 n1 nvidia-smi[12]: {x}" for x in POWER], 6, 1, ""),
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
