"""A seeded scene of GPUs over time, and the many ways in which its log gets written down."""

import gzip
import json
import random
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

import pytest
from harness import MIB

START = datetime(2026, 3, 14, 23, 59, 30, tzinfo=UTC)  # so that each log passes midnight
POWER = [
    "timestamp, uuid, power.draw",
    *(f"2026/03/14 14:05:0{t}.000, GPU-a, 100" for t in "0246"),
]


def report(machine, contents, *options, **more):
    (machine.folder / "log").write_bytes(
        contents if isinstance(contents, bytes) else contents.encode()
    )
    return machine.run("report", "log", "--json", *options, **more)


def read(machine, contents, *options, zone="UTC0"):
    """The summary and the warnings."""
    result = report(machine, contents, *options, env={"TZ": zone})
    return json.loads(result.stdout), result.stderr


class Reading(NamedTuple):
    host: str
    gpu: int
    round: int
    time: datetime
    util: int
    memory: int
    watts: int

    def uuid(self):
        return f"GPU-{self.host}-{self.gpu}"

    def bus(self):
        return f"00000000:{0x1A + 9 * self.gpu:02X}:00.0"


class Scene:
    def __init__(self, seed, hosts=("",)):
        self.random = chance = random.Random(seed)
        self.interval, self.rounds = chance.choice([1, 2, 5, 30]), chance.randint(35, 70)
        self.gpus = chance.choice([1, 2, 3, 8])
        self.readings = [
            Reading(
                host, gpu, number,
                START + timedelta(seconds=number * self.interval + 0.002 * gpu + 0.04 * place),
                chance.choice([0, 0, 90, chance.randint(2, 100)]), chance.randint(0, 80000),
                chance.randint(50, 700),
            )
            for number in range(self.rounds)
            for place, host in enumerate(hosts)
            for gpu in range(self.gpus)
        ]  # fmt: skip

    def figures(self):
        """A reading stands for the time before it, and energy follows the line between two."""
        gpus = {}
        for reading in self.readings:
            gpus.setdefault((reading.host, reading.gpu), []).append(reading)
        return [
            pytest.approx(
                (
                    sum(each.util for each in series[1:]) / (self.rounds - 1),
                    max(each.memory for each in series) * MIB,
                    (sum(each.watts for each in series) - (series[0].watts + series[-1].watts) / 2)
                    * self.interval,
                ),
                abs=0.06,
            )
            for _, series in sorted(gpus.items())
        ]

    def check(self, summary):
        keys = ["util_percent_mean", "memory_used_peak_bytes", "energy_joules"]
        assert [tuple(gpu[key] for key in keys) for gpu in summary["gpus"]] == self.figures()
        assert (summary["samples"], summary["seconds"], summary["gap_seconds"]) == (
            self.rounds,
            self.interval * (self.rounds - 1),
            0,
        )


def smi_time(time):
    return f"{time:%Y/%m/%d %H:%M:%S.%f}"[:-3]


TIME = {"timestamp": lambda r: smi_time(r.time)}
INDEX = {"index": lambda r: r.gpu}
READINGS = {
    "utilization.gpu [%]": lambda r: f"{r.util} %",
    "memory.used [MiB]": lambda r: f"{r.memory} MiB",
    "power.draw [W]": lambda r: f"{r.watts:.2f} W",
}
BARE = {
    "utilization.gpu [%]": lambda r: r.util,
    "memory.used [MiB]": lambda r: r.memory,
    "power.draw [W]": lambda r: f"{r.watts:.2f}",
}
USUAL = TIME | INDEX | READINGS
AHEAD = timezone(timedelta(hours=5, minutes=30))


def lines_of(readings, columns, separator=", "):
    rows = [[str(cell(reading)) for cell in columns.values()] for reading in readings]
    return [separator.join(row) for row in [list(columns), *rows]]


def text_of(lines):
    return "".join(f"{line}\n" for line in lines)


def csv(columns, separator=", ", prefix=""):
    return lambda readings: text_of(prefix + x for x in lines_of(readings, columns, separator))


def timed(write, title="timestamp"):
    return csv({title: lambda r: write(r.time)} | INDEX | READINGS)


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def dmon(readings, stamp="%Y%m%d   %H:%M:%S", titles=("#Date Time", "#YYYYMMDD HH:MM:SS")):
    header = [f"{titles[0]} gpu pwr sm fb", f"{titles[1]} Idx W % MB"]
    rows = [f" {r.time:{stamp}} {r.gpu:4} {r.watts:6} {r.util:6} {r.memory:6} " for r in readings]
    return text_of(
        x for start in range(0, len(rows), 24) for x in header + rows[start : start + 24]
    )


def pandas(readings):
    header, *rows = lines_of(readings, TIME | INDEX | BARE, ",")
    return text_of([f",index,{header}", *(f"{i},{i + 5},{row}" for i, row in enumerate(rows))])


# Each takes the readings in any order.
FORMS = {
    "as printed": csv(USUAL),
    "nounits, with the time last": csv(BARE | INDEX | TIME),
    "by bus id": csv(TIME | {"pci.bus_id": Reading.bus} | READINGS),
    "by uuid": csv(TIME | {"uuid": Reading.uuid} | READINGS),
    "in other units": csv(
        TIME | INDEX | {
            "utilization_gpu": lambda r: f"{r.util}.0",
            "memory.used (GiB)": lambda r: repr(r.memory / 1024),
            "power.draw [mW]": lambda r: r.watts * 1000,
        }
    ),
    "units in cells": csv(
        TIME | INDEX | BARE | {"memory.used [MiB]": lambda r: f"{r.memory * 1024} KiB"}
    ),
    "three decimals": csv(TIME | INDEX | BARE | {"memory.used [MiB]": lambda r: f"{r.memory:.3f}"}),
    "a German spreadsheet": csv(
        {"timestamp": lambda r: f"{r.time:%d.%m.%Y %H:%M:%S}"} | INDEX | BARE | {
            "memory.used [MiB]": lambda r: german(r.memory),
            "power.draw [W]": lambda r: german(float(r.watts)),
        },
        ";",
    ),
    "an American one": csv(
        {"timestamp": lambda r: f"{r.time:%-m/%-d/%Y %-I:%M:%S %p}"} | INDEX | BARE
        | {"memory.used [MiB]": lambda r: f'"{r.memory:,}"'},
        ",",
    ),
    "pandas": pandas,
    "an offset": timed(lambda time: time.astimezone(AHEAD).isoformat()),
    "offsets that change": timed(
        lambda time: time.astimezone(AHEAD if time.minute % 2 else UTC).isoformat(" ")
    ),
    "Unix seconds": timed(lambda time: time.timestamp()),
    "Unix milliseconds": timed(lambda time: round(time.timestamp() * 1000)),
    "seconds from the start": timed(lambda time: (time - START).total_seconds(), "time [s]"),
    "date's words": timed(lambda time: f"{time:%a %b %e %H:%M:%S %Z %Y}"),
    "srun -l": csv(USUAL, prefix=" 0: "),
    "mpirun": csv(USUAL, prefix="[1,0]<stdout>:"),
    "Compose": csv(USUAL, prefix="\x1b[36mtrain-1  | \x1b[0m"),
    "dmon": dmon,
    "dmon without dates": lambda rows: dmon(rows, "%H:%M:%S", ("#Time", "#HH:MM:SS")),
    "PowerShell": lambda rows: csv(USUAL)(rows).replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda rows: gzip.compress(csv(USUAL)(rows).encode()),
}  # fmt: skip


def swapped(rows, chance):
    rows, at = list(rows), chance.randrange(len(rows) - 9)
    rows[at], rows[at + 8] = rows[at + 8], rows[at]
    return rows


ORDERS = {
    "in time": lambda rows, _: rows,
    "newest first": lambda rows, _: rows[::-1],
    "by GPU": lambda rows, _: sorted(rows, key=lambda r: r.gpu),
    "by use": lambda rows, _: sorted(rows, key=lambda r: r.util),
    "busy rows first": lambda rows, _: sorted(rows, key=lambda r: r.util < 50),
    "second half first": lambda rows, _: rows[len(rows) // 2 :] + rows[: len(rows) // 2],
    "two rows swapped": swapped,
    "shuffled": lambda rows, chance: chance.sample(rows, len(rows)),
}


def rounds_of(readings):
    rounds = {}
    for reading in readings:
        rounds.setdefault((reading.round, reading.host), []).append(reading)
    return rounds.values()


def loop(columns, before=lambda time: []):
    """nvidia-smi is run again for each sample."""
    return lambda readings: text_of(
        line
        for rows in rounds_of(readings)
        for line in before(rows[0].time) + lines_of(rows, columns)
    )


def table_of(rows):
    rule = "+" + 41 * "-" + "+" + 24 * "-" + "+" + 22 * "-" + "+"
    lines = [f"{rows[0].time:%a %b %e %H:%M:%S %Y}       ", rule]
    lines += ["| NVIDIA-SMI 590.48.01   Driver Version: 590.48.01   CUDA Version: 13.1 |", rule]
    for r in rows:
        lines += [
            f"| {r.gpu:3}  NVIDIA H100 80GB HBM3          On  |   {r.bus()} Off |        0 |",
            f"| N/A   52C    P0 {r.watts:14}W /  700W | {r.memory:7}MiB /  81559MiB |"
            f" {r.util:6}%  Default |",
            "|                                         |                        | Disabled |",
            rule,
        ]
    return lines


def stamped(readings):
    header, *rows = lines_of(readings, INDEX | READINGS)
    times = [reading.time for reading in [readings[0], *readings]]
    return text_of(f"{t.isoformat()} {x}" for t, x in zip(times, [header, *rows], strict=True))


# These are never sorted, since their rows do not carry their own times or names.
STREAMS = {
    "a loop": loop(USUAL),
    "a loop without an index": loop(TIME | READINGS),
    "a loop with date": loop(INDEX | READINGS, lambda time: [f"{time:%a %d %b %Y %r %Z}"]),
    "a loop with nothing but readings": loop(READINGS),
    "no times": csv(INDEX | READINGS),
    "no times, by GPU": lambda rows: csv(INDEX | READINGS)(ORDERS["by GPU"](rows, None)),
    "kubectl's times": stamped,
    "tables": lambda readings: text_of(x for rows in rounds_of(readings) for x in table_of(rows)),
    "the header sorted last": lambda rows: text_of(sorted(lines_of(rows, USUAL))),
    "noheader under its command": lambda rows: text_of(
        [
            "+ nvidia-smi --query-gpu=timestamp,index,utilization.gpu,memory.used,power.draw "
            "--format=csv,noheader -l 1",
            *lines_of(rows, USUAL)[1:],
        ]
    ),
}
UNTIMED = {"a loop with nothing but readings", "no times", "no times, by GPU"}


def prefixed(form, columns=USUAL):
    """Each host has its own header, and its lines come in the order of the readings."""

    def write(readings):
        header, *rows = lines_of(readings, columns)
        lines = [form.format(host) + header for host in sorted({r.host for r in readings})]
        return text_of(
            lines + [form.format(r.host) + x for r, x in zip(readings, rows, strict=True)]
        )

    return write


CLUSTER_FORMS = {
    "pdsh": prefixed("{}: "),
    "torchrun": prefixed("[{}]:"),
    "Ray": prefixed("({} pid=71) "),
    "sed with a blank": prefixed("{} "),
    "a host column": csv({"hostname": lambda r: r.host} | USUAL),
    "uuids alone": csv(USUAL | {"uuid": Reading.uuid}),
}


def log_of(titles, *rows):
    stamped = (f"2026/03/14 14:05:{2 * i:02}.000, 0, {row}" for i, row in enumerate(rows))
    return text_of([f"timestamp, index, {titles}", *stamped])


def figures(summary, key):
    return [gpu[key] for gpu in summary["gpus"]]
