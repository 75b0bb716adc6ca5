"""Two trials on one GPU, each with its own figures: python ray_tune.py"""

import time

import ray
from ray import tune

import warptop.ray


def train(config: dict[str, int]) -> None:
    for epoch in range(1, 4):
        time.sleep(0.5)  # an epoch of config["batch_size"] goes here
        warptop.ray.report({"loss": 1 / epoch})


def main() -> None:
    if not ray.is_initialized():
        ray.init()
    half_a_gpu = {"cpu": 1, "gpu": 0.5 if ray.cluster_resources().get("GPU") else 0}
    tuner = tune.Tuner(
        tune.with_resources(train, half_a_gpu),
        param_space={"batch_size": tune.grid_search([32, 256])},
        # A stopper or a scheduler can use them like any other metric.
        run_config=tune.RunConfig(stop={"gpu/memory_peak_gib": 40}, verbose=0),
    )
    columns = ["config/batch_size", "loss", "gpu/sm_percent", "gpu/memory_peak_gib"]
    print(tuner.fit().get_dataframe()[columns].to_string(index=False))


if __name__ == "__main__":
    main()
