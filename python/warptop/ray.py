"""Each Ray Tune trial's own GPU use, in each of its results.

The figures are taken inside the trial's process, so they are right on any node and on a shared GPU,
and schedulers, searchers and stoppers see them.
"""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Mapping
from typing import Any

import ray
from ray import tune

from ._errors import warn_once
from ._tracker import Tracker, figures_with_run_peak

__all__ = ["Callback", "metrics", "report"]

# Tune's table of trials shows the first few keys of a result, so the readable ones lead.
_KEYS = (
    "gpu/sm_percent",
    "gpu/memory_peak_gib",
    "gpu/memory_gib",
    "gpu/device_util_percent",
    "gpu/memory_peak_bytes",
    "gpu/memory_bytes",
)


def _with_figures(result: Mapping[str, Any]) -> dict[str, Any]:
    """The trial's own keys come first, and win."""
    return {**result, **metrics(), **result}


class _Meter:
    """Tracks the trial that this process is running. With reuse_actors, others follow it."""

    def __init__(self) -> None:
        self.turn = threading.RLock()  # a function trainable has a thread of its own
        self.tracker: Tracker | None = None
        self.trial: str | None = None  # None while it is not known whom the tracker is for
        self.trainable: Any = None
        self.fills_results = False

    def follow(self, trial: str | None) -> Tracker:
        with self.turn:
            if self.tracker and self.trial not in (None, trial):
                self.tracker.stop()
                self.tracker = None
            self.tracker, self.trial = self.tracker or Tracker().start(), trial
            return self.tracker

    def adopt(self, trainable: Any) -> None:
        """Tune tells a process nothing of a new trial, but that begins with a call of `step`."""
        own_step = trainable.step

        def step() -> Any:
            self.follow(trainable.trial_id)
            result = own_step()
            if self.fills_results and isinstance(result, dict) and _KEYS[0] not in result:
                return _with_figures(result)
            return result

        with self.turn:
            if self.trainable is not trainable:
                self.trainable, trainable.step = trainable, step


_meter = _Meter()


def _worker() -> Any:
    """Ray's state in this process, if this is one of its workers."""
    worker = ray.get_runtime_context().worker if ray.is_initialized() else None
    return worker if worker and worker.mode == ray.WORKER_MODE else None


def metrics() -> dict[str, float]:
    """This trial's figures, for a class trainable's `step` to add to what it returns.

    The keys are those of `Tracker.metrics`, with the two sizes in GiB as well, and all are always
    there. The peak is the trial's so far; the means are since the previous call.
    """
    actors = getattr(_worker(), "actors", {}).values()
    trainable = next((actor for actor in actors if isinstance(actor, tune.Trainable)), None)
    if trainable is not None:
        _meter.adopt(trainable)
    trial = os.getcwd() if trainable is None else trainable.trial_id  # each has a folder of its own
    figures = figures_with_run_peak(_meter.follow(trial))
    for size in ("gpu/memory", "gpu/memory_peak"):
        figures[f"{size}_gib"] = round(figures[f"{size}_bytes"] / 2**30, 2)
    return {key: figures[key] for key in _KEYS}


def report(metrics: Mapping[str, Any], *, checkpoint: tune.Checkpoint | None = None) -> None:
    """`tune.report`, with this trial's figures added."""
    tune.report(_with_figures(metrics), checkpoint=checkpoint)


def _fill_results(trainable: Any) -> None:
    _meter.follow(trainable.trial_id)  # so that a failure is this call's, and not the trial's
    _meter.fills_results = True
    _meter.adopt(trainable)


class Callback(tune.Callback):
    """Adds the figures to the results of trainables that know nothing of warptop."""

    def on_trial_start(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        # An actor takes calls in order, so this comes before the first step without any waiting.
        try:
            trial.temporary_state.ray_actor.__ray_call__.remote(_fill_results)
        except Exception as cause:
            warn_once(f"this version of Ray gives no way into a trial's process: {cause!r}")

    def on_trial_result(
        self, iteration: int, trials: list[Any], trial: Any, result: dict[str, Any], **info: Any
    ) -> None:
        for key in _KEYS:
            if key not in result:
                result[key] = math.nan
                warn_once("some trials' GPU use is unknown; is warptop installed on every node?")


# A worker imports this as it unpacks the trainable. Starting now covers the time before the first
# report, which is often when memory peaks.
if _worker():
    _meter.follow(None)
