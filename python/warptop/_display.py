"""Snapshots and summaries for people: the library's tables and plots, and data frames."""

from __future__ import annotations

import json
from collections.abc import Sequence
from ctypes import byref, string_at
from typing import TYPE_CHECKING, Any

from ._library import check, library, owned

if TYPE_CHECKING:
    import pandas

TEXT, HTML = range(2)


def draw(document: dict[str, Any], form: int) -> str:
    """include/warptop.h says what a document may have."""
    encoded = json.dumps(document, ensure_ascii=False).encode(errors="replace")
    with owned("text_free") as text:
        check(library().warptop_display(encoded, form, byref(text)))
        return string_at(text).decode(errors="replace").rstrip("\n")


def data_frame(rows: list[dict[str, Any]], empty_columns: Sequence[str]) -> pandas.DataFrame:
    """Its `time` is in UTC, from Unix seconds or from RFC 3339."""
    try:
        import pandas
    except ImportError as cause:
        raise ImportError("to_pandas needs pandas: pip install pandas") from cause

    frame = pandas.DataFrame(rows, columns=None if rows else list(dict.fromkeys(empty_columns)))
    unit = "s" if rows and isinstance(rows[0]["time"], float) else None
    frame["time"] = pandas.to_datetime(frame["time"], unit=unit, utc=True)
    return frame
