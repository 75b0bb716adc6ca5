"""Recordings, from `warptop run`, `warptop record` or `track`; and logs of nvidia-smi's."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_void_p
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Union

from ._errors import warn
from ._library import END, GPUS, PROCESSES, TOP, check, encode, library, owned, snapshot_json
from ._snapshot import Snapshot, Table, check_table, frame, parse
from ._summary import Summary, read_summary

if TYPE_CHECKING:
    import pandas

Time = Union[str, datetime, float, None]


def _encode_time(time: Time) -> bytes | None:
    if isinstance(time, (int, float)):
        time = datetime.fromtimestamp(time, timezone.utc)
    if isinstance(time, datetime):
        time = time.isoformat()
    return None if time is None else encode(time)


class Recording:
    """Iterating gives its snapshots. Each use reads the files again, so none need fit in memory."""

    _period: tuple[bytes | None, bytes | None] = (None, None)

    def __init__(
        self, *paths: str | os.PathLike[str], since: Time = None, until: Time = None
    ) -> None:
        self.paths = [os.path.abspath(path) for path in paths]
        self._period = (_encode_time(since), _encode_time(until))
        self._flaws: set[bytes] = set()
        for path in paths:
            os.stat(path)  # for the usual FileNotFoundError
        with self._open():
            pass

    @contextmanager
    def _open(self) -> Iterator[c_void_p]:
        paths = (c_char_p * len(self.paths))(*map(encode, self.paths))
        with owned("source_close") as source:
            open_period = library().warptop_source_open_period
            check(open_period(paths, len(paths), *self._period, byref(source)))
            yield source
            for flaw in library().warptop_source_warnings(source).splitlines():
                if flaw not in self._flaws:
                    self._flaws.add(flaw)
                    warn(flaw.decode(errors="replace"))

    def _texts(self, table: int) -> Iterator[bytes]:
        with self._open() as source:
            while True:
                with owned("snapshot_free") as snapshot:
                    code = library().warptop_source_read(source, 0.0, byref(snapshot))
                    if code == END:
                        return
                    check(code)
                    yield snapshot_json(snapshot, table)

    def __iter__(self) -> Iterator[Snapshot]:
        return map(parse, self._texts(TOP))

    def summary(self) -> Summary:
        with self._open() as source, owned("summary_free") as summary:
            check(library().warptop_source_summarize(source, byref(summary)))
            return read_summary(summary)

    def to_pandas(self, table: Table = "gpus") -> pandas.DataFrame:
        """A row for each sample and GPU, or sample and process, as from `warptop export`."""
        check_table(table)
        texts = self._texts(GPUS if table == "gpus" else PROCESSES)
        return frame((json.loads(line) for text in texts for line in text.splitlines()), table)

    def __repr__(self) -> str:
        return f"Recording({', '.join(map(repr, self.paths))})"


def load(*paths: str | os.PathLike[str], since: Time = None, until: Time = None) -> Recording:
    """Opens files and folders as one recording. Those of one time, such as each rank's, are merged.

    A time is a datetime, Unix seconds, or a text such as "2h", "yesterday" or "2026-12-25 14:05".
    """
    return Recording(*paths, since=since, until=until)
