"""Tune runs on two nodes of one machine, of which only the second has the GPU."""

import contextlib
import csv
import io
import socket
from pathlib import Path

import load
import ray
import ray_tune
from ray import tune
from ray.cluster_utils import Cluster

import warptop.ray

LOADS = {"heavy": (8000, 70), "light": (1000, 20)}
FOLDER = Path.cwd()


def begin(name, company):
    """Memory peaks at twice the usual before the first result."""
    memory, sm = LOADS[name]
    load.use(2 * memory, sm)
    load.await_samples()
    load.use(memory, sm)
    if company:
        (FOLDER / f"{company}-{name}").touch()
        load.until(lambda: len(list(FOLDER.glob(f"{company}-*"))) == 2)


def function_calling(report):
    def train(config):
        begin(config["load"], config["company"])
        for epoch in range(3):
            load.await_samples()
            report({"epoch": epoch, "node": ray.get_runtime_context().get_node_id()})
        load.use(0, 0)

    return train


class Unchanged(tune.Trainable):
    def step(self):
        if not self.iteration:
            begin(self.config["load"], self.config["company"])
        load.await_samples()
        result = self.result() | {"done": self.iteration == 2}
        if result["done"]:
            load.use(0, 0)
        return result

    def result(self):
        return {}

    def reset_config(self, config):
        return True


class Measured(Unchanged):
    def result(self):
        return warptop.ray.metrics()


class Witness(tune.schedulers.FIFOScheduler):
    def __init__(self):
        super().__init__()
        self.peaks = set()

    def on_trial_result(self, tune_controller, trial, result):
        self.peaks.add(result.get("gpu/memory_peak_bytes"))
        return self.CONTINUE


def run(name, trainable, reuse, callbacks=()):
    """The trials run side by side, or with `reuse` one after the other in the same process."""
    scheduler = Witness()
    results = tune.Tuner(
        tune.with_resources(trainable, {"cpu": 1, "gpu": 1 if reuse else 0.5}),
        param_space={"load": tune.grid_search(list(LOADS)), "company": None if reuse else name},
        tune_config=tune.TuneConfig(reuse_actors=reuse, scheduler=scheduler),
        run_config=tune.RunConfig(
            name=name,
            callbacks=list(callbacks),
            verbose=0,
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
        ),
    ).fit()
    assert not results.errors, results.errors
    rows = {
        result.config["load"]: list(csv.DictReader(io.StringIO(progress.read_text())))
        for result in results
        for progress in [Path(result.path, "progress.csv")]
    }
    return rows | {"scheduler": sorted(scheduler.peaks)}


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    node = {"object_store_memory": 80 << 20, "resources": {"TPU": 0}, "include_dashboard": False}
    ray.init(address="local", _node_ip_address="127.0.0.1", num_cpus=0, num_gpus=0, **node)
    cluster = Cluster()
    cluster.head_node = ray._private.worker.global_worker.node
    try:
        cluster.add_node(False, node_ip_address="127.0.0.1", num_cpus=2, num_gpus=1, **node)
        load.until(lambda: ray.cluster_resources().get("GPU"))
        callback = [warptop.ray.Callback()]
        runs = {
            "report": run("report", function_calling(warptop.ray.report), reuse=False),
            "report, reused": run("report2", function_calling(warptop.ray.report), reuse=True),
            "metrics, reused": run("metrics", Measured, reuse=True),
            "callback": run("callback", function_calling(tune.report), False, callback),
            "callback, reused": run("callback2", Unchanged, True, callback),
        }
        with contextlib.redirect_stdout(io.StringIO()) as example:
            ray_tune.main()
        driver = ray.get_runtime_context().get_node_id()
        load.save(runs=runs, example=example.getvalue(), driver_node=driver)
    finally:
        ray.shutdown()
        for added in cluster.worker_nodes:
            added.kill_all_processes(check_alive=False)


if __name__ == "__main__":
    main()
