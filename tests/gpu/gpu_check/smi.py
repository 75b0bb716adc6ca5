"""What nvidia-smi says, which is the reference."""

from __future__ import annotations

import re
from typing import Dict

from .programs import Programs
from .results import Unjudged

Row = Dict[str, str]


def number(text: str) -> float | None:
    """None for "[N/A]" and its like."""
    found = re.fullmatch(r"P?(-?\d+(\.\d+)?)|(0x[\dA-Fa-f]+)", text)
    if found:
        return int(text, 16) if found[3] else float(found[1])
    return {"No": 0, "Disabled": 0, "None": 0, "Yes": 1, "Enabled": 1}.get(text)


def is_known(text: str) -> bool:
    return not re.fullmatch(r"\[.*\]|N/A|", text)


class Smi:
    def __init__(self, programs: Programs) -> None:
        self.programs = programs
        self.refused: set[str] = set()  # fields that this release does not have

    def ask(self, what: str, wanted: list[str]) -> list[Row]:
        """Rows lack the fields that this release does not have."""
        while True:
            fields = [field for field in wanted if field not in self.refused]
            query = f"--query-{what}={','.join(fields)}"
            output = self.programs.run("nvidia-smi", query, "--format=csv,noheader,nounits")
            refusal = re.search(r'Field "(.*)" is not a valid', output.text + output.errors)
            if not refusal or refusal[1] not in fields:
                break
            self.refused.add(refusal[1])

        lines = [line.split(", ") for line in output.text.splitlines()]
        rows = [dict(zip(fields, line)) for line in lines if len(line) == len(fields)]
        if output.code and not rows:
            aside = output.text + output.errors
            raise Unjudged(f"nvidia-smi --query-{what} ended with code {output.code}", aside)
        return rows

    def processes(self) -> list[Row]:
        return self.ask("compute-apps", ["pid", "gpu_uuid", "used_memory"])

    def pmon(self) -> list[Row]:
        return pmon_rows(self.programs.run("nvidia-smi", "pmon", "-c", 1).text)


def memory_of(process: Row) -> float | None:
    """In MiB. Some drivers give 0 in a container, where they cannot tell."""
    return number(process["used_memory"]) or None


def pmon_rows(text: str) -> list[Row]:
    """The processes in the output of `nvidia-smi pmon`."""
    lines = [line.lstrip("#").split() for line in text.splitlines()]
    titles = next((line for line in lines if "pid" in line and "sm" in line), [])
    rows = [dict(zip(titles, line)) for line in lines]
    return [row for row in rows if row.get("pid", "").isdigit() and "sm" in row]


def sm_percents(pmon: str) -> dict[int, list[float | None]]:
    """Each pid's column, with None for a dash."""
    percents: dict[int, list[float | None]] = {}
    for row in pmon_rows(pmon):
        percents.setdefault(int(row["pid"]), []).append(number(row["sm"]))
    return percents
