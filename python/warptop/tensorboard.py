"""This process's GPU use, as scalars in TensorBoard."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from typing import Any, Protocol

from ._errors import warn_once
from ._tracker import Tracker

__all__ = ["Logger"]


class _Writer(Protocol):
    def add_scalar(self, tag: str, value: Any, step: int, /) -> object: ...


class Logger:
    """Tracks this process and its descendants from now on, and logs `metrics()` to a writer.

    The writer is PyTorch's or tensorboardX's SummaryWriter, or anything else with their
    `add_scalar`. With `every`, it also logs by itself every so many seconds: at the step that
    `step()` returns, or else at the seconds since it began.
    """

    def __init__(
        self,
        writer: _Writer,
        *,
        every: float | None = None,
        step: Callable[[], int] | None = None,
    ) -> None:
        if not callable(getattr(writer, "add_scalar", None)):
            raise TypeError(f"a writer needs add_scalar, which a {type(writer).__name__} lacks")
        if every is not None and not 0 < every < math.inf:
            raise ValueError(f"'every' is a number of seconds above 0, not {every}")
        began = time.monotonic()
        self.usage = Tracker().start()
        """Its tracker, for `summary()` and `phase()`."""
        self._writer = writer
        self._step = step or (lambda: round(time.monotonic() - began))
        self._closed = threading.Event()
        self._timer = threading.Thread(target=self._tick, args=[every], name="warptop", daemon=True)
        if every is not None:
            self._timer.start()

    def log(self, step: int | None = None) -> None:
        """Logs the figures since the previous time. Those that are unknown are left out."""
        figures = self.usage.metrics()
        try:
            step = self._step() if step is None else step
            for tag, value in figures.items():
                if not math.isnan(value):
                    self._writer.add_scalar(tag, value, step)
        except Exception as cause:  # a full disk, say, is no reason for training to end
            warn_once(f"GPU use could not be logged: {cause!r}")

    def _tick(self, every: float) -> None:
        while not self._closed.wait(every):
            self.log()
        self.log()

    def close(self) -> None:
        """Stops tracking, after which a timer logs once more. The writer stays open."""
        self.usage.stop()
        self._closed.set()
        if self._timer.is_alive():
            self._timer.join()

    def __enter__(self) -> Logger:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
