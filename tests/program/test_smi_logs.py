"""Logs that people already have from nvidia-smi, as they really save them."""

import gzip
import json
import re

import pytest
from harness import CAPTURES, MIB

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


def report(machine, contents, *options, **more):
    (machine.folder / "log").write_bytes(
        contents if isinstance(contents, bytes) else contents.encode()
    )
    return machine.run("report", "log", "--json", *options, **more)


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
        (QUERY.replace("2026/12/25", "01/02/2026"), "line 2: .*either way round.*-d"),
        (re.sub(r":\d\d\.\d+", "", QUERY), "lost its seconds"),
        (re.sub(r"(?m)^(.*?), (index|\d),", r"\1,", QUERY), "cannot be told apart"),
        (QUERY.replace("100.50", "100,50"), "line 2: .*commas"),
        (QUERY.replace("3000 MiB", "3 GiB"), "line 6: '3 GiB'.*memory.used"),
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


def test_rows_before_the_first_header_are_not_dropped_silently(machine):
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
