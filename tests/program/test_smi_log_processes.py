"""Logs that list processes: nvidia-smi's table, pmon and --query-compute-apps."""

import re
from datetime import timedelta

import pytest
from harness import MIB, h100, uses
from smi_logs import POWER, USUAL, Scene, figures, lines_of, read, rounds_of, table_of, text_of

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


APPS = ["timestamp, gpu_uuid, pid, used_gpu_memory [MiB]"]
APPS += [f"2026/03/14 14:05:0{t}.030, GPU-a, 7, {9000 if t == '4' else 100}" for t in "0246"]


@pytest.mark.parametrize(
    "lines",
    [
        POWER + APPS,
        APPS + POWER,
        [x for pair in zip(POWER, APPS, strict=True) for x in pair],
    ],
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
