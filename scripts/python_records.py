"""Prints python/warptop/_records.py, which gives a type to each row of the metric table.

Usage: python_records.py PROGRAM. `make records` runs it, and a test fails when that is due.
"""

import json
import subprocess
import sys
import textwrap
from typing import Any, NamedTuple

HEAD = '''\
"""The parts of a snapshot. `make records` writes this file from the metric table."""

from __future__ import annotations

from ._record import Record
'''

TYPES = {"text": "str", "choice": "str", "time": "str", "boolean": "bool", "list": "list[str]"}
TYPES |= dict.fromkeys(["integer", "count", "bytes", "bytes/s", "Celsius", "MHz"], "int")
TYPES |= dict.fromkeys(["number", "%", "watts", "joules", "seconds"], "float")

MEMBER_KEYS = "pid rank local_rank job_step task gpu gpu_uuid mig_uuid gpu_memory_bytes sm_percent"


class Class(NamedTuple):
    name: str
    scope: str
    about: str
    headline: str  # the keys in its repr
    keys: str = ""  # if it has only some of the scope's
    more: tuple[str, ...] = ()  # lines for what its JSON has beside metrics


CLASSES = [
    Class("Host", "host", "The machine.", "name state driver_version"),
    Class("MigInstance", "mig", "One instance of a GPU that is split.", "gpu index profile"),
    Class(
        "Gpu",
        "gpu",
        "One GPU.",
        "index name state util_percent memory_used_bytes",
        more=("mig: list[MigInstance]", '_lists = {"mig": MigInstance}'),
    ),
    Class("Process", "process", "One process on one GPU.", "pid gpu sm_percent gpu_memory_bytes"),
    Class(
        "JobMember",
        "process",
        "One rank on one GPU, with its children folded in.",
        "pid rank gpu",
        MEMBER_KEYS,
        more=("host: str | None", "process_count: int"),
    ),
    Class(
        "Job",
        "job",
        "The processes of one launch.",
        "id user gpu_count",
        more=("members: list[JobMember]", '_lists = {"members": JobMember}'),
    ),
    Class("Finding", "finding", "Something that deserves attention.", "kind message"),
]


def docstring(text: str) -> list[str]:
    return textwrap.wrap(f'"""{text}."""', 96)


def source_of(record: Class, metrics: list[dict[str, Any]]) -> str:
    lines = [f'"""{record.about}"""', ""]
    for metric in metrics:
        wanted = not record.keys or metric["key"] in record.keys.split()
        if metric["scope"] == record.scope and wanted:
            lines.append(f"{metric['key']}: {TYPES[metric['unit']]} | None = None")
            lines += docstring(metric["help"])
    lines += [
        "unknown: dict[str, str]",
        *docstring("Why keys are None: unsupported, denied or stale"),
    ]
    lines += [*record.more, f"_headline = ({json.dumps(record.headline.split())[1:-1]})"]
    return f"class {record.name}(Record):\n" + textwrap.indent("\n".join(lines), "    ")


def main() -> None:
    metrics = json.loads(subprocess.check_output([sys.argv[1], "fields", "--json"]))
    print("\n\n\n".join([HEAD.rstrip(), *(source_of(record, metrics) for record in CLASSES)]))


if __name__ == "__main__":
    main()
