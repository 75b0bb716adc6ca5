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
    __slots__ = ("_unread",)  # the end of its JSON, until that is needed
    _unread: bytes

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
        self._unread = b""

    def _contents(self) -> dict[str, Any]:
        if unread := self._unread:
            for key, value in self._typed(json.loads(b"{" + unread)).items():
                vars(self).setdefault(key, value)  # another thread may have been first
            self._unread = b""
        return vars(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (self.to_dict(),)

    def to_pandas(self, table: Table = "gpus") -> pandas.DataFrame:
        """A row for each GPU, or for each process and GPU."""
        check_table(table)
        leads = {"time": self.time, "source": self.source, "host": self.host.name}
        return frame(({**leads, **row.to_dict()} for row in getattr(self, table)), table)

    def __repr__(self) -> str:
        return _display.draw(self.to_dict(), _display.TEXT)

    def _repr_html_(self) -> str:
        return _display.draw(self.to_dict(), _display.HTML)


class _Unread:
    """Stands in for a list of a snapshot's, until its first use decodes it."""

    def __init__(self, key: str) -> None:
        self._key = key

    def __get__(self, snapshot: Snapshot | None, owner: type) -> Any:
        return self if snapshot is None else snapshot._contents()[self._key]


for _key in ("processes", "jobs", "findings"):
    setattr(Snapshot, _key, _Unread(_key))


def parse(text: bytes) -> Snapshot:
    """Decoding takes as long as reading does, and most of it is for what follows the GPUs."""
    cut = text.index(b',"processes":[')  # within a string, the quotes would be escaped
    snapshot = Snapshot(json.loads(text[:cut] + b"}"))
    snapshot._unread = text[cut + 1 :]
    return snapshot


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
