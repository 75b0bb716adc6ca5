"""Snapshots and summaries for people: as text, as HTML for notebooks, and as data frames."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas

    from ._snapshot import Snapshot
    from ._summary import Step, Summary

UNKNOWN = "?"
_LONGEST_COMMAND = 60


def size(count: float | None) -> str:
    if count is None or math.isnan(count):
        return UNKNOWN
    return f"{count / 2**30:.1f} GiB" if count >= 2**30 else f"{count / 2**20:.0f} MiB"


def whole(number: float | None, unit: str = "") -> str:
    return UNKNOWN if number is None or math.isnan(number) else f"{number:.0f}{unit}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def _energy(joules: float | None) -> str:
    return UNKNOWN if joules is None else f"{joules / 3600:.2f} Wh"


def _command(line: str | None) -> str:
    program, space, rest = (line or UNKNOWN).partition(" ")
    short = (program.rpartition("/")[2] or program) + space + rest
    return short if len(short) <= _LONGEST_COMMAND else short[: _LONGEST_COMMAND - 3] + "..."


class Grid(NamedTuple):
    titles: Sequence[str]  # one that starts with < is of a column of text, set to the left
    rows: Sequence[Sequence[str]]

    def _lines(self) -> list[Sequence[str]]:
        return [[title.lstrip("<") for title in self.titles], *self.rows]

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self._lines())]
        forms = [f"{'<' if t[0] == '<' else '>'}{width}" for t, width in zip(self.titles, widths)]
        return "\n".join("  ".join(map(format, line, forms)).rstrip() for line in self._lines())

    def html(self) -> str:
        from html import escape

        def row(tag: str, cells: Sequence[str]) -> str:
            sides = ("left" if title[0] == "<" else "right" for title in self.titles)
            style = "padding:.2em .8em;text-align:"
            parts = (f'<{tag} style="{style}{s}">{escape(c)}</{tag}>' for s, c in zip(sides, cells))
            return f"<tr>{''.join(parts)}</tr>"

        head, body = row("th", self._lines()[0]), "".join(row("td", cells) for cells in self.rows)
        style = "margin:.6em 0;border-collapse:collapse;font-variant-numeric:tabular-nums"
        return f'<table style="{style}"><thead>{head}</thead><tbody>{body}</tbody></table>'


class Note(NamedTuple):
    message: str
    warns: bool = True


class Page(NamedTuple):
    title: str
    grids: Sequence[Grid]
    notes: Sequence[Note]
    timeline: Sequence[Step] = ()

    def text(self) -> str:
        parts = [self.title, *(grid.text() for grid in self.grids if grid.rows)]
        notes = "\n".join(f"{'!' if note.warns else 'note:'} {note.message}" for note in self.notes)
        return "\n\n".join([*parts, *filter(None, [notes])])

    def html(self) -> str:
        from html import escape

        from ._plot import plot

        grids = "".join(grid.html() for grid in self.grids if grid.rows)
        marks = {True: "&#9888;&#xFE0E;", False: "Note:"}
        notes = "".join(f"<div>{marks[n.warns]} {escape(n.message)}</div>" for n in self.notes)
        chart = plot(self.timeline) if self.timeline else ""
        return f"<div><b>{escape(self.title)}</b>{chart}{grids}{notes}</div>"


def of_snapshot(snapshot: Snapshot) -> Page:
    gpus = [
        (
            whole(gpu.index),
            (gpu.name or UNKNOWN) + ("" if gpu.state == "ok" else f" ({gpu.state})"),
            whole(gpu.util_percent, "%"),
            f"{size(gpu.memory_used_bytes)} / {size(gpu.memory_total_bytes)}",
            whole(gpu.temperature_celsius, " C"),
            f"{whole(gpu.power_watts)} / {whole(gpu.power_limit_watts, ' W')}",
        )
        for gpu in snapshot.gpus
    ]
    processes = [
        (
            whole(process.gpu),
            whole(process.pid),
            process.user or UNKNOWN,
            whole(process.sm_percent, "%"),
            size(process.gpu_memory_bytes),
            _command(process.command),
        )
        for process in snapshot.processes
    ]
    notes = [Note(f.message or "", f.severity != "notice") for f in snapshot.findings]
    host = snapshot.host
    demo = "DEMO (made-up data): " if snapshot.source == "demo" else ""
    return Page(
        f"{demo}{host.name or UNKNOWN}, driver {host.driver_version or UNKNOWN}, {snapshot.time}",
        [
            Grid(("GPU", "<Name", "Util", "Memory", "Temp", "Power"), gpus),
            Grid(("GPU", "PID", "<User", "SM", "GPU memory", "<Command"), processes),
        ],
        notes + ([Note(host.pid_notice)] if host.pid_notice else []),
    )


def totals(title: str, summaries: Iterable[tuple[str, Summary]]) -> Grid:
    def row(name: str, summary: Summary) -> Sequence[str]:
        figures = (
            size(summary.gpu_memory_peak_bytes),
            whole(summary.sm_percent_mean, "%"),
            whole(summary.idle_percent, "%"),
            _energy(summary.energy_joules) + (" (shared)" if summary.energy_shared else ""),
        )
        unused = summary.used_gpu is False
        return (name, duration(summary.seconds), *(["-"] * len(figures) if unused else figures))

    titles = (f"<{title}", "Time", "Peak GPU memory", "Mean SM", "Idle", "Energy")
    return Grid(titles, [row(name, summary) for name, summary in summaries])


def of_summary(summary: Summary) -> Page:
    spans_hosts = len({gpu.host for gpu in summary.gpus}) > 1

    def place(host: str | None, index: int) -> str:
        return f"{host}:{index}" if spans_hosts else str(index)

    gpus = [
        (
            place(gpu.host, gpu.index),
            gpu.name or UNKNOWN,
            whole(gpu.util_percent_mean, "%"),
            f"{size(gpu.memory_used_peak_bytes)} / {size(gpu.memory_total_bytes)}",
            whole(gpu.power_watts_mean, " W"),
        )
        for gpu in summary.gpus
    ]
    processes = [
        (
            place(process.host, process.gpu),
            whole(process.pid),
            whole(process.sm_percent_mean, "%"),
            size(process.gpu_memory_peak_bytes),
            _command(process.command),
        )
        for process in summary.processes
    ]
    notes = [
        Note(
            "No GPU was used." if finding.kind == "gpu_unused" else finding.message,
            finding.severity != "notice",
        )
        for finding in summary.findings
    ]
    if summary.used_gpu is None and not summary.gpus:
        notes.append(
            Note("Whether a GPU was used is unknown: its processes could not be read or named.")
        )
    demo = "DEMO (made-up data): " if summary.demo else ""
    return Page(
        f"{demo}GPU use, from {summary.samples} sample{'' if summary.samples == 1 else 's'}",
        [
            totals("Phase" if summary.phases else "", [("all", summary), *summary.phases.items()]),
            Grid(("GPU", "<Name", "Mean util", "Peak memory, by anyone", "Mean power"), gpus),
            Grid(("GPU", "PID", "Mean SM", "Peak GPU memory", "<Command"), processes),
        ],
        notes,
        summary.timeline if summary.processes else [],
    )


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
