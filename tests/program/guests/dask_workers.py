"""A Dask cluster that trains XGBoost on the CPU, while its workers are on the simulated GPU."""

import contextlib
import io
import os
import signal
import warnings

import dask
import dask_xgboost
import load
from distributed import Client, LocalCluster
from distributed.dashboard.components.nvml import GPUCurrentLoad

import warptop


def on(client, address, function, *arguments):
    return client.submit(function, *arguments, workers=[address], pure=False).result()


def peak_of(usage, address):
    return getattr(usage.workers.get(address), "gpu_memory_peak_bytes", None)


def heartbeats(client):
    workers = client.scheduler_info(n_workers=-1)["workers"]
    return {
        address: {key: value for key, value in worker["metrics"].items() if key.startswith("gpu/")}
        for address, worker in workers.items()
    }


def read_panel(scheduler):
    panel = GPUCurrentLoad(scheduler)
    panel.update()
    data = panel.source.data
    return {
        w: [int(u), int(m)] for w, u, m in zip(data["worker"], data["utilization"], data["memory"])
    }


def track_idle(client):
    with warnings.catch_warnings(record=True) as caught, warptop.dask.track(client) as usage:
        load.until(lambda: usage.used_gpu is False)
    return {"text": str(usage), "warnings": [str(warning.message) for warning in caught]}


def track_briefly(client, address):
    """It ends before the worker's next report is due."""
    with warptop.dask.track(client, interval=600) as usage:
        on(client, address, load.use, 400, 5)
        on(client, address, load.await_samples)
    return peak_of(usage, address)


def track_training(cluster, client, first, second):
    with warptop.dask.track(client, interval=0.1) as usage:
        on(client, first, load.use, 6000, 60)
        on(client, second, load.use, 2000, 25)
        dask_xgboost.fit(client, "cpu")
        load.until(lambda: peak_of(usage, first) and peak_of(usage, second))

        on(client, first, load.use, 3000, 60)
        expected = {first: [60, 3000 << 20], second: [25, 2000 << 20]}
        load.until(lambda: read_panel(cluster.scheduler) == expected)
        beats = heartbeats(client)

        # The nanny replaces a worker that dies, so one joins too.
        os.kill(on(client, second, os.getpid), signal.SIGKILL)
        [third] = load.until(lambda: set(client.nthreads()) - {first, second})
        on(client, third, load.use, 500, 10)
        load.until(lambda: heartbeats(client)[third].get("gpu/memory_bytes") == 500 << 20)

    timeline = usage.to_pandas()
    return {
        "addresses": [first, second, third],
        "heartbeats": beats,
        "peaks": {address: peak_of(usage, address) for address in usage.workers},
        "timeline_peaks": timeline.groupby("worker").gpu_memory_bytes.max().to_dict(),
        "in_order": bool(
            timeline.groupby("worker").time.diff().dropna().dt.total_seconds().gt(0).all()
        ),
        "html": usage._repr_html_(),
        "plugins": client.run(lambda dask_worker: [n for n in dask_worker.plugins if "warp" in n]),
    }


def main():
    # By default the cluster gives up on a dead worker's replacement after 15 s.
    dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"})
    address = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **address)
    with cluster, Client(cluster) as client:
        client.register_plugin(warptop.dask.Plugin())
        idle = track_idle(client)
        brief = track_briefly(client, min(client.nthreads()))
        training = track_training(cluster, client, *client.nthreads())
    with contextlib.redirect_stdout(io.StringIO()) as example:
        dask_xgboost.main("cpu")
    load.save(idle=idle, brief=brief, example=example.getvalue(), **training)


if __name__ == "__main__":
    main()
