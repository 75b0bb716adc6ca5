"""A timeline as inline SVG. It needs no script, and takes its text's colour from the page."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ._display import duration, size, whole

if TYPE_CHECKING:
    from ._summary import Step

# In pixels.
_WIDTH, _HEIGHT = 360, 140
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 346, 24, 120


def _label(x: float, y: float, anchor: str, text: str, opacity: float = 0.7) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" opacity="{opacity}">{text}</text>'


def _shapes(ends: Sequence[float], values: Sequence[float], top: float, colour: str) -> str:
    """Each value holds from the end of the step before. Unknown ones leave a gap."""
    scale = (_RIGHT - _LEFT) / (ends[-1] or 1)
    spans = zip([0, *ends], ends, values)
    shapes = ""
    for is_gap, group in itertools.groupby(spans, lambda span: math.isnan(span[2])):
        points = [
            (round(_LEFT + time * scale, 1), round(_BOTTOM - value / top * (_BOTTOM - _TOP), 1))
            for start, end, value in ([] if is_gap else group)
            for time in (start, end)
        ]
        if points:
            line = " ".join(f"{x},{y}" for x, y in points)
            area = f"{points[0][0]},{_BOTTOM} {line} {points[-1][0]},{_BOTTOM}"
            shapes += f'<polygon points="{area}" fill="{colour}" opacity=".2"/>'
            shapes += f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
    return shapes


def _chart(title: str, ticks: Sequence[str], length: float, shapes: str) -> str:
    axes = ""
    for tick, y in zip(ticks, (_BOTTOM, (_TOP + _BOTTOM) // 2, _TOP)):
        axes += f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="currentColor" opacity=".2"/>'
        axes += _label(_LEFT - 6, y + 4, "end", tick)
    axes += _label(_LEFT, _HEIGHT - 5, "start", "0")
    axes += _label(_RIGHT, _HEIGHT - 5, "end", duration(length))
    return (
        f'<svg role="img" aria-label="{title}" width="{_WIDTH}" height="{_HEIGHT}" '
        f'viewBox="0 0 {_WIDTH} {_HEIGHT}" fill="currentColor" font-size="11">'
        f"{_label(_LEFT, 13, 'start', title, 1)}{axes}{shapes}</svg>"
    )


def plot(timeline: Sequence[Step]) -> str:
    """SM use and GPU memory, side by side."""
    ends = [step.seconds for step in timeline] or [0]
    sm = [step.sm_percent for step in timeline] or [math.nan]
    memory = [step.gpu_memory_bytes for step in timeline] or [math.nan]
    highest = max([2**21, *(count for count in memory if not math.isnan(count))])
    top = 2 ** math.ceil(math.log2(highest))
    charts = _chart(
        f"SM, latest {whole(sm[-1], '%')}",
        ("0", "50%", "100%"),
        ends[-1],
        _shapes(ends, sm, 100, "#2a9d6f"),
    ) + _chart(
        f"GPU memory, latest {size(memory[-1])}",
        ("0", size(top / 2).replace(".0", ""), size(top).replace(".0", "")),
        ends[-1],
        _shapes(ends, memory, top, "#4a86d8"),
    )
    return f'<div style="margin-top:.5em">{charts}</div>'
