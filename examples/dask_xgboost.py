"""Distributed XGBoost, with each worker's peak GPU memory: python dask_xgboost.py [cuda|cpu]"""

import sys

import dask.array
import xgboost.dask
from distributed import Client, LocalCluster

import warptop.dask


def fit(client: Client, device: str) -> None:
    features = dask.array.random.default_rng(0).random((40_000, 20), chunks=(5_000, 20))
    labels = features[:, 0] + features[:, 1] > 1
    data = xgboost.dask.DaskQuantileDMatrix(client, features, labels)
    parameters = {"objective": "binary:logistic", "tree_method": "hist", "device": device}
    xgboost.dask.train(client, parameters, data, num_boost_round=30)


def main(device: str = "cuda") -> None:
    # With several GPUs, dask_cuda's LocalCUDACluster gives each worker one of its own.
    cluster = LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        client.register_plugin(warptop.dask.Plugin())
        print("The GPU panel:", client.dashboard_link.replace("/status", "/gpu"))
        with warptop.dask.track(client) as usage:
            fit(client, device)
    print(usage)


if __name__ == "__main__":
    main(*sys.argv[1:])
