"""Each Dask worker's own GPU use: in its heartbeats, on the dashboard, and over a block of code."""

from __future__ import annotations

import asyncio
import json
import math
import threading
import uuid
from typing import TYPE_CHECKING, Any

from distributed import Client, WorkerPlugin
from tornado.ioloop import PeriodicCallback

from . import _display
from ._errors import warn, warn_once
from ._summary import Step, Summary, with_timeline
from ._tracker import KEYS, Tracker, figures_with_run_peak

if TYPE_CHECKING:
    import pandas

__all__ = ["ClusterTracker", "Plugin", "track"]

_TOPIC = "warptop"
_ANSWER_TIMEOUT = (
    5  # seconds for each of the two answers that the end of a block needs from a worker
)


def _for_panel(figures: dict[str, float]) -> dict[str, int]:
    """Nothing if any is unknown, since the panel can only draw numbers."""
    panel = {
        "gpu_utilization": figures["gpu/sm_percent"],
        "gpu_memory_used": figures["gpu/memory_bytes"],
        "gpu-memory-total": figures["gpu/device_memory_total_bytes"],
    }
    return {} if any(map(math.isnan, panel.values())) else {k: round(v) for k, v in panel.items()}


class Plugin(WorkerPlugin):
    """Puts the keys of `Tracker.metrics` in each worker's heartbeat, and feeds the GPU panel.

    The peak is since the plugin came to the worker; the means are since the previous heartbeat.
    """

    name = "warptop"
    idempotent = True

    async def setup(self, worker: Any) -> None:
        tracker = self._tracker = await asyncio.to_thread(Tracker().start)
        own_metrics = worker.get_metrics

        # In worker.metrics, the panel's keys would lose to Dask's figures for the whole device.
        async def get_metrics() -> dict[str, Any]:
            figures = figures_with_run_peak(tracker)
            return {**await own_metrics(), **{k: figures[k] for k in KEYS}, **_for_panel(figures)}

        worker.get_metrics = get_metrics

    async def teardown(self, worker: Any) -> None:
        vars(worker).pop("get_metrics", None)
        await asyncio.to_thread(self._tracker.stop)


class _Reporter(WorkerPlugin):
    """Keeps telling the client a worker's figures, so that they outlive the worker."""

    def __init__(self, name: str, interval: float) -> None:
        self.name, self._interval = name, interval

    async def setup(self, worker: Any) -> None:
        self._worker, self._told_until = worker, 0.0
        self._tracker = await asyncio.to_thread(Tracker(interval=self._interval).start)
        self._timer = PeriodicCallback(self._tell, 1000 * max(self._interval, 0.5))
        self._timer.start()
        self._tell()

    def _news(self, since: float) -> dict[str, Any]:
        summary = self._tracker.summary()
        steps = [list(step) for step in summary.timeline if step.seconds >= since]
        self._told_until = summary.timeline[-1].seconds if summary.timeline else 0
        totals = json.dumps(summary.to_dict())
        return {"block": self.name, "summary": totals, "since": since, "steps": steps}

    def _tell(self) -> None:
        self._worker.log_event(_TOPIC, self._news(self._told_until))

    async def finish(self) -> dict[str, Any]:
        self._timer.stop()
        await asyncio.to_thread(self._tracker.stop)
        return self._news(0)

    async def teardown(self, worker: Any) -> None:
        if self._timer.is_running():  # the worker is leaving before the block ends
            worker.log_event(_TOPIC, await self.finish())


async def _final_report(name: str, dask_worker: Any) -> Any:
    return await dask_worker.plugins[name].finish()


_blocks: dict[str, ClusterTracker] = {}


def _hear(event: tuple[float, dict[str, Any]]) -> None:
    """All blocks share a topic, because the scheduler keeps each topic's events for ever."""
    news = event[1]
    if block := _blocks.get(news["block"]):
        block._take(news["worker"], news)


class ClusterTracker:
    """See `track`. Its figures grow while the block runs, and stay after it."""

    def __init__(self, client: Client, *, interval: float = 0.5) -> None:
        if client.asynchronous:
            raise TypeError("track needs a client that is not asynchronous")
        Tracker(interval=interval)  # which checks it
        self._client: Any = client
        self._interval = interval
        self._name = ""
        self._workers: dict[str, Summary] = {}
        self._turn = threading.RLock()

    def _take(self, address: str, news: dict[str, Any]) -> None:
        summary = Summary(json.loads(news["summary"]))
        with self._turn:
            earlier = self._workers.get(address)
            if earlier and earlier.samples > summary.samples:
                return  # overtaken by the worker's final report
            kept = [s for s in earlier.timeline if s.seconds < news["since"]] if earlier else []
            summary.timeline = kept + [Step(*step) for step in news["steps"]]
            self._workers[address] = summary

    def __enter__(self) -> ClusterTracker:
        self._name, self._workers = f"warptop-{uuid.uuid4().hex}", {}
        _blocks[self._name] = self
        try:
            self._client.subscribe_topic(_TOPIC, _hear)
            self._client.register_plugin(_Reporter(self._name, self._interval))
        except Exception as cause:
            warn(f"some workers are not tracked; is warptop installed on them all? {cause!r}")
        return self

    def _collect(self) -> None:
        """Each worker is asked apart, so one that is stuck or dying costs only its own report."""
        client = self._client

        async def ask_all() -> None:
            async def ask(address: str) -> None:
                asking = client.run(_final_report, self._name, workers=[address], on_error="ignore")
                for news in (await asyncio.wait_for(asking, _ANSWER_TIMEOUT)).values():
                    self._take(address, news)

            await asyncio.gather(*map(ask, await client.nthreads()), return_exceptions=True)
            await asyncio.wait_for(client.unregister_worker_plugin(self._name), _ANSWER_TIMEOUT)

        client.sync(ask_all)

    def __exit__(self, *exception: object) -> None:
        try:
            self._collect()
        except Exception as cause:
            warn_once(f"the last moments of some workers may be missing: {cause!r}")
        finally:
            del _blocks[self._name]
        for note in self._notes():
            warn(note)

    @property
    def workers(self) -> dict[str, Summary]:
        """By address, including those that have joined or died."""
        with self._turn:
            return dict(sorted(self._workers.items()))

    @property
    def used_gpu(self) -> bool | None:
        """Whether any worker used one; None if that could not be seen."""
        answers = {summary.used_gpu for summary in self.workers.values()}
        return True if True in answers else False if answers == {False} else None

    def to_pandas(self) -> pandas.DataFrame:
        """The timeline: a row for each worker and step."""
        rows = [
            {"worker": address, **step._asdict()}
            for address, summary in self.workers.items()
            for step in summary.timeline
        ]
        return _display.data_frame(rows, ["worker", *Step._fields])

    def _notes(self) -> list[str]:
        if self.used_gpu is None:
            return ["whether a worker used a GPU is unknown: the workers' logs may say why"]
        return [] if self.used_gpu else ["no worker used a GPU"]

    def _draw(self, form: int) -> str:
        workers = {address: with_timeline(summary) for address, summary in self.workers.items()}
        page = {"title": "GPU use by worker", "workers": workers, "notes": self._notes()}
        return _display.draw(page, form)

    def __repr__(self) -> str:
        return self._draw(_display.TEXT)

    def _repr_html_(self) -> str:
        return self._draw(_display.HTML)


def track(client: Client, *, interval: float = 0.5) -> ClusterTracker:
    """A context manager that tracks every worker of a cluster, and warns if none used a GPU."""
    return ClusterTracker(client, interval=interval)
