"""A host, its GPUs, processes and jobs at one moment."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from . import _display
from ._record import Record
from ._records import Finding, Gpu, Host, Job, Process

if TYPE_CHECKING:
    import pandas

Table = Literal["gpus", "processes"]


class Snapshot(Record):
    schema: int
    time: str
    """RFC 3339, in UTC."""
    source: str
    """live, recording or demo."""
    host: Host
    gpus: list[Gpu]
    processes: list[Process]
    """One for each process and GPU that it uses."""
    jobs: list[Job]
    findings: list[Finding]

    _lists = {"gpus": Gpu, "processes": Process, "jobs": Job, "findings": Finding}

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(data)
        self.host = Host(data["host"])

    def to_pandas(self, table: Table = "gpus") -> pandas.DataFrame:
        """A row for each GPU, or for each process and GPU."""
        check_table(table)
        leads = {"time": self.time, "source": self.source, "host": self.host.name}
        return frame(({**leads, **row.to_dict()} for row in getattr(self, table)), table)

    def __repr__(self) -> str:
        return _display.of_snapshot(self).text()

    def _repr_html_(self) -> str:
        return _display.of_snapshot(self).html()


def parse(text: bytes) -> Snapshot:
    return Snapshot(json.loads(text))


def check_table(table: str) -> None:
    if table not in ("gpus", "processes"):
        raise ValueError(f"the tables are 'gpus' and 'processes', not {table!r}")


def frame(rows: Iterable[dict[str, Any]], table: Table) -> pandas.DataFrame:
    """A column that is never known has its type all the same, so sums and plots of it work."""
    types = (Gpu if table == "gpus" else Process).__annotations__
    result = _display.data_frame(list(rows), empty_columns=["time", "source", "host", *types])
    for key in result.columns:
        if types.get(key) in ("int | None", "float | None") and result[key].dtype == object:
            result[key] = result[key].astype(float)
    return result.drop(columns=["unknown", "mig"], errors="ignore")
